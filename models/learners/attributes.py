# driftd: compile
"""What each class's values of each feature look like: the state of naive Bayes, and of a tree's leaf."""

from __future__ import annotations

import math
from typing import ClassVar, Final, final

from librt.vecs import vec
from mypy_extensions import i64

from models.arrays import floats, integers, resized
from models.learners.learner import likeliest
from models.learners.schema import NOMINAL_VALUES, Schema
from models.model import Model
from models.size import CELL_BYTES, size_of

IMPOSSIBLE: Final = -1e300  # the score of a class that has not been seen

# A class's block starts with these.
LABEL: Final = 0
WEIGHT: Final = 1
_INHERITED: Final = 2
_BASE_SCORE: Final = 3  # the part of its score that does not depend on the row
_HEAD: Final = 4
# A Gaussian column, in a class's block and in the shared one.
COUNT: Final = 0
MEAN: Final = 1
SQUARES: Final = 2
_PRECISION: Final = 3
LOW: Final = 0
HIGH: Final = 1
_SCALE: Final = 2  # the squared range, as of the last time that it doubled
_GAUSSIAN: Final = 4
# A counted column is a total and a count for each bin. In the shared block: the bins in use and their edges.
_NOMINAL: Final = 1 + NOMINAL_VALUES

_FLOOR: Final = 1e-4  # of the squared range, added to each sum of squares
_TINY: Final = 1e-100
_HUGE: Final = 1e100
_LOG_HUGE: Final = 230.25850929940458
_NARROWEST: Final = 1e-60


