"""Judges a table from a sample of its rows, and joins the steps that turn it into readings in time order."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise

from drivers.formats.stamps import epoch_time
from drivers.reading import Reading
from drivers.recordings.cells import Splitter, whole_rows
from drivers.recordings.delimiter import cells_of, decimal_mark, find_splitter
from drivers.recordings.errors import RecordingError, RowError
from drivers.recordings.header import Header, find_header
from drivers.recordings.hints import Hints
from drivers.recordings.json_rows import JsonRows
from drivers.recordings.lines import Lines, sample_of
from drivers.recordings.long_table import LongTable
from drivers.recordings.mending import Mender
from drivers.recordings.plan import make_plan
from drivers.recordings.row_counts import RowCounts
from drivers.recordings.rows import Row, Rows
from drivers.recordings.sample import Sample
from drivers.recordings.sorting import in_time_order
from drivers.recordings.spool import Spool
from drivers.recordings.table import Table
from drivers.recordings.tags import survey
from drivers.recordings.time_columns import find_times
from drivers.recordings.times import Times


class Sheet:
    def __init__(self, lines: Lines, is_json: bool, hints: Hints) -> None:
        self._lines, self._is_json = lines, is_json
        first = sample_of(self._whole(lines.ahead()))
        splitter = JsonRows() if is_json else find_splitter(first)
        cells = [cells_of(line, splitter) for line in first]
        if isinstance(splitter, Splitter):
            header = find_header(cells, splitter.delimiter.startswith(" "))
        else:
            header = self._keys(splitter, hints)
        try:
            self._rows = Rows(splitter, header, lines)
        except RowError as error:
            raise RecordingError(f"the first line is not a CSV header: {error}") from None
        sample = Sample(self._rows.names, list(filter(None, cells[header.start :])))
        self.spelling = spelling = find_times(sample, header, hints, self._scan)
        timing = spelling.columns if spelling else []
        if timing and not is_json and not header.cells[timing[0]].isdigit():
            self._rows.time_heading = header.cells[timing[0]]
        if hints.label:  # with no time, predictions match rows by position, so an empty row keeps its place
            self._rows.filler = ""
        sample = self._sample(self._ahead(iter(first)))
        steps = [later - earlier for earlier, later in pairwise(sample.times)]
        back, on = sum(step < 0 for step in steps), sum(step > 0 for step in steps)
        self._newest_first = back > on
        self._shuffled = back > max(2, on / 10) and epoch_time(max(sample.times)) is not None

        # A column with no heading is a row number, or comes from a comma that ends each line.
        taken = {*timing, *(index for index, cell in enumerate(header.cells) if not cell)}
        plan = make_plan(sample, taken, hints)
        if plan.doubtful and timing:
            sample = self._sample(survey(self._ahead(self._whole(lines.ahead())), plan.doubtful))
            plan = make_plan(sample, taken, hints)
        self.plan, self.names = plan, sample.names
        used = {*taken, *plan.tags, *plan.values, plan.channel, plan.unit, plan.label}
        self.unused = [name for index, name in enumerate(sample.names) if index not in used]

        mark = {"comma": ",", "point": "."}.get(hints.decimal or "") or decimal_mark(
            [row[index] for row in sample.rows[:100] for index in plan.values],
            isinstance(splitter, JsonRows) or splitter.delimiter == ",",
        )
        self.table = (LongTable if plan.is_long else Table)(plan, self._rows.names, mark, hints.columns)
        # An export may give one device or channel after another, which the first rows do not show.
        self._sorts = plan.is_long or bool(plan.tags) or back > on or (self._shuffled and not hints.label)

    def readings(self, counts: RowCounts, spool: Spool) -> Iterator[Reading]:
        times = Times(self.spelling, self._newest_first) if self.spelling else None
        rows = self._rows.read(self._whole(self._lines.read()), times, counts)
        if times and self._sorts:
            # Before sorting, which would take a mistyped row away from the rows that show it up.
            series = [index for index in (*self.plan.tags, self.plan.channel) if index >= 0]
            rows = Mender(counts, True, self._newest_first).by_series(rows, series)
            rows = in_time_order(rows, self._newest_first, spool)
        elif times:
            rows = Mender(counts, self._shuffled).in_order(rows)
        return self.table.readings(rows, times is not None, counts)

    def _whole(self, lines: Iterator[str]) -> Iterator[str]:
        return lines if self._is_json else whole_rows(lines)

    def _keys(self, splitter: JsonRows, hints: Hints) -> Header:
        """A key that the user names may first appear far into the file."""
        wanted = {name.lower() for name in [*(hints.columns or ()), hints.label] if name}
        for line in self._lines.ahead():
            if wanted.issubset(map(str.lower, splitter.names)):
                break
            cells_of(line, splitter)
        return Header(splitter.names)

    def _ahead(self, lines: Iterator[str]) -> Iterator[Row]:
        """What cannot be read is reported in its turn, and not now."""
        with suppress(RecordingError):
            yield from self._rows.read(lines, Times(self.spelling) if self.spelling else None, RowCounts())

    def _scan(self, index: int) -> Iterator[str]:
        rows = self._rows.read(self._whole(self._lines.ahead()), None, RowCounts())
        return (cells[index].strip() for _, _, cells in rows)

    def _sample(self, rows: Iterator[Row]) -> Sample:
        kept = list(rows)
        return Sample(self._rows.names, [row[2] for row in kept], [row[0] for row in kept])
