"""When to reopen a serial port that is open but says nothing."""

from __future__ import annotations

from collections.abc import Callable

from models.signals.baseline.rhythm import SHORTEST_SILENCE
from models.units import HOUR

LONGEST_WAIT = 12 * HOUR


class Reopening:
    """Reopening cures a hung adapter, but resets most Arduinos, so each try waits twice as long."""

    def __init__(self, now: float) -> None:
        self._wait = SHORTEST_SILENCE
        self.opened(now)

    def opened(self, now: float) -> None:
        self._opened_at = self._quiet_since = now
        self._heard = False

    def heard(self, now: float) -> None:
        self._quiet_since, self._heard = now, True
        if now - self._opened_at > SHORTEST_SILENCE:  # a few lines after a reset are not a recovery
            self._wait = SHORTEST_SILENCE

    def should_reopen(self, now: float, overdue: Callable[[], bool]) -> bool:
        """`overdue` says whether the port's devices have been quiet for far longer than their rhythm."""
        if now - self._quiet_since < self._wait or (self._heard and not overdue()):
            return False
        self._wait = min(2 * self._wait, LONGEST_WAIT)
        return True
