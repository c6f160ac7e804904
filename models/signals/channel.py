# driftd: compile
"""Everything that is learned about one channel, and the path of a value through it."""

from __future__ import annotations

import math
from typing import ClassVar, Final, final

from mypy_extensions import i64

from models.model import Model
from models.signals.baseline.baseline import Baseline
from models.signals.baseline.profile import WARM_READINGS, WARM_SECONDS
from models.signals.baseline.rhythm import Rhythm
from models.signals.catalogue import CHANNEL_DETECTORS
from models.signals.condition import Attention, Condition
from models.signals.detector import DAYS, EVERY_VALUE, Detector
from models.signals.rules import Rules
from models.signals.sample import Sample
from models.signals.screen import problem_with
from models.synopses.summary import Summary

READINGS_TO_TELL: Final = 50.0  # that a channel is a setting
# The catalogue is in the order of what its detectors see.
_FIRST_OF_MEASUREMENTS: Final[int] = sum([each.SEES == EVERY_VALUE for each in CHANNEL_DETECTORS])
_FIRST_OF_DAYS: Final[int] = sum([each.SEES != DAYS for each in CHANNEL_DETECTORS])


@final
class Channel(Model):
    """Its size is fixed from the start, so the budget can be checked before it is admitted."""

    SAVED_AS: ClassVar[str] = "channel/2"
    UNSAVED: ClassVar[tuple[str, ...]] = ("rules", "attention")

    def __init__(self, rules: Rules, now: float) -> None:
        self.rules = rules
        self.attention = Attention()
        self.rhythm = Rhythm(now)
        self.latecomer = False  # its device was watched before it came
        self.stamp = -math.inf  # of its newest value, if the device gave one
        self.sent = math.inf  # that value, valid or not
        self.time = 0.0  # of that value, on the device's timeline
        self.rejected = False  # that value
        self.scale = rules.scale  # as it was for the last valid value, and is for the synopses
        self.summary = Summary()
        self.baseline = Baseline()
        self.detectors: tuple[Detector, ...] = tuple([kind() for kind in CHANNEL_DETECTORS])

    def resume(self) -> None:
        """After a restore. It takes on the detectors that were added since the checkpoint."""
        self.attention = Attention()
        saved = {type(each): each for each in self.detectors}
        self.detectors = tuple([saved[kind] if kind in saved else kind() for kind in CHANNEL_DETECTORS])

    def observe(self, sample: Sample) -> bool:
        """Screen, summarise and judge `sample.sent`. Returns whether a detector has something to state."""
        baseline, detectors = self.baseline, self.detectors
        sample.rules = self.rules
        sample.problem = problem_with(sample.sent, self.rules, baseline)
        stirred = False
        for index in range(i64(_FIRST_OF_MEASUREMENTS)):
            stirred = detectors[index].observe(sample, baseline) or stirred
        if sample.late:
            return stirred
        self.time, self.rejected = sample.time, bool(sample.problem)
        if self.rejected:
            sample.disturbed_at = sample.time
            baseline.calm = 0.0
            return stirred
        if self.scale != self.rules.scale or baseline.scale != baseline.scale:  # NaN at first
            self._take_scale(sample.sent)
        self.summary.add(sample.sent * self.scale, sample.wall)
        profile = baseline.profile
        sample.value = sample.sent * baseline.scale
        x = baseline.take(sample.value, sample.time)
        if baseline.profile is not profile:  # it has proved to be a counter, or not to be one
            self._renew(_FIRST_OF_MEASUREMENTS)
            sample.ending = "reset"
        if baseline.signal.counter:
            sample.value = x
        return stirred if x != x else self._judge(sample, x) or stirred

    def _judge(self, sample: Sample, x: float) -> bool:
        baseline, detectors = self.baseline, self.detectors
        profile, said = baseline.profile, len(sample.conditions)
        gap = sample.time - profile.time if profile.count else 0.0
        profile.advance(x, sample.time, baseline.learning())
        stirred = False
        for index in range(i64(_FIRST_OF_MEASUREMENTS), i64(_FIRST_OF_DAYS)):
            stirred = detectors[index].observe(sample, baseline) or stirred
        baseline.learn(gap)
        if len(sample.conditions) > said:
            self._explain(sample.conditions[said:])
        return stirred

    def end_day(self, sample: Sample) -> bool:
        sample.rules = self.rules
        stirred = [detector.observe(sample, self.baseline) for detector in self.detectors[_FIRST_OF_DAYS:]]
        return any(stirred)

    def state(self, sample: Sample) -> None:
        """Add to `sample.conditions` all that is true of the channel."""
        sample.rules, conditions = self.rules, sample.conditions
        for index, detector in enumerate(self.detectors):
            said = len(conditions)
            detector.state(sample, self.baseline)
            if len(conditions) > said:
                for condition in conditions[said:]:
                    condition.detector = detector
                if index >= _FIRST_OF_MEASUREMENTS:
                    self._explain(conditions[said:])

    def accept(self, condition: Condition) -> str:
        detector = condition.detector
        return detector.accept(condition, self.baseline) if isinstance(detector, Detector) else ""

    def confirm(self) -> None:
        for detector in self.detectors:
            detector.confirm()

    def relearn(self) -> None:
        """Start again for a new sensor. Until that is known, gross faults are judged by the old one."""
        self.detectors = tuple([each.for_new_sensor(self.baseline) for each in self.detectors])
        self.baseline, self.summary, self.rejected = Baseline(), Summary(), False

    def forget_days(self) -> None:
        self.baseline.forget_history()
        self._renew(_FIRST_OF_DAYS)

    def gain(self) -> float:
        """From the unit that it was learned in to the one that the owner has set."""
        return 1.0 if math.isnan(self.baseline.scale) else self.rules.scale / self.baseline.scale

    def latest(self) -> float:
        """The last value as it was learned, or NaN if that was invalid or the channel has fallen silent."""
        signal = self.baseline.signal
        return math.nan if self.rejected or self.rhythm.silent or not signal.count else signal.value

    def last_sent(self, x: float) -> bool:
        return x == self.sent or (x != x and self.sent != self.sent)

    def last_valid(self) -> float:
        """In the owner's unit; NaN if it has had none."""
        return self.baseline.signal.value * self.gain() if self.baseline.signal.count else math.nan

    def expected_range(self) -> tuple[float, float] | None:
        """For a counter it is a range of hourly rates. A direction has none."""
        if not self.baseline.profile.warm or self.baseline.signal.angle:
            return None
        low, high, gain = math.inf, -math.inf, self.gain()
        for detector in self.detectors:
            lowest, highest = detector.expects()
            low, high = min(low, lowest), max(high, highest)
        return min(gain * low, gain * high), max(gain * low, gain * high)

    def warm_up(self) -> float:
        """From 0 to 1. It stays at 0 for a switch or a setting, which has no range to learn."""
        profile = self.baseline.profile
        return min(profile.count / WARM_READINGS, profile.age / WARM_SECONDS, 1.0)

    def waits_for_news(self) -> bool:
        """Whether it reports only on change and may well have nothing to say, as a door or an idle plug."""
        signal, irregular = self.baseline.signal, self.rhythm.irregular()
        if signal.counter or signal.distinct < 2:
            return irregular
        # A zero that is sent only once is too small a share of the readings for `is_off`.
        resting = irregular and signal.value == signal.low == 0.0
        setting = signal.distinct == 2 or (signal.count > READINGS_TO_TELL and not signal.measured())
        return (irregular or signal.repeats < 1.0) and (setting or signal.is_off() or resting)

    def _take_scale(self, sent: float) -> None:
        """A new `scale` changes the unit that is shown, unless it makes up for a change in what is sent."""
        baseline, self.scale = self.baseline, self.rules.scale
        if math.isnan(baseline.scale) or (
            baseline.is_usual(sent * self.scale) and not baseline.is_usual(sent * baseline.scale)
        ):
            baseline.scale = self.scale
        else:
            self.summary = Summary()  # or it would mix two units

    def _explain(self, conditions: list[Condition]) -> None:
        gain = self.gain()
        for condition in conditions:
            if gain != 1.0:
                condition.convert(gain)
            if self.baseline.signal.counter:
                condition.noting("judged_by", "hourly rate")

    def _renew(self, first: int) -> None:
        self.detectors = self.detectors[:first] + tuple([type(each)() for each in self.detectors[first:]])
