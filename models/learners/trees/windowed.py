# driftd: compile
"""CVFDT (Hulten, Spencer and Domingos, 2001): every node counts only the rows in a sliding window."""

from __future__ import annotations

import math
from typing import ClassVar, Final, final

from mypy_extensions import i64

from models.learners.attributes import Attributes
from models.learners.learner import Learner, likeliest
from models.learners.rows import Rows, rows_bytes, rows_that_fit
from models.learners.schema import Row, Schema, Shape
from models.learners.trees.growth import Growth
from models.learners.trees.node import Node, Note
from models.learners.trees.splits import LEAST_MERIT, Split, lead, merit_of, ranked_splits
from models.learners.trees.tree import HoeffdingTree
from models.size import size_of

_FEWEST_ROWS: Final = 20
_EDGE_ROWS: Final = 100  # the most that a node's bin edges are taken from
_LEARNING_ROWS: Final = 900.0
_TESTING_ROWS: Final = 300.0
_MOST_TRIALS: Final = 5.0
_MARGIN: Final = 0.01


@final
class Trial(Note):
    """Kept at an alternate: it learns for a while, is then scored against the subtree, and so on."""

    SAVED_AS: ClassVar[str] = "tree-trial/1"

    def __init__(self) -> None:
        self.rows = 0.0
        self.deficit = 0.0  # its errors less the subtree's
        self.least_deficit = _TESTING_ROWS
        self.failures = 0.0


@final
class WindowedTree(HoeffdingTree):
    """The window takes up to half of the budget. Its rows are the last that the clock counted."""

    SAVED_AS: ClassVar[str] = "windowed-tree/1"

    def __init__(self, schema: Schema, rules: Growth, seed: int, longest: int, recheck: int) -> None:
        self.longest = longest
        self.recheck = recheck
        self.window = Rows(schema)
        super().__init__(schema, rules, seed, size_of(Trial()))

    def needs(self, shape: Shape) -> int:
        return super().needs(shape) + rows_bytes(_FEWEST_ROWS, shape.features)

    def fit(self, budget: int) -> None:
        schema, window = self.schema, self.window
        spare = budget - self.needs(schema.shape())
        rows = min(self.longest, _FEWEST_ROWS + rows_that_fit(spare // 2, schema.features))
        while window.count > rows:
            self._forget_oldest(self.clock)
        window.fit(rows)
        super().fit(budget - rows_bytes(rows, schema.features))

    def fresh(self, seed: int) -> Learner:
        return WindowedTree(self.schema, self.rules, seed, self.longest, self.recheck)

    def train(self, row: Row, label: i64, weight: float) -> None:
        window = self.window
        if window.full():
            self._forget_oldest(self.clock - 1.0)
        window.add(row, label, weight)
        self._count(self.root, row, label, weight)
        if self.root.feature < 0 and self.clock == float(min(window.capacity, _EDGE_ROWS)):
            self._rebin_root()
        if i64(self.clock) % self.recheck == 0:
            self._recheck(self.root)

    def activate(self, leaf: Node) -> None:
        """Bin edges are quantiles of the window. The first values to come would often be alike."""
        super().activate(leaf)
        attributes, window = leaf.attributes, self.window
        if attributes is None or not window.count:
            return
        for column in range(attributes.numerics):
            values: list[float] = []
            for step in range(i64(_EDGE_ROWS)):
                value = window.value(step * window.count // _EDGE_ROWS, attributes.features[column])
                if not math.isnan(value):
                    values.append(value)
            values.sort()
            for edge in range(attributes.bins if values else 0):
                attributes.open_bin(column, values[(edge + 1) * (len(values) - 1) // attributes.bins])

    def _rebin_root(self) -> None:
        """The first root had no rows to take its edges from."""
        window, root = self.window, self.new_leaf(0)
        self.root, root.since, root.activated = root, 0.0, 0.0
        for index in range(window.count):
            self.teach(root, window.row(index), window.label(index), window.weight(index))

    def _count(self, top: Node, row: Row, label: i64, weight: float) -> None:
        parent: Node | None = None
        node = top
        while True:
            alternate = node.alternate
            if alternate is not None and self._has_won(node, alternate, row, label):
                self.replace(parent, node, alternate)
                node, alternate.note = alternate, None
            elif node.alternate is not None:
                self._count(node.alternate, row, label, weight)
            if node.feature < 0:
                break
            self.teach(node, row, label, weight)
            parent, node = node, node.child(row.x)
        self.grow(node, row, label, weight)

    def _has_won(self, node: Node, alternate: Node, row: Row, label: i64) -> bool:
        trial = alternate.note
        assert isinstance(trial, Trial)
        trial.rows += 1.0
        if trial.rows > _LEARNING_ROWS:
            trial.deficit += float(self.answer(alternate.leaf(row.x), row) != label)
            trial.deficit -= float(self.answer(node.leaf(row.x), row) != label)
        if trial.rows < _LEARNING_ROWS + _TESTING_ROWS:
            return False
        if trial.deficit < 0.0:
            return True
        trial.failures += 1.0
        if trial.failures >= _MOST_TRIALS or trial.deficit > trial.least_deficit + _MARGIN * _TESTING_ROWS:
            self.drop_alternate(node)
        trial.least_deficit = min(trial.least_deficit, trial.deficit)
        trial.rows = trial.deficit = 0.0
        return False

    def _forget_oldest(self, newest: float) -> None:
        window = self.window
        stamp = newest - float(window.count) + 1.0
        self._forget(self.root, window.row(0), window.label(0), window.weight(0), stamp)
        window.drop_oldest()

    def _forget(self, node: Node, row: Row, label: i64, weight: float, stamp: float) -> None:
        """Only attributes older than the row counted it. Inherited counts fade along with the rest."""
        attributes = node.attributes
        if attributes is not None and stamp > node.activated:
            attributes.add(row.x, attributes.block(label), -weight)
            node.serial = -1
        node.counts[label] = max(0.0, node.counts[label] - weight)
        if label == node.majority:
            node.majority = likeliest(node.counts, len(node.counts))
        if node.alternate is not None and stamp > node.alternate.since:
            self._forget(node.alternate, row, label, weight, stamp)
        if node.feature >= 0:
            self._forget(node.child(row.x), row, label, weight, stamp)

    def _recheck(self, node: Node) -> None:
        attributes = node.attributes
        if (
            node.feature >= 0
            and node.alternate is None
            and attributes is not None
            and attributes.weight > 0.5
        ):
            better = self._better_test(node, attributes)
            alternate = None if better is None else self.start_alternate(node)
            if better is not None and alternate is not None:
                alternate.note = Trial()
                self.split(alternate, attributes, better)
        for child in node.children:
            self._recheck(child)

    def _better_test(self, node: Node, attributes: Attributes) -> Split | None:
        splits = ranked_splits(attributes, self.rules.gini)
        if not splits or splits[0].merit <= LEAST_MERIT:
            return None
        best, bound, tie = splits[0], self.bound(attributes), self.rules.tie
        gap = lead(splits)
        if best.feature == node.feature:  # a clearly better threshold is a new test too
            if self.schema.is_nominal(node.feature):
                return None
            gap = best.merit - merit_of(attributes, self.rules.gini, node.feature, node.threshold)
        return best if gap > bound or (bound < tie and gap >= tie / 2.0) else None
