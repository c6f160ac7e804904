# driftd: compile
"""A network with one small hidden layer, for boundaries that no line can draw."""

from __future__ import annotations

import math
import random
from typing import ClassVar, Final, final

from librt.vecs import vec
from mypy_extensions import i64

from models.arrays import floats
from models.learners.algebra import add_scaled, dot, reshaped, softmax
from models.model import Model

UNITS: Final[i64] = 24
_CEILING: Final = 6.0  # of a unit's output
_FIRST_RANGE: Final = 3.0
# Steps are divided by the squared length of the layer's input, so these suit any width.
_INNER_RATE: Final = 1.0
_OUTER_RATE: Final = 0.5


@final
class Network(Model):
    SAVED_AS: ClassVar[str] = "auto-network/1"

    def __init__(self, seed: int) -> None:
        self.seed = seed
        self.inner: list[vec[float]] = []
        self.outer: list[vec[float]] = []
        self.hidden = floats(UNITS, 1.0)  # the first is a constant
        self.blame = floats(UNITS)
        self.shares = floats(0)

    def fit(self, width: i64, classes: i64) -> None:
        """With a width of 0 it holds no weights, and favours no class."""
        known, chance = len(self.inner[0]) if self.inner else 0, random.Random(self.seed + int(width))
        self.inner = reshaped(self.inner, UNITS if width else 0, width)
        for line in self.inner:
            for column in range(known, width):
                line[column] = (chance.random() - 0.5) * _FIRST_RANGE / math.sqrt(float(width))
        self.outer = reshaped(self.outer, classes if width else 0, UNITS)
        self.shares = floats(classes)

    def predict(self, x: vec[float]) -> None:
        if not self.inner:
            return
        for unit in range(1, UNITS):
            self.hidden[unit] = min(max(dot(self.inner[unit], x), 0.0), _CEILING)
        for label in range(len(self.shares)):
            self.shares[label] = dot(self.outer[label], self.hidden)
        softmax(self.shares)

    def learn(self, x: vec[float], label: i64) -> None:
        """Follows `predict` of the same row."""
        shares, hidden, blame, outer = self.shares, self.hidden, self.blame, self.outer
        if shares[label] > 0.99 or not self.inner:
            return
        for unit in range(UNITS):
            blame[unit] = 0.0
        rate = _OUTER_RATE / (1.0 + dot(hidden, hidden))
        for other in range(len(shares)):
            error = (1.0 if other == label else 0.0) - shares[other]
            add_scaled(blame, outer[other], error)
            add_scaled(outer[other], hidden, rate * error)
        rate = _INNER_RATE / (1.0 + dot(x, x))
        for unit in range(1, UNITS):
            if hidden[unit] > 0.0 and (hidden[unit] < _CEILING or blame[unit] < 0.0):
                add_scaled(self.inner[unit], x, rate * blame[unit])
