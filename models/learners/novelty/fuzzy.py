"""What the two evolving fuzzy classifiers share."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import replace

from models.learners.method import Method, Option
from models.learners.novelty.boundary import Boundary
from models.learners.novelty.driver import OPTIONS, NoveltyLearner

SMALLEST_VARIANCE = 0.02**2
_Z = 1.645  # the normal distribution's 95% point
# Growth evolve a row at a time, so a long chunk would only delay them, and then stall.
_OPTIONS = tuple(replace(o, default=100, high=200) if o.name == "chunk" else o for o in OPTIONS)


def violation_limit(width: int) -> float:
    """The squared distance, in a rule's own widths, that holds 95% of its points (Wilson and Hilferty)."""
    spread = 2.0 / (9.0 * max(width, 1))
    return max(width, 1) * (1.0 - spread + _Z * math.sqrt(spread)) ** 3


def fuzzy_method(boundary: Callable[[int], Boundary], rules: Option) -> Method:
    return Method(
        lambda schema, given, seed: NoveltyLearner(
            schema, boundary(given["rules"]), seed, given["chunk"], given["group"]
        ),
        (*_OPTIONS, rules),
    )
