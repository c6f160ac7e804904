"""The plain answer to drift: keep training a new learner on the latest rows."""

from __future__ import annotations

from typing import ClassVar, Final

from librt.vecs import vec

from models.learners.ensembles.ensemble import SLACK
from models.learners.learner import Learner
from models.learners.method import BaseOption, Method, Option
from models.learners.rows import Rows, rows_bytes, rows_that_fit
from models.learners.schema import Row, Shape
from models.size import size_of

_FEWEST_ROWS: Final = 25


class Window(Learner):
    """`current` answers, and learns each row. `successor` goes through the window, and then takes over.

    It does that `pace` rows with each new one, so that no row waits long whatever the base is.
    """

    SAVED_AS: ClassVar[str] = "window/1"

    def __init__(self, base: Learner, window: int, pace: int, seed: int) -> None:
        super().__init__(base.schema)
        self.base, self.window, self.pace, self.seed = base, window, pace, seed
        self.rows = Rows(base.schema)
        self.current = base.fresh(seed)
        self.successor: Learner | None = None
        self.behind = 0  # rows that the successor has yet to learn
        self.share = 0
        self.whole_chunk = False

    def expect_chunk(self) -> None:
        self.whole_chunk = True
        self.current.expect_chunk()

    def needs(self, shape: Shape) -> int:
        return self._own_bytes() + rows_bytes(_FEWEST_ROWS, shape.features) + 2 * self.base.needs(shape)

    def fit(self, budget: int) -> None:
        shape, free = self.schema.shape(), budget - self._own_bytes()
        ring = rows_that_fit(min(free // 2, free - 2 * self.base.needs(shape)), shape.features)
        self.rows.fit(min(self.window, max(_FEWEST_ROWS, ring)))
        self.share = (free - rows_bytes(self.rows.capacity, shape.features)) // 2
        self.current.fit(self.share)
        self.successor = None

    def predict(self, row: Row, shares: vec[float]) -> bool:
        return self.current.predict(row, shares)

    def learn(self, row: Row, label: int, weight: float) -> None:
        rows = self.rows
        self.current.learn(row, label, weight)
        overflowed = rows.full()
        rows.add(row, label, weight)
        self.behind += 1
        if self.successor is None:
            if not overflowed:
                return
            self.seed += 1
            self.successor, self.behind = self.base.fresh(self.seed), rows.count
            self.successor.fit(self.share)
            if self.whole_chunk:
                self.successor.expect_chunk()
        for _ in range(min(self.pace, self.behind)):
            index = rows.count - self.behind
            self.successor.learn(rows.row(index), rows.label(index), rows.weight(index))
            self.behind -= 1
        if not self.behind:
            self.current, self.successor = self.successor, None

    def observe(self, row: Row) -> None:
        self.current.observe(row)

    def fresh(self, seed: int) -> Learner:
        return Window(self.base, self.window, self.pace, seed)

    def _own_bytes(self) -> int:
        return size_of(self.fresh(0), self.schema) + SLACK


METHOD: Final = Method(
    lambda schema, given, seed: Window(given["base"], given["window"], given["pace"], seed),
    (
        BaseOption("base", "naive-bayes", "the method to retrain"),
        Option("window", 500, "rows that each retraining starts from; fewer if memory is short", 10, 100_000),
        Option("pace", 5, "rows that are retrained on with each new row", 2, 20),
    ),
)
