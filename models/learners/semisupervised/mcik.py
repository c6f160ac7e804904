"""MCIK (Masud, Gao, Khan, Han and Thuraisingham, 2008): the nearest labelled clusters of recent chunks."""

from __future__ import annotations

from typing import ClassVar, Final

import numpy as np
from librt.vecs import vec

from models.arrays import floats
from models.chance import Chance
from models.learners.clustering import Array, squared_distances, stored, viewed
from models.learners.ensembles.ensemble import SLACK
from models.learners.ensembles.options import members_option
from models.learners.learner import Learner
from models.learners.method import Method, Option
from models.learners.naive_bayes import NaiveBayes
from models.learners.rows import UNLABELLED, Rows, rows_bytes
from models.learners.schema import Row, Schema, Shape
from models.learners.semisupervised.chunk import (
    SMALLEST,
    Chunk,
    chunk_option,
    chunk_size,
    label_counts,
    standardised,
)
from models.learners.semisupervised.impurity import pure_k_means
from models.size import CELL_BYTES, size_of

_FEWEST_CLUSTERS: Final = 2
_ROWS_A_CLUSTER: Final = 4


class Mcik(Learner):
    """A member is a table with a row for each labelled cluster: its centre, its label counts, its size.

    `cells` holds the members, newest first, each padded to `places` rows with clusters of size 0.
    """

    SAVED_AS: ClassVar[str] = "mcik/1"

    def __init__(
        self, schema: Schema, seed: int, most: int, clusters: int, chunk: int, use_all: bool
    ) -> None:
        super().__init__(schema)
        self.most, self.clusters, self.chunk, self.use_all = most, clusters, chunk, use_all
        self.chance = Chance(seed)
        self.rows = Rows(schema)
        self.stand_in = NaiveBayes(schema)  # answers until there is a member
        self.cells = floats(0)
        self.scales = floats(0)  # of the latest chunk
        self.room, self.places, self.features, self.classes = 0, 1, 0, 0

    def members(self) -> Array:
        return viewed(self.cells).reshape(-1, self.places, self.features + self.classes + 1)

    def predict(self, row: Row, shares: vec[float]) -> bool:
        if not len(self.cells):
            return self.stand_in.predict(row, shares)
        members, features = self.members(), self.features
        x, scales = viewed(row.x), viewed(self.scales)
        missing = np.isnan(x)
        gaps = (members[:, :, :features] - np.where(missing, 0.0, x)) * np.where(missing, 0.0, scales)
        squares = np.where(members[:, :, -1] > 0.0, np.einsum("ijk,ijk->ij", gaps, gaps), np.inf)
        counts = members[np.arange(len(members)), squares.argmin(axis=1), features:-1]
        for label, share in enumerate((counts / counts.sum(axis=1, keepdims=True)).mean(axis=0).tolist()):
            shares[label] = share
        return True

    def learn(self, row: Row, label: int, weight: float) -> None:
        if weight > 0.0:
            if not len(self.cells):
                self.stand_in.learn(row, label, weight)
            self._collect(row, label)

    def observe(self, row: Row) -> None:
        self._collect(row, UNLABELLED)

    def needs(self, shape: Shape) -> int:
        clusters = max(_FEWEST_CLUSTERS, shape.classes) * _cluster_bytes(shape)
        own = size_of(self.fresh(0), self.schema) + 2 * SLACK + CELL_BYTES * shape.features
        return own + self.stand_in.needs(shape) + rows_bytes(SMALLEST, shape.features) + clusters

    def fit(self, budget: int) -> None:
        shape, members = self.schema.shape(), [_used(member) for member in self.members()]
        features, fewest = shape.features, max(_FEWEST_CLUSTERS, shape.classes)
        spare, ring = budget - self.needs(shape), rows_bytes(SMALLEST, features)
        self.rows.fit(chunk_size(self.chunk, ring + spare // 2, features, self.clusters))
        spare -= rows_bytes(self.rows.capacity, features) - ring
        slots = fewest + max(0, spare) // _cluster_bytes(shape)
        self.places = max(fewest, min(self.clusters, slots, self.rows.capacity // _ROWS_A_CLUSTER))
        self.room = min(self.most, slots // self.places)
        self.stand_in.fit(self.stand_in.needs(shape))
        columns = [self.features] * (features - self.features) + [-1] * (shape.classes - self.classes)
        self.scales = stored(np.pad(viewed(self.scales), (0, features - self.features)))
        self.features, self.classes = features, shape.classes
        members = [np.insert(member, np.array(columns, dtype=int), 0.0, axis=1) for member in members]
        self._keep([member[np.argsort(-member[:, -1], kind="stable")[: self.places]] for member in members])

    def fresh(self, seed: int) -> Learner:
        return Mcik(self.schema, seed, self.most, self.clusters, self.chunk, self.use_all)

    def _collect(self, row: Row, label: int) -> None:
        self.rows.add(row, label, 1.0)
        if self.rows.full():
            chunk = standardised(self.rows)
            self.rows.clear()
            if chunk.scales.any() and (chunk.labels >= 0).any():
                self._admit(chunk)

    def _admit(self, chunk: Chunk) -> None:
        # A feature that is flat in this chunk may still tell older clusters apart.
        self.scales = stored(np.where(chunk.scales > 0.0, chunk.scales, viewed(self.scales)))
        newest, older = self._summary(chunk), [_used(member) for member in self.members()]
        known = self.members()[:, :, self.features : -1].sum(axis=(0, 1)) > 0.0
        novel = newest[~known[self._names(newest)]]
        members = [newest, *(self._merged(np.concatenate([member, novel])) for member in older)]
        if len(members) > self.room:
            points, labels = chunk.points[chunk.labels >= 0], chunk.labels[chunk.labels >= 0]
            right = []
            for member in members:
                centres = (member[:, : self.features] - chunk.means) * viewed(self.scales)
                nearest = squared_distances(points, centres).argmin(axis=1)
                right.append((self._names(member)[nearest] == labels).sum())
            del members[-1 - int(np.argmin(right[::-1]))]  # of equals, the oldest
        self._keep(members)

    def _summary(self, chunk: Chunk) -> Array:
        used = (chunk.labels >= 0) | self.use_all
        labels = chunk.labels[used]
        found = pure_k_means(chunk.points[used], labels, self.places, self.classes, self.chance)
        counts = label_counts(found.owners, labels, len(found.centres), self.classes)
        centres = found.centres / np.where(chunk.scales > 0.0, chunk.scales, 1.0) + chunk.means
        table: Array = np.column_stack([centres, counts, found.counts])[counts.any(axis=1)]
        return table

    def _merged(self, member: Array) -> Array:
        """Join the closest pairs of one class until it fits. With a place for each class, there is a pair."""
        while len(member) > self.places:
            centres, names = member[:, : self.features], self._names(member)
            scaled = centres * viewed(self.scales)
            squares = np.where(np.triu(names[:, None] == names, 1), squared_distances(scaled, scaled), np.inf)
            pair = list(divmod(int(squares.argmin()), len(member)))
            joined = member[pair].sum(axis=0)
            joined[: self.features] = np.average(centres[pair], axis=0, weights=member[pair, -1])
            member = np.vstack([np.delete(member, pair, axis=0), joined])
        return member

    def _names(self, member: Array) -> Array:
        names: Array = member[:, self.features : -1].argmax(axis=1)
        return names

    def _keep(self, members: list[Array]) -> None:
        padded = [np.pad(member, ((0, self.places - len(member)), (0, 0))) for member in members[: self.room]]
        self.cells = stored(np.array(padded))


def _used(member: Array) -> Array:
    clusters: Array = member[member[:, -1] > 0.0]
    return clusters


def _cluster_bytes(shape: Shape) -> int:
    return CELL_BYTES * (shape.features + shape.classes + 1)


METHOD: Final = Method(
    lambda schema, given, seed: Mcik(
        schema, seed, given["members"], given["clusters"], given["chunk"], given["unlabelled"]
    ),
    (
        members_option(8),
        Option(
            "clusters", 50, "clusters in a chunk; fewer if memory is short, and one a class at least", 2, 200
        ),
        chunk_option(1000),
        Option("unlabelled", True, "cluster the unlabelled rows too"),
    ),
)
