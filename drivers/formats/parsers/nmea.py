"""NMEA 0183 sentences."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import lru_cache, reduce
from operator import xor

from drivers.formats.ecosystems.lines import SATELLITE_TALKERS, SENTENCES, Sentence
from drivers.formats.fields import Fields, Naming
from drivers.formats.limits import RefusedError
from drivers.formats.memo import Memo
from drivers.formats.parser import LineParser
from drivers.formats.values import parse_number

# A tag block between backslashes may come first.
_SENTENCE = re.compile(r"(?:\\[^\\]*\\)?[$!]([A-Z][A-Z0-9]{3,7},[^*]*)(?:\*(.*))?")


class Nmea(LineParser):
    EXAMPLE = b"$IIMTW,21.5,C*15"
    STARTS = "$!\\"

    def __init__(self, naming: Naming) -> None:
        super().__init__(naming)
        self._holders = Memo()

    def parse(self, line: str) -> Fields | None:
        """An unknown sentence has no fields."""
        match = _SENTENCE.fullmatch(line)
        if match is None:
            return None
        body, checksum = match.groups()
        if checksum is not None and checksum.upper() != f"{reduce(xor, body.encode()):02X}":
            raise RefusedError("an NMEA checksum is wrong")
        cells = body.split(",")
        fields = Fields(self.naming)
        fields.understood = True
        fields.count(len(cells))
        talker = "GN" if body[:2] in SATELLITE_TALKERS else body[:2]
        for name, sort, value in _values(cells):
            fields.add_number(self._name_for(name, talker + sort), value)
        return fields

    def _name_for(self, name: str, claimant: str) -> str:
        """Two instruments may measure the same thing. Whichever sorts first ends up with the plain name.

        That does not depend on which is heard first, so a restart does not swap them.
        """
        key, rank = self.topic + name, _rank(claimant)
        holder = self._holders.known.get(key)
        if holder == rank:
            return name
        if holder is None or rank < holder:
            self._holders.keep(key, rank)
        return name if holder is None else f"{claimant}.{name}"


@lru_cache(maxsize=64)
def _rank(claimant: str) -> int:
    return int.from_bytes(claimant.encode()[:3].ljust(3))


def _values(cells: list[str]) -> Iterator[tuple[str, str, float]]:
    """Each has a name, a letter for its unit or type where one name may have several, and a value."""
    kind = "" if cells[0][0] == "P" else cells[0][2:]  # P starts a maker's own sentence
    cell = dict(enumerate(cells))
    if kind == "XDR":
        for at in range(1, len(cells) - 2, 4):
            sort, name = cells[at], cell.get(at + 3) or str(at // 4)
            if (value := parse_number(cells[at + 1].strip())) is not None:
                yield sort + name if name.isdigit() else name, sort, value  # numbered within each type
    elif kind == "RPM" and len(cells) > 3 and cell.get(5) != "V":
        if (value := parse_number(cells[3].strip())) is not None:
            yield f"rpm_{cells[1]}{cells[2]}", "", value
    elif kind in SENTENCES:
        yield from _values_of(SENTENCES[kind], cell)


def _values_of(sentence: Sentence, cell: dict[int, str]) -> Iterator[tuple[str, str, float]]:
    if cell.get(sentence.void[0]) == sentence.void[1]:
        return
    prefix = "true_" if cell.get(sentence.true) == "T" else ""
    for at, name in sentence.names.items():
        value = parse_number(cell.get(at, ""))
        if value is None:
            continue
        if at in sentence.angles:
            value = value // 100 + value % 100 / 60
        if at in sentence.negative and cell.get(at + 1) in ("W", "S", "L"):
            value = -value
        yield prefix + name, cell.get(at + 1, "") if at in sentence.units else "", value


PARSER = Nmea
