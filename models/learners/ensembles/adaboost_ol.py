# driftd: compile
"""AdaBoost.OL (Beygelzimer, Kale and Luo, 2015): boosting whose votes descend the logistic loss."""

from __future__ import annotations

import math
from typing import ClassVar, Final, final

from librt.vecs import vec
from mypy_extensions import i64

from models.arrays import floats
from models.learners.attributes import to_shares
from models.learners.ensembles.boosting import Boosting
from models.learners.ensembles.ensemble import SLACK
from models.learners.ensembles.member import Member
from models.learners.ensembles.options import members_option
from models.learners.ensembles.resampler import BERNOULLI, WEIGHTED, resample
from models.learners.learner import Learner, likeliest, normalise
from models.learners.method import BaseOption, Method, Option
from models.learners.schema import Row, Shape
from models.size import CELL_BYTES

_LARGEST_SAY: Final = 2.0
_PENALTY: Final = math.exp(-1.0)
_LEAST_TRUST: Final = 1e-100


@final
class AdaBoostOl(Boosting):
    """The loss is that of the votes' softmax, which with two classes is the paper's.

    A member's `score` is its say, and its `weight` the trust in the vote that ends with it.
    """

    SAVED_AS: ClassVar[str] = "adaboost-ol/1"

    def __init__(self, base: Learner, most: i64, seed: int, sampling: i64) -> None:
        super().__init__(base, most, seed)
        self.sampling = sampling
        self.voters: i64 = 0  # drawn after each lesson, so that predicting changes nothing
        self.odds = floats(0)  # the softmax of the votes so far

    def extra_bytes(self, shape: Shape) -> int:
        return SLACK + CELL_BYTES * shape.classes

    def fit(self, budget: int) -> None:
        super().fit(budget)
        self.odds = floats(self.schema.classes)

    def weakest(self) -> i64:
        """Each member builds on those before it."""
        return len(self.members) - 1

    def vote(self, row: Row, totals: vec[float]) -> None:
        answered = False
        for member in self.members[: self.voters]:
            if member.ask(row) >= 0:
                totals[member.answer] += member.score
                answered = True
        if answered:
            to_shares(totals, len(totals), likeliest(totals, len(totals)))

    def update(self, row: Row, label: i64, weight: float) -> None:
        for other in range(len(self.odds)):
            self.odds[other] = 1.0 / float(len(self.odds))
        super().update(row, label, weight)
        total = 0.0
        for member in self.members:
            total += member.weight
        draw, self.voters = self.chance.uniform(), 0
        for member in self.members:
            member.weight = max(member.weight / total, _LEAST_TRUST)
            if draw > 0.0:
                self.voters += 1
            draw -= member.weight

    def visit(self, member: Member, step: i64, row: Row, label: i64, weight: float, carried: float) -> float:
        odds, answer = self.odds, member.ask(row)
        member.learn(row, label, weight * resample(self.sampling, 1.0 - odds[label], self.chance))
        if answer >= 0:
            odds[answer] *= math.exp(member.score)
            normalise(odds, len(odds))
            slope = (1.0 if answer == label else 0.0) - odds[answer]
            say = member.score + 4.0 / math.sqrt(self.seen) * slope
            member.score = min(max(say, -_LARGEST_SAY), _LARGEST_SAY)
        if likeliest(odds, len(odds)) != label:
            member.weight *= _PENALTY
        return carried

    def fresh(self, seed: int) -> Learner:
        return AdaBoostOl(self.base, self.most, seed, self.sampling)


METHOD: Final = Method(
    lambda schema, given, seed: AdaBoostOl(
        given["base"], given["members"], seed, WEIGHTED if given["weighted"] else BERNOULLI
    ),
    (
        BaseOption("base", "vfdt"),
        members_option(10),
        Option("weighted", False, "weight each row rather than sample it: AdaBoost.OL.W"),
    ),
)
