"""Works out from a table's first lines how it is written."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import suppress

from drivers.formats.limits import MAX_FIELDS
from drivers.formats.stamps import TIME_NAMES
from drivers.recordings.cells import SPACES, WIDE_SPACES, Splitter
from drivers.recordings.dates import CLOCK, is_date
from drivers.recordings.errors import RecordingError, RowError, checked_name
from drivers.recordings.json_rows import JsonRows
from drivers.recordings.numbers import MISSING_NUMBER, is_number, written_number
from drivers.recordings.rows import RULE

Sample = list[list[str]]  # the cells of a table's first rows
_MOST_TITLES = 50
_DECIMAL = re.compile(r"-?\d+(,\d+)?")


def find_splitter(lines: list[str]) -> Splitter:
    """Commas come last, because they may be decimal marks."""
    lines = [line for line in lines if line.strip() and not _is_rule(line)]
    for splitter in map(Splitter, "\t;|"):
        if 2 * sum(len(cells_of(line, splitter)) > 1 for line in lines) > len(lines):
            return splitter
    if lines and "," not in lines[0] and all(map(_DECIMAL.fullmatch, lines[1:])):
        return Splitter(";")
    if not _is_aligned(lines):
        return Splitter(",")
    return max(map(Splitter, (SPACES, WIDE_SPACES)), key=lambda splitter: _fit(splitter, lines))


def _fit(splitter: Splitter, lines: list[str]) -> tuple[int, int]:
    """More rows of one width are better, and then fewer cells, but never two numbers in a cell."""
    rows = [cells_of(line, splitter) for line in lines]
    width, count = _commonest(
        len(row)
        for row in rows
        if len(row) > 1 and not any(" " in cell and all(map(is_number, cell.split())) for cell in row)
    )
    return count, -width


def _is_rule(line: str) -> bool:
    return not line.strip(RULE) and any(3 * mark in line for mark in "-=`")


def _is_aligned(lines: list[str]) -> bool:
    """Whether spaces part the cells. They do not in one column of dates, or of numbers such as `1 234`."""
    words = [line.split() for line in lines]
    if mostly(lambda line: "," in line, lines) and not all(
        _DECIMAL.fullmatch(word) for line in words for word in line if "," in word
    ):
        return False
    headings = [line for line in words if not any(map(is_number, line))]
    if headings and len(headings[-1]) == 1 and headings[-1] is words[0]:
        return False
    return mostly(
        lambda line: " " in line.strip() and any(map(is_number, line.split())) and not _is_value(line), lines
    )


def _commonest(widths: Iterable[int]) -> tuple[int, int]:
    """A width, and how many have it."""
    return (Counter(widths).most_common(1) or [(0, 0)])[0]


def cells_of(line: str, splitter: Splitter | JsonRows) -> list[str]:
    """No cells for a line that is empty or unreadable."""
    with suppress(RowError):
        cells = [cell.strip() if cell.strip(", ") else "" for cell in splitter.cells(line)]
        return cells if any(cells) and not _is_rule(line) else []
    return []


def find_header(rows: Sample) -> tuple[list[str], int]:
    """The headings, and how many lines come before the data."""
    filled = [row for row in rows if row]
    if not filled:
        raise RecordingError("the first lines are not a CSV header and rows")
    body = filled[len(filled) // 2 :]
    width = _commonest(map(len, filled[::-1]))[0]
    body = [row for row in body if len(row) == width] or [row for row in filled if len(row) == width]
    typed = [mostly(_is_value, column(body, index)) for index in range(width)]
    numbered = [str(index) for index in range(width)]
    words = Counter(cell for row in filled for cell in row)

    def is_data(row: list[str]) -> bool:
        cells = [
            pair for pair in zip(row, typed, strict=False) if pair[0].lower() not in {"", *MISSING_NUMBER}
        ]
        return (
            len(row) >= width
            and row != numbered
            and any(kind for _, kind in cells)
            and all(_is_value(cell) for cell, kind in cells if kind)
            and (any(map(is_date, row)) or all(kind or words[cell] > 1 for cell, kind in cells))
        )

    top = rows[:_MOST_TITLES]
    start = next((index for index, row in enumerate(top) if is_data(row)), len(top))
    # A title fills one cell, or is narrower than the table.
    least = 2 if sum(typed) > 2 else 1
    found = [i for i in range(start) if len(rows[i]) >= width - 1 and sum(map(bool, rows[i])) >= least]
    if sum(typed) == 2:  # a lone heading fits only right above the data, beside row names
        found = [i for i in found if any(rows[i][1:]) or (i == start - 1 and " " not in rows[i][0])]
    if not found:
        return numbered, start if start < len(top) else 0
    best = max(
        found,
        key=lambda i: (
            min(sum(map(bool, rows[i])), width - (width > 2)),
            any(cell.lower() in (*TIME_NAMES, "date") for cell in rows[i]),
            any(rows[i + 1 : i + 2]),
            not any(cell.startswith("#") or cell.endswith(":") for cell in rows[i][:1]),
        ),
    )
    header = rows[best]
    if len(header) == width + 1 and header[0] == "#":
        header = header[1:]  # gnuplot and numpy make a comment of it
    elif len(header) == width - 1 and any(row[-1] for row in body):
        header = ["", *header]  # R leaves out the heading of its row names
    return header, best + 1


def column_names(header: list[str]) -> list[str]:
    if len(header) > MAX_FIELDS:
        raise RecordingError(f"the header has more than {MAX_FIELDS} columns")
    names = [cell or str(index) for index, cell in enumerate(header)]
    for name, count in Counter(names).items():
        try:
            checked_name(name)
        except RowError as error:
            raise RecordingError(f"the first line is not a CSV header: {error}") from None
        if count > 1:
            raise RecordingError(f"two columns are called {name!r}; rename one")
    return names


def index_of(name: str, names: list[str]) -> int:
    if name in names:
        return names.index(name)
    found = [index for index, other in enumerate(names) if other.casefold() == name.casefold()]
    if len(found) != 1:
        raise RecordingError(f"no column is called {name!r}; the columns are {', '.join(names)}")
    return found[0]


def plain_name(name: str) -> str:
    """`Last Changed (UTC)` is `last_changed`."""
    return re.sub(r" \(.*\)", "", name.lower()).replace(" ", "_")


def column(rows: Sample, index: int) -> list[str]:
    cells = (row[index].strip() for row in rows if index < len(row))
    return [cell for cell in cells if cell and cell.lower() not in MISSING_NUMBER]


def decimal_mark(cells: list[str], parted_by_commas: bool) -> str:
    """Empty if either may be one, and so neither is taken to mark thousands."""
    cells = [cell for cell in cells if ("," in cell or "." in cell) and is_number(cell)]
    if not any("," in cell for cell in cells):
        return "." if parted_by_commas else ""
    votes = Counter(
        max(",.", key=cell.rfind) for cell in cells if written_number(cell, ".") == written_number(cell, ",")
    )
    if votes:
        return next(iter(votes)) if len(votes) == 1 else ""
    doubtful = next(cell for cell in cells if "," in cell)
    raise RecordingError(
        f"the comma in {doubtful!r} may mark decimals or thousands; give --decimal comma or --decimal point"
    )


def mostly(test: Callable[[str], object], cells: list[str]) -> bool:
    return 2 * sum(bool(test(cell)) for cell in cells) > len(cells)


def is_clock(cell: str) -> bool:
    return CLOCK.fullmatch(cell) is not None and not is_number(cell)


def _is_value(cell: str) -> bool:
    return is_number(cell) or is_date(cell) or is_clock(cell)
