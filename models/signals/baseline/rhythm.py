# driftd: compile
"""How often something reports, and so how long it may be quiet."""

from __future__ import annotations

import math
from typing import ClassVar, Final, final

from models.model import Model
from models.units import DAY, HOUR, MINUTE

SHORTEST_SILENCE: Final = 15 * MINUTE  # reboots, updates and Wi-Fi drops take less
GAPS_TO_ARM: Final = 20.0
USUAL_GAPS: Final = 12.0
LONGEST_GAPS: Final = 3.0
GAPS_REMEMBERED: Final = 500.0
WITHIN_THE_DAY: Final = 20 * HOUR  # the longest wait for something that is heard from several times a day
RECORD_FADES: Final = 60 * DAY


@final
class Rhythm(Model):
    """Times are elapsed seconds. Silence is judged against the longest gap that proved harmless."""

    SAVED_AS: ClassVar[str] = "rhythm/1"

    def __init__(self, now: float) -> None:
        self.last = now
        self.gaps = 0.0
        self.span = 0.0
        self.usual = 0.0
        self.scatter = 0.0
        self.longest = 0.0
        self.interrupted = True  # the gap in progress is not the device's doing
        self.silent = False

    def heard(self, now: float) -> None:
        gap = now - self.last
        self.last = now
        if self.interrupted:
            self.interrupted = False
        elif self.silent:
            # Each false alarm makes the next less likely, but one outage does not become the rule.
            self.longest = min(gap, 1.25 * self.longest)
        else:
            self.gaps += 1.0
            self.span += gap
            weight = 1.0 / min(self.gaps, GAPS_REMEMBERED)
            self.usual += weight * (gap - self.usual)
            self.scatter += weight * (abs(gap - self.usual) - self.scatter)
            self.longest = max(gap, self.longest / (1.0 + gap / RECORD_FADES))

    def excuse(self, now: float) -> None:
        """Start the wait again, because nothing could have been heard."""
        self.interrupted = True
        if not self.silent:
            self.last = now

    def accept(self, now: float) -> None:
        """The owner says that a silence this long is normal."""
        self.longest = max(self.longest, now - self.last)
        self.silent = False
        self.excuse(now)

    def irregular(self) -> bool:
        return self.scatter > 0.5 * self.usual

    def patience(self, margin: float) -> float:
        """How long a gap may last before it is silence; infinite until the rhythm is known."""
        if self.gaps < GAPS_TO_ARM or self.span < SHORTEST_SILENCE:
            return math.inf
        doubt = 1.0 + 300.0 / (self.gaps + 100.0)
        wait = min(LONGEST_GAPS * doubt * self.longest, max(WITHIN_THE_DAY, 1.5 * doubt * self.longest))
        return max(SHORTEST_SILENCE, margin * max(USUAL_GAPS * self.usual, wait))
