# driftd: compile
"""The pipeline's view of time. Its owner sets it; nothing here reads a real clock."""

from __future__ import annotations

import math
import time
from typing import Final, final

from models.units import DAY, HOUR, MINUTE

STEP: Final = 10 * MINUTE  # a smaller correction does not matter to anything learned


def _zone_offset(wall: float) -> float:
    try:
        return float(time.localtime(wall).tm_gmtoff)
    except (OverflowError, OSError):  # beyond the system's calendar, as 2038 is with a 32-bit time_t
        return 0.0


@final
class Clock:
    """`elapsed` counts the seconds for which this node has run, over all restarts, and never jumps.

    `wall` is epoch seconds, and can jump either way.
    """

    def __init__(self, elapsed: float, wall: float) -> None:
        self.elapsed = elapsed
        self.stepped_at = -math.inf  # elapsed time of the last jump in local time
        self.start(wall)

    def start(self, wall: float) -> None:
        self.wall = wall
        self._zone_hour = wall // HOUR
        self._zone_offset = _zone_offset(wall)

    def set(self, elapsed: float, wall: float) -> None:
        if abs((wall - self.wall) - (elapsed - self.elapsed)) > STEP:
            self.stepped_at = elapsed
        self.elapsed = elapsed
        self.wall = wall
        if not 0.0 <= wall - self._zone_hour * HOUR < HOUR:
            self._zone_hour = wall // HOUR
            offset = _zone_offset(wall)
            if offset != self._zone_offset:
                self._zone_offset = offset
                self.stepped_at = elapsed

    def local(self, wall: float) -> float:
        return wall + self._zone_offset

    def second_of_day(self, wall: float) -> float:
        return self.local(wall) % DAY
