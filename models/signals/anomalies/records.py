# driftd: compile
"""Single notices for what a channel has not done before: `spike`, `shift`, `extreme` and `pattern`."""

from __future__ import annotations

import math
from typing import ClassVar, Final, final

from models.signals.anomalies.daily_cycle import DailyCycle
from models.signals.anomalies.envelope import Envelope
from models.signals.anomalies.glitch import Glitch
from models.signals.anomalies.visited_values import VisitedValues
from models.signals.baseline.baseline import Baseline
from models.signals.baseline.profile import WARM_SECONDS, Profile, youth_at
from models.signals.detector import Detector
from models.signals.kinds import EXTREME, PATTERN, SHIFT, SPIKE, Kind
from models.signals.sample import Sample
from models.units import DAY

# By how much of its envelope's width each statistic must beat its record.
VALUE_MARGIN: Final = 0.05
LEVEL_MARGIN: Final = 0.05
CYCLE_MARGIN: Final = 0.05
ACTIVITY_MARGIN: Final = 0.03
ZIGZAG_MARGIN: Final = 0.5
# A smooth channel follows the weather and sets records all the time, so it needs more.
SMOOTH_MARGIN: Final = 0.5
SMOOTH_BELOW: Final = 0.03
JUMPY_ABOVE: Final = 0.1
YOUTH: Final = 2.0  # records fall easily in the first days, so these margins start wider still

FIRST_DAY_SPIKE: Final = 3.0  # times the record
SPIKE_DEVIATIONS: Final = 2.0
DAYS_FOR_A_CYCLE: Final = 3.0
PAUSE: Final = 60.0  # readings after a notice, or after a fault that explains them
# A trend sets a record every day, so margins widen while notices come thick and fast.
TIRING: Final = 5.0
NOTICES_FADE: Final = 3 * DAY
# Sensors on one device are disturbed together, so a sibling's trouble lowers the bar for a glitch.
SIBLING_STRENGTH: Final = 0.25
SIBLING_READINGS: Final = 4.0

AVERAGED: Final = ("record-level", "off-cycle", "restless")
LEAPS: Final = ("spike", "glitch", "unfamiliar")  # odd even within the usual range
KIND_OF: Final = {
    "glitch": "shift",
    "restless": "pattern",
    "record": "extreme",
    "record-level": "extreme",
    "off-cycle": "pattern",
    "unfamiliar": "pattern",
}


