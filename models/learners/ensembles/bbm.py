# driftd: compile
"""Online boost-by-majority (Beygelzimer, Kale and Luo, 2015): members learn the rows they may yet decide."""

from __future__ import annotations

from typing import ClassVar, Final, final

from librt.vecs import vec
from mypy_extensions import i64

from models.arrays import floats
from models.learners.ensembles.boosting import Boosting
from models.learners.ensembles.ensemble import SLACK
from models.learners.ensembles.member import Member
from models.learners.ensembles.options import members_option
from models.learners.ensembles.resampler import BERNOULLI, WEIGHTED, resample
from models.learners.learner import Learner, certain_of
from models.learners.method import BaseOption, Method, Option
from models.learners.schema import Row, Shape
from models.size import CELL_BYTES


@final
class Bbm(Boosting):
    """It carries the true class's lead in votes over its best rival: with two classes, the paper's margin."""

    SAVED_AS: ClassVar[str] = "bbm/1"

    def __init__(self, base: Learner, most: i64, seed: int, sampling: i64, edge: float) -> None:
        super().__init__(base, most, seed)
        self.sampling = sampling
        self.edge = edge
        self.first_carried = 0.0
        self.tally = floats(0)

    def extra_bytes(self, shape: Shape) -> int:
        return SLACK + CELL_BYTES * shape.classes

    def fit(self, budget: int) -> None:
        super().fit(budget)
        self.tally = floats(self.schema.classes)

    def vote(self, row: Row, totals: vec[float]) -> None:
        for member in self.members:
            member.vote_hard(row, totals, 1.0)

    def visit(self, member: Member, step: i64, row: Row, label: i64, weight: float, carried: float) -> float:
        tally = self.tally
        if step == 0:
            certain_of(-1, tally, len(tally))
        member.vote_hard(row, tally, 1.0)
        member.learn(row, label, weight * resample(self.sampling, self.rate(step, i64(carried)), self.chance))
        rival = 0.0
        for other in range(i64(len(tally))):
            if other != label:
                rival = max(rival, tally[other])
        return tally[label] - rival

    def rate(self, step: i64, lead: i64) -> float:
        """The chance that this member's vote decides, over the highest that it can be at this step."""
        later = self.room - 1 - step
        hits = (later - lead + 1) // 2  # of the later members, for a tie
        if hits < 0 or hits > later:
            return 0.0
        right = 0.5 + self.edge
        peak = min(i64(float(later + 1) * right), self.room // 2)
        peak = max(peak, (later - step + 1) // 2)
        ratio = 1.0
        for count in range(min(hits, peak), max(hits, peak)):  # from one binomial term to the next
            ratio *= float(later - count) / float(count + 1) * right / (1.0 - right)
        return ratio if hits > peak else 1.0 / ratio

    def fresh(self, seed: int) -> Learner:
        return Bbm(self.base, self.most, seed, self.sampling, self.edge)


METHOD: Final = Method(
    lambda schema, given, seed: Bbm(
        given["base"], given["members"], seed, WEIGHTED if given["weighted"] else BERNOULLI, given["edge"]
    ),
    (
        BaseOption("base", "vfdt"),
        members_option(11),
        Option("edge", 0.1, "how far above 0.5 each member's accuracy is assumed to be", 0.001, 0.49),
        Option("weighted", False, "weight each row rather than sample it: BBM.W"),
    ),
)
