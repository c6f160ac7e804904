# driftd: compile
"""How a slow incident ends."""

from __future__ import annotations

from typing import Final

from mypy_extensions import i64, mypyc_attr

from models.model import Model

RECOVERED: Final = "recovered"
ACCEPTED: Final = "accepted"
CALM: Final = 0.5  # of the departure that raises
DAYS_CALM: Final = 3
DAYS_TO_ACCEPT: Final = 28
GROWTH: Final = 1.1


@mypyc_attr(serializable=True)
class Episode(Model):
    """The base of a slow detector. A departure ends when it goes away, or has not grown for weeks."""

    def __init__(self) -> None:
        self.raised = False
        self.peak = 0.0
        self.days_calm: i64 = 0
        self.days_steady: i64 = 0

    def begin(self) -> None:
        self.raised = True
        self.peak = 0.0
        self.days_calm = self.days_steady = 0

    def ending(self, departure: float, size: float) -> str:
        """Returns why the episode has ended today, or nothing.

        A `departure` of 1 is enough to raise. `size` is the same on a scale that stays put.
        """
        self.days_calm = self.days_calm + 1 if departure < CALM else 0
        self.days_steady += 1
        if size > GROWTH * self.peak:
            self.peak = size
            self.days_steady = 0
        if self.days_calm >= DAYS_CALM:
            self.raised = False
            return RECOVERED
        if self.days_steady >= DAYS_TO_ACCEPT:
            self.raised = False
            return ACCEPTED
        return ""
