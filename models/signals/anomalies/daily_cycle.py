# driftd: compile
"""What a channel usually reads at each time of day."""

from __future__ import annotations

import math
from typing import ClassVar, Final, final

from mypy_extensions import i64

from models.arrays import integers
from models.model import Model
from models.signals.baseline.profile import Profile
from models.synopses.packed import narrow, set_narrow
from models.units import DAY

SLOTS: Final = 48
DAYS_REMEMBERED: Final = 7.0
LEAST_SPREAD: Final = 0.3  # deviations
WEIGHT: Final = 0.1


@final
class DailyCycle(Model):
    """A slot learns only when it is over, so that it cannot chase the very change that it should show."""

    SAVED_AS: ClassVar[str] = "daily-cycle/1"

    def __init__(self) -> None:
        self.slots = integers(SLOTS)  # each a narrow mean, about `origin`, and a narrow spread
        self.origin = math.nan
        self.slot: i64 = 0
        self.mean = math.nan  # of the present slot
        self.spread = 0.0
        self.total = 0.0
        self.misses = 0.0
        self.count = 0.0
        self.departure = 0.0  # the recent average of (value - usual), in the slots' own spreads

    def usual(self, profile: Profile) -> tuple[float, float]:
        """The band that the channel is normally within at this time of day."""
        reach = 2.0 * self.spread + LEAST_SPREAD * profile.deviation
        return self.mean - reach, self.mean + reach

    def observe(self, profile: Profile, second_of_day: float) -> None:
        slot = i64(int(second_of_day * (SLOTS / DAY))) % SLOTS
        if slot != self.slot:
            self._close_slot(profile)
            self._open_slot(slot)
        miss = profile.value - self.mean
        self.total += profile.value
        self.count += 1.0
        spread = self.spread + LEAST_SPREAD * profile.deviation
        if spread > 0.0 and not math.isnan(miss):
            self.misses += abs(miss)
            self.departure += min(WEIGHT, profile.gap * (SLOTS / DAY)) * (miss / spread - self.departure)

    def _close_slot(self, profile: Profile) -> None:
        if not self.count:
            return
        slot, mean = self.slot, self.total / self.count
        if math.isnan(self.mean):
            self.mean = mean
        else:
            days = profile.level_age / DAY
            self.mean += (mean - self.mean) / min(days + 1.0, DAYS_REMEMBERED)
            spread = self.misses / self.count
            self.spread += (spread - self.spread) / min(max(days, 1.0), DAYS_REMEMBERED)
        self.total = self.misses = self.count = 0.0
        if math.isnan(self.origin):
            self.origin = mean
        set_narrow(self.slots, 2 * slot, self.mean - self.origin)
        set_narrow(self.slots, 2 * slot + 1, self.spread)

    def _open_slot(self, slot: i64) -> None:
        self.slot = slot
        self.mean = self.origin + narrow(self.slots, 2 * slot)
        self.spread = 0.0 if math.isnan(self.mean) else narrow(self.slots, 2 * slot + 1)
