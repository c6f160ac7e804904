# driftd: compile
"""The spacing of one device's readings."""

from __future__ import annotations

import math
from typing import ClassVar, Final, final

from agent.base.clock import STEP, Clock
from models.model import Model
from models.units import DAY, MINUTE

FURTHEST_AHEAD: Final = 5 * MINUTE
FURTHEST_BEHIND: Final = 31 * DAY
COARSEST_STAMP: Final = 2.0  # seconds for which a clock that runs may show one time
LATE_FOR_AT_MOST: Final = 10 * MINUTE  # longer than this, and it is the device's clock that moved


def if_sane(stamp: float | None, clock: Clock) -> float | None:
    return stamp if stamp is not None and -FURTHEST_BEHIND < stamp - clock.wall < FURTHEST_AHEAD else None


@final
class Timeline(Model):
    """`time` only moves forward: by the device's own stamps while they are sane, else by arrival."""

    SAVED_AS: ClassVar[str] = "timeline/2"

    def __init__(self, clock: Clock) -> None:
        self.time = 0.0
        self.arrived = clock.elapsed
        self.arrived_wall = clock.wall
        self.stamp = math.nan  # of the newest reading, if that was trusted
        self.wall = clock.wall  # when the newest reading was taken
        self.late_since = math.inf
        self.ran_on = 0.0  # by arrival, since the stamp last moved: it may be coarse, or frozen

    def repeats(self, stamp: float | None) -> bool:
        """Whether this is the newest reading's stamp again, from a clock that has not been seen to stand."""
        return stamp is not None and stamp == self.stamp and self.ran_on < COARSEST_STAMP

    def unaccounted(self, clock: Clock) -> float:
        """Seconds since the newest reading in which the node was off, or by which its clock stepped."""
        return abs((clock.wall - self.arrived_wall) - (clock.elapsed - self.arrived))

    def place(self, stamp: float | None, clock: Clock) -> bool:
        """Move on to a new reading. False if it is older than one already seen."""
        gap = max(clock.elapsed - self.arrived, 0.0)
        trusted, ran_on = math.nan, 0.0
        stamp = if_sane(stamp, clock)
        if stamp is not None:
            trusted = stamp
            if trusted == self.stamp:
                ran_on = self.ran_on + gap
            elif trusted > self.stamp:
                if self.unaccounted(clock) <= STEP:  # or the stamps may have stepped with the node's clock
                    gap = max(trusted - self.stamp - self.ran_on, 0.0)
            # A stamp that was ahead of its own arrival makes nothing late.
            elif trusted < self.stamp and trusted < self.arrived_wall <= clock.wall:
                self.late_since = min(self.late_since, clock.elapsed)
                if clock.elapsed - self.late_since < LATE_FOR_AT_MOST:
                    return False
        self.time += gap
        self.arrived, self.arrived_wall = clock.elapsed, clock.wall
        self.stamp, self.ran_on = trusted, ran_on
        self.wall = clock.wall if math.isnan(trusted) else trusted + ran_on
        self.late_since = math.inf
        return True
