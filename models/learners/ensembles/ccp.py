# driftd: compile
"""CCP (Katakis, Tsoumakas and Vlahavas, 2010): like chunks share a member, and the last one answers."""

from __future__ import annotations

import math
from typing import ClassVar, Final, final

from librt.vecs import vec
from mypy_extensions import i64

from models.arrays import floats, resized
from models.learners.ensembles.ensemble import SLACK
from models.learners.ensembles.member import Member
from models.learners.ensembles.options import chunk_option, members_option
from models.learners.ensembles.replaying import ReplayingEnsemble
from models.learners.learner import Learner
from models.learners.method import BaseOption, Method, Option
from models.learners.schema import NOMINAL_VALUES, Row, Shape
from models.size import CELL_BYTES

_WORD_VARIANCE: Final = 0.25  # the most that a frequency in one row can have


@final
class Ccp(ReplayingEnsemble):
    """The passes: one to describe the chunk, and one to teach it to the nearest cluster's member.

    A description has, for each class, each number's mean and deviation and each word's frequency, or NaN
    where it saw none. A member's `notes` are the mean of its chunks' descriptions. The active one is last.
    """

    SAVED_AS: ClassVar[str] = "ccp/1"

    def __init__(self, base: Learner, most: i64, seed: int, chunk: i64, threshold: float) -> None:
        super().__init__(base, most, seed, chunk)
        self.spares = 1
        self.threshold = threshold
        self.width: i64 = 0  # of one class's part of a description
        self.sums = floats(0)  # the description so far, and how many values went into each cell
        self.counts = floats(0)
        self.spreads = floats(0)  # each feature's count, mean and squared deviations, over all chunks

    def is_starved(self) -> bool:
        """Members go on learning, so short chunks do not starve them."""
        return False

    def passes(self) -> i64:
        return 2

    def visit(self, turn: i64, index: i64) -> None:
        rows = self.rows
        if turn == 0:
            if index == 0:
                cells = self.width * self.schema.classes
                self.sums, self.counts = floats(cells), floats(cells)
            self._describe(rows.row(index), rows.label(index))
        else:
            if index == 0:
                self._assign()
            self.trainee(False).learn(rows.row(index), rows.label(index), rows.weight(index))

    def conclude(self) -> None:
        active = self.trainee(False)
        self.members = [member for member in self.members if member is not active]
        self.add(active)

    def vote(self, row: Row, totals: vec[float]) -> None:
        if self.members:
            self.members[-1].vote_soft(row, totals, 1.0)

    def _describe(self, row: Row, label: i64) -> None:
        cell = label * self.width
        for feature in range(self.schema.features):
            value, nominal = row.x[feature], self.schema.is_nominal(feature)
            if not math.isnan(value):
                self.counts[cell] += 1.0
                if nominal:
                    self.sums[cell + i64(value)] += 1.0
                else:
                    _include(self.sums, cell, self.counts[cell], value)
                    self.spreads[3 * feature] += 1.0
                    _include(self.spreads, 3 * feature + 1, self.spreads[3 * feature], value)
            cell += NOMINAL_VALUES if nominal else 2

    def _assign(self) -> None:
        described, noise = floats(len(self.sums), math.nan), floats(len(self.sums))
        cell: i64 = 0
        for _ in range(self.schema.classes):
            for feature in range(self.schema.features):
                count, nominal = self.counts[cell], self.schema.is_nominal(feature)
                if count > 0.0 and nominal:
                    for word in range(cell, cell + NOMINAL_VALUES):
                        described[word], noise[word] = self.sums[word] / count, _WORD_VARIANCE / count
                elif count > 0.0:
                    variance = self.spreads[3 * feature + 2] / self.spreads[3 * feature]
                    described[cell], noise[cell] = self.sums[cell], variance / count
                    if count > 1.0:
                        described[cell + 1] = math.sqrt(max(0.0, self.sums[cell + 1]) / (count - 1.0))
                        noise[cell + 1] = 0.5 * variance / (count - 1.0)
                cell += NOMINAL_VALUES if nominal else 2
        distances = [_distance(described, member, noise) for member in self.members]
        if distances and (min(distances) <= self.threshold or len(distances) >= self.room):
            self.candidate = self.members[distances.index(min(distances))]
        else:
            self.trainee(True).notes = floats(len(described), math.nan)
        chosen = self.trainee(False)
        chosen.age += 1
        for entry, value in enumerate(described):
            if math.isnan(chosen.notes[entry]):
                chosen.notes[entry] = value
            elif not math.isnan(value):
                chosen.notes[entry] += (value - chosen.notes[entry]) / float(chosen.age)

    def weakest(self) -> i64:
        return 0

    def extra_member_bytes(self, shape: Shape) -> int:
        return CELL_BYTES * shape.classes * _width(shape)

    def extra_bytes(self, shape: Shape) -> int:
        return 2 * self.extra_member_bytes(shape) + CELL_BYTES * 3 * shape.features + SLACK

    def fit(self, budget: int) -> None:
        super().fit(budget)
        before, self.width = self.width, _width(self.schema.shape())
        self.spreads = resized(self.spreads, 3 * self.schema.features)
        for member in self.members:
            centre = floats(self.width * self.schema.classes, math.nan)
            for cell in range(i64(len(member.notes))):
                centre[cell // before * self.width + cell % before] = member.notes[cell]
            member.notes = centre

    def fresh(self, seed: int) -> Learner:
        return Ccp(self.base, self.most, seed, self.chunk, self.threshold)


def _width(shape: Shape) -> int:
    return 2 * (shape.features - shape.nominals) + NOMINAL_VALUES * shape.nominals


def _include(cells: vec[float], mean: i64, count: float, value: float) -> None:
    """Update a mean, and the sum of squared deviations in the cell after it."""
    step = value - cells[mean]
    cells[mean] += step / count
    cells[mean + 1] += step * (value - cells[mean])


def _distance(described: vec[float], cluster: Member, noise: vec[float]) -> float:
    """How far the squared gaps exceed what sampling `noise` would give, in standard errors of their sum.

    One threshold then suits any number of features. Words that neither has seen are left out.
    """
    centre, total, used = cluster.notes, 0.0, 0.0
    for cell in range(i64(len(described))):
        gap = described[cell] - centre[cell]
        if gap == gap and noise[cell] > 0.0 and (gap != 0.0 or centre[cell] != 0.0):
            total += gap * gap / noise[cell]
            used += 1.0
    total /= 1.0 + 1.0 / float(cluster.age)  # the centre is a sample too
    return (total - used) / math.sqrt(2.0 * used) if used > 0.0 else math.inf


METHOD: Final = Method(
    lambda schema, given, seed: Ccp(
        given["base"], given["members"], seed, given["chunk"], given["threshold"]
    ),
    (
        BaseOption("base", "naive-bayes"),
        members_option(10),
        chunk_option(50),
        Option("threshold", 4.0, "how far a chunk may be from its cluster, in standard errors", 0, 1e6),
    ),
)
