# driftd: compile
"""A linear unit for each class (Rosenblatt, 1958), on features that are scaled as they come."""

from __future__ import annotations

import math
from typing import ClassVar, Final, final

from librt.vecs import vec
from mypy_extensions import i64

from models.arrays import floats, resized
from models.learners.algebra import add_scaled, copy_into, dot, reshaped
from models.learners.learner import Learner, likeliest, normalise
from models.learners.method import Method, Option
from models.learners.schema import NOMINAL_VALUES, Row, Schema, Shape
from models.size import CELL_BYTES, size_of

_FARTHEST: Final = 5.0  # deviations, so that one wild value cannot undo what was learned
_STEEPEST: Final = 30.0  # keeps a sigmoid above 0
_NARROWEST: Final = 1e-200
_CELLS_A_FEATURE: Final = 3
_CELLS_A_CLASS: Final = 9  # its output, and what its line takes beyond the weights
_SLACK: Final = 320


def _columns(features: int, nominals: int) -> int:
    """The bias, one for each number, and one for each code of each text."""
    return 1 + features + nominals * (NOMINAL_VALUES - 1)


@final
class Perceptron(Learner):
    """The sigmoid rule learns from every row. The classic rule learns only from mistakes."""

    SAVED_AS: ClassVar[str] = "perceptron/1"

    def __init__(self, schema: Schema, rate: float, classic: bool) -> None:
        super().__init__(schema)
        self.rate = rate
        self.classic = classic
        self.trained = False
        self.weights: list[vec[float]] = []  # a line for each class
        self.counts = floats(0)
        self.means = floats(0)
        self.squares = floats(0)
        # The row with this serial: each column's input, and each class's output.
        self.serial: i64 = -1
        self.inputs = floats(0)
        self.outputs = floats(0)

    def needs(self, shape: Shape) -> int:
        columns = _columns(shape.features, shape.nominals)
        cells = columns + (columns + _CELLS_A_CLASS) * shape.classes + _CELLS_A_FEATURE * shape.features
        return _EMPTY_BYTES + CELL_BYTES * cells

    def fit(self, budget: int) -> None:
        features, classes = self.schema.features, self.schema.classes
        columns = _columns(features, self.schema.nominals)
        self.weights = reshaped(self.weights, classes, columns)
        self.counts = resized(self.counts, features)
        self.means = resized(self.means, features)
        self.squares = resized(self.squares, features)
        self.inputs, self.outputs, self.serial = floats(columns, 1.0), floats(classes), -1

    def predict(self, row: Row, shares: vec[float]) -> bool:
        if not self.trained:
            return False
        self._respond(row)
        copy_into(shares, self.outputs)
        return normalise(shares, self.schema.classes)

    def learn(self, row: Row, label: i64, weight: float) -> None:
        self._respond(row)
        classes = self.schema.classes
        guess = likeliest(self.outputs, classes)
        for unit in range(classes):
            target, output = 1.0 if unit == label else 0.0, self.outputs[unit]
            if self.classic:
                step = self.rate * weight * (target - (1.0 if unit == guess else 0.0))
            else:
                step = self.rate * weight * (target - output) * output * (1.0 - output)
            add_scaled(self.weights[unit], self.inputs, step)
        self._follow_scales(row.x)
        self.trained, self.serial = True, -1

    def fresh(self, seed: int) -> Learner:
        return Perceptron(self.schema, self.rate, self.classic)

    def _follow_scales(self, x: vec[float]) -> None:
        counts, means, squares = self.counts, self.means, self.squares
        for feature in range(i64(len(means))):
            value = x[feature]
            if value == value:
                offset = value - means[feature]
                counts[feature] += 1.0
                means[feature] += offset / counts[feature]
                squares[feature] += offset * (value - means[feature])

    def _respond(self, row: Row) -> None:
        if row.serial == self.serial:
            return
        self.serial = row.serial
        self._scale(row.x)
        outputs, classes = self.outputs, self.schema.classes
        for unit in range(classes):
            outputs[unit] = dot(self.weights[unit], self.inputs)
        top = outputs[likeliest(outputs, classes)]
        for unit in range(classes):
            if self.classic:
                outputs[unit] = math.exp(outputs[unit] - top)
            else:
                outputs[unit] = 1.0 / (1.0 + math.exp(min(-outputs[unit], _STEEPEST)))

    def _scale(self, x: vec[float]) -> None:
        counts, means, squares, inputs = self.counts, self.means, self.squares, self.inputs
        slots = self.schema.slots
        column: i64 = 1
        for feature in range(i64(len(means))):
            value, scaled = x[feature], 0.0
            if slots[feature] >= 0:
                for code in range(i64(NOMINAL_VALUES)):
                    inputs[column + code] = 0.0
                if value == value:
                    inputs[column + int(value)] = 1.0
                column += NOMINAL_VALUES
            else:
                if value == value and squares[feature] > _NARROWEST:
                    scaled = (value - means[feature]) * math.sqrt(counts[feature] / squares[feature])
                inputs[column] = min(max(scaled, -_FARTHEST), _FARTHEST)
                column += 1


def _empty_bytes() -> int:
    schema = Schema()
    return size_of(Perceptron(schema, 1.0, False), schema) + _SLACK


_EMPTY_BYTES: Final = _empty_bytes()

METHOD: Final = Method(
    lambda schema, given, seed: Perceptron(schema, given["rate"], given["rule"] == "classic"),
    (
        Option("rate", 0.1, "the size of each step", 1e-6, 100),
        Option(
            "rule", "sigmoid", "learn from every row, or only from mistakes", choices=("sigmoid", "classic")
        ),
    ),
)
