"""The stream around a boundary: chunks of labelled rows, candidates, and the novel groups among them."""

from __future__ import annotations

from typing import ClassVar

import numpy as np
from librt.vecs import vec

from models.chance import Chance
from models.learners.clustering import Array, oldest_first, viewed
from models.learners.learner import Learner, certain_of
from models.learners.method import Option
from models.learners.novelty.boundary import Boundary, typical_spacing
from models.learners.novelty.groups import SPHERES_A_GROUP, UNNAMED, Groups
from models.learners.novelty.space import SMALLEST_RADIUS, Space
from models.learners.novelty.table import Table
from models.learners.rows import Rows, rows_bytes, rows_that_fit
from models.learners.schema import Row, Schema, Shape, width_of
from models.size import CELL_BYTES, size_of

OPTIONS = (
    Option("chunk", 500, "labelled rows that are learned together; fewer if memory is short", 20, 2000),
    Option("group", 25, "unlabelled rows that it takes to make a new class", 5, 100),
)
_SMALLEST_CHUNK = 20
_MOST_SPHERES = 8 * SPHERES_A_GROUP
_WAITING_GROUPS = 4  # the most candidates, in groups
_MOST_CELLS = 1 << 16  # in a chunk, so that learning one is no stall
_SLACK = 1024  # for vecs' headers, and counters that take more room as they grow


class NoveltyLearner(Learner):
    """Labelled rows teach the boundary a chunk at a time. Unlabelled rows outside it wait as candidates.

    Until the first chunk it predicts the last label, and finds nothing novel.
    """

    SAVED_AS: ClassVar[str] = "novelty-learner/1"

    def __init__(
        self, schema: Schema, boundary: Boundary, seed: int, chunk: int, group: int, lossless: bool = False
    ) -> None:
        super().__init__(schema)
        self.boundary = boundary
        self.chunk = chunk
        self.group = group
        self.chance = Chance(seed)
        self.space = Space(schema, lossless)
        self.rows = Rows(schema)
        self.candidates = Table(1)  # noted with when each came
        self.groups = Groups()
        self.most_candidates = self.most_spheres = 0
        self.observed = self.tested_at = self.confirmed = 0
        self.last = -1
        self.ready = False
        self.spacing = SMALLEST_RADIUS
        self.empty_bytes = 0
        self.empty_bytes = size_of(self, schema) + _SLACK

    def needs(self, shape: Shape) -> int:
        width = width_of(shape)
        return (
            self.empty_bytes
            + 2 * CELL_BYTES * shape.features
            + rows_bytes(_SMALLEST_CHUNK, shape.features)
            + (self.group + 1) * self.candidates.row_bytes(width)
            + SPHERES_A_GROUP * self.groups.row_bytes(width)
            + self.boundary.needs(width, shape.classes)
        )

    def fit(self, budget: int) -> None:
        schema = self.schema
        shape = schema.shape()
        width, spare = width_of(shape), max(0, budget - self.needs(shape))
        least_rows = rows_bytes(_SMALLEST_CHUNK, shape.features)
        quick = max(_SMALLEST_CHUNK, _MOST_CELLS // max(width, 1))
        self.rows.fit(min(self.chunk, quick, rows_that_fit(least_rows + spare // 2, shape.features)))
        candidate, sphere = self.candidates.row_bytes(width), self.groups.row_bytes(width)
        candidates = min((_WAITING_GROUPS - 1) * self.group, quick, spare // 10 // candidate)
        spheres = min(_MOST_SPHERES - SPHERES_A_GROUP, spare // 20 // sphere)
        self.most_candidates, self.most_spheres = self.group + 1 + candidates, SPHERES_A_GROUP + spheres
        for table, most in (self.candidates, self.most_candidates), (self.groups, self.most_spheres):
            table.keep_newest(most)
            table.widen(width)
        self.space.fit()
        spare -= rows_bytes(self.rows.capacity, shape.features) - least_rows
        spare -= candidates * candidate + spheres * sphere
        self.boundary.fit(self.boundary.needs(width, shape.classes) + spare, width, shape.classes)
        self.ready = len(self.boundary.anchors()[1]) > 0

    def predict(self, row: Row, shares: vec[float]) -> bool:
        label = self.last
        if self.ready:
            point = self._point(row)
            named = self._group_of(point)
            if named is None or named == UNNAMED:
                scores = self.boundary.scores(point, self.schema.classes)
                for number, share in enumerate((scores / scores.sum()).tolist()):
                    shares[number] = share
                return True
            label = named
        certain_of(label, shares, self.schema.classes)
        return label >= 0

    def is_novel(self, row: Row) -> bool:
        return self.ready and self.groups.unnamed() and self._group_of(self._point(row)) == UNNAMED

    def novel_groups(self) -> int:
        return self.confirmed

    def learn(self, row: Row, label: int, weight: float) -> None:
        self.last = label
        self.rows.add(row, label, weight)
        if self.is_novel(row):
            self.groups.name(self._point(row), np.array([label]))
        if self.rows.full():
            self._learn_chunk()

    def observe(self, row: Row) -> None:
        if not self.ready:
            return
        self.observed += 1
        point = self._point(row)
        if not self.boundary.covers(point)[0] and self.groups.label_at(point) is None:
            self.candidates.add(point, self.observed)
            self.candidates.keep_newest(self.most_candidates)
            if self.candidates.count > self.group and self.observed - self.tested_at > self.group:
                self._test()

    def fresh(self, seed: int) -> Learner:
        boundary = self.boundary.fresh()
        return NoveltyLearner(self.schema, boundary, seed, self.chunk, self.group, self.space.lossless)

    def _point(self, row: Row) -> Array:
        return self.space.points(viewed(row.x)[None, :])

    def _group_of(self, point: Array) -> int | None:
        label = self.groups.label_at(point)
        return None if label is None or self.boundary.covers(point)[0] else label

    def _chunk(self) -> tuple[Array, Array]:
        """The labelled rows that the boundary has yet to learn, unscaled, and their labels."""
        rows = self.rows
        cells = oldest_first(rows)
        return cells[:, rows.width - self.schema.features :], cells[:, 0].astype(int)

    def _learn_chunk(self) -> None:
        raw, labels = self._chunk()
        self.rows.clear()
        self.space.settle(raw)
        points = self.space.points(raw)
        self.spacing = typical_spacing(points, labels) or self.spacing
        self.boundary.learn(points, labels, self.chance)
        self.ready = len(self.boundary.anchors()[1]) > 0
        if self.ready:
            self.groups.hand_over(self.boundary)
            if self.candidates.count:
                self.candidates.keep(~self.boundary.covers(self.candidates.points()))

    def _test(self) -> None:
        candidates = self.candidates
        candidates.keep(candidates.note(0) > self.observed - max(self.chunk, self.most_candidates))
        if candidates.count <= self.group:
            return
        self.tested_at = self.observed
        points, waiting = candidates.points(), np.ones(candidates.count, dtype=bool)
        for members in self.boundary.confirm(points, self.group, self.spacing, self.chance):
            # A group is not novel if its labels have begun to come, though no chunk has yet taught them.
            raw, labels = self._chunk()
            taught = self.space.points(raw)
            outside = ~self.boundary.covers(taught) if len(taught) else np.zeros(0, dtype=bool)
            self.confirmed += self.groups.remember(
                points[members], taught[outside], labels[outside], self.chance
            )
            self.groups.keep_newest(self.most_spheres)
            waiting[members] = False
        candidates.keep(waiting)
