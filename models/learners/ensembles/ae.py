# driftd: compile
"""AE (Zhang, Zhu, Shi and Wu, 2009): the plain mean of unlike methods, each trained on each recent chunk."""

from __future__ import annotations

from typing import ClassVar, Final, final

from mypy_extensions import i64

from models.learners.ensembles.chunks import ChunkEnsemble
from models.learners.ensembles.ensemble import SLACK, Ensemble
from models.learners.ensembles.member import Member
from models.learners.ensembles.options import chunk_option
from models.learners.learner import Learner
from models.learners.method import BaseOption, Method, Option
from models.learners.schema import Row, Shape
from models.size import CELL_BYTES, size_of


@final
class Panel(Ensemble):
    """One learner of each kind, taught the same rows. They share what the budget has to spare."""

    SAVED_AS: ClassVar[str] = "panel/1"

    def __init__(self, kinds: list[Learner]) -> None:
        super().__init__(kinds[0], len(kinds), 0)
        self.members = [Member(kind) for kind in kinds][:]

    def update(self, row: Row, label: i64, weight: float) -> None:
        for member in self.members:
            member.learn(row, label, weight)

    def needs(self, shape: Shape) -> int:
        each = SLACK + CELL_BYTES * shape.classes
        learners = sum(member.learner.needs(shape) + each for member in self.members)
        return size_of(self.fresh(0), self.schema) + learners

    def enough(self, shape: Shape) -> int:
        return self.needs(shape) + sum(m.learner.enough(shape) - m.learner.needs(shape) for m in self.members)

    def fit(self, budget: int) -> None:
        shape = self.schema.shape()
        spare = (budget - self.needs(shape)) // len(self.members)
        for member in self.members:
            member.fit(member.learner.needs(shape) + spare)

    def fresh(self, seed: int) -> Learner:
        return Panel([member.learner.fresh(seed) for member in self.members])


@final
class Ae(ChunkEnsemble):
    """Each member is a panel. None is weighted by accuracy, since the newest chunk may be the noisy one."""

    SAVED_AS: ClassVar[str] = "ae/1"

    def conclude(self) -> None:
        self.add(self.trainee(False))

    def weakest(self) -> i64:
        return 0

    def fresh(self, seed: int) -> Learner:
        return Ae(self.base, self.most, seed, self.chunk)


METHOD: Final = Method(
    lambda schema, given, seed: Ae(
        Panel([given["base"], given["second"], given["third"]]), given["chunks"], seed, given["chunk"]
    ),
    (
        BaseOption("base", "naive-bayes", "the first method trained on each chunk"),
        BaseOption("second", {"method": "vfdt", "grace": 100, "delta": 0.01}, "the second"),
        BaseOption("third", "perceptron", "the third"),
        Option("chunks", 5, "the most chunks whose models are kept; fewer if memory is short", 1, 30),
        chunk_option(500),
    ),
)
