"""Clustering-training, after Wu, Yang and Zhou (2006): trust a prediction that its cluster bears out."""

from __future__ import annotations

from typing import ClassVar, Final

import numpy as np

from models.learners.clustering import k_means
from models.learners.learner import Learner
from models.learners.method import Method
from models.learners.rows import UNLABELLED, Rows, rows_bytes
from models.learners.schema import Row, Shape
from models.learners.semisupervised.assigner import OPTIONS, REFUSED, Assigner, shared
from models.learners.semisupervised.chunk import (
    SMALLEST,
    chunk_option,
    chunk_size,
    label_counts,
    standardised,
)


class ClusteringTraining(Assigner):
    """Each new row pushes out one of the chunk before, which is judged then, so training is spread out.

    Clustering replaces the labels in `rows`: an unlabelled row gets its cluster's name, and others REFUSED.
    """

    SAVED_AS: ClassVar[str] = "clustering-training/1"

    def __init__(self, base: Learner, seed: int, weight: float, assigned: int, chunk: int) -> None:
        super().__init__(base, seed, weight, assigned)
        self.chunk = chunk
        self.rows = Rows(base.schema)
        self.clustered = 0  # how many of the oldest rows

    def accept(self, row: Row) -> list[int]:
        """For the oldest row."""
        name = self.rows.label(0)
        return [name if self.members[0].ask(row) == name else REFUSED]

    def update(self, row: Row, label: int, weight: float) -> None:
        super().update(row, label, weight)
        self._collect(row, label)

    def observe(self, row: Row) -> None:
        self.members[0].observe(row)
        self._collect(row, UNLABELLED)

    def needs(self, shape: Shape) -> int:
        return super().needs(shape) + rows_bytes(SMALLEST, shape.features)

    def fit(self, budget: int) -> None:
        shape, held = self.schema.shape(), self.rows.count
        spare = min(budget // 2, budget - super().needs(shape))
        self.rows.fit(chunk_size(self.chunk, spare, shape.features, shape.classes))
        self.clustered = max(0, self.clustered - (held - self.rows.count))
        super().fit(budget - rows_bytes(self.rows.capacity, shape.features))

    def fresh(self, seed: int) -> Learner:
        return ClusteringTraining(self.base, seed, self.weight, self.assigned, self.chunk)

    def _collect(self, row: Row, label: int) -> None:
        rows = self.rows
        if rows.full():
            if not self.clustered:
                self._name_clusters()
            if self.credit and rows.label(0) != REFUSED:
                oldest = rows.row(0)
                self.assign(oldest, self.accept(oldest))
            self.clustered -= 1
        rows.add(row, label, 1.0)

    def _name_clusters(self) -> None:
        self.clustered = self.rows.count
        chunk, classes = standardised(self.rows), max(1, self.schema.classes)
        owners = k_means(chunk.points, classes, self.chance).owners
        counts = label_counts(owners, chunk.labels, classes, classes)
        names = np.where(counts.any(axis=1), counts.argmax(axis=1), REFUSED)
        for index, name in enumerate(np.where(chunk.labels < 0, names[owners], REFUSED).tolist()):
            self.rows.relabel(index, name)


METHOD: Final = Method(
    lambda schema, given, seed: ClusteringTraining(*shared(given, seed), given["chunk"]),
    (*OPTIONS, chunk_option(500)),
)
