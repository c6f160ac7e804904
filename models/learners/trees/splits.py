# driftd: compile
"""The best test that each feature offers, and how much evidence it takes to prefer one."""

from __future__ import annotations

import math
from typing import Final, final

from librt.vecs import vec
from mypy_extensions import i64

from models.arrays import floats, resized
from models.learners.attributes import COUNT, HIGH, LOW, MEAN, SQUARES, Attributes
from models.learners.learner import likeliest

AT_MOST: Final = 0  # the first branch takes values up to the threshold
EQUALS: Final = 1  # the first branch takes one word, and the second the rest
EACH: Final = 2  # a branch for each word

LEAST_MERIT: Final = 0.001  # without it, breaking ties would split on noise
_THRESHOLDS: Final = 10
_LEAST_SHARE: Final = 0.01
_BITS_A_NAT: Final = 1.4426950408889634


@final
class Split:
    """`weights` has a row for each branch, with a cell for each class in the order of the attributes."""

    def __init__(self, feature: i64) -> None:
        self.feature = feature
        self.test: i64 = AT_MOST
        self.threshold = 0.0
        self.merit = 0.0
        self.branches: i64 = 0
        self.weights = floats(0)


def ranked_splits(attributes: Attributes, gini: bool) -> list[Split]:
    """One for each feature, best first. One with no useful test has no branches and a merit of 0."""
    search = _Search(attributes, gini)
    splits = [search.best(column) for column in range(len(attributes.features))]
    splits.sort(key=_merit, reverse=True)
    return splits


def clear_winner(attributes: Attributes, gini: bool, margin: float) -> Split | None:
    """The first of `ranked_splits`, if it is worth making and its `lead` is above `margin`.

    Features are tried from the highest ceiling down, and only until the rest cannot change the answer.
    """
    search, columns = _Search(attributes, gini), i64(len(attributes.features))
    ceilings = floats(columns + 1, math.inf)
    for column in range(attributes.gaussians()):
        ceilings[column] = search.ceiling(column)
    ceilings[columns] = 0.0
    best, second = Split(-1), 0.0
    while True:
        column = likeliest(ceilings, columns + 1)
        ceiling, ceilings[column] = ceilings[column], -1.0
        if max(best.merit - second, ceiling - best.merit) <= margin:
            return None
        if ceiling <= second or ceiling < best.merit - max(margin, 0.0):
            return best if best.merit > LEAST_MERIT else None
        split = search.best(column)
        second = max(second, min(split.merit, best.merit))
        if split.merit > best.merit or (split.merit == best.merit and split.feature < best.feature):
            best = split


def merit_of(attributes: Attributes, gini: bool, feature: i64, threshold: float) -> float:
    """The merit of a binned feature at the last edge that is not above the threshold."""
    search = _Search(attributes, gini)
    search.only_edge = threshold
    return search.best(attributes.watched().index(feature)).merit


def lead(splits: list[Split]) -> float:
    """How far the best is ahead of the next feature, or of not splitting."""
    return splits[0].merit - (splits[1].merit if len(splits) > 1 else 0.0)


def hoeffding_bound(classes: i64, gini: bool, delta: float, weight: float) -> float:
    spread = 1.0 if gini else math.log(float(max(classes, 2))) / math.log(2.0)
    return spread * math.sqrt(-math.log(delta) / (2.0 * weight))


def _merit(split: Split) -> float:
    return split.merit


