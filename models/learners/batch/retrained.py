"""A model that is trained on a window of rows at once, when it is next asked."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Final

import numpy as np
from librt.vecs import vec

from models.arrays import floats
from models.learners.batch.splits import Batch
from models.learners.clustering import oldest_first
from models.learners.learner import Learner, certain_of, normalise
from models.learners.method import Option
from models.learners.rows import Rows, rows_bytes, rows_that_fit
from models.learners.schema import Row, Schema, Shape
from models.size import CELL_BYTES, size_of

# The model is a table of records. Each has a condition, two links, notes, and then a weight for each class.
FEATURE, RELATION, VALUE, THEN, ELSE, NOTES = range(6)
COUNTS: Final = NOTES + 3
MOST_WORK: Final = 150_000  # for one training, in the units of `Batch.work`
_MOST_CELLS: Final = 32_768  # in the window, so that the work allows several scans of it
_FEWEST_ROWS: Final = 40
_ROWS_A_CLASS: Final = 10  # an ensemble does better with fewer members than with starved ones
_MOST_CLASS_ROWS: Final = 60
_FEWEST_RECORDS: Final = 7
_MOST_RECORDS: Final = 127
_SLACK: Final = 384

OPTIONS: Final = (
    Option("window", 500, "rows to train on; fewer if memory is short or rows are wide", 10, 10_000),
    Option("period", 50, "the most rows between trainings; those rows are counted at once", 1, 10_000),
)


class Retrained(Learner):
    """A method supplies `train` and `reach`.

    The model is that of the window as it stood at row `due`, with later rows added to its counts. That
    depends on what was taught alone, so the work can wait for a question without changing any answer.
    """

    def __init__(self, schema: Schema, window: int, period: int) -> None:
        super().__init__(schema)
        self.window, self.period = window, period
        self.rows = Rows(schema)
        self.table = floats(0)
        self.size = 0  # `window`, or less
        self.room = 0  # for records
        self.taught = 0
        self.due = 0
        self.counted = 0  # the last row that is in the table
        self.whole_chunk = False

    def train(self, batch: Batch) -> Sequence[Sequence[float]]:
        """At most `room` records, for at most `MOST_WORK`. `table` is still the last model, or empty."""
        raise NotImplementedError

    def reach(self, x: vec[float]) -> list[tuple[int, float]]:
        """Where the records that answer for a row start in the table, and the part that each plays."""
        raise NotImplementedError

    def expect_chunk(self) -> None:
        self.whole_chunk = True

    def needs(self, shape: Shape) -> int:
        rows = rows_bytes(_FEWEST_ROWS + min(_ROWS_A_CLASS * shape.classes, _MOST_CLASS_ROWS), shape.features)
        return self._own_bytes() + rows + _fewest_records(shape) * _record_bytes(shape)

    def fit(self, budget: int) -> None:
        shape = self.schema.shape()
        free, record = budget - self._own_bytes(), _record_bytes(shape)
        spare = max(0, budget - self.needs(shape))
        self.room = min(_MOST_RECORDS, _fewest_records(shape) + spare // 4 // record)
        ring = rows_that_fit(free - self.room * record, shape.features)
        self.size = min(self.window, ring * 4 // 5, _MOST_CELLS // max(1, shape.features))
        self.rows.fit(self.size + min(self.period, self.size // 4))
        self.table, self.due, self.counted = floats(0), self.taught, 0

    def learn(self, row: Row, label: int, weight: float) -> None:
        if weight > 0.0:
            self.rows.add(row, label, weight)
            self.taught += 1
            gap = min(self.rows.capacity - self.size, self.due // 4)
            if self.whole_chunk or self.taught - self.due >= gap:
                self.due = self.taught

    def predict(self, row: Row, shares: vec[float]) -> bool:
        if not self.taught:
            return False
        self._catch_up()
        table, classes = self.table, self.schema.classes
        certain_of(-1, shares, classes)
        for start, part in self.reach(row.x):
            counts = list(table[start + COUNTS : start + COUNTS + classes])
            scale = part / sum(counts)
            for label, count in enumerate(counts):
                shares[label] += scale * count
        return normalise(shares, classes)

    def _catch_up(self) -> None:
        rows = self.rows
        if self.counted < self.due:
            self.table = vec[float]([float(cell) for record in self.train(self._batch()) for cell in record])
            self.counted = self.due
        for index in range(rows.count - (self.taught - self.counted), rows.count):
            for start, part in self.reach(rows.row(index).x):
                self.table[start + COUNTS + rows.label(index)] += part * rows.weight(index)
        self.counted = self.taught

    def _batch(self) -> Batch:
        rows, schema = self.rows, self.schema
        end = rows.count - (self.taught - self.due)
        size = self.window if self.whole_chunk else self.size  # no rows wait, so the whole ring can serve
        indices = np.arange(max(0, end - size), end)
        cells = oldest_first(rows)[indices]
        nominal = np.array(list(schema.slots)) >= 0
        labels = cells[:, 0].astype(np.uint8)
        return Batch(cells[:, 2:], labels, cells[:, 1], indices + self.due - end, nominal, schema.classes)

    def _own_bytes(self) -> int:
        return size_of(self.fresh(0), self.schema) + _SLACK


def _record_bytes(shape: Shape) -> int:
    return CELL_BYTES * (COUNTS + shape.classes)


def _fewest_records(shape: Shape) -> int:
    return _FEWEST_RECORDS + 2 * min(shape.classes, _MOST_RECORDS // 4)
