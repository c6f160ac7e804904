# driftd: compile
"""The Hoeffding adaptive tree (Bifet and Gavaldà, 2009): a subtree whose errors rise gets a rival."""

from __future__ import annotations

import math
from typing import ClassVar, Final, final

from mypy_extensions import i64

from models.change.detector import DRIFT, ChangeDetector
from models.learners.learner import Learner
from models.learners.schema import Row, Schema
from models.learners.trees.growth import Growth
from models.learners.trees.monitor import Monitor, monitor_bytes, monitor_of
from models.learners.trees.node import Node
from models.learners.trees.tree import HoeffdingTree

_FEWEST_ROWS: Final = 300.0
_YOUNG: Final = 1000.0  # rows for which an alternate is safe from being restarted by another alarm
_CONFIDENCE: Final = math.log(2.0 / 0.05)


@final
class AdaptiveTree(HoeffdingTree):
    SAVED_AS: ClassVar[str] = "adaptive-tree/1"

    def __init__(self, schema: Schema, rules: Growth, seed: int, detector: ChangeDetector) -> None:
        self.detector = detector
        super().__init__(schema, rules, seed, monitor_bytes(detector))

    def fresh(self, seed: int) -> Learner:
        return AdaptiveTree(self.schema, self.rules, seed, self.detector)

    def train(self, row: Row, label: i64, weight: float) -> None:
        node = self.root
        leaf = node.leaf(row.x)
        wrong = self.answer(leaf, row) != label
        if node is leaf and self._monitor(node).update(wrong) == DRIFT:
            node = leaf = self.root = self.new_leaf(0)  # a lone leaf has no test above it to be replaced
        parent: Node | None = None
        while node is not leaf:
            monitor, alternate = self._monitor(node), node.alternate
            if monitor.update(wrong) == DRIFT and (
                alternate is None or self._monitor(alternate).rows > _YOUNG
            ):
                alternate = self.start_alternate(node)
            if alternate is not None:
                rival, alternate_leaf = self._monitor(alternate), alternate.leaf(row.x)
                rival.update(self.answer(alternate_leaf, row) != label)
                self.grow(alternate_leaf, row, label, weight)
                verdict = _verdict(monitor, rival)
                if verdict > 0:
                    self.replace(parent, node, alternate)
                    return
                if verdict < 0:
                    self.drop_alternate(node)
            parent, node = node, node.child(row.x)
        self.grow(leaf, row, label, weight)

    def _monitor(self, node: Node) -> Monitor:
        if node.note is None:
            self.reshaped = True
        return monitor_of(node, self.detector)


def _verdict(holder: Monitor, rival: Monitor) -> i64:
    """1 if the rival errs clearly less, -1 if clearly more, and 0 while that is open."""
    held, tried = holder.width(), rival.width()
    if min(held, tried) <= _FEWEST_ROWS:
        return 0
    error = holder.detector.estimate()
    gain = error - rival.detector.estimate()
    if gain * gain <= 2.0 * error * (1.0 - error) * _CONFIDENCE * (1.0 / held + 1.0 / tried):
        return 0
    return 1 if gain > 0.0 else -1
