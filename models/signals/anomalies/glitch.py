# driftd: compile
"""A kink in a smooth signal, however small beside its range."""

from __future__ import annotations

from typing import ClassVar, Final, final

from models.model import Model
from models.signals.baseline.profile import Profile

WEIGHT: Final = 1.0 / 32.0
RESOLUTION: Final = 0.3  # steps by which rounding alone makes a guess miss
NOISE: Final = 3.0  # usual misses, which plain noise often reaches
SMALLEST: Final = 5.0
TIMES_PEAK: Final = 2.0
PEAK_GROWTH: Final = 1.5
PEAK_FADES: Final = 1.0


@final
class Glitch(Model):
    """Guesses that a reading holds its value or its slope, and compares the miss with recent misses."""

    SAVED_AS: ClassVar[str] = "glitch/1"

    def __init__(self) -> None:
        self.usual_miss = 0.0
        self.peak = 0.0

    def strength(self, profile: Profile) -> float:
        """Above 1 for a reading that misses by far more than any has lately."""
        miss = min(abs(profile.change), abs(profile.change - profile.earlier_change))
        scale = self.usual_miss + RESOLUTION * profile.resolution
        ratio = miss / scale if scale > 0.0 else 0.0
        self.usual_miss += WEIGHT * (miss - self.usual_miss)
        if not profile.warm:
            self.peak = max(self.peak, ratio)
            return 0.0
        limit = max(SMALLEST, TIMES_PEAK * self.peak)
        learned = min(ratio, max(PEAK_GROWTH * self.peak, SMALLEST))
        self.peak = max(self.peak * (1.0 - PEAK_FADES * profile.fading), learned)
        return ratio / limit if ratio > NOISE else 0.0
