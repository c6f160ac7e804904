# driftd: compile
"""A place in a tree: a leaf until it is given a test."""

from __future__ import annotations

from typing import ClassVar, Final, final

from librt.vecs import vec
from mypy_extensions import i64, mypyc_attr

from models.arrays import floats
from models.learners.attributes import Attributes
from models.learners.trees.splits import AT_MOST, EQUALS
from models.model import Model
from models.size import CELL_BYTES, size_of


@mypyc_attr(serializable=True, allow_interpreted_subclasses=True)
class Note(Model):
    """What a policy keeps at a node."""


@final
class Node(Model):
    """A leaf is active while it has `attributes`. Times are in rows that the tree has learned."""

    SAVED_AS: ClassVar[str] = "tree-node/1"

    def __init__(self, classes: i64, depth: i64, since: float) -> None:
        self.feature: i64 = -1
        self.test: i64 = AT_MOST
        self.threshold = 0.0
        self.children: list[Node] = []
        self.heaviest: i64 = 0
        self.depth = depth
        self.counts = floats(classes)  # with those inherited from its parent
        self.majority: i64 = 0
        self.since = since
        self.attributes: Attributes | None = None
        self.activated = since
        self.untried = 0.0
        self.bayes_lead = 0.0  # how many more rows naive Bayes got right than the majority class
        self.serial: i64 = -1  # the row for which `guess` is naive Bayes's answer
        self.guess: i64 = 0
        self.alternate: Node | None = None
        self.note: Note | None = None

    def child(self, x: vec[float]) -> Node:
        value = x[self.feature]
        branch = self.heaviest
        if value == value:
            if self.test == AT_MOST:
                branch = 0 if value <= self.threshold else 1
            elif self.test == EQUALS:
                branch = 0 if value == self.threshold else 1
            elif i64(value) < len(self.children):
                branch = i64(value)
        return self.children[branch]

    def leaf(self, x: vec[float]) -> Node:
        node = self
        while node.feature >= 0:
            node = node.child(x)
        return node

    def family(self) -> list[Node]:
        """This node and all below it, with their alternates, parents first."""
        nodes = [self]
        for node in nodes:
            nodes.extend(node.children)
            if node.alternate is not None:
                nodes.append(node.alternate)
        return nodes

    def promise(self, now: float) -> float:
        """The share of the tree's rows that come here and are outside the majority class."""
        errors = 1.0
        for label in range(len(self.counts)):
            if label != self.majority:
                errors += self.counts[label]
        return errors / (now - self.since + 1.0)

    def classes_met(self) -> i64:
        met: i64 = 0
        for label in range(len(self.counts)):
            if self.counts[label] > 0.0:
                met += 1
        return met


def _empty_bytes() -> int:
    node = Node(1, 0, 0.0)
    node.feature = node.serial = 1000  # large numbers take more room when interpreted
    return size_of(node) + CELL_BYTES  # and its place in its parent's list


NODE_BYTES: Final = _empty_bytes()
