# driftd: compile
"""History by the minute for an hour, by the hour for a day and by the day for a month, in UTC."""

from __future__ import annotations

import math
from typing import ClassVar, Final, final

from mypy_extensions import i64

from models.arrays import floats, integers
from models.model import Model
from models.synopses.checks import check_range, check_value
from models.synopses.moments import Moments

MINUTES: Final = 0
HOURS: Final = 1
DAYS: Final = 2
LAST_WALL: Final = 2.55e11  # past the year 9999

_COUNT_BITS: Final = 31
_MAX_COUNT: Final = (1 << _COUNT_BITS) - 1
_SLOTS: Final = 60 + 24 + 31
_SHARE_BITS: Final = 31
_WHOLE: Final = 2e9


def _layout(level: i64) -> tuple[i64, i64, i64]:
    """The minutes in a level's period, its first slot and its number of slots."""
    if level == MINUTES:
        return 1, 0, 60
    if level == HOURS:
        return 60, 60, 24
    if level == DAYS:
        return 1440, 84, 31
    raise ValueError(f"there is no level {level}")


def check_wall(wall: float) -> None:
    check_range("the time", wall, -LAST_WALL, LAST_WALL)


def _minute_of(wall: float) -> i64:
    check_wall(wall)
    return math.floor(wall / 60.0)


@final
class TiltedWindows(Model):
    """The moments of each period. The open minute joins all three levels when it closes.

    Counts, lows and highs are exact. A mean and a deviation are kept as shares of the period's range.

    Each slot is labelled with its period and is replaced only when a value for another period lands on
    it. So a gap costs nothing, and a clock that is wrong for a while spoils only the slots it touches.
    """

    SAVED_AS: ClassVar[str] = "tilted-windows/1"

    def __init__(self) -> None:
        self.open_since = 0.0
        self.open = Moments()
        self.labels = integers(_SLOTS)  # the period's number, above _COUNT_BITS of count
        self.shares = integers(_SLOTS)  # the mean's, above _SHARE_BITS of the deviation's
        self.ranges = floats(2 * _SLOTS)

    def add(self, x: float, wall: float) -> None:
        if not self.open_since <= wall < self.open_since + 60.0:
            check_value(x)
            self._turn_to(_minute_of(wall))
        self.open.add(x)

    def history(self, level: i64, now: float) -> list[tuple[float, Moments]]:
        """The start and moments of each of a level's periods, oldest first, ending with the one at `now`.

        A period with no values has a count of 0.
        """
        minutes, first, slots = _layout(level)
        newest = _minute_of(now) // minutes
        periods: list[tuple[float, Moments]] = []
        for period in range(newest - slots + 1, newest + 1):
            moments = Moments()
            self._read(first + period % slots, period, moments)
            if period == _minute_of(self.open_since) // minutes:
                moments.merge(self.open)
            periods.append((float(period * minutes) * 60.0, moments))
        return periods

    def since(self, start: float, now: float) -> tuple[float, Moments]:
        """The moments from `start` on, in whole periods of the finest level that reaches back to it.

        Also gives the time that they really start from.
        """
        check_range("the start", start, -math.inf, now)
        for level in (MINUTES, HOURS, DAYS):
            periods = self.history(level, now)
            if periods[0][0] <= start:
                break
        total = Moments()
        for begins, moments in reversed(periods):
            total.merge(moments)
            if begins <= start:
                break
        return begins, total

    def _turn_to(self, minute: i64) -> None:
        if self.open.count > 0.0:
            closing = _minute_of(self.open_since)
            moments = Moments()
            level: i64 = MINUTES
            while level <= DAYS:
                minutes, first, slots = _layout(level)
                period = closing // minutes
                slot = first + period % slots
                self._read(slot, period, moments)
                moments.merge(self.open)
                self._write(slot, period, moments)
                level += 1
            self.open.clear()
        self.open_since = float(minute) * 60.0

    def _read(self, slot: i64, period: i64, moments: Moments) -> None:
        label = self.labels[slot]
        if label >> _COUNT_BITS != period or label & _MAX_COUNT == 0:
            moments.clear()
            return
        moments.count = float(label & _MAX_COUNT)
        moments.low, moments.high = self.ranges[2 * slot], self.ranges[2 * slot + 1]
        step, shares = (moments.high - moments.low) / _WHOLE, self.shares[slot]
        moments.mean = moments.low + step * float(shares >> _SHARE_BITS)
        deviation = 0.5 * step * float(shares & ((1 << _SHARE_BITS) - 1))
        moments.squares = moments.count * deviation * deviation

    def _write(self, slot: i64, period: i64, moments: Moments) -> None:
        count: i64 = int(min(moments.count, float(_MAX_COUNT)))
        self.labels[slot] = period * (_MAX_COUNT + 1) + count
        self.ranges[2 * slot], self.ranges[2 * slot + 1] = moments.low, moments.high
        width = moments.high - moments.low
        mean = _share(moments.mean - moments.low, width)
        deviation = _share(2.0 * math.sqrt(moments.squares / moments.count), width)  # at most half the range
        self.shares[slot] = mean << _SHARE_BITS | deviation


def _share(part: float, whole: float) -> i64:
    return int(max(0.0, min(part / whole, 1.0)) * _WHOLE + 0.5) if whole > 0.0 else 0
