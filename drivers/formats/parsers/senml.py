"""SenML packs in JSON (RFC 8428)."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from drivers.formats.allowance import Allowance
from drivers.formats.fields import LONE_VALUE, Fields, Naming
from drivers.formats.limits import MAX_READINGS, TOO_MANY_READINGS, RefusedError
from drivers.formats.parser import DocumentParser
from drivers.formats.parsers.json import load_json
from drivers.formats.stamps import epoch_time
from drivers.formats.values import NAN

_VALUE_KEYS = ("v", "vb", "vs", "s", "vd")
_BASE_KEYS = frozenset(("bn", "bt", "bu", "bv", "bs"))
_KEYS = frozenset((*_VALUE_KEYS, *_BASE_KEYS, "bver", "n", "u", "t", "ut"))


class SenMl(DocumentParser):
    EXAMPLE = b'[{"bn": "well/", "n": "level", "v": 21.5}]'
    STARTS = "["

    def parse(self, text: str) -> Iterable[Fields] | None:
        if not self.certain and 'n"' not in text:
            return None  # with no "n" or "bn" it is other JSON, which need not be parsed twice
        document = load_json(text)
        return _moments(document, self.naming) if self.certain or _is_pack(document) else None


def _is_pack(records: object) -> bool:
    """It starts with a name, perhaps after records that only set bases."""
    for record in records if isinstance(records, list) else ():
        if not isinstance(record, dict):
            return False
        if isinstance(record.get("bn"), str):
            return True
        if isinstance(record.get("n"), str):
            return record.keys() <= _KEYS or "v" in record
        if not record.keys() <= _BASE_KEYS | {"bver"}:
            return False
    return False


def _moments(records: object, naming: Naming) -> Iterator[Fields]:
    """One set of fields for each time in the pack, the oldest first."""
    if not isinstance(records, list):
        raise RefusedError("a SenML pack is not a list")
    if len(records) > MAX_READINGS:
        raise RefusedError(TOO_MANY_READINGS)
    base: dict[str, object] = {}
    moments: dict[float, Fields] = {}
    names = Allowance()  # a base name is repeated in each
    units: dict[str, str] = {}
    records.reverse()
    while records:  # each is freed once it is read
        given = records.pop()
        if not isinstance(given, dict):
            raise RefusedError("a SenML record is not an object")
        record = base | given
        if not _BASE_KEYS.isdisjoint(given):
            base = {key: record[key] for key in _BASE_KEYS if key in record}
        key = next((key for key in _VALUE_KEYS if key in record), None)
        if key is None:
            continue
        time = _number(record, "bt") + _number(record, "t")
        fields = moments.get(time)
        if fields is None:
            fields = moments[time] = Fields(naming)
            fields.time = epoch_time(time)  # a relative time is too small to be one
            fields.understood = True
        fields.count(1)
        if key == "vd":
            continue
        name = _name(record, names, units)
        if key == "vs":
            fields.add_word(name, _text(record, key))
        else:
            fields.add_number(name, _number(record, key) + _number(record, "b" + key))
        if key == "v" and "s" in record:
            fields.add_number(names.shared(f"{name}.sum"), _number(record, "s") + _number(record, "bs"))
    return map(moments.pop, sorted(moments))


def _name(record: dict[str, object], names: Allowance, units: dict[str, str]) -> str:
    """Records may share a name and differ in their unit. The base unit, or else the first, keeps the name."""
    own, base_unit = _text(record, "n"), _text(record, "bu")
    name, unit = names.shared(_text(record, "bn") + own or LONE_VALUE), _text(record, "u") or base_unit
    if not unit or unit == units.setdefault(name, unit if own else base_unit or unit):
        return name
    return names.shared(f"{name}.{unit}")


def _number(record: dict[str, object], key: str) -> float:
    value = record.get(key, 0.0)
    if value is None:
        return NAN
    if not isinstance(value, float | bool):
        raise RefusedError(f"SenML's {key} is not a number")
    return float(value)


def _text(record: dict[str, object], key: str) -> str:
    value = record.get(key, "")
    if not isinstance(value, str):
        raise RefusedError(f"SenML's {key} is not text")
    return value


PARSER = SenMl
