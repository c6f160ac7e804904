# driftd: compile
"""The highest and lowest that a statistic has been lately."""

from __future__ import annotations

import math
from typing import ClassVar, Final, final

from models.model import Model
from models.signals.baseline.profile import Profile

# A record stands for this many of the profile's memories, so a weekly habit is never news, and then fades.
HOLD: Final = 2.0
FADES: Final = 0.5
CONFIRMS: Final = 0.1  # widths: a value this near a record renews it
STREAK: Final = 10.0  # readings: records this close together are one excursion
FLUKE_GROWTH: Final = 0.25  # widths: one wild value must not hide all that follow, but a second confirms it


@final
class Envelope(Model):
    """A record is measured against those that stood before its excursion, so that small steps add up."""

    SAVED_AS: ClassVar[str] = "envelope/1"

    def __init__(self) -> None:
        self.low = math.inf
        self.high = -math.inf
        self.low_age = 0.0
        self.high_age = 0.0
        self.reached_low = 0.0
        self.reached_high = 0.0
        self.fluke_low = math.inf
        self.fluke_high = -math.inf
        self.streak = 0.0
        self.broken = False  # by the excursion that is under way

    def broken_by(self, x: float, share: float, least: float, profile: Profile, ready: bool) -> bool:
        """Learn `x`. True, once an excursion, if it passes a record by `least` and `share` of the width."""
        if not ready:
            fresh = profile.count < 2.0
            self.low = self.reached_low = x if fresh else min(self.low, x)
            self.high = self.reached_high = x if fresh else max(self.high, x)
            return False
        width = self.high - self.low
        self.low_age = 0.0 if x <= self.low + CONFIRMS * width else self.low_age + profile.fading
        self.high_age = 0.0 if x >= self.high - CONFIRMS * width else self.high_age + profile.fading
        if x > self.reached_high or x < self.reached_low:
            self.reached_low, self.reached_high = min(self.reached_low, x), max(self.reached_high, x)
            self.streak = STREAK
            news = not self.broken and max(x - self.high, self.low - x) > max(share * width, least)
            self.broken = self.broken or news
            return news
        if self.streak > 0.0:
            self.streak -= 1.0
            if self.streak > 0.0:
                return False
            self._settle(FLUKE_GROWTH * width)
        shrink = FADES * profile.fading * width
        self.low = self.reached_low = self.low + (shrink if self.low_age > HOLD else 0.0)
        self.high = self.reached_high = self.high - (shrink if self.high_age > HOLD else 0.0)
        return False

    def confirm(self) -> None:
        """The owner says that the records so far were no flukes."""
        self.low = self.reached_low = min(self.reached_low, self.fluke_low)
        self.high = self.reached_high = max(self.reached_high, self.fluke_high)

    def _settle(self, room: float) -> None:
        self.broken = False
        if self.reached_low < self.low:
            self.low = max(self.reached_low, min(self.low - room, self.fluke_low))
            self.fluke_low = self.reached_low
        if self.reached_high > self.high:
            self.high = min(self.reached_high, max(self.high + room, self.fluke_high))
            self.fluke_high = self.reached_high
