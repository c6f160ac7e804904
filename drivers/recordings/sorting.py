# driftd: compile
"""Puts rows in time order on disk. A merge sort, since SQLite is slower than the whole pipeline."""

from __future__ import annotations

from collections.abc import Iterator
from heapq import merge
from typing import Final

from drivers.recordings.rows import Row
from drivers.recordings.spool import Spool

_BATCH_BYTES: Final = 4 * 1024 * 1024  # sorted in memory
_MOST_RUNS: Final = 128  # merged at once, holding a block of each
_CELL_BYTES: Final = 64  # beside its characters


def in_time_order(rows: Iterator[Row], spool: Spool, batch_bytes: int = _BATCH_BYTES) -> Iterator[Row]:
    block_bytes = batch_bytes // _MOST_RUNS
    runs: list[Iterator[Row]] = []
    while batch := _take(rows, batch_bytes):
        batch.sort()
        runs.append(_spooled(iter(batch), spool, block_bytes))
        batch.clear()
    while len(runs) > _MOST_RUNS:
        count = min(_MOST_RUNS, len(runs) - _MOST_RUNS + 1)
        runs = [*runs[count:], _spooled(iter(merge(*runs[:count])), spool, block_bytes)]
    return iter(merge(*runs))


def _spooled(rows: Iterator[Row], spool: Spool, block_bytes: int) -> Iterator[Row]:
    start = spool.end
    while block := _take(rows, block_bytes):
        spool.add(block)
    return spool.items(start, spool.end)


def _take(rows: Iterator[Row], most_bytes: int) -> list[Row]:
    taken: list[Row] = []
    size = 0
    for row in rows:
        taken.append(row)
        size += 3 * _CELL_BYTES
        for cell in row[2]:
            size += _CELL_BYTES + len(cell)
        if size >= most_bytes:
            break
    return taken
