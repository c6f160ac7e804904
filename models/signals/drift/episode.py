# driftd: compile
"""The base of the detectors that judge a channel's days."""

from __future__ import annotations

import math
from typing import ClassVar, Final

from mypy_extensions import i64, mypyc_attr

from models.signals.condition import Condition
from models.signals.detector import DAYS, Detector
from models.signals.sample import Sample

CALM: Final = 0.5  # of the departure that begins one
DAYS_CALM: Final = 3


@mypyc_attr(serializable=True)
class Episode(Detector):
    """A departure that has lasted for days, and ends after a few days without it."""

    SEES: ClassVar[int] = DAYS

    def __init__(self) -> None:
        self.holds = False
        self.began = 0.0
        self.value = math.nan  # the latest day's
        self.strength = 0.0
        self.days_calm: i64 = 0

    def begin(self, began: float, strength: float) -> None:
        self.holds, self.began, self.strength, self.days_calm = True, began, max(strength, 1.0), 0

    def follow(self, departure: float) -> None:
        """A `departure` of 1 is enough to begin."""
        self.strength = departure
        self.days_calm = self.days_calm + 1 if departure < CALM else 0
        self.holds = self.days_calm < DAYS_CALM

    def say(self, sample: Sample, kind: str, cause: str, alert: bool) -> Condition:
        condition = sample.state(kind, cause, alert, self.began)
        condition.value, condition.strength = self.value, self.strength
        return condition
