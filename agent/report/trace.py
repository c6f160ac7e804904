# driftd: compile
"""A series of any length, in a fixed amount of memory."""

from __future__ import annotations

import math
from typing import Final, final

from librt.vecs import append, vec

from agent.report.content import Range

FINEST: Final = 2.0**-10  # seconds; a power of two, so that buckets pair up exactly


@final
class Trace:
    """The lowest and highest in each bucket of time. The buckets double in width when there are too many."""

    def __init__(self) -> None:
        self._width = FINEST
        self._buckets = vec[float]()  # the first time, the lowest and the highest of each
        self._place = math.nan  # of the last bucket

    def add(self, time: float, low: float, high: float, most: int) -> None:
        self._merge(time, low, high)
        if len(self._buckets) > 3 * most:
            self._thin(most)

    def ranges(self, most: int) -> list[Range]:
        self._thin(most)
        return [Range(time, low, high) for time, low, high in self._sorted()]

    def _merge(self, time: float, low: float, high: float) -> None:
        place, buckets = time // self._width, self._buckets
        if place == self._place:
            buckets[-2] = min(buckets[-2], low)
            buckets[-1] = max(buckets[-1], high)
        else:
            self._place = place
            self._buckets = append(append(append(buckets, time), low), high)

    def _sorted(self) -> list[tuple[float, float, float]]:
        """The buckets are out of order only if the recorder's clock went back."""
        buckets = self._buckets
        return sorted([(buckets[at], buckets[at + 1], buckets[at + 2]) for at in range(0, len(buckets), 3)])

    def _thin(self, most: int) -> None:
        finer = self._sorted()
        while True:
            self._buckets, self._place = vec[float](), math.nan
            for time, low, high in finer:
                self._merge(time, low, high)
            if len(self._buckets) <= 3 * most:
                return
            self._width *= 2.0
