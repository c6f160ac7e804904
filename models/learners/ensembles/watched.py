# driftd: compile
"""A learner that a detector replaces when its errors rise (Gama and others, 2004)."""

from __future__ import annotations

from typing import ClassVar

from librt.vecs import vec
from mypy_extensions import i64

from models.change.detector import DRIFT, WARNING, ChangeDetector, RestartingDetector
from models.learners.algebra import copy_into
from models.learners.ensembles.ensemble import Ensemble
from models.learners.ensembles.member import Member
from models.learners.learner import Learner
from models.learners.schema import Row


class Watched(Ensemble):
    """Its one member answers. A `successor` learns during a warning, and takes over if a drift follows."""

    SAVED_AS: ClassVar[str] = "watched/1"

    def __init__(self, base: Learner, watcher: ChangeDetector, seed: int) -> None:
        super().__init__(base, 1, seed)
        self.watcher = watcher.fresh()
        self.successor: Member | None = None
        self.spares = 1 if isinstance(watcher, RestartingDetector) else 0  # only these warn

    def fit(self, budget: int) -> None:
        super().fit(budget)
        if self.successor is not None:
            self.successor.fit(self.share)

    def predict(self, row: Row, shares: vec[float]) -> bool:
        member = self.members[0]
        if member.ask(row) < 0:
            return False
        copy_into(shares, member.shares)
        return True

    def update(self, row: Row, label: i64, weight: float) -> None:
        state = self.watcher.update(0.0 if self.members[0].ask(row) == label else 1.0)
        if state == WARNING:
            self.successor = self._successor()
            self.successor.learn(row, label, weight)
        else:
            if state == DRIFT and self.watcher.rose:
                self.members[0] = self._successor()
            self.successor = None
        self.members[0].learn(row, label, weight)

    def _successor(self) -> Member:
        return self.recruit() if self.successor is None else self.successor

    def fresh(self, seed: int) -> Learner:
        return Watched(self.base, self.watcher, seed)
