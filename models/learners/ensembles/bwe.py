# driftd: compile
"""BWE (Deckert, 2011), reconstructed: only a chunk in which accuracy falls changes the ensemble."""

from __future__ import annotations

import math
from typing import ClassVar, Final, final

from librt.vecs import vec
from mypy_extensions import i64

from models.change.detector import DRIFT, STABLE
from models.change.error_rate import Ddm
from models.learners.ensembles.member import has_fallen
from models.learners.ensembles.options import chunk_option, members_option
from models.learners.ensembles.replaying import ReplayingEnsemble
from models.learners.learner import Learner
from models.learners.method import BaseOption, Method
from models.learners.schema import Row


@final
class Bwe(ReplayingEnsemble):
    """The first chunk has a pass for each founding member. Later ones have one to test and one to train."""

    SAVED_AS: ClassVar[str] = "bwe/1"

    def __init__(self, base: Learner, most: i64, seed: int, chunk: i64) -> None:
        super().__init__(base, most, seed, chunk)
        self.founded = False
        self.watch = Ddm()
        self.level: i64 = STABLE
        self.hits = 0.0
        self.hits_before = 0.0  # in the chunk before
        self.trend = 0.0  # has the sign of the least-squares slope of the running accuracy

    def passes(self) -> i64:
        return 2 if self.founded else self.room

    def breadth(self, turn: i64) -> i64:
        return self.room if self.founded and turn == 0 else 1

    def visit(self, turn: i64, index: i64) -> None:
        if not self.founded:
            self.train(index, float(self.chance.poisson(1.0)))
            if index == self.size - 1:
                self.add(self.trainee(False))
        elif turn == 0:
            self._test(index)
        elif self._signalled():
            self.train(index)

    def conclude(self) -> None:
        if self.founded and self._signalled():
            steepness, middle = (4.0, 0.25) if self.level == DRIFT else (6.0, 0.5)
            for member in self.members:
                member.weight = 1.0 / (1.0 + math.exp(2.0 * steepness * (member.error() - middle)))
            if self.level == DRIFT:
                self._drop_guessers()
            newest = self.trainee(False)
            self.add(newest)
            newest.weight = float(self.room) - sum([member.weight for member in self.members[:-1]])
        self.founded = True

    def vote(self, row: Row, totals: vec[float]) -> None:
        self.hard_vote(row, totals)

    def _test(self, index: i64) -> None:
        if index == 0:
            self.hits_before = self.hits
            self.watch, self.level, self.hits, self.trend = Ddm(), STABLE, 0.0, 0.0
        row, label = self.rows.row(index), self.rows.label(index)
        for member in self.members:
            if index == 0:
                member.clear_record()
            member.record(float(member.ask(row) != label), 1.0)
        miss = float(self.verdict(row) != label)
        self.hits += 1.0 - miss
        self.trend += (float(index) - float(self.size - 1) / 2.0) * self.hits / float(index + 1)
        if self.level != DRIFT:
            self.level = self.watch.update(miss)
        # A drift between two chunks leaves the accuracy flat within each.
        if index == self.size - 1 and has_fallen(self.hits_before, self.hits, float(self.size)):
            self.level, self.trend = DRIFT, -1.0

    def _signalled(self) -> bool:
        return self.level != STABLE and self.trend < 0.0

    def _drop_guessers(self) -> None:
        guessing = 1.0 - 1.0 / float(self.schema.classes)
        ranked = sorted(self.members, key=lambda member: member.error())
        kept = [member for member in ranked if member.error() < guessing] or ranked[: len(ranked) // 2]
        self.members = [member for member in self.members if member in kept]

    def fresh(self, seed: int) -> Learner:
        return Bwe(self.base, self.most, seed, self.chunk)


METHOD: Final = Method(
    lambda schema, given, seed: Bwe(given["base"], given["members"], seed, given["chunk"]),
    (BaseOption("base", "naive-bayes"), members_option(10), chunk_option(500)),
)
