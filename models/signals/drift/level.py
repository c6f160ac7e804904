# driftd: compile
"""A slow move of a channel's daily mean."""

from __future__ import annotations

import math
from typing import ClassVar, Final, final

from models.signals.baseline.baseline import Baseline
from models.signals.baseline.history import DAYS_AWAY, History, Usual, sustained
from models.signals.condition import Condition
from models.signals.drift.episode import Episode
from models.signals.kinds import LEVEL, Kind
from models.signals.sample import Sample
from models.units import DAY

DEVIATIONS: Final = 3.0
SUDDEN_SHARE: Final = 0.8  # a move that made this much of its way in two days is a step


@final
class Level(Episode):
    SAVED_AS: ClassVar[str] = "level/2"
    KINDS: ClassVar[tuple[Kind, ...]] = (LEVEL,)
    SENTENCES: ClassVar[dict[str, str]] = {
        "level": "{name} has crept to a daily average of {value}; it used to average {usual}. "
        "Either conditions have changed or the sensor is drifting",
    }

    def __init__(self) -> None:
        super().__init__()
        self.mean = 0.0  # what was usual when it began
        self.reach = 0.0
        self.accepted = math.nan  # a level that is normal too

    def observe(self, sample: Sample, baseline: Baseline) -> bool:
        assert sample.comparison is not None
        history, usual = baseline.history, sample.comparison.me.usual
        if math.isnan(history.means[0]):
            return self.holds
        self.value = history.means[0]
        if self.holds:
            self.follow((self.value - self.mean) / self.reach)
        elif usual.known:
            reach = sample.rules.margin * DEVIATIONS * usual.deviation
            moved = math.nan
            for age in range(DAYS_AWAY):
                moved = sustained(moved, history.means[age] - usual.mean)
            news = abs(moved) > reach and not abs(self.value - self.accepted) <= reach
            if news and history.complete(DAYS_AWAY) and not _stepped(history, usual):
                self.mean, self.reach = usual.mean, math.copysign(reach, moved)
                self.begin(sample.time - DAYS_AWAY * DAY, (self.value - self.mean) / self.reach)
        return self.holds

    def state(self, sample: Sample, baseline: Baseline) -> None:
        if self.holds:
            condition = self.say(sample, "level", "level", False).measuring("usual", self.mean)
            condition.expecting(self.mean - abs(self.reach), self.mean + abs(self.reach))

    def accept(self, condition: Condition, baseline: Baseline) -> str:
        self.holds, self.accepted = False, self.value
        return "This daily average is now normal. If it creeps on from here, that is reported."


def _stepped(history: History, usual: Usual) -> bool:
    """A step is a shift, not drift. It can straddle two days, or a gap."""
    means = [mean for mean in history.means if not math.isnan(mean)]
    moved = sum(means[:3]) / 3 - usual.mean
    return any((means[age] - means[age + 2]) / moved > SUDDEN_SHARE for age in range(len(means) // 2))
