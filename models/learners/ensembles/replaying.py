# driftd: compile
"""A chunk ensemble that keeps its chunk, because it goes through the rows more than once."""

from __future__ import annotations

from typing import Final

from librt.vecs import vec
from mypy_extensions import i64, mypyc_attr

from models.learners.algebra import copy_into
from models.learners.ensembles.chunks import ChunkEnsemble
from models.learners.learner import Learner
from models.learners.rows import Rows, rows_bytes, rows_that_fit
from models.learners.schema import Row, Shape

_SMALLEST_RING: Final = 15
_BACKLOG: Final = 4  # the ring holds a chunk, and a quarter more for rows that come while it is worked on
# Work is counted, not timed, so that results are the same on every machine. A visit costs a unit for each
# feature of each class, and some more for the call.
_WORK_A_ROW: Final = 20_000
_WORK_A_CALL: Final = 30
_FADING: Final = 0.97  # of the stand-in's lead, with each row


@mypyc_attr(allow_interpreted_subclasses=True)
class ReplayingEnsemble(ChunkEnsemble):
    """A full chunk is worked on in passes, a few visits with each new row, so that no row waits long.

    A method supplies `passes`, `visit` and `conclude`. A visit should teach or ask about `breadth` models.
    The chunk is the first `size` of `rows`. A change of schema or budget starts the passes again from 0.

    Where under half of a chunk fits, members may learn too little. The stand-in then stays, and answers while
    its `score`, its recent lead over their vote, is above 0.
    """

    def __init__(self, base: Learner, most: i64, seed: int, chunk: i64) -> None:
        super().__init__(base, most, seed, chunk)
        self.spares = 2  # the candidate and the stand-in
        self.size: i64 = 0  # less than `chunk` if that would take over half the budget
        self.rows = Rows(base.schema)
        self.visits: i64 = 0

    def passes(self) -> i64:
        """How many times to go through the chunk. This must not change before `conclude`."""
        raise NotImplementedError

    def visit(self, turn: i64, index: i64) -> None:
        """Handle `rows.row(index)` in pass number `turn`."""
        raise NotImplementedError

    def breadth(self, turn: i64) -> i64:
        """How many models a visit in this pass asks or teaches."""
        return 1

    def cells_a_row(self) -> int:
        """How many numbers the method keeps, apart from `rows`, about each row of the chunk."""
        return 0

    def train(self, index: i64, times: float = 1.0) -> None:
        """Teach a row of the chunk to the candidate, which is new at row 0."""
        rows = self.rows
        self.trainee(index == 0).learn(rows.row(index), rows.label(index), rows.weight(index) * times)

    def needs_stand_in(self) -> bool:
        return not self.members or self.is_starved()

    def is_starved(self) -> bool:
        return 2 * self.size < self.chunk

    def spares_in(self, budget: int) -> int:
        return 1 + int(self.is_starved())

    def predict(self, row: Row, shares: vec[float]) -> bool:
        stand_in = self.stand_in
        if stand_in is None or stand_in.score <= 0.0 or stand_in.ask(row) < 0:
            return super().predict(row, shares)
        copy_into(shares, stand_in.shares)
        return True

    def update(self, row: Row, label: i64, weight: float) -> None:
        stand_in = self.stand_in
        if stand_in is not None and self.members:
            lead = float(stand_in.ask(row) == label) - float(self.verdict(row) == label)
            stand_in.score, stand_in.age = _FADING * stand_in.score + lead, stand_in.age + 1
            if stand_in.score < 0.0 and stand_in.age >= self.chunk:  # it has outlived its concept
                self.stand_in = None
        super().update(row, label, weight)

    def collect(self, row: Row, label: i64, weight: float) -> None:
        self.rows.add(row, label, weight)
        self._work()

    def observe(self, row: Row) -> None:
        self._work()

    def needs(self, shape: Shape) -> int:
        return super().needs(shape) + rows_bytes(_SMALLEST_RING, shape.features + self.cells_a_row())

    def fit(self, budget: int) -> None:
        shape = self.schema.shape()
        width = shape.features + self.cells_a_row()
        for_members = self.enough(shape) - rows_bytes(_SMALLEST_RING, width)
        ring = max(_SMALLEST_RING, rows_that_fit(min(budget // 2, budget - for_members), width))
        self.size = min(int(self.chunk), ring * _BACKLOG // (_BACKLOG + 1))
        while self.rows.count > self.size:
            self.rows.drop_oldest()
        self.rows.fit(self.size + self.size // _BACKLOG)
        self.visits, self.candidate = 0, None
        super().fit(budget - rows_bytes(self.rows.capacity, width))

    def _work(self) -> None:
        rows, size = self.rows, self.size
        if rows.count < size:
            return
        total = self.passes() * size
        affordable = _WORK_A_ROW // (self.schema.features * self.schema.classes + _WORK_A_CALL)
        due = total // (rows.capacity - size) + 1  # enough to finish before the ring is full
        end = self.visits
        while end < total and (affordable > 0 or end < self.visits + due):
            self.visit(end // size, end % size)
            affordable -= self.breadth(end // size)
            end += 1
        self.visits = end
        if end == total:
            self.end_chunk()
            self.visits = 0
            for _ in range(size):
                rows.drop_oldest()
