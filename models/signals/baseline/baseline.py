# driftd: compile
"""What is normal for a channel."""

from __future__ import annotations

import math
from typing import ClassVar, Final, final

from mypy_extensions import i64

from models.model import Model
from models.signals.baseline.history import History
from models.signals.baseline.profile import Profile
from models.signals.baseline.rate import Rate
from models.signals.baseline.signal_type import CIRCLE, SignalType
from models.signals.condition import SOUND, UNUSUAL

USUAL_DEVIATIONS: Final = 4.0
BY_CHANCE: Final = 1e-4


@final
class Baseline(Model):
    """It keeps the scale that it began with, so that the owner can change `scale` and lose nothing."""

    SAVED_AS: ClassVar[str] = "baseline/1"

    def __init__(self) -> None:
        self.scale = math.nan  # from what is sent to what is learned; set by the first value
        self.born = math.inf  # when it took its first value
        self.signal = SignalType()
        self.rate = Rate()
        self.profile = Profile()
        self.history = History()
        self.calm = math.inf  # readings since one was in doubt
        self.witness_from: i64 = -1  # the day until which its history mixes two calibrations
        # The policy sets these.
        self.doubt: i64 = SOUND
        self.drifting = False
        self.troubled = False  # a fault stands, though the channel may be learning again

    def learning(self) -> bool:
        return self.doubt <= UNUSUAL

    def take(self, x: float, time: float) -> float:
        """Take in a valid value, and return what is to be judged, or NaN if nothing is."""
        signal = self.signal
        self.born = min(self.born, time)
        if self.learning():
            was_counter = signal.counter
            signal.learn(x, time)
            if self.troubled:  # a meter that has stopped is still a meter
                signal.counter = was_counter
            elif signal.counter != was_counter:
                self.profile, self.history, self.born = Profile(), History(), time
        else:
            signal.pass_by(x, time)
        if signal.counter:
            return self.rate.per_hour(x, time)
        return x + CIRCLE * round((self.profile.mean - x) / CIRCLE) if signal.angle else x

    def learn(self, gap: float) -> None:
        """Make the value that has just been judged part of what is normal, unless it is in doubt."""
        self.calm = self.calm + 1.0 if self.doubt == SOUND else 0.0
        if self.learning():
            profile = self.profile
            profile.measured = self.signal.measured() and profile.variance > 0.0
            profile.switches_off = self.signal.switches_off()
            profile.learn()
            if profile.measured:
                self.history.add(profile.value, gap)

    def forget_history(self) -> None:
        self.history = History()

    def repeating(self) -> bool:
        """Whether it is giving one value more often in a row than a sensor of its coarseness would."""
        signal, run = self.signal, self.profile.unchanged
        if run < 2.0 or not self.is_lively():
            return False
        return math.pow(signal.share_of_repeats(), run) < BY_CHANCE

    def is_lively(self) -> bool:
        """Whether it is a measurement that seldom gives the same value twice."""
        signal = self.signal
        return self.profile.measured and signal.repeats < signal.rises + signal.falls and not signal.is_off()

    def is_usual(self, x: float) -> bool:
        signal, profile = self.signal, self.profile
        if signal.counter:
            return signal.low <= x <= 2.0 * signal.high
        return abs(x - profile.mean) <= USUAL_DEVIATIONS * profile.deviation + profile.resolution
