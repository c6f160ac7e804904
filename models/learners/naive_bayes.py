# driftd: compile
"""Naive Bayes: a Gaussian for each number and a table of counts for each text, for each class."""

from __future__ import annotations

from typing import ClassVar, Final, final

from librt.vecs import vec
from mypy_extensions import i64

from models.learners.attributes import Attributes, attributes_bytes, to_shares
from models.learners.learner import Learner
from models.learners.method import Method
from models.learners.schema import Row, Schema, Shape
from models.size import size_of


@final
class NaiveBayes(Learner):
    SAVED_AS: ClassVar[str] = "naive-bayes/1"

    def __init__(self, schema: Schema) -> None:
        super().__init__(schema)
        self.attributes = Attributes(0)

    def needs(self, shape: Shape) -> int:
        return _OWN_BYTES + attributes_bytes(shape.features, shape.nominals, shape.classes, 0)

    def fit(self, budget: int) -> None:
        if len(self.attributes.features) != self.schema.features:
            self.attributes.watch(list(range(self.schema.features)), self.schema)

    def predict(self, row: Row, shares: vec[float]) -> bool:
        if not self.attributes.classes:
            return False
        classes = self.schema.classes
        to_shares(shares, classes, self.attributes.score(row.x, shares, classes))
        return True

    def learn(self, row: Row, label: i64, weight: float) -> None:
        if weight > 0.0:
            attributes = self.attributes
            attributes.add(row.x, attributes.block(label) or attributes.add_class(label, 0.0), weight)

    def fresh(self, seed: int) -> Learner:
        return NaiveBayes(self.schema)


def _own_bytes() -> int:
    learner = NaiveBayes(Schema())
    return size_of(learner, learner.schema, learner.attributes)


_OWN_BYTES: Final = _own_bytes()
METHOD: Final = Method(lambda schema, settings, seed: NaiveBayes(schema))
