# driftd: compile
"""A learner that sees only every other feature."""

from __future__ import annotations

import math
from typing import ClassVar, Final, final

from librt.vecs import vec
from mypy_extensions import i64

from models.learners.learner import Learner
from models.learners.schema import Row, Schema, Shape
from models.size import CELL_BYTES, size_of


@final
class View(Learner):
    """`side` is 0 or 1. The other side's features look missing."""

    SAVED_AS: ClassVar[str] = "view/1"

    def __init__(self, learner: Learner, side: i64) -> None:
        super().__init__(learner.schema)
        self.learner = learner
        self.side = side
        self.row = Row(learner.schema)
        self.source: i64 = -1  # the serial of the row that `row` was taken from

    def needs(self, shape: Shape) -> int:
        return view_bytes(shape.features) + self.learner.needs(shape)

    def fit(self, budget: int) -> None:
        self.schema.widen(self.row)
        self.source = -1
        self.learner.fit(budget - view_bytes(self.schema.features))

    def predict(self, row: Row, shares: vec[float]) -> bool:
        return self.learner.predict(self._masked(row), shares)

    def learn(self, row: Row, label: i64, weight: float) -> None:
        self.learner.learn(self._masked(row), label, weight)

    def observe(self, row: Row) -> None:
        self.learner.observe(self._masked(row))

    def fresh(self, seed: int) -> Learner:
        return View(self.learner.fresh(seed), self.side)

    def _masked(self, row: Row) -> Row:
        if row.serial != self.source:
            self.source = row.serial
            for feature in range(self.schema.features):
                self.row.x[feature] = row.x[feature] if feature % 2 == self.side else math.nan
            self.row.changed()
        return self.row


def multiply(first: vec[float], second: vec[float], products: vec[float]) -> None:
    """Join two views' probabilities, as if the views were independent."""
    for label in range(len(products)):
        products[label] = first[label] * second[label]


def view_bytes(features: int) -> int:
    return _OWN_BYTES + CELL_BYTES * features


def _own_bytes() -> int:
    learner = Learner(Schema())
    return size_of(View(learner, 0), learner, learner.schema) + 128  # a vec's header, and grown serials


_OWN_BYTES: Final = _own_bytes()
