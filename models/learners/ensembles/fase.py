# driftd: compile
"""FASE (Frías-Blanco and others, 2016): bagging whose members' answers are another learner's features."""

from __future__ import annotations

from typing import ClassVar, Final, final

from librt.vecs import vec
from mypy_extensions import i64

from models.arrays import floats
from models.change.detector import ChangeDetector
from models.change.kinds import make_detector
from models.learners.ensembles.ensemble import Ensemble
from models.learners.ensembles.label_bayes import LabelBayes
from models.learners.ensembles.monitor import error_rose, replace_worst
from models.learners.ensembles.options import detector_option, members_option
from models.learners.ensembles.watched import Watched
from models.learners.learner import Learner, certain_of, normalise
from models.learners.method import BaseOption, Method, Settings
from models.learners.schema import Row, Schema, Shape

_LEAST_ERROR: Final = 1e-3


@final
class Blended(Watched):
    """During a warning the successor answers too, and each counts in inverse proportion to its error."""

    SAVED_AS: ClassVar[str] = "blended/1"

    def predict(self, row: Row, shares: vec[float]) -> bool:
        successor = self.successor
        if successor is None:
            return super().predict(row, shares)
        certain_of(-1, shares, self.schema.classes)
        self.members[0].vote_soft(row, shares, 1.0 / max(self.watcher.estimate(), _LEAST_ERROR))
        successor.vote_soft(row, shares, 1.0 / max(successor.error(), _LEAST_ERROR))
        return normalise(shares, self.schema.classes)

    def update(self, row: Row, label: i64, weight: float) -> None:
        if self.successor is not None:
            self.successor.record(0.0 if self.successor.ask(row) == label else 1.0, 1.0)
        super().update(row, label, weight)

    def fresh(self, seed: int) -> Learner:
        return Blended(self.base, self.watcher, seed)


@final
class Fase(Ensemble):
    SAVED_AS: ClassVar[str] = "fase/1"

    def __init__(self, base: Learner, most: i64, seed: int, detector: ChangeDetector) -> None:
        super().__init__(base, most, seed)
        self.detector = detector.fresh()
        self.judge = Blended(LabelBayes(self.schema, most), detector, seed)
        self.answers = Row(self.schema)
        self.answers.x = floats(most)

    def extra_bytes(self, shape: Shape) -> int:
        return self.judge.needs(shape)

    def fit(self, budget: int) -> None:
        super().fit(budget)
        self.judge.fit(self.judge.needs(self.schema.shape()))

    def vote(self, row: Row, totals: vec[float]) -> None:
        if not self.judge.predict(self._answers_to(row), totals):
            certain_of(-1, totals, len(totals))

    def update(self, row: Row, label: i64, weight: float) -> None:
        self.judge.learn(self._answers_to(row), label, weight)
        members, changed = self.members, False
        for member in members:
            changed = error_rose(member, member.ask(row) != label) or changed
            member.learn(row, label, weight * float(self.chance.poisson(1.0)))
        if changed:
            replace_worst(self)

    def _answers_to(self, row: Row) -> Row:
        for place in range(self.most):
            self.answers.x[place] = float(self.members[place].ask(row)) if place < self.room else -1.0
        self.answers.changed()
        return self.answers

    def fresh(self, seed: int) -> Learner:
        return Fase(self.base, self.most, seed, self.judge.watcher)


def _build(schema: Schema, given: Settings, seed: int) -> Learner:
    detector = make_detector(given["detector"])
    return Fase(Blended(given["base"], detector, seed), given["members"], seed, detector)


METHOD: Final = Method(
    _build, (BaseOption("base", "naive-bayes"), members_option(10), detector_option("hddm-a"))
)