@final
class _Search:
    def __init__(self, attributes: Attributes, gini: bool) -> None:
        self.attributes = attributes
        self.gini = gini
        self.classes: i64 = attributes.classes
        self.totals = floats(attributes.classes)  # of the rows that have the feature
        self.sides = floats(2 * attributes.classes)
        self.total = 0.0
        self.before = 0.0
        self.only_edge = math.nan

    def best(self, column: i64) -> Split:
        attributes = self.attributes
        split, start = Split(attributes.features[column]), attributes.start(column)
        self.total = 0.0
        for index in range(self.classes):
            self.totals[index] = self._cell(index, start + COUNT)
            self.total += self.totals[index]
            self.sides[index] = 0.0
        if self.total > 0.0:
            self.before = self._impurity(self.totals, 0, self.total)
            if column < attributes.gaussians():
                self._try_gaussian(split, start)
            elif column < attributes.numerics:
                self._try_edges(split, start)
            else:
                self._try_words(split, start)
        return split

    def ceiling(self, column: i64) -> float:
        """No threshold on a Gaussian column tells more of the class than the value itself does.

        That is at most the entropy of one Gaussian over all the classes, less the mean of their own.
        Gini's merit never exceeds the information, by Pinsker's inequality.
        """
        cells, stride, start = self.attributes.cells, self.attributes.stride, self.attributes.start(column)
        if not cells[start + HIGH] > cells[start + LOW]:
            return 0.0
        total, centre, spread, logs = 0.0, 0.0, 0.0, 0.0
        for index in range(self.classes):
            at = (index + 1) * stride + start
            count, squares, gap = cells[at + COUNT], cells[at + SQUARES], cells[at + MEAN] - centre
            if count > 0.0:
                if not squares / count > 0.0:
                    return math.inf
                spread += squares + gap * gap * count * total / (total + count)
                total += count
                centre += gap * count / total
                logs += count * math.log(squares / count)
        return 0.5 * _BITS_A_NAT * (math.log(spread / total) - logs / total)

    def _try_gaussian(self, split: Split, start: i64) -> None:
        low, high = self.attributes.cells[start + LOW], self.attributes.cells[start + HIGH]
        for step in range(i64(_THRESHOLDS if high > low else 0)):
            threshold = low + (high - low) * float(step + 1) / (_THRESHOLDS + 1.0)
            for index in range(self.classes):
                count, squares = self.totals[index], self._cell(index, start + SQUARES)
                gap = threshold - self._cell(index, start + MEAN)
                if gap * gap * count >= 25.0 * squares:
                    self.sides[index] = count if gap >= 0.0 else 0.0
                else:  # Page's approximation of the normal distribution, within 0.0002
                    z = gap / math.sqrt(squares) * math.sqrt(count)
                    self.sides[index] = count / (1.0 + math.exp(-z * (1.5976 + 0.070566 * z * z)))
            self._try_sides(split, AT_MOST, threshold)

    def _try_edges(self, split: Split, start: i64) -> None:
        cells = self.attributes.cells
        for place in range(start + 1, start + i64(cells[start])):
            for index in range(self.classes):
                self.sides[index] += self._cell(index, place)
            if math.isnan(self.only_edge) or cells[place] <= self.only_edge < cells[place + 1]:
                self._try_sides(split, AT_MOST, cells[place])

    def _try_words(self, split: Split, start: i64) -> None:
        words = i64(self.attributes.cells[start])
        table = floats(words * self.classes)
        for word in range(words):
            for index in range(self.classes):
                self.sides[index] = self._cell(index, start + 1 + word)
                table[word * self.classes + index] = self.sides[index]
            self._try_sides(split, EQUALS, float(word))
        self._try(split, EACH, 0.0, table, words)

    def _try_sides(self, split: Split, test: i64, threshold: float) -> None:
        for index in range(self.classes):
            self.sides[self.classes + index] = max(0.0, self.totals[index] - self.sides[index])
        self._try(split, test, threshold, self.sides, 2)

    def _try(self, split: Split, test: i64, threshold: float, weights: vec[float], branches: i64) -> None:
        after = 0.0
        sizeable: i64 = 0
        for branch in range(branches):
            first, total = branch * self.classes, 0.0
            for index in range(self.classes):
                total += weights[first + index]
            if total > _LEAST_SHARE * self.total:
                sizeable += 1
            if total > 0.0:
                after += self._impurity(weights, first, total)
        # Dividing by every row's weight marks a feature down for the rows that lack it.
        merit = (self.before - after) / max(self.attributes.weight, self.total)
        if sizeable >= 2 and merit > split.merit + 1e-12:
            split.test, split.threshold, split.merit, split.branches = test, threshold, merit, branches
            split.weights = resized(weights, len(weights))

    def _impurity(self, weights: vec[float], first: i64, total: float) -> float:
        """Gini's, or the entropy in bits, times the total weight."""
        impurity = 0.0
        for index in range(first, first + self.classes):
            share = weights[index] / total
            if 0.0 < share < 1.0:
                impurity += share * (1.0 - share if self.gini else -_BITS_A_NAT * math.log(share))
        return impurity * total

    def _cell(self, index: i64, place: i64) -> float:
        return self.attributes.cells[(index + 1) * self.attributes.stride + place]
