# driftd: compile
"""Values outside what the owner allows."""

from __future__ import annotations

import math
from typing import ClassVar, Final, final

from models.signals.baseline.baseline import Baseline
from models.signals.condition import HIGH, LOW, Condition
from models.signals.detector import EVERY_VALUE, Detector
from models.signals.kinds import LIMIT, Kind
from models.signals.rules import Rules
from models.signals.sample import Sample

# An excess is slight below this share of the limits' width, or of a lone limit, within these deviations.
SLIGHT: Final = 0.1
LEAST_DEVIATIONS: Final = 4.0
MOST_DEVIATIONS: Final = 20.0


@final
class Limit(Detector):
    """It keeps values as they were sent, so that new limits apply to them without waiting for another."""

    SAVED_AS: ClassVar[str] = "limit/2"
    SEES: ClassVar[int] = EVERY_VALUE
    KINDS: ClassVar[tuple[Kind, ...]] = (LIMIT,)
    SENTENCES: ClassVar[dict[str, str]] = {"limit": "{name} is {value}; your limits allow {expected}"}

    def __init__(self) -> None:
        self.last = math.nan
        self.earlier = math.nan
        self.onset = 0.0

    def observe(self, sample: Sample, baseline: Baseline) -> bool:
        if sample.problem:
            return False
        excess = _excess(sample.sent, sample.rules)
        if sample.late:
            if excess:
                _state(sample, sample.sent, sample.time).changes_in = 0.0
            return False
        if not excess or excess * _excess(self.last, sample.rules) <= 0.0:
            self.onset = sample.time
        self.earlier, self.last = self.last, sample.sent
        return excess != 0.0

    def state(self, sample: Sample, baseline: Baseline) -> None:
        rules = sample.rules
        excess, before = _excess(self.last, rules), _excess(self.earlier, rules)
        if excess:
            # It takes two values to show that it has grown.
            size = min(abs(excess), abs(before)) if excess * before > 0.0 else abs(excess)
            _state(sample, self.last, self.onset).strength = max(1.0, size / _slight(rules, excess, baseline))


def _excess(sent: float, rules: Rules) -> float:
    """Negative below the limits, and 0 within them or for NaN."""
    x = sent * rules.scale
    return (
        x - rules.limit_high if x > rules.limit_high else x - rules.limit_low if x < rules.limit_low else 0.0
    )


def _slight(rules: Rules, excess: float, baseline: Baseline) -> float:
    width, limit = rules.limit_high - rules.limit_low, rules.limit_high if excess > 0.0 else rules.limit_low
    slight = SLIGHT * (width if width < math.inf else abs(limit))
    deviation = abs(baseline.profile.deviation * rules.scale / baseline.scale)
    if baseline.profile.warm and not baseline.signal.counter:
        slight = min(max(slight, LEAST_DEVIATIONS * deviation), MOST_DEVIATIONS * deviation)
    return slight or 1.0


def _state(sample: Sample, sent: float, onset: float) -> Condition:
    rules = sample.rules
    condition = sample.alert("limit", "limit", onset).expecting(rules.limit_low, rules.limit_high)
    condition.value = sent * rules.scale
    condition.aspect = HIGH if condition.value > rules.limit_high else LOW
    return condition
