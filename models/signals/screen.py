# driftd: compile
"""Tells values that are not measurements, before anything learns from them."""

from __future__ import annotations

import math
from typing import Final

from models.signals.baseline.baseline import Baseline
from models.signals.rules import Rules

NOT_A_NUMBER: Final = "not-a-number"
OUTSIDE_VALID: Final = "outside-valid"
SENTINEL: Final = "sentinel"

LARGEST: Final = 1e30  # beyond any measurement, and small enough that sums of squares stay finite
TIMES_LARGEST_CHANGE: Final = 3.0
POWER_ON: Final = 85.0  # what a DS18B20 (-55 to 125) reads after a brown-out, and also an everyday value
NO_PROBE: Final = 999.0  # what a Shelly sends for a lost probe, and also an everyday pressure or power
HOTTEST_PROBE: Final = 257.0  # Fahrenheit

_INTEGER_LIMITS: Final = (-(2**15), 2**15 - 1, 2**16 - 1, -(2**31), 2**31 - 1, 2**32 - 1)
SENTINELS: Final = frozenset(
    [-127.0, -196.6, -200.0, -999.0, -999.9, -9999.0, 9999.0, -99999.0]  # -196.6 is -127 in Fahrenheit
    + [limit / scale for limit in _INTEGER_LIMITS for scale in (1, 10, 100)]
)


def problem_with(sent: float, rules: Rules, baseline: Baseline) -> str:
    """Empty for a measurement."""
    x = sent * rules.scale
    if math.isnan(x) or abs(x) > LARGEST:
        return NOT_A_NUMBER
    if x < rules.valid_low or x > rules.valid_high:
        return OUTSIDE_VALID
    if rules.probe and sent == NO_PROBE:
        return SENTINEL
    return SENTINEL if _is_sentinel(sent, x, rules.scale, baseline) else ""


def _is_sentinel(sent: float, x: float, scale: float, baseline: Baseline) -> bool:
    """A sentinel counts only when the channel jumped to it, since it may also be a real value."""
    signal = baseline.signal
    if not signal.count:
        return sent in SENTINELS
    gain = scale / baseline.scale
    low, high = min(gain * signal.low, gain * signal.high), max(gain * signal.low, gain * signal.high)
    jump, largest_change = abs(x - gain * signal.value), abs(gain) * signal.largest_change
    if x == POWER_ON:
        thermometer = low >= -55.0 and high <= 125.0 and not signal.switches_off()
        least = 20.0 if signal.measured() else 40.0  # a setting may simply have been changed
        return thermometer and jump > max(least, 1.2 * largest_change)
    if sent == NO_PROBE:
        return max(-low, high) <= HOTTEST_PROBE * abs(scale) and signal.low != 0.0  # where a load rests
    foreign = x < 2.0 * low - high or x > 2.0 * high - low or x < 0.0 <= low
    return (foreign or jump > TIMES_LARGEST_CHANGE * largest_change) and (sent in SENTINELS or x in SENTINELS)
