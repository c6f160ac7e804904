# driftd: compile
"""Naive Bayes over other learners' answers, for stacking."""

from __future__ import annotations

from typing import ClassVar, final

from librt.vecs import vec
from mypy_extensions import i64

from models.arrays import floats, resized
from models.learners.ensembles.ensemble import SLACK
from models.learners.learner import Learner, normalise
from models.learners.schema import Row, Schema, Shape
from models.size import CELL_BYTES, size_of


@final
class LabelBayes(Learner):
    """Its rows have `width` cells, each a class's number, or -1 for no answer."""

    SAVED_AS: ClassVar[str] = "label-bayes/1"

    def __init__(self, schema: Schema, width: i64) -> None:
        super().__init__(schema)
        self.width = width
        self.priors = floats(0)
        self.counts = floats(0)  # by true class, then by answer, then by cell

    def needs(self, shape: Shape) -> int:
        cells = shape.classes * (1 + shape.classes * int(self.width))
        return size_of(self.fresh(0), self.schema) + SLACK + CELL_BYTES * cells

    def fit(self, budget: int) -> None:
        before, classes = len(self.priors) * self.width, self.schema.classes
        counts = floats(classes * classes * self.width)
        for cell in range(len(self.counts)):
            counts[cell // before * classes * self.width + cell % before] = self.counts[cell]
        self.counts, self.priors = counts, resized(self.priors, classes)

    def predict(self, row: Row, shares: vec[float]) -> bool:
        classes, width = self.schema.classes, self.width
        for label in range(classes):
            shares[label] = self.priors[label]
        for cell in range(width):
            answer = i64(row.x[cell])
            if answer >= 0:
                for label in range(classes):
                    count = self.counts[(label * classes + answer) * width + cell]
                    shares[label] *= (count + 1.0) / (self.priors[label] + float(classes))
                normalise(shares, classes)  # or many cells would underflow
        return normalise(shares, classes)

    def learn(self, row: Row, label: i64, weight: float) -> None:
        self.priors[label] += weight
        for cell in range(self.width):
            answer = i64(row.x[cell])
            if answer >= 0:
                self.counts[(label * self.schema.classes + answer) * self.width + cell] += weight

    def fresh(self, seed: int) -> Learner:
        return LabelBayes(self.schema, self.width)
