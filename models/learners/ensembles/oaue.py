# driftd: compile
"""OAUE (Brzezinski and Stefanowski, 2014): members weighted by their recent squared error, row by row."""

from __future__ import annotations

from typing import ClassVar, Final, final

from librt.vecs import vec
from mypy_extensions import i64

from models.arrays import floats, resized
from models.learners.ensembles.ensemble import SLACK, Ensemble
from models.learners.ensembles.member import Member
from models.learners.ensembles.options import members_option
from models.learners.learner import Learner
from models.learners.method import BaseOption, Method, Option
from models.learners.schema import Row, Shape
from models.size import CELL_BYTES

_TINY: Final = 1e-9


@final
class Oaue(Ensemble):
    """The `candidate` learns for one window without a vote, and then joins."""

    SAVED_AS: ClassVar[str] = "oaue/1"

    def __init__(self, base: Learner, most: i64, seed: int, window: i64) -> None:
        super().__init__(base, most, seed)
        self.starts_full = False
        self.spares = 1
        self.notes = window
        self.candidate: Member | None = None
        self.seen: i64 = 0
        self.labels = bytearray(window)
        self.counts = floats(0)  # of each class in `labels`

    def extra_bytes(self, shape: Shape) -> int:
        return SLACK + CELL_BYTES * shape.classes

    def fit(self, budget: int) -> None:
        super().fit(budget)
        self.counts = resized(self.counts, self.schema.classes)
        if self.candidate is not None:
            self.candidate.fit(self.share)

    def vote_when_undecided(self, row: Row, totals: vec[float]) -> None:
        if self.candidate is not None:
            self.candidate.vote_soft(row, totals, 1.0)

    def update(self, row: Row, label: i64, weight: float) -> None:
        guessing = self._guessing_error(label) + _TINY
        for member in self.members:
            member.record_recent(member.squared_error(row, label))
            member.weight = 1.0 / (guessing + member.error())
            member.learn(row, label, weight)
        candidate = self.recruit() if self.candidate is None else self.candidate
        candidate.learn(row, label, weight)
        self.candidate = candidate
        if self.seen % self.notes == 0:
            candidate.weight = 1.0 / guessing
            self.add(candidate)
            self.candidate = None

    def _guessing_error(self, label: i64) -> float:
        """Count a label, and return the squared error of guessing by the window's class frequencies."""
        counts, cell = self.counts, self.seen % self.notes
        if self.seen >= self.notes:
            counts[self.labels[cell]] -= 1.0
        self.labels[cell] = label
        counts[label] += 1.0
        self.seen += 1
        error = 0.0
        for other in range(len(counts)):
            share = counts[other] / float(min(self.seen, self.notes))
            error += share * (1.0 - share) * (1.0 - share)
        return error

    def fresh(self, seed: int) -> Learner:
        return Oaue(self.base, self.most, seed, self.notes)


METHOD: Final = Method(
    lambda schema, given, seed: Oaue(given["base"], given["members"], seed, given["window"]),
    (
        BaseOption("base", {"method": "vfdt", "grace": 100, "delta": 0.01}),
        members_option(10),
        Option("window", 500, "rows on which members are scored, and between new members", 2, 100_000),
    ),
)
