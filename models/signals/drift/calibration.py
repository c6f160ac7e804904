# driftd: compile
"""A channel that walks away from others that it used to track.

Channels are compared afresh each day from their own histories, so nothing is kept for a pair
or a group until there is an incident.
"""

from __future__ import annotations

import math
import zlib
from typing import ClassVar, Final, final

from librt.vecs import vec
from mypy_extensions import i64

from models.arrays import floats
from models.signals.baseline.history import (
    DAYS_A_MONTH,
    DAYS_AWAY,
    DAYS_TO_LEARN,
    LAG,
    MONTHS,
    History,
    Usual,
    sustained,
)
from models.signals.drift.episode import ACCEPTED, RECOVERED, Episode
from models.signals.finding import Sample
from models.synopses.line import line_through, line_through_changes
from models.units import DAY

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
# An incident keeps this many witnesses, each as its key and the four numbers of its expectation.
WITNESSES: Final = 2
CELLS: Final = 5


@final
class Peer:
    """A channel, as the others see it at the end of a day."""

    def __init__(self, device: str, channel: str, history: History, calibration: Calibration) -> None:
        self.device = device
        self.channel = channel
        self.path = f"{device}/{channel}"
        self.key = float(zlib.crc32(ascii(self.path).encode()))  # stands for the path, in fixed space
        self.history = history
        self.calibration = calibration
        self.usual = Usual(history)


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


@final
class Calibration(Episode):
    SAVED_AS: ClassVar[str] = "calibration/1"

    def __init__(self) -> None:
        super().__init__()
        self.blamed = False  # if not, there was only one witness, and the incident is a `relation`
        self.onset: i64 = 0  # a day's number
        self.kept: vec[float] = floats(WITNESSES * CELLS, math.nan)

    def at_fault(self) -> bool:
        return self.blamed and self.raised

    def kind(self) -> str:
        return "calibration" if self.blamed else "relation"

    def end_day(self, sample: Sample, me: Peer, declared: list[Peer], siblings: list[Peer]) -> None:
        """`declared` are the channels that the owner says it tracks; `siblings` share its device."""
        sample.value = me.history.means[0]
        if self.raised:
            self._follow(sample, me, declared + siblings)
            if self.blamed or not self.raised:
                return
        if not (me.usual.known and me.history.complete(DAYS_AWAY)):
            return
        for group, vouched in ((declared, True), (siblings, False)):
            witnesses = _witnesses(me, group, vouched, sample.rules.margin)
            if witnesses and self._judge(sample, me, witnesses):
                return

    def _judge(self, sample: Sample, me: Peer, witnesses: list[Witness]) -> bool:
        history = me.history
        against, days = _accusers(history, witnesses), LAG
        if not against:
            against, days = _long_term_accusers(history, witnesses)
        blamed = len(against) > 1
        if not against or (not blamed and (len(witnesses) > 1 or self.raised)):
            return False
        if ("calibration" if blamed else "relation") in sample.rules.disabled:
            return False
        if self.raised:
            sample.clear("relation", "explained")
        self.blamed = blamed
        self._raise(sample, me, against[:WITNESSES], days)
        return True

    def _raise(self, sample: Sample, me: Peer, against: list[Witness], days: int) -> None:
        self.begin()
        self.onset = me.history.day - days
        cells: list[float] = []
        for each in against:
            cells += [each.peer.key, each.own, each.theirs, each.slope, each.reach]
        self.kept = vec[float](cells + [math.nan] * (WITNESSES * CELLS - len(cells)))
        onset = sample.time - DAYS_AWAY * DAY
        if self.blamed:
            finding = sample.alert("calibration", "calibration", onset)
        else:
            finding = sample.notice("relation", "parted", onset)
        first = against[0]
        implied = first.own + first.moved(0)
        names = [each.peer.channel if each.peer.device == me.device else each.peer.path for each in against]
        finding.expecting(implied - first.allowed(0), implied + first.allowed(0))
        finding.noting("peers", names).noting("implied", implied)

    def _follow(self, sample: Sample, me: Peer, others: list[Peer]) -> None:
        """Judge by how things stood before the incident, which is thus not learned while it lasts."""
        kept, history = self.kept, me.history
        witnesses = [
            Witness(peer, kept[at + 1], kept[at + 2], kept[at + 3], kept[at + 4])
            for at in range(0, len(kept), CELLS)
            for peer in others
            if peer.key == kept[at]
        ]
        if not witnesses or self.kind() in sample.rules.disabled:
            self.raised = False
            sample.clear(self.kind(), "unwatched")
            return
        witnesses = [each for each in witnesses if not math.isnan(each.gap(history, 0))]
        if not witnesses:
            return
        cause = self.ending(
            min([abs(each.departure(history, 1)) for each in witnesses]),
            min([abs(each.gap(history, 0)) / each.reach for each in witnesses]),
        )
        if cause == RECOVERED:
            history.forget(1, history.day - self.onset)
        elif cause == ACCEPTED:
            history.forget(LAG, MONTHS * DAYS_A_MONTH)
        if cause:
            sample.clear(self.kind(), cause)


def _witnesses(me: Peer, group: list[Peer], vouched: bool, margin: float) -> list[Witness]:
    """The members of a group that this channel used to track, closest first."""
    found: list[Witness] = []
    for peer in group:
        if peer.calibration.raised or not peer.history.complete(DAYS_AWAY):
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


def _long_term_accusers(history: History, witnesses: list[Witness]) -> tuple[list[Witness], int]:
    """Those of the latest month that disagrees with today, and its age in days."""
    last_year = _as_of(history, witnesses, MONTHS - 1)
    if last_year and not _accusers(history, last_year):
        return [], 0  # it was the same at this season last year
    for month in range(1, MONTHS - 1):
        against = _accusers(history, _as_of(history, witnesses, month))
        # One month alone may have been spoiled by a passing fault.
        if against and _accusers(history, _as_of(history, witnesses, month + 1)):
            return against, month * DAYS_A_MONTH
    return [], 0


def _accusers(history: History, witnesses: list[Witness]) -> list[Witness]:
    """The witnesses that the channel has left, if it has left most of them, and on the same side."""
    above: list[Witness] = []
    below: list[Witness] = []
    for each in witnesses:
        departure = each.departure(history, DAYS_AWAY)
        if abs(departure) > 1.0:
            (above if departure > 0.0 else below).append(each)
    against = above if len(above) > len(below) else below
    return against if len(against) >= MAJORITY * len(witnesses) else []
