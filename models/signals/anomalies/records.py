# driftd: compile
"""Single notices for what a channel has not done before: `spike`, `shift`, `extreme` and `pattern`."""

from __future__ import annotations

import math
from typing import ClassVar, Final, final

from mypy_extensions import i64

from models.signals.anomalies.daily_cycle import DailyCycle
from models.signals.anomalies.envelope import Envelope
from models.signals.anomalies.glitch import Glitch
from models.signals.anomalies.visited_values import VisitedValues
from models.signals.baseline.profile import Profile
from models.signals.baseline.signal_type import SignalType
from models.signals.detector import SOUND, Detector
from models.signals.finding import Sample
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

ACTIVITY_WEIGHT: Final = 1.0 / 64.0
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

    SAVED_AS: ClassVar[str] = "novelty/1"
    KINDS: ClassVar[dict[str, str]] = dict.fromkeys(("spike", "shift", "extreme", "pattern"), "anomaly")
    SENTENCES: ClassVar[dict[str, str]] = {
        "spike": "{name} leapt from {before} to {value} and came straight back; it normally stays "
        "within {expected}. One spike is usually interference, but more suggest a bad contact",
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
    KNOWS_LEVEL: ClassVar[bool] = True

    def __init__(self) -> None:
        self.values = Envelope()
        self.levels = Envelope()
        self.zigzags = Envelope()
        self.activities = Envelope()
        self.departures = Envelope()
        self.cycle = DailyCycle()
        self.familiar = VisitedValues()
        self.glitch = Glitch()
        self.strength = 0.0  # of the last reading's glitch
        self.cause = ""  # of the notice that is waiting
        self.pause = 0.0
        self.recent_notices = 0.0
        self.activity = 0.0  # the recent size of a change
        self.off_cycle_at = -DAY

    def accept(self) -> None:
        for envelope in (self.values, self.levels, self.zigzags, self.activities, self.departures):
            envelope.accept()

    def observe(self, sample: Sample, profile: Profile, nature: SignalType) -> i64:
        if nature.angle:  # a direction has no extremes
            return SOUND
        margin = sample.rules.margin * (1.0 + YOUTH * (profile.youth - 1.0))
        self.recent_notices *= 1.0 - profile.gap / NOTICES_FADE
        margin *= 1.0 + TIRING * max(0.0, self.recent_notices - 1.0)
        cause = self.cause
        if not cause and self.strength > SIBLING_STRENGTH:
            cause = "glitch" if sample.time - sample.disturbed_at <= SIBLING_READINGS * profile.gap else ""
        zigzag = profile.zigzag
        record = profile.early and zigzag > sample.rules.margin * FIRST_DAY_SPIKE * self.zigzags.high
        record = self.zigzags.broken_by(zigzag, ZIGZAG_MARGIN * margin, 0.0, profile) or record
        if record and zigzag > SPIKE_DEVIATIONS * profile.deviation + profile.resolution:
            cause = "spike"
        self.pause -= 1.0
        if cause and self.pause <= 0.0 and sample.calm + 1.0 >= PAUSE:
            self.pause = PAUSE
            self.recent_notices += 1.0
            undone = zigzag > 0.5 * abs(profile.earlier_change) and cause not in AVERAGED
            self._tell(sample, profile, "spike" if undone else cause)
        self.cause = self._look(sample, profile, margin)
        if self.cause:
            sample.disturbed_at = sample.time
        return SOUND

    def _look(self, sample: Sample, profile: Profile, margin: float) -> str:
        """Every test learns from the reading. The last to object names it."""
        x, step, roughness = profile.value, profile.resolution, profile.roughness()
        smooth = SMOOTH_MARGIN * max(0.0, 1.0 - roughness / SMOOTH_BELOW)
        self.strength = 0.0 if profile.switches_off else self.glitch.strength(profile) / sample.rules.margin
        cause = "glitch" if self.strength > 1.0 else ""
        if self.familiar.is_new(x, profile) and roughness > JUMPY_ABOVE and abs(profile.change) > 2.0 * step:
            cause = "unfamiliar"
        self.cycle.observe(profile, sample.second_of_day)
        off_cycle = self.departures.broken_by(
            self.cycle.departure, (CYCLE_MARGIN + smooth) * margin, 0.0, profile
        )
        if off_cycle and sample.clock_steady and profile.age > DAYS_FOR_A_CYCLE * DAY:
            if sample.time - self.off_cycle_at > 0.5 * DAY:  # one odd day is one notice
                cause = "off-cycle"
            self.off_cycle_at = sample.time
        self.activity += ACTIVITY_WEIGHT * (abs(profile.change) - self.activity)
        if self.activities.broken_by(
            math.sqrt(self.activity), (ACTIVITY_MARGIN + smooth) * margin, 0.0, profile
        ):
            cause = "restless"
        if self.levels.broken_by(profile.level, (LEVEL_MARGIN + smooth) * margin, 0.5 * step, profile):
            cause = "record-level"
        if self.values.broken_by(x, (VALUE_MARGIN + smooth) * margin, 1.5 * step, profile):
            cause = "record"
        return cause

    def _tell(self, sample: Sample, profile: Profile, cause: str) -> None:
        finding = sample.once(KIND_OF.get(cause, cause), cause, sample.time - profile.gap)
        finding.value = profile.value - profile.change
        finding.noting("before", finding.value - profile.earlier_change)
        if cause == "off-cycle":
            finding.expecting(*self.cycle.usual(profile))
        elif cause == "restless":
            low, high = self.activities.low, self.activities.high
            finding.expecting(low * low, high * high).value = self.activity
        elif cause == "record-level":
            finding.expecting(self.levels.low, self.levels.high).value = profile.level
        else:
            finding.expecting(self.values.low, self.values.high)
