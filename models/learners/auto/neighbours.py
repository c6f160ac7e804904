# driftd: compile
"""Nearest neighbours among the newest labelled rows. One pass serves three lengths of memory."""

from __future__ import annotations

from typing import ClassVar, Final, final

from librt.vecs import vec
from mypy_extensions import i64

from models.arrays import floats, integers
from models.learners.algebra import copy_into, reshaped
from models.learners.learner import normalise
from models.model import Model

_SHORT: Final[i64] = 4
_MEDIUM: Final[i64] = 40
_NEAREST: Final = 0.05  # added to each column's distance, so that one twin does not outvote everything
_FARTHEST: Final = 3.0  # the most that one column adds, in mean deviations
_RESERVE: Final[i64] = 4  # one place in this many is shared out equally among the classes


@final
class Neighbours(Model):
    """A ring of rows. Each class keeps a few places, so that a long spell of one does not erase the rest."""

    SAVED_AS: ClassVar[str] = "auto-neighbours/1"

    def __init__(self) -> None:
        self.count: i64 = 0
        self.newest: i64 = -1
        self.rows: list[vec[float]] = []
        self.labels = integers(0)
        self.held = integers(0)  # rows of each class
        self.short, self.medium, self.long = floats(0), floats(0), floats(0)  # the classes' shares

    def fit(self, capacity: i64, width: i64, classes: i64) -> None:
        while self.count > capacity:
            self._drop_one()
        places = [self._place(age) for age in range(self.count)][::-1]
        labels, self.held = integers(capacity), integers(classes)
        for index, place in enumerate(places):
            labels[index] = self.labels[place]
            self.held[labels[index]] += 1
        self.rows = reshaped([self.rows[place] for place in places], capacity, width)
        self.labels, self.count, self.newest = labels, len(places), len(places) - 1
        self.short, self.medium, self.long = floats(classes), floats(classes), floats(classes)

    def predict(self, x: vec[float], scales: vec[float]) -> None:
        for label in range(len(self.short)):
            self.short[label] = 0.0
        self._pull(self.short, 0, _SHORT, x, scales)
        copy_into(self.medium, self.short)
        self._pull(self.medium, _SHORT, _MEDIUM, x, scales)
        copy_into(self.long, self.medium)
        self._pull(self.long, _MEDIUM, self.count, x, scales)
        normalise(self.short, len(self.held))
        normalise(self.medium, len(self.held))
        normalise(self.long, len(self.held))

    def learn(self, x: vec[float], label: i64) -> None:
        if self.count == len(self.labels):
            self._drop_one()
        self.count += 1
        self.newest = (self.newest + 1) % len(self.labels)
        copy_into(self.rows[self.newest], x)
        self.labels[self.newest] = label
        self.held[label] += 1

    def recall(self, age: i64, x: vec[float]) -> i64:
        """Write a remembered row into `x`, and return its label."""
        place = self._place(age)
        copy_into(x, self.rows[place])
        return self.labels[place]

    def is_scarce(self, label: i64) -> bool:
        """Whether a class is down to the places that it keeps."""
        return self.held[label] * _RESERVE * len(self.held) <= self.count

    def _pull(self, pulls: vec[float], begin: i64, end: i64, x: vec[float], scales: vec[float]) -> None:
        """A row pulls by the inverse eighth power of its distance, so no sorting is needed."""
        width = len(x)
        for age in range(begin, min(end, self.count)):
            place = self._place(age)
            row, distance = self.rows[place], _NEAREST * float(width + 1)
            for column in range(width):
                distance += min(abs(row[column] - x[column]) * scales[column], _FARTHEST)
            distance *= distance
            distance *= distance
            pulls[self.labels[place]] += 1.0 / (distance * distance)

    def _drop_one(self) -> None:
        """The oldest row of a class that can spare one goes, and the oldest of all takes its place."""
        age = self.count - 1
        oldest = self._place(age)
        while self.is_scarce(self.labels[self._place(age)]):
            age -= 1
        dropped = self._place(age)
        self.held[self.labels[dropped]] -= 1
        self.labels[dropped] = self.labels[oldest]
        copy_into(self.rows[dropped], self.rows[oldest])
        self.count -= 1

    def _place(self, age: i64) -> i64:
        place = self.newest - age
        return place + len(self.labels) if place < 0 else place
