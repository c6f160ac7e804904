"""A partly labelled chunk of rows as points to cluster."""

from __future__ import annotations

from typing import Final, NamedTuple

import numpy as np

from models.learners.clustering import Array, oldest_first
from models.learners.method import Option
from models.learners.rows import Rows, rows_that_fit

SMALLEST: Final = 20
_MOST_WORK: Final = 1_000_000  # rows times features times clusters: one row waits for all the clustering
_FLAT: Final = 1e-9


class Chunk(NamedTuple):
    """`points` are (values - `means`) * `scales`. Text, constants and missing values are 0 in them."""

    points: Array
    labels: Array
    means: Array
    scales: Array


def chunk_option(default: int) -> Option:
    return Option("chunk", default, "rows clustered together; fewer if memory or time is short", 20, 100_000)


def chunk_size(wanted: int, budget: int, features: int, clusters: int) -> int:
    affordable = min(rows_that_fit(budget, features), _MOST_WORK // max(1, features * clusters))
    return max(SMALLEST, min(wanted, affordable))


def standardised(rows: Rows) -> Chunk:
    schema = rows.cursor.schema
    cells = oldest_first(rows)
    values = cells[:, 2:]
    known = ~np.isnan(values) & (np.array(list(schema.slots)) < 0)
    counts = np.maximum(known.sum(axis=0), 1)
    means = np.where(known, values, 0.0).sum(axis=0) / counts
    gaps = np.where(known, values - means, 0.0)
    deviations = np.sqrt((gaps * gaps).sum(axis=0) / counts)
    varies = deviations > _FLAT * (np.abs(means) + _FLAT)
    scales = np.divide(1.0, deviations, out=np.zeros_like(deviations), where=varies)
    return Chunk(gaps * scales, cells[:, 0].astype(int), means, scales)


def label_counts(owners: Array, labels: Array, clusters: int, classes: int) -> Array:
    """A row for each cluster and a column for each class."""
    known = labels >= 0
    cells = np.bincount(owners[known] * classes + labels[known], minlength=clusters * classes)
    return cells.reshape(clusters, classes)
