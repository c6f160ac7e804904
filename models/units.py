# driftd: compile
"""Spans of time in seconds, and how they and other numbers are written for a person."""

from typing import Final

MINUTE: Final = 60.0
HOUR: Final = 3600.0
DAY: Final = 86400.0
DIGITS: Final = 5


def number(x: float, digits: int = DIGITS) -> str:
    return f"{x:.0f}" if 10**digits <= abs(x) < 1e15 else format(x, f".{digits}g")


def duration(seconds: float) -> str:
    for unit, name in ((DAY, "days"), (HOUR, "h"), (MINUTE, "min")):
        if seconds >= 2 * unit:
            return f"{seconds / unit:.0f} {name}"
    return f"{seconds:.0f} s" if seconds >= 10 else f"{seconds:.2g} s"
