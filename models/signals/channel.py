# driftd: compile
"""Everything that is learned about one channel, and the path of a value through it."""

from __future__ import annotations

import math
from typing import ClassVar, Final, TypeVar, final

from mypy_extensions import i64

from models.model import Model
from models.signals.anomalies.limit import Limit
from models.signals.baseline.profile import Profile
from models.signals.baseline.rate import Rate
from models.signals.baseline.rhythm import Rhythm
from models.signals.baseline.signal_type import CIRCLE, SignalType
from models.signals.catalogue import DETECTORS
from models.signals.detector import SETTLED, SOUND, Detector
from models.signals.drift.drift import SLOW_KINDS, Drift
from models.signals.failures.invalid import Invalid
from models.signals.finding import Sample
from models.signals.rules import Rules
from models.synopses.summary import Summary

READINGS_TO_TELL: Final = 50.0  # that a channel is a setting
D = TypeVar("D", bound=Detector)


@final
class Channel(Model):
    """Its size is fixed from the start, so the budget can be checked before it is admitted."""

    SAVED_AS: ClassVar[str] = "channel/1"
    UNSAVED: ClassVar[tuple[str, ...]] = ("rules",)

    def __init__(self, rules: Rules, now: float) -> None:
        self.rules = rules
        self.rhythm = Rhythm(now)
        self.nature = SignalType()
        self.summary = Summary()
        self.invalid = Invalid()
        self.limit = Limit()
        self.rate = Rate()
        self.profile = Profile()
        self.detectors: tuple[Detector, ...] = tuple([kind() for kind in DETECTORS])
        self.verdict: i64 = SOUND  # on the last value that was judged
        self.calm = math.inf
        self.drift = Drift()

    def observe(self, sample: Sample) -> None:
        sample.rules = self.rules
        nature = self.nature
        if not self.invalid.accepts(sample, nature):
            sample.disturbed_at = sample.time
            self.calm = 0.0
            return
        self.limit.observe(sample)
        self.summary.add(sample.value, sample.wall)
        x, was_counter = sample.value, nature.counter
        if self.verdict == SOUND:
            nature.learn(x, sample.time)
        else:
            nature.pass_by(x, sample.time)
            self.calm = 0.0
        if nature.counter != was_counter:
            self._start_again(sample, "reset")
            for kind in (*SLOW_KINDS, "relation"):
                sample.clear(kind, "reset")
            self.drift = Drift()
        if nature.counter:
            x = sample.value = self.rate.per_hour(x, sample.time)
        elif nature.angle:
            x += CIRCLE * round((self.profile.mean - x) / CIRCLE)
        if not math.isnan(x):
            self._judge(sample, x)

    def _judge(self, sample: Sample, x: float) -> None:
        profile, nature = self.profile, self.nature
        gap = sample.time - profile.time if profile.count else 0.0
        profile.advance(x, sample.time)
        sample.calm = self.calm
        for detector in self.detectors:
            self.verdict = detector.observe(sample, profile, nature)
            if self.verdict != SOUND:
                if self.verdict == SETTLED:
                    self._start_again(sample, "accepted")
                return
        self.calm = sample.calm + 1.0
        profile.measured = nature.measured() and profile.variance > 0.0
        profile.switches_off = nature.switches_off()
        profile.learn()
        if profile.measured:
            self.drift.history.add(x, gap)

    def detector(self, kind: type[D]) -> D:
        for each in self.detectors:
            if isinstance(each, kind):
                return each
        raise LookupError(f"{kind.__name__} is not in the catalogue")

    def follow_catalogue(self) -> None:
        """After a restore, take on the detectors that were added since the checkpoint."""
        saved = {type(each): each for each in self.detectors}
        self.detectors = tuple([saved[kind] if kind in saved else kind() for kind in DETECTORS])

    def accept(self, kind: str, value: float | None) -> None:
        """Take what an open incident reported, with this value, to be normal. The caller clears it."""
        if kind == "invalid" and value is not None:
            self.invalid = Invalid()
            self.invalid.real = value
        elif kind in SLOW_KINDS or kind == "relation":
            self.drift = Drift()
        for each in self.detectors:
            if kind in type(each).KINDS:
                each.accept()
                self.verdict = SOUND
                if type(each).KNOWS_LEVEL:
                    self._forget_level()

    def latest(self) -> float:
        """The last value, or NaN if that was invalid or the channel has fallen silent."""
        missing = self.invalid.rejected_last() or self.rhythm.silent or not self.nature.count
        return math.nan if missing else self.nature.value

    def waits_for_news(self) -> bool:
        """Whether it reports only on change and may well have nothing to say, as a door or an idle plug."""
        nature, irregular = self.nature, self.rhythm.irregular()
        if nature.counter or nature.distinct < 2:
            return irregular
        setting = nature.distinct == 2 or (nature.count > READINGS_TO_TELL and not nature.measured())
        return (irregular or nature.repeats < 1.0) and (setting or nature.is_off())

    def _start_again(self, sample: Sample, cause: str) -> None:
        for detector in DETECTORS:
            for kind in detector.KINDS if detector.KNOWS_LEVEL else ():
                sample.clear(kind, cause)
        self._forget_level()

    def _forget_level(self) -> None:
        self.profile, self.verdict, self.calm = Profile(), SOUND, math.inf
        self.detectors = tuple([type(each)() if type(each).KNOWS_LEVEL else each for each in self.detectors])
