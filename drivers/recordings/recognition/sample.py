"""Some rows of a table, from which to judge what its columns hold."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from enum import Enum
from typing import TypeVar

from drivers.formats.units import split_unit
from drivers.recordings.dates import CLOCK, is_date
from drivers.recordings.errors import RecordingError
from drivers.recordings.numbers import BLANK, MISSING_NUMBER, is_number, written_number

Kind = Enum("Kind", "NOTHING TEXT NUMBER CLOCK DATE")
T = TypeVar("T")
_CELLS_FOR_KIND = 10


class Sample:
    """`times` has one for each row, once they are known. `plain` spells `_Last Seen (UTC)` as `last_seen`."""

    def __init__(self, names: list[str], rows: list[list[str]], times: Sequence[float] = ()) -> None:
        self.names, self.times = names[:], times
        self.plain = [re.sub(r" ?[(\[].*", "", name).strip("_").replace(" ", "_").lower() for name in names]
        self.rows = [[*map(str.strip, row), *[""] * (len(names) - len(row))] for row in rows]
        self.kinds = [self._usual_kind(index) for index in range(len(names))]

    def column(self, index: int) -> list[str]:
        """The cells that hold something."""
        return [cell for row in self.rows if (cell := row[index]) and cell.lower() not in MISSING_NUMBER]

    def numbers(self, index: int) -> list[float]:
        return [number for cell in self.column(index) if (number := written_number(cell, ".")) is not None]

    def is_filled(self, index: int) -> bool:
        return 2 * len(self.column(index)) > len(self.rows)

    def varies(self, index: int) -> bool:
        return len({row[index] for row in self.rows}) > 1

    def called(self, plain_names: Iterable[str], among: Iterable[int]) -> list[int]:
        found = {self.plain[index]: index for index in sorted(among, reverse=True)}
        return [found[name] for name in plain_names if name in found]

    def index_of(self, name: str) -> int:
        """Of a name that the user typed."""
        found = [index for index, other in enumerate(self.names) if other.casefold() == name.casefold()]
        if len(found) != 1 and name not in self.names:
            raise RecordingError(f"no column is called {name!r}; the columns are {', '.join(self.names)}")
        return found[0] if len(found) == 1 else self.names.index(name)

    def _usual_kind(self, index: int) -> Kind:
        """From a few rows spread among the rest, unless those are empty."""
        cells = [row[index] for row in self.rows[:: -1 - len(self.rows) // _CELLS_FOR_KIND]]
        kinds = [kind for kind in map(kind_of, cells) if kind is not Kind.NOTHING]
        return commonest(kinds or map(kind_of, self.column(index)), Kind.NOTHING)


def kind_of(cell: str) -> Kind:
    cell = cell.strip(BLANK)
    if not cell or cell.lower() in MISSING_NUMBER:
        return Kind.NOTHING
    if is_number(cell) or is_number(split_unit(cell)[0]):
        return Kind.NUMBER
    return Kind.DATE if is_date(cell) else Kind.CLOCK if CLOCK.fullmatch(cell) else Kind.TEXT


def mostly(test: Callable[[T], object], items: Sequence[T]) -> bool:
    return 2 * sum(bool(test(item)) for item in items) > len(items)


def commonest(items: Iterable[T], default: T) -> T:
    return next((item for item, _ in Counter(items).most_common(1)), default)
