# driftd: compile
"""The Hoeffding tree (Domingos and Hulten, 2000). The ways of following drift extend it."""

from __future__ import annotations

import math
from typing import ClassVar, Final

from librt.vecs import vec
from mypy_extensions import i64, mypyc_attr

from models.arrays import floats, resized
from models.chance import Chance
from models.learners.attributes import LABEL, Attributes, attributes_bytes, to_shares
from models.learners.learner import Learner, certain_of, likeliest, normalise
from models.learners.rows import Rows, rows_bytes, rows_that_fit
from models.learners.schema import Row, Schema, Shape
from models.learners.trees.growth import ADAPTIVE, BAYES, MAJORITY, Growth
from models.learners.trees.node import NODE_BYTES, Node
from models.learners.trees.splits import Split, clear_winner, hoeffding_bound, ranked_splits
from models.size import CELL_BYTES, size_of

_REVIEW_EVERY: Final = 1000.0
_FEWEST_FEATURES: Final = 4  # that one leaf can watch in the smallest budget
_INCUMBENCY: Final = 2.0  # an inactive leaf must be this much more promising to displace an active one
_START_DEPTH: Final = 2
_SLACK: Final = 320  # for headers, and counters that take more room as they grow


@mypyc_attr(allow_interpreted_subclasses=True)
class HoeffdingTree(Learner):
    """Policies override `train`, `choose_split`, `new_leaf` and `split`.

    Whatever adds or frees memory sets `reshaped`, and the tree is brought within its budget before `learn`
    returns. Its frame, which is all but the leaves' attributes, stops growing at half of the budget.
    """

    SAVED_AS: ClassVar[str] = "hoeffding-tree/1"

    def __init__(self, schema: Schema, rules: Growth, seed: int, note_bytes: int = 0) -> None:
        """This measures the tree, so a subclass sets its own attributes first."""
        super().__init__(schema)
        self.rules = rules
        self.chance = Chance(seed)
        self.root = Node(0, 0, 0.0)
        self.scores = floats(0)
        self.sample: Rows | None = None  # the first rows, while they wait to start the tree
        self.features: i64 = 0
        self.clock = 0.0
        self.next_review = _REVIEW_EVERY
        self.reshaped = False
        self.room = 0  # the bytes for nodes
        self.frame = 0
        self.alternates = 0
        self.note_bytes = note_bytes  # what a policy may keep at a node
        self.own_bytes = 0
        self.own_bytes = size_of(self, schema, self.root) + _SLACK

    def needs(self, shape: Shape) -> int:
        leaf = self._leaf_bytes(_FEWEST_FEATURES, shape)
        return self.own_bytes + CELL_BYTES * shape.classes + self.node_bytes(shape.classes) + leaf

    def enough(self, shape: Shape) -> int:
        whole = self._leaf_bytes(self.rules.leaf_features or shape.features, shape)
        return self.needs(shape) + max(0, whole - self._leaf_bytes(_FEWEST_FEATURES, shape))

    def fit(self, budget: int) -> None:
        schema = self.schema
        self.room = budget - self.own_bytes - CELL_BYTES * schema.classes
        self.scores = floats(schema.classes)
        added = list(range(self.features, schema.features))
        self.features = schema.features
        if not self.clock:
            self.root = self.new_leaf(0)
            self.sample = Rows(schema) if self.rules.initial_rows else None
        for node in self.root.family():
            node.counts = resized(node.counts, schema.classes)
            attributes = node.attributes
            if self.clock and added and attributes is not None:
                attributes.watch(self._some_of(attributes.watched() + added), schema)
        self._fit_sample(budget)
        self._balance(True)

    def predict(self, row: Row, shares: vec[float]) -> bool:
        leaf, classes = self.root.leaf(row.x), self.schema.classes
        attributes = leaf.attributes
        if attributes is not None and self._trusts_bayes(leaf, attributes):
            leaf.guess, leaf.serial = attributes.score(row.x, shares, classes), row.serial
            to_shares(shares, classes, leaf.guess)
            return True
        for label in range(classes):
            shares[label] = leaf.counts[label]
        if not normalise(shares, classes):
            certain_of(leaf.majority, shares, classes)
        return self.clock > 0.0

    def learn(self, row: Row, label: i64, weight: float) -> None:
        if weight <= 0.0:
            return
        self.clock += 1.0
        if self.sample is None:
            self.train(row, label, weight)
        else:
            self._collect(self.sample, row, label, weight)
        if self.clock >= self.next_review:
            self.next_review += _REVIEW_EVERY
            self._balance(True)
        elif self.reshaped:
            self._balance(False)

    def fresh(self, seed: int) -> Learner:
        return HoeffdingTree(self.schema, self.rules, seed)

    def train(self, row: Row, label: i64, weight: float) -> None:
        self.grow(self.root.leaf(row.x), row, label, weight)

    def answer(self, leaf: Node, row: Row) -> i64:
        attributes = leaf.attributes
        if attributes is not None and self._trusts_bayes(leaf, attributes):
            return self.bayes_answer(leaf, attributes, row)
        return leaf.majority

    def bayes_answer(self, node: Node, attributes: Attributes, row: Row) -> i64:
        if node.serial != row.serial:
            node.guess, node.serial = attributes.score(row.x, self.scores, self.schema.classes), row.serial
        return node.guess

    def grow(self, leaf: Node, row: Row, label: i64, weight: float) -> None:
        """Teach a leaf, and split it if the time has come."""
        self.teach(leaf, row, label, weight)
        attributes = leaf.attributes
        if leaf.untried >= self.rules.grace and attributes is not None:
            leaf.untried = 0.0
            if attributes.classes > 1 and attributes.weight > 0.0 and self._may_branch(leaf, attributes, 2):
                split = self.choose_split(attributes)
                if split is not None and self._may_branch(leaf, attributes, split.branches):
                    self.split(leaf, attributes, split)

    def teach(self, node: Node, row: Row, label: i64, weight: float) -> None:
        attributes, counts = node.attributes, node.counts
        if attributes is not None:
            if self.rules.leaves == ADAPTIVE and node.feature < 0 and attributes.classes:
                if self.bayes_answer(node, attributes, row) == label:
                    node.bayes_lead += weight
                if node.majority == label:
                    node.bayes_lead -= weight
            block = attributes.block(label)
            if not block:
                block = attributes.add_class(label, counts[label])
                self.reshaped = True
            attributes.add(row.x, block, weight)
            node.untried += weight
            node.serial = -1
        counts[label] += weight
        if counts[label] > counts[node.majority]:
            node.majority = label

    def choose_split(self, attributes: Attributes) -> Split | None:
        rules, bound = self.rules, self.bound(attributes)
        winner = clear_winner(attributes, rules.gini, -1.0 if bound < rules.tie else bound)
        if winner is None and rules.drop_poor:
            splits = ranked_splits(attributes, rules.gini)
            kept = [split.feature for split in splits if splits[0].merit - split.merit <= bound]
            if len(kept) < len(splits):
                attributes.watch(kept, self.schema)
                self.reshaped = True
        return winner

    def bound(self, attributes: Attributes) -> float:
        return hoeffding_bound(self.schema.classes, self.rules.gini, self.rules.delta, attributes.weight)

    def split(self, node: Node, attributes: Attributes, split: Split) -> None:
        """Each child inherits the classes that are expected down its branch."""
        children: list[Node] = []
        most = 0.0
        for branch in range(split.branches):
            child, total = self.new_leaf(node.depth + 1), 0.0
            for index in range(attributes.classes):
                weight = split.weights[branch * attributes.classes + index]
                child.counts[i64(attributes.cells[(index + 1) * attributes.stride + LABEL])] = weight
                total += weight
            child.majority = likeliest(child.counts, len(child.counts)) if total > 0.0 else node.majority
            child.since = node.activated
            children.append(child)
            if total > most:
                most, node.heaviest = total, branch
        node.feature, node.test, node.threshold = split.feature, split.test, split.threshold
        node.children = children[:]  # the copy has no spare capacity
        if not self.rules.inner_attributes:
            node.attributes = None

    def new_leaf(self, depth: i64) -> Node:
        leaf = Node(self.schema.classes, depth, self.clock)
        self.activate(leaf)
        self.reshaped = True
        return leaf

    def activate(self, leaf: Node) -> None:
        attributes = Attributes(self.rules.bins)
        attributes.watch(self._some_of(list(range(self.schema.features))), self.schema)
        leaf.attributes, leaf.activated, leaf.untried, leaf.bayes_lead = attributes, self.clock, 0.0, 0.0

    def start_alternate(self, node: Node) -> Node | None:
        """A new leaf that may come to replace a node, if there is room for one."""
        if self.alternates < self.rules.most_alternates and self._has_frame_for(1, 0):
            node.alternate = self.new_leaf(node.depth)
            self.alternates += 1
        return node.alternate

    def drop_alternate(self, node: Node) -> None:
        node.alternate = None
        self.reshaped = True

    def replace(self, parent: Node | None, node: Node, other: Node) -> None:
        if other.feature < 0 and other.attributes is None:
            self.activate(other)
        if parent is None:
            self.root = other
        else:
            parent.children[parent.children.index(node)] = other
        self.reshaped = True

    def node_bytes(self, classes: int) -> int:
        return NODE_BYTES + self.note_bytes + CELL_BYTES * classes

    def _leaf_bytes(self, most_features: int, shape: Shape) -> int:
        features = min(shape.features, most_features)
        return attributes_bytes(features, min(shape.nominals, features), shape.classes, self.rules.bins)

    def _trusts_bayes(self, leaf: Node, attributes: Attributes) -> bool:
        leaves = self.rules.leaves
        return attributes.classes > 0 and leaves != MAJORITY and (leaves == BAYES or leaf.bayes_lead >= 0.0)

    def _some_of(self, features: list[int]) -> list[int]:
        """The features that a leaf watches: all of these, or a random few."""
        while 0 < self.rules.leaf_features < len(features):
            features.pop(self.chance.below(len(features)))
        return features

    def _may_branch(self, leaf: Node, attributes: Attributes, branches: int) -> bool:
        """A tree too small for two active leaves does better with the one that it has."""
        size = attributes.size()
        return (
            leaf.depth < self.rules.depth
            and self._has_frame_for(branches, size if self.rules.inner_attributes else 0)
            and self.frame + branches * self.node_bytes(self.schema.classes) + 2 * size <= self.room
        )

    def _has_frame_for(self, nodes: int, more: int) -> bool:
        return 2 * (self.frame + nodes * self.node_bytes(self.schema.classes) + more) <= self.room

    def _fit_sample(self, budget: int) -> None:
        sample, schema = self.sample, self.schema
        if sample is not None:
            spare = budget - self.needs(schema.shape())
            rows = min(self.rules.initial_rows, rows_that_fit(spare // 2, schema.features))
            if rows:
                sample.fit(rows)
                self.room -= rows_bytes(rows, schema.features)
            else:
                self.sample = None

    def _collect(self, sample: Rows, row: Row, label: i64, weight: float) -> None:
        """Once the sample is full, the top of the tree is grown from it greedily, with no bound."""
        self.teach(self.root, row, label, weight)
        sample.add(row, label, weight)
        if not sample.full():
            return
        self.sample, self.reshaped = None, True
        self.room += rows_bytes(sample.capacity, self.schema.features)
        for depth in range(_START_DEPTH):
            for node in self.root.family():
                attributes = node.attributes
                if node.depth == depth and attributes is not None and len(attributes.features):
                    best = ranked_splits(attributes, self.rules.gini)[0]
                    if best.merit > self.rules.tie and self._may_branch(node, attributes, best.branches):
                        self.split(node, attributes, best)
                        for child in node.children:  # they are about to count these rows themselves
                            child.counts = floats(self.schema.classes)
            for index in range(sample.count):
                stored = sample.row(index)
                leaf = self.root.leaf(stored.x)
                if leaf.depth > depth:
                    self.teach(leaf, stored, sample.label(index), sample.weight(index))

    def _balance(self, reactivate: bool) -> None:
        """Keep as many of the most promising leaves active as fit."""
        leaves = self._survey()
        while len(leaves) > 1 and 4 * self.frame > 3 * self.room:
            self._prune()
            leaves = self._survey()
        self.reshaped = False
        spare = self.room - self.frame
        costs = [self._cost(leaf, reactivate) for leaf in leaves]
        order = list(range(len(leaves)))
        if sum(costs) > spare:
            ranks = [self._rank(leaf) for leaf in leaves]
            order.sort(key=ranks.__getitem__, reverse=True)
        none_active = True
        for index in order:
            leaf, cost = leaves[index], costs[index]
            if cost > spare and not none_active:
                leaf.attributes = None
            elif cost:
                if leaf.attributes is None:
                    self.activate(leaf)
                if cost > spare:
                    self._narrow(leaf, spare)
                spare -= cost
                none_active = False

    def _rank(self, leaf: Node) -> float:
        if leaf.alternate is not None:
            return math.inf  # a leaf must not be starved by its own spare
        return leaf.promise(self.clock) * (1.0 if leaf.attributes is None else _INCUMBENCY)

    def _survey(self) -> list[Node]:
        """Measure the frame, and return the leaves."""
        nodes = self.root.family()
        self.frame, self.alternates = len(nodes) * self.node_bytes(self.schema.classes), 0
        for node in nodes:
            node.serial = -1
            if node.note is None and node is not self.root:
                self.frame -= self.note_bytes
            if node.alternate is not None:
                self.alternates += 1
            if node.feature >= 0 and node.attributes is not None:
                self.frame += node.attributes.size()
        return [node for node in nodes if node.feature < 0]

    def _cost(self, leaf: Node, reactivate: bool) -> int:
        """The bytes that a leaf's attributes take, or would come to."""
        if leaf.attributes is not None:
            return leaf.attributes.size()
        if not reactivate:
            return 0
        schema = self.schema
        shape = Shape(schema.features, schema.nominals, leaf.classes_met())
        return self._leaf_bytes(self.rules.leaf_features or schema.features, shape)

    def _narrow(self, leaf: Node, spare: int) -> None:
        """Not even one leaf fits whole, so it gives up the features with the least merit."""
        attributes = leaf.attributes
        if attributes is None or attributes.size() <= spare:
            return
        kept: list[int] = []
        nominals = 0
        for split in ranked_splits(attributes, self.rules.gini):
            nominal = int(self.schema.is_nominal(split.feature))
            if (
                attributes_bytes(len(kept) + 1, nominals + nominal, attributes.classes, attributes.bins)
                <= spare
            ):
                kept.append(split.feature)
                nominals += nominal
        attributes.watch(kept, self.schema)
        if attributes.size() > spare:
            leaf.attributes = None

    def _prune(self) -> None:
        """Drop the alternates and the deepest tests: the budget has shrunk, or the classes have grown."""
        nodes = self.root.family()
        if self.alternates:
            for node in nodes:
                node.alternate = None
            return
        inner = [node for node in nodes if node.feature >= 0]
        for node in inner[-1 - len(inner) // 8 :][::-1]:
            node.counts = floats(self.schema.classes)
            for child in node.children:
                for label in range(self.schema.classes):
                    node.counts[label] += child.counts[label]
            node.majority = likeliest(node.counts, self.schema.classes)
            node.feature, node.children, node.since = -1, [], node.activated
