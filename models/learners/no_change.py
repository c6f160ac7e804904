# driftd: compile
"""Predicts the last label. States persist, so on a sensor stream this is hard to beat."""

from __future__ import annotations

from typing import ClassVar, Final, final

from librt.vecs import vec
from mypy_extensions import i64

from models.learners.learner import Learner, certain_of
from models.learners.method import Method
from models.learners.schema import Row, Schema, Shape
from models.size import size_of


@final
class NoChange(Learner):
    SAVED_AS: ClassVar[str] = "no-change/1"

    def __init__(self, schema: Schema) -> None:
        super().__init__(schema)
        self.last: i64 = -1

    def needs(self, shape: Shape) -> int:
        return size_of(self, self.schema)

    def fit(self, budget: int) -> None:
        """Its size never changes."""

    def predict(self, row: Row, shares: vec[float]) -> bool:
        certain_of(self.last, shares, self.schema.classes)
        return self.last >= 0

    def learn(self, row: Row, label: i64, weight: float) -> None:
        self.last = label

    def fresh(self, seed: int) -> Learner:
        return NoChange(self.schema)


METHOD: Final = Method(lambda schema, settings, seed: NoChange(schema))
