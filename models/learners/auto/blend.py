# driftd: compile
"""The default method: a few unlike members, each trusted as far as its recent record deserves.

Two stacks weigh them. The lasting one hears only members that judge a row by itself. The timely one also
hears those that lean on the last label, and gives way when labels stop coming.
"""

from __future__ import annotations

import math
from typing import ClassVar, Final, final

from librt.vecs import vec
from mypy_extensions import i64

from models.arrays import floats, resized
from models.change.adwin import Adwin
from models.learners.auto.inputs import Levels, Moves
from models.learners.auto.kalman import Linear, Stack
from models.learners.auto.neighbours import Neighbours
from models.learners.auto.network import Network
from models.learners.auto.plan import least_bytes, plan_for
from models.learners.learner import Learner, certain_of
from models.learners.method import Method, Settings
from models.learners.naive_bayes import NaiveBayes
from models.learners.schema import Row, Schema, Shape
from models.learners.trees.adaptive import AdaptiveTree
from models.learners.trees.growth import Growth
from models.size import size_of

_LASTING_VOICES: Final[i64] = 5
_TIMELY_VOICES: Final[i64] = _LASTING_VOICES + 6
_PATIENCE: Final = 8.0  # usual gaps between labels, after which the timely stack has half of the say
_GAP_RATE: Final = 0.05
_REHEARSALS: Final[i64] = 2  # remembered rows that the network learns again with each label
_IDLE_REHEARSALS: Final = 8.0  # and one on each of this many unlabelled rows after it
_GOLDEN: Final = (math.sqrt(5.0) - 1.0) / 2.0  # steps of this size cover 0 to 1 evenly
_SLACK: Final = 2048  # for the headers of vecs that are still empty, and counters that will grow


