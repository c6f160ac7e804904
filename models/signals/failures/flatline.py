# driftd: compile
"""A channel that has stopped changing (`stuck`), or keeps hitting one value from one side (`clipped`)."""

from __future__ import annotations

from typing import ClassVar, Final, final

from mypy_extensions import i64

from models.model import Model
from models.signals.baseline.profile import Profile
from models.signals.baseline.signal_type import SignalType
from models.signals.detector import BROKEN, SOUND, Detector
from models.signals.finding import Sample
from models.units import HOUR

JITTER: Final = 1e-4  # of a deviation: a dead sensor's last digits can still flicker
FEWEST_READINGS: Final = 50.0
TIMES_RECORD: Final = 2.5
SHORTEST_SECONDS: Final = 20.0
LONGEST_SATURATION: Final = 18 * HOUR  # a night of fog is not a fault
FLICKER: Final = 3.5  # steps of resolution: noise alone goes this far from a value
COARSE: Final = 4.0  # how much more a coarse channel is allowed while it is young
AWAY_COST: Final = 0.3  # of a reading on the value: a stay needs about a quarter of the readings
RECORD_GROWTH: Final = 1.25  # by a stay that was reported, so that a habit is learned and a fault is not
RECORD_FADES: Final = 0.1  # relative to the profile's memory
LIVELY_RUN: Final = 5.0
LIVELY_READINGS: Final = 300.0


@final
class Stay(Model):
    """Tallies readings on one value. With a `side`, readings to that side of it only count against it."""

    SAVED_AS: ClassVar[str] = "stay/1"

    def __init__(self, side: float) -> None:
        self.side = side
        self.value = 0.0
        self.onset = 0.0
        self.tally = 0.0
        self.peak = 0.0
        self.left = False
        self.innate = True  # there since the first day, like the lowest setting of a valve
        self.reported = False
        self.accepted = False
        self.record = 0.0
        self.record_seconds = 0.0

    def observe(self, profile: Profile, resting: bool) -> None:
        offset = profile.value - self.value
        if abs(offset) <= JITTER * profile.deviation:
            if not resting:
                self.tally += 1.0
                self.peak = max(self.peak, self.tally)
        elif offset * self.side > 0.0 and self.tally > AWAY_COST:
            # However long a reported stay lasted, it ends soon after the channel has left for good.
            self.tally = min(self.tally - AWAY_COST, 2.0 * self.limit())
            self.left = self.left or abs(offset) > FLICKER * profile.resolution
        else:
            self._start_again(profile)

    def limit(self) -> float:
        return max(FEWEST_READINGS, TIMES_RECORD * self.record)

    def too_long(self, time: float, margin: float) -> bool:
        if self.accepted:
            return False
        # Time counts too, so that a device that starts to report faster is not stuck.
        return self.tally > margin * self.limit() and time - self.onset > max(
            SHORTEST_SECONDS, self.record_seconds
        )

    def _start_again(self, profile: Profile) -> None:
        kept = 1.0 - RECORD_FADES * profile.fading
        if self.reported:
            self.record = min(self.peak, RECORD_GROWTH * self.limit() / TIMES_RECORD)
        elif self.peak > self.record:
            self.record, self.record_seconds = self.peak, 0.5 * (profile.time - self.onset)
        else:
            self.record *= kept
        self.value, self.onset = profile.value, profile.time
        self.tally = self.peak = 1.0
        self.left = self.reported = self.accepted = False
        self.innate = not profile.warm


@final
class Flatline(Detector):
    """Compares each stay with the longest before it. Both kinds share one incident, named by the first."""

    SAVED_AS: ClassVar[str] = "flatline/1"
    KINDS: ClassVar[dict[str, str]] = {"stuck": "failure", "clipped": "failure"}
    SENTENCES: ClassVar[dict[str, str]] = {
        "stuck": "{name} has read {value} for {lasted}; its longest run of one value until now was "
        "{longest_stay} readings. The sensor may have frozen",
        "clipped": "{name} has been pinned at {value} for much of the last {lasted}, and never passes it; "
        "the sensor may be saturated, or out of its range",
    }

    def __init__(self) -> None:
        self.run = Stay(0.0)
        self.ceiling = Stay(-1.0)
        self.floor = Stay(1.0)
        self.kind = ""

    def observe(self, sample: Sample, profile: Profile, nature: SignalType) -> i64:
        if nature.counter:
            return SOUND
        resting = nature.is_off() and (profile.value == 0.0 or nature.repeats > 0.1 * nature.rises)
        resting = resting or not nature.falls  # what has only ever risen may be a counter
        run, ceiling, floor = self.run, self.ceiling, self.floor
        run.observe(profile, resting)
        ceiling.observe(profile, resting)
        floor.observe(profile, resting or nature.switches_off())
        if self.kind:
            if run.reported or ceiling.reported or floor.reported:
                for stay in (run, ceiling, floor):
                    stay.reported = stay.tally > stay.limit() or stay.reported
            else:
                sample.clear(self.kind)
                self.kind = ""
        elif max(run.tally, max(ceiling.tally, floor.tally)) > 0.5 * FEWEST_READINGS:
            self._judge(sample, profile, nature)
        return BROKEN if self.kind else SOUND

    def accept(self) -> None:
        """The stay under way is never reported again, and sets the record when it ends."""
        self.kind = ""
        for stay in (self.run, self.ceiling, self.floor):
            stay.reported, stay.accepted = False, True

    def _judge(self, sample: Sample, profile: Profile, nature: SignalType) -> None:
        run, time, margin = self.run, sample.time, sample.rules.margin
        if not profile.warm:
            # A channel that has hardly ever repeated itself needs no day of warm-up to be called stuck.
            lively = profile.count > LIVELY_READINGS and profile.measured and run.record <= LIVELY_RUN
            if lively and not nature.is_saturated() and run.too_long(time, margin):
                self._raise(sample, run, "stuck")
            return
        # A coarse channel sits on one step as long as the weather lets it, and a young one has seen little.
        coarseness = profile.resolution / (profile.deviation + profile.resolution)
        margin *= 1.0 + COARSE * coarseness * (profile.youth - 1.0)
        wary = margin * profile.youth
        if nature.is_saturated():
            if time - run.onset > LONGEST_SATURATION and run.too_long(time, wary):
                self._raise(sample, run, "clipped")
        elif run.too_long(time, wary if nature.value >= nature.high else margin):
            self._raise(sample, run, "stuck")
        else:
            for stay in (self.ceiling, self.floor):
                needed = 2.0 * wary if stay.value == nature.high else wary  # fog comes in spells
                if stay.left and not (stay.innate or self.kind) and stay.too_long(time, needed):
                    self._raise(sample, stay, "clipped")

    def _raise(self, sample: Sample, stay: Stay, kind: str) -> None:
        self.kind = kind
        stay.reported = True
        finding = sample.alert(kind, kind, stay.onset).noting("longest_stay", max(1, round(stay.record)))
        finding.value = stay.value
