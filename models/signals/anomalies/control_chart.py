# driftd: compile
"""A small lasting shift in a channel that is otherwise flat."""

from __future__ import annotations

import math
from typing import ClassVar, Final, final

from models.signals.baseline.baseline import Baseline
from models.signals.baseline.profile import Profile
from models.signals.condition import UNUSUAL, Condition
from models.signals.detector import Detector
from models.signals.kinds import SHIFT, Kind
from models.signals.sample import Sample

FAST_WEIGHT: Final = 0.25
BASELINE_READINGS: Final = 1000.0
READINGS_TO_LEARN: Final = 350.0
DEVIATIONS: Final = 2.5
WANDER: Final = 3.5
EVIDENCE: Final = 3.0  # readings at twice the bound, or more of them nearer to it
BACK_WITHIN: Final = 0.4  # of the bound
PRECEDENT_FADES: Final = 0.5  # relative to the profile's memory
WILD: Final = 8.0  # deviations of the noise
BRIEF: Final = 60.0  # readings
LASTING_PRECEDENT: Final = 0.1  # the share of a lasting shift that is learned


@final
class ControlChart(Detector):
    """Its bound widens with how much the channel wanders, so a wanderer is exempt."""

    SAVED_AS: ClassVar[str] = "steady/2"
    KINDS: ClassVar[tuple[Kind, ...]] = (SHIFT,)
    SENTENCES: ClassVar[dict[str, str]] = {
        "off-baseline": "{name} has moved to about {value} from a steady {before}; it normally holds within "
        "{expected}, so something about the process has changed",
    }

    def __init__(self) -> None:
        self.count = 0.0
        self.fast = 0.0
        self.centre = 0.0
        self.variance = 0.0
        self.bound = 0.0
        self.above = True  # the side of the centre that it is on, or that its excursion began on
        self.precedent = 0.0  # how far it has harmlessly gone on that side
        self.opposite = 0.0  # and on the other
        self.evidence = 0.0
        self.peak = 0.0
        self.onset = 0.0
        self.shifted = 0.0  # readings since it became certain
        self.level_age = 0.0  # as the profile last had it, which falls when the channel takes a new level

    def observe(self, sample: Sample, baseline: Baseline) -> bool:
        profile = baseline.profile
        if profile.level_age < self.level_age and profile.warm:
            self.count = self.variance = self.precedent = self.opposite = self.shifted = 0.0
        self.level_age = profile.level_age
        if not baseline.troubled:
            self._judge(profile, sample.rules.margin)
        else:  # something larger is wrong, and the excursion that was under way is part of it
            self.fast = profile.level
            self.shifted = self.evidence = self.peak = 0.0
        return self.shifted > 0.0

    def state(self, sample: Sample, baseline: Baseline) -> None:
        if self.shifted:
            condition = sample.notice("shift", "off-baseline", self.onset).measuring("before", self.centre)
            condition.expecting(self.centre - self.bound, self.centre + self.bound)
            condition.value, condition.doubt = self.fast, UNUSUAL

    def accept(self, condition: Condition, baseline: Baseline) -> str:
        self.centre = self.fast
        self._end_shift()
        return "Its present level is now the steady one."

    def _judge(self, profile: Profile, margin: float) -> None:
        if not self.count:
            self.fast = self.centre = profile.value
        if self.evidence and profile.zigzag > WILD * math.sqrt(profile.noise) + profile.resolution:
            # The last value was a spike, which is neither a shift nor a precedent for one.
            self.fast -= FAST_WEIGHT * math.copysign(profile.zigzag, profile.earlier_change)
            self.peak = min(self.peak, abs(self.fast - self.centre))
        self.fast += FAST_WEIGHT * (profile.value - self.fast)
        error = self.fast - self.centre
        size = abs(error)
        if self.shifted:
            self._follow(size)
            return
        if (
            self.count >= READINGS_TO_LEARN
            and profile.measured
            and profile.noise > 0.0
            and not profile.switches_off
        ):
            if not self.evidence:
                if self.above != (error > 0.0):
                    self.above, self.precedent, self.opposite = not self.above, self.opposite, self.precedent
                wander = 1.0 + WANDER * self.variance / profile.noise
                self.bound = margin * max(
                    DEVIATIONS * math.sqrt(self.variance * wander), profile.resolution * 0.5
                )
                self.onset = profile.time
            limit = max(self.bound, self.precedent)
            self.evidence = max(0.0, self.evidence + min(size / limit - 1.0, 1.0))
        else:
            self.evidence = 0.0
        if self.evidence:
            self.peak = max(self.peak, size)
            self.shifted = 1.0 if self.evidence > EVIDENCE else 0.0
            return
        kept = 1.0 - PRECEDENT_FADES * profile.fading
        self.precedent, self.opposite = max(self.peak, kept * self.precedent), kept * self.opposite
        self.peak = 0.0
        self.count += 1.0
        weight = 1.0 / min(self.count, BASELINE_READINGS)
        self.centre += weight * error
        self.variance += weight * (error * error - self.variance)

    def _follow(self, size: float) -> None:
        self.shifted += 1.0
        self.peak = max(self.peak, size)
        if size < max(BACK_WITHIN * self.bound, 0.1 * self.peak):
            self._end_shift()

    def _end_shift(self) -> None:
        # A brief excursion is normal once seen. A lasting one must recur several times.
        lasting = max(2.0 * self.precedent, LASTING_PRECEDENT * self.peak)
        self.precedent = max(self.precedent, self.peak if self.shifted < BRIEF else min(lasting, self.peak))
        self.shifted = self.evidence = self.peak = 0.0
