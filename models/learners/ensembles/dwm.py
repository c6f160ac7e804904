# driftd: compile
"""Dynamic weighted majority (Kolter and Maloof, 2007): experts lose weight when wrong, and come and go."""

from __future__ import annotations

from typing import ClassVar, Final, final

from librt.vecs import vec
from mypy_extensions import i64

from models.learners.ensembles.ensemble import Ensemble
from models.learners.ensembles.options import members_option
from models.learners.learner import Learner
from models.learners.method import BaseOption, Method, Option
from models.learners.schema import Row


@final
class Dwm(Ensemble):
    SAVED_AS: ClassVar[str] = "dwm/1"

    def __init__(
        self, base: Learner, most: i64, seed: int, period: i64, penalty: float, threshold: float
    ) -> None:
        super().__init__(base, most, seed)
        self.starts_full = False
        self.period = period
        self.penalty = penalty
        self.threshold = threshold
        self.seen: i64 = 0

    def vote(self, row: Row, totals: vec[float]) -> None:
        self.hard_vote(row, totals)

    def update(self, row: Row, label: i64, weight: float) -> None:
        self.seen += 1
        if not self.members:
            self.add(self.recruit())
        elif self.seen % self.period == 0:
            self._review(row, label)
        for member in self.members:
            member.learn(row, label, weight)

    def _review(self, row: Row, label: i64) -> None:
        heaviest = 0.0
        for member in self.members:
            if member.ask(row) != label:
                member.weight *= self.penalty
            heaviest = max(heaviest, member.weight)
        missed = self.verdict(row) != label
        for member in self.members:
            member.weight /= heaviest
        while self.members[self.weakest()].weight < self.threshold:
            self.remove(self.weakest())
        # With room for only one, a newcomer would wipe out all that is known at every mistake.
        if missed and self.room > 1:
            self.add(self.recruit())

    def fresh(self, seed: int) -> Learner:
        return Dwm(self.base, self.most, seed, self.period, self.penalty, self.threshold)


METHOD: Final = Method(
    lambda schema, given, seed: Dwm(
        given["base"], given["members"], seed, given["period"], given["penalty"], given["threshold"]
    ),
    (
        BaseOption("base", "naive-bayes"),
        members_option(20),
        Option("period", 50, "rows between changes to weights and members", 1),
        Option("penalty", 0.5, "what a wrong member's weight is multiplied by", 0.001, 1),
        Option(
            "threshold", 0.01, "a member goes when its weight is below this share of the largest", 1e-9, 1
        ),
    ),
)
