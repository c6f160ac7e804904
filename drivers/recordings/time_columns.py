"""Works out from a table's first rows where their times are, and how they are written and ordered."""

import re
from collections.abc import Iterable
from contextlib import suppress
from itertools import pairwise

from drivers.formats.stamps import TIME_NAMES, epoch_time
from drivers.recordings.dates import CLOCK, STAMP, is_date, parse_date
from drivers.recordings.errors import RecordingError, RowError
from drivers.recordings.hints import Hints
from drivers.recordings.layout import Sample, column, index_of, is_clock, mostly, plain_name
from drivers.recordings.numbers import written_number
from drivers.recordings.times import Times

_SPREADSHEET_DAYS = (36526, 55000)  # from 2000 to 2050


def find_times(names: list[str], rows: Sample, hints: Hints) -> Times | None:
    columns = [index_of(name, names) for name in hints.time or ()] or _time_columns(names, rows, hints)
    if not columns:
        return None
    if len(columns) > 2:
        raise RecordingError("--time takes one column, or a date's and a time's")
    numbers = _numbers(column(rows, columns[0]))
    if _may_be_days(numbers) and plain_name(names[columns[0]]) == "date":
        return Times(columns, "dmy", hints.time_unit or "excel")
    serials = _may_be_days(numbers) and 0 < max(numbers) - min(numbers) < len(numbers) / 2
    if serials and not hints.time_unit and not hints.label:
        raise RecordingError(
            f"the time {numbers[0]} may be a spreadsheet's count of days, or seconds; "
            "give --time-unit excel or --time-unit s"
        )
    return Times(columns, hints.dates or "dmy", hints.time_unit or "")


def _time_columns(names: list[str], rows: Sample, hints: Hints) -> list[int]:
    label = index_of(hints.label, names) if hints.label else -1
    lowered = {plain_name(name): i for i, name in enumerate(names) if i != label}
    named = [lowered[name] for name in (*TIME_NAMES, "last_changed", "last_updated") if name in lowered]
    cells = {i: column(rows[:20], i) for i in [*named, *range(len(names))] if i != label}
    dates = [i for i in cells if mostly(is_date, cells[i])]
    clocks = [i for i in cells if mostly(is_clock, cells[i])]
    if dates and not any(
        (match := STAMP.fullmatch(cell)) is None or match["hour"] for cell in filter(is_date, cells[dates[0]])
    ):
        # 18.30 is a time of day only under a time's name, and next to a date.
        clocks += [i for i in named if mostly(CLOCK.fullmatch, cells[i])]
        if clocks:
            return [dates[0], clocks[0]]
    for index in named:
        numbers = _numbers(column(rows, index))
        if hints.label and numbers and not epoch_time(numbers[0]) and not _is_rising(numbers):
            continue  # a feature
        if not dates or index in dates or (numbers and epoch_time(numbers[0])):
            return [index]
    if dates or hints.label:
        return dates[:1]
    # With no header, only the first column can be taken for epochs.
    epochs = [
        i for name, i in lowered.items() if (name == "0" and i == 0) or re.search("time|date|_at$", name)
    ]
    days = [i for name, i in lowered.items() if name == "date" and _may_be_days(_numbers(cells[i]))]
    return ([i for i in epochs if mostly(_is_epoch, cells[i])] or days or clocks)[:1]


def date_order(cells: Iterable[str]) -> str:
    """Reads on until a date can be read only one way."""
    doubtful, day = "", "\n"
    for cell in cells:
        match = None if cell.startswith(day) else STAMP.fullmatch(cell)
        if match is None:
            continue
        day = cell[: match.end(4) + 1]
        if not (match[1] + match[3]).isdigit() or len(match[1]) == 4 or match[2][0] == ".":
            return "dmy"  # it is spelled out, or has dots, which no one writes after the month first
        if match[2] == "-" and len(match[4]) == 2:
            raise RecordingError(f"the year of {cell!r} may be first or last; give --dates dmy, mdy or ymd")
        if not doubtful and int(match[1]) != int(match[3]):
            doubtful = cell
        if max(int(match[1]), int(match[3])) > 12:
            for order in ("dmy", "mdy"):
                if parse_date(cell, order):
                    return order
    if doubtful:
        raise RecordingError(
            f"no date says whether the day or the month comes first, as in {doubtful!r}; "
            "give --dates dmy or --dates mdy"
        )
    return "dmy"


def steps_back(times: Times, rows: Sample) -> tuple[bool, bool]:
    """Whether the rows run newest first, and whether their dates are out of order more than now and then."""
    trial, found = Times(times.columns, times.order, times.unit), []
    for row in rows:
        with suppress(RowError, IndexError):
            found.append(trial.of(row))
    back = sum(later < earlier for earlier, later in pairwise(found))
    on = sum(later > earlier for earlier, later in pairwise(found))
    return back > on, back > max(2, on / 10) and epoch_time(max(found)) is not None


def _may_be_days(numbers: list[float]) -> bool:
    return bool(numbers) and _SPREADSHEET_DAYS[0] < min(numbers) <= max(numbers) < _SPREADSHEET_DAYS[1]


def _numbers(cells: list[str]) -> list[float]:
    return [number for cell in cells if (number := written_number(cell, ".")) is not None]


def _is_rising(numbers: list[float]) -> bool:
    return numbers[0] >= 0 and numbers == sorted(numbers)


def _is_epoch(cell: str) -> bool:
    return epoch_time(written_number(cell, ".") or 0.0) is not None
