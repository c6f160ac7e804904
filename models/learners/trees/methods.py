"""The trees' settings, and how each tree is built from them."""

from __future__ import annotations

from models.change.kinds import DETECTORS, make_detector
from models.learners.learner import Learner
from models.learners.method import Method, Option, Settings
from models.learners.schema import MOST_FEATURES, Schema
from models.learners.trees.adaptive import AdaptiveTree
from models.learners.trees.growth import LEAF_KINDS, Growth
from models.learners.trees.monitored import MonitoredTree
from models.learners.trees.tree import HoeffdingTree
from models.learners.trees.windowed import WindowedTree


def _growth(delta: float) -> tuple[Option, ...]:
    return (
        Option("grace", 200, "rows that a leaf learns between tries at a split", 1),
        Option("delta", delta, "the accepted chance of splitting on the wrong feature", 1e-100, 0.5),
        Option("tie", 0.05, "features whose merits are this close count as equally good", 0, 1),
        Option("criterion", "gain", "how a split is judged", choices=("gain", "gini")),
        Option("leaves", "adaptive", "how a leaf predicts; adaptive uses the better", choices=LEAF_KINDS),
        Option("depth", 20, "the most tests on the way to a leaf", 0, 50),
        Option("leaf_features", 0, "how many random features each leaf watches; 0 for all", 0, MOST_FEATURES),
        Option("bins", 10, "the bins for each number, where numbers are binned", 2, 256),
    )


_NUMERIC = Option(
    "numeric",
    "gaussian",
    "how a leaf summarises a number; binary-tree keeps its first 256 distinct values",
    choices=("gaussian", "bins", "binary-tree"),
)


def rules_from(settings: Settings) -> Growth:
    rules = Growth()
    rules.grace, rules.delta, rules.tie = float(settings["grace"]), settings["delta"], settings["tie"]
    rules.gini = settings["criterion"] == "gini"
    rules.leaves = LEAF_KINDS.index(settings["leaves"])
    rules.depth, rules.leaf_features = settings["depth"], settings["leaf_features"]
    rules.bins = {"gaussian": 0, "bins": settings["bins"], "binary-tree": 256}[
        settings.get("numeric", "bins")
    ]
    return rules


def _vfdt(schema: Schema, settings: Settings, seed: int) -> Learner:
    rules = rules_from(settings)
    rules.drop_poor, rules.initial_rows = settings["drop_poor"], settings["initial_rows"]
    return HoeffdingTree(schema, rules, seed)


def _vfdtc(schema: Schema, settings: Settings, seed: int) -> Learner:
    rules = rules_from(settings)
    rules.inner_attributes = True
    return MonitoredTree(schema, rules, seed, make_detector(settings["detector"]))


def _cvfdt(schema: Schema, settings: Settings, seed: int) -> Learner:
    rules = rules_from(settings)
    rules.inner_attributes = True
    return WindowedTree(schema, rules, seed, settings["window"], settings["recheck"])


def _hat(schema: Schema, settings: Settings, seed: int) -> Learner:
    return AdaptiveTree(schema, rules_from(settings), seed, make_detector(settings["detector"]))


def _detector(default: str) -> Option:
    return Option("detector", default, "what watches the errors at each node", choices=DETECTORS)


GROWTH = (*_growth(1e-7), _NUMERIC)
VFDT = Method(
    _vfdt,
    (
        *GROWTH,
        Option("drop_poor", False, "a leaf forgets features that trail the best; suits majority leaves"),
        Option("initial_rows", 0, "grow the first two levels at once from this many rows", 0, 100_000),
    ),
)
VFDTC = Method(_vfdtc, (*GROWTH, _detector("ddm")))
CVFDT = Method(
    _cvfdt,
    (
        *_growth(1e-4),
        Option("window", 10_000, "the most rows remembered; fewer if they would take half of the memory", 20),
        Option("recheck", 1000, "rows between checks that each test is still the best", 1),
    ),
)
HAT = Method(_hat, (*GROWTH, _detector("adwin")))
