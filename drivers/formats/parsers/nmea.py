"""NMEA 0183 sentences."""

from __future__ import annotations

import re
from functools import reduce
from operator import xor

from drivers.formats.ecosystems import SENTENCES, Sentence
from drivers.formats.fields import Fields
from drivers.formats.limits import RefusedError
from drivers.formats.parser import LineParser
from drivers.formats.values import parse_number

# A tag block between backslashes may come first.
_SENTENCE = re.compile(r"(?:\\[^\\]*\\)?[$!]([A-Z][A-Z0-9]{3,7},[^*]*)(?:\*(.*))?")


class Nmea(LineParser):
    EXAMPLE = b"$IIMTW,21.5,C*15"
    STARTS = "$!\\"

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
        kind = "" if body[0] == "P" else cells[0][2:]  # P starts a maker's own sentence
        cell = dict(enumerate(cells))
        if kind == "XDR":
            for at in range(1, len(cells) - 2, 4):
                fields.add_text(cell.get(at + 3) or f"{cells[at]}{at // 4}", cells[at + 1])
        elif kind == "RPM" and len(cells) > 3 and cell.get(5) != "V":
            fields.add_text(f"rpm_{cells[1]}{cells[2]}", cells[3])
        elif kind in SENTENCES:
            _add(fields, SENTENCES[kind], cell)
        return fields


def _add(fields: Fields, sentence: Sentence, cell: dict[int, str]) -> None:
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
        fields.add_number(prefix + name, value)


PARSER = Nmea
