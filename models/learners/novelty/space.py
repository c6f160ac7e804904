"""Turns rows into points between which a distance means something."""

from __future__ import annotations

import math
from typing import ClassVar

import numpy as np

from models.arrays import floats, resized
from models.learners.clustering import Array, stored, viewed
from models.learners.schema import CODE_BITS, NOMINAL_VALUES, Schema
from models.model import Model

SMALLEST_RADIUS = 0.01  # repeated rows would otherwise give 0
_FARTHEST = 1e3  # far outside any boundary, yet safe to square and subtract
_NARROWEST = 1e-200


class Space(Model):
    """A number is centred and divided by its range, both frozen at the first chunk that shows them.

    Until a feature has varied, any change in it counts as 1. A missing value is 0. A word takes a dimension
    for each bit of its code. A feature that no chunk has shown is ignored, unless `lossless`: it is then 1.
    """

    SAVED_AS: ClassVar[str] = "novelty-space/1"

    def __init__(self, schema: Schema, lossless: bool) -> None:
        self.schema = schema
        self.lossless = lossless
        self.centres = floats(0)
        self.ranges = floats(0)

    def fit(self) -> None:
        self.centres = resized(self.centres, self.schema.features, math.nan)
        self.ranges = resized(self.ranges, self.schema.features)

    def settle(self, raw: Array) -> None:
        centres, ranges = viewed(self.centres), viewed(self.ranges)
        present = (~np.isnan(raw)).sum(axis=0)
        means = np.nansum(raw, axis=0) / np.where(present, present, np.nan)
        low, high = np.fmin.reduce(raw), np.fmax.reduce(raw)
        centres = np.where(np.isnan(centres), np.clip(means, low, high), centres)
        spans = np.fmax(high, centres) - np.fmin(low, centres)
        self.centres = stored(centres)
        self.ranges = stored(np.where((ranges == 0.0) & (spans > _NARROWEST), spans, ranges))

    def points(self, raw: Array) -> Array:
        centres, ranges = viewed(self.centres), viewed(self.ranges)
        gaps = raw - centres
        points: Array = np.divide(gaps, ranges, out=np.sign(gaps), where=ranges > 0.0)
        if self.lossless:
            points[np.isnan(centres) & ~np.isnan(raw)] = 1.0
        points[np.isnan(points)] = 0.0
        points = np.minimum(np.maximum(points, -_FARTHEST), _FARTHEST)
        return self._with_words(points, raw) if self.schema.nominals else points

    def _with_words(self, points: Array, raw: Array) -> Array:
        nominal = viewed(self.schema.slots, np.int64) >= 0
        used = ~np.isnan(raw) & (self.lossless | ~np.isnan(viewed(self.centres)))
        # 0 is for a missing word, so the last two codes are one.
        codes = np.where(used, np.minimum(raw + 1.0, NOMINAL_VALUES - 1), 0.0)[:, nominal].astype(int)
        repeats = np.where(nominal, int(CODE_BITS), 1)
        points = np.repeat(points, repeats, axis=1)
        bits = codes[:, :, None] >> np.arange(CODE_BITS) & 1
        points[:, np.repeat(nominal, repeats)] = bits.reshape(len(raw), CODE_BITS * codes.shape[1])
        return points
