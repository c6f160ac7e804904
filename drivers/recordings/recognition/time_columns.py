"""Where a table's times are, and in what unit and zone."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import islice, pairwise

from drivers.formats.stamps import TIME_NAMES, epoch_time
from drivers.recordings.dates import CLOCK, STAMP, Spelling
from drivers.recordings.errors import RecordingError
from drivers.recordings.hints import Hints
from drivers.recordings.recognition.date_order import date_order
from drivers.recordings.recognition.header import Header
from drivers.recordings.recognition.sample import Kind, Sample, kind_of, mostly
from drivers.recordings.recognition.zones import HOURS, zone_in
from drivers.recordings.times import UNITS

Scan = Callable[[int], Iterator[str]]  # a column's cells, through the whole file
_SPREADSHEET_DAYS = (36526, 55000)  # from 2000 to 2050
_MOST_TRIED = 12  # columns, since each may take a pass over the file
_FEW_ROWS = 10  # so few may well share a time


def find_times(sample: Sample, header: Header, hints: Hints, scan: Scan) -> Spelling | None:
    columns = [sample.index_of(name) for name in hints.time or ()] or _choose(sample, hints, scan)
    if not columns:
        return None
    if len(columns) > 2:
        raise RecordingError("--time takes one column, or a date's and a time's")
    headings = " ".join(line[i] for line in (sample.names, *header.under) for i in columns if i < len(line))
    titles = " ".join(text for text in map(" ".join, header.titles) if re.search("(?i)time.?zone", text))
    order, zone = hints.dates or "", zone_in(headings) or zone_in(titles)
    if sample.kinds[columns[0]] is Kind.DATE:
        order = order or date_order(scan(columns[0]), headings)
        if len(columns) == 2 or _has_clock(sample.column(columns[0])):
            zones = sample.called(("tz", "tz_cd", "timezone", "time_zone"), range(len(sample.names)))
            columns += [index for index in zones if mostly(HOURS.__contains__, sample.column(index))][:1]
    unit = hints.time_unit or _unit(sample, columns[0], hints)
    first = " ".join(cell for index in columns for cell in sample.column(index)[:1])
    return Spelling(columns, order, unit, zone, first)


def steps_back(times: Sequence[float]) -> tuple[bool, bool]:
    """Whether the rows run newest first, and whether their dates are out of order more than now and then."""
    back, on = sum(b < a for a, b in pairwise(times)), sum(b > a for a, b in pairwise(times))
    return back > on, back > max(2, on / 10) and epoch_time(max(times)) is not None


def _choose(sample: Sample, hints: Hints, scan: Scan) -> list[int]:
    """The likeliest that ever changes. One that does not is the start of a query, or the day of an export."""
    candidates = list(islice(_candidates(sample, hints), _MOST_TRIED))
    for columns in candidates:
        for index in columns:
            first = sample.column(index)[:1]
            if any([cell] != first and kind_of(cell) is sample.kinds[index] for cell in scan(index)):
                return columns
    return candidates[0] if candidates and (len(sample.rows) < _FEW_ROWS or hints.dates) else []


def _candidates(sample: Sample, hints: Hints) -> Iterator[list[int]]:
    """The likeliest first."""
    label = sample.index_of(hints.label) if hints.label else -1
    free = [index for index in range(len(sample.names)) if index != label]
    named = sample.called((*TIME_NAMES, "last_changed", "last_updated"), free)
    dates, clocks = ([i for i in free if sample.kinds[i] is kind] for kind in (Kind.DATE, Kind.CLOCK))
    # 18.30 is a time of day only under a time's name, and next to a date.
    of_day = clocks + [i for i in named if mostly(CLOCK.fullmatch, sample.column(i))]
    if of_day and dates and not _has_clock(sample.column(dates[0])):
        yield [dates[0], of_day[0]]
    yield from ([i] for i in named if i in dates or _holds_epochs(sample, i))
    yield from ([i] for i in sorted(dates, key=lambda i: not _has_clock(sample.column(i))))
    yield from ([i] for i in named if not hints.label or _rises(sample.numbers(i)))
    if not hints.label:
        # With no header, only the first column can be taken for epochs.
        likely = [i for i in free if re.search("time|date|_at$", sample.plain[i]) or sample.names[i] == "0"]
        yield from ([i] for i in likely if _holds_epochs(sample, i))
        yield from ([i] for i in sample.called(["date"], free) if _may_be_days(sample.numbers(i)))
        yield from ([i] for i in clocks)


def _unit(sample: Sample, index: int, hints: Hints) -> str:
    """What plain numbers count, or "" for seconds and epochs."""
    numbers, stated = sample.numbers(index), re.search(r"[(\[](\w+)[)\]]", sample.names[index])
    if stated and stated[1] in UNITS and not _holds_epochs(sample, index):
        return stated[1]
    if _may_be_days(numbers) and sample.plain[index] == "date":
        return "excel"
    if _may_be_days(numbers) and 0 < max(numbers) - min(numbers) < len(numbers) / 2 and not hints.label:
        raise RecordingError(
            f"the time {numbers[0]} may be a spreadsheet's count of days, or seconds; "
            "give --time-unit excel or --time-unit s"
        )
    return ""


def _holds_epochs(sample: Sample, index: int) -> bool:
    return mostly(epoch_time, sample.numbers(index))


def _has_clock(cells: list[str]) -> bool:
    return mostly(lambda cell: (match := STAMP.fullmatch(cell)) is None or match["hour"], cells)


def _may_be_days(numbers: list[float]) -> bool:
    return bool(numbers) and _SPREADSHEET_DAYS[0] < min(numbers) <= max(numbers) < _SPREADSHEET_DAYS[1]


def _rises(numbers: list[float]) -> bool:
    return min(numbers, default=0) >= 0 and numbers == sorted(numbers)
