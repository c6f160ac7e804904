# driftd: compile
"""How many events fell in a sliding window (Datar, Gionis, Indyk and Motwani, 2002)."""

from __future__ import annotations

import math
from typing import ClassVar, final

from mypy_extensions import i64

from models.arrays import floats
from models.model import Model
from models.synopses.checks import check_range, check_value


@final
class ExponentialHistogram(Model):
    """Row i holds buckets of 2**i events, oldest first, each as the time of its newest event.

    Buckets leave when the last row is full rather than by age, so one histogram answers for any window
    that holds up to `capacity()` events. A step back of the clock counts as no time passing.
    """

    SAVED_AS: ClassVar[str] = "exponential-histogram/1"

    def __init__(self, epsilon: float = 0.05, rows: i64 = 24) -> None:
        check_range("epsilon", epsilon, 1e-4, 0.5)
        check_range("rows", float(rows), 1.0, 48.0)
        self.row_length: i64 = math.ceil(0.5 / epsilon) + 1
        self.times = floats(rows * self.row_length)
        self.rows = rows
        self.events: i64 = 0  # which decides how full each row is
        self.latest = -math.inf
        self.skew = 0.0  # how far the clock has stepped back in all
        self.forgotten = -math.inf  # the time of the newest event that has left

    def add(self, now: float) -> None:
        check_value(now)
        if now < self.latest:
            self.skew += self.latest - now
        self.latest = now
        time = now + self.skew
        times, length, arrived = self.times, self.row_length, self.events
        self.events += 1
        for row in range(self.rows):
            start = row * length
            count = self._held(arrived)
            if count < length:
                times[start + count] = time
                return
            merged = times[start + 1]
            for cell in range(start, start + length - 2):
                times[cell] = times[cell + 2]
            times[start + length - 2] = time
            time, arrived = merged, (arrived - count) >> 1
        self.forgotten = time

    def bounds(self, window: float, now: float) -> tuple[float, float]:
        """The fewest and the most events later than now - window. The most is infinite past the capacity."""
        check_range("window", window, 0.0, math.inf)
        check_value(now)
        edge = max(now, self.latest) + self.skew - window
        total, oldest, size = 0.0, 1.0, 1.0
        arrived = self.events
        for row in range(self.rows):
            count = self._held(arrived)
            arrived = (arrived - count) >> 1
            for place in range(count):
                if self.times[row * self.row_length + place] > edge:
                    total += size
                    oldest = size
            size *= 2.0
        return total - oldest + 1.0, math.inf if self.forgotten > edge else total

    def count(self, window: float, now: float) -> float:
        """The estimate, within `relative_error()` of the truth. Past the capacity it is a lower bound."""
        fewest, most = self.bounds(window, now)
        return fewest if math.isinf(most) else (fewest + most) / 2.0

    def relative_error(self) -> float:
        return 0.5 / float(self.row_length - 1)

    def capacity(self) -> int:
        return int(self.row_length - 1) * ((1 << int(self.rows)) - 1)

    def _held(self, arrived: i64) -> i64:
        """How many of the buckets that have come to a row are still in it. The others left in pairs."""
        return arrived if arrived <= self.row_length else self.row_length - ((arrived - self.row_length) & 1)
