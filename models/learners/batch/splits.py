"""A batch of rows as arrays, and the tests that could divide it."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from models.learners.clustering import Array
from models.learners.schema import NOMINAL_VALUES

AT_MOST, ABOVE, IS, IS_NOT = range(4)
_WORK_A_CALL = 1500  # numpy's overhead in one scan, as the number of cells that take as long


class Condition(NamedTuple):
    feature: int
    relation: int
    value: float


def holds(relation: float, value: float, cell: Any) -> Any:
    """For one cell or an array. A missing cell is `ABOVE` and `IS_NOT`, so opposites cover every row."""
    passed = cell <= value if relation < IS else cell == value
    return passed ^ (relation in (ABOVE, IS_NOT))


def x_log_x(x: Array) -> Any:
    return x * np.log2(np.maximum(x, 1e-300))


def bits(counts: Array) -> Any:
    """Entropy times total weight, along the last axis."""
    return x_log_x(counts.sum(-1)) - x_log_x(counts).sum(-1)


class Batch(NamedTuple):
    """`ids` number the rows in the order that they were taught. `nominal` marks the text features."""

    x: Array
    labels: Array
    weights: Array
    ids: Array
    nominal: Array
    classes: int

    def only(self, rows: Array) -> Batch:
        return Batch(self.x[rows], self.labels[rows], self.weights[rows], self.ids[rows], *self[4:])

    def meets(self, condition: Condition) -> Any:
        return holds(condition.relation, condition.value, self.x[:, condition.feature])

    def counts(self) -> Array:
        return np.bincount(self.labels, self.weights, self.classes)

    def work(self) -> int:
        """The cost of a scan. Work is counted, not timed, so that results are the same on every machine."""
        tables = int(self.nominal.sum()) * NOMINAL_VALUES * min(self.classes, len(self.x))
        return _WORK_A_CALL + self.x.size + tables // 4

    def word_counts(self) -> Array:
        """Weights by text feature, word and class. The classes are those present, in order."""
        present, labels = np.unique(self.labels, return_inverse=True)
        codes = self.x[:, self.nominal]
        rows, features = np.nonzero(~np.isnan(codes))
        words = features * NOMINAL_VALUES + codes[rows, features].astype(int)
        shape = codes.shape[1], NOMINAL_VALUES, len(present)
        cells = words * len(present) + labels[rows]
        return np.bincount(cells, self.weights[rows], int(np.prod(shape))).reshape(shape)


class Cuts:
    """The numeric features, each sorted. Cut `i` of a column lies between its rows `i` and `i + 1`."""

    def __init__(self, batch: Batch) -> None:
        self.features = np.flatnonzero(~batch.nominal)
        self.columns = np.arange(len(self.features))
        x = batch.x[:, self.features]
        order = x.T.argsort().T  # so that each column is contiguous
        self.values = x[order, self.columns]
        self.labels = batch.labels[order]
        self.weights = batch.weights[order] * ~np.isnan(self.values)
        self.real = self.values[:-1] < self.values[1:]

    def condition(self, cut: int, column: int, relation: int) -> Condition:
        low, high = self.values[cut : cut + 2, column].tolist()
        middle = (low + high) / 2
        return Condition(int(self.features[column]), relation, middle if middle < high else low)

    def gains(self) -> tuple[Array, Array, Array]:
        """For each cut: the bits it saves, the weight below it, and the weight above."""
        # A row that crosses the cut changes only its own class's term, so classes add nothing to the cost.
        by_class = self.labels.T.argsort(kind="stable").T, self.columns
        labels, weights = self.labels[by_class][:, 0], self.weights[by_class]
        running = weights.cumsum(0)
        before = running - weights
        below = before - before[labels.searchsorted(labels)]
        above = running[labels.searchsorted(labels, "right") - 1] - running
        steps = np.empty_like(weights)
        steps[by_class] = (
            x_log_x(below + weights) - x_log_x(below) + x_log_x(above) - x_log_x(above + weights)
        )
        sums = self.weights.cumsum(0)
        left, right = sums[:-1], sums[-1] - sums[:-1]
        return steps.cumsum(0)[:-1] + x_log_x(sums[-1]) - x_log_x(left) - x_log_x(right), left, right


def best_split(batch: Batch, least: float, multiway: bool, charge_cuts: bool) -> list[Condition]:
    """The branches of the best gain ratio among tests of at least average gain, or none.

    Two branches must have a weight of `least`. With `charge_cuts`, a threshold pays the bits that name it.
    """
    gain, best = np.zeros(len(batch.nominal)), np.zeros(len(batch.nominal), int)
    spread, total, least = np.ones_like(gain), batch.weights.sum(), least - 1e-9
    numeric = ~batch.nominal
    if numeric.any():
        cuts = Cuts(batch)
        gains, left, right = cuts.gains()
        allowed = cuts.real & (np.minimum(left, right) >= least)
        gains = np.where(allowed, gains.round(7), 0.0)  # rounded, so that the rows' order breaks no tie
        at = gains.argmax(0), cuts.columns
        gain[numeric] = gains[at] - charge_cuts * np.log2(np.maximum(allowed.sum(0), 1))
        spread[numeric] = bits(np.stack([left[at], right[at], total - left[at] - right[at]], -1))
        best[numeric] = at[0]
    if batch.nominal.any():
        words = batch.word_counts()
        known = words.sum(1, keepdims=True)
        # By feature, test, branch and class.
        tests = words[:, None] if multiway else np.stack([words, known - words], 2)
        sizes = tests.sum(-1)
        gains = np.where((sizes >= least).sum(-1) >= 2, (bits(known) - bits(tests).sum(-1)).round(7), 0.0)
        at = np.arange(len(words)), gains.argmax(1)
        gain[batch.nominal], best[batch.nominal] = gains[at], at[1]
        spread[batch.nominal] = bits(np.column_stack([sizes[at], total - known.sum((1, 2))]))
    useful = gain > 1e-6
    if not useful.any():
        return []
    ratios = np.where(gain >= gain[useful].mean() - 1e-7, gain / np.maximum(spread, 1e-9), -1.0)
    feature = int(ratios.round(7).argmax())
    if numeric[feature]:
        column = int(numeric[:feature].sum())
        return [cuts.condition(best[feature], column, relation) for relation in (AT_MOST, ABOVE)]
    if not multiway:
        return [Condition(feature, relation, float(best[feature])) for relation in (IS, IS_NOT)]
    codes = batch.x[:, feature]
    return [Condition(feature, IS, code) for code in np.unique(codes[~np.isnan(codes)]).tolist()]
