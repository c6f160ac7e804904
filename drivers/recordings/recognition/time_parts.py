"""A time that is spread over several columns, or written as bare digits, made into one usual stamp."""

import re
from collections.abc import Callable
from functools import partial

from drivers.recordings.dates import CLOCK, STAMP, parse_date
from drivers.recordings.recognition.names import OF_DAY, TIME_PARTS, TIMES
from drivers.recordings.recognition.sample import Kind, Sample, mostly

_DIGITS = re.compile(r"((?:19|20)\d\d)(0[1-9]|1[0-2])([0-2]\d|3[01])((?:[01]\d|2[0-4])(?:[0-5]\d){0,2})?")
_HHMM = re.compile(r"[0-5]?\d|([01]?\d|2[0-4])([0-5]\d){1,2}")
_NO_DAY = re.compile(r"\b(1899|190[04]|1970)\b")  # on which spreadsheets and databases put a time of day


def is_digits(sample: Sample, index: int) -> bool:
    """Whether it holds stamps such as 202603140830."""
    return mostly(_DIGITS.fullmatch, [row[index] for row in sample.rows[:: 1 + len(sample.rows) // 9]])


def is_day(sample: Sample, index: int) -> bool:
    """Whether its dates have no time of day, or none but midnight."""
    stamps = [parse_date(_spelled(cell), "dmy") or parse_date(cell, "mdy") for cell in sample.column(index)]
    midnights = [not (each.hour or each.minute or each.second) for each in stamps if each]
    return sum(midnights) > 0.9 * len(midnights)


def split_date(sample: Sample, among: list[int]) -> list[int]:
    """The columns of the year, the month and the day, if all are there."""
    found = [next((i for i in among if part.fullmatch(sample.plain[i])), -1) for part in TIME_PARTS[:3]]
    return found if all(i >= 0 and mostly(str.isdigit, sample.column(i)) for i in found) else []


def time_of_day(sample: Sample, among: list[int], may_be_number: bool) -> list[int]:
    """The columns that complete a date. Of several clocks, one may be the sunrise, which changes less."""
    found = [i for i in among if _is_clock(sample, i) or (may_be_number and _counts_hours(sample, i))]
    found.sort(key=lambda i: (not OF_DAY.fullmatch(sample.plain[i]), -len(set(sample.column(i)))))
    columns = found[:1]
    for part in TIME_PARTS[4:6] if columns and _counts_hours(sample, columns[0]) else ():
        columns += [i for i in among if i == columns[-1] + 1 and part.fullmatch(sample.plain[i])]
    halves = [i for i in among if mostly(lambda cell: cell.lower() in ("am", "pm"), sample.column(i))]
    return columns and columns + halves[:1]


def forms(sample: Sample, columns: list[int]) -> list[Callable[[str], str]]:
    """How each column's cell is written into the stamp."""
    first, *rest = columns
    found: list[Callable[[str], str]] = [_spelled if is_digits(sample, first) else str]
    if not rest:
        return found if found[0] is _spelled else []
    if len(rest) > 1 and sample.kinds[first] is Kind.NUMBER and found[0] is str:
        found, rest = [str, "-{}".format, "-{}".format], rest[2:]
    elif sample.kinds[rest[0]] is not Kind.TEXT and any(":" in cell for cell in sample.column(first)):
        found = [_without_clock]
    numbers = [i for i in rest if mostly(str.isdigit, sample.column(i))]
    for index in rest:
        if index not in numbers:
            found.append(_without_date if sample.kinds[index] is Kind.DATE else " {}".format)
        elif len(numbers) > 1:
            found.append((" {}" if index == numbers[0] else ":{:0>2}").format)
        else:
            width = max(map(len, sample.column(index)))
            is_hour = width <= 2 and max(sample.numbers(index)) <= 24
            found.append(" {}:00".format if is_hour else partial(_with_colons, 4 if width <= 4 else 6))
    return found


def _is_clock(sample: Sample, index: int) -> bool:
    """18.30 is a time of day only under a time's name."""
    cells = sample.column(index)
    if sample.kinds[index] is Kind.DATE:
        return mostly(_NO_DAY.search, cells) and not is_day(sample, index)
    return sample.kinds[index] is Kind.CLOCK or (
        sample.plain[index] in TIMES and mostly(CLOCK.fullmatch, cells)
    )


def _counts_hours(sample: Sample, index: int) -> bool:
    cells = sample.column(index)
    return bool(cells and OF_DAY.fullmatch(sample.plain[index])) and all(map(_HHMM.fullmatch, cells))


def _spelled(cell: str) -> str:
    match = _DIGITS.fullmatch(cell)
    if match is None:
        return cell
    return "-".join(match.group(1, 2, 3)) + (_with_colons(0, match[4].ljust(4, "0")) if match[4] else "")


def _with_colons(width: int, digits: str) -> str:
    return " " + ":".join(re.findall("..?", digits and digits.zfill(width)))


def _without_clock(cell: str) -> str:
    return cell[: match.end(4)] if (match := STAMP.fullmatch(cell)) else cell


def _without_date(cell: str) -> str:
    match = STAMP.fullmatch(cell)
    return f" {cell[match.start('hour') :] if match['hour'] else '00:00'}" if match else f" {cell}"
