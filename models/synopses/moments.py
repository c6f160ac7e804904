# driftd: compile
"""Mean, variance and range since a landmark."""

from __future__ import annotations

import math
from typing import ClassVar, final

from models.model import Model
from models.synopses.checks import check_value


@final
class Moments(Model):
    """Welford's running moments: exact up to rounding, in constant time and memory."""

    SAVED_AS: ClassVar[str] = "moments/1"

    def __init__(self) -> None:
        self.clear()

    def clear(self) -> None:
        """Sets a new landmark."""
        self.count = 0.0
        self.mean = 0.0
        self.squares = 0.0  # centred on the mean, since raw sums of squares cancel
        self.low = math.inf
        self.high = -math.inf

    def add(self, x: float) -> None:
        check_value(x)
        self.count += 1.0
        offset = x - self.mean
        self.mean += offset / self.count
        self.squares += offset * (x - self.mean)
        self.low = min(self.low, x)
        self.high = max(self.high, x)

    def merge(self, other: Moments) -> None:
        """Takes in every value that `other` has seen."""
        if other.count == 0.0:
            return
        offset = other.mean - self.mean
        share = other.count / (self.count + other.count)
        self.squares += other.squares + offset * offset * self.count * share
        self.mean += offset * share
        self.count += other.count
        self.low = min(self.low, other.low)
        self.high = max(self.high, other.high)

    def variance(self) -> float:
        """The sample variance; NaN below two values."""
        return self.squares / (self.count - 1.0) if self.count > 1.0 else math.nan

    def deviation(self) -> float:
        """The sample standard deviation; NaN below two values."""
        return math.sqrt(self.variance())
