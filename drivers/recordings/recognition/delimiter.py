"""What parts a table's cells, and what marks its decimals."""

import re
from contextlib import suppress

from drivers.formats.units import split_unit
from drivers.recordings.cells import RULE, SPACES, WIDE_SPACES, Splitter
from drivers.recordings.errors import RecordingError, RowError
from drivers.recordings.json_rows import JsonRows
from drivers.recordings.numbers import is_number, written_number
from drivers.recordings.recognition.sample import Kind, commonest, kind_of, mostly

_DECIMAL = re.compile(r"-?\d+(,\d+)?")


def find_splitter(lines: list[str]) -> Splitter:
    """Commas come last, because they may be decimal marks."""
    lines = [line for line in lines if line.strip() and not _is_rule(line) and not re.match("#( |$)", line)]
    for splitter in map(Splitter, "\t;|"):
        if mostly(lambda row: len(row) > 1, [cells_of(line, splitter) for line in lines[len(lines) // 3 :]]):
            return splitter
    if lines and "," not in lines[0] and all(map(_DECIMAL.fullmatch, lines[1:])):
        return Splitter(";")
    if not _is_aligned(lines):
        return Splitter(",")
    return max(map(Splitter, (SPACES, WIDE_SPACES)), key=lambda splitter: _fit(splitter, lines))


def cells_of(line: str, splitter: Splitter | JsonRows) -> list[str]:
    """No cells for a line that is empty or unreadable."""
    with suppress(RowError):
        cells = [cell.strip() if cell.strip(", ") else "" for cell in splitter.cells(line)]
        return cells if any(cells) and not _is_rule(line) else []
    return []


def decimal_mark(cells: list[str], splitter: Splitter | JsonRows) -> str:
    """Empty if either may be one, and so neither is taken to mark thousands."""
    cells = [cell for cell, _ in map(split_unit, cells) if ("," in cell or "." in cell) and is_number(cell)]
    doubtful = next((cell for cell in cells if "," in cell), None)
    if doubtful is None:
        return "." if isinstance(splitter, JsonRows) or splitter.delimiter == "," else ""
    marks = {max(",.", key=c.rfind) for c in cells if written_number(c, ".") == written_number(c, ",")}
    if not marks:
        raise RecordingError(
            f"the comma in {doubtful!r} may mark decimals or thousands; "
            "give --decimal comma or --decimal point"
        )
    return marks.pop() if len(marks) == 1 else ""


def _is_rule(line: str) -> bool:
    return not line.strip(RULE) and any(3 * mark in line for mark in "-=`")


def _is_aligned(lines: list[str]) -> bool:
    """Whether spaces part the cells. They do not in one column of dates, or of numbers such as `1 234`."""
    words = [line.split() for line in lines]
    commas = [word for line in words for word in line if "," in word]
    if mostly(lambda line: "," in line, lines) and not all(map(_DECIMAL.fullmatch, commas)):
        return False
    headings = [line for line in words if not any(map(is_number, line))]
    if headings and len(headings[-1]) == 1 and headings[-1] is words[0]:
        return False
    return mostly(lambda line: any(map(is_number, line.split())) and kind_of(line) is Kind.TEXT, lines)


def _fit(splitter: Splitter, lines: list[str]) -> tuple[int, int]:
    """More rows of one width are better, and then fewer cells, but never two numbers in a cell."""
    widths = [
        len(row)
        for row in (cells_of(line, splitter) for line in lines)
        if len(row) > 1 and not any(" " in cell and all(map(is_number, cell.split())) for cell in row)
    ]
    width = commonest(widths, 0)
    return widths.count(width), -width
