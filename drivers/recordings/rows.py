# driftd: compile
"""The lines of a table as rows of cells, each with its time."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator
from typing import Final, final

from drivers.recordings.cells import EMPTY, JOINED, RULE, Splitter
from drivers.recordings.errors import RecordingError, RowError
from drivers.recordings.json_rows import JsonRows
from drivers.recordings.lines import Lines, check_length
from drivers.recordings.recognition.header import Header, column_names, is_header
from drivers.recordings.row_counts import RowCounts
from drivers.recordings.times import Times

Row = tuple[float, int, list[str]]  # the time or NaN, the line's number and the cells
_COMMENT: Final = re.compile(r'"?#(?![A-Z])')  # unlike #N/A
_CELL_BYTES: Final = 64  # beside its characters


@final
class Rows:
    """A line that repeats `time_heading` starts another table, whose new columns are added to `names`."""

    def __init__(self, splitter: Splitter | JsonRows, header: Header, file: Lines, is_labelled: bool) -> None:
        self.names: list[str] = splitter.names if isinstance(splitter, JsonRows) else []
        self.time_heading = ""
        self._is_labelled = is_labelled
        self._splitter = splitter
        self._header = header
        self._file = file
        self._places: list[int] = []  # in `names`, of the columns of the table being read
        self._in_place = True

    def read(self, lines: Iterator[str], times: Times | None, counts: RowCounts) -> Iterator[Row]:
        try:
            if isinstance(self._splitter, Splitter):
                self._start_table(self._header.cells)
        except RowError as error:
            raise RecordingError(f"the first line is not a CSV header: {error}") from None
        start: int = self._header.start
        # A line with nothing but this is no row. Predictions with no time are matched to rows by position.
        filler = RULE if times is not None else "" if self._is_labelled else EMPTY
        number, any_read, failed, result = 0, False, False, ""
        for line in lines:
            number += 1
            if line.startswith("#default,"):  # InfluxDB names each result here, and leaves its cells empty
                result = line.split(",")[1]
            if number <= start or not line.lstrip(filler) or line.isspace():
                if failed and line == JOINED:
                    counts.skipped += 1  # stray quotes may have joined rows, and each is counted
                continue
            try:
                check_length(line)
                cells = self._splitter.cells(line)
                if self.time_heading and self.time_heading in line and is_header(cells, self.time_heading):
                    self._start_table(cells)
                    start = number + len(self._header.under)
                    continue
                if not self._in_place or len(cells) != len(self.names):
                    cells = self._placed(cells, line)
                if result and len(cells) > 1 and not cells[1]:
                    cells[1] = result
                time = math.nan if times is None else times.of(cells)
            except RowError as error:
                failed = _COMMENT.match(line) is None
                if failed:
                    counts.skip(number, str(error))
                if not any_read:
                    counts.check(False)
            else:
                any_read, failed = True, False
                yield time, number, cells

    def _start_table(self, headings: list[str]) -> None:
        names: list[str] = column_names(headings, self.names)
        self._places = [self.names.index(name) for name in names]
        self._in_place = names == self.names

    def _placed(self, cells: list[str], line: str) -> list[str]:
        """Many loggers leave out the empty cells at the end of a row. Between spaces, any may be missing."""
        width: int = self._header.width
        is_cut = len(cells) < width and (
            self._header.aligned or self._is_labelled or len(cells) < 2 or line == self._file.unended
        )
        if is_cut or "".join(cells[len(self._places) :]).strip(EMPTY):
            raise RowError(f"expected {len(self._places)} cells, found {len(cells)}")
        row = [""] * len(self.names)
        for place, cell in zip(self._places, cells):  # noqa: B905
            row[place] = cell
        return row


def take(rows: Iterator[Row], most_bytes: int) -> list[Row]:
    """The next rows, until they fill about so much memory."""
    taken: list[Row] = []
    size = 0
    for row in rows:
        taken.append(row)
        size += 3 * _CELL_BYTES
        for cell in row[2]:
            size += _CELL_BYTES + len(cell)
        if size >= most_bytes:
            break
    return taken
