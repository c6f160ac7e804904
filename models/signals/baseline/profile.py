# driftd: compile
"""The running description of a channel that its detectors share."""

from __future__ import annotations

import math
from typing import ClassVar, Final, final

from models.model import Model
from models.units import DAY, HOUR

MEMORY_SECONDS: Final = 14 * DAY
MEMORY_READINGS: Final = 2000.0
LONGEST_GAP: Final = 6 * HOUR  # a longer gap is time in which nothing was learned
LEVEL_WEIGHT: Final = 0.1
ACTIVITY_WEIGHT: Final = 1.0 / 64.0
NEGLIGIBLE: Final = 1e-9  # deviations: the level arrives, rather than trailing off through tiny numbers
OUTLIER_DEVIATIONS: Final = 10.0
WARM_READINGS: Final = 200.0
EARLY_READINGS: Final = 1000.0
WARM_SECONDS: Final = DAY
YOUTH: Final = 4 * DAY


def youth_at(age: float) -> float:
    return 1.0 + YOUTH / max(age, DAY)


@final
class Profile(Model):
    """`advance` takes in a value; `learn` then makes it part of what is normal, if it deserves to be."""

    SAVED_AS: ClassVar[str] = "profile/2"

    def __init__(self) -> None:
        self.count = 0.0
        self.age = 0.0  # seconds for which it has behaved as a measurement
        self.level_age = 0.0  # the part of those since the owner last accepted a new level
        self.measured = False
        self.switches_off = False
        self.warm = False
        self.early = False  # a fast channel in its first day, which knows its noise but not its range
        self.youth = 1.0  # a factor for margins, which start wide because a young channel has seen little
        self.fading = 0.0  # the share of the memory that this reading takes up

        self.time = 0.0
        self.gap = 0.0
        self.value = 0.0
        self.change = 0.0
        self.earlier_change = 0.0
        self.unchanged = 0.0  # readings in a row
        self.zigzag = 0.0  # how far the last reading stood out from both of its neighbours
        self.level = 0.0
        self.jitter = 0.0  # the recent size of a zigzag
        self.activity = 0.0  # the recent size of a change, among values that were not in doubt

        self.mean = 0.0
        self.variance = 0.0
        self.deviation = 0.0
        self.noise = 0.0  # the variance, had it come from independent readings
        self.resolution = 0.0  # the smallest change

    def advance(self, x: float, time: float, learning: bool) -> None:
        if not self.count:
            self.value = self.level = self.mean = x
            self.time = time
        self.gap = min(time - self.time, LONGEST_GAP)
        self.fading = min(self.gap / MEMORY_SECONDS, 1.0 / MEMORY_READINGS)
        self.time = time
        change, earlier = x - self.value, self.change
        self.change, self.earlier_change, self.value = change, earlier, x
        self.unchanged = 0.0 if change else self.unchanged + 1.0
        self.zigzag = min(abs(change), abs(earlier)) if change * earlier < 0.0 else 0.0
        behind = x - self.level
        self.level = self.level + LEVEL_WEIGHT * behind if abs(behind) > NEGLIGIBLE * self.deviation else x
        self.jitter += LEVEL_WEIGHT * (self.zigzag - self.jitter)
        if learning:
            self.activity += ACTIVITY_WEIGHT * (abs(change) - self.activity)

    def move_to(self, level: float) -> None:
        """The channel now varies as it did, but about another level."""
        self.mean, self.level = level, self.value

    def learn(self) -> None:
        self.count += 1.0
        self.age = self.age + self.gap if self.measured else 0.0
        self.level_age = min(self.level_age + self.gap, self.age)
        self.warm = self.count >= WARM_READINGS and self.age >= WARM_SECONDS
        self.early = self.count >= EARLY_READINGS and self.measured and not self.warm
        self.youth = youth_at(self.age)
        weight = max(1.0 / self.count, self.fading)
        error, size = self.value - self.mean, abs(self.change)
        if self.warm and not self.switches_off:
            bound = OUTLIER_DEVIATIONS * self.deviation + self.resolution
            error, size = max(-bound, min(error, bound)), min(size, bound)
        self.mean += weight * error
        self.variance = (1.0 - weight) * (self.variance + weight * error * error)
        self.deviation = math.sqrt(self.variance)
        self.noise += weight * (0.5 * size * size - self.noise)
        if size > 0.0:
            self.resolution = min(size, self.resolution * (1.0 + weight)) if self.resolution else size

    def roughness(self) -> float:
        """Near 1 for white noise, and near 0 for a smooth signal."""
        return self.noise / self.variance if self.variance > 0.0 else 0.0
