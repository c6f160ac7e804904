# driftd: compile
"""Arithmetic on arrays of numbers. A table is a list of lines of equal width."""

from __future__ import annotations

import math

from librt.vecs import vec
from mypy_extensions import i64

from models.arrays import floats, resized


def dot(line: vec[float], x: vec[float]) -> float:
    total = 0.0
    for index in range(len(x)):
        total += line[index] * x[index]
    return total


def add_scaled(line: vec[float], x: vec[float], scale: float) -> None:
    for index in range(len(x)):
        line[index] += scale * x[index]


def copy_into(line: vec[float], x: vec[float]) -> None:
    for index in range(len(x)):
        line[index] = x[index]


def reshaped(table: list[vec[float]], lines: i64, width: i64) -> list[vec[float]]:
    """A copy with more or fewer lines and columns, and no spare capacity. New cells are 0."""
    return [resized(table[line], width) if line < len(table) else floats(width) for line in range(lines)][:]


def softmax(scores: vec[float]) -> None:
    top, total = -math.inf, 0.0
    for label in range(len(scores)):
        top = max(top, scores[label])
    for label in range(len(scores)):
        scores[label] = math.exp(max(scores[label] - top, -50.0))
        total += scores[label]
    for label in range(len(scores)):
        scores[label] /= total
