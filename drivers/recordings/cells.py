# driftd: compile
"""The cells of delimited text."""

from __future__ import annotations

import csv
import re
from collections.abc import Iterator
from itertools import islice
from typing import Final, final

from drivers.recordings.errors import RowError
from drivers.recordings.lines import MAX_ROW_LENGTH
from drivers.recordings.numbers import CONTROLS

SPACES: Final = " "  # as a delimiter, any run of them
WIDE_SPACES: Final = "  "  # two or more, where a cell may hold one
JOINED: Final = "\r"  # blank, and unlike any real line
EMPTY: Final = ' \t,;|"'
RULE: Final = EMPTY + "-=+:`"  # a line drawn under a header or around a table
_MOST_BREAKS: Final = 50  # in one row
_QUOTED: Final = re.compile(r'(?<![^,;\t| ])"(?:[^"]|"")*+"(?![^,;\t| ])')
_LETTER: Final = re.compile(r"[^\W\d]")
_DELIMITER: Final = re.compile(r"[,;\t|]")


@final
class Splitter:
    def __init__(self, delimiter: str) -> None:
        self.delimiter = delimiter
        self._pending: list[str] = []  # one reader serves every line, since making one is slow
        self._reader = csv.reader(
            iter(self._pending.pop, None), delimiter=delimiter[0], strict=True, skipinitialspace=True
        )

    def cells(self, line: str) -> list[str]:
        if '"' in line:
            self._pending.append(line.strip(" "))
            try:
                return next(self._reader)
            except IndexError:
                raise RowError("bad quoting: a quote is not closed") from None
            except csv.Error as error:
                raise RowError(f"bad quoting: {error}") from None
        if self.delimiter == SPACES:
            return line.split()
        if self.delimiter == WIDE_SPACES:
            return [cell for cell in line.strip().split(WIDE_SPACES) if cell]
        return line.split(self.delimiter)


def whole_rows(lines: Iterator[str]) -> Iterator[str]:
    """Joins with spaces the lines of a quoted cell, and gives JOINED in place of each but the first.

    The csv module would let one stray quote swallow the rest of the file.
    """
    for line in lines:
        line = line.replace("\u00a0", " ")  # phones put it in headings, and no name may hold one
        if '"' not in line or line.count('"') % 2 == 0:
            yield line.rstrip(CONTROLS) if line and ord(line[-1]) < 32 else line
            continue
        held = [line]
        while held:
            count = _lines_in_row(held, lines)
            yield " ".join(held[:count])
            yield from [JOINED] * (count - 1)
            del held[:count]


def _lines_in_row(held: list[str], lines: Iterator[str]) -> int:
    """How many of `held` make its first row. Adds to it from `lines` if need be."""
    quotes = size = 0
    for count in range(1, _MOST_BREAKS + 2):
        if count > len(held):
            held.extend(islice(lines, 1))
        if count > len(held) or size > MAX_ROW_LENGTH:
            break
        quotes += held[count - 1].count('"')
        size += len(held[count - 1])
        if quotes % 2 == 0:
            return count if count == 1 or _is_one_row(held[:count]) else 1
    return 1


def _is_one_row(lines: list[str]) -> bool:
    """Two stray quotes may enclose rows. A real cell lies between them, and has words or ends in breaks."""
    joined = " ".join(lines)
    unquoted = _QUOTED.sub("", joined)
    only_breaks = "".join(lines[1:]).startswith('"')
    if '"' in unquoted or not (only_breaks or any(map(_LETTER.search, _QUOTED.findall(joined)))):
        return False
    width = len(_DELIMITER.findall(unquoted))
    return not any(line[:1].isdigit() and len(_DELIMITER.findall(line)) == width for line in lines[1:])
