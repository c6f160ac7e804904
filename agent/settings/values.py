"""Readers for the kinds of value that a setting can have. Each says what would have worked."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, time, timedelta
from fnmatch import fnmatchcase, translate
from typing import TypeVar

from models.units import DAY, HOUR, MINUTE

T = TypeVar("T")
Reader = Callable[[object], T]

_SIZE_UNITS = {"": 1, "b": 1, "kb": 10**3, "mb": 10**6, "gb": 10**9, "kib": 2**10, "mib": 2**20, "gib": 2**30}
_SIZE_UNITS |= {"k": 2**10, "m": 2**20, "g": 2**30}
_TIME_UNITS = {
    name: seconds
    for names, seconds in (
        (("", "s", "sec", "second", "seconds"), 1.0),
        (("m", "min", "minute", "minutes"), MINUTE),
        (("h", "hour", "hours"), HOUR),
        (("d", "day", "days"), DAY),
        (("w", "week", "weeks"), 7 * DAY),
    )
    for name in names
}


class ExpectedError(ValueError):
    """Its text completes the sentence "expected ..."."""


@dataclass(frozen=True)
class Glob:
    """`*` matches anything, slashes included, and `?` any one character. The rest is literal."""

    pattern: str

    @property
    def _escaped(self) -> str:
        return self.pattern.replace("[", "[[]")

    @property
    def regex(self) -> str:
        return translate(self._escaped)

    def matches(self, path: str) -> bool:
        return fnmatchcase(path, self._escaped)


def text(value: object) -> str:
    if not isinstance(value, str) or not value:
        raise ExpectedError("some text in quotes")
    if hidden := [c for c in value if not c.isprintable()]:
        raise ExpectedError(f"text without the invisible character U+{ord(hidden[0]):04X}")
    return value


def glob(value: object) -> Glob:
    pattern = text(value)
    if (meant := _with_stars(pattern)) != pattern:
        raise ExpectedError(f'a glob such as "{meant}", with * in place of MQTT\'s + and #')
    return Glob(pattern)


def device_name(value: object) -> str:
    name = text(value)
    if _with_stars(name) != name:
        raise ExpectedError("one device's full name, as `driftd status` shows it, without MQTT's + or #")
    return name


def _with_stars(path: str) -> str:
    """Only a whole level is an MQTT wildcard: `Na+` and `pump#2` are names."""
    return "/".join("*" if level in ("+", "#") else level for level in path.split("/"))


def flag(value: object) -> bool:
    if not isinstance(value, bool):
        raise ExpectedError("true or false, with no quotes")
    return value


def whole(low: int, high: int) -> Reader[int]:
    def read(value: object) -> int:
        if isinstance(value, bool) or not isinstance(value, int) or not low <= value <= high:
            raise ExpectedError(f"a whole number from {low} to {high}, with no quotes")
        return value

    return read


def factor(value: object) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float) or not 1e-18 <= abs(value) <= 1e18:
        raise ExpectedError("a number other than 0, such as 0.001")
    return float(value)


def one_of(choices: Collection[str]) -> Reader[str]:
    def read(value: object) -> str:
        if str(value).lower() not in choices:
            raise ExpectedError("one of " + ", ".join(f'"{choice}"' for choice in choices))
        return str(value).lower()

    return read


def list_of(read_item: Reader[T]) -> Reader[tuple[T, ...]]:
    """A lone value stands for a list of one."""
    return lambda value: tuple(map(read_item, value if isinstance(value, list) else [value]))


def span(value: object) -> tuple[float, float]:
    if isinstance(value, list) and len(value) == 2 and all(type(end) in (int, float) for end in value):
        low, high = map(float, value)
        if low < high:
            return low, high
    raise ExpectedError("two numbers, the lower first, such as [-25, -15] or [-inf, 80]")


def _quantity(value: object, units: Collection[str]) -> tuple[float, str] | None:
    match = re.fullmatch(r"(\d{1,15}(?:\.\d+)?)\s*([a-z]*)", str(value).strip().lower())
    return (float(match[1]), match[2]) if match and match[2] in units and float(match[1]) > 0 else None


def byte_size(value: object) -> int:
    if quantity := _quantity(value, _SIZE_UNITS):
        return math.ceil(quantity[0] * _SIZE_UNITS[quantity[1]])
    raise ExpectedError('a size such as "16 MiB" or "256 KiB"')


def time_span(value: object) -> float:
    if quantity := _quantity(value, _TIME_UNITS):
        return quantity[0] * _TIME_UNITS[quantity[1]]
    raise ExpectedError('a length of time such as "90 s", "10 min", "6 h" or "2 days"')


@dataclass(frozen=True)
class Moment:
    """A time that a person typed: how long ago, a time of day, or a date and time."""

    ago: float = 0.0
    of_day: time | None = None
    exactly: float | None = None

    def at(self, now: float) -> float:
        if self.of_day is not None:
            today = datetime.combine(datetime.fromtimestamp(now), self.of_day)
            return (today if today.timestamp() <= now else today - timedelta(days=1)).timestamp()
        return now - self.ago if self.exactly is None else self.exactly


def moment(value: object) -> Moment:
    written = str(value).strip()
    with suppress(ValueError):
        if written.lower() == "now":
            return Moment()
        if re.fullmatch(r"\d\d?:\d\d(:\d\d)?", written):
            return Moment(of_day=time.fromisoformat(written if written[2] == ":" else f"0{written}"))
        if "-" in written[1:]:
            return Moment(exactly=datetime.fromisoformat(written).timestamp())
        seconds = time_span(written.removesuffix("ago"))
        return Moment(exactly=seconds) if seconds > 1e9 else Moment(ago=seconds)
    raise ExpectedError('a time such as "14:30" or "2026-03-14 14:30", or how long ago, such as "10m"')
