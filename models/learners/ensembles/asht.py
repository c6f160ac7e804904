# driftd: compile
"""ASHT bagging (Bifet and others, 2009): trees of doubling sizes, of which the small forget quickly."""

from __future__ import annotations

from typing import ClassVar, Final, cast, final

from mypy_extensions import i64

from models.learners.ensembles.ensemble import Ensemble
from models.learners.ensembles.options import members_option
from models.learners.learner import Learner
from models.learners.method import Method, Option, Settings
from models.learners.schema import Row, Schema
from models.learners.trees.growth import Growth
from models.learners.trees.methods import VFDT
from models.learners.trees.tree import HoeffdingTree

_LEAST_ERROR: Final = 1e-3
_MOST_DOUBLINGS: Final = 30


@final
class SizedTree(HoeffdingTree):
    """Past `limit` splits, it starts again, or keeps only the root's branch that has just grown."""

    SAVED_AS: ClassVar[str] = "sized-tree/1"

    def __init__(self, schema: Schema, rules: Growth, seed: int, resets: bool) -> None:
        self.resets = resets
        self.limit: i64 = 1 << _MOST_DOUBLINGS
        super().__init__(schema, rules, seed)

    def train(self, row: Row, label: i64, weight: float) -> None:
        self.grow(self.root.leaf(row.x), row, label, weight)
        while self.reshaped and self.splits() > self.limit:
            self.root = self.new_leaf(1) if self.resets else self.root.child(row.x)
            for node in self.root.family():
                node.depth -= 1

    def splits(self) -> int:
        return len([node for node in self.root.family() if node.feature >= 0])

    def fresh(self, seed: int) -> Learner:
        return SizedTree(self.schema, self.rules, seed, self.resets)


@final
class Asht(Ensemble):
    SAVED_AS: ClassVar[str] = "asht/1"

    def __init__(self, base: Learner, most: i64, seed: int, smallest: i64, smoothing: float) -> None:
        super().__init__(base, most, seed)
        self.smallest = smallest
        self.smoothing = smoothing

    def fit(self, budget: int) -> None:
        super().fit(budget)
        for place, member in enumerate(self.members):
            cast(SizedTree, member.learner).limit = self.smallest << min(place, _MOST_DOUBLINGS)

    def weakest(self) -> i64:
        """When memory is short the largest tree goes, so that the others keep their limits."""
        return len(self.members) - 1

    def update(self, row: Row, label: i64, weight: float) -> None:
        for member in self.members:
            member.score += self.smoothing * ((0.0 if member.ask(row) == label else 1.0) - member.score)
            error = max(member.score, _LEAST_ERROR)
            member.weight = 1.0 / (error * error)
            member.learn(row, label, weight * float(self.chance.poisson(1.0)))

    def fresh(self, seed: int) -> Learner:
        return Asht(self.base, self.most, seed, self.smallest, self.smoothing)


def _build(schema: Schema, given: Settings, seed: int) -> Learner:
    rules = cast(HoeffdingTree, VFDT.build(schema, {**given, "initial_rows": 0}, seed)).rules
    tree = SizedTree(schema, rules, seed, given["overflow"] == "reset")
    return Asht(tree, given["members"], seed, given["smallest"], given["smoothing"])


METHOD: Final = Method(
    _build,
    (
        members_option(10),
        Option("smallest", 2, "the most splits in the first tree; it doubles for each after", 1, 1000),
        Option("overflow", "trim", "what a tree does when it outgrows its limit", choices=("trim", "reset")),
        Option("smoothing", 0.01, "how much each row counts in a tree's recent error", 1e-6, 1),
        *[option for option in VFDT.options if option.name != "initial_rows"],
    ),
)
