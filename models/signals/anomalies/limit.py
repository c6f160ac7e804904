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
from models.signals.screen import NOT_A_NUMBER

# An excess is slight below this share of the limits' width, or of a lone limit, within these deviations.
SLIGHT: Final = 0.1
LEAST_DEVIATIONS: Final = 4.0
MOST_DEVIATIONS: Final = 20.0
MOST_STRETCH: Final = 3.0  # of that share, since defrosts and open doors inflate the deviation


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
        self.inside = math.nan  # the last value before the onset
        self.rejected = math.nan  # the newest value, if the screen rejected it
        self.deviation = 0.0  # as sent, or 0 if unknown. It is that of the onset, since a fault inflates it

    def observe(self, sample: Sample, baseline: Baseline) -> bool:
        excess = _excess(sample.sent, sample.rules)
        if excess and sample.problem == NOT_A_NUMBER:
            excess = 0.0
        if sample.late:
            if excess and not sample.problem:
                _state(sample, sample.sent, sample.time).changes_in = 0.0
            return False
        self.rejected = sample.sent if excess and sample.problem else math.nan
        before = _excess(self.last, sample.rules)
        if sample.problem or (before and sample.sent == self.inside and baseline.is_lively()):
            return True  # the very value that it had before is a stale copy, and no recovery
        if not excess:
            self.inside = sample.sent
            self.onset = sample.time
        elif excess * before <= 0.0:
            self.onset = sample.time
            known = baseline.profile.warm and not baseline.signal.counter
            self.deviation = baseline.profile.deviation / baseline.scale if known else 0.0
        self.earlier, self.last = self.last, sample.sent
        return excess != 0.0

    def state(self, sample: Sample, baseline: Baseline) -> None:
        rules = sample.rules
        excess, before = _excess(self.last, rules), _excess(self.earlier, rules)
        if excess:
            # It takes two values to show that it has grown.
            size = min(abs(excess), abs(before)) if excess * before > 0.0 else abs(excess)
            slight = _slight(rules, excess, abs(self.deviation * rules.scale))
            condition = _state(sample, self.last, self.onset)
            condition.strength = max(1.0, size / slight)
            if not rules.valid_low <= condition.value <= rules.valid_high:  # which has been narrowed since
                condition.unless = "invalid"
        if _excess(self.rejected, rules):  # it counts if the owner takes it for a true value
            _state(sample, self.rejected, sample.time).unless = "invalid"


def _excess(sent: float, rules: Rules) -> float:
    """Negative below the limits, and 0 within them or for NaN."""
    x = sent * rules.scale
    return (
        x - rules.limit_high if x > rules.limit_high else x - rules.limit_low if x < rules.limit_low else 0.0
    )


def _slight(rules: Rules, excess: float, deviation: float) -> float:
    width, limit = rules.limit_high - rules.limit_low, rules.limit_high if excess > 0.0 else rules.limit_low
    slight = SLIGHT * (width if width < math.inf else abs(limit))
    if deviation:
        least = min(LEAST_DEVIATIONS * deviation, MOST_STRETCH * slight or math.inf)
        slight = min(max(slight, least), MOST_DEVIATIONS * deviation)
    return slight or 1.0


def _state(sample: Sample, sent: float, onset: float) -> Condition:
    rules = sample.rules
    condition = sample.alert("limit", "limit", onset).expecting(rules.limit_low, rules.limit_high)
    condition.value = sent * rules.scale
    condition.aspect = HIGH if condition.value > rules.limit_high else LOW
    return condition
