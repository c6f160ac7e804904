# driftd: compile
"""Turns the rows of a table that has a column for each channel into readings."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Final, final

from drivers.formats.values import NAN, SWITCHES
from drivers.reading import Reading
from drivers.recordings.errors import RowError, checked_name
from drivers.recordings.numbers import MISSING, MISSING_NUMBER, number_in
from drivers.recordings.row_counts import RowCounts
from drivers.recordings.rows import Row

DEVICE: Final = "recording"


@final
class Column:
    """Whether a word is a failed read or a state's name is judged by what the column has held so far."""

    def __init__(self, index: int, name: str) -> None:
        self.index = index
        self.name = name
        self.numbers = 0
        self.switches = 0
        self.words = 0

    def add(self, cell: str, mark: str, reading: Reading) -> None:
        """Put a stripped cell that is not empty among the reading's values or texts, unless it is missing."""
        value = number_in(cell, mark)
        if (value is None or math.isnan(value)) and cell.lower() in (
            MISSING if self.words > self.numbers else MISSING_NUMBER
        ):
            return
        value = self._meaning(cell, value)
        if value is not None:
            reading.values[self.name] = value
        else:
            reading.add_text(self.name, cell)

    def _meaning(self, cell: str, value: float | None) -> float | None:
        """What `value`, the cell as a number, stands for here; None if the cell is text."""
        if value is None:
            if self.numbers > self.words:
                return NAN
            self.words += 1
        elif math.isnan(value):
            if self.words > self.numbers + self.switches:
                return None
        elif ord(cell[0]) > ord("9") and cell.lower() in SWITCHES:
            if self.words > self.numbers + self.switches:
                return None  # the `off` of off, heat and cool
            self.switches += 1
        else:
            self.numbers += 1
        return value


@final
class Table:
    """`keys` is the list of names of a JSON Lines file, if those that appear later are wanted too."""

    def __init__(
        self, columns: list[Column], label: Column | None, device: int, mark: str, keys: list[str]
    ) -> None:
        self.columns = columns
        self._label = label
        self._device = device
        self._mark = mark
        self._keys = keys
        self._width = len(keys)

    def readings(self, rows: Iterator[Row], timed: bool, counts: RowCounts) -> Iterator[Reading]:
        for time, line, cells in rows:
            try:
                device = DEVICE if self._device < 0 else checked_name(cells[self._device].strip())
            except RowError as error:
                counts.skip(line, str(error))
            else:
                reading = Reading(device, {}, time if timed else None)
                self._fill(reading, cells)
                counts.rows += 1
                yield reading

    def _fill(self, reading: Reading, cells: list[str]) -> None:
        while self._width < len(self._keys):
            self.columns.append(Column(self._width, self._keys[self._width]))
            self._width += 1
        label = self._label
        if label is not None:
            cell = cells[label.index].strip()
            if cell and cell.lower() not in MISSING:
                reading.add_text(label.name, cell)
        for column in self.columns:
            if column.index < len(cells) and (cell := cells[column.index].strip()):
                column.add(cell, self._mark, reading)
