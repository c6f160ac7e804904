"""Judges a table from a sample of its rows, and joins the steps that turn it into readings in time order."""

from collections.abc import Iterator, Sequence

from drivers.reading import Reading
from drivers.recordings.cells import Splitter, whole_rows
from drivers.recordings.dates import Spelling
from drivers.recordings.hints import Hints
from drivers.recordings.influx_blocks import has_blocks, with_series
from drivers.recordings.json_rows import JsonRows
from drivers.recordings.lines import Lines, sample_of
from drivers.recordings.long_table import LongTable
from drivers.recordings.mending import Mender
from drivers.recordings.recognition.delimiter import cells_of, decimal_mark, find_splitter
from drivers.recordings.recognition.header import Header, find_header
from drivers.recordings.recognition.plan import make_plan
from drivers.recordings.recognition.sample import Kind, Sample
from drivers.recordings.recognition.survey import survey
from drivers.recordings.recognition.time_columns import find_times, steps_back, tells_time
from drivers.recordings.row_counts import RowCounts
from drivers.recordings.rows import Rows
from drivers.recordings.sorting import in_time_order
from drivers.recordings.spool import Spool
from drivers.recordings.table import Table
from drivers.recordings.times import Times

_MARKS = {"comma": ",", "point": "."}
_ROWS_FOR_MARK = 100


class Sheet:
    def __init__(self, lines: Lines, is_json: bool, hints: Hints) -> None:
        self._lines, self._is_json, self._hints = lines, is_json, hints
        self._has_blocks = has_blocks(sample_of(lines.ahead()))
        first = sample_of(self._ahead())
        splitter = JsonRows() if is_json else find_splitter(first)
        header = self._find_header(first, splitter)
        self._rows = Rows(splitter, header, lines, bool(hints.label))

        self.spelling: Spelling | None = None
        self.spelling = find_times(self._sample(iter(first)), header, hints, self._scan)
        timing = self.spelling.columns if self.spelling else []
        if timing and not is_json and not header.cells[timing[0]].isdigit():
            self._rows.time_heading = header.cells[timing[0]]
        sample = self._sample(iter(first))
        self._newest_first, self._shuffled = steps_back(sample.times)

        # A column with no heading is a row number, or comes from a comma that ends each line.
        taken = {*timing, *(index for index, cell in enumerate(header.cells) if not cell)}
        plan = make_plan(sample, taken, hints)
        if plan.doubtful and timing:
            sample = self._sample(self._ahead(), plan.doubtful)
            plan = make_plan(sample, taken, hints)
        self.plan, self.names = plan, sample.names
        used = {*taken, *plan.tags, *plan.values, plan.channel, plan.unit, plan.label}
        self.unused = [name for index, name in enumerate(sample.names) if index not in used]

        cells = [row[index] for row in sample.rows[:_ROWS_FOR_MARK] for index in plan.values]
        mark = _MARKS[hints.decimal] if hints.decimal else decimal_mark(cells, splitter)
        self.table = (LongTable if plan.is_long else Table)(plan, self._rows.names, mark, hints)

    def readings(self, counts: RowCounts, spool: Spool) -> Iterator[Reading]:
        plan, newest_first = self.plan, self._newest_first
        times = Times(self.spelling, newest_first) if self.spelling else None
        rows = self._rows.read(self._whole(self._lines.read()), times, counts)
        # An export may give one series after another, which the first rows do not show.
        series = [index for index in (*plan.tags, plan.channel) if index >= 0]
        if times and (series or newest_first or (self._shuffled and not self._hints.label)):
            # Mended first, since sorting would take a mistyped row away from the rows that show it up.
            rows = in_time_order(Mender(counts, True, newest_first).mend(rows, series), newest_first, spool)
        elif times:
            rows = Mender(counts, self._shuffled).mend(rows, [])
        return self.table.readings(rows, times is not None, counts)

    def _whole(self, lines: Iterator[str]) -> Iterator[str]:
        return lines if self._is_json else whole_rows(with_series(lines) if self._has_blocks else lines)

    def _ahead(self) -> Iterator[str]:
        return self._whole(self._lines.ahead())

    def _find_header(self, first: list[str], splitter: Splitter | JsonRows) -> Header:
        cells = [cells_of(line, splitter) for line in first]
        if isinstance(splitter, Splitter):
            return find_header(cells, splitter.delimiter.startswith(" "))
        wanted = {name.lower() for name in [*(self._hints.columns or ()), self._hints.label] if name}
        for line in self._ahead():  # a key may first appear far into the file
            if wanted.issubset(map(str.lower, splitter.names)):
                break
            cells_of(line, splitter)
        return Header(splitter.names)

    def _scan(self, index: int) -> Iterator[str]:
        return (cells[index].strip() for _, _, cells in self._rows.read(self._ahead(), None, RowCounts()))

    def _sample(self, lines: Iterator[str], doubtful: Sequence[int] = ()) -> Sample:
        rows = self._rows.read(lines, Times(self.spelling) if self.spelling else None, RowCounts())
        kept = list(survey(rows, doubtful) if doubtful else rows)
        sample = Sample(self._rows.names, [row[2] for row in kept], [row[0] for row in kept])
        for index in range(len(sample.names)):  # a time is no measurement, even if it is a number
            if self.spelling and (index in self.spelling.columns or tells_time(sample, index)):
                sample.kinds[index] = Kind.DATE
        return sample
