# driftd: compile
"""Far more jitter than usual."""

from __future__ import annotations

from typing import ClassVar, Final, final

from mypy_extensions import i64

from models.signals.baseline.profile import Profile
from models.signals.baseline.signal_type import SignalType
from models.signals.detector import BROKEN, SOUND, Detector
from models.signals.finding import Sample
from models.units import DAY

WEIGHT: Final = 1.0 / 32.0
TIMES_PEAK: Final = 2.0
SMALLEST: Final = 0.05  # deviations: less jitter than this does no harm
CAP: Final = 3.0  # limits, so that a few spikes are not jitter
READINGS_OVER: Final = 15.0
BLOCK: Final = 100.0  # readings; the peak is learned one or two blocks late
PEAK_FADES: Final = 0.25
ACCEPTED_AFTER: Final = 14 * DAY


@final
class Noisy(Detector):
    """Averages the zigzag, which steps and ramps do not have, and compares it with its own peak."""

    SAVED_AS: ClassVar[str] = "noisy/1"
    KINDS: ClassVar[dict[str, str]] = {"noisy": "failure"}
    SENTENCES: ClassVar[dict[str, str]] = {
        "noisy": "{name} has been jumping about by {jitter} or more between readings for {lasted}; until now "
        "{usual_jitter} was the most. Check for a loose wire, a weak supply or interference",
    }

    def __init__(self) -> None:
        self.jitter = 0.0
        self.peak = 0.0
        self.block_peak = 0.0
        self.last_block_peak = 0.0
        self.in_block = 0.0
        self.over = 0.0
        self.onset = 0.0
        self.raised = False

    def observe(self, sample: Sample, profile: Profile, nature: SignalType) -> i64:
        if not nature.counter:
            self._judge(sample, profile)
        return BROKEN if self.raised else SOUND

    def _judge(self, sample: Sample, profile: Profile) -> None:
        least = max(SMALLEST * profile.youth * profile.deviation, 0.75 * profile.resolution)
        limit = sample.rules.margin * max(TIMES_PEAK * self.peak, least)
        judging = profile.warm or profile.early
        zigzag = min(profile.zigzag, CAP * limit) if judging else profile.zigzag
        self.jitter += WEIGHT * (zigzag - self.jitter)
        if self.raised:
            if self.jitter < 0.5 * limit:
                self._end(sample, "recovered")
            elif sample.time - self.onset > min(ACCEPTED_AFTER, profile.age):
                self.peak = self.jitter
                self._end(sample, "accepted")
            return
        if self.jitter <= limit or not judging:
            self.over, self.onset = 0.0, sample.time
        elif zigzag > 0.5 * limit:
            self.over += 1.0
        if self.over >= READINGS_OVER:
            self.raised = True
            # What switches on and off is as erratic as the clouds or people that drive it.
            say = sample.notice if profile.switches_off or profile.early else sample.alert
            say("noisy", "noisy", self.onset).noting("usual_jitter", self.peak).noting("jitter", self.jitter)
        self.block_peak = max(self.block_peak, self.jitter)
        self.peak *= 1.0 - PEAK_FADES * profile.fading
        self.in_block += 1.0
        if self.in_block >= BLOCK or not judging:
            self.peak = max(self.peak, self.last_block_peak)
            self.last_block_peak, self.block_peak, self.in_block = self.block_peak, 0.0, 0.0

    def accept(self) -> None:
        # What was measured is capped, so the true jitter may be far more. The peak soon catches up.
        self.peak = max(self.peak, CAP * self.jitter)
        self.raised, self.over = False, 0.0

    def _end(self, sample: Sample, cause: str) -> None:
        self.raised = False
        self.peak *= 1.25  # so that what keeps coming back is learned in the end
        self.block_peak = self.last_block_peak = self.over = 0.0
        sample.clear("noisy", cause)
