# driftd: compile
"""Turns a row into numbers of about unit size: where each feature stands, and how it has been moving."""

from __future__ import annotations

import math
from typing import ClassVar, Final, final

from librt.vecs import vec
from mypy_extensions import i64

from models.arrays import floats, resized
from models.learners.schema import CODE_BITS, Row
from models.model import Model

VIEWS: Final[i64] = 5  # of a column: its level, and its distance from each of its pasts
_PASTS: Final[i64] = VIEWS - 1  # the last labelled row, and three moving averages
_PACE: Final = 0.5  # of the quickest moving average
_SLOWER: Final = 0.2  # each of the others, against the one before
_LEVEL_RATE: Final = 0.0005
_STRIDE_RATE: Final = 0.01
_REACH: Final = 30.0  # mean deviations
_TINY: Final = 1e-30


@final
class Levels(Model):
    """Each column's distance from its mean, in mean deviations. `x` has those after a constant."""

    SAVED_AS: ClassVar[str] = "auto-levels/1"

    def __init__(self) -> None:
        self.values = floats(0)  # the row as columns, with the mean where one is missing
        self.present = floats(0)
        self.counts = floats(0)
        self.means = floats(0)
        self.spreads = floats(0)
        self.scales = floats(0)
        self.x = floats(0)

    def fit(self, columns: i64) -> None:
        self.values, self.present, self.x = floats(columns), floats(columns), floats(1 + columns, 1.0)
        self.counts = resized(self.counts, columns)
        self.means = resized(self.means, columns)
        self.spreads = resized(self.spreads, columns)
        self.scales = resized(self.scales, columns)

    def read(self, row: Row) -> None:
        column: i64 = 0
        for feature in range(row.schema.features):
            value, nominal = row.x[feature], row.schema.is_nominal(feature)
            for bit in range(CODE_BITS if nominal else 1):
                if value != value:
                    self.values[column], self.present[column] = self.means[column], 0.0
                else:
                    self.values[column] = float(i64(value) >> bit & 1) if nominal else value
                    self.present[column] = 1.0
                column += 1
        self.standardise(self.values, self.x)

    def standardise(self, values: vec[float], x: vec[float]) -> None:
        """The logarithm keeps the order of outliers, but not their size."""
        for column in range(len(values)):
            z = (values[column] - self.means[column]) * self.scales[column]
            size = math.log(1.0 + 2.0 * min(abs(z), 100.0))
            x[1 + column] = size if z > 0.0 else -size

    def advance(self) -> None:
        """Take in the row that was last read."""
        means, spreads = self.means, self.spreads
        for column in range(len(means)):
            if self.present[column]:
                self.counts[column] += 1.0
                value, rate = self.values[column], max(1.0 / self.counts[column], _LEVEL_RATE)
                if spreads[column] > 0.0:  # one wild value must not flatten the column for days
                    reach = _REACH * spreads[column] + abs(means[column])
                    value = min(max(value, means[column] - reach), means[column] + reach)
                means[column] += rate * (value - means[column])
                spreads[column] += rate * (abs(value - means[column]) - spreads[column])
                self.scales[column] = 1.0 / spreads[column] if spreads[column] > _TINY else 0.0


@final
class Moves(Model):
    """`x` holds a constant, the views of each column, and the last label."""

    SAVED_AS: ClassVar[str] = "auto-moves/1"

    def __init__(self) -> None:
        self.pasts = floats(0)
        self.strides = floats(0)  # how far a column usually is from each of its pasts
        self.x = floats(0)
        self.likeness = 0.0  # 1 if no column has moved since the last label, and towards 0 if any has

    def fit(self, columns: i64, classes: i64) -> None:
        """It follows only the first `columns`, which may be none."""
        self.pasts = resized(self.pasts, columns * _PASTS, math.nan)
        self.strides = resized(self.strides, columns * _PASTS)
        self.x = floats(1 + columns * VIEWS + classes, 1.0)

    def read(self, levels: Levels, last: i64) -> None:
        x, columns, furthest = self.x, len(self.pasts) // _PASTS, 0.0
        for column in range(columns):
            x[1 + column * VIEWS] = levels.x[1 + column]
            for past in range(_PASTS):
                cell = column * _PASTS + past
                move = levels.values[column] - self.pasts[cell]
                if move != move or not levels.present[column]:
                    move = 0.0
                x[2 + column * VIEWS + past] = 2.0 * move / (abs(move) + self.strides[cell] + _TINY)
                if past == 0:
                    furthest = max(furthest, abs(move) * levels.scales[column])
        first = 1 + columns * VIEWS
        for cell in range(first, len(x)):
            x[cell] = 1.0 if cell == first + last else 0.0
        self.likeness = 1.0 / (1.0 + 4.0 * furthest * furthest)

    def advance(self, levels: Levels) -> None:
        pasts, strides = self.pasts, self.strides
        for column in range(len(pasts) // _PASTS):
            if levels.present[column]:
                value, least, pace = levels.values[column], 1.0 / levels.counts[column], _PACE
                for past in range(_PASTS):
                    cell = column * _PASTS + past
                    if pasts[cell] != pasts[cell]:
                        pasts[cell] = value
                    move = value - pasts[cell]
                    strides[cell] += max(least, _STRIDE_RATE) * (abs(move) - strides[cell])
                    if past:
                        pasts[cell] += max(least, pace) * move
                        pace *= _SLOWER

    def mark_labelled(self, levels: Levels) -> None:
        for column in range(len(self.pasts) // _PASTS):
            if levels.present[column]:
                self.pasts[column * _PASTS] = levels.values[column]
