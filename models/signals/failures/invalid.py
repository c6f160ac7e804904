# driftd: compile
"""Values that are not measurements, screened out before anything learns from them."""

from __future__ import annotations

import math
from typing import ClassVar, Final, final

from mypy_extensions import i64

from models.model import Model
from models.signals.baseline.signal_type import SignalType
from models.signals.finding import Sample
from models.units import DAY, HOUR

LARGEST: Final = 1e30  # beyond any measurement, and small enough that sums of squares stay finite
TIMES_LARGEST_CHANGE: Final = 3.0
GOOD_TO_CLEAR: Final = 10
POWER_ON: Final = 85.0  # what a DS18B20 (-55 to 125) reads after a brown-out, and also an everyday value
SPELLS_TO_ALERT: Final = 2.0  # later spells of the same code are a habit
HABIT_FORGOTTEN: Final = 90 * DAY
TIMES_LONGEST_SPELL: Final = 3.0
SHORTEST_PATIENCE: Final = HOUR
LONGEST_PATIENCE: Final = 7 * DAY

_INTEGER_LIMITS: Final = (-(2**15), 2**15 - 1, 2**16 - 1, -(2**31), 2**31 - 1, 2**32 - 1)
SENTINELS: Final = frozenset(
    [-127.0, -196.6, -200.0, -999.0, -999.9, -9999.0, 9999.0, -99999.0]  # -196.6 is -127 in Fahrenheit
    + [limit / scale for limit in _INTEGER_LIMITS for scale in (1, 10, 100)]
)


@final
class Invalid(Model):
    """A sentinel counts only when the channel jumped to it, since it may also be a real value.

    A code from which the channel keeps recovering is how it marks a gap. That is only a notice, until a
    spell lasts far longer than those before it.
    """

    SAVED_AS: ClassVar[str] = "invalid/1"

    def __init__(self) -> None:
        self.good_needed: i64 = 0
        self.real = math.nan  # an error code that the owner says is a true value here
        self.code = math.nan  # of the latest spells; infinite for what is not a number
        self.spells = 0.0
        self.onset = 0.0
        self.seen_at = 0.0
        self.longest = 0.0  # of the spells that have ended
        self.alerted = False

    def rejected_last(self) -> bool:
        return self.good_needed == GOOD_TO_CLEAR

    def accepts(self, sample: Sample, nature: SignalType) -> bool:
        """`sample` holds the value as sent, and on return the value scaled."""
        sent, rules = sample.value, sample.rules
        x = sample.value = sent * rules.scale
        if math.isnan(x) or abs(x) > LARGEST:
            cause = "not-a-number"
        elif x < rules.valid_low or x > rules.valid_high:
            cause = "outside-valid"
        elif _is_sentinel(sent, x, nature) and sent != self.real:
            cause = "sentinel"
            sample.value = sent
        else:
            if self.good_needed:
                self.good_needed -= 1
                if not self.good_needed:
                    self.longest = max(self.longest, self.seen_at - self.onset)
                    sample.clear("invalid")
            return True
        self._reject(sample, cause)
        return False

    def _reject(self, sample: Sample, cause: str) -> None:
        time, begins = sample.time, not self.good_needed
        code = math.inf if cause == "not-a-number" else sample.value
        if cause == "outside-valid" or code != self.code or time - self.seen_at > HABIT_FORGOTTEN:
            self.code, self.spells, self.longest = code, 0.0, 0.0
        if begins:
            self.spells += 1.0
            self.onset, self.alerted = time, False
        self.seen_at, self.good_needed = time, GOOD_TO_CLEAR
        if self.alerted:
            return
        patience = min(max(TIMES_LONGEST_SPELL * self.longest, SHORTEST_PATIENCE), LONGEST_PATIENCE)
        if self.spells <= SPELLS_TO_ALERT or time - self.onset > patience:
            self.alerted = True
            finding = sample.alert("invalid", cause, self.onset)
            if cause == "outside-valid":
                finding.expecting(sample.rules.valid_low, sample.rules.valid_high)
        elif begins:
            sample.notice("invalid", cause, time).noting("times", int(self.spells))


def _is_sentinel(sent: float, x: float, nature: SignalType) -> bool:
    if not nature.count:
        return sent in SENTINELS
    jump, width = abs(x - nature.value), nature.high - nature.low
    if x == POWER_ON:
        thermometer = nature.low >= -55.0 and nature.high <= 125.0 and not nature.switches_off()
        least = 20.0 if nature.measured() else 40.0  # a setting may simply have been changed
        return thermometer and jump > max(least, 1.2 * nature.largest_change)
    foreign = x < nature.low - width or x > nature.high + width or x < 0.0 <= nature.low
    return (foreign or jump > TIMES_LARGEST_CHANGE * nature.largest_change) and (
        sent in SENTINELS or x in SENTINELS
    )
