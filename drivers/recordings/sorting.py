"""Puts rows in time order on disk. A merge sort, since SQLite is slower than the whole pipeline."""

import math
from collections.abc import Iterator
from heapq import merge
from itertools import chain
from operator import itemgetter

from drivers.recordings.rows import Row, take
from drivers.recordings.spool import Spool

_BATCH_BYTES = 4 * 1024 * 1024  # sorted in memory
_MOST_RUNS = 128  # merged at once, holding a block of each
_time = itemgetter(0)


def in_time_order(
    rows: Iterator[Row], newest_first: bool, spool: Spool, batch_bytes: int = _BATCH_BYTES
) -> Iterator[Row]:
    """Rows of the same time keep their order, or reverse it in a file that runs newest first."""
    block_bytes = batch_bytes // _MOST_RUNS
    batches: list[tuple[float, float, Iterator[Row]]] = []
    while batch := take(rows, batch_bytes):
        if newest_first:
            batch.reverse()
        batch.sort(key=_time)
        batches.append((batch[0][0], batch[-1][0], _spooled(iter(batch), spool, block_bytes)))
        batch.clear()
    if newest_first:
        batches.reverse()
    runs = _runs(batches)
    while len(runs) > _MOST_RUNS:
        groups = [runs[at : at + _MOST_RUNS] for at in range(0, len(runs), _MOST_RUNS)]
        runs = [_spooled(iter(merge(*group, key=_time)), spool, block_bytes) for group in groups]
    return iter(merge(*runs, key=_time))


def _runs(batches: list[tuple[float, float, Iterator[Row]]]) -> list[Iterator[Row]]:
    """Batches that follow one another need no merging."""
    runs: list[list[Iterator[Row]]] = []
    reached = math.inf
    for first, last, rows in batches:
        if first < reached:
            runs.append([])
        runs[-1].append(rows)
        reached = last
    return [chain.from_iterable(run) for run in runs]


def _spooled(rows: Iterator[Row], spool: Spool, block_bytes: int) -> Iterator[Row]:
    start = spool.end
    while block := take(rows, block_bytes):
        spool.add(block)
    return spool.items(start, spool.end)
