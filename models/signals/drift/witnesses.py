# driftd: compile
"""The channels that one used to track, and whether it has left them.

Channels are compared afresh each day from their own histories, so nothing is kept for a pair or a group.
"""

from __future__ import annotations

import math
from typing import Final, final

from mypy_extensions import i64

from models.signals.baseline.history import DAYS_A_MONTH, DAYS_AWAY, DAYS_TO_LEARN, MONTHS, History, sustained
from models.signals.baseline.peer import Peer
from models.synopses.line import line_through, line_through_changes

# Correlations. Different quantities often share the weather for a few weeks by chance.
ALIKE_TRACKING: Final = 0.5
UNLIKE_TRACKING: Final = 0.95
ALIKE_SCALE: Final = 3.0
# The gap that counts: beyond the pair's usual scatter, and large beside the channel's own variation.
SCATTERS: Final = 3.0
DEVIATIONS: Final = 1.0
LONG_TERM_FACTOR: Final = 1.5
# Seasons move places by different amounts, so a channel may follow this much more, or less, of a move.
LEEWAY: Final = 0.5
MAJORITY: Final = 0.7


@final
class Witness:
    """Another channel, and what it says that this one should read."""

    def __init__(self, peer: Peer, own: float, theirs: float, slope: float, reach: float) -> None:
        self.peer = peer
        self.own = own  # the two channels' means over the same earlier days
        self.theirs = theirs
        self.slope = slope
        self.reach = reach
        self.leeway = LEEWAY

    def moved(self, age: i64) -> float:
        return self.slope * (self.peer.history.means[age] - self.theirs)

    def gap(self, history: History, age: i64) -> float:
        return history.means[age] - self.own - self.moved(age)

    def allowed(self, age: i64) -> float:
        return self.reach + self.leeway * abs(self.moved(age))

    def departure(self, history: History, days: i64) -> float:
        """The gap that has held over the latest days, as a signed multiple of what is allowed."""
        least = math.nan
        for age in range(days):
            least = sustained(least, self.gap(history, age) / self.allowed(age))
        return least


def witnesses_among(me: Peer, group: list[Peer], vouched: bool, margin: float) -> list[Witness]:
    """The members of a group that this channel used to track, closest first."""
    found: list[Witness] = []
    for peer in group:
        doubted = peer.baseline.drifting or peer.history.day < peer.baseline.witness_from
        if doubted or not peer.history.complete(DAYS_AWAY):
            continue
        first = min(me.usual.newest, peer.usual.newest)
        line = line_through(me.history.means, peer.history.means, first)
        if line.count < DAYS_TO_LEARN:
            continue
        # From one day to the next, neither a season nor a drift already under way bends the slope.
        changes = line_through_changes(me.history.means, peer.history.means, first)
        slope = changes.slope()
        alike = 1.0 / ALIKE_SCALE < slope < ALIKE_SCALE and (
            abs(line.x - line.y) < ALIKE_SCALE * min(me.usual.deviation, peer.usual.deviation)
        )
        loosely = max(line.correlation(), changes.correlation()) >= ALIKE_TRACKING
        if not (loosely if alike else abs(changes.correlation()) >= UNLIKE_TRACKING):
            if not vouched:
                continue
            slope = 1.0
        reach = margin * max(SCATTERS * line.scatter(slope), DEVIATIONS * me.usual.deviation)
        found.append(Witness(peer, line.x, line.y, slope, reach))
    return sorted(found, key=lambda each: each.reach)


def _as_of(history: History, witnesses: list[Witness], month: i64) -> list[Witness]:
    """The same witnesses, speaking of how things stood that many months ago."""
    own = history.months[month]
    earlier = [
        Witness(each.peer, own, each.peer.history.months[month], each.slope, LONG_TERM_FACTOR * each.reach)
        for each in witnesses
        if not math.isnan(own + each.peer.history.months[month])
    ]
    for each in earlier:
        each.leeway *= LONG_TERM_FACTOR
    return earlier


def long_term_accusers(history: History, witnesses: list[Witness]) -> tuple[list[Witness], int]:
    """Those of the latest month that disagrees with today, and its age in days."""
    last_year = _as_of(history, witnesses, MONTHS - 1)
    if last_year and not accusers(history, last_year):
        return [], 0  # it was the same at this season last year
    for month in range(1, MONTHS - 1):
        against = accusers(history, _as_of(history, witnesses, month))
        # One month alone may have been spoiled by a passing fault.
        if against and accusers(history, _as_of(history, witnesses, month + 1)):
            return against, month * DAYS_A_MONTH
    return [], 0


def accusers(history: History, witnesses: list[Witness]) -> list[Witness]:
    """The witnesses that the channel has left, if it has left most of them, and on the same side."""
    above: list[Witness] = []
    below: list[Witness] = []
    for each in witnesses:
        departure = each.departure(history, DAYS_AWAY)
        if abs(departure) > 1.0:
            (above if departure > 0.0 else below).append(each)
    against = above if len(above) > len(below) else below
    return against if len(against) >= MAJORITY * len(witnesses) else []
