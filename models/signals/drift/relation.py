# driftd: compile
"""Two channels of a device that were tightly linked, and within hours no longer fit together."""

from __future__ import annotations

import math
from typing import ClassVar, Final, final

from models.model import Model
from models.signals.baseline.history import PERIOD, PERIODS, History
from models.synopses.line import Line, line_through
from models.units import DAY

TIGHT: Final = 0.97  # a correlation
CHANGES: Final = 0.8  # the share of it that changes from one period to the next must reach
SECONDS_TO_LEARN: Final = 2 * DAY
MEMORY: Final = 14 * DAY / PERIOD
OFFSET_MEMORY: Final = DAY / 3  # a gap that opens more slowly is left to the daily comparison
SCATTERS: Final = 6.0
DEVIATIONS: Final = 0.3
RANGE_SLACK: Final = 0.1
MISFITS: Final = 6.0  # periods


@final
class Relation(Model):
    """What a channel, x, has learned about the one other channel, y, that it follows most closely."""

    SAVED_AS: ClassVar[str] = "link/2"

    def __init__(self) -> None:
        self.restart("", 0.0)

    def restart(self, partner: str, now: float) -> None:
        self.partner = partner
        self.started = now
        self.line = Line()
        self.changes = Line()
        self.offset = 0.0
        self.learned_at = now
        self.x_low = self.y_low = math.inf
        self.x_high = self.y_high = -math.inf
        self.misfits = 0.0
        self.misfit_x = self.misfit_y = 0.0  # where the two were at the latest misfit
        self.onset = 0.0
        self.broken = False

    def choose(self, history: History, others: dict[str, History], now: float) -> None:
        """Give up a partner that has proved loose, and try whichever has lately been closest."""
        if self.broken or self.misfits or (self.partner in others and abs(self.line.correlation()) >= TIGHT):
            return
        best, closest = "", TIGHT
        for name, other in others.items():
            line = line_through(history.periods, other.periods, 0)
            if line.count > PERIODS // 2 and abs(line.correlation()) > closest:
                best, closest = name, abs(line.correlation())
        self.restart(best, now)

    def implied(self, y: float) -> float:
        return self.offset + self.line.x + self.line.slope() * (y - self.line.y)

    def reach(self, margin: float, resolution: float) -> float:
        line = self.line
        return margin * max(
            max(SCATTERS * line.scatter(line.slope()), DEVIATIONS * math.sqrt(line.xx)), resolution
        )

    def end_period(self, history: History, partner: History, margin: float, now: float) -> None:
        x, y = history.periods[0], partner.periods[0]
        if math.isnan(x + y):
            return
        if self.broken or self._proven(now):
            resolution = max(history.resolution, abs(self.line.slope()) * partner.resolution)
            if abs(x - self.implied(y)) > self.reach(margin, resolution):
                if self.broken or (
                    _within(x, self.x_low, self.x_high) and _within(y, self.y_low, self.y_high)
                ):
                    self._misfit(x, y, now)
                    return
            # An idle pump fits whatever is wrong with it, so only like conditions count as recovery.
            elif self.misfits and abs(y - self.misfit_y) < math.sqrt(self.line.yy):
                self.misfits = max(0.0, self.misfits - 0.5)
        if self.broken:
            self.broken = self.misfits > 0.0
            return
        self.line.add(x, y, MEMORY)
        self.offset += (x - self.implied(y)) * min((now - self.learned_at) / OFFSET_MEMORY, 0.5)
        self.learned_at = now
        self.changes.add(x - history.periods[1], y - partner.periods[1], MEMORY)
        self.x_low, self.x_high = min(self.x_low, x), max(self.x_high, x)
        self.y_low, self.y_high = min(self.y_low, y), max(self.y_high, y)

    def _proven(self, now: float) -> bool:
        """Channels that merely share the daily cycle are alike in level, but not from minute to minute."""
        loosest = min(abs(self.line.correlation()), abs(self.changes.correlation()) / CHANGES)
        return loosest >= TIGHT and now - self.started >= SECONDS_TO_LEARN

    def _misfit(self, x: float, y: float, now: float) -> None:
        if not self.misfits:
            self.onset = now
        self.misfit_x, self.misfit_y = x, y
        self.misfits = min(self.misfits + 1.0, MISFITS)
        self.broken = self.broken or self.misfits == MISFITS


def _within(x: float, low: float, high: float) -> bool:
    """Beyond what has been seen the line says nothing, and other detectors speak."""
    slack = RANGE_SLACK * (high - low)
    return low - slack <= x <= high + slack
