# driftd: compile
"""Learn++.NSE (Elwell and Polikar, 2011): members are judged most on the rows that the ensemble misses."""

from __future__ import annotations

import math
from typing import ClassVar, Final, final

from librt.vecs import vec
from mypy_extensions import i64

from models.learners.ensembles.options import chunk_option, members_option
from models.learners.ensembles.replaying import ReplayingEnsemble
from models.learners.learner import Learner
from models.learners.method import BaseOption, Method, Option
from models.learners.schema import Row

_LEAST_ODDS: Final = 0.01
# A member's notes: its mistakes on the rows that the ensemble got right and wrong, then the two sums that
# average its odds of error over its life.
_ON_HITS: Final = 0
_ON_MISSES: Final = 1
_ODDS: Final = 2
_EMPHASIS: Final = 3


@final
class LearnNse(ReplayingEnsemble):
    """The passes: one to train the candidate, and one to score it and the members."""

    SAVED_AS: ClassVar[str] = "learn-nse/1"

    def __init__(self, base: Learner, most: i64, seed: int, chunk: i64, slope: float, delay: float) -> None:
        super().__init__(base, most, seed, chunk)
        self.notes = 4
        self.slope = slope
        self.delay = delay
        self.misses = 0.0

    def passes(self) -> i64:
        return 2

    def breadth(self, turn: i64) -> i64:
        return 1 + turn * len(self.members)

    def visit(self, turn: i64, index: i64) -> None:
        if turn == 0:
            self.train(index)
            return
        row, label = self.rows.row(index), self.rows.label(index)
        missed = self.verdict(row) != label
        self.misses = (self.misses if index else 0.0) + float(missed)
        for member in [*self.members, self.trainee(False)]:
            if index == 0:
                member.notes[_ON_HITS], member.notes[_ON_MISSES] = 0.0, 0.0
            if member.ask(row) != label:
                member.notes[_ON_MISSES if missed else _ON_HITS] += 1.0

    def conclude(self) -> None:
        size, candidate = float(self.size), self.trainee(False)
        hit_weight = self.misses / size if self.misses > 0.0 else 1.0
        total = hit_weight * (size - self.misses) + self.misses
        for member in [*self.members, candidate]:
            notes = member.notes
            error = (hit_weight * notes[_ON_HITS] + notes[_ON_MISSES]) / total
            member.score, error = -error, min(error, 0.5)
            emphasis = 1.0 / (1.0 + math.exp(self.slope * (self.delay - float(member.age))))
            notes[_ODDS] += emphasis * error / (1.0 - error)
            notes[_EMPHASIS] += emphasis
            member.weight = -math.log(max(notes[_ODDS] / notes[_EMPHASIS], _LEAST_ODDS))
            member.age += 1
        self.add(candidate)

    def vote(self, row: Row, totals: vec[float]) -> None:
        self.hard_vote(row, totals)

    def weakest(self) -> i64:
        return self.lowest_scorer()

    def fresh(self, seed: int) -> Learner:
        return LearnNse(self.base, self.most, seed, self.chunk, self.slope, self.delay)


METHOD: Final = Method(
    lambda schema, given, seed: LearnNse(
        given["base"], given["members"], seed, given["chunk"], given["slope"], given["delay"]
    ),
    (
        BaseOption("base", "naive-bayes"),
        members_option(15),
        chunk_option(250),
        Option("slope", 0.5, "how sharply a member's later errors outweigh its earlier ones", 0, 5),
        Option("delay", 10.0, "the age, in chunks, at which a member's errors count half", 0, 100),
    ),
)
