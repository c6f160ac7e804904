# driftd: compile
"""Timestamps, as epoch seconds."""

from __future__ import annotations

from datetime import datetime
from typing import Final

# In lower case, the most specific first.
TIME_NAMES: Final = ("timestamp", "datetime", "date_time", "time", "ts", "epoch", "unixtime")

_EARLIEST: Final = 946_684_800.0  # 2000: smaller numbers are uptimes, or clocks that were never set
_LATEST: Final = 4_102_444_800.0  # 2100


def epoch_time(number: float) -> float | None:
    """Seconds, milliseconds, microseconds or nanoseconds: only one of them can fall in this century."""
    for _ in range(4):
        if _EARLIEST <= number < _LATEST:
            return number
        number /= 1000.0
    return None


def unambiguous_time(text: str) -> float | None:
    """An ISO 8601 time with a zone, in this century."""
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        return None
    if moment.tzinfo is None:
        return None
    time = moment.timestamp()
    return time if _EARLIEST <= time < _LATEST else None
