# driftd: compile
"""Logistic regression as a Kalman filter: it learns from few rows, and follows weights that wander."""

from __future__ import annotations

import math
from typing import ClassVar, Final, final

from librt.vecs import vec
from mypy_extensions import i64

from models.arrays import floats
from models.learners.algebra import add_scaled, copy_into, dot, reshaped, softmax
from models.model import Model

_LEAST_CURVATURE: Final = 0.25  # a confident mistake must still shrink the doubt, or the step is huge
_STACK_PRIOR: Final = 0.03
_STACK_WANDER: Final = 3e-6
_FLOOR: Final = 0.01  # no voice may rule a class out


@final
class Doubt(Model):
    """The covariance of some weights; only its diagonal, unless `full`.

    Each variance starts at `prior`, and grows back towards it by `wander` with each update.
    """

    SAVED_AS: ClassVar[str] = "auto-doubt/1"

    def __init__(self, width: i64, full: bool, prior: float, wander: float) -> None:
        self.full, self.prior, self.wander = full, prior, wander
        self.step = floats(width)
        self.lines = reshaped([], width if full else 1, width)
        for index in range(width):
            self.lines[index if full else 0][index] = prior

    def update(self, x: vec[float], curvature: float) -> float:
        """Take in a row. The weights should then move by `step`, times the result, times their error."""
        step = self.step
        for index in range(len(x)):
            step[index] = dot(self.lines[index], x) if self.full else self.lines[0][index] * x[index]
        gain = 1.0 / (1.0 + curvature * max(dot(step, x), 0.0))
        for index in range(len(x)):
            line, shrink = self.lines[index if self.full else 0], curvature * gain * step[index]
            if self.full:
                add_scaled(line, step, -shrink)
            else:
                line[index] -= shrink * step[index]
            if line[index] < self.prior:
                line[index] += self.wander
        return gain


@final
class Linear(Model):
    """Softmax regression. The classes share one covariance."""

    SAVED_AS: ClassVar[str] = "auto-linear/1"

    def __init__(self, prior: float, wander: float) -> None:
        self.doubt = Doubt(0, False, prior, wander)
        self.weights: list[vec[float]] = []
        self.shares = floats(0)

    def fit(self, width: i64, classes: i64, full: bool) -> None:
        doubt = self.doubt
        self.weights = reshaped(self.weights, classes, width)
        self.shares = floats(classes)
        if width != len(doubt.step) or full != doubt.full:
            self.doubt = Doubt(width, full, doubt.prior, doubt.wander)

    def predict(self, x: vec[float]) -> None:
        for label in range(len(self.shares)):
            self.shares[label] = dot(self.weights[label], x)
        softmax(self.shares)

    def learn(self, x: vec[float], label: i64) -> None:
        """Follows `predict` of the same row."""
        shares = self.shares
        miss = 1.0 - shares[label]
        if miss < 0.002:
            return
        gain = self.doubt.update(x, miss * max(shares[label], _LEAST_CURVATURE))
        for other in range(len(shares)):
            error = miss if other == label else -shares[other]
            if abs(error) > 0.001:
                add_scaled(self.weights[other], self.doubt.step, gain * error)


@final
class Stack(Model):
    """Scores a class by a weighted sum of the evidence for it, with one weight for each voice."""

    SAVED_AS: ClassVar[str] = "auto-stack/1"

    def __init__(self, voices: i64) -> None:
        self.weights = floats(voices, 1.0 / float(voices))
        self.doubt = Doubt(voices, True, _STACK_PRIOR, _STACK_WANDER)
        self.margin = floats(voices)
        self.heard: i64 = 0
        self.votes: list[vec[float]] = []  # a line for each class
        self.shares = floats(0)

    def fit(self, classes: i64) -> None:
        self.votes = reshaped([], classes, len(self.weights))
        self.shares = floats(classes)

    def hear(self, shares: vec[float], loudness: float = 1.0) -> None:
        """Take the next voice's probabilities. They speak in the same order for every row."""
        for label in range(len(shares)):
            vote = loudness * math.log(1.0 + shares[label] / _FLOOR) if shares[label] > 1e-5 else 0.0
            self.votes[label][self.heard] = vote
        self.heard += 1

    def overhear(self, other: Stack) -> None:
        """Begin with the voices that another stack has heard."""
        for label in range(len(self.shares)):
            copy_into(self.votes[label], other.votes[label])
        self.heard = other.heard

    def predict(self) -> None:
        self.heard = 0
        for label in range(len(self.shares)):
            self.shares[label] = dot(self.votes[label], self.weights)
        softmax(self.shares)

    def learn(self, label: i64) -> None:
        """Follows `predict` of the same row."""
        shares, margin = self.shares, self.margin
        miss = 1.0 - shares[label]
        if miss < 1e-4:
            return
        for voice in range(len(margin)):
            margin[voice] = self.votes[label][voice]
        for other in range(len(shares)):
            if other != label:
                add_scaled(margin, self.votes[other], -shares[other] / miss)
        gain = self.doubt.update(margin, miss * max(shares[label], _LEAST_CURVATURE))
        add_scaled(self.weights, self.doubt.step, gain * miss)
