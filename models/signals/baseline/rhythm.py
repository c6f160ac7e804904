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
MOST_ACCEPTED: Final = 2.0  # waits: one long outage must not hide the next


@final
class Rhythm(Model):
    """Silence is judged against the longest gap that proved harmless.

    Times are seconds for which the device could have been heard, so every wait pauses while it cannot be.
    """

    SAVED_AS: ClassVar[str] = "rhythm/2"

    def __init__(self, now: float) -> None:
        self.last = now
        self.gaps = 0.0
        self.span = 0.0
        self.usual = 0.0
        self.scatter = 0.0
        self.longest = 0.0
        self.interrupted = True  # the gap in progress is not the device's doing
        self.silent = False
        self.excused_until = -math.inf  # the gap in progress is no silence before then

    def heard(self, now: float) -> None:
        gap = now - self.last
        silent = self.silent
        self.last, self.silent, self.excused_until = now, False, -math.inf
        if self.interrupted:
            self.interrupted = False
        elif silent and self.gaps != GAPS_TO_ARM:  # or it is a new sensor's first gap
            # Each false alarm makes the next less likely, but one outage does not become the rule.
            self.longest = min(gap, 1.25 * self.longest)
        else:
            self.gaps += 1.0
            self.span += gap
            weight = 1.0 / min(self.gaps, GAPS_REMEMBERED)
            self.usual += weight * (gap - self.usual)
            self.scatter += weight * (abs(gap - self.usual) - self.scatter)
            self.longest = max(gap, self.longest / (1.0 + gap / RECORD_FADES))

    def copy(self) -> Rhythm:
        twin = Rhythm(self.last)
        twin.gaps, twin.span, twin.usual, twin.scatter = self.gaps, self.span, self.usual, self.scatter
        twin.longest, twin.interrupted = self.longest, self.interrupted
        twin.silent, twin.excused_until = self.silent, self.excused_until
        return twin

    def pause(self, seconds: float, now: float) -> None:
        """Leave these seconds out of the wait, because nothing could have been heard in them."""
        self.last, self.interrupted = min(self.last + seconds, now), True

    def excuse(self, until: float) -> None:
        self.silent, self.interrupted, self.excused_until = False, True, until

    def accept(self, now: float) -> None:
        """The owner says that a silence this long is normal."""
        gap = now - self.last
        self.longest = max(self.longest, min(gap, MOST_ACCEPTED * self.patience(1.0)))
        self.excuse(self.last + LONGEST_GAPS * gap)

    def relearn(self, now: float) -> None:
        """For a new sensor, which is held loosely to the old one's rhythm, and soon sets its own."""
        self.gaps, self.last = min(self.gaps, GAPS_TO_ARM), now
        self.excuse(now)

    def deadline(self, patience: float) -> float:
        return max(self.last + patience, self.excused_until)

    def irregular(self) -> bool:
        return self.scatter > 0.5 * self.usual

    def punctual(self) -> bool:
        return self.gaps >= GAPS_TO_ARM and not self.irregular()

    def grace(self) -> float:
        """Time enough for its next turn, however few of them have been seen."""
        return max(LONGEST_GAPS * self.longest, SHORTEST_SILENCE)

    def patience(self, margin: float) -> float:
        """How long a gap may last before it is silence; infinite until the rhythm is known."""
        if self.gaps < GAPS_TO_ARM or self.span < SHORTEST_SILENCE:
            return math.inf
        doubt = 1.0 + 300.0 / (self.gaps + 100.0)
        wait = min(LONGEST_GAPS * doubt * self.longest, max(WITHIN_THE_DAY, 1.5 * doubt * self.longest))
        return max(SHORTEST_SILENCE, margin * max(USUAL_GAPS * self.usual, wait))