@final
class Records(Detector):
    """A notice waits for one more reading, which shows whether it was a spike."""

    SAVED_AS: ClassVar[str] = "novelty/2"
    KINDS: ClassVar[tuple[Kind, ...]] = (SPIKE, SHIFT, EXTREME, PATTERN)
    SENTENCES: ClassVar[dict[str, str]] = {
        "spike": "{name} leapt from {before} to {value} and came straight back. One spike is usually "
        "interference, but more suggest a bad contact",
        "glitch": "{name} moved abruptly from {before} to {value}, though it normally changes smoothly; "
        "something may have disturbed the sensor",
        "record": "{name} reached {value}, outside the {expected} of recent weeks; "
        "worth a look if unexpected",
        "record-level": "{name} is averaging {value}, outside the {expected} of recent weeks; "
        "worth a look if unexpected",
        "off-cycle": "{name} is {value}, but at this time of day it is normally {expected}; "
        "check schedules and timers",
        "unfamiliar": "{name} jumped from {before} to {value}, unlike any value of the past week; "
        "it may be running in a new way",
        "restless": "{name} is changing by about {value} between readings, where {expected} is normal; "
        "its load or its control may have changed",
    }

    def __init__(self) -> None:
        self._forget_level()
        self.zigzags = Envelope()
        self.activities = Envelope()
        self.glitch = Glitch()
        self.strength = 0.0  # of the last reading's glitch
        self.cause = ""  # of the notice that is waiting
        self.pause = 0.0
        self.recent_notices = 0.0
        self.off_cycle_at = -DAY

    def _forget_level(self) -> None:
        self.values = Envelope()
        self.levels = Envelope()
        self.departures = Envelope()
        self.cycle = DailyCycle()
        self.visited = VisitedValues()
        self.level_age = 0.0  # as the profile last had it, which falls when the channel takes a new level

    def expects(self) -> tuple[float, float]:
        return self.values.low, self.values.high

    def confirm(self) -> None:
        for envelope in (self.values, self.levels, self.zigzags, self.activities, self.departures):
            envelope.confirm()

    def observe(self, sample: Sample, baseline: Baseline) -> bool:
        profile = baseline.profile
        if baseline.signal.angle or not baseline.learning():  # a direction has no extremes
            return False
        if profile.level_age < self.level_age and profile.warm:
            self._forget_level()
        self.level_age = profile.level_age
        margin = sample.rules.margin * (1.0 + YOUTH * (youth_at(self.level_age) - 1.0))
        self.recent_notices *= 1.0 - profile.gap / NOTICES_FADE
        margin *= 1.0 + TIRING * max(0.0, self.recent_notices - 1.0)
        cause = self.cause
        if not cause and self.strength > SIBLING_STRENGTH:
            cause = "glitch" if sample.time - sample.disturbed_at <= SIBLING_READINGS * profile.gap else ""
        zigzag = profile.zigzag
        record = profile.early and zigzag > sample.rules.margin * FIRST_DAY_SPIKE * self.zigzags.high
        record = self.zigzags.broken_by(zigzag, ZIGZAG_MARGIN * margin, 0.0, profile, profile.warm) or record
        if record and zigzag > SPIKE_DEVIATIONS * profile.deviation + profile.resolution:
            cause = "spike"
        self.pause -= 1.0
        if cause and self.pause <= 0.0 and baseline.calm + 1.0 >= PAUSE:
            self.pause = PAUSE
            self.recent_notices += 1.0
            undone = zigzag > 0.5 * abs(profile.earlier_change) and cause not in AVERAGED
            self._tell(sample, profile, "spike" if undone else cause)
        self.cause = self._look_at_change(sample, profile)
        if not baseline.troubled:  # or its records would be of a level that is not its own
            self.cause = self._look(sample, profile, margin) or self.cause
        if self.cause:
            sample.disturbed_at = sample.time
        return False

    def _look_at_change(self, sample: Sample, profile: Profile) -> str:
        self.strength = 0.0 if profile.switches_off else self.glitch.strength(profile) / sample.rules.margin
        return "glitch" if self.strength > 1.0 else ""

    def _look(self, sample: Sample, profile: Profile, margin: float) -> str:
        """Every test learns from the reading. The last to object names it."""
        x, step, roughness = profile.value, profile.resolution, profile.roughness()
        ready = profile.warm and self.level_age >= WARM_SECONDS
        smooth = SMOOTH_MARGIN * max(0.0, 1.0 - roughness / SMOOTH_BELOW)
        cause = ""
        new = self.visited.is_new(x, profile)
        if new and ready and roughness > JUMPY_ABOVE and abs(profile.change) > 2.0 * step:
            cause = "unfamiliar"
        self.cycle.observe(profile, sample.second_of_day)
        off_cycle = self.departures.broken_by(
            self.cycle.departure, (CYCLE_MARGIN + smooth) * margin, 0.0, profile, ready
        )
        if off_cycle and sample.clock_steady and self.level_age > DAYS_FOR_A_CYCLE * DAY:
            if sample.time - self.off_cycle_at > 0.5 * DAY:  # one odd day is one notice
                cause = "off-cycle"
            self.off_cycle_at = sample.time
        if self.activities.broken_by(
            math.sqrt(profile.activity), (ACTIVITY_MARGIN + smooth) * margin, 0.0, profile, ready
        ):
            cause = "restless"
        if self.levels.broken_by(profile.level, (LEVEL_MARGIN + smooth) * margin, 0.5 * step, profile, ready):
            cause = "record-level"
        if self.values.broken_by(x, (VALUE_MARGIN + smooth) * margin, 1.5 * step, profile, ready):
            cause = "record"
        return cause

    def _tell(self, sample: Sample, profile: Profile, cause: str) -> None:
        condition = sample.once(KIND_OF.get(cause, cause), cause, sample.time - profile.gap)
        condition.value = profile.value - profile.change
        condition.measuring("before", condition.value - profile.earlier_change)
        if cause == "off-cycle":
            condition.expecting(*self.cycle.usual(profile))
        elif cause == "restless":
            low, high = self.activities.low, self.activities.high
            condition.expecting(low * low, high * high).value = profile.activity
        elif cause == "record-level":
            condition.expecting(self.levels.low, self.levels.high).value = profile.level
        else:
            condition.expecting(self.values.low, self.values.high)
        is_over = cause not in LEAPS and condition.is_as_expected()
        # A steady counter's rate differs only in its last bits.
        is_rounding = all(math.isclose(condition.value, end) for end in (condition.low, condition.high))
        if is_over or is_rounding:
            sample.conditions.pop()
