"""How an incident's condition comes and goes: when it is over, when it is flapping, and when it is back."""

from __future__ import annotations

import math
from dataclasses import dataclass

from models.signals.kinds import Kind
from models.units import DAY, HOUR, MINUTE

FIRST_HOLD = HOUR
LONGEST_HOLD = DAY
SHORTEST_PATIENCE = MINUTE
BRIEF = 30 * MINUTE  # a spell this short is a habit at once; a longer one must recur
HALF_LIFE = 3 * DAY  # of what is remembered of a spell's length, or of a condition's strength


def faded(amount: float, seconds: float) -> float:
    return amount * math.pow(0.5, max(seconds, 0.0) / HALF_LIFE)


@dataclass
class Spells:
    """Times are the subject's own. It outlives its incident by a day, so that a return is known for one."""

    began: float
    told_at: float
    told: bool = True  # of the latest spell
    calm_since: float | None = None
    calm_readings: int = 0
    over: bool = False  # the latest spell
    hold: float = 0.0  # for how long a flapping condition must stay away to be cleared
    usual: float = 0.0  # the length of its habitual spells
    ended_at: float = 0.0
    lasting: bool = False  # the latest spell was told of, and was far longer than its habit

    def flapped(self) -> None:
        """It is back soon after it was cleared."""
        self.hold = min(max(4 * self.hold, FIRST_HOLD), LONGEST_HOLD)

    def holds(self, now: float) -> None:
        if self.over:
            self.began, self.told, self.over = now, False, False
        self.calm_since, self.calm_readings = None, 0

    def lapses(self, now: float, kind: Kind, stated: bool, fresh: bool) -> None:
        """It does not hold now. If it is still `stated`, its detector is not yet sure that it is over."""
        if self.calm_since is None:
            self.calm_since = now
        self.calm_readings += fresh and not stated
        settled = not stated and self.calm_readings >= kind.calm_readings
        if not self.over and (settled or now - self.calm_since >= kind.calm_seconds):
            length, most = self.calm_since - self.began, max(2 * self._patience(), BRIEF)
            self.usual = max(faded(self.usual, now - self.ended_at), min(length, most))
            self.over, self.lasting, self.ended_at = True, self.told and length > most, now

    def clears_in(self, now: float, kind: Kind) -> float:
        if self.calm_since is None:
            return math.inf
        # The end of a real fault is news, however the condition flapped before it.
        hold = min(self.hold, FIRST_HOLD) if self.lasting else self.hold
        return (self.ended_at + hold if self.over else self.calm_since + kind.calm_seconds) - now

    def is_back_in(self, now: float) -> float:
        """Seconds until a spell that was passed over as flapping has lasted too long for that."""
        return math.inf if self.told else self.began + self._patience() - now

    def _patience(self) -> float:
        return max(2 * self.usual, SHORTEST_PATIENCE)
