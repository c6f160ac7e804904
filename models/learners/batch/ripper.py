"""RIPPER (Cohen, 1995): a list of rules, rarest class first, each grown, pruned and then reconsidered."""

from __future__ import annotations

import math
from functools import reduce
from operator import and_
from typing import Any, ClassVar, Final

import numpy as np
from librt.vecs import vec

from models.learners.batch.retrained import (
    COUNTS,
    ELSE,
    FEATURE,
    MOST_WORK,
    NOTES,
    OPTIONS,
    RELATION,
    THEN,
    VALUE,
    Retrained,
)
from models.learners.batch.splits import ABOVE, AT_MOST, IS, Batch, Condition, Cuts, bits
from models.learners.clustering import Array
from models.learners.method import Method, Option
from models.learners.schema import Schema

Rule = tuple[Condition, ...]
MOST_RULE_WORK: Final = 2 * MOST_WORK  # a scan for a condition is cheaper than one for a split
_MOST_CONDITIONS: Final = 6
_SURPLUS_BITS: Final = 64
_WORK_A_CHECK: Final = 60  # of one condition against the rows


class Ripper(Retrained):
    """A rule is a record for each condition, and one with no links for its counts."""

    SAVED_AS: ClassVar[str] = "ripper/1"

    def __init__(self, schema: Schema, window: int, period: int, passes: int) -> None:
        super().__init__(schema, window, period)
        self.passes = passes

    def train(self, batch: Batch) -> list[list[float]]:
        counts, work = batch.counts(), MOST_RULE_WORK
        order = [label for label in counts.argsort(kind="stable").tolist() if counts[label]]
        records: list[list[float]] = []
        notes = [0.0] * (COUNTS - NOTES)
        for place, label in enumerate(order[:-1]):
            if work <= 0 or not (batch.labels == label).any():
                continue
            # A class gets a share of what is left, or the commoner ones would get no rules.
            sharing, room = len(order) - 1 - place, self.room - 1 - len(records)
            search = _Search(batch, label, work // sharing, min(room, max(3, 2 * room // (sharing + 1))))
            for rule in search.rules(self.passes):
                covered = _covers(rule, batch)
                if covered.any() and not covered.all():
                    after = len(records) + len(rule) + 1
                    for condition in rule:
                        records.append([*condition, len(records) + 1, after, *notes, *counts * 0])
                    records.append([*[0.0] * COUNTS, *batch.only(covered).counts()])
                    batch = batch.only(~covered)
            work -= search.spent
        return [*records, [*[0.0] * COUNTS, *batch.counts()]]

    def reach(self, x: vec[float]) -> list[tuple[int, float]]:
        table, width, at = self.table, COUNTS + self.schema.classes, 0
        while table[at + THEN]:
            met = _met(table[at + RELATION], table[at + VALUE], x[int(table[at + FEATURE])])
            at = int(table[at + (THEN if met else ELSE)]) * width
        return [(at, 1.0)]

    def fresh(self, seed: int) -> Retrained:
        return Ripper(self.schema, self.window, self.period, self.passes)


class _Search:
    """For the rules of one class, whose rows are labelled 1 here."""

    def __init__(self, batch: Batch, label: int, work: int, room: int) -> None:
        self.batch = batch._replace(labels=(batch.labels == label).astype(np.uint8), classes=2)
        self.work, self.room, self.spent = work, room, 0

    def rules(self, passes: int) -> list[Rule]:
        rules = self._cover([])
        for turn in range(1, passes + 1):
            for place, rule in enumerate(rules):
                if self.spent >= self.work:
                    return rules
                rest = self._uncovered(rules[:place] + rules[place + 1 :])
                rivals = rule, self._rule((), rest, turn), self._rule(rule, rest, turn)
                lists = [[*rules[:place], rival, *rules[place + 1 :]] for rival in rivals if rival]
                rules = min(filter(self._fits, lists), key=self._length)
            rules = self._cover(rules)
        return rules

    def _cover(self, rules: list[Rule]) -> list[Rule]:
        """Add rules for the rows that are left, then drop those that lengthen the description."""
        shortest = self._length(rules)
        while self.spent < self.work:
            rest = self._uncovered(rules)
            rule = self._rule((), rest, 0)
            wrong, right = rest.only(_covers(rule, rest)).counts()
            if not rule or wrong >= right or not self._fits([*rules, rule]):
                break
            rules = [*rules, rule]
            length = self._length(rules)
            if length > shortest + _SURPLUS_BITS:
                break
            shortest = min(shortest, length)
        for place in reversed(range(len(rules))):
            rules = min(rules, rules[:place] + rules[place + 1 :], key=self._length)
        return rules

    def _rule(self, rule: Rule, rows: Batch, turn: int) -> Rule:
        """Grow on two thirds of each class, and prune on the rest. Each turn holds out another third."""
        held = np.empty(len(rows.x), bool)
        held[rows.labels.argsort(kind="stable")] = (np.arange(len(held)) + turn) % 3 == 2
        growing, pruning = rows.only(~held & _covers(rule, rows)), rows.only(held)
        while len(rule) < _MOST_CONDITIONS and self.spent < self.work and growing.counts().all():
            self.spent += growing.work()
            if (condition := _best_condition(growing)) is None:
                break
            rule, growing = (*rule, condition), growing.only(_covers((condition,), growing))

        def worth(length: int) -> float:
            wrong, right = pruning.only(_covers(rule[:length], pruning)).counts()
            # Smoothed, so that a rule gains nothing by covering no rows. Later turns count errors.
            return float(right - wrong if turn else (right - wrong) / (right + wrong + 2))

        return rule[: max(range(1, len(rule) + 1), key=worth, default=0)] if pruning.labels.any() else rule

    def _fits(self, rules: list[Rule]) -> bool:
        return sum(len(rule) + 1 for rule in rules) <= self.room

    def _covered(self, rules: list[Rule]) -> Array:
        covered = np.zeros(len(self.batch.x), bool)
        for rule in rules:
            covered |= _covers(rule, self.batch)
            self.spent += _WORK_A_CHECK * len(rule)
        return covered

    def _uncovered(self, rules: list[Rule]) -> Batch:
        return self.batch.only(~self._covered(rules))

    def _length(self, rules: list[Rule]) -> float:
        """Bits for the conditions, halved because they are redundant, and for the exceptions."""
        batch = self.batch
        outcomes = np.bincount(2 * self._covered(rules) + batch.labels, batch.weights, 4).reshape(2, 2)
        theory = sum(map(len, rules)) * math.log2(2 + batch.x.size) / 2
        return theory + float(bits(outcomes).sum())


def _covers(rule: Rule, rows: Batch) -> Array:
    if not rule:
        return np.ones(len(rows.x), bool)
    met: list[Array] = [_met(relation, value, rows.x[:, feature]) for feature, relation, value in rule]
    return reduce(and_, met)


def _met(relation: float, value: float, cell: Any) -> Any:
    """For one cell or an array. Unlike a tree's branch, a rule takes no missing cell."""
    return cell > value if relation == ABOVE else cell <= value if relation == AT_MOST else cell == value


def _best_condition(rows: Batch) -> Condition | None:
    """By FOIL's information gain."""
    before = rows.counts()[1] / rows.weights.sum()

    def gain(right: Array, total: Array) -> Array:
        return np.asarray(right * np.log2(np.maximum(right, 1e-12) / np.maximum(total, 1e-9) / before))

    found: list[tuple[float, Condition | None]] = [(1e-6, None)]
    if not rows.nominal.all():
        cuts = Cuts(rows)
        right, total = (cuts.weights * cuts.labels).cumsum(0), cuts.weights.cumsum(0)
        for relation, sums in (AT_MOST, (right, total)), (ABOVE, (right[-1] - right, total[-1] - total)):
            gains = gain(*sums)[:-1] * cuts.real
            cut, column = divmod(int(gains.argmax()), gains.shape[1])
            found.append((gains[cut, column], cuts.condition(cut, column, relation)))
    if rows.nominal.any():
        words = rows.word_counts()
        gains = gain(words[..., 1], words.sum(-1))
        slot, code = divmod(int(gains.argmax()), gains.shape[1])
        found.append((gains[slot, code], Condition(int(np.flatnonzero(rows.nominal)[slot]), IS, code)))
    return max(found, key=lambda pair: pair[0])[1]


METHOD: Final = Method(
    lambda schema, given, seed: Ripper(schema, given["window"], given["period"], given["passes"]),
    (*OPTIONS, Option("passes", 2, "times that every rule is reconsidered; 0 is IREP*", 0, 5)),
)
