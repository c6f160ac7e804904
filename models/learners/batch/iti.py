"""ITI (Utgoff, Berkman and Clouse, 1997): the binary tree of the window, revised only where it is stale."""

from __future__ import annotations

import math
from typing import ClassVar, Final

from models.learners.batch.retrained import FEATURE, OPTIONS, RELATION, VALUE, Retrained
from models.learners.batch.splits import Batch, Condition, best_split, bits
from models.learners.batch.tree import NEWEST, OLDEST, BatchTree, Path
from models.learners.clustering import Array
from models.learners.method import Method


class Iti(BatchTree):
    SAVED_AS: ClassVar[str] = "iti/1"
    shares_missing = False  # so that a node's rows depend on its path alone

    def choose(self, batch: Batch, path: Path) -> list[Condition]:
        return self._standing(batch, path) or best_split(batch, 1e-6, multiway=False, charge_cuts=False)

    def leaf_cost(self, counts: Array) -> float:
        """Description length: a mark for the leaf, its class, and the labels of its rows."""
        return 1.0 + math.log2(len(counts)) + float(bits(counts))

    def split_cost(self, counts: Array) -> float:
        return 1.0 + math.log2(self.schema.features) + math.log2(1.0 + counts.sum())

    def _standing(self, batch: Batch, path: Path) -> list[Condition]:
        """The last tree's branches at this path, if no row has entered or left the node since."""
        table, start = self.table, 0
        if not len(table):
            return []
        for condition in path:
            branches = self._branches(start)
            if condition not in branches:
                return []
            start = branches[condition]
        unchanged = table[start + OLDEST] == batch.ids[0] and table[start + NEWEST] == batch.ids[-1]
        return list(self._branches(start)) if unchanged else []

    def _branches(self, start: int) -> dict[Condition, int]:
        table = self.table
        return {
            Condition(int(table[at + FEATURE]), int(table[at + RELATION]), table[at + VALUE]): at
            for at in self.children(start)
        }

    def fresh(self, seed: int) -> Retrained:
        return Iti(self.schema, self.window, self.period)


METHOD: Final = Method(lambda schema, given, seed: Iti(schema, given["window"], given["period"]), OPTIONS)
