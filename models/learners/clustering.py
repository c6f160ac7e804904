"""Distances and clusters of points, which are the rows of a numpy table."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from librt.vecs import vec
from mypy_extensions import i64
from numpy.typing import NDArray

from models.chance import Chance
from models.learners.rows import Rows

Array = NDArray[Any]
ROUNDS = 10


class Clusters(NamedTuple):
    """None is empty. `owners` has each point's cluster; `spreads` are mean distances and `radii` largest."""

    centres: Array
    owners: Array
    counts: Array
    spreads: Array
    radii: Array


def stored(table: Array) -> vec[float]:
    """A copy that a model can hold."""
    return vec[float](np.ascontiguousarray(table, dtype=float).ravel())


def viewed(cells: vec[float] | vec[i64], kind: type = float) -> Array:
    """The same cells, flat and read-only."""
    buffer: Any = cells
    return np.frombuffer(buffer, kind)


def oldest_first(rows: Rows) -> Array:
    """A copy of a ring. Each line has a row's label, its weight and its features."""
    ring = viewed(rows.cells).reshape(rows.capacity, rows.width)
    return ring[(rows.first + np.arange(rows.count)) % rows.capacity]


def squared_distances(points: Array, others: Array) -> Array:
    """A row for each of `points` and a column for each of `others`. Neither may hold NaN."""
    # Measured from one of the points, so that a large offset does not swamp small differences.
    origin = points[0] if len(points) else 0.0
    points, others = points - origin, others - origin
    squares: Array = np.einsum("ij,ij->i", others, others)[None, :]
    if len(points) != 1:
        squares = squares - (2.0 * points) @ others.T
        squares += np.einsum("ij,ij->i", points, points)[:, None]
        np.maximum(squares, 0.0, out=squares)
    return squares


def distances(points: Array, others: Array) -> Array:
    lengths: Array = np.sqrt(squared_distances(points, others))
    return lengths


def k_means(
    points: Array, most: int, chance: Chance, weights: Array | None = None, rounds: int = ROUNDS
) -> Clusters:
    """Lloyd's rounds from a k-means++ start. It needs a point, and weights above 0."""
    weights = np.ones(len(points)) if weights is None else weights
    owners = squared_distances(points, seeds(points, most, chance, weights)).argmin(axis=1)
    clusters = summarise(points, owners, weights)
    for _ in range(rounds - 1):
        owners = squared_distances(points, clusters.centres).argmin(axis=1)
        if np.array_equal(owners, clusters.owners):
            break
        clusters = summarise(points, owners, weights)
    return clusters


def seeds(points: Array, most: int, chance: Chance, weights: Array) -> Array:
    """Up to `most` distinct points, each drawn by its squared distance from those before (k-means++)."""
    chosen, odds, nearest = [], weights, np.full(len(points), np.inf)
    for _ in range(most):
        running = np.cumsum(odds)
        if not running[-1] > 0.0:
            break
        chosen.append(int(np.searchsorted(running, chance.uniform() * running[-1])))
        nearest = np.minimum(nearest, squared_distances(points[chosen[-1:]], points)[0])
        odds = weights * nearest
    return points[chosen]


def summarise(points: Array, owners: Array, weights: Array | None = None) -> Clusters:
    """The clusters of points that share an owner, numbered afresh from 0 in the owners' order."""
    weights = np.ones(len(points)) if weights is None else weights
    _, owners, sizes = np.unique(owners, return_inverse=True, return_counts=True)
    order, starts = np.argsort(owners, kind="stable"), np.cumsum(sizes) - sizes
    counts = np.bincount(owners, weights)
    centres = np.add.reduceat((points * weights[:, None])[order], starts) / counts[:, None]
    gaps = np.linalg.norm(points - centres[owners], axis=1)
    spreads = np.bincount(owners, gaps * weights) / counts
    return Clusters(centres, owners, counts, spreads, np.maximum.reduceat(gaps[order], starts))


def components(joined: Array) -> list[Array]:
    """The nodes of each connected part of a graph, from a square table of which are joined, either way."""
    joined, left, parts = joined | joined.T, np.ones(len(joined), dtype=bool), []
    while left.any():
        part = np.arange(len(joined)) == left.argmax()
        edge = part
        while edge.any():
            edge = joined[edge].any(axis=0) & ~part
            part = part | edge
        left &= ~part
        parts.append(np.flatnonzero(part))
    return parts
