"""A decision tree grown from a batch, worst leaf first."""

from __future__ import annotations

import heapq
import math

import numpy as np
from librt.vecs import vec

from models.learners.batch.retrained import COUNTS, ELSE, MOST_WORK, NOTES, RELATION, THEN, VALUE, Retrained
from models.learners.batch.splits import AT_MOST, Batch, Condition, holds
from models.learners.clustering import Array

# A record's condition leads into its node, and its children are the records from THEN up to ELSE.
PRUNED, OLDEST, NEWEST = range(NOTES, COUNTS)
Path = tuple[Condition, ...]


class BatchTree(Retrained):
    """A method supplies `choose` and `leaf_cost`."""

    shares_missing = True  # a missing value goes down every branch in part, and not down the last

    def choose(self, batch: Batch, path: Path) -> list[Condition]:
        """The branches of the node that `path` leads to, or none."""
        raise NotImplementedError

    def leaf_cost(self, counts: Array) -> float:
        raise NotImplementedError

    def split_cost(self, counts: Array) -> float:
        """A subtree is pruned unless it costs less than a leaf, with this added."""
        return 0.0

    def train(self, batch: Batch) -> list[list[float]]:
        records: list[list[float]] = []
        waiting: list[tuple[float, int, Batch, Path]] = []

        def add(rows: Batch, path: Path) -> None:
            counts = rows.counts().tolist()
            if (errors := round(sum(counts) - max(counts), 7)) > 0 and len(rows.x) > 1:
                heapq.heappush(waiting, (-errors, len(records), rows, path))
            condition = path[-1] if path else Condition(0, AT_MOST, 0.0)
            records.append([*condition, 0, 0, True, rows.ids[0], rows.ids[-1], *counts])

        add(batch, ())
        work = 0
        while waiting and work < MOST_WORK and len(records) + 2 <= self.room:
            _, node, rows, path = heapq.heappop(waiting)
            work += rows.work()
            branches = self.choose(rows, path)
            if branches and len(records) + len(branches) <= self.room:
                records[node][THEN : ELSE + 1] = len(records), len(records) + len(branches)
                for branch in branches:
                    add(self._follow(rows, branch), (*path, branch))
        self._prune(records, 0)
        return records

    def reach(self, x: vec[float]) -> list[tuple[int, float]]:
        table, width = self.table, COUNTS + self.schema.classes
        found, pending = [], [(0, 1.0)]
        while pending:
            start, part = pending.pop()
            children = self.children(start)
            if table[start + PRUNED]:
                found.append((start, part))
            elif math.isnan(cell := x[int(table[children[0]])]) and self.shares_missing:
                sizes = [sum(table[child + COUNTS : child + width]) for child in children]
                pending += [(child, part * n / sum(sizes)) for child, n in zip(children, sizes, strict=True)]
            else:
                for child in children:
                    if holds(table[child + RELATION], table[child + VALUE], cell):
                        pending.append((child, part))
                        break
                else:  # a word that this node has not met
                    found.append((start, part))
        return found

    def children(self, start: int) -> range:
        width = COUNTS + self.schema.classes
        return range(int(self.table[start + THEN]) * width, int(self.table[start + ELSE]) * width, width)

    def _follow(self, rows: Batch, branch: Condition) -> Batch:
        meets, missing = rows.meets(branch), np.isnan(rows.x[:, branch.feature])
        if not (self.shares_missing and missing.any()):
            return rows.only(meets)
        part = rows.weights[meets & ~missing].sum() / rows.weights[~missing].sum()
        return rows._replace(weights=np.where(missing, part, 1.0) * rows.weights).only(meets | missing)

    def _prune(self, records: list[list[float]], node: int) -> float:
        """Marks subtrees and keeps them. Returns the cost of what is left."""
        record = records[node]
        counts = np.array(record[COUNTS:])
        as_leaf = self.leaf_cost(counts)
        if not record[THEN]:
            return as_leaf
        below = sum(self._prune(records, child) for child in range(int(record[THEN]), int(record[ELSE])))
        as_tree = below + self.split_cost(counts)
        record[PRUNED] = as_leaf <= as_tree
        return min(as_leaf, as_tree)
