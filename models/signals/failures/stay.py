# driftd: compile
"""A channel's stay on one value, and the longest before it."""

from __future__ import annotations

from typing import ClassVar, Final, final

from models.model import Model
from models.signals.baseline.profile import Profile

JITTER: Final = 1e-4  # of a deviation: a dead sensor's last digits can still flicker
FEWEST_READINGS: Final = 50.0
TIMES_RECORD: Final = 2.5
SHORTEST_SECONDS: Final = 20.0
FLICKER: Final = 3.5  # steps of resolution: noise alone goes this far from a value
AWAY_COST: Final = 0.3  # of a reading on the value: a stay needs about a quarter of the readings
RECORD_GROWTH: Final = 1.25  # by a stay that was too long, so that a habit is learned and a fault is not
RECORD_FADES: Final = 0.1  # relative to the profile's memory
MOST_ACCEPTED: Final = 2.0  # limits: one long failure must not hide the next


@final
class Stay(Model):
    """Tallies readings on one value. With a `side`, readings to that side of it only count against it."""

    SAVED_AS: ClassVar[str] = "stay/2"

    def __init__(self, side: float) -> None:
        self.side = side
        self.value = 0.0
        self.onset = 0.0
        self.tally = 0.0
        self.peak = 0.0
        self.left = False
        self.innate = True  # there since the first day, like the lowest setting of a valve
        self.excessive = False
        self.accepted = False
        self.record = 0.0
        self.record_seconds = 0.0

    def observe(self, profile: Profile, resting: bool) -> None:
        offset = profile.value - self.value
        if self.is_at(profile.value, profile):
            if not resting:
                self.tally += 1.0
                self.peak = max(self.peak, self.tally)
        elif offset * self.side > 0.0 and self.tally > AWAY_COST:
            # However long an excessive stay lasted, it ends soon after the channel has left for good.
            self.tally = min(self.tally - AWAY_COST, 2.0 * self.limit())
            self.left = self.left or abs(offset) > FLICKER * profile.resolution
        else:
            self.end(profile)

    def is_at(self, x: float, profile: Profile) -> bool:
        return abs(x - self.value) <= JITTER * profile.deviation

    def limit(self) -> float:
        return max(FEWEST_READINGS, TIMES_RECORD * self.record)

    def too_long(self, time: float, margin: float) -> bool:
        if self.accepted:
            return False
        # Time counts too, so that a device that starts to report faster is not stuck.
        return self.tally > margin * self.limit() and time - self.onset > max(
            SHORTEST_SECONDS, self.record_seconds
        )

    def accept(self) -> None:
        """The stay under way is never too long, and sets a record."""
        self.record = max(self.record, min(self.tally, MOST_ACCEPTED * self.limit()))
        self.excessive, self.accepted = False, True

    def end(self, profile: Profile) -> None:
        kept = 1.0 - RECORD_FADES * profile.fading
        if self.excessive:
            self.record = max(self.record, min(self.peak, RECORD_GROWTH * self.limit() / TIMES_RECORD))
        elif self.peak > self.record and not self.accepted:
            self.record, self.record_seconds = self.peak, 0.5 * (profile.time - self.onset)
        else:
            self.record *= kept
        self.value, self.onset = profile.value, profile.time
        self.tally = self.peak = 1.0
        self.left = self.excessive = self.accepted = False
        self.innate = not profile.warm
