# driftd: compile
"""Leveraging bagging (Bifet, Holmes and Pfahringer, 2010): ADWIN bagging at a higher rate, with codes."""

from __future__ import annotations

from typing import ClassVar, Final, final

from librt.vecs import vec
from mypy_extensions import i64

from models.arrays import integers
from models.change.detector import ChangeDetector
from models.change.kinds import make_detector
from models.learners.ensembles.bagging import ADWIN, Bagging
from models.learners.learner import Learner
from models.learners.method import Method, Option, Settings
from models.learners.schema import MOST_CLASSES, Row, Schema, Shape


@final
class CodedBagging(Bagging):
    """Each member learns one bit of a class's code: the parity of the class's number under a random mask.

    So classes need not be known in advance. Masks are odd, which halves any number of classes evenly, and
    mask n's top bit is n, so that n members tell 2**n classes apart.
    """

    SAVED_AS: ClassVar[str] = "coded-bagging/1"

    def __init__(
        self, base: Learner, most: i64, seed: int, rate: float, detector: ChangeDetector | None
    ) -> None:
        super().__init__(base, most, seed, rate, detector)
        self.masks = integers(most)
        top: i64 = 1
        for place in range(most):
            self.masks[place] = top | self.chance.below(top) | 1
            top = min(2 * top, MOST_CLASSES)

    def target(self, place: i64, label: i64) -> i64:
        bits = label & self.masks[place]
        parity: i64 = 0
        while bits:
            parity ^= bits & 1
            bits >>= 1
        return parity

    def vote(self, row: Row, totals: vec[float]) -> None:
        for place in range(i64(len(self.members))):
            bit = self.members[place].ask(row)
            for label in range(self.schema.classes):
                if self.target(place, label) == bit:
                    totals[label] += 1.0

    def fewest(self, shape: Shape) -> int:
        return min(int(self.most), max(1, (shape.classes - 1).bit_length()))

    def fresh(self, seed: int) -> Learner:
        return CodedBagging(self.base, self.most, seed, self.rate, self.detector)


def _build(schema: Schema, given: Settings, seed: int) -> Learner:
    kind = CodedBagging if given["codes"] else Bagging
    return kind(given["base"], given["members"], seed, given["rate"], make_detector(given["detector"]))


METHOD: Final = Method(
    _build,
    (
        *ADWIN.options,
        Option("rate", 6.0, "the mean weight with which a member learns a row", 0.001, 100),
        Option("codes", False, "each member learns to tell one half of the classes from the other"),
    ),
)
