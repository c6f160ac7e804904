# driftd: compile
"""The straight line that two series follow together."""

from __future__ import annotations

import math
from typing import ClassVar, final

from librt.vecs import vec
from mypy_extensions import i64

from models.model import Model


@final
class Line(Model):
    """Means and covariances of pairs, which fade once there are more than `memory` of them."""

    SAVED_AS: ClassVar[str] = "line/1"

    def __init__(self) -> None:
        self.count = 0.0
        self.x = 0.0
        self.y = 0.0
        self.xx = 0.0
        self.yy = 0.0
        self.xy = 0.0

    def add(self, x: float, y: float, memory: float) -> None:
        dx, dy = x - self.x, y - self.y
        if math.isnan(dx + dy):
            return
        self.count += 1.0
        weight = 1.0 / min(self.count, memory)
        kept = 1.0 - weight
        self.x += weight * dx
        self.y += weight * dy
        self.xx = kept * (self.xx + weight * dx * dx)
        self.yy = kept * (self.yy + weight * dy * dy)
        self.xy = kept * (self.xy + weight * dx * dy)

    def correlation(self) -> float:
        scale = math.sqrt(self.xx) * math.sqrt(self.yy)
        return self.xy / scale if 0.0 < scale < math.inf else 0.0

    def slope(self) -> float:
        """How far x moves for each unit of y. Both are noisy, so least squares would understate it."""
        return math.copysign(math.sqrt(self.xx / self.yy), self.xy) if self.yy > 0.0 else 0.0

    def scatter(self, slope: float) -> float:
        """The deviation of x about a line of this slope."""
        return math.sqrt(max(0.0, self.xx - 2.0 * slope * self.xy + slope * slope * self.yy))


def line_through_changes(xs: vec[float], ys: vec[float], first: i64) -> Line:
    line = Line()
    for index in range(first + 1, len(xs)):
        line.add(xs[index - 1] - xs[index], ys[index - 1] - ys[index], math.inf)
    return line


def line_through(xs: vec[float], ys: vec[float], first: i64) -> Line:
    line = Line()
    for index in range(first, len(xs)):
        line.add(xs[index], ys[index], math.inf)
    return line
