# driftd: compile
"""Online bagging (Oza and Russell, 2001) and, with detectors, ADWIN bagging (Bifet and others, 2009)."""

from __future__ import annotations

from typing import ClassVar, Final

from mypy_extensions import i64, mypyc_attr

from models.change.detector import ChangeDetector, RestartingDetector
from models.change.kinds import make_detector
from models.learners.ensembles.ensemble import Ensemble
from models.learners.ensembles.monitor import error_rose, replace_worst
from models.learners.ensembles.options import detector_option, members_option
from models.learners.learner import Learner
from models.learners.method import BaseOption, Method
from models.learners.schema import Row


@mypyc_attr(allow_interpreted_subclasses=True)
class Bagging(Ensemble):
    SAVED_AS: ClassVar[str] = "bagging/1"

    def __init__(
        self, base: Learner, most: i64, seed: int, rate: float, detector: ChangeDetector | None
    ) -> None:
        super().__init__(base, most, seed)
        self.rate = rate
        self.detector = detector

    def update(self, row: Row, label: i64, weight: float) -> None:
        members, watched, changed = self.members, self.detector is not None, False
        for place in range(i64(len(members))):
            member, target = members[place], self.target(place, label)
            if watched and error_rose(member, member.ask(row) != target):
                if isinstance(member.detector, RestartingDetector):
                    self.reset(place)  # such a detector signals only once, so the member cannot wait its turn
                else:
                    changed = True
            members[place].learn(row, target, weight * float(self.chance.poisson(self.rate)))
        if changed:
            replace_worst(self)

    def target(self, place: i64, label: i64) -> i64:
        """What the member in this place is taught for a class."""
        return label

    def fresh(self, seed: int) -> Learner:
        return Bagging(self.base, self.most, seed, self.rate, self.detector)


ONLINE: Final = Method(
    lambda schema, given, seed: Bagging(given["base"], given["members"], seed, 1.0, None),
    (BaseOption("base", "vfdt"), members_option(10)),
)
ADWIN: Final = Method(
    lambda schema, given, seed: Bagging(
        given["base"], given["members"], seed, 1.0, make_detector(given["detector"])
    ),
    (*ONLINE.options, detector_option("adwin")),
)
