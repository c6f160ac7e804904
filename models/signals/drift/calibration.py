# driftd: compile
"""A channel that walks away from others that it used to track."""

from __future__ import annotations

import math
from typing import ClassVar, Final, final

from librt.vecs import vec
from mypy_extensions import i64

from models.arrays import floats
from models.signals.baseline.baseline import Baseline
from models.signals.baseline.history import DAYS, DAYS_AWAY, LAG
from models.signals.baseline.peer import Comparison, Peer
from models.signals.condition import Condition
from models.signals.drift.episode import Episode
from models.signals.drift.witnesses import Witness, accusers, long_term_accusers, witnesses_among
from models.signals.kinds import CALIBRATION, DRIFT_TERM, RELATION, Kind
from models.signals.sample import Sample
from models.units import DAY

# It keeps this many witnesses, each as its key, the four numbers of its expectation, and the latest gap.
WITNESSES: Final = 2
CELLS: Final = 6


@final
class Calibration(Episode):
    """While it holds, it judges by how things stood before, so that the drift is not learned."""

    SAVED_AS: ClassVar[str] = "calibration/2"
    KINDS: ClassVar[tuple[Kind, ...]] = (CALIBRATION, RELATION)
    SENTENCES: ClassVar[dict[str, str]] = {
        "calibration": "{name} averages {value}, but going by {peers}, which it used to track, it should be "
        "near {implied}. It is the one that moved; check its calibration",
        "parted": "{name} averages {value}, but going by {peers}, which it used to track, it should be "
        "near {implied}. One of the two may be drifting; it takes a third to tell which",
    }

    def __init__(self) -> None:
        super().__init__()
        self.blamed = False  # if not, there was only one witness, and it is a `relation`
        self.onset: i64 = 0  # a day's number
        self.kept: vec[float] = floats(WITNESSES * CELLS, math.nan)
        self.names: list[str] = []  # of the witnesses
        self.implied = math.nan
        self.allowed = math.nan

    def observe(self, sample: Sample, baseline: Baseline) -> bool:
        peers = sample.comparison
        assert peers is not None
        me, history = peers.me, baseline.history
        if self.holds:
            self._follow(sample, me, self._kept_among(peers))
            if self.blamed or not self.holds:
                return self.holds
        if not (me.usual.known and history.complete(DAYS_AWAY)):
            return self.holds
        if history.day < baseline.witness_from:  # so it goes by the offset that was accepted
            kept = self._kept_among(peers)
            self._judge(sample, me, kept, accusers(history, kept), DAYS_AWAY)
            return self.holds
        for group, vouched in ((peers.declared, True), (peers.siblings, False)):
            witnesses = witnesses_among(me, group, vouched, sample.rules.margin)
            against, days = accusers(history, witnesses), LAG
            if witnesses and not against:
                against, days = long_term_accusers(history, witnesses)
            if self._judge(sample, me, witnesses, against, days):
                break
        return self.holds

    def state(self, sample: Sample, baseline: Baseline) -> None:
        if self.holds:
            if self.blamed:
                condition = self.say(sample, "calibration", "calibration", True)
            else:
                condition = self.say(sample, "relation", "parted", False)
                condition.term = DRIFT_TERM
            condition.expecting(self.implied - self.allowed, self.implied + self.allowed)
            condition.noting("peers", self.names).measuring("implied", self.implied).drifting = True

    def accept(self, condition: Condition, baseline: Baseline) -> str:
        for at in range(0, len(self.kept), CELLS):
            self.kept[at + 1] += self.kept[at + 5]
        self.holds, baseline.witness_from = False, baseline.history.day + DAYS
        baseline.history.forget_months()
        return "Its present offset from the others is now normal. If it drifts on, that is reported."

    def _judge(
        self, sample: Sample, me: Peer, witnesses: list[Witness], against: list[Witness], days: int
    ) -> bool:
        blamed = len(against) > 1
        if not against or (not blamed and (len(witnesses) > 1 or self.holds)):
            return False
        self.blamed, self.onset, against = blamed, me.history.day - days, against[:WITNESSES]
        cells: list[float] = []
        for each in against:
            cells += [each.peer.key, each.own, each.theirs, each.slope, each.reach, 0.0]
        self.kept = vec[float](cells + [math.nan] * (WITNESSES * CELLS - len(cells)))
        self.begin(sample.time - DAYS_AWAY * DAY, self._measure(me, against))
        return True

    def _kept_among(self, peers: Comparison) -> list[Witness]:
        kept, others = self.kept, {peer.key: peer for peer in peers.declared + peers.siblings}
        return [
            Witness(others[kept[at]], kept[at + 1], kept[at + 2], kept[at + 3], kept[at + 4])
            for at in range(0, len(kept), CELLS)
            if kept[at] in others
        ]

    def _follow(self, sample: Sample, me: Peer, witnesses: list[Witness]) -> None:
        if not witnesses:
            self.holds, sample.ending = False, "unwatched"
        history = me.history
        witnesses = [each for each in witnesses if not math.isnan(each.gap(history, 0))]
        if witnesses:
            self.follow(self._measure(me, witnesses))
            if not self.holds:
                history.forget(1, history.day - self.onset)

    def _measure(self, me: Peer, witnesses: list[Witness]) -> float:
        """Note how things stand today, and return the departure that all the witnesses bear out."""
        history, first = me.history, witnesses[0]
        self.value, self.implied, self.allowed = (
            history.means[0],
            first.own + first.moved(0),
            first.allowed(0),
        )
        self.names = [
            each.peer.channel if each.peer.device == me.device else each.peer.path for each in witnesses
        ]
        for each in witnesses:
            for at in range(0, len(self.kept), CELLS):
                if self.kept[at] == each.peer.key:
                    self.kept[at + 5] = each.gap(history, 0)
        return min([abs(each.departure(history, 1)) for each in witnesses])
