# driftd: compile
"""AddExp.D (Kolter and Maloof, 2005): every mistake of the vote adds an expert."""

from __future__ import annotations

import math
from typing import ClassVar, Final, final

from librt.vecs import vec
from mypy_extensions import i64

from models.learners.ensembles.ensemble import Ensemble
from models.learners.ensembles.options import members_option
from models.learners.learner import Learner
from models.learners.method import BaseOption, Method, Option, Settings
from models.learners.schema import Row, Schema

_SMOOTHING: Final = 0.01


@final
class AddExp(Ensemble):
    SAVED_AS: ClassVar[str] = "addexp/1"

    def __init__(
        self, base: Learner, most: i64, seed: int, penalty: float, newcomer: float, oldest_first: bool
    ) -> None:
        super().__init__(base, most, seed)
        self.starts_full = False
        self.penalty = penalty
        self.newcomer = newcomer
        self.oldest_first = oldest_first

    def vote(self, row: Row, totals: vec[float]) -> None:
        self.hard_vote(row, totals)

    def update(self, row: Row, label: i64, weight: float) -> None:
        if self.members:
            self._review(row, label)
        else:
            self.add(self.recruit())
        for member in self.members:
            member.learn(row, label, weight)

    def _review(self, row: Row, label: i64) -> None:
        missed, total = self.verdict(row) != label, 0.0
        for member in self.members:
            total += member.weight
        for member in self.members:
            right = member.ask(row) == label
            member.weight *= (1.0 if right else self.penalty) / total
            member.score += _SMOOTHING * ((1.0 if right else 0.0) - member.score)
        # With room for only one, a newcomer would wipe out all that is known at every mistake.
        if missed and self.room > 1:
            if self.oldest_first and len(self.members) >= self.room:
                self.remove(0)
            self.add(self.recruit())
            self.members[-1].weight = self.newcomer

    def weakest(self) -> i64:
        """The most often right is spared. Where members learn slowly, none would otherwise live to learn."""
        members = self.members
        scores = [member.score for member in members]
        weights = [member.weight for member in members]
        if len(members) > 2:  # so that the heaviest stays too
            weights[scores.index(max(scores))] = math.inf
        return len(weights) - 1 - weights[::-1].index(min(weights))

    def fresh(self, seed: int) -> Learner:
        return AddExp(self.base, self.most, seed, self.penalty, self.newcomer, self.oldest_first)


def _build(schema: Schema, given: Settings, seed: int) -> Learner:
    oldest_first = given["pruning"] == "oldest"
    return AddExp(given["base"], given["members"], seed, given["penalty"], given["newcomer"], oldest_first)


METHOD: Final = Method(
    _build,
    (
        BaseOption("base", "naive-bayes"),
        members_option(10),
        Option("penalty", 0.5, "what a wrong member's weight is multiplied by", 0.001, 1),
        Option("newcomer", 0.1, "a new member's weight, as a share of all the others'", 0.001, 1),
        Option("pruning", "weakest", "who makes way in a full pool", choices=("weakest", "oldest")),
    ),
)
