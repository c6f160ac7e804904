"""Co-training (Blum and Mitchell, 1998): two learners see different features, and teach each other."""

from __future__ import annotations

from typing import ClassVar, Final

from librt.vecs import vec

from models.learners.ensembles.member import Member
from models.learners.method import Method
from models.learners.schema import Row, Shape
from models.learners.semisupervised.assigner import OPTIONS, shared
from models.learners.semisupervised.self_training import CONFIDENCE, SelfTraining
from models.learners.semisupervised.view import View, multiply, view_bytes


class CoTraining(SelfTraining):
    SAVED_AS: ClassVar[str] = "co-training/1"
    MEMBERS = 2

    def accept(self, row: Row) -> list[int]:
        first, second = self.members
        return [self.confident(second, row), self.confident(first, row)]

    def vote(self, row: Row, totals: vec[float]) -> None:
        first, second = self.members
        if first.ask(row) >= 0 and second.ask(row) >= 0:
            multiply(first.shares, second.shares, totals)

    def recruit(self) -> Member:
        member = Member(View(self.base.fresh(self.chance.bits()), len(self.members)))
        member.fit(self.share)
        return member

    def needs(self, shape: Shape) -> int:
        return super().needs(shape) + self.MEMBERS * view_bytes(shape.features)


METHOD: Final = Method(
    lambda schema, given, seed: CoTraining(*shared(given, seed), given["confidence"]), (*OPTIONS, CONFIDENCE)
)