@final
class Attributes(Model):
    """One flat array: a shared block, then a block for each class seen, each with a column for each feature.

    Numeric columns come first. They are Gaussian if `bins` is 0, and otherwise counted: each new value opens
    a bin until there are `bins`. Only counted columns can be unlearned.

    The loops over Gaussians make no calls, not even to `math.isnan`: compiled, one would triple their time.
    """

    SAVED_AS: ClassVar[str] = "attributes/1"

    def __init__(self, bins: i64) -> None:
        self.bins = bins
        self.features = integers(0)
        self.numerics: i64 = 0
        self.stride: i64 = _HEAD
        self.classes: i64 = 0
        self.weight = 0.0
        self.cells = floats(_HEAD)

    def size(self) -> int:
        return _EMPTY_BYTES + CELL_BYTES * (len(self.cells) + len(self.features))

    def watched(self) -> list[int]:
        return [self.features[column] for column in range(len(self.features))]

    def watch(self, features: list[int], schema: Schema) -> None:
        """Follow these features from now on, keeping what is known of them."""
        before = {self.features[column]: self.start(column) for column in range(len(self.features))}
        numeric = [feature for feature in sorted(features) if not schema.is_nominal(feature)]
        ordered = numeric + [feature for feature in sorted(features) if schema.is_nominal(feature)]
        old, old_stride = self.cells, self.stride
        self.features, self.numerics = integers(len(ordered)), len(numeric)
        self.stride = self.start(len(ordered))
        self.cells = floats(self.stride * (self.classes + 1))
        self._copy(old, old_stride, 0, 0, _HEAD)
        for column in range(i64(len(ordered))):
            feature, start = ordered[column], self.start(column)
            self.features[column] = feature
            if feature in before:
                self._copy(old, old_stride, before[feature], start, self.start(column + 1) - start)
            elif column < self.gaussians():
                self.cells[start + LOW], self.cells[start + HIGH] = _HUGE, -_HUGE
        self._refresh()

    def gaussians(self) -> i64:
        return 0 if self.bins else self.numerics

    def start(self, column: i64) -> i64:
        """Where a column is within each block."""
        numerics = min(column, self.numerics)
        return _HEAD + numerics * (self.bins + 1 if self.bins else _GAUSSIAN) + (column - numerics) * _NOMINAL

    def block(self, label: i64) -> i64:
        """Where a class's block is, or 0 if it has none."""
        cells, wanted, block = self.cells, float(label), self.stride
        while block < len(cells):
            if cells[block + LABEL] == wanted:
                return block
            block += self.stride
        return 0

    def add_class(self, label: i64, inherited: float) -> i64:
        """Returns its block. The `inherited` weight counts towards its prior only."""
        block = len(self.cells)
        self.cells = resized(self.cells, block + self.stride)
        self.classes += 1
        self.cells[block + LABEL], self.cells[block + _INHERITED] = float(label), inherited
        self._refresh()
        return block

    def add(self, x: vec[float], block: i64, weight: float) -> None:
        """A negative weight takes a row back."""
        cells, features, gaussians = self.cells, self.features, self.gaussians()
        self.weight += weight
        cells[block + WEIGHT] += weight
        rescaled = False
        start: i64 = _HEAD
        for column in range(gaussians):
            value = x[features[column]]
            if value == value:
                low, high, scale = cells[start + LOW], cells[start + HIGH], cells[start + _SCALE]
                if value < low or value > high:
                    low, high = min(low, value), max(high, value)
                    if (high - low) * (high - low) > max(4.0 * scale, _NARROWEST):
                        scale, rescaled = (high - low) * (high - low), True
                    cells[start + LOW], cells[start + HIGH], cells[start + _SCALE] = low, high, scale
                at = block + start
                count, mean = cells[at + COUNT] + weight, cells[at + MEAN]
                moved = mean + (value - mean) * (weight / count) if count > weight else value
                squares = cells[at + SQUARES] + weight * (value - mean) * (value - moved)
                cells[at + COUNT] = count
                cells[at + MEAN] = moved
                cells[at + SQUARES] = squares
                if scale > 0.0:
                    cells[at + _PRECISION] = count / (squares + _FLOOR * scale)
            start += _GAUSSIAN
        if gaussians < len(features):
            self._count(x, block, weight)
        if rescaled:
            self._refresh()
        else:
            self._rebase(block)

    def open_bin(self, column: i64, value: float) -> None:
        """Give a value a bin of its own, if there is one to spare. No counted value ever changes its bin."""
        cells, start = self.cells, self.start(column)
        if column >= self.numerics:
            cells[start] = max(cells[start], value + 1.0)
            return
        used = i64(cells[start])
        if used == self.bins:
            return
        place = start + self._bin(column, value)
        if used and cells[place] == value:
            return
        if used and cells[place] < value:
            place += 1
        for block in range(self.classes + 1):
            first = block * self.stride
            for cell in range(first + start + used, first + place - 1, -1):
                cells[cell + 1] = cells[cell]
            cells[first + place] = 0.0
        cells[place] = value
        cells[start] += 1.0

    def score(self, x: vec[float], scores: vec[float], classes: i64) -> i64:
        """Write each class's log probability, up to a constant. Returns the likeliest."""
        cells, features, gaussians = self.cells, self.features, self.gaussians()
        for label in range(classes):
            scores[label] = IMPOSSIBLE
        stride, missing = self.stride, False
        block = stride
        while block < len(cells):  # two classes at a time, which share the fetching of each value
            other = min(block + stride, i64(len(cells)) - stride)
            first, second, at, to = 0.0, 0.0, block + _HEAD, other + _HEAD
            for column in range(gaussians):
                value = x[features[column]]
                if value == value:
                    gap, other_gap = value - cells[at + MEAN], value - cells[to + MEAN]
                    first += gap * gap * cells[at + _PRECISION]
                    second += other_gap * other_gap * cells[to + _PRECISION]
                else:
                    missing = True
                at += _GAUSSIAN
                to += _GAUSSIAN
            scores[int(cells[block + LABEL])] = cells[block + _BASE_SCORE] - 0.5 * first
            scores[int(cells[other + LABEL])] = cells[other + _BASE_SCORE] - 0.5 * second
            block = other + stride
        if missing:
            self._score_missing(x, scores)
        if gaussians < len(features):
            self._score_counted(x, scores)
        return likeliest(scores, classes)

    def _count(self, x: vec[float], block: i64, weight: float) -> None:
        cells = self.cells
        for column in range(self.gaussians(), len(self.features)):
            value = x[self.features[column]]
            if value == value:
                self.open_bin(column, value)
                at = block + self.start(column)
                cells[at] += weight
                cells[at + self._bin(column, value)] += weight

    def _score_missing(self, x: vec[float], scores: vec[float]) -> None:
        """Take the heights of the features that the row lacks back out of the base scores."""
        cells = self.cells
        for column in range(self.gaussians()):
            if math.isnan(x[self.features[column]]):
                for index in range(self.classes):
                    block = (index + 1) * self.stride
                    precision = cells[block + self.start(column) + _PRECISION]
                    if precision > 0.0:
                        scores[int(cells[block + LABEL])] -= 0.5 * math.log(precision)

    def _score_counted(self, x: vec[float], scores: vec[float]) -> None:
        cells = self.cells
        for column in range(self.gaussians(), len(self.features)):
            value, start = x[self.features[column]], self.start(column)
            if value != value or cells[start] == 0.0:
                continue
            place, block = self._bin(column, value), self.stride
            while block < len(cells):
                share = (cells[block + start + place] + 1.0) / (cells[block + start] + cells[start])
                scores[int(cells[block + LABEL])] += math.log(share)
                block += self.stride

    def _bin(self, column: i64, value: float) -> i64:
        """From 1: the first bin whose edge is at least the value, or else the last."""
        if column >= self.numerics:
            return i64(value) + 1
        cells, start = self.cells, self.start(column)
        low: i64 = 1
        high = i64(cells[start])
        while low < high:
            middle = (low + high) >> 1
            if cells[start + middle] < value:
                low = middle + 1
            else:
                high = middle
        return low

    def _refresh(self) -> None:
        """A feature that has never varied keeps a precision of 0, and so has no say."""
        cells = self.cells
        for index in range(self.classes):
            block = (index + 1) * self.stride
            for column in range(self.gaussians()):
                start = _HEAD + column * _GAUSSIAN
                at, scale = block + start, cells[start + _SCALE]
                if scale > 0.0 and cells[at + COUNT] > 0.0:
                    cells[at + _PRECISION] = cells[at + COUNT] / (cells[at + SQUARES] + _FLOOR * scale)
                elif scale > 0.0:  # a class that lacks the feature could be anywhere in its range
                    cells[at + MEAN] = 0.5 * (cells[start + LOW] + cells[start + HIGH])
                    cells[at + _PRECISION] = 1.0 / scale
            self._rebase(block)

    def _rebase(self, block: i64) -> None:
        """The log of the prior and of the densities' heights, multiplied first to spare a log for each."""
        cells, at = self.cells, block + _HEAD + _PRECISION
        prior = max(cells[block + WEIGHT] + cells[block + _INHERITED], 1e-9)
        product, logs, end = prior * prior, 0.0, at + self.gaussians() * _GAUSSIAN
        while at < end:
            precision = cells[at]
            if precision > 0.0:
                product *= precision
                if product > _HUGE:
                    product, logs = min(product * _TINY, _HUGE), logs + _LOG_HUGE
                elif product < _TINY:
                    product, logs = max(product * _HUGE, _TINY), logs - _LOG_HUGE
            at += _GAUSSIAN
        cells[block + _BASE_SCORE] = 0.5 * (logs + math.log(product))

    def _copy(self, old: vec[float], old_stride: i64, source: i64, target: i64, width: i64) -> None:
        for block in range(self.classes + 1):
            for cell in range(width):
                self.cells[block * self.stride + target + cell] = old[block * old_stride + source + cell]


_EMPTY_BYTES: Final = size_of(Attributes(0)) + 128  # a vec's header, and counters that have grown


def attributes_bytes(features: int, nominals: int, classes: int, bins: int) -> int:
    stride = _HEAD + (features - nominals) * (bins + 1 if bins else _GAUSSIAN) + nominals * _NOMINAL
    return _EMPTY_BYTES + CELL_BYTES * (stride * (classes + 1) + features)


def to_shares(scores: vec[float], classes: i64, best: i64) -> None:
    """Turn log scores into probabilities."""
    top, total = scores[best], 0.0
    for label in range(classes):
        gap = scores[label] - top
        share = 1.0 if label == best else math.exp(gap) if gap > -40.0 else 0.0
        scores[label] = share
        total += share
    scale = 1.0 / total
    for label in range(classes):
        scores[label] *= scale
