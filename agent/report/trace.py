# driftd: compile
"""A series of any length, in a fixed amount of memory."""

from __future__ import annotations

from typing import Final, final

from agent.report.content import Range

FINEST: Final = 2.0**-10  # seconds; a power of two, so that buckets pair up exactly


@final
class Trace:
    """The lowest and highest in each bucket of time. The buckets double in width when there are too many."""

    def __init__(self) -> None:
        self._width = FINEST
        self._buckets: dict[float, list[float]] = {}  # the first time, the lowest and the highest

    def add(self, time: float, low: float, high: float, most: int) -> None:
        self._merge(time, low, high)
        if len(self._buckets) > most:
            self._thin(most)

    def ranges(self, most: int) -> list[Range]:
        self._thin(most)
        return sorted(Range(*bucket) for bucket in self._buckets.values())

    def _merge(self, time: float, low: float, high: float) -> None:
        place = time // self._width
        bucket = self._buckets.get(place)
        if bucket is None:
            self._buckets[place] = [time, low, high]
            return
        if low < bucket[1]:
            bucket[1] = low
        if high > bucket[2]:
            bucket[2] = high

    def _thin(self, most: int) -> None:
        while len(self._buckets) > most:
            finer, self._buckets = self._buckets, {}
            self._width *= 2.0
            for bucket in finer.values():
                self._merge(bucket[0], bucket[1], bucket[2])
