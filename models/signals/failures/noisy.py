# driftd: compile
"""Far more jitter than usual."""

from __future__ import annotations

from typing import ClassVar, Final, final

from models.signals.baseline.baseline import Baseline
from models.signals.baseline.profile import Profile
from models.signals.condition import ASTRAY, Condition
from models.signals.detector import Detector
from models.signals.kinds import NOISY, Kind
from models.signals.sample import Sample

WEIGHT: Final = 1.0 / 32.0
TIMES_PEAK: Final = 2.0
SMALLEST: Final = 0.05  # deviations: less jitter than this does no harm
CAP: Final = 3.0  # limits, so that a few spikes are not jitter
READINGS_OVER: Final = 15.0
BLOCK: Final = 100.0  # readings; the peak is learned one or two blocks late
PEAK_FADES: Final = 0.25
SIZE_READINGS: Final = 128.0


@final
class Noisy(Detector):
    """Averages the zigzag, which steps and ramps do not have, and compares it with its own peak."""

    SAVED_AS: ClassVar[str] = "noisy/2"
    KINDS: ClassVar[tuple[Kind, ...]] = (NOISY,)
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
        self.limit = 0.0
        self.size = 0.0  # the true size of the zigzags that are over the limit, which `jitter` understates

    def observe(self, sample: Sample, baseline: Baseline) -> bool:
        if not (baseline.signal.counter or (self._holds() and baseline.repeating())):
            self._judge(sample, baseline.profile, baseline.learning())
        return self._holds()

    def state(self, sample: Sample, baseline: Baseline) -> None:
        if self._holds():
            # What switches on and off is as erratic as the clouds or people that drive it.
            alert = not (baseline.profile.switches_off or baseline.profile.early)
            condition = sample.state("noisy", "noisy", alert, self.onset)
            condition.measuring("usual_jitter", self.peak).measuring("jitter", self.jitter)
            condition.value, condition.doubt = baseline.profile.value, ASTRAY
            noisy_now = self.jitter > self.limit and not baseline.repeating()
            condition.strength = max(1.0, self.size / self.limit) if noisy_now else 0.0

    def accept(self, condition: Condition, baseline: Baseline) -> str:
        self.peak = max(self.peak, max(self.jitter, self.size))
        self._end()
        return "This much jitter is now normal. Twice as much is reported."

    def _holds(self) -> bool:
        return self.over >= READINGS_OVER

    def _judge(self, sample: Sample, profile: Profile, learning: bool) -> None:
        if not self._holds():  # or the limit would grow with what the channel learns meanwhile
            least = max(SMALLEST * profile.youth * profile.deviation, 0.75 * profile.resolution)
            self.limit = sample.rules.margin * max(TIMES_PEAK * self.peak, least)
        limit, judging = self.limit, profile.warm or profile.early
        zigzag = min(profile.zigzag, CAP * limit) if judging else profile.zigzag
        self.jitter += WEIGHT * (zigzag - self.jitter)
        if self._holds():
            self._measure(profile.zigzag)
            if self.jitter < 0.5 * limit:
                self.peak *= 1.25  # so that what keeps coming back is learned in the end
                self._end()
            return
        if self.jitter <= limit or not judging:
            self.over, self.onset = 0.0, sample.time
        elif zigzag > 0.5 * limit:
            self._measure(profile.zigzag)
        if learning:
            self._learn(profile, judging)

    def _measure(self, zigzag: float) -> None:
        if zigzag > 0.5 * self.limit:
            self.over += 1.0
            bounded = min(zigzag, CAP * self.size) if self._holds() else zigzag
            self.size += (bounded - self.size) / min(self.over, SIZE_READINGS)

    def _learn(self, profile: Profile, judging: bool) -> None:
        self.block_peak = max(self.block_peak, self.jitter)
        self.peak *= 1.0 - PEAK_FADES * profile.fading
        self.in_block += 1.0
        if self.in_block >= BLOCK or not judging:
            self.peak = max(self.peak, self.last_block_peak)
            self.last_block_peak, self.block_peak, self.in_block = self.block_peak, 0.0, 0.0

    def _end(self) -> None:
        self.block_peak = self.last_block_peak = self.over = 0.0