@final
class Blend(Learner):
    SAVED_AS: ClassVar[str] = "auto/1"

    def __init__(self, schema: Schema, seed: int, bayes: Learner, tree: Learner) -> None:
        super().__init__(schema)
        self.bayes, self.tree = bayes, tree
        self.levels, self.moves = Levels(), Moves()
        self.neighbours = Neighbours()
        self.network = Network(seed)
        self.by_levels, self.by_moves = Linear(prior=5.0, wander=1e-3), Linear(prior=0.5, wander=3e-5)
        self.lasting, self.timely = Stack(_LASTING_VOICES), Stack(_TIMELY_VOICES)
        self.opinion, self.recalled, self.rehearsed = floats(0), floats(0), floats(0)
        self.belief = floats(0)  # about the row before this one
        self.last: i64 = -1  # the last label that came on time
        self.gap = 1.0  # rows since then
        self.usual_gap = 1.0
        self.turn = 0.0
        self.judged: i64 = -1  # the serial of the row that the members' shares are about
        self.passed: i64 = -1  # the serial of the newest row that has been taken in
        self.live: Row | None = None  # where unlabelled rows arrive; a label for any other row is late
        self.own_bytes = 0
        self.own_bytes = size_of(self, schema, bayes, tree) + _SLACK

    def needs(self, shape: Shape) -> int:
        return self.own_bytes + least_bytes(shape) + self.bayes.needs(shape) + self.tree.needs(shape)

    def fit(self, budget: int) -> None:
        classes = self.schema.classes
        shape = Shape(self.schema.features, self.schema.nominals, classes)
        plan = plan_for(shape, budget - self.needs(shape))
        self.bayes.fit(self.bayes.needs(shape))
        self.tree.fit(self.tree.needs(shape) + plan.tree_bytes)
        self.levels.fit(plan.columns)
        self.moves.fit(plan.columns if plan.moves else 0, classes)
        self.neighbours.fit(plan.neighbours, plan.columns, classes)
        self.network.fit(len(self.levels.x) if plan.network else 0, classes)
        self.by_levels.fit(len(self.levels.x), classes, plan.full_levels)
        self.by_moves.fit(len(self.moves.x), classes, plan.full_moves)
        self.lasting.fit(classes)
        self.timely.fit(classes)
        self.opinion, self.belief = floats(classes), resized(self.belief, classes)
        self.recalled, self.rehearsed = floats(plan.columns), floats(len(self.levels.x), 1.0)
        self.judged = -1

    def predict(self, row: Row, shares: vec[float]) -> bool:
        if not self.neighbours.count:
            return False
        self._judge(row)
        self._mix(shares)
        return True

    def learn(self, row: Row, label: i64, weight: float) -> None:
        """Only naive Bayes and the tree heed the size of a weight."""
        if weight <= 0.0:
            return
        self._judge(row)
        if self.live is None or row is self.live:
            self._learn_on_time(row, label)
        self.lasting.learn(label)
        self.by_levels.learn(self.levels.x, label)
        self.network.learn(self.levels.x, label)
        self.neighbours.learn(self.levels.values, label)
        self.bayes.learn(row, label, weight)
        self.tree.learn(row, label, weight)
        for _ in range(_REHEARSALS):
            self._rehearse()
        self.judged = -1

    def observe(self, row: Row) -> None:
        self._judge(row)
        self._mix(self.belief)
        self._take_in(row)
        if self.neighbours.count and self.gap <= _IDLE_REHEARSALS:
            self._rehearse()
            self.network.predict(self.levels.x)  # this row's label may yet come
            self.by_levels.predict(self.levels.x)
        self.live = row
        self.gap += 1.0

    def fresh(self, seed: int) -> Learner:
        return Blend(self.schema, seed, self.bayes.fresh(seed), self.tree.fresh(seed))

    def _judge(self, row: Row) -> None:
        if row.serial == self.judged:
            return
        self.judged = row.serial
        levels, neighbours, lasting, timely = self.levels, self.neighbours, self.lasting, self.timely
        levels.read(row)
        self.moves.read(levels, self.last)
        neighbours.predict(levels.values, levels.scales)
        self.network.predict(levels.x)
        self.by_levels.predict(levels.x)
        self.by_moves.predict(self.moves.x)
        lasting.hear(neighbours.long)
        lasting.hear(self.network.shares)
        lasting.hear(self.by_levels.shares)
        lasting.hear(self._ask(self.bayes, row))
        lasting.hear(self._ask(self.tree, row))
        timely.overhear(lasting)
        timely.hear(neighbours.short)
        timely.hear(neighbours.medium)
        timely.hear(self.by_moves.shares)
        timely.hear(self.belief)
        certain_of(self.last, self.opinion, len(self.opinion))
        timely.hear(self.opinion, 1.0 / math.sqrt(self.gap))
        timely.hear(self.opinion, self.moves.likeness)
        lasting.predict()
        timely.predict()

    def _ask(self, member: Learner, row: Row) -> vec[float]:
        if not member.predict(row, self.opinion):
            certain_of(-1, self.opinion, len(self.opinion))
        return self.opinion

    def _mix(self, shares: vec[float]) -> None:
        overdue = self.gap / (_PATIENCE * self.usual_gap)
        say = 1.0 / (1.0 + overdue * overdue) if self.last >= 0 else 0.0
        for label in range(len(self.belief)):
            shares[label] = say * self.timely.shares[label] + (1.0 - say) * self.lasting.shares[label]

    def _learn_on_time(self, row: Row, label: i64) -> None:
        self.timely.learn(label)
        self.by_moves.learn(self.moves.x, label)
        self._take_in(row)
        self.moves.mark_labelled(self.levels)
        certain_of(label, self.belief, len(self.belief))
        self.usual_gap += _GAP_RATE * (min(self.gap, _PATIENCE * self.usual_gap) - self.usual_gap)
        self.last, self.gap = label, 1.0

    def _take_in(self, row: Row) -> None:
        if row.serial != self.passed:
            self.passed = row.serial
            self.levels.advance()
            self.moves.advance(self.levels)

    def _rehearse(self) -> None:
        self.turn = (self.turn + _GOLDEN) % 1.0
        age = i64(self.turn * self.turn * float(self.neighbours.count))  # newer rows more often
        label = self.neighbours.recall(age, self.recalled)
        self.levels.standardise(self.recalled, self.rehearsed)
        self.network.predict(self.rehearsed)
        self.network.learn(self.rehearsed, label)
        if self.neighbours.is_scarce(label):  # or it would forget a class that it has not met for a while
            self.by_levels.predict(self.rehearsed)
            self.by_levels.learn(self.rehearsed, label)


def _build(schema: Schema, settings: Settings, seed: int) -> Learner:
    eager = Growth()  # since the stacks discount the tree's mistakes
    eager.grace, eager.delta, eager.tie = 50.0, 0.01, 0.15
    return Blend(schema, seed, NaiveBayes(schema), AdaptiveTree(schema, eager, seed, Adwin()))


METHOD: Final = Method(_build)
