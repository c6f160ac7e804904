# driftd: compile
"""Learn++.UDNC (Ditzler, Muhlbaier and Polikar, 2010), reconstructed: for new and rare classes."""

from __future__ import annotations

import math
from typing import ClassVar, Final, final

from librt.vecs import vec
from mypy_extensions import i64

from models.arrays import floats, resized
from models.chance import MAX_RATE
from models.learners.ensembles.member import log_odds
from models.learners.ensembles.options import chunk_option, members_option
from models.learners.ensembles.replaying import ReplayingEnsemble
from models.learners.learner import Learner, normalise
from models.learners.method import BaseOption, Method, Option
from models.learners.schema import Row, Shape
from models.size import CELL_BYTES

_SAMPLE: Final = 2 / 3
_LEAST_ERROR: Final = 0.01


@final
class LearnUdnc(ReplayingEnsemble):
    """Each chunk boosts a team. A member's `score` is its team's number, and `notes` its class counts.

    Three passes for each member: find the rows that the ensemble misses, train on a sample, and test.
    """

    SAVED_AS: ClassVar[str] = "learn-udnc/1"

    def __init__(self, base: Learner, most: i64, seed: int, chunk: i64, team: i64) -> None:
        super().__init__(base, most, seed, chunk)
        self.team = team
        self.teams = 0.0
        self.emphasis = floats(0)  # on each row; negative, between passes, where the ensemble was right

    def passes(self) -> i64:
        return 3 * self.team

    def breadth(self, turn: i64) -> i64:
        return 1 if turn % 3 else 1 + len(self.members)

    def visit(self, turn: i64, index: i64) -> None:
        if turn == 0 and index == 0:
            self.teams += 1.0
            self.emphasis = floats(self.size, 1.0 / float(self.size))
        rows, emphasis, label = self.rows, self.emphasis, self.rows.label(index)
        if turn % 3 == 0:
            if self.verdict(rows.row(index)) == label:
                emphasis[index] = -emphasis[index]
            if index == self.size - 1:
                self._stress_misses()
        elif turn % 3 == 1:
            rate = min(_SAMPLE * float(self.size) * emphasis[index], MAX_RATE)
            self.train(index, float(self.chance.poisson(rate)))
        else:
            candidate = self.trainee(False)
            candidate.record(float(candidate.ask(rows.row(index)) != label), emphasis[index])
            if index == 0:
                candidate.notes = floats(self.schema.classes)
            candidate.notes[label] += 1.0
            if index == self.size - 1 and candidate.error() < 0.5:
                candidate.weight, candidate.score = log_odds(max(candidate.error(), _LEAST_ERROR)), self.teams
                self.add(candidate)

    def conclude(self) -> None:
        """Members joined as they were trained."""

    def _stress_misses(self) -> None:
        emphasis, error = self.emphasis, 0.0
        for cell in emphasis:
            error += max(cell, 0.0)
        error = min(max(error, _LEAST_ERROR), 0.5)
        for index in range(self.size):
            if emphasis[index] < 0.0:
                emphasis[index] *= error / (error - 1.0)
        normalise(emphasis, self.size)

    def vote(self, row: Row, totals: vec[float]) -> None:
        classes, members = self.schema.classes, self.members
        backing, knowing, seen, votes = floats(classes), floats(classes), floats(classes), floats(classes)
        self.hard_vote(row, backing)
        for member in members:
            for label in range(classes):
                if member.notes[label] > 0.0:
                    knowing[label] += member.weight
        for place, member in enumerate(members):
            member.vote_hard(row, votes, member.weight)
            if place + 1 < len(members) and members[place + 1].score == member.score:
                continue
            # A team gives way as far as those who know a class that it never saw vote for that class.
            counts, say, rarest = member.notes, 1.0, math.inf
            for label in range(classes):
                if counts[label] > 0.0:
                    rarest = min(rarest, counts[label])
                elif knowing[label] > 0.0:
                    say *= max(0.0, 1.0 - backing[label] / knowing[label])
            normalise(votes, classes)
            for label in range(classes):
                if votes[label] > 0.0:
                    totals[label] += say * counts[label] * math.pow(votes[label], counts[label] / rarest)
                seen[label] += counts[label]
                votes[label] = 0.0
        for label in range(classes):
            totals[label] /= max(seen[label], 1.0)

    def weakest(self) -> i64:
        """The oldest that is not alone in knowing a class."""
        knowers = [0] * self.schema.classes
        for member in self.members:
            for label, count in enumerate(member.notes):
                knowers[label] += int(count > 0.0)
        for place, member in enumerate(self.members):
            if all(count == 0.0 or knowers[label] > 1 for label, count in enumerate(member.notes)):
                return place
        return 0

    def extra_member_bytes(self, shape: Shape) -> int:
        return CELL_BYTES * shape.classes

    def cells_a_row(self) -> int:
        return 1

    def fit(self, budget: int) -> None:
        super().fit(budget)
        self.emphasis = floats(0)
        for member in self.members:
            member.notes = resized(member.notes, self.schema.classes)

    def fresh(self, seed: int) -> Learner:
        return LearnUdnc(self.base, self.most, seed, self.chunk, self.team)


METHOD: Final = Method(
    lambda schema, given, seed: LearnUdnc(
        given["base"], given["members"], seed, given["chunk"], given["team"]
    ),
    (
        BaseOption("base", "naive-bayes"),
        members_option(25),
        chunk_option(500),
        Option("team", 5, "members trained on each chunk", 1, 20),
    ),
)
