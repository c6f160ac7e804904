# driftd: compile
"""Turns the rows of a table that has a column for each channel into readings."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Final, final

from drivers.formats.scales import converted
from drivers.formats.units import split_unit
from drivers.formats.values import NAN, SWITCHES, finite
from drivers.reading import Reading
from drivers.recordings.errors import RowError, checked_name
from drivers.recordings.hints import Hints
from drivers.recordings.numbers import BLANK, MISSING, MISSING_NUMBER, NO_STATE, number_in
from drivers.recordings.recognition.names import is_channel, values_in
from drivers.recordings.recognition.plan import Plan
from drivers.recordings.row_counts import RowCounts
from drivers.recordings.rows import Row

DEVICE: Final = "recording"


def device_of(cells: list[str], tags: list[int]) -> str:
    name = ""
    for index in tags:
        part = cells[index].strip()
        if "=" in part:
            part = values_in(part)
        name = f"{name}/{part}" if name and part else name or part
    return name or DEVICE


@final
class Column:
    """Whether a word is a failed read or a state's name is judged by what the column has held so far."""

    def __init__(self, index: int, name: str) -> None:
        self.index = index
        self.name = name
        self.unit = ""  # the first that it showed
        self.numbers = 0
        self.switches = 0
        self.words = 0
        self._off_or_else = False  # it began as `off`, and went on to a word other than `on`
        self._has_been_on = False

    def add(self, cell: str, unit: str, mark: str, reading: Reading) -> None:
        """Put a stripped cell that is not empty among the reading's values or texts, unless it is missing."""
        value = number_in(cell, mark)
        if value is None:
            number, unit = split_unit(cell.strip(BLANK))
            value = number_in(number, mark)
            if not number:
                return
        if value is None or value != value:
            self._add_word(cell, value is not None, reading)
        elif ord(cell[0]) > ord("9") and cell.lower() in SWITCHES:
            if self.words > self.numbers + self.switches:
                reading.add_text(self.name, cell)  # the `off` of off, heat and cool
            else:
                self.switches += 1
                self._has_been_on = self._has_been_on or value == 1.0
                reading.values[self.name] = value
        else:
            self.numbers += 1
            if unit == self.unit:
                reading.values[self.name] = value
            else:
                self._add_in_other_unit(value, unit, reading)

    def _add_word(self, cell: str, is_failed_read: bool, reading: Reading) -> None:
        if cell.lower() in (MISSING if self.words > self.numbers else MISSING_NUMBER):
            return
        if self.switches and not (self.numbers or is_failed_read or cell.lower() in NO_STATE):
            self._off_or_else = self._off_or_else or not self._has_been_on
            if self._off_or_else:  # its `off` is a channel by now, which must not fall silent
                reading.values[self.name] = 1.0
                return
        if self.words <= self.numbers + self.switches if is_failed_read else self.words < self.numbers:
            reading.values[self.name] = NAN
        else:
            self.words += not is_failed_read
            reading.add_text(self.name, cell)

    def _add_in_other_unit(self, value: float, unit: str, reading: Reading) -> None:
        scaled: float | None = converted(value, unit, self.unit) if self.numbers > 1 else None
        if scaled is None:
            self.unit = self.unit or unit
        name = self.name if scaled is not None or unit in ("", self.unit) else f"{self.name} ({unit})"
        reading.values[name] = value if scaled is None else finite(scaled)


@final
class Table:
    """`names` may grow as rows are read. The new columns are channels too, unless some were chosen."""

    def __init__(self, plan: Plan, names: list[str], mark: str, hints: Hints) -> None:
        self.columns = [Column(index, names[index]) for index in plan.values]
        self._tags: list[int] = plan.tags
        self._label: int = plan.label
        self._label_name: str = hints.label or ""
        self._mark = mark
        self._names = names if hints.columns is None else []
        self._width = len(names)

    def readings(self, rows: Iterator[Row], timed: bool, counts: RowCounts) -> Iterator[Reading]:
        for time, line, cells in rows:
            try:
                device = checked_name(device_of(cells, self._tags)) if self._tags else DEVICE
            except RowError as error:
                counts.skip(line, str(error))
            else:
                reading = Reading(device, {}, time if timed else None)
                self._fill(reading, cells)
                counts.rows += 1
                yield reading

    def _fill(self, reading: Reading, cells: list[str]) -> None:
        while self._width < len(self._names):
            if self._label >= 0 or is_channel(self._names[self._width]):
                self.columns.append(Column(self._width, self._names[self._width]))
            self._width += 1
        if self._label >= 0 and (label := cells[self._label].strip()) and label.lower() not in MISSING:
            reading.add_text(self._label_name, label)
        for column in self.columns:
            if column.index < len(cells) and (cell := cells[column.index].strip()):
                column.add(cell, "", self._mark, reading)
