# driftd: compile
"""SEA (Street and Kim, 2001): a member for each chunk, kept for being right where the vote is close."""

from __future__ import annotations

from typing import ClassVar, Final, final

from librt.vecs import vec
from mypy_extensions import i64

from models.arrays import floats
from models.learners.ensembles.chunks import ChunkEnsemble
from models.learners.ensembles.member import Member, has_fallen
from models.learners.ensembles.options import chunk_option, members_option
from models.learners.learner import Learner, normalise
from models.learners.method import BaseOption, Method, Option
from models.learners.schema import Row


@final
class Sea(ChunkEnsemble):
    """A candidate waits for a chunk, scored beside the members on each row as it comes."""

    SAVED_AS: ClassVar[str] = "sea/1"

    def __init__(self, base: Learner, most: i64, seed: int, chunk: i64, purges: bool) -> None:
        super().__init__(base, most, seed, chunk)
        self.spares = 2
        self.purges = purges
        self.waiting: Member | None = None

    def update(self, row: Row, label: i64, weight: float) -> None:
        if self.members:
            self._score(row, label)
        super().update(row, label, weight)

    def conclude(self) -> None:
        waiting = self.waiting
        if waiting is not None:
            if self.purges:
                rows = float(self.taught)
                self.members = [m for m in self.members if not has_fallen(waiting.right, m.right, rows)][:]
            if len(self.members) < self.room or waiting.score > self.members[self.weakest()].score:
                self.add(waiting)
        self.waiting = self.candidate
        for member in self.members:
            member.score = 0.0
            member.clear_record()

    def vote(self, row: Row, totals: vec[float]) -> None:
        self.hard_vote(row, totals)

    def weakest(self) -> i64:
        return self.lowest_scorer()

    def fit(self, budget: int) -> None:
        super().fit(budget)
        if self.waiting is not None:
            self.waiting.fit(self.share)

    def _score(self, row: Row, label: i64) -> None:
        classes = self.schema.classes
        shares = floats(classes)
        self.vote(row, shares)
        normalise(shares, classes)
        rival = 0.0
        for other in range(classes):
            if other != label:
                rival = max(rival, shares[other])
        # The best rival is the runner-up if the ensemble is right, and otherwise the winner.
        reward = 1.0 - abs(shares[label] - rival)
        for member in [*self.members, self.waiting]:
            if member is not None:
                answer = member.ask(row)
                member.record(0.0 if answer == label else 1.0, 1.0)
                backing = shares[answer] if answer >= 0 else 0.0
                member.score += reward if answer == label else abs(shares[label] - backing) - 1.0

    def fresh(self, seed: int) -> Learner:
        return Sea(self.base, self.most, seed, self.chunk, self.purges)


METHOD: Final = Method(
    lambda schema, given, seed: Sea(given["base"], given["members"], seed, given["chunk"], given["purge"]),
    (
        BaseOption("base", "naive-bayes"),
        members_option(25),
        chunk_option(500),
        Option(
            "purge", True, "members leave at once when a new one beats them clearly; the paper keeps them"
        ),
    ),
)
