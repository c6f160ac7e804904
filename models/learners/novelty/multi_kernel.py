"""A design after Siahroudi, Zare Moodi and Beigy (2018), whose own method section was not available.

It keeps a bounded sample of each class. A sphere for each class, under its own mix of kernels, says whether
a row is known. Kernel ridge regression, under a mix that all classes share, says which class it is.
"""

from __future__ import annotations

from dataclasses import replace
from typing import ClassVar

import numpy as np

from models.arrays import floats
from models.chance import Chance
from models.learners.clustering import Array, squared_distances, stored, viewed
from models.learners.method import Method, Option
from models.learners.novelty.boundary import Boundary, typical_spacing
from models.learners.novelty.driver import OPTIONS, NoveltyLearner
from models.learners.novelty.kernel_sphere import (
    TINY,
    fit_sphere,
    from_centre,
    gaussian,
    reach,
    typical,
)
from models.learners.novelty.space import SMALLEST_RADIUS
from models.learners.novelty.table import Table
from models.size import CELL_BYTES

# Squared widths, as shares of the typical squared distance: within a class, and among all points.
SPHERE_WIDTHS = np.array([1 / 64, 1 / 16, 1 / 4, 1.0, 4.0])
_VOTE_WIDTHS = np.array([1 / 64, 1 / 8, 1.0, 8.0])
_SCALINGS = 2  # the frozen one, and one that follows the sample's spread
_SPREAD, _NORM, _REACH = range(3)
_NOTES = 3
_LEAST_MIX, _MOST_MIX, _LEAST_NOISE = 1e-3, 1e3, 1e-5
_SHARPNESS, _STEP = 20.0, 0.3
_HELD = 0.85  # of a class's sample, which has far more than its share of unusual rows
_PROBES = 64
_AGEING = 0.85
_SMALLEST_SPREAD = 0.05
_MOST_TAUGHT = 100  # at once, so that a large chunk is no stall


