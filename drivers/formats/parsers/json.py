# driftd: compile
"""JSON of any shape, flattened to dotted names."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterable, Iterator
from typing import ClassVar, Final, cast, final

from drivers.formats.ecosystems.dialects import BATCH_KEY, DIALECTS, Members
from drivers.formats.fields import LONE_VALUE, Fields, Naming, numbered
from drivers.formats.limits import (
    MAX_JSON_BYTES,
    MAX_NAME_LENGTH,
    MAX_NESTING,
    MAX_READINGS,
    NAME_TOO_LONG,
    TOO_MANY_READINGS,
    RefusedError,
    TooLargeError,
)
from drivers.formats.parser import DocumentParser
from drivers.formats.series import Series, series_name
from drivers.formats.stamps import TIME_NAMES
from drivers.formats.values import FAILED_READS, NAN

Decode = Callable[[str], tuple[object, int]]


def _with_repeats(pairs: list[tuple[str, object]]) -> dict[str, object]:
    members: dict[str, object] = {}
    uses: dict[str, int] = {}
    for key, value in pairs:
        while key in members:
            key = numbered(key, uses)
        members[key] = value
    return members


# Integers as floats: a number of a thousand digits then costs nothing, and becomes infinite.
_decode: Final = json.JSONDecoder(parse_int=float).raw_decode
_decode_repeats: Final = json.JSONDecoder(parse_int=float, object_pairs_hook=_with_repeats).raw_decode
_STRING_OR_FAILED_READ: Final = re.compile(
    rf'("[^"\\]*+(?:\\.[^"\\]*+)*+"?)|[-+]?\b(?:{"|".join(FAILED_READS)})\b', re.IGNORECASE
)
_lacks_markers: Final = frozenset(dialect.keys[0] for dialect in DIALECTS).isdisjoint
_BATCH_START: Final = f'{{"{BATCH_KEY}"'
_TOO_DEEP: Final = f"JSON is nested more than {MAX_NESTING} deep"
_LONGEST_NAME: Final[int] = MAX_NAME_LENGTH
_OBJECT_BYTES: Final = 184
_ARRAY_BYTES: Final = 88
_STRING_BYTES: Final = 52
_VALUE_BYTES: Final = 32
_SHORT: Final[int] = MAX_JSON_BYTES // _OBJECT_BYTES  # too short to reach the limit


@final
class Json(DocumentParser):
    EXAMPLE: ClassVar[bytes] = b'{"air": {"temp": 21.5}, "amps": [3, 4]}'
    STARTS: ClassVar[str] = '{["'

    def __init__(self, naming: Naming) -> None:
        super().__init__(naming)
        self._series = Series()
        self._dialects = [] if self.certain else [Naming(dialect, naming.options) for dialect in DIALECTS]

    def parse(self, text: str) -> Iterable[Fields] | None:
        many = text[0] == "[" or text.startswith(_BATCH_START)
        document = load_json(text, _decode_repeats if many else _decode)
        batch = _split_batch(document)
        if batch is not None:
            return self._flatten_each(batch)
        fields = self._flatten(document)
        # A key may have come twice, and the quick decoder keeps only the last.
        if not many and 0 < fields.members < text.count('":'):
            fields = self._flatten(load_json(text, _decode_repeats))
        return [fields]

    def _flatten_each(self, batch: list[Members]) -> Iterator[Fields]:
        key = self._series.key_for(self.topic, batch) if self.naming.options.identity is None else ""
        batch.reverse()
        while batch:  # each object is freed as its reading is made
            members = batch.pop()
            fields = self._flatten(members)
            if key and not fields.is_identified() and (name := series_name(members.get(key))):
                fields.identify(0, key, name)
            yield fields

    def _flatten(self, document: object) -> Fields:
        naming = self._naming_of(document) if isinstance(document, dict) else self.naming
        fields = Fields(naming)
        if naming.mend is None or naming.mend(cast(Members, document), load_json):
            _add(fields, LONE_VALUE, document, 0)
        else:
            fields.understood = True
        return fields

    def _naming_of(self, members: dict[str, object]) -> Naming:
        if _lacks_markers(members):
            return self.naming
        for dialect in self._dialects:
            for key in dialect.keys:
                if key not in members:
                    break
            else:
                return dialect
        return self.naming


def load_json(stripped: str, decode: Decode = _decode) -> object:
    if len(stripped) > _SHORT:
        _check_size(stripped)
    try:
        try:
            return _load(stripped, decode)
        except json.JSONDecodeError:
            # printf writes a failed read as a bare `nan`, which must not cost the other fields.
            return _load(_with_nulls(stripped), decode)
    except json.JSONDecodeError as error:
        raise RefusedError(f"bad JSON: {error.msg}") from None
    except RecursionError:
        raise RefusedError(_TOO_DEEP) from None


def _check_size(text: str) -> None:
    """Before parsing, since `[]` takes forty times its length."""
    strings = max(0, text.count('"') // 2 - text.count('":'))  # without the keys, which are shared
    size = _OBJECT_BYTES * text.count("{") + _ARRAY_BYTES * text.count("[") + _STRING_BYTES * strings
    if size + _VALUE_BYTES * text.count(",") > MAX_JSON_BYTES:
        unclosed = text.count("[") + text.count("{") - text.count("]") - text.count("}")
        raise RefusedError(_TOO_DEEP) if unclosed > MAX_NESTING else TooLargeError()


def _split_batch(document: object) -> list[Members] | None:
    """The messages in a list of stamped objects, or None if the document is one message."""
    if isinstance(document, dict) and len(document) == 1:
        document = document.get(BATCH_KEY)
    if not isinstance(document, list) or not document:
        return None
    if len(document) > MAX_READINGS:
        raise RefusedError(TOO_MANY_READINGS)
    for item in document:
        if not isinstance(item, dict) or not any(name in item for name in TIME_NAMES):
            return None
    return document


def _load(stripped: str, decode: Decode) -> object:
    document, end = decode(stripped)  # `loads` would spend as long again looking for white space
    if end < len(stripped):
        raise json.JSONDecodeError("Extra data", stripped, end)
    return document


def _with_nulls(text: str) -> str:
    """Unlike `sub`, this keeps no piece for each string that it passes over."""
    mended, done = bytearray(), 0
    for match in _STRING_OR_FAILED_READ.finditer(text):
        if match.lastindex is None:
            mended.extend(text[done : match.start()].encode() + b"null")
            done = match.end()
    return mended.decode() + text[done:] if done else text


def _add(fields: Fields, name: str, value: object, depth: int) -> None:
    if isinstance(value, float):
        fields.add_number(name, value)
    elif isinstance(value, str):
        fields.add_text(name, value)
    elif isinstance(value, bool):
        fields.add_number(name, 1.0 if value else 0.0)
    elif value is None:
        fields.add_number(name, NAN)
    elif depth == MAX_NESTING:
        raise RefusedError(_TOO_DEEP)
    elif len(name) > _LONGEST_NAME:  # or every level below would copy it
        raise RefusedError(NAME_TOO_LONG)
    elif isinstance(value, dict):
        fields.count(len(value))
        fields.members += len(value)
        _add_members(fields, name + "." if depth else "", value, depth + 1)
    elif isinstance(value, list):
        fields.count(len(value))
        for index, item in enumerate(value):
            _add(fields, f"{name}.{index}" if depth else str(index), item, depth + 1)


def _add_members(fields: Fields, prefix: str, members: dict[str, object], depth: int) -> None:
    for key, value in members.items():
        _add(fields, prefix + key if prefix else key, value, depth)


PARSER: Final = Json
