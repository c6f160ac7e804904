"""What the `query` request can ask."""

from __future__ import annotations

import math
from dataclasses import dataclass

from agent.settings.tables import setting
from agent.settings.values import ExpectedError, list_of, one_of, time_span
from models.synopses.tilted import DAYS, HOURS, MINUTES
from models.units import HOUR

ASKS = ("stats", "averages", "history", "count", "sample", "topic", "value", "word", "correlation")
LEVELS = {"minute": MINUTES, "hour": HOURS, "day": DAYS}
LONGEST_NAME = 1024
MOST_QUANTILES = 101


def _name(value: object) -> str:
    if not isinstance(value, str) or not 0 < len(value) <= LONGEST_NAME:
        raise ExpectedError(f"text of 1 to {LONGEST_NAME} characters")
    return value


def _number(value: object) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float) or not math.isfinite(value):
        raise ExpectedError("a number")
    return float(value)


def _shares(value: object) -> tuple[float, ...]:
    shares = list_of(_number)(value)
    if len(shares) > MOST_QUANTILES or not all(0.0 <= share <= 1.0 for share in shares):
        raise ExpectedError(f"up to {MOST_QUANTILES} numbers from 0 to 1")
    return shares


@dataclass(frozen=True, kw_only=True)
class Question:
    ask: str = setting(one_of(ASKS), "stats")
    name: str = setting(_name)
    quantiles: tuple[float, ...] = setting(_shares, (0.05, 0.25, 0.5, 0.75, 0.95))
    by: str | None = setting(one_of(LEVELS), None)
    window: float = setting(time_span, HOUR)
    value: float | None = setting(_number, None)
    word: str | None = setting(_name, None)
    other: str | None = setting(_name, None)
