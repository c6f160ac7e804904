"""An evolving base of Gaussian rules for each pair of classes, after Lughofer et al., 2015."""

from __future__ import annotations

from typing import Any, ClassVar

import numpy as np

from models.arrays import floats
from models.chance import Chance
from models.learners.clustering import Array, stored, viewed
from models.learners.method import Option
from models.learners.novelty.boundary import Boundary
from models.learners.novelty.fuzzy import SMALLEST_VARIANCE, fuzzy_method, violation_limit
from models.size import CELL_BYTES

_COUNTS = 2  # a rule is its counts of the older and the newer class, then its centre, then its variances
_FEWEST_RULES = 2
_VIGILANCE = 0.3**2 / 2  # squared, for each dimension
_NEW_VARIANCE = 0.1**2  # added to a rule's own, and fading as it wins rows
_MOST_COUNT = 200.0  # so that an old rule can still follow a drift
_LAST_RESORT = 1e15


class FuzzyPairs(Boundary):
    """A class is also paired with itself. That base is its boundary, and starts its pair with a new class."""

    SAVED_AS: ClassVar[str] = "fuzzy-pairs/1"

    def __init__(self, most_rules: int) -> None:
        self.most_rules = most_rules
        self.rules = _FEWEST_RULES  # in each base; an unused one has no counts
        self.width = self.classes = 0
        self.cells = floats(0)

    def needs(self, width: int, classes: int) -> int:
        return _FEWEST_RULES * CELL_BYTES * (_COUNTS + 2 * width) * int(_pair(0, classes))

    def fit(self, budget: int, width: int, classes: int) -> None:
        rules = min(self.most_rules, _FEWEST_RULES * budget // max(self.needs(width, classes), 1))
        rules, old = max(rules, _FEWEST_RULES), self.bases()
        while old.shape[1] > rules:
            old = _merge_closest(old)
        bases = np.zeros((_pair(0, classes), rules, _COUNTS + 2 * width))
        for part, old_part in zip(_parts(bases), _parts(old), strict=True):
            part[: len(old), : old.shape[1], : old_part.shape[2]] = old_part
        known = np.arange(self.classes)
        for new in range(self.classes, classes):
            bases[_pair(known, new)] = bases[_pair(known, known)]
        self.cells, self.rules, self.width, self.classes = stored(bases), rules, width, classes

    def learn(self, points: Array, labels: Array, chance: Chance) -> None:
        bases, everyone = self.bases().copy(), np.arange(self.classes)
        for point, label in zip(points, labels, strict=True):
            mine = _pair(np.minimum(everyone, label), np.maximum(everyone, label))
            bases[mine] = _evolve(bases[mine], point, (everyone < label).astype(int))
        self.cells = stored(bases)

    def covers(self, points: Array) -> Array:
        own, limit = self._own_bases(), violation_limit(self.width)
        return np.array([_deviations(own, point).min() <= limit for point in points], dtype=bool)

    def scores(self, point: Array, classes: int) -> Array:
        """Each class's sum of preferences over the others."""
        bases = self.bases()
        counts, deviations = bases[..., :_COUNTS], np.minimum(_deviations(bases, point[0]), _LAST_RESORT)
        activations = np.exp(np.maximum(deviations.min(axis=1, keepdims=True) - deviations, -100.0) / 2.0)
        shares = counts[..., 0] / np.maximum(counts.sum(axis=2), 1.0)
        for_older = np.clip((activations * shares).sum(axis=1) / activations.sum(axis=1), 0.0, 1.0)
        newer, older = np.nonzero(np.tri(classes))
        taught = self._own_bases()[..., 0].sum(axis=1) > 0.0
        met = taught[older] & taught[newer]
        return np.bincount(older, met * for_older, classes) + np.bincount(newer, met * (1.0 - for_older))

    def anchors(self) -> tuple[Array, Array]:
        counts, centres, _ = _parts(self._own_bases())
        used = counts[..., 0] > 0.0
        return centres[used], np.nonzero(used)[0]

    def fresh(self) -> FuzzyPairs:
        return FuzzyPairs(self.most_rules)

    def bases(self) -> Array:
        return viewed(self.cells).reshape(_pair(0, self.classes), self.rules, _COUNTS + 2 * self.width)

    def _own_bases(self) -> Array:
        everyone = np.arange(self.classes)
        own: Array = self.bases()[_pair(everyone, everyone)]
        return own


def _pair(older: Any, newer: Any) -> Any:
    """Where a pair's base is. Those of a new class come after all the others."""
    return newer * (newer + 1) // 2 + older


def _parts(rules: Array) -> tuple[Array, Array, Array]:
    middle = (rules.shape[-1] + _COUNTS) // 2
    return rules[..., :_COUNTS], rules[..., _COUNTS:middle], rules[..., middle:]


def _deviations(rules: Array, point: Array) -> Array:
    """The squared distance from each rule, in its own widths; infinite from an unused one."""
    counts, centres, variances = _parts(rules)
    totals = counts.sum(axis=-1)
    variances = np.maximum(variances, SMALLEST_VARIANCE) + _NEW_VARIANCE / np.maximum(totals, 1.0)[..., None]
    return np.where(totals > 0.0, (np.square(point - centres) / variances).sum(axis=-1), np.inf)


def _evolve(bases: Array, point: Array, sides: Array) -> Array:
    """In each base, the point joins the nearest rule or starts one. `sides` says which count is its own."""
    each, width = np.arange(len(bases)), len(point)
    new = np.zeros((len(bases), bases.shape[2]))
    new[each, sides], new[:, _COUNTS : _COUNTS + width] = 1.0, point
    counts, centres, _ = _parts(bases)
    apart = np.where(counts.any(axis=2), np.square(centres - point).sum(axis=2), np.inf)
    nearest = apart.argmin(axis=1)
    rules = bases[each, nearest]
    opposed = rules[each, 1 - sides] > rules[each, sides]
    # In many dimensions a rule's own points lie several widths out, so the limit grows with them.
    starts = (apart[each, nearest] > _VIGILANCE * width) | opposed & (_deviations(rules, point) > 4.0 + width)
    bases[each, nearest] = np.where(starts[:, None], rules, _joined(rules, new))
    if starts.any():
        bases[starts] = _merge_closest(np.concatenate([bases[starts], new[starts, None]], axis=1))
    return bases


def _joined(first: Array, second: Array) -> Array:
    """Growth with the pooled counts and moments of two."""
    (counts, centres, variances), (more, others, other_variances) = _parts(first), _parts(second)
    totals = np.maximum((counts + more).sum(axis=1, keepdims=True), 1.0)
    share, gaps = more.sum(axis=1, keepdims=True) / totals, others - centres
    variances = (1.0 - share) * (variances + share * gaps * gaps) + share * other_variances
    return np.hstack(
        [(counts + more) * np.minimum(1.0, _MOST_COUNT / totals), centres + share * gaps, variances]
    )


def _merge_closest(bases: Array) -> Array:
    """One rule fewer in each base: an unused one, or else one of the closest two that lead for one class."""
    each, rules = np.arange(len(bases)), bases.shape[1]
    counts, centres, _ = _parts(bases)
    leads, unused = counts.argmax(axis=2), counts.sum(axis=2) == 0.0
    products = np.einsum("brk,bsk->brs", centres, centres)
    lengths = np.einsum("brr->br", products)
    costs = lengths[:, :, None] + lengths[:, None] - 2.0 * products
    costs[leads[:, :, None] != leads[:, None]] = _LAST_RESORT
    costs[unused[:, :, None] | unused[:, None]] = -1.0
    costs[:, np.tri(rules, dtype=bool)] = np.inf
    kept, gone = np.divmod(costs.reshape(len(bases), rules * rules).argmin(axis=1), rules)
    merged = bases.copy()
    merged[each, kept] = _joined(bases[each, kept], bases[each, gone])
    merged[each, gone] = bases[:, -1]
    return merged[:, :-1]


METHOD = fuzzy_method(FuzzyPairs, Option("rules", 16, "the most rules for each pair of classes", 2, 32))
