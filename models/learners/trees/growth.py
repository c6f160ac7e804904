# driftd: compile
"""A tree's settings, in the form that it reads for every row."""

from __future__ import annotations

from typing import ClassVar, Final, final

from mypy_extensions import i64

from models.model import Model

LEAF_KINDS: Final = ("adaptive", "naive-bayes", "majority")
ADAPTIVE: Final = 0
BAYES: Final = 1
MAJORITY: Final = 2


@final
class Growth(Model):
    """Set before the first tree is built, and then shared by its copies. `methods` describes each."""

    SAVED_AS: ClassVar[str] = "tree-rules/1"

    def __init__(self) -> None:
        self.grace = 200.0
        self.delta = 1e-7
        self.tie = 0.05
        self.gini = False
        self.leaves: i64 = ADAPTIVE
        self.bins: i64 = 0  # 0 for Gaussians
        self.depth: i64 = 20
        self.leaf_features: i64 = 0
        self.drop_poor = False
        self.initial_rows: i64 = 0
        self.inner_attributes = False  # whether a leaf keeps its attributes when it splits
        self.most_alternates: i64 = 16
