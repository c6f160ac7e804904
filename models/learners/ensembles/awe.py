# driftd: compile
"""AWE (Wang, Fan, Yu and Han, 2003): a member for each chunk, weighted by how far it beats guessing."""

from __future__ import annotations

import math
from typing import ClassVar, Final, final

from librt.vecs import vec
from mypy_extensions import i64, mypyc_attr

from models.arrays import floats
from models.learners.ensembles.options import chunk_option, members_option
from models.learners.ensembles.replaying import ReplayingEnsemble
from models.learners.learner import Learner, likeliest
from models.learners.method import BaseOption, Method, Option
from models.learners.schema import Row

_BINS: Final = 10
_FEWEST_IN_BIN: Final = 10.0
_DEVIATIONS: Final = 3.0


@mypyc_attr(allow_interpreted_subclasses=True)
class Awe(ReplayingEnsemble):
    """The passes: one for each fold, one to train the candidate, and one to score each member."""

    SAVED_AS: ClassVar[str] = "awe/1"

    def __init__(self, base: Learner, most: i64, seed: int, chunk: i64, folds: i64) -> None:
        super().__init__(base, most, seed, chunk)
        self.folds = folds
        self.held_out_error = 0.0

    def passes(self) -> i64:
        return self.folds + 1 + len(self.members)

    def visit(self, turn: i64, index: i64) -> None:
        rows = self.rows
        if turn < self.folds:
            self._cross_validate(turn, index)
        elif turn == self.folds:
            self.train(index)
        else:
            member = self.members[turn - self.folds - 1]
            if index == 0:
                member.clear_record()
            member.record(member.squared_error(rows.row(index), rows.label(index)), 1.0)

    def conclude(self) -> None:
        guessing = self._error_of_guessing()
        for member in self.members:
            member.weight = max(0.0, guessing - member.error())
        candidate = self.trainee(False)
        candidate.weight = max(0.0, guessing - self.held_out_error)
        if len(self.members) < self.room or candidate.weight >= self.members[self.weakest()].weight:
            self.add(candidate)

    def _cross_validate(self, fold: i64, step: i64) -> None:
        """Goes round the chunk from the fold's end, so that the fold's own rows come last, as the test."""
        rows, size = self.rows, self.size
        start, end = fold * size // self.folds, (fold + 1) * size // self.folds
        index, trial = (end + step) % size, self.trainee(step == 0)
        if fold == 0 and step == 0:
            self.held_out_error = 0.0
        if start <= index < end:
            self.held_out_error += trial.squared_error(rows.row(index), rows.label(index)) / float(size)
        else:
            trial.learn(rows.row(index), rows.label(index), rows.weight(index))

    def _error_of_guessing(self) -> float:
        shares = floats(self.schema.classes)
        for index in range(self.size):
            shares[self.rows.label(index)] += 1.0 / float(self.size)
        error = 0.0
        for share in shares:
            error += share * (1.0 - share) * (1.0 - share)
        return error

    def fresh(self, seed: int) -> Learner:
        return Awe(self.base, self.most, seed, self.chunk, self.folds)


@final
class PrunedAwe(Awe):
    """Instance-based pruning: ask the heaviest first, and stop once the rest are unlikely to matter.

    A last pass finds, for each member and each bin of the leading class's lead after its vote, how much
    of that lead the lighter members take away. Its `notes` hold the count, sum and sum of squares.
    """

    SAVED_AS: ClassVar[str] = "pruned-awe/1"

    def __init__(self, base: Learner, most: i64, seed: int, chunk: i64, folds: i64) -> None:
        super().__init__(base, most, seed, chunk, folds)
        self.notes = 3 * _BINS

    def passes(self) -> i64:
        return self.folds + 2 + self.room

    def breadth(self, turn: i64) -> i64:
        return self.room if turn == self.passes() - 1 else 1

    def visit(self, turn: i64, index: i64) -> None:
        if turn == self.passes() - 1:
            if index == 0:
                self._rank()
            self._measure(self.rows.row(index))
        elif turn < super().passes():
            super().visit(turn, index)

    def conclude(self) -> None:
        """The last pass has done it."""

    def vote(self, row: Row, totals: vec[float]) -> None:
        for member in self.members:
            if member.weight > 0.0 and member.ask(row) >= 0:
                member.vote_soft(row, totals, member.weight)
                lead = _lead(totals, likeliest(totals, len(totals)))
                notes, cell = member.notes, _cell(lead)
                if notes[cell] >= _FEWEST_IN_BIN:
                    mean = notes[cell + 1] / notes[cell]
                    variance = max(0.0, notes[cell + 2] / notes[cell] - mean * mean)
                    if lead - mean > _DEVIATIONS * math.sqrt(variance):
                        return

    def _rank(self) -> None:
        super().conclude()
        self.candidate = None
        # Of equals the newest goes last, where it answers if every weight is 0.
        self.members = sorted(self.members, key=lambda member: -member.weight)[:]
        for member in self.members:
            member.notes = floats(self.notes)

    def _measure(self, row: Row) -> None:
        classes = self.schema.classes
        so_far, in_full = floats(classes), floats(classes)
        super().vote(row, in_full)
        for member in self.members:
            if member.weight > 0.0 and member.ask(row) >= 0:
                member.vote_soft(row, so_far, member.weight)
                leader = likeliest(so_far, classes)
                lead = _lead(so_far, leader)
                cell, lost = _cell(lead), lead - _lead(in_full, leader)
                member.notes[cell] += 1.0
                member.notes[cell + 1] += lost
                member.notes[cell + 2] += lost * lost

    def fresh(self, seed: int) -> Learner:
        return PrunedAwe(self.base, self.most, seed, self.chunk, self.folds)


def _lead(totals: vec[float], leader: i64) -> float:
    """How far a class is ahead of its best rival, as a share of all the votes."""
    rival, total = 0.0, 0.0
    for label in range(i64(len(totals))):
        total += totals[label]
        if label != leader:
            rival = max(rival, totals[label])
    return (totals[leader] - rival) / total


def _cell(lead: float) -> i64:
    return 3 * i64(min(lead * _BINS, _BINS - 1.0))


METHOD: Final = Method(
    lambda schema, given, seed: (PrunedAwe if given["pruning"] else Awe)(
        given["base"], given["members"], seed, given["chunk"], given["folds"]
    ),
    (
        BaseOption("base", {"method": "vfdt", "grace": 100, "delta": 0.01, "leaves": "naive-bayes"}),
        members_option(15),
        chunk_option(500),
        Option("folds", 10, "parts of the chunk on which a new member is cross-validated", 2, 20),
        Option("pruning", False, "stop asking members about a row once its answer is clear"),
    ),
)
