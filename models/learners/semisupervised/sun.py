# driftd: compile
"""SUN (Li, Wu and Hu, 2010): clusters at a tree's leaves label its unlabelled rows, and reveal drift."""

from __future__ import annotations

import math
from typing import ClassVar, Final, final

from mypy_extensions import i64

from models.arrays import floats, resized
from models.learners.attributes import Attributes
from models.learners.learner import Learner
from models.learners.rows import UNLABELLED, Rows, rows_bytes, rows_that_fit
from models.learners.schema import Row, Schema, Shape
from models.learners.semisupervised.concepts import (
    ABRUPT,
    NOMINAL,
    POTENTIAL,
    Clustering,
    History,
    history_bytes,
)
from models.learners.trees.growth import Growth
from models.learners.trees.node import Node
from models.learners.trees.splits import Split
from models.learners.trees.tree import HoeffdingTree
from models.size import CELL_BYTES

FEWEST_ROWS: Final = 30  # that a leaf clusters
_FEWEST_LABELS: Final = 5
_MOST_ROWS: Final = 2000
_USED: Final = -2  # in place of the label of a buffered row that has been clustered


@final
class ClusteredTree(HoeffdingTree):
    """A labelled row is learned at once. Every row waits in one buffer until its leaf has enough."""

    SAVED_AS: ClassVar[str] = "clustered-tree/1"

    def __init__(self, schema: Schema, rules: Growth, seed: int, period: i64) -> None:
        self.period = period
        self.buffer = Rows(schema)
        self.ranges = floats(0)
        self.arrived: i64 = 0
        super().__init__(schema, rules, seed)

    def fresh(self, seed: int) -> Learner:
        return ClusteredTree(self.schema, self.rules, seed, self.period)

    def needs(self, shape: Shape) -> int:
        history = history_bytes(shape.features) - self.note_bytes
        return super().needs(shape) + history + _buffer_bytes(FEWEST_ROWS, shape.features)

    def fit(self, budget: int) -> None:
        schema = self.schema
        if schema.features != len(self.ranges):
            self.ranges = resized(self.ranges, schema.features)
            for node in self.root.family():
                node.note = None
        self.note_bytes = history_bytes(schema.features)
        spare = budget - self.needs(schema.shape())
        rows = min(_MOST_ROWS, FEWEST_ROWS + rows_that_fit(spare // 4, schema.features))
        self.buffer.fit(rows)
        super().fit(budget - _buffer_bytes(rows, schema.features))

    def learn(self, row: Row, label: i64, weight: float) -> None:
        if weight > 0.0:
            super().learn(row, label, weight)
            self._hold(row, label, weight)

    def observe(self, row: Row) -> None:
        self._hold(row, UNLABELLED, 1.0)

    def split(self, node: Node, attributes: Attributes, split: Split) -> None:
        super().split(node, attributes, split)
        node.note = None

    def _hold(self, row: Row, label: i64, weight: float) -> None:
        buffer = self.buffer
        buffer.add(row, label, weight)
        self.arrived += 1
        if self.arrived >= min(self.period, buffer.capacity):
            self.arrived = 0
            self._measure_ranges()
            used: list[int] = []
            self._review(self.root, [i for i in range(int(buffer.count)) if buffer.label(i) != _USED], used)
            for index in used:
                buffer.relabel(index, _USED)
            self._balance(False)

    def _measure_ranges(self) -> None:
        """A range is fixed once its number has varied, so that old and new radii are in the same units."""
        for feature in range(self.schema.features):
            if self.schema.is_nominal(feature):
                self.ranges[feature] = NOMINAL
            elif self.ranges[feature] == 0.0:
                low, high = math.inf, -math.inf
                for index in range(self.buffer.count):
                    value = self.buffer.value(index, feature)
                    if not math.isnan(value):
                        low, high = min(low, value), max(high, value)
                self.ranges[feature] = max(0.0, high - low)

    def _review(self, node: Node, members: list[int], used: list[int]) -> bool:
        """The bottom-up pass. True if the node has started again as a leaf."""
        labelled = [index for index in members if self.buffer.label(index) != UNLABELLED]
        if len(members) < FEWEST_ROWS or len(labelled) < _FEWEST_LABELS:
            return False
        if node.feature >= 0 and not self._has_collapsed(node, members, used):
            return False
        used.extend(members)
        clusters = Clustering(self.buffer, members, self.ranges, self.schema.classes)
        history = node.note
        case = history.judge(clusters) if isinstance(history, History) else POTENTIAL
        if node.feature >= 0 or case == ABRUPT:
            self._rebuild(node, members, clusters)
            return True
        if case == POTENTIAL:
            self._remember(node, clusters)
            for member, index in enumerate(members):
                if self.buffer.label(index) == UNLABELLED and clusters.label(member) != UNLABELLED:
                    self.train(self.buffer.row(index), clusters.label(member), 1.0)
        return False

    def _has_collapsed(self, node: Node, members: list[int], used: list[int]) -> bool:
        """Review its children. True if all are leaves, and those that drifted hold most of its rows."""
        groups: list[list[int]] = [[] for _ in node.children]
        for index in members:
            groups[node.children.index(node.child(self.buffer.row(index).x))].append(index)
        drifted = 0
        for branch, group in enumerate(groups):
            if self._review(node.children[branch], group, used):
                drifted += len(group)
        return 2 * drifted > len(members) and all(child.feature < 0 for child in node.children)

    def _rebuild(self, node: Node, members: list[int], clusters: Clustering) -> None:
        node.feature, node.children, node.note, node.since = -1, [], None, self.clock
        node.counts = floats(self.schema.classes)
        self.activate(node)
        self._remember(node, clusters)
        for member, index in enumerate(members):
            if clusters.label(member) != UNLABELLED:
                self.teach(node, self.buffer.row(index), clusters.label(member), self.buffer.weight(index))

    def _remember(self, node: Node, clusters: Clustering) -> None:
        # Past two thirds of the room, a history would soon cost the tree its deepest tests.
        if node.note is None and (node is self.root or 3 * (self.frame + self.note_bytes) <= 2 * self.room):
            node.note = History()
            self.frame += self.note_bytes
        history = node.note
        if isinstance(history, History):
            history.merge(clusters)


def _buffer_bytes(rows: int, features: int) -> int:
    return rows_bytes(rows, features) + CELL_BYTES * features