class MultiKernel(Boundary):
    """The sample is held oldest first, in half precision. `spheres` has a row for each class.

    It works on the arcsinh of values, so that a feature far beyond its first range cannot drown the rest.
    """

    SAVED_AS: ClassVar[str] = "multi-kernel/1"

    def __init__(self, points: int) -> None:
        self.most = points
        self.capacity = self.width = self.classes = self.chunks = 0
        self.sample = bytearray()
        self.labels = bytearray()
        self.ages = bytearray()  # in chunks where the sample failed the point's class
        self.votes = bytearray()
        self.weights = floats(0)  # each point's part in the centre of its class's sphere
        self.scales = floats(0)
        self.mix = floats(_SCALINGS * len(_VOTE_WIDTHS), 0.1)
        self.noise = 0.1
        self.spheres = Table(_NOTES)
        self.spheres.widen(len(SPHERE_WIDTHS))

    def needs(self, width: int, classes: int) -> int:
        fixed = CELL_BYTES * (_SCALINGS * width + classes * (_NOTES + len(SPHERE_WIDTHS)))
        return fixed + 2 * max(classes, 1) * _point_bytes(width, classes)

    def fit(self, budget: int, width: int, classes: int) -> None:
        spare = (budget - self.needs(width, classes)) // _point_bytes(width, classes)
        self.capacity = min(2 * max(classes, 1) + spare, max(self.most, classes))
        if (width, classes) != (self.width, self.classes) or len(self.labels) > self.capacity:
            points, labels = self._held()
            points = np.hstack([points, np.zeros((len(points), width - self.width))])
            self.width, self.classes = width, classes
            if len(labels):
                self._keep(points, labels, np.frombuffer(self.ages, np.uint8))
                self._refit(-1)

    def anchors(self) -> tuple[Array, Array]:
        points, labels = self._held()
        return np.sinh(points), labels

    def confirm(self, candidates: Array, least: int, spacing: float, chance: Chance) -> list[Array]:
        if spacing <= SMALLEST_RADIUS:  # a short chunk has too few rows of a class to measure it
            spacing = typical_spacing(*self.anchors()) or spacing
        return super().confirm(candidates, least, spacing, chance)

    def _held(self) -> tuple[Array, Array]:
        points = np.frombuffer(self.sample, np.float16).reshape(len(self.labels), self.width)
        return points.astype(float), np.frombuffer(self.labels, np.uint8).astype(int)

    def learn(self, points: Array, labels: Array, chance: Chance) -> None:
        points, taught = np.arcsinh(points), np.flatnonzero(np.bincount(labels))
        if len(labels) > _MOST_TAUGHT:
            places = np.cumsum(labels[:, None] == taught, axis=0)[labels[:, None] == taught]
            chosen = np.sort(np.argsort(places, kind="stable")[: max(_MOST_TAUGHT, len(taught))])
            points, labels = points[chosen], labels[chosen]
        old, known = self._held()
        missed = np.zeros(self.classes)
        if len(known):
            missed[labels[known[squared_distances(points, old).argmin(axis=1)] != labels]] = 1.0
        ages = np.frombuffer(self.ages, np.uint8) + missed[known]
        ages = np.concatenate([np.minimum(ages, 255), np.zeros(len(labels))])
        self._keep(np.vstack([old, points]), np.concatenate([known, labels]), ages)
        self.chunks += 1
        self._refit(int(taught[self.chunks % len(taught)]))

    def covers(self, points: Array) -> Array:
        points, weights, spheres = np.arcsinh(points), viewed(self.weights), self.spheres.rows()
        support = np.flatnonzero(weights)
        sample = np.frombuffer(self.sample, np.float16).reshape(len(weights), self.width)[support]
        labels = np.frombuffer(self.labels, np.uint8)[support]
        apart = squared_distances(self._rescaled(points), self._rescaled(sample)) / spheres[labels, _SPREAD]
        kernel = (gaussian(apart[:, :, None], SPHERE_WIDTHS) * spheres[labels, _NOTES:]).sum(axis=2)
        closeness = (kernel * weights[support]) @ (labels[:, None] == np.arange(len(spheres)))
        covered: Array = np.any(from_centre(closeness, spheres[:, _NORM]) <= spheres[:, _REACH], axis=1)
        return covered

    def scores(self, point: Array, classes: int) -> Array:
        sample, labels = self._held()
        sample -= np.arcsinh(point)
        apart = np.square(sample, out=sample) @ viewed(self.scales).reshape(self.width, _SCALINGS)
        kernel = gaussian(apart[:, :, None], _VOTE_WIDTHS).reshape(len(labels), -1) @ viewed(self.mix)
        votes = np.frombuffer(self.votes, np.float32).reshape(len(labels), classes)
        scores: Array = np.maximum(kernel @ votes, 0.0)
        scores[labels[apart[:, 0].argmin()]] += 0.01  # decides where no kernel reaches
        return scores

    def fresh(self) -> Boundary:
        return MultiKernel(self.most)

    def _rescaled(self, points: Array) -> Array:
        scaled: Array = points * np.sqrt(viewed(self.scales)[1::_SCALINGS])
        return scaled

    def _keep(self, points: Array, labels: Array, ages: Array) -> None:
        """Classes share the room equally. Each keeps the points that are least like its newer ones."""
        newer = np.triu(labels[:, None] == labels, 1)
        gaps = np.where(newer, squared_distances(points, points), np.inf).min(axis=1)
        order = np.lexsort((-gaps * _AGEING**ages, labels))
        order = order[gaps[order] > TINY]
        ranks = np.arange(len(order)) - np.searchsorted(labels[order], labels[order])
        kept = np.sort(order[np.argsort(ranks, kind="stable")[: self.capacity]])
        self.sample = bytearray(points[kept].astype(np.float16).tobytes())
        self.labels = bytearray(labels[kept].astype(np.uint8).tobytes())
        self.ages = bytearray(ages[kept].astype(np.uint8).tobytes())

    def _refit(self, tuned: int) -> None:
        points, labels = self._held()
        apart = self._fit_votes(points, labels)
        points = self._rescaled(points)
        spheres, weights = np.zeros((self.classes, _NOTES + len(SPHERE_WIDTHS))), np.zeros(len(labels))
        spheres[: self.spheres.count] = self.spheres.rows()
        spheres[:, _REACH] = -1.0
        for label in np.flatnonzero(np.bincount(labels)).tolist():
            own, row = np.flatnonzero(labels == label), spheres[label]
            among = apart[np.ix_(own, own)]
            row[_SPREAD] = typical(among)
            kernels = gaussian(among[:, :, None], row[_SPREAD] * SPHERE_WIDTHS)
            if label == tuned or not row[_NOTES:].any():
                target = _tightest(kernels, points[own], points[labels != label], row[_SPREAD])
                row[_NOTES:] += (_STEP if row[_NOTES:].any() else 1.0) * (target - row[_NOTES:])
            sphere = fit_sphere(kernels @ row[_NOTES:], held=_HELD)
            weights[own], row[_NORM], row[_REACH] = sphere.weights, sphere.norm, reach(*sphere[1:])
        self.spheres.put(spheres)
        self.weights = stored(weights)

    def _fit_votes(self, points: Array, labels: Array) -> Array:
        """Solve for the votes, after a step in the kernels' weights that makes the labels more likely.

        Returns the squared distances between the rescaled points.
        """
        spreads = np.maximum(points.std(axis=0), _SMALLEST_SPREAD)
        frozen = squared_distances(points, points)
        following = squared_distances(points / spreads, points / spreads)
        units = typical(frozen), typical(following)
        self.scales = stored(np.column_stack([np.full(self.width, 1 / units[0]), spreads**-2 / units[1]]))
        apart = np.stack([frozen / units[0], following / units[1]])
        kernels = gaussian(apart[:, None], _VOTE_WIDTHS[:, None, None]).reshape(len(self.mix), -1)
        mix, identity, targets = viewed(self.mix), np.eye(len(labels)), np.eye(self.classes)[labels]
        inverse = np.linalg.inv((mix @ kernels).reshape(identity.shape) + self.noise * identity)
        votes = inverse @ targets
        # The multiplicative update for the variance components of a Gaussian process.
        used, expected = votes @ votes.T, targets.any(axis=0).sum() * inverse
        gains = np.maximum(kernels @ used.ravel(), 0.0) / np.maximum(kernels @ expected.ravel(), TINY)
        mix = np.clip(mix * np.sqrt(gains), _LEAST_MIX, _MOST_MIX)
        self.mix = stored(mix)
        self.noise = max(self.noise * float(np.sqrt(used.trace() / expected.trace())), _LEAST_NOISE)
        votes = np.linalg.solve((mix @ kernels).reshape(identity.shape) + self.noise * identity, targets)
        self.votes = bytearray(votes.astype(np.float32).tobytes())
        return following / units[1]


