# driftd: compile
"""Several small numbers in each cell of an array, for what every channel keeps hundreds of."""

from __future__ import annotations

import math
from typing import Final

from librt.vecs import vec
from mypy_extensions import i64

_LARGEST_LOG: Final = 88.0  # 1e38
_STEPS: Final = 12_000_000.0  # to each unit of a logarithm
_ZERO: Final = 1 << 31


def lane(cells: vec[i64], index: i64, bits: i64) -> i64:
    """The unsigned number at an index, with the cells divided into lanes of 8, 16 or 32 bits."""
    at = index * bits
    return cells[at >> 6] >> (at & 63) & ((i64(1) << bits) - 1)


def set_lane(cells: vec[i64], index: i64, bits: i64, value: i64) -> None:
    at, size = index * bits, i64(1) << bits
    cell, shift = cells[at >> 6], at & 63
    if shift + bits < 64:
        cells[at >> 6] = cell & ~((size - 1) << shift) | value << shift
    else:  # the top lane carries the cell's sign
        signed = value - size if 2 * value >= size else value
        cells[at >> 6] = cell & ((i64(1) << shift) - 1) | signed * (i64(1) << shift)


def narrow(cells: vec[i64], index: i64) -> float:
    """A number kept in 32 bits as its logarithm: seven digits, from 1e-38 to 1e38. NaN until it is set."""
    code = lane(cells, index, 32)
    if code == 0 or code == _ZERO:
        return 0.0 if code else math.nan
    steps = float(code - _ZERO)
    return math.copysign(math.exp(abs(steps) / _STEPS - _LARGEST_LOG), steps)


def set_narrow(cells: vec[i64], index: i64, x: float) -> None:
    code: i64 = 0 if math.isnan(x) else _ZERO
    if abs(x) > 0.0:
        log = max(-_LARGEST_LOG, min(math.log(abs(x)), _LARGEST_LOG))
        code += i64(int(math.copysign((log + _LARGEST_LOG) * _STEPS + 0.5, x)))
    set_lane(cells, index, 32, code)
