# driftd: compile
"""Spells of values that the screen rejects."""

from __future__ import annotations

import math
from typing import ClassVar, Final, final

from mypy_extensions import i64

from models.signals.baseline.baseline import Baseline
from models.signals.condition import Condition
from models.signals.detector import EVERY_VALUE, Detector
from models.signals.kinds import INVALID, Kind
from models.signals.sample import Sample
from models.signals.screen import NOT_A_NUMBER, OUTSIDE_VALID, SENTINEL
from models.units import DAY, HOUR

SPELLS_TO_ALERT: Final = 2.0  # later spells of the same code are a habit
HABIT_FORGOTTEN: Final = 90 * DAY
TIMES_LONGEST_SPELL: Final = 3.0
SHORTEST_PATIENCE: Final = HOUR
LONGEST_PATIENCE: Final = DAY
GOOD_BETWEEN_SPELLS: Final[int] = INVALID.calm_readings
SECONDS_BETWEEN_SPELLS: Final[float] = INVALID.calm_seconds


@final
class Invalid(Detector):
    """A code from which the channel keeps recovering is how it marks a gap.

    That is only a notice, until a spell lasts far longer than those before it.
    """

    SAVED_AS: ClassVar[str] = "invalid/2"
    SEES: ClassVar[int] = EVERY_VALUE
    KINDS: ClassVar[tuple[Kind, ...]] = (INVALID,)
    SENTENCES: ClassVar[dict[str, str]] = {
        NOT_A_NUMBER: "{name} sent no usable number; the sensor is failing to take readings",
        SENTINEL: "{name} jumped to {value}, which is an error code; check the sensor and its wiring",
        OUTSIDE_VALID: "{name} read {value}, but the sensor measures only {expected}; check its wiring",
    }

    def __init__(self) -> None:
        self.problem = ""  # with the last value
        self.code = math.nan  # of the latest spells, as sent; infinite for what is not a number
        self.good: i64 = GOOD_BETWEEN_SPELLS  # values in a row, up to that many
        self.last = math.nan  # valid value, as sent
        self.spells = 0.0
        self.onset = 0.0
        self.ended = -math.inf  # when the latest run of bad values did
        self.longest = 0.0  # of the spells before this one
        self.accepted = False  # the run of this code that is under way

    def observe(self, sample: Sample, baseline: Baseline) -> bool:
        if sample.late:
            if sample.problem == OUTSIDE_VALID:
                _state(sample, OUTSIDE_VALID, sample.sent, True, sample.time).changes_in = 0.0
            return False
        if sample.problem:
            self._reject(sample)
        elif self.problem and not self.accepted and sample.sent == self.last and baseline.is_lively():
            pass  # the very value that it had before is a stale copy, and no recovery
        elif self.good < GOOD_BETWEEN_SPELLS:
            if not self.good:
                self.ended = sample.time
            self.good += 1
            self.problem, self.accepted = "", False
        if not sample.problem:
            self.last = sample.sent
        return bool(self.problem)

    def _reject(self, sample: Sample) -> None:
        time, code = sample.time, math.inf if sample.problem == NOT_A_NUMBER else sample.sent
        away = time - self.ended if self.good else 0.0
        begins = self.good == GOOD_BETWEEN_SPELLS or away > SECONDS_BETWEEN_SPELLS
        if sample.problem == OUTSIDE_VALID or code != self.code or away > HABIT_FORGOTTEN:
            self.code, self.spells, self.longest, self.accepted = code, 0.0, 0.0, False
        elif begins and self.spells and self.ended - self.onset < LONGEST_PATIENCE:  # longer was a fault
            self.longest = max(self.longest, self.ended - self.onset)
        if begins:
            self.spells, self.onset = self.spells + 1.0, time
        self.problem, self.good = sample.problem, 0

    def state(self, sample: Sample, baseline: Baseline) -> None:
        rules, x = sample.rules, self.code * sample.rules.scale
        allowed_since = self.problem == OUTSIDE_VALID and rules.valid_low <= x <= rules.valid_high
        last = self.last * rules.scale
        if not self.problem and (last < rules.valid_low or last > rules.valid_high):
            _state(sample, OUTSIDE_VALID, self.last, True, sample.time)  # `valid` has been narrowed since
        if not self.problem or self.accepted or allowed_since:
            return
        patience = min(max(TIMES_LONGEST_SPELL * self.longest, SHORTEST_PATIENCE), LONGEST_PATIENCE)
        left = self.onset + patience - sample.time
        alert = self.spells <= SPELLS_TO_ALERT or left < 0.0
        condition = _state(sample, self.problem, self.code, alert, self.onset)
        if not alert:
            condition.noting("times", int(self.spells)).changes_in = left

    def accept(self, condition: Condition, baseline: Baseline) -> str:
        if condition.cause != SENTINEL:
            return ""
        self.accepted, self.spells, self.longest = True, 0.0, 0.0
        return (
            "It is not reported while it stays at this code, though your limits apply to it. If it leaves "
            "and comes back, it is reported again."
        )


def _state(sample: Sample, problem: str, sent: float, alert: bool, onset: float) -> Condition:
    condition, rules = sample.state("invalid", problem, alert, onset), sample.rules
    condition.names, condition.value = (problem,), sent
    if problem == OUTSIDE_VALID:
        condition.expecting(rules.valid_low, rules.valid_high).value = sent * rules.scale
    return condition
