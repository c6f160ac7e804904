"""C4.5 (Quinlan, 1993): splits by gain ratio, and prunes by a pessimistic count of errors."""

from __future__ import annotations

import math
from statistics import NormalDist
from typing import ClassVar, Final

from models.learners.batch.retrained import OPTIONS, Retrained
from models.learners.batch.splits import Batch, Condition, best_split
from models.learners.batch.tree import BatchTree, Path
from models.learners.clustering import Array
from models.learners.method import Method, Option
from models.learners.schema import Schema


class C45(BatchTree):
    SAVED_AS: ClassVar[str] = "c45/1"

    def __init__(self, schema: Schema, window: int, period: int, confidence: float, least: int) -> None:
        super().__init__(schema, window, period)
        self.confidence, self.least = confidence, least

    def choose(self, batch: Batch, path: Path) -> list[Condition]:
        return best_split(batch, self.least, multiway=True, charge_cuts=True)

    def leaf_cost(self, counts: Array) -> float:
        """The upper confidence bound on its errors."""
        total = float(counts.sum())
        errors = total - float(counts.max())
        if errors >= 1.0:
            return self._bound(errors, total)
        # The normal approximation fails below one error, and the bound for none is exact.
        flawless = total * (1.0 - math.pow(self.confidence, 1.0 / total))
        return flawless + errors * (self._bound(1.0, total) - flawless)

    def _bound(self, errors: float, total: float) -> float:
        z, rate = NormalDist().inv_cdf(1.0 - self.confidence), min(1.0, (errors + 0.5) / total)
        margin = z * math.sqrt(total * rate * (1.0 - rate) + z * z / 4)
        return total * (total * rate + z * z / 2 + margin) / (total + z * z)

    def fresh(self, seed: int) -> Retrained:
        return C45(self.schema, self.window, self.period, self.confidence, self.least)


METHOD: Final = Method(
    lambda schema, given, seed: C45(
        schema, given["window"], given["period"], given["confidence"], given["least"]
    ),
    (
        *OPTIONS,
        Option("confidence", 0.25, "lower values prune more", 0.001, 0.5),
        Option("least", 2, "rows that two branches of a split must each have", 1, 1000),
    ),
)
