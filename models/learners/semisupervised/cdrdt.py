# driftd: compile
"""CDRDT (Li, Hu, Liang and Gao, 2009): random trees, with two thresholds that tell drift from noise."""

from __future__ import annotations

import math
from typing import ClassVar, Final, final

from mypy_extensions import i64

from models.arrays import floats
from models.learners.attributes import COUNT, HIGH, LOW, MEAN, Attributes
from models.learners.ensembles.ensemble import Ensemble
from models.learners.learner import Learner
from models.learners.schema import Row
from models.learners.semisupervised.concepts import ABRUPT, PLAUSIBLE, POTENTIAL
from models.learners.trees.node import Node
from models.learners.trees.splits import EQUALS, Split
from models.learners.trees.tree import HoeffdingTree

SHORTEST_PERIOD: Final = 200
LONGEST_PERIOD: Final = 2000
_NOISE_DELTA: Final = 0.05
_DRIFT_DELTA: Final = 0.001


def error_case(old_wrong: float, old_rows: float, new_wrong: float, new_rows: float) -> i64:
    """Sort a rise in error by two Hoeffding bounds."""
    if not (old_rows and new_rows):
        return POTENTIAL
    rise, spread = new_wrong / new_rows - old_wrong / old_rows, 0.5 * (1.0 / old_rows + 1.0 / new_rows)
    if rise <= math.sqrt(-math.log(_NOISE_DELTA) * spread):
        return POTENTIAL
    return PLAUSIBLE if rise < math.sqrt(-math.log(_DRIFT_DELTA) * spread) else ABRUPT


@final
class RandomTree(HoeffdingTree):
    """Its tests are binary, and drawn without regard to the labels. Its rules must ask for Gaussians."""

    SAVED_AS: ClassVar[str] = "random-tree/1"

    def fresh(self, seed: int) -> Learner:
        return RandomTree(self.schema, self.rules, seed)

    def grow(self, leaf: Node, row: Row, label: i64, weight: float) -> None:
        if leaf.depth < max(2, (self.schema.features + 1) // 2):
            super().grow(leaf, row, label, weight)
        else:
            self.teach(leaf, row, label, weight)

    def choose_split(self, attributes: Attributes) -> Split | None:
        varied = [column for column in range(len(attributes.features)) if _spread(attributes, column) > 0.0]
        if not varied:
            return None
        column: i64 = varied[self.chance.below(len(varied))]
        cells, start = attributes.cells, attributes.start(column)
        split = Split(attributes.features[column])
        split.branches, split.weights = 2, floats(2 * attributes.classes)
        if column < attributes.numerics:
            split.threshold = cells[start + LOW] + self.chance.uniform() * _spread(attributes, column)
        else:
            words = _words(attributes, start)
            split.test, split.threshold = EQUALS, float(words[self.chance.below(len(words))])
        for index in range(attributes.classes):
            at = (index + 1) * attributes.stride + start
            if split.test == EQUALS:
                first = cells[at + 1 + i64(split.threshold)]
            else:  # a class is expected on the side of its mean
                first = cells[at + COUNT] if cells[at + MEAN] <= split.threshold else 0.0
            split.weights[index] = first
            split.weights[attributes.classes + index] = cells[at + COUNT] - first
        return split


def _spread(attributes: Attributes, column: i64) -> float:
    """Above 0 if the feature has varied."""
    start = attributes.start(column)
    if column < attributes.numerics:
        return attributes.cells[start + HIGH] - attributes.cells[start + LOW]
    return float(len(_words(attributes, start)) - 1)


def _words(attributes: Attributes, start: i64) -> list[int]:
    """The codes that have been seen in a text's column."""
    seen: list[int] = []
    for word in range(i64(attributes.cells[start])):
        for index in range(attributes.classes):
            if attributes.cells[(index + 1) * attributes.stride + start + 1 + word] > 0.0:
                seen.append(word)
                break
    return seen


@final
class RandomTrees(Ensemble):
    """A member's record is of the current period, and its notes hold its reference: errors, then rows."""

    SAVED_AS: ClassVar[str] = "random-trees/1"

    def __init__(self, base: Learner, most: i64, seed: int, period: i64) -> None:
        super().__init__(base, most, seed)
        self.notes = 2
        self.first_period = period
        self.period = period
        self.wrong = 0.0
        self.rows = 0.0
        self.old_wrong = 0.0
        self.old_rows = 0.0

    def fresh(self, seed: int) -> Learner:
        return RandomTrees(self.base, self.most, seed, self.first_period)

    def update(self, row: Row, label: i64, weight: float) -> None:
        self.rows += 1.0
        if self.verdict(row) != label:
            self.wrong += 1.0
        for member in self.members:
            member.record(0.0 if member.ask(row) == label else 1.0, 1.0)
            member.learn(row, label, weight)
        if self.rows >= float(self.period):
            self._check()

    def _check(self) -> None:
        case = error_case(self.old_wrong, self.old_rows, self.wrong, self.rows)
        if case == POTENTIAL:
            self.period = min(2 * self.period, LONGEST_PERIOD)
            self.old_wrong += self.wrong
            self.old_rows += self.rows
        else:
            self.period = max(self.period // 2, SHORTEST_PERIOD)
        if case == ABRUPT:
            self.old_wrong, self.old_rows = 0.0, 0.0
        self.wrong, self.rows = 0.0, 0.0
        for place in range(len(self.members)):
            member = self.members[place]
            reference, rows = member.notes, member.right + member.wrong
            if case == POTENTIAL:
                reference[0] += member.wrong
                reference[1] += rows
            elif case == ABRUPT:
                if error_case(reference[0], reference[1], member.wrong, rows) == ABRUPT:
                    self.reset(place)
                member.notes = floats(2)
            member.clear_record()
