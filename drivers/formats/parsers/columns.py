# driftd: compile
"""Bare columns, and the header line that may name them."""

from __future__ import annotations

from typing import ClassVar, Final, final

from drivers.formats.fields import Fields, Naming
from drivers.formats.limits import MAX_FIELDS, RefusedError, check_name
from drivers.formats.parser import TextParser
from drivers.formats.stamps import unambiguous_time
from drivers.formats.units import without_unit
from drivers.formats.values import parse_number, with_decimal_points

_MISFITS_TO_FORGET: Final = 3


def _separator(line: str) -> str:
    for separator in ("\t", ";", ","):
        if separator in line:
            return separator
    return " "


def _split(line: str, separator: str, expected: int) -> list[str]:
    cells = line.split() if separator == " " else line.split(separator)
    if not cells[-1] and len(cells) != expected:
        cells.pop()  # many sketches print a separator after every value
    if len(cells) > MAX_FIELDS:
        raise RefusedError(f"more than {MAX_FIELDS} fields")
    return [without_unit(cell.strip()) for cell in cells]


def _is_header(cells: list[str]) -> bool:
    if len(cells) < 2 or len(set(cells)) < len(cells):
        return False
    return all(_is_word(cell) and cell[0].isalpha() and cell[-1] not in ".!?" for cell in cells)


def _is_word(cell: str) -> bool:
    return bool(cell) and parse_number(cell) is None and unambiguous_time(cell) is None


@final
class Columns(TextParser):
    """Reads rows, and remembers what their columns are called.

    Any line of words might be a header or a log message. It is believed only if a row of the same
    shape comes next, and rows of that shape were not already arriving.
    """

    EXAMPLE: ClassVar[bytes] = b"21.5,40,1013"

    def __init__(self, naming: Naming) -> None:
        super().__init__(naming)
        self._names = list(naming.options.columns)
        self._fixed = bool(self._names)  # names from the configuration outrank any header
        self._offered: list[str] = []
        self._offered_separator = ""
        self._width = 0
        self._misfits = 0

    def restart(self) -> None:
        """The device may have been reprogrammed, so the next header counts."""
        self._width = 0
        self._offered = []

    def is_fixed(self) -> bool:
        return self._fixed

    def has_names(self) -> bool:
        return bool(self._names)

    def header(self) -> list[str]:
        """The names that came from the device."""
        return [] if self._fixed else self._names

    def assume_header(self, names: list[str]) -> None:
        if not self._fixed:
            self._names = names

    def withdraw_header(self) -> None:
        if self._offered:
            self._offered = []

    def offer_header(self, line: str) -> bool:
        """Keep the line in case it names the next row. False if it is no header."""
        separator = _separator(line)
        cells = _split(line, separator, 0)
        if "=" in line or not _is_header(cells):
            return False
        if cells == self._names:
            return True
        if self._fixed:
            return separator != " "
        if len(cells) == self._width:
            return False
        for cell in cells:
            check_name(cell)
        self._offered = cells
        self._offered_separator = separator
        return separator != " "  # words between spaces are far more often a log message

    def parse(self, text: str) -> Fields | None:
        if "\n" in text:
            return None
        line = with_decimal_points(text)
        separator = _separator(line)
        cells = _split(line, separator, len(self._offered or self._names))
        numbers = words = 0
        for cell in cells:
            if parse_number(cell) is not None:
                numbers += 1
            elif _is_word(cell):
                words += 1
        offered = len(cells) == len(self._offered) and separator == self._offered_separator
        declared = self._fixed and len(cells) == len(self._names)
        if numbers == 0 or (words and separator == " " and not declared):
            return None
        if words >= numbers and not declared:
            # `retry, 3` is a log message; `21.5,idle` is a row if a header announced it.
            named = offered or len(cells) == len(self._names)
            if not named or _is_word(cells[0]):
                return None
        if offered:
            self._names = self._offered
        self.check_width(len(cells))
        fields = Fields(self.naming)
        for index, cell in enumerate(cells):
            fields.add_text(self._names[index] if self._names else str(index), cell)
        return fields

    def check_width(self, width: int) -> None:
        """Refuse a row that does not fit the header, unless it keeps happening: then the header is stale."""
        if self._names and width != len(self._names):
            self._misfits += 1
            if self._fixed or self._misfits < _MISFITS_TO_FORGET:
                raise RefusedError(f"a row has {width} columns and the header has {len(self._names)}")
            self._names = []
        self._misfits = 0
        self._width = width


PARSER: Final = Columns
