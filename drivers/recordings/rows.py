# driftd: compile
"""The lines of a table as rows of cells, each with its time."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Final, final

from drivers.recordings.cells import JOINED, Splitter
from drivers.recordings.errors import RowError
from drivers.recordings.json_rows import JsonRows
from drivers.recordings.lines import check_length
from drivers.recordings.row_counts import RowCounts
from drivers.recordings.times import Times

Row = tuple[float, int, list[str]]  # the time, the line's number and the cells

EMPTY: Final = ' \t,;|"'
RULE: Final = EMPTY + "-=+:`"  # a line drawn under a header or around a table


@final
class Rows:
    """`titles` counts the lines before the data. A line with nothing but `filler` is no row."""

    def __init__(self, splitter: Splitter | JsonRows, header: list[str], titles: int, filler: str) -> None:
        self._splitter = splitter
        self._titles = titles
        self._filler = filler
        self._width = len(header)
        # Columns that nothing reads, at the end of a row, need not be there.
        self._least = max([index + 1 for index, name in enumerate(header) if name], default=0)

    def read(self, lines: Iterator[str], times: Times | None, counts: RowCounts) -> Iterator[Row]:
        number, any_read, failed = 0, False, False
        for line in lines:
            number += 1
            if number <= self._titles or not line.lstrip(self._filler) or line.isspace():
                if failed and line == JOINED:
                    counts.skipped += 1  # stray quotes may have joined rows, and each is counted
                continue
            try:
                cells = self._cells(line)
                time = 0.0 if times is None else times.of(cells)
            except RowError as error:
                counts.skip(number, str(error))
                failed = True
                if not any_read:
                    counts.check(False)
            else:
                any_read, failed = True, False
                yield time, number, cells

    def column(self, lines: Iterator[str], index: int) -> Iterator[str]:
        """A look at one column, passing over what cannot be read."""
        for number, line in enumerate(lines):
            try:
                if number >= self._titles:
                    yield self._cells(line)[index].strip()
            except RowError:
                pass

    def _cells(self, line: str) -> list[str]:
        check_length(line)
        splitter = self._splitter
        cells = splitter.cells(line)
        if len(cells) == self._width or isinstance(splitter, JsonRows):
            return cells
        if len(cells) < self._least or "".join(cells[self._width :]).strip(EMPTY):
            raise RowError(f"expected {self._width} cells, found {len(cells)}")
        return (cells + [""] * self._width)[: self._width]
