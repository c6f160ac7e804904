# driftd: compile
"""What kind of signal a channel is, learned from how it moves."""

from __future__ import annotations

import math
from typing import ClassVar, Final, final

from mypy_extensions import i64

from models.arrays import floats
from models.model import Model
from models.units import DAY, HOUR

FEW_VALUES: Final = 5
CHANGES_A_DAY: Final = 8.0  # fewer, and someone is setting it or it is running down
MEMORY: Final = 14 * DAY
RISES_TO_COUNT: Final = 20.0  # for each fall, in a counter
RESETS_A_DAY: Final = 1.1
RISES_A_RESET: Final = 3.0
CIRCLE: Final = 360.0
NEAR_ZERO: Final = 0.3  # of the mean
OFF_SHARE: Final = 0.05


@final
class SignalType(Model):
    """A measurement, a counter, an angle, or a setting: a switch, setpoint or constant."""

    SAVED_AS: ClassVar[str] = "nature/1"

    def __init__(self) -> None:
        self.count = 0.0
        self.value = 0.0
        self.time = 0.0
        self.low = math.inf
        self.high = -math.inf
        self.visits_to_high = 0.0
        self.largest_change = 0.0
        self.values = floats(FEW_VALUES)
        self.distinct: i64 = 0
        # Sums that fade over MEMORY.
        self.seconds = 0.0
        self.repeats = 0.0
        self.rises = 0.0
        self.falls = 0.0
        self.readings = 0.0
        self.total = 0.0
        self.off = 0.0  # readings near zero
        self.falling: i64 = 0  # falls since the last rise
        self.counter = False
        self.angle = False

    def learn(self, x: float, time: float) -> None:
        if self.count:
            gap = min(time - self.time, DAY)
            kept = 1.0 - gap / MEMORY
            self.seconds = self.seconds * kept + gap
            self.readings *= kept
            self.total *= kept
            self.off *= kept
            self.repeats *= kept
            self.rises *= kept
            self.falls *= kept
            self.largest_change *= kept
            if x == self.value:
                self.repeats += 1.0
            else:
                self._moved(x)
        if self.distinct < FEW_VALUES:
            self._note_value(x)
        self.count += 1.0
        self.value, self.time = x, time
        self.low, self.high = min(self.low, x), max(self.high, x)
        self.readings += 1.0
        self.total += x
        self.off += 1.0 if self._near_zero() else 0.0

    def pass_by(self, x: float, time: float) -> None:
        """Note a value that is part of a fault, and so says nothing about what the channel is."""
        self.value, self.time = x, time

    def measured(self) -> bool:
        """Whether it changes as a measurement does: often, and among many values."""
        changes = self.rises + self.falls
        flickers = self.distinct > 2 and self.repeats > 0.5 * changes > 0.1 * self.repeats
        return (self.distinct == FEW_VALUES or flickers) and changes * DAY >= CHANGES_A_DAY * self.seconds

    def may_be_total(self) -> bool:
        """Whether it only rises, but for a reset about once a day. That takes too few rises to be sure."""
        return not self.falls or (
            self.falls <= 1.0 + RESETS_A_DAY * self.seconds / DAY and self.rises >= RISES_A_RESET * self.falls
        )

    def share_of_repeats(self) -> float:
        return self.repeats / (self.repeats + self.rises + self.falls)

    def mostly_repeats(self) -> bool:
        return self.repeats > 4.0 * (self.rises + self.falls)

    def switches_off(self) -> bool:
        """Whether it rests near zero between spells of activity, as light, power and rain do."""
        return self.counter or (self.off > OFF_SHARE * self.readings and -self.low <= OFF_SHARE * self.high)

    def is_saturated(self) -> bool:
        """Whether it is back on the highest value that it has ever shown, as humidity is in fog."""
        return self.value == self.high and self.visits_to_high > 1.0

    def is_off(self) -> bool:
        return self.switches_off() and self._near_zero()

    def _near_zero(self) -> bool:
        return abs(self.value) * self.readings <= NEAR_ZERO * self.total

    def name(self) -> str:
        if self.counter or self.angle:
            return "counter" if self.counter else "angle"
        if self.measured():
            return "intermittent" if self.switches_off() else "measurement"
        return "constant" if self.distinct < 2 else "switch" if self.distinct == 2 else "setting"

    def _moved(self, x: float) -> None:
        size = abs(x - self.value)
        if x < 0.0 or x > CIRCLE:
            self.angle = False
        elif size > 0.75 * CIRCLE and x and self.value and self.low >= 0.0 and self.high <= CIRCLE:
            # An ordinary step across north. A drop to exactly 0 is a dropout, or something switched off.
            self.angle = self.angle or CIRCLE - size <= 1.5 * self.largest_change < 0.75 * CIRCLE
        self.largest_change = max(self.largest_change, size)
        if x >= self.high:
            self.visits_to_high = self.visits_to_high + 1.0 if x == self.high else 1.0
        if x > self.value:
            self.rises += 1.0
            self.falling = 0
        else:
            self.falling += 1
            self.falls += 1.0
        if self.counter:
            # A reset or a rollback is one fall. A run of falls is a measurement on its way down.
            self.counter = self.falling < 3 and self.rises >= 2.0 * self.falls
        elif self.seconds > 20 * HOUR and not self.angle:
            self.counter = self.rises >= RISES_TO_COUNT * max(self.falls, 0.75) and not self.falling

    def _note_value(self, x: float) -> None:
        for index in range(self.distinct):
            if self.values[index] == x:
                return
        self.values[self.distinct] = x
        self.distinct += 1
