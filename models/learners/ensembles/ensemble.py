# driftd: compile
"""A pool of members that share one budget and vote."""

from __future__ import annotations

from typing import Final

from librt.vecs import vec
from mypy_extensions import i64, mypyc_attr

from models.arrays import floats
from models.chance import Chance
from models.change.detector import ChangeDetector
from models.learners.ensembles.member import Member
from models.learners.learner import Learner, certain_of, likeliest, normalise
from models.learners.schema import Row, Shape
from models.size import CELL_BYTES, size_of

SLACK: Final = 192  # for a part's headers, and counters that take more room as they grow


@mypyc_attr(allow_interpreted_subclasses=True)
class Ensemble(Learner):
    """A method supplies `update` and `fresh`, and `vote` unless its vote is soft and by weight.

    Every member gets an equal `share` of the budget. There is `room` for `most` of them, or for fewer if
    that would leave each less than `enough`. `members` runs from the oldest place to the newest.
    """

    def __init__(self, base: Learner, most: i64, seed: int) -> None:
        super().__init__(base.schema)
        self.base = base  # only ever copied
        self.most = most
        self.chance = Chance(seed)
        self.members: list[Member] = []
        self.room: i64 = 0
        self.share = 0
        self.last: i64 = -1
        # A method's constructor may change these.
        self.starts_full = True  # else it adds members itself
        self.spares: i64 = 0  # how many more members it holds outside `members`, and fits itself
        self.detector: ChangeDetector | None = None  # each member gets a copy
        self.notes: i64 = 0  # cells in each member's notes

    def update(self, row: Row, label: i64, weight: float) -> None:
        raise NotImplementedError

    def vote(self, row: Row, totals: vec[float]) -> None:
        """Add each class's support to `totals`, which start at 0."""
        for member in self.members:
            member.vote_soft(row, totals, member.weight)

    def hard_vote(self, row: Row, totals: vec[float]) -> None:
        for member in self.members:
            member.vote_hard(row, totals, member.weight)

    def verdict(self, row: Row) -> i64:
        """The class that the members vote for, or -1."""
        classes = self.schema.classes
        totals = floats(classes)
        self.vote(row, totals)
        best = likeliest(totals, classes)
        if totals[best] > 0.0:
            return best
        return -1

    def vote_when_undecided(self, row: Row, totals: vec[float]) -> None:
        """For when `vote` gave no class any support. After this, the last label is the answer."""
        for member in self.members:
            member.vote_soft(row, totals, 1.0)

    def fewest(self, shape: Shape) -> int:
        """The fewest members with which the method works."""
        return 1

    def extra_bytes(self, shape: Shape) -> int:
        """What the method holds, apart from members, beyond what its constructor made."""
        return 0

    def extra_member_bytes(self, shape: Shape) -> int:
        """What each member's notes take, if the method sizes them to the problem."""
        return 0

    def predict(self, row: Row, shares: vec[float]) -> bool:
        classes = self.schema.classes
        certain_of(-1, shares, classes)
        self.vote(row, shares)
        if normalise(shares, classes):
            return True
        self.vote_when_undecided(row, shares)
        if normalise(shares, classes):
            return True
        certain_of(self.last, shares, classes)
        return self.last >= 0

    def learn(self, row: Row, label: i64, weight: float) -> None:
        self.update(row, label, weight)
        self.last = label

    def observe(self, row: Row) -> None:
        for member in self.members:
            member.observe(row)

    def needs(self, shape: Shape) -> int:
        each = self._wrapping_bytes(shape) + self.base.needs(shape)
        return self._own_bytes(shape) + (self.fewest(shape) + int(self.spares)) * each

    def enough(self, shape: Shape) -> int:
        each = self.base.enough(shape) - self.base.needs(shape)
        return self.needs(shape) + (self.fewest(shape) + int(self.spares)) * each

    def fit(self, budget: int) -> None:
        shape, spares = self.schema.shape(), self.spares_in(budget)
        places = max(self.fewest(shape) + spares, min(int(self.most) + spares, self.places_in(budget)))
        self.room = places - spares
        self.share = (budget - self._own_bytes(shape)) // places - self._wrapping_bytes(shape)
        while len(self.members) > self.room:
            self.remove(self.weakest())
        for member in self.members:
            member.fit(self.share)
        while self.starts_full and len(self.members) < self.room:
            self.add(self.recruit())

    def spares_in(self, budget: int) -> int:
        """How many places it sets aside in a budget, if not the `spares` that `needs` allows for."""
        return self.spares

    def places_in(self, budget: int) -> int:
        """How many members, spares included, a budget could hold with `enough` each."""
        shape = self.schema.shape()
        return (budget - self._own_bytes(shape)) // (self._wrapping_bytes(shape) + self.base.enough(shape))

    def recruit(self) -> Member:
        """A new member, not yet in the pool."""
        member = self._wrap(self.base.fresh(self.chance.bits()))
        member.fit(self.share)
        return member

    def add(self, member: Member) -> None:
        """In a full pool, the weakest makes way."""
        if len(self.members) >= self.room:
            self.remove(self.weakest())
        self.members = [*self.members, member][:]  # the copy has no spare capacity

    def remove(self, place: i64) -> None:
        self.members = self.members[:place] + self.members[place + 1 :]

    def reset(self, place: i64) -> None:
        self.members[place] = self.recruit()

    def weakest(self) -> i64:
        """The place of the lowest weight; of several, the last."""
        members = self.members
        lowest: i64 = 0
        for place in range(i64(len(members))):
            if members[place].weight <= members[lowest].weight:
                lowest = place
        return lowest

    def _wrap(self, learner: Learner) -> Member:
        return Member(learner, None if self.detector is None else self.detector.fresh(), self.notes)

    def _own_bytes(self, shape: Shape) -> int:
        return size_of(self.fresh(0), self.schema) + SLACK + self.extra_bytes(shape)

    def _wrapping_bytes(self, shape: Shape) -> int:
        cells = CELL_BYTES * shape.classes + self.extra_member_bytes(shape)
        return size_of(self._wrap(self.base), self.base) + SLACK + cells
