# driftd: compile
"""A small random generator that is saved with its model and draws the same on every platform."""

from __future__ import annotations

import math
from typing import ClassVar, Final, final

from mypy_extensions import i64

from models.digest import blake2b
from models.model import Model

MAX_CHOICES: Final = 1 << 31
MAX_RATE: Final = 10_000.0

# _MULTIPLIER * 2**32 - 1 is a safe prime, so the period is about 2**62, and no step overflows an i64.
_MULTIPLIER: Final = 2083801278
_LOW_BITS: Final = 0xFFFFFFFF
_UNIT: Final = 1.0 / 4294967296.0
_RATE_AT_ONCE: Final = 32.0
_TABLED_RATES: Final = 8
_TABLE_BITS: Final = 10
_UNDECIDED: Final = 255


def _share(bits: i64) -> float:
    return (float(bits) + 0.5) * _UNIT


def _poisson_quantile(rate: float, share: float) -> i64:
    term = math.exp(-rate)
    count: i64 = 0
    divisor = 0.0
    while share > term:
        share -= term
        count += 1
        divisor += 1.0
        term *= rate / divisor
    return count


def _poisson_table() -> bytes:
    """For each small whole rate, the count that a draw's top bits decide on their own, as most do."""
    table: list[int] = []
    cell = 1 << (32 - _TABLE_BITS)
    for rate in range(_TABLED_RATES + 1):
        for first in range(0, 1 << 32, cell):
            count = _poisson_quantile(float(rate), _share(first))
            decided = count == _poisson_quantile(float(rate), _share(first + cell - 1))
            table.append(count if decided else _UNDECIDED)
    return bytes(table)


_POISSON_TABLE: Final = _poisson_table()


@final
class Chance(Model):
    """Marsaglia's multiply-with-carry generator. Not for secrets."""

    SAVED_AS: ClassVar[str] = "chance/1"

    def __init__(self, seed: int) -> None:
        # Hashed, so that neighbouring seeds give unrelated streams. A state of 0 would stay 0.
        self.state: i64 = 1 + int.from_bytes(blake2b(str(seed).encode(), digest_size=7).digest(), "little")

    def bits(self) -> i64:
        """32 random bits."""
        state = self.state
        state = _MULTIPLIER * (state & _LOW_BITS) + (state >> 32)
        self.state = state
        return (state ^ (state >> 32)) & _LOW_BITS

    def uniform(self) -> float:
        """Strictly between 0 and 1, in steps of 2**-32."""
        return _share(self.bits())

    def below(self, n: i64) -> i64:
        """One of 0 to n - 1, each equally likely."""
        if n < 1 or n > MAX_CHOICES:
            raise ValueError(f"the number of choices must be from 1 to {MAX_CHOICES}, not {n}")
        while True:
            # Lemire's method: scale, and reject the few draws that would favour some results.
            scaled = self.bits() * n
            rest = scaled & _LOW_BITS
            if rest >= n or rest >= (_LOW_BITS + 1) % n:
                return scaled >> 32

    def poisson(self, rate: float) -> i64:
        """A Poisson count. Whole rates up to 8 are looked up; others take time in proportion to the rate."""
        if not 0.0 <= rate <= MAX_RATE:
            raise ValueError(f"a rate must be from 0 to {MAX_RATE}, not {rate}")
        bits = self.bits()
        whole: i64 = int(rate)
        if whole <= _TABLED_RATES and float(whole) == rate:
            tabled: i64 = _POISSON_TABLE[(whole << _TABLE_BITS) + (bits >> (32 - _TABLE_BITS))]
            if tabled != _UNDECIDED:
                return tabled
        count: i64 = 0
        while rate > _RATE_AT_ONCE:  # counts add, and exp(-rate) would underflow
            count += _poisson_quantile(_RATE_AT_ONCE, self.uniform())
            rate -= _RATE_AT_ONCE
        return count + _poisson_quantile(rate, _share(bits))
