# driftd: compile
"""VFDTc (Gama and others, 2004 and 2006): a test is deleted when its node's naive Bayes starts to err."""

from __future__ import annotations

from typing import ClassVar, final

from mypy_extensions import i64

from models.change.detector import DRIFT, WARNING, ChangeDetector
from models.learners.learner import Learner
from models.learners.schema import Row, Schema
from models.learners.trees.growth import Growth
from models.learners.trees.monitor import monitor_bytes, monitor_of
from models.learners.trees.node import Node
from models.learners.trees.tree import HoeffdingTree


@final
class MonitoredTree(HoeffdingTree):
    """A node's alternate is a spare leaf, which learns for as long as its detector warns."""

    SAVED_AS: ClassVar[str] = "monitored-tree/1"

    def __init__(self, schema: Schema, rules: Growth, seed: int, detector: ChangeDetector) -> None:
        self.detector = detector
        super().__init__(schema, rules, seed, monitor_bytes(detector))

    def fresh(self, seed: int) -> Learner:
        return MonitoredTree(self.schema, self.rules, seed, self.detector)

    def train(self, row: Row, label: i64, weight: float) -> None:
        parent: Node | None = None
        node = self.root
        while True:
            # A root that is a leaf is watched too, or a tree with no room to split could never recover.
            if (node.feature >= 0 or parent is None) and self._has_drifted(node, row, label, weight):
                spare = node.alternate or self.new_leaf(node.depth)
                self.replace(parent, node, spare)
                node = spare
            if node.feature < 0:
                break
            self.teach(node, row, label, weight)
            parent, node = node, node.child(row.x)
        self.grow(node, row, label, weight)

    def _has_drifted(self, node: Node, row: Row, label: i64, weight: float) -> bool:
        attributes = node.attributes
        if attributes is None or not attributes.classes:
            return False
        if node.note is None:
            self.reshaped = True
        signal = monitor_of(node, self.detector).update(self.bayes_answer(node, attributes, row) != label)
        if signal == WARNING:
            spare = node.alternate or self.start_alternate(node)
            if spare is not None:
                self.teach(spare, row, label, weight)
        elif signal != DRIFT and node.alternate is not None:
            self.drop_alternate(node)
        return signal == DRIFT
