# driftd: compile
"""A learner at work on named values and labels, all within one budget."""

from __future__ import annotations

import math
from sys import getsizeof
from typing import ClassVar, Final, final

from mypy_extensions import i64

from models.arrays import floats
from models.learners.learner import Learner, likeliest
from models.learners.schema import LARGEST, MOST_CLASSES, MOST_FEATURES, NOMINAL_VALUES, Row, Schema, Shape
from models.model import Model
from models.size import CELL_BYTES, size_of

SMALLEST: Final = Shape(1, 0, 2)
SPARE_CLASSES: Final = 2  # features come before labels, and must not take all the room
_SLACK: Final = 384  # for headers, and counters that take more room as they grow
_CLASS_BYTES: Final = 96  # a typical name, and its cells
_CELLS_A_NAME: Final = 3  # its place in the schema's lists, and in the row or the shares


class TooSmallError(ValueError):
    def __init__(self, needed: int) -> None:
        super().__init__(f"it needs at least {needed} bytes")
        self.needed = needed


@final
class Classifier(Model):
    """For each reading: `read` it, then `predict`, then `learn` its label or `observe` that it has none.

    A feature or class for which there is no room is ignored. `wanted` is then the memory that it would take.
    """

    SAVED_AS: ClassVar[str] = "classifier/1"

    def __init__(self, learner: Learner, memory: int) -> None:
        self.learner = learner
        self.schema: Schema = learner.schema
        self.row = Row(self.schema)
        self.shares = floats(0)
        self.memory = 0
        self.overhead = 0
        self.wanted = 0
        self.resize(memory)

    def resize(self, memory: int) -> None:
        """Raises TooSmallError, with nothing changed, if what it has met so far would not fit."""
        schema = self.schema
        self.overhead = size_of(self, self.learner) + _SLACK
        shape = Shape(
            max(schema.features, SMALLEST.features), schema.nominals, max(schema.classes, SMALLEST.classes)
        )
        needed = self.overhead + self.learner.needs(shape)
        if needed > memory:
            raise TooSmallError(needed)
        self.memory, self.wanted = memory, 0
        self.learner.fit(memory - self.overhead)

    def read(self, values: dict[str, float], texts: dict[str, str] | None = None) -> None:
        """Make these the current row."""
        features = self.schema.features
        self._fill(values, texts)
        if self.schema.features != features:
            self._grown()
            self._fill(values, texts)
        self.row.changed()

    def predict(self, row: Row | None = None) -> i64:
        """The likeliest class of the current row or another, or -1. `shares` then has each probability."""
        classes = self.schema.classes
        if classes and self.learner.predict(self.row if row is None else row, self.shares):
            return likeliest(self.shares, classes)
        return -1

    def class_number(self, label: str) -> i64:
        """The number of a class, which is added if it is new; -1 if there is no room for it."""
        schema = self.schema
        for number in range(schema.classes):
            if schema.class_names[number] == label:
                return number
        shape = Shape(schema.features, schema.nominals, schema.classes + 1)
        if schema.classes >= MOST_CLASSES or not self._make_room(shape, label, 0):
            return -1
        schema.add_class(label)
        self._grown()
        return schema.classes - 1

    def learn(self, label: i64, row: Row | None = None) -> None:
        """Teach the class of the current row, or of an earlier one."""
        if label >= 0:
            taught = self.row if row is None else row
            self.schema.widen(taught)
            self.learner.learn(taught, label, 1.0)

    def observe(self) -> None:
        self.learner.observe(self.row)

    def _fill(self, values: dict[str, float], texts: dict[str, str] | None) -> None:
        schema, x = self.schema, self.row.x
        cells, names, slots = i64(len(x)), schema.feature_names, schema.slots
        for cell in range(cells):
            x[cell] = math.nan
        feature: i64 = -1
        for name, value in values.items():
            feature += 1
            if feature >= cells or names[feature] != name:
                feature = schema.find(name, feature)
            if feature < 0:
                self._add_feature(name, False)
            elif feature < cells and abs(value) <= LARGEST:
                x[feature] = schema.code(feature, repr(value)) if slots[feature] >= 0 else value
        if texts:
            for name, word in texts.items():
                feature = schema.find(name, feature + 1)
                if feature < 0:
                    self._add_feature(name, True)
                elif feature < cells and schema.is_nominal(feature):
                    x[feature] = schema.code(feature, word)

    def _add_feature(self, name: str, nominal: bool) -> None:
        schema = self.schema
        if self.wanted or schema.features >= MOST_FEATURES:
            return
        shape = Shape(schema.features + 1, schema.nominals + int(nominal), schema.classes + SPARE_CLASSES)
        if self._make_room(shape, name, NOMINAL_VALUES if nominal else 0):
            schema.add_feature(name, nominal)

    def _make_room(self, shape: Shape, name: str, cells: int) -> bool:
        overhead = self.overhead + getsizeof(name) + CELL_BYTES * (_CELLS_A_NAME + cells)
        spare = SPARE_CLASSES if shape.features > self.schema.features else 0
        needed = overhead + self.learner.needs(shape) + spare * _CLASS_BYTES
        if needed > self.memory:
            self.wanted = max(self.wanted, needed)
            return False
        self.overhead = overhead
        return True

    def _grown(self) -> None:
        self.schema.widen(self.row)
        self.shares = floats(self.schema.classes)
        self.learner.fit(self.memory - self.overhead)
