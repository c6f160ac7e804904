# driftd: compile
"""A slow move of a channel's daily mean, or of how much it varies within a day."""

from __future__ import annotations

import math
from typing import ClassVar, Final, final

from models.signals.baseline.history import DAYS, DAYS_AWAY, History, Usual, sustained
from models.signals.drift.episode import Episode
from models.signals.finding import Sample
from models.units import DAY

DEVIATIONS: Final = 3.0
SUDDEN_SHARE: Final = 0.8  # a move that made this much of its way in two days is a step
SPREAD_FACTOR: Final = 3.0
SPREAD_DAYS: Final = 7  # a whole week, so that no weekend or working week is a change


@final
class Level(Episode):
    SAVED_AS: ClassVar[str] = "level/1"

    def __init__(self) -> None:
        super().__init__()
        self.mean = 0.0  # what was usual when the incident was raised
        self.reach = 0.0

    def end_day(self, sample: Sample, history: History, usual: Usual) -> None:
        sample.value = history.means[0]
        if self.raised:
            departure = (sample.value - self.mean) / self.reach
            if cause := self.ending(departure, departure):
                sample.clear("level", cause)
        elif usual.known:
            reach = sample.rules.margin * DEVIATIONS * usual.deviation
            moved = math.nan
            for age in range(DAYS_AWAY):
                moved = sustained(moved, history.means[age] - usual.mean)
            if abs(moved) > reach and history.complete(DAYS_AWAY) and not _stepped(history, usual):
                self.begin()
                self.mean, self.reach = usual.mean, math.copysign(reach, moved)
                finding = sample.notice("level", "level", sample.time - DAYS_AWAY * DAY)
                finding.expecting(usual.mean - reach, usual.mean + reach).noting("usual", usual.mean)


def _stepped(history: History, usual: Usual) -> bool:
    """A step was reported as a shift when it happened. It can straddle two days, or a gap."""
    means = [mean for mean in history.means if not math.isnan(mean)]
    moved = sum(means[:3]) / 3 - usual.mean
    return any((means[age] - means[age + 2]) / moved > SUDDEN_SHARE for age in range(len(means) // 2))


@final
class Spread(Episode):
    SAVED_AS: ClassVar[str] = "spread/1"

    def __init__(self) -> None:
        super().__init__()
        self.usual = 0.0
        self.reach = 0.0  # the logarithm of the factor that raised the incident

    def end_day(self, sample: Sample, history: History, usual: Usual) -> None:
        sample.value = history.deviation(0)
        floor = history.resolution / 2  # what flickering between two neighbouring values gives
        if self.raised:
            departure = math.log(max(sample.value, floor) / self.usual) / self.reach
            if cause := self.ending(departure, departure):
                sample.clear("spread", cause)
            return
        if not (usual.known and 0.0 < floor < math.inf and history.complete(SPREAD_DAYS)):
            return
        factor = 1.0 + sample.rules.margin * (SPREAD_FACTOR - 1.0)
        lately = _deviations(history, 0, SPREAD_DAYS, floor)
        before = _deviations(history, usual.newest, DAYS, floor)
        quiet, lively = before[len(before) // 4], before[3 * len(before) // 4]
        if lately[0] > lively * factor:
            cause, self.usual, self.reach = "spread-wider", lively, math.log(factor)
        elif lately[-1] < quiet / factor:
            cause, self.usual, self.reach = "spread-narrower", quiet, -math.log(factor)
        else:
            return
        self.begin()
        finding = sample.notice("spread", cause, sample.time - SPREAD_DAYS * DAY)
        finding.expecting(quiet / factor, lively * factor).noting("usual", before[len(before) // 2])


def _deviations(history: History, first: int, end: int, floor: float) -> list[float]:
    seen = [history.deviation(age) for age in range(first, end)]
    return sorted([max(deviation, floor) for deviation in seen if not math.isnan(deviation)])