def _point_bytes(width: int, classes: int) -> int:
    return 2 * width + 2 + 4 * classes + CELL_BYTES


def _tightest(kernels: Array, own: Array, others: Array, spread: float) -> Array:
    """Weights that favour the kernels whose spheres leave out other classes and the class's empty spaces."""
    evenly = np.outer(np.arange(1, _PROBES + 1), np.sqrt(np.arange(own.shape[1]) * np.pi + 2.0)) % 1.0
    probes = own.min(axis=0) + evenly * np.ptp(own, axis=0)
    apart, losses = squared_distances(np.vstack([probes, others]), own), []
    for number, width in enumerate(SPHERE_WIDTHS):
        weights, norm, radius = fit_sphere(kernels[:, :, number], held=_HELD)
        held = from_centre(gaussian(apart, spread * width) @ weights, norm) <= reach(norm, radius)
        losses.append(held[:_PROBES].mean() + held[_PROBES:].sum() / max(len(others), 1))
    target: Array = np.exp(-_SHARPNESS * np.array(losses))
    return target / float(target.sum())


METHOD = Method(
    lambda schema, given, seed: NoveltyLearner(
        schema, MultiKernel(given["points"]), seed, given["chunk"], given["group"]
    ),
    (
        *[replace(option, default=25) if option.name == "chunk" else option for option in OPTIONS],
        Option(
            "points", 240, "the most rows that it keeps, of all classes; fewer if memory is short", 20, 400
        ),
    ),
)
