"""The settings of SUN and CDRDT, and how each is built from them."""

from __future__ import annotations

from models.learners.learner import Learner
from models.learners.method import Method, Option, Settings
from models.learners.schema import Schema
from models.learners.semisupervised.cdrdt import LONGEST_PERIOD, SHORTEST_PERIOD, RandomTree, RandomTrees
from models.learners.semisupervised.sun import FEWEST_ROWS, ClusteredTree
from models.learners.trees.growth import LEAF_KINDS, Growth
from models.learners.trees.methods import GROWTH, rules_from


def _sun(schema: Schema, settings: Settings, seed: int) -> Learner:
    return ClusteredTree(schema, rules_from(settings), seed, settings["period"])


def _cdrdt(schema: Schema, settings: Settings, seed: int) -> Learner:
    rules = Growth()
    rules.grace, rules.depth = float(settings["grace"]), settings["depth"]
    rules.leaves = LEAF_KINDS.index(settings["leaves"])
    return RandomTrees(RandomTree(schema, rules, seed), settings["members"], seed, settings["period"])


SUN = Method(
    _sun,
    (*GROWTH, Option("period", 200, "rows between clusterings; fewer if memory is short", FEWEST_ROWS, 2000)),
)
CDRDT = Method(
    _cdrdt,
    (
        Option("members", 10, "the most trees", 1, 100),
        Option("grace", 200, "rows that a leaf learns before it splits", 1),
        Option("depth", 6, "the most tests on the way to a leaf; fewer if there are few features", 0, 20),
        *(option for option in GROWTH if option.name == "leaves"),
        Option("period", 500, "labels until the first check for drift", SHORTEST_PERIOD, LONGEST_PERIOD),
    ),
)
