"""Where a table's times are, and in what unit and zone."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import islice, pairwise

from drivers.formats.stamps import TIME_NAMES, epoch_time
from drivers.recordings.dates import Spelling
from drivers.recordings.day import DAY
from drivers.recordings.errors import RecordingError
from drivers.recordings.hints import Hints
from drivers.recordings.numbers import number_in
from drivers.recordings.recognition.date_order import date_order
from drivers.recordings.recognition.header import Header
from drivers.recordings.recognition.names import OF_DAY
from drivers.recordings.recognition.sample import Kind, Sample, kind_of, mostly
from drivers.recordings.recognition.time_parts import forms, is_day, is_digits, split_date, time_of_day
from drivers.recordings.recognition.zones import ANY_ZONE, HOURS, zone_above, zone_in
from drivers.recordings.times import UNITS

Scan = Callable[[int], Iterator[str]]  # a column's cells, through the whole file
_SPREADSHEET_DAYS = (36526, 55000)  # from 2000 to 2050
_MOST_TRIED = 12  # columns, since each may take a pass over the file
_FEW_ROWS = 10  # so few may well share a time
_SAYS_TIME = re.compile("time|date|datum|_at$|^0$")  # with no header, the first column is `0`
_CLOCK = re.compile(r"(?<![\d:])\d\d?:\d\d(?!\d)")
_YEAR = re.compile(r"(?<!\d)(19|20)\d\d(?!\d)")


def find_times(sample: Sample, header: Header, hints: Hints, scan: Scan) -> Spelling | None:
    columns = [sample.index_of(name) for name in hints.time or ()] or _choose(sample, hints, scan)
    if not hints.time and not hints.label:
        _check_unread(sample, columns)
    if not columns:
        return None
    headings = " ".join(line[i] for line in (sample.names, *header.under) for i in columns if i < len(line))
    order, zone = hints.dates or "", zone_in(headings) or zone_above(header.titles)
    if sample.kinds[columns[0]] is Kind.DATE:
        order = order or date_order(scan(columns[0]), headings)
        if len(columns) > 1 or mostly(lambda cell: ":" in cell, sample.column(columns[0])):
            zones = sample.called(("tz", "tz_cd", "timezone", "time_zone"), range(len(sample.names)))
            columns += [index for index in zones if mostly(HOURS.__contains__, sample.column(index))][:1]
    elif len(columns) > 2:
        order = "ymd"
    shares = [] if hints.time_unit and len(columns) == 1 else forms(sample, columns)
    unit = hints.time_unit or ("" if shares else _unit(sample, columns[0], hints))
    first = "".join(
        form(cell) for form, i in zip(shares or [str], columns, strict=True) for cell in sample.column(i)[:1]
    )
    unknown = re.search(rf"(?<=[ (\[]){ANY_ZONE}(?=[)\]]|$)", f"{headings} {first}")
    return Spelling(columns, order, unit, zone, first, shares, unknown[0] if unknown else "")


def tells_time(sample: Sample, index: int) -> bool:
    """Whether a column of numbers gives the time of its rows once more, or the end of their interval."""
    cell = sample.rows[0][index] if sample.rows and sample.kinds[index] is Kind.NUMBER else ""
    epoch = epoch_time(number_in(cell, ".") or 0.0)
    return abs(epoch - sample.times[0]) < DAY if epoch else len(cell) > 10 and is_digits(sample, index)


def steps_back(times: Sequence[float]) -> tuple[bool, bool]:
    """Whether the rows run newest first, and whether their dates are out of order more than now and then."""
    back, on = _steps(times)
    return back > on, back > max(2, on / 10) and epoch_time(max(times)) is not None


def _choose(sample: Sample, hints: Hints, scan: Scan) -> list[int]:
    """The likeliest that ever changes. One that does not is the start of a query, or the day of an export."""
    for columns in islice(_candidates(sample, hints), _MOST_TRIED):
        for index in columns:
            first = sample.column(index)[:1]
            if any([cell] != first and kind_of(cell) is sample.kinds[index] for cell in scan(index)):
                return columns
    return next(_candidates(sample, hints), []) if len(sample.rows) < _FEW_ROWS or hints.dates else []


def _candidates(sample: Sample, hints: Hints) -> Iterator[list[int]]:
    """The likeliest first."""
    label = sample.index_of(hints.label) if hints.label else -1
    free = [index for index in range(len(sample.names)) if index != label]
    named = sample.called((*TIME_NAMES, "last_changed", "last_updated"), free)
    dates = [i for i in free if sample.kinds[i] is Kind.DATE]
    # With a label, plain numbers are features unless they have a time's name.
    numbers = [] if hints.label else [i for i in free if sample.kinds[i] is Kind.NUMBER]
    likely = [i for i in numbers if _SAYS_TIME.search(sample.plain[i])]
    dates += [i for i in numbers if is_digits(sample, i) and (i in likely or len(sample.rows[0][i]) > 10)]
    days = [i for i in dates if is_day(sample, i)]
    epochs = [i for i in named if _holds_epochs(sample, i)]
    day = days[:1] or split_date(sample, numbers)
    # A number is an hour only if nothing else gives one, and the date needs it.
    needs_hour = bool(day) and dates == days and not epochs and _repeats(sample, day)
    others = [i for i in free if i not in day]
    if day and (days or not dates + epochs) and (clock := time_of_day(sample, others, needs_hour)):
        yield day + clock
    yield from ([i] for i in named if i in dates + epochs)
    yield from ([i] for i in sorted(dates, key=days.__contains__))
    yield from ([i] for i in named if not hints.label or _rises(sample.numbers(i)))
    yield from ([i] for i in likely if _holds_epochs(sample, i))
    yield from ([i] for i in sample.called(["date"], numbers) if _may_be_days(sample.numbers(i)))
    if day and not days:
        yield day
    yield from ([i] for i in free if sample.kinds[i] is Kind.CLOCK and not hints.label)
    for index in sorted(numbers, key=lambda i: "creat" in sample.plain[i]):  # a row is stored after its time
        fewer, more = sorted(_steps(sample.numbers(index)))
        if more > max(2, 10 * fewer) and _holds_epochs(sample, index):
            yield [index]


def _check_unread(sample: Sample, columns: list[int]) -> None:
    """Going on with no time, or with the date alone, would hide faults."""
    if columns and not (len(columns) == 1 and is_day(sample, columns[0]) and _repeats(sample, columns)):
        return
    for index, name in enumerate(sample.names):
        cells, is_named = sample.column(index), OF_DAY.fullmatch(sample.plain[index])
        if index in columns or len(set(cells)) < 2:
            continue
        is_text_clock = sample.kinds[index] is Kind.TEXT and mostly(_CLOCK.search, cells)
        if (is_named and columns) or (is_text_clock and (is_named or mostly(_YEAR.search, cells))):
            raise RecordingError(
                f"the column {name!r} seems to hold times, but {cells[-1][:40]!r} cannot be read as one; "
                "write them as 2026-03-14 08:30, or name another column with --time"
            )


def _repeats(sample: Sample, columns: list[int]) -> bool:
    return len({tuple(row[i] for i in columns) for row in sample.rows}) < len(sample.rows)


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


def _steps(numbers: Sequence[float]) -> tuple[int, int]:
    return sum(b < a for a, b in pairwise(numbers)), sum(b > a for a, b in pairwise(numbers))


def _may_be_days(numbers: list[float]) -> bool:
    return bool(numbers) and _SPREADSHEET_DAYS[0] < min(numbers) <= max(numbers) < _SPREADSHEET_DAYS[1]


def _rises(numbers: list[float]) -> bool:
    return min(numbers, default=0) >= 0 and numbers == sorted(numbers)
