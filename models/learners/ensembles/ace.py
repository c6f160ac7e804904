# driftd: compile
"""ACE (Nishida, Yamauchi and Omori, 2005): an online learner, and a frozen member for each stretch."""

from __future__ import annotations

import math
from typing import ClassVar, Final, final

from librt.vecs import vec
from mypy_extensions import i64

from models.arrays import resized
from models.learners.ensembles.chunks import ChunkEnsemble
from models.learners.ensembles.member import Member
from models.learners.ensembles.options import chunk_option, members_option
from models.learners.learner import Learner
from models.learners.method import BaseOption, Method, Option
from models.learners.schema import Row, Shape

_Z: Final = 2.576  # a 99% interval
_SHARPNESS: Final = 3.0


@final
class Ace(ChunkEnsemble):
    """A chunk ends early when the best member's accuracy changes.

    A member's `notes` are a ring of its last two windows of mistakes. `score` sums the newer window and
    `wrong` the older. `right` counts the rows, of its `age`, on which it was the best.
    """

    SAVED_AS: ClassVar[str] = "ace/1"

    def __init__(self, base: Learner, most: i64, seed: int, chunk: i64, online: Learner, window: i64) -> None:
        super().__init__(base, most, seed, chunk)
        self.spares, self.notes = 2, 2 * window
        self.window = window
        self.online = Member(online, None, self.notes)
        self.seen: i64 = 0

    def update(self, row: Row, label: i64, weight: float) -> None:
        self._judge(self.online, row, label)
        best: Member | None = None
        for member in self.members:
            self._judge(member, row, label)
            if best is None or member.score <= best.score:
                best = member
        self.seen += 1
        if best is not None:
            best.right += 1.0
        self.online.learn(row, label, weight)
        self.collect(row, label, weight)
        if best is not None and self.taught >= self.window and self._changed(best):
            self.end_chunk()

    def _judge(self, member: Member, row: Row, label: i64) -> None:
        loss, window = float(member.ask(row) != label), float(self.window)
        oldest, ageing = self.seen % self.notes, member.notes[(self.seen + self.window) % self.notes]
        member.score += loss - ageing
        member.wrong += ageing - member.notes[oldest]
        member.notes[oldest] = loss
        member.age += 1
        member.weight = math.pow(window / max(member.score, 0.5), _SHARPNESS)

    def _changed(self, member: Member) -> bool:
        """Whether its error has left the Wilson interval of its error a window ago."""
        window = float(self.window)
        now, before = member.score / window, member.wrong / window
        return self.seen >= self.notes and abs(now - before) > _Z * math.sqrt(now * (1.0 - now) / window)

    def conclude(self) -> None:
        member, online = self.trainee(False), self.online
        member.notes = resized(online.notes, self.notes)
        member.score, member.wrong, member.weight = online.score, online.wrong, online.weight
        self.add(member)
        online.learner = online.learner.fresh(self.chance.bits())
        self._fit_online()

    def vote(self, row: Row, totals: vec[float]) -> None:
        super().vote(row, totals)
        self.online.vote_soft(row, totals, self.online.weight)

    def weakest(self) -> i64:
        """The least often best. Recent accuracy would throw away the members that wait for a concept."""
        shares = [(member.right + 1.0) / float(member.age + 1) for member in self.members]
        return shares.index(min(shares))

    def extra_bytes(self, shape: Shape) -> int:
        return max(0, self.online.learner.needs(shape) - self.base.needs(shape))

    def fit(self, budget: int) -> None:
        super().fit(budget)
        self._fit_online()

    def _fit_online(self) -> None:
        self.online.fit(self.share + self.extra_bytes(self.schema.shape()))

    def fresh(self, seed: int) -> Learner:
        return Ace(self.base, self.most, seed, self.chunk, self.online.learner.fresh(seed), self.window)


METHOD: Final = Method(
    lambda schema, given, seed: Ace(
        given["base"], given["members"], seed, given["chunk"], given["online"], given["window"]
    ),
    (
        BaseOption("base", "naive-bayes", "the method that each frozen member uses"),
        BaseOption("online", "naive-bayes", "the method that learns row by row"),
        members_option(15),
        chunk_option(200),
        Option("window", 30, "recent rows on which each member is judged", 5, 1000),
    ),
)
