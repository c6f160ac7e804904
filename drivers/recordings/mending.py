# driftd: compile
"""Holds back the rows after a jump in time, until it is clear whether their dates were mistyped."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Any, Final, final

from drivers.recordings.mistyped import LOOK_AHEAD, Series
from drivers.recordings.row_counts import RowCounts

Stamped = tuple[float, int, Any]  # the time, the line's number, and whatever the row holds

_MOST_SERIES: Final = 8192
_MOST_HELD_CELLS: Final = 65_536


@final
class _Queue:
    def __init__(self, series: Series) -> None:
        self.series = series
        self.rows: list[Stamped] = []
        self.times: list[float] = []  # of the rows, as the series is given them
        self.skipped: list[int] = []  # how many unreadable rows came before each


@final
class Mender:
    """`unordered` and `newest_first` describe the file, as for a `Series`."""

    def __init__(self, counts: RowCounts, unordered: bool = False, newest_first: bool = False) -> None:
        self._counts = counts
        self._unordered = unordered
        self._sign = -1.0 if newest_first else 1.0
        self._held = 0

    def mend(self, rows: Iterator[Stamped], columns: list[int]) -> Iterator[Stamped]:
        """Rows with the same cells in `columns` are a series. Only within one is their order kept."""
        queues: dict[int, _Queue] = {}
        for row in rows:
            key = 0  # a hash, since the cells may be of any length
            for column in columns:
                cells: list[str] = row[2]
                key = (key >> 1) ^ (hash(cells[column]) >> 2)
            queue = queues.get(key)
            if queue is None:
                queue = queues[key] = _Queue(Series(self._unordered, self._sign < 0.0))
            if self._passes(queue, row):
                yield row
                continue
            while self._is_ready(queue):
                yield self._release(queue)
            self._counts.skipped_ahead = 0
            if columns and (self._held * len(row[2]) > _MOST_HELD_CELLS or len(queues) > _MOST_SERIES):
                yield from self._release_all(queues)
                if len(queues) > _MOST_SERIES:
                    queues.clear()
        yield from self._release_all(queues)
        self._counts.skipped_ahead = 0

    def _passes(self, queue: _Queue, row: Stamped) -> bool:
        """If not, the row is now held."""
        time = self._sign * row[0]
        if not queue.rows and (queue.series.follows(time) or time != time):
            queue.series.accept(time)
            return True
        queue.rows.append(row)
        queue.times.append(time)
        queue.skipped.append(self._counts.skipped)
        self._held += 1
        return False

    def _is_ready(self, queue: _Queue) -> bool:
        return len(queue.times) > LOOK_AHEAD or (bool(queue.times) and queue.series.follows(queue.times[0]))

    def _release(self, queue: _Queue) -> Stamped:
        series = queue.series
        mended = math.nan if series.follows(queue.times[0]) else series.mended(queue.times)
        row, time = queue.rows.pop(0), queue.times.pop(0)
        self._held -= 1
        self._counts.skipped_ahead = self._counts.skipped - queue.skipped.pop(0)
        if math.isnan(mended):
            series.accept(time)
            return row
        series.accept(mended)
        self._counts.redate(row[1])
        return self._sign * mended, row[1], row[2]

    def _release_all(self, queues: dict[int, _Queue]) -> Iterator[Stamped]:
        for queue in queues.values():
            while queue.rows:
                yield self._release(queue)
