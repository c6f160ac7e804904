# driftd: compile
"""The values that a jumpy channel visits, so that a gap between them can be told from its range."""

from __future__ import annotations

from typing import ClassVar, Final, final

from mypy_extensions import i64

from models.arrays import integers
from models.model import Model
from models.signals.baseline.profile import Profile
from models.synopses.packed import lane, set_lane

BINS: Final = 64
REMEMBERED: Final = 0.5  # in the profile's memories
NEAR: Final = 2  # bins
# A visit's time takes one byte.
BITS: Final = 8
TICKS: Final = 128.0  # to each of the profile's memories
LAST_TICK: Final = 255


@final
class VisitedValues(Model):
    """When each of a row of bins was last visited. The row doubles its span to take in a new value."""

    SAVED_AS: ClassVar[str] = "familiar/1"

    def __init__(self) -> None:
        self.visited = integers(BINS * BITS // 64)
        self.start = 0.0
        self.step = 0.0
        self.now = TICKS  # so that a visit at 0 is long forgotten

    def is_new(self, x: float, profile: Profile) -> bool:
        """Learn `x`, and say whether it was far from every remembered value."""
        self.now += TICKS * profile.fading
        if self.now >= LAST_TICK:
            self._rewind()
        scale = profile.deviation
        if self.step <= 0.0:
            if scale <= 0.0:
                return False
            self.step = scale / BINS
            self.start = x - 0.5 * scale
        while not 0.0 <= (x - self.start) / self.step < BINS:
            self._double(x < self.start)
        index = i64(int((x - self.start) / self.step))
        new = True
        for near in range(max(index - NEAR, 0), min(index + NEAR + 1, BINS)):
            new = new and self.now - float(lane(self.visited, near, BITS)) > REMEMBERED * TICKS
        set_lane(self.visited, index, BITS, int(self.now + 0.5))
        return new

    def _rewind(self) -> None:
        self.now -= TICKS
        for index in range(BINS):
            set_lane(self.visited, index, BITS, max(lane(self.visited, index, BITS) - int(TICKS), 0))

    def _double(self, downwards: bool) -> None:
        merged = integers(BINS * BITS // 64)
        offset: i64 = BINS // 2 if downwards else 0
        for pair in range(BINS // 2):
            latest = max(lane(self.visited, 2 * pair, BITS), lane(self.visited, 2 * pair + 1, BITS))
            set_lane(merged, offset + pair, BITS, latest)
        self.visited = merged
        self.start -= BINS * self.step if downwards else 0.0
        self.step *= 2.0
