# driftd: compile
"""The cycle of a chunk ensemble: train a candidate on a chunk of rows, then score, admit and evict."""

from __future__ import annotations

from librt.vecs import vec
from mypy_extensions import i64, mypyc_attr

from models.learners.ensembles.ensemble import Ensemble
from models.learners.ensembles.member import Member
from models.learners.learner import Learner
from models.learners.schema import Row


@mypyc_attr(allow_interpreted_subclasses=True)
class ChunkEnsemble(Ensemble):
    """The candidate learns each row as it comes, so no rows are kept. A method supplies `conclude`."""

    def __init__(self, base: Learner, most: i64, seed: int, chunk: i64) -> None:
        super().__init__(base, most, seed)
        self.starts_full = False
        self.spares = 1
        self.chunk = chunk
        self.taught: i64 = 0  # rows of this chunk
        self.candidate: Member | None = None
        self.stand_in: Member | None = None  # learns row by row, and answers, until there is a member

    def conclude(self) -> None:
        """At the end of a chunk: set weights, admit and evict."""
        raise NotImplementedError

    def update(self, row: Row, label: i64, weight: float) -> None:
        if self.needs_stand_in():
            if self.stand_in is None:
                self.stand_in = self.recruit()
            self.stand_in.learn(row, label, weight)
        self.collect(row, label, weight)

    def needs_stand_in(self) -> bool:
        return not self.members

    def collect(self, row: Row, label: i64, weight: float) -> None:
        self.trainee(False).learn(row, label, weight)
        self.taught += 1
        if self.taught >= self.chunk:
            self.end_chunk()

    def end_chunk(self) -> None:
        self.conclude()
        self.taught, self.candidate = 0, None

    def add(self, member: Member) -> None:
        super().add(member)
        if not self.needs_stand_in():
            self.stand_in = None

    def trainee(self, anew: bool) -> Member:
        """The candidate, or a new one in its stead. It is let go after `conclude`."""
        if anew or self.candidate is None:
            self.candidate = self.recruit()
            self.candidate.learner.expect_chunk()
        return self.candidate

    def observe(self, row: Row) -> None:
        """Members are frozen."""

    def vote_when_undecided(self, row: Row, totals: vec[float]) -> None:
        newest = self.members[-1] if self.members else self.stand_in
        if newest is not None:
            newest.vote_soft(row, totals, 1.0)

    def lowest_scorer(self) -> i64:
        """The place of the lowest score; of several, the oldest."""
        scores = [member.score for member in self.members]
        return scores.index(min(scores))

    def fit(self, budget: int) -> None:
        super().fit(budget)
        if not self.needs_stand_in():
            self.stand_in = None
        for spare in self.candidate, self.stand_in:
            if spare is not None:
                spare.fit(self.share)
