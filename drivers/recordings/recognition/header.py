"""Finds the headings among the lines above a table's data."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import takewhile
from typing import NamedTuple

from drivers.formats.fields import numbered
from drivers.formats.limits import MAX_FIELDS
from drivers.formats.stamps import TIME_NAMES, epoch_time
from drivers.recordings.errors import RecordingError, RowError, checked_name
from drivers.recordings.numbers import is_number, number_in
from drivers.recordings.recognition.sample import Kind, Sample, commonest, kind_of

_TIME_HEADING = re.compile(
    rf"_?(date|date.{{1,3}}time|year|dd.mm.yy.*|{'|'.join(TIME_NAMES)})( ?[(\[,].*)?", re.IGNORECASE
)


class Header(NamedTuple):
    cells: list[str]  # empty where a column has no heading
    start: int = 0  # the line of the first row, from 0
    width: int = 0  # of most rows
    aligned: bool = False  # with spaces
    titles: Sequence[list[str]] = ()  # the lines above the headings
    under: Sequence[list[str]] = ()  # further lines of headings, such as units


def find_header(lines: list[list[str]], aligned: bool) -> Header:
    """The last lines show what a row looks like. The header is the fittest line above the first such row."""
    filled = [line for line in lines if line and not line[0].startswith("#")] or list(filter(None, lines))
    if not filled:
        raise RecordingError("the first lines are not a CSV header and rows")
    last = filled[len(filled) // 2 :]
    width = commonest(map(len, reversed(last if len(last) > 2 else filled)), 0)
    body = Sample([str(index) for index in range(width)], [line for line in last if len(line) == width])
    used = [index for index in range(width) if body.kinds[index] is not Kind.NOTHING]
    typed = [index for index in used if body.kinds[index] is not Kind.TEXT]
    words = Counter(cell for line in filled for cell in line)

    rows = (at for at, line in enumerate(lines) if _is_row(line, body, typed, words))
    top, first = 0, next(rows, len(lines))
    # Numbers with no time, and then new headings, are a table about the table.
    stamped = next((at for at in range(first, len(lines)) if any(map(_is_stamp, lines[at]))), first)
    about = next((at for at in range(first) if len(lines[at]) > 2 and is_number(lines[at][0])), first)
    for at in range(about, stamped):
        if len(lines[at]) == width > 1 and all(kind_of(cell) is Kind.TEXT for cell in lines[at][1:]):
            top, first = top or at, stamped
    above = [at for at in range(top, first) if _may_be_header(lines[at], width, len(typed), at == first - 1)]
    if not above:
        start = next(
            (at for at in range(first) if len(lines[at]) == width and _is_stamp(lines[at][0])), first
        )
        return Header(body.names, start if start < len(lines) else 0, width, aligned)
    best = max(above, key=lambda at: _fitness(lines[at], len(used), any(lines[at + 1 : at + 2])))
    start = best + 1
    while start < first < len(lines) and len(typed) > 1 and _is_more_heading(lines[start], typed):
        start += 1

    cells, titles, under = lines[best], lines[:best], list(filter(None, lines[best + 1 : start]))
    if len(cells) == width + 1 and cells[0] == "#" and aligned:
        cells = cells[1:]  # gnuplot and numpy make a comment of it
    elif len(cells) == width - 1 and used and (not any(cells[used[-1] :]) or _is_shifted(cells, body)):
        cells = ["", *cells]  # R leaves out the heading of its row names
    else:
        cells = _over_several_lines(cells, titles, under)
    return Header(cells, start, width, aligned, titles, under)


def is_header(cells: list[str], time_heading: str) -> bool:
    """Whether a line further down starts another table."""
    return time_heading in map(str.strip, cells) and not {Kind.DATE, Kind.NUMBER} & set(map(kind_of, cells))


def column_names(headings: list[str], known: list[str]) -> list[str]:
    """A name of its own for each column. Those that are new are added to `known`."""
    names: dict[str, None] = {}
    uses: dict[str, int] = {}
    for index, heading in enumerate(headings[: MAX_FIELDS + 1]):
        name = first = checked_name(heading.strip() or str(index))
        while name in names or (name != first and name in headings):
            name = numbered(first, uses)
        names[name] = None
    if len(names | dict.fromkeys(known)) > MAX_FIELDS:
        raise RowError(f"more than {MAX_FIELDS} columns")
    known[:] = dict.fromkeys(known) | names
    return list(names)


def _is_row(line: list[str], body: Sample, typed: list[int], words: Counter[str]) -> bool:
    """It has values where the last lines have, and a date or else only words that recur."""
    if len(line) < len(body.names) or line == body.names or any(map(_TIME_HEADING.fullmatch, line)):
        return False
    kinds = {i: kind for i in range(len(body.names)) if (kind := kind_of(line[i])) is not Kind.NOTHING}
    found = {kinds[i] for i in typed if i in kinds}
    recurs = all(words[line[i]] > 1 for i in kinds.keys() - typed)
    return bool(found) and Kind.TEXT not in found and (recurs or Kind.DATE in kinds.values())


def _is_stamp(cell: str) -> bool:
    return kind_of(cell) is Kind.DATE or epoch_time(number_in(cell, ".") or 0.0) is not None


def _may_be_header(line: list[str], width: int, typed: int, is_next_to_rows: bool) -> bool:
    """A title fills one cell, or is narrower than the table."""
    if len(line) < width - 1 or sum(map(bool, line)) < (2 if typed > 2 else 1) or _is_stamp(line[0]):
        return False
    return typed != 2 or any(line[1:]) or (is_next_to_rows and " " not in line[0])  # beside row names


def _fitness(line: list[str], used: int, is_followed: bool) -> tuple[int, ...]:
    """A header covers the columns in use, or all but one. It names the time, and holds none."""
    is_remark = line[0].endswith(":") or (line[0].startswith("#") and line[0] != "#")
    names_time = any(map(_TIME_HEADING.fullmatch, line)) and not any(map(_is_stamp, line))
    return min(sum(map(bool, line)), used - (used > 2)), names_time, not is_remark, is_followed


def _is_shifted(cells: list[str], body: Sample) -> bool:
    return bool(_TIME_HEADING.fullmatch(cells[0])) and body.kinds[:2] == [Kind.NUMBER, Kind.DATE]


def _is_more_heading(line: list[str], typed: list[int]) -> bool:
    """Otherwise it is a damaged row, which is counted."""
    cells = [line[index] for index in typed if index < len(line)]
    return Kind.DATE not in map(kind_of, cells) and 2 * sum(map(is_number, cells)) < len(typed)


def _over_several_lines(cells: list[str], above: list[list[str]], under: list[list[str]]) -> list[str]:
    """Headings that repeat may be parts, as in `Hi` over `Temp` beside `Low` over `Temp`."""
    width = len(cells)
    for lines, step in ((above[::-1], -1), (under, 1)):
        for other in takewhile(lambda line: len(line) == width and any(line[2:]), lines):
            if any(cell and count > 1 for cell, count in Counter(cells).items()):
                cells = [" ".join(pair[::step]).strip() for pair in zip(cells, other, strict=True)]
    return cells
