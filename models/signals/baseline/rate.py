# driftd: compile
"""How fast a counter is counting."""

from __future__ import annotations

import math
from typing import ClassVar, Final, final

from models.model import Model
from models.units import HOUR, MINUTE

SHORTEST_SPAN: Final = MINUTE  # over less, jitter in arrival would pass for a change of rate


@final
class Rate(Model):
    SAVED_AS: ClassVar[str] = "rate/1"

    def __init__(self) -> None:
        self.total = math.inf
        self.time = 0.0
        self.span = 0.0

    def interrupt(self) -> None:
        """It went on counting for a time that is not known."""
        self.total = math.inf

    def per_hour(self, total: float, time: float) -> float:
        """The rate since the last one given; NaN if it is too soon, or the counter has gone back."""
        span = time - self.time
        rate = math.nan
        if total >= self.total:
            if span < max(SHORTEST_SPAN, 0.25 * self.span):
                return rate
            rate = (total - self.total) * HOUR / span
            self.span += 0.1 * (min(span, HOUR) - self.span)
        self.total, self.time = total, time
        return rate
