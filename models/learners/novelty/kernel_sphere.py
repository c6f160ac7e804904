"""The smallest ball around some points in a kernel's feature space (Tax and Duin, 2004), roughly fitted."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from models.learners.clustering import Array

STEPS = 32  # of a fit, and so the most support points that a sphere can have
HELD = 0.98  # the share of its points that a sphere holds
_FAINTEST = 1e-3  # of the kernel at a sphere's edge; at 0 the sphere would hold everything
TINY = 1e-6
NARROWEST = 0.01  # a squared width; repeated rows would otherwise give 0


class Sphere(NamedTuple):
    """Its centre is the points' sum by `weights`, of squared length `norm`. `radius` is squared too."""

    weights: Array
    norm: float
    radius: float


def gaussian(distances: Array, width: Array | float) -> Array:
    """Distances and width are both squared. The floor avoids slow denormal numbers."""
    values: Array = distances * (-0.5 / width)
    np.exp(np.maximum(values, -60.0, out=values), out=values)
    return values


def typical(distances: Array) -> float:
    """The median of the squared distances between points that differ."""
    apart = distances[distances > TINY]
    middle = len(apart) // 2
    return max(float(np.partition(apart, middle)[middle]), NARROWEST) if len(apart) else NARROWEST


def from_centre(closeness: Any, norm: Any) -> Any:
    """The squared distance from a centre, given the weighted sum of the kernel over its support points."""
    return 1.0 - 2.0 * closeness + norm


def reach(norm: Any, radius: Any) -> Any:
    """The squared distance up to which a point is near. No point is farther than 1 + norm."""
    return radius + np.minimum(radius / 4.0, (1.0 + norm - radius) / 2.0)


def fit_sphere(kernel: Array, steps: int = STEPS, held: float = HELD) -> Sphere:
    """Step towards the farthest point, again and again (Bădoiu and Clarkson, 2003), ignoring strays."""
    order = np.argsort(-kernel.sum(axis=1), kind="stable")
    core = order[: len(order) - int((1.0 - held) * len(order))]
    among = kernel[np.ix_(core, core)]
    weights, closeness, farthest = np.zeros(len(kernel)), np.zeros(len(core)), 0
    for _ in range(steps):
        weights[core[farthest]] += 1.0 / steps
        closeness += among[farthest]
        farthest = int(closeness.argmin())
    closeness = kernel @ weights
    norm = float(weights @ closeness)
    # A support point is close to itself, as no new point will be, so it is measured against the others.
    others = (closeness - weights) / np.maximum(1.0 - weights, TINY) if len(kernel) > 1 else closeness
    distances = np.sort(from_centre(others, norm))
    largest = 1.0 + norm - 2.0 * _FAINTEST
    return Sphere(weights, norm, min(max(float(distances[len(core) - 1]), TINY), largest))
