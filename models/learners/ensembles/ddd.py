# driftd: compile
"""DDD (Minku and Yao, 2012): after a drift, old ensembles of low and high diversity vote beside the new."""

from __future__ import annotations

import math
from typing import ClassVar, Final, cast, final

from librt.vecs import vec
from mypy_extensions import i64

from models.change.detector import DRIFT, ChangeDetector
from models.change.kinds import make_detector
from models.learners.ensembles.bagging import Bagging
from models.learners.ensembles.ensemble import Ensemble
from models.learners.ensembles.member import Member
from models.learners.ensembles.options import detector_option, members_option
from models.learners.learner import Learner
from models.learners.method import BaseOption, Method, Option, Settings
from models.learners.schema import Row, Schema, Shape

# The places in `members`. The old ones are there only after a drift.
NEW_LOW: Final = 0
NEW_HIGH: Final = 1
OLD_LOW: Final = 2
OLD_HIGH: Final = 3
_PLACES: Final = 4


@final
class Ddd(Ensemble):
    """Each member is a whole bagging ensemble, which is more diverse the lower its rate."""

    SAVED_AS: ClassVar[str] = "ddd/1"

    def __init__(
        self, base: Learner, seed: int, watcher: ChangeDetector, diverse_rate: float, old_weight: float
    ) -> None:
        super().__init__(base, _PLACES, seed)
        self.starts_full = False
        self.watcher = watcher.fresh()
        self.diverse_rate = diverse_rate
        self.old_weight = old_weight

    def fewest(self, shape: Shape) -> int:
        return _PLACES

    def vote(self, row: Row, totals: vec[float]) -> None:
        if len(self.members) == _PLACES:
            self.members[NEW_LOW].vote_hard(row, totals, self._accuracy(NEW_LOW))
            self.members[OLD_LOW].vote_hard(row, totals, self._accuracy(OLD_LOW) * self.old_weight)
            self.members[OLD_HIGH].vote_hard(row, totals, self._accuracy(OLD_HIGH))
        elif self.members:
            self.members[NEW_LOW].vote_soft(row, totals, 1.0)

    def vote_when_undecided(self, row: Row, totals: vec[float]) -> None:
        for place, member in enumerate(self.members):
            member.vote_hard(row, totals, 0.0 if place == NEW_HIGH else 1.0)

    def update(self, row: Row, label: i64, weight: float) -> None:
        if not self.members:
            self.members = self._new_pair()
        wrong = self.members[NEW_LOW].ask(row) != label
        if len(self.members) == _PLACES:
            for place, member in enumerate(self.members):
                if place != NEW_HIGH:
                    member.record(0.0 if member.ask(row) == label else 1.0, 1.0)
        if self.watcher.update(1.0 if wrong else 0.0) == DRIFT and self.watcher.rose:
            self.drift()
        elif len(self.members) == _PLACES:
            self._settle()
        for member in self.members:
            member.learn(row, label, weight)

    def drift(self) -> None:
        low, high = self.members[NEW_LOW], self.members[NEW_HIGH]
        if len(self.members) == _PLACES and self._accuracy(NEW_LOW) <= self._accuracy(OLD_HIGH):
            low = self.members[OLD_HIGH]
        low.clear_record()
        cast(Bagging, high.learner).rate = cast(Bagging, self.base).rate
        self.members = self._new_pair() + [low, high]  # noqa: RUF005 (unpacking leaves spare capacity)

    def _settle(self) -> None:
        if self._accuracy(NEW_LOW) > max(self._accuracy(OLD_LOW), self._accuracy(OLD_HIGH)):
            self.members = self.members[:OLD_LOW]
        elif self._bound(OLD_HIGH, -1.0) > max(self._bound(NEW_LOW, 1.0), self._bound(OLD_LOW, 1.0)):
            self.members = [self.members[OLD_HIGH], self.members[NEW_HIGH]]
            self.watcher = self.watcher.fresh()

    def _new_pair(self) -> list[Member]:
        low, high = self.recruit(), self.recruit()
        cast(Bagging, high.learner).rate = self.diverse_rate
        return [low, high]

    def _accuracy(self, place: i64) -> float:
        return 1.0 - self.members[place].error()

    def _bound(self, place: i64, deviations: float) -> float:
        accuracy = self._accuracy(place)
        return accuracy + deviations * math.sqrt(accuracy * (1.0 - accuracy) / float(self.members[place].age))

    def fresh(self, seed: int) -> Learner:
        return Ddd(self.base, seed, self.watcher, self.diverse_rate, self.old_weight)


def _build(schema: Schema, given: Settings, seed: int) -> Learner:
    bagging = Bagging(given["base"], given["members"], seed, 1.0, None)
    return Ddd(bagging, seed, make_detector(given["detector"]), given["diverse_rate"], given["old_weight"])


METHOD: Final = Method(
    _build,
    (
        BaseOption("base", "vfdt"),
        members_option(10),
        detector_option("eddm"),
        Option("diverse_rate", 0.1, "how often a member of the diverse ensemble learns a row", 1e-4, 1),
        Option("old_weight", 1.0, "scales the old ensemble's vote; more resists false alarms", 0, 100),
    ),
)
