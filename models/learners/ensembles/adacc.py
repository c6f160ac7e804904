# driftd: compile
"""ADACC (Jaber, Cornuéjols and Tarroux, 2013): DACC that keeps a frozen copy of each stable concept."""

from __future__ import annotations

from typing import ClassVar, Final, cast, final

from librt.vecs import vec
from mypy_extensions import i64

from models import codec
from models.arrays import floats, integers
from models.learners.ensembles.dacc import METHOD as DACC
from models.learners.ensembles.dacc import Dacc
from models.learners.ensembles.member import Member
from models.learners.learner import Learner
from models.learners.method import Method, Option, Settings
from models.learners.rows import Rows, rows_bytes, rows_that_fit
from models.learners.schema import Row, Schema, Shape

_FEWEST_ROWS: Final = 20


def kappa(first: vec[i64], second: vec[i64], classes: i64) -> float:
    """How far two runs of answers agree beyond chance."""
    counts, rows = floats(classes + 1), float(len(first))
    agreement = chance = 0.0
    for index in range(len(first)):
        counts[first[index] + 1] += 1.0
    for index in range(len(first)):
        agreement += 1.0 if first[index] == second[index] else 0.0
        chance += counts[second[index] + 1]
    return (agreement * rows - chance) / (rows * rows - chance) if chance < rows * rows else 1.0


@final
class Adacc(Dacc):
    SAVED_AS: ClassVar[str] = "adacc/1"

    def __init__(self, dacc: Dacc, seed: int, period: i64, kept: i64, stable: float, alike: float) -> None:
        super().__init__(dacc.base, dacc.most, seed, dacc.maturity, dacc.notes, dacc.best_only)
        self.spares = 1
        self.period = period
        self.kept = kept
        self.stable = stable
        self.alike = alike
        self.recent = Rows(self.schema)
        self.snapshots: list[Member] = []  # the oldest first
        self.slots: i64 = 1

    def fewest(self, shape: Shape) -> int:
        return min(int(self.most), 2)

    def extra_bytes(self, shape: Shape) -> int:
        return rows_bytes(min(int(self.period), _FEWEST_ROWS), shape.features)

    def spares_in(self, budget: int) -> int:
        """When memory is short, snapshots get a fifth of the places."""
        places = self.places_in(budget)
        return min(int(self.kept), max(1, places // 5, places - int(self.most)))

    def fit(self, budget: int) -> None:
        """When memory is short, a check looks at fewer rows."""
        shape = self.schema.shape()
        spare_rows = rows_that_fit((budget - self.needs(shape)) // 4, shape.features)
        self.recent.fit(min(int(self.period), _FEWEST_ROWS + spare_rows))
        budget -= rows_bytes(self.recent.capacity, shape.features) - self.extra_bytes(shape)
        self.slots = self.spares_in(budget)
        super().fit(budget)
        self.snapshots = self.snapshots[-self.slots :]
        for snapshot in self.snapshots:
            snapshot.fit(self.share)

    def voters(self) -> list[Member]:
        return self.members + self.snapshots

    def update(self, row: Row, label: i64, weight: float) -> None:
        for snapshot in self.snapshots:
            snapshot.record_recent(0.0 if snapshot.ask(row) == label else 1.0)
            snapshot.weight = 1.0 - snapshot.error() if snapshot.age > self.maturity else 0.0
        super().update(row, label, weight)
        self.recent.add(row, label, weight)
        if self.seen % self.period == 0 and len(self.members) >= 4:
            self._review()

    def _review(self) -> None:
        better = [self.members[place] for place in self.ranking()[-(len(self.members) // 2) :]]
        classes = self.schema.classes
        runs = [self._answers(member) for member in better]
        agreement = error = 0.0
        for place, run in enumerate(runs):
            for other in runs[:place]:
                agreement += 2.0 * kappa(run, other, classes) / (len(runs) - 1)
            for index in range(len(run)):
                error += 0.0 if run[index] == self.recent.label(index) else 1.0 / float(len(run))
        if (agreement - error) / len(runs) < self.stable:
            return
        for snapshot in self.snapshots:
            if kappa(runs[-1], self._answers(snapshot), classes) >= self.alike:
                return
        self.snapshots = [*self.snapshots, cast(Member, codec.copy(better[-1], self.schema))][-self.slots :]

    def _answers(self, member: Member) -> vec[i64]:
        answers = integers(self.recent.count)
        for index in range(self.recent.count):
            answers[index] = member.ask(self.recent.row(index))
        return answers

    def fresh(self, seed: int) -> Learner:
        return Adacc(self, seed, self.period, self.kept, self.stable, self.alike)


def _build(schema: Schema, given: Settings, seed: int) -> Learner:
    dacc = cast(Dacc, DACC.build(schema, given, seed))
    return Adacc(dacc, seed, given["period"], given["snapshots"], given["stable"], given["alike"])


METHOD: Final = Method(
    _build,
    (
        *DACC.options,
        Option("period", 100, "rows between checks for a stable concept", 10, 1000),
        Option("snapshots", 10, "the most concepts kept; fewer if memory is short", 1, 100),
        Option("stable", 0.8, "the better members' agreement, less their error, that counts as stable", 0, 1),
        Option("alike", 0.7, "the agreement with a snapshot at which a concept is not new", 0, 1),
    ),
)
