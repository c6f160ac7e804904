"""Decides what each column of a table is for, and so how its rows become readings in time order."""

from collections.abc import Callable, Iterator

from drivers.reading import Reading
from drivers.recordings import layout
from drivers.recordings.cells import Splitter, whole_rows
from drivers.recordings.dates import is_date
from drivers.recordings.errors import RecordingError
from drivers.recordings.hints import Hints
from drivers.recordings.json_rows import JsonRows
from drivers.recordings.layout import cells_of, column, index_of, mostly
from drivers.recordings.lines import Lines, sample_of
from drivers.recordings.long_table import LongTable
from drivers.recordings.mending import Mender
from drivers.recordings.numbers import is_number
from drivers.recordings.row_counts import RowCounts
from drivers.recordings.rows import EMPTY, RULE, Rows
from drivers.recordings.sorting import in_time_order
from drivers.recordings.spool import Spool
from drivers.recordings.table import Column, Table
from drivers.recordings.time_columns import date_order, find_times, steps_back
from drivers.recordings.times import Times

# Headings, as `plain_name` spells them.
DEVICE_NAMES = ("entity_id", "device", "device_id", "sensor_id", "node_id")
CHANNEL_NAMES = ("channel", "field", "metric", "variable", "parameter", "name", "sensor", "tag")
_ROWS_FOR_MARK = 100


class Sheet:
    def __init__(self, lines: Lines, is_json: bool, hints: Hints) -> None:
        self._lines, self._hints = lines, hints
        self._whole_rows: Callable[[Iterator[str]], Iterator[str]] = iter if is_json else whole_rows
        sample = sample_of(self._whole_rows(lines.ahead()))
        self._splitter: Splitter | JsonRows = JsonRows() if is_json else layout.find_splitter(sample)
        rows = [cells_of(line, self._splitter) for line in sample]
        header, titles = self._find_header(rows)
        self._sample = [row for row in rows[titles:] if row]
        self._names = layout.column_names(header)
        self._times = times = find_times(self._names, self._sample, hints)
        # Where predictions are matched to rows by position alone, a row of empty cells keeps its place.
        self._rows = Rows(self._splitter, header, titles, RULE if times else "" if hints.label else EMPTY)
        # A column with no heading is a row number, or comes from a comma that ends each line.
        free = [i for i, name in enumerate(header) if name and not (times and i in times.columns)]
        device = self._find_device(free)
        free = [index for index in free if index != device]
        self._series = (
            [device] if device >= 0 else []
        )  # the columns that tell one series of times from another
        self._table = self._long_table(device, free) or self._wide_table(device, free)
        if hints.label and (hints.device or isinstance(self._table, LongTable)):
            raise RecordingError("--label needs a table of one device, with a column for each feature")
        # An export may give one device or channel after another, which the first rows do not show.
        self._sorts = device >= 0 or isinstance(self._table, LongTable)
        self._shuffled = False
        if times:
            self._settle_order(times)

    def readings(self, counts: RowCounts, spool: Spool) -> Iterator[Reading]:
        rows = self._rows.read(self._whole_rows(self._lines.read()), self._times, counts)
        if self._times and self._sorts:
            # Before sorting, which would take a mistyped row away from the rows that show it up.
            rows = Mender(counts, True, self._times.newest_first).by_series(rows, self._series)
            rows = in_time_order(rows, self._times.newest_first, spool)
        elif self._times:
            rows = Mender(counts, self._shuffled).in_order(rows)
        return self._table.readings(rows, self._times is not None, counts)

    def text_columns(self) -> list[str]:
        """Those that have held words and no numbers."""
        columns = self._table.columns if isinstance(self._table, Table) else []
        return [each.name for each in columns if each.words and not each.numbers + each.switches]

    def _settle_order(self, times: Times) -> None:
        if not self._hints.dates and any(map(is_date, column(self._sample, times.columns[0]))):
            lines = self._whole_rows(self._lines.ahead())
            times.order = date_order(self._rows.column(lines, times.columns[0]))
        times.newest_first, self._shuffled = steps_back(times, self._sample)
        self._sorts |= times.newest_first or (self._shuffled and not self._hints.label)

    def _find_header(self, rows: layout.Sample) -> tuple[list[str], int]:
        if isinstance(self._splitter, Splitter):
            return layout.find_header(rows)
        hints, keys = self._hints, self._splitter.names
        wanted = {name.lower() for name in [*(hints.columns or ()), hints.label] if name}
        for line in self._lines.ahead():  # a key may first appear far into the file
            if wanted.issubset(map(str.lower, keys)):
                break
            cells_of(line, self._splitter)
        return keys, 0

    def _named(self, names: tuple[str, ...], among: list[int]) -> list[int]:
        """Columns under these headings that most rows fill."""
        found = {layout.plain_name(self._names[index]): index for index in among}
        indices = [found[name] for name in names if name in found]
        return [index for index in indices if 2 * len(column(self._sample, index)) > len(self._sample)]

    def _find_device(self, free: list[int]) -> int:
        """-1 if the table is of one device."""
        hints = self._hints
        if hints.device:
            return index_of(hints.device, self._names)
        named = [] if hints.label else self._named(DEVICE_NAMES, free)
        return next((index for index in named if not self._is_chosen(index)), -1)

    def _is_chosen(self, index: int) -> bool:
        return self._names[index].lower() in map(str.lower, self._hints.columns or ())

    def _long_table(self, device: int, free: list[int]) -> LongTable | None:
        """Home Assistant's history, or a table whose only numbers are `value`, beside a column of names."""
        plain = {layout.plain_name(self._names[index]): index for index in [*free, device] if index >= 0}
        if "entity_id" in plain and "state" in plain and self._times:
            channel, value = -1, plain["state"]
            device = device if device >= 0 else plain["entity_id"]
        else:
            value = plain.get("value", -1)
            others = [index for index in free if index != value]
            channels = self._named(CHANNEL_NAMES, others)
            if value < 0 or not channels or self._hints.label or self._is_chosen(value):
                return None
            if any(mostly(is_number, column(self._sample, index)) for index in others):
                return None
            channel = max(channels, key=lambda index: len(set(column(self._sample, index))))
        wanted = {name.lower() for name in self._hints.columns or ()}
        self._series = [index for index in (device, channel) if index >= 0]
        return LongTable(device, channel, value, self._mark([value]), wanted)

    def _wide_table(self, device: int, free: list[int]) -> Table:
        hints, names = self._hints, self._names
        label = Column(index_of(hints.label, names), hints.label) if hints.label else None
        kept = free if hints.columns is None else sorted({index_of(name, names) for name in hints.columns})
        taken = [device, label.index if label else -1, *(self._times.columns if self._times else ())]
        kept = [index for index in kept if index not in taken]
        keys = self._splitter.names if isinstance(self._splitter, JsonRows) and hints.columns is None else []
        return Table([Column(index, names[index]) for index in kept], label, device, self._mark(kept), keys)

    def _mark(self, columns: list[int]) -> str:
        if self._hints.decimal:
            return "," if self._hints.decimal == "comma" else "."
        cells = [cell for index in columns for cell in column(self._sample[:_ROWS_FOR_MARK], index)]
        commas = isinstance(self._splitter, JsonRows) or self._splitter.delimiter == ","
        return layout.decimal_mark(cells, commas)
