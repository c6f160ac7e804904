# driftd: compile
"""A lasting change in how much a channel varies within a day."""

from __future__ import annotations

import math
from typing import ClassVar, Final, final

from models.signals.baseline.baseline import Baseline
from models.signals.baseline.history import DAYS, History, Usual
from models.signals.condition import Condition
from models.signals.drift.episode import Episode
from models.signals.kinds import SPREAD, Kind
from models.signals.sample import Sample
from models.units import DAY

FACTOR: Final = 3.0
SPREAD_DAYS: Final = 7  # a whole week, so that no weekend or working week is a change


@final
class Spread(Episode):
    SAVED_AS: ClassVar[str] = "spread/2"
    KINDS: ClassVar[tuple[Kind, ...]] = (SPREAD,)
    SENTENCES: ClassVar[dict[str, str]] = {
        "spread-wider": "{name} has varied by about {value} within a day for {lasted}; {usual} is usual. "
        "Its control may be hunting, or the sensor may have come loose",
        "spread-narrower": "{name} has varied by only about {value} within a day for {lasted}; {usual} is "
        "usual. The sensor may be covered or clogged, or what it measures may be idle",
    }

    def __init__(self) -> None:
        super().__init__()
        # A day's deviation, as it was when this began.
        self.quiet = 0.0
        self.usual = 0.0
        self.lively = 0.0
        self.reach = 0.0  # the logarithm of the factor that began it
        self.accepted = math.nan  # a deviation that is normal too

    def observe(self, sample: Sample, baseline: Baseline) -> bool:
        assert sample.comparison is not None
        history, usual = baseline.history, sample.comparison.me.usual
        if math.isnan(history.means[0]):
            return self.holds
        floor = history.resolution / 2  # what flickering between two neighbouring values gives
        self.value = max(history.deviation(0), floor)
        if self.holds:
            self.follow(self._departure())
        elif usual.known and 0.0 < floor < math.inf and history.complete(SPREAD_DAYS):
            self._judge(sample, history, usual, floor)
        return self.holds

    def state(self, sample: Sample, baseline: Baseline) -> None:
        if self.holds:
            cause, factor = (
                "spread-wider" if self.reach > 0.0 else "spread-narrower",
                math.exp(abs(self.reach)),
            )
            condition = self.say(sample, "spread", cause, False).measuring("usual", self.usual)
            condition.expecting(self.quiet / factor, self.lively * factor)

    def accept(self, condition: Condition, baseline: Baseline) -> str:
        self.holds, self.accepted = False, self.value
        return "This much variation in a day is now normal. A further change is reported."

    def _judge(self, sample: Sample, history: History, usual: Usual, floor: float) -> None:
        factor = 1.0 + sample.rules.margin * (FACTOR - 1.0)
        lately = _deviations(history, 0, SPREAD_DAYS, floor)
        before = _deviations(history, usual.newest, DAYS, floor)
        quiet, lively = before[len(before) // 4], before[3 * len(before) // 4]
        wider = lately[0] > lively * factor and not lately[0] <= self.accepted * factor
        if wider or (lately[-1] < quiet / factor and not lately[-1] >= self.accepted / factor):
            self.quiet, self.usual, self.lively = quiet, before[len(before) // 2], lively
            self.reach = math.log(factor) if wider else -math.log(factor)
            self.begin(sample.time - SPREAD_DAYS * DAY, self._departure())

    def _departure(self) -> float:
        return math.log(self.value / (self.lively if self.reach > 0.0 else self.quiet)) / self.reach


def _deviations(history: History, first: int, end: int, floor: float) -> list[float]:
    seen = [history.deviation(age) for age in range(first, end)]
    return sorted([max(deviation, floor) for deviation in seen if not math.isnan(deviation)])
