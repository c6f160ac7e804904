# driftd: compile
"""A learner in an ensemble, with its record and its last answer."""

from __future__ import annotations

import math
from typing import ClassVar, Final, final

from librt.vecs import vec
from mypy_extensions import i64

from models.arrays import floats
from models.change.detector import ChangeDetector
from models.learners.learner import Learner, likeliest
from models.learners.schema import Row
from models.model import Model

_LEAST_ERROR: Final = 1e-6


@final
class Member(Model):
    """`weight` is its say in the vote. `score` and the cells of `notes` are the method's to use."""

    SAVED_AS: ClassVar[str] = "member/1"

    def __init__(self, learner: Learner, detector: ChangeDetector | None = None, notes: i64 = 0) -> None:
        self.learner = learner
        self.detector = detector
        self.notes = floats(notes)
        self.weight = 1.0
        self.score = 0.0
        self.age: i64 = 0  # how often its record was added to
        self.right = 0.0
        self.wrong = 0.0
        self.asked: i64 = -1  # the serial of the row that `answer` and `shares` are about
        self.answer: i64 = -1
        self.shares = floats(0)

    def fit(self, budget: int) -> None:
        self.learner.fit(budget)
        self.shares = floats(self.learner.schema.classes)
        self.asked = -1

    def ask(self, row: Row) -> i64:
        """Its likeliest class, or -1, with the probabilities in `shares`. Asking again costs nothing."""
        if self.asked != row.serial:
            self.asked = row.serial
            shares = self.shares
            self.answer = -1
            if self.learner.predict(row, shares):
                self.answer = likeliest(shares, len(shares))
        return self.answer

    def learn(self, row: Row, label: i64, weight: float) -> None:
        """A weight of 0 skips the row."""
        if weight > 0.0:
            self.learner.learn(row, label, weight)
            self.asked = -1

    def observe(self, row: Row) -> None:
        self.learner.observe(row)
        self.asked = -1

    def vote_hard(self, row: Row, totals: vec[float], weight: float) -> None:
        if weight > 0.0 and self.ask(row) >= 0:
            totals[self.answer] += weight

    def vote_soft(self, row: Row, totals: vec[float], weight: float) -> None:
        if weight > 0.0 and self.ask(row) >= 0:
            shares = self.shares
            for label in range(len(shares)):
                totals[label] += weight * shares[label]

    def squared_error(self, row: Row, label: i64) -> float:
        miss = 1.0 - self.shares[label] if self.ask(row) >= 0 else 1.0
        return miss * miss

    def record(self, loss: float, weight: float) -> None:
        """Add a loss from 0 to 1 to its record."""
        self.age += 1
        self.wrong += loss * weight
        self.right += (1.0 - loss) * weight

    def record_recent(self, loss: float) -> None:
        """The same, for a record that covers only as many losses as `notes` has cells."""
        cell = self.age % len(self.notes)
        if self.age >= len(self.notes):
            self.wrong -= self.notes[cell]
            self.right -= 1.0 - self.notes[cell]
        self.notes[cell] = loss
        self.record(loss, 1.0)

    def clear_record(self) -> None:
        self.age, self.right, self.wrong = 0, 0.0, 0.0

    def error(self) -> float:
        """The mean loss on record, or 1 if there is none."""
        total = self.right + self.wrong
        return self.wrong / total if total > 0.0 else 1.0


def has_fallen(before: float, after: float, rows: float) -> bool:
    """Whether one count of hits in so many rows is over three standard errors below another."""
    both = before + after
    return before > after and (before - after) * (before - after) > 9.0 * both * (1.0 - 0.5 * both / rows)


def log_odds(error: float) -> float:
    """Boosting's weight for a member, kept finite."""
    error = min(max(error, _LEAST_ERROR), 1.0 - _LEAST_ERROR)
    return math.log((1.0 - error) / error)
