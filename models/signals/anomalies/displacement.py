# driftd: compile
"""The one incident for a channel whose level is wrong: `shift` or `extreme`."""

from __future__ import annotations

from typing import ClassVar, Final, final

from mypy_extensions import i64

from models.signals.anomalies.control_chart import LONGEST_SHIFT, ControlChart
from models.signals.anomalies.runaway import Runaway
from models.signals.baseline.profile import Profile
from models.signals.baseline.signal_type import SignalType
from models.signals.detector import ASTRAY, SETTLED, SOUND, Detector
from models.signals.finding import Sample
from models.units import DAY

ACCEPTED_AFTER: Final = 3 * DAY


@final
class Displacement(Detector):
    """A steady channel's shift is a notice, and a runaway an alert. The incident keeps its first kind."""

    SAVED_AS: ClassVar[str] = "displacement/1"
    KINDS: ClassVar[dict[str, str]] = {"shift": "anomaly", "extreme": "anomaly"}
    SENTENCES: ClassVar[dict[str, str]] = {
        "off-baseline": "{name} has moved to {value} from a steady {before}; it normally holds within "
        "{expected}, so something about the process has changed",
        "step": "{name} stepped from {before} to {value} and has stayed outside its usual {expected} for "
        "{lasted}; check the equipment, and whether the sensor was moved",
        "runaway": "{name} has reached {value}, far outside its usual {expected}, and has stayed out for "
        "{lasted}; check the equipment, and the sensor's battery",
    }
    KNOWS_LEVEL: ClassVar[bool] = True

    def __init__(self) -> None:
        self.steady = ControlChart()
        self.runaway = Runaway()
        self.kind = ""
        self.alerted = False

    def observe(self, sample: Sample, profile: Profile, nature: SignalType) -> i64:
        steady, runaway = self.steady, self.runaway
        runaway.observe(profile, sample.rules.margin)
        outlasted = steady.shifted >= LONGEST_SHIFT
        if not self.alerted:
            steady.observe(profile, sample.rules.margin)
        if runaway.away:
            if not self.alerted:
                self._alert(sample)
        elif steady.shifted and not self.alerted:
            if not self.kind:
                self.kind = "shift"
                finding = sample.notice("shift", "off-baseline", steady.onset).noting(
                    "before", steady.baseline
                )
                finding.expecting(steady.baseline - steady.bound, steady.baseline + steady.bound)
        elif self.kind:
            sample.clear(self.kind, "accepted" if outlasted and not self.alerted else "recovered")
            if self.alerted:
                steady.resume(profile)
            self.kind, self.alerted = "", False
        if self.alerted:
            return SETTLED if sample.time - runaway.onset > ACCEPTED_AFTER else ASTRAY
        if self.kind:
            sample.calm = 0.0
        return SOUND

    def _alert(self, sample: Sample) -> None:
        runaway = self.runaway
        self.kind = self.kind or ("shift" if runaway.jump else "extreme")
        self.alerted = True
        finding = sample.alert(self.kind, "step" if runaway.jump else "runaway", runaway.onset)
        finding.expecting(runaway.low, runaway.high)
        if runaway.jump:
            finding.noting("before", runaway.before)
