"""Decides what a field is for. Slow, so callers remember the answers."""

from __future__ import annotations

import re
from typing import Final

from drivers.formats.ecosystems import any_of
from drivers.formats.ecosystems.dialects import Dialect
from drivers.formats.ecosystems.names import STAMP_FIELDS, is_channel
from drivers.formats.options import DecodeOptions, matches_any
from drivers.formats.stamps import TIME_NAMES

CHANNEL: Final = 0
DROPPED: Final = 1
STAMP: Final = 2
SPARE_STAMP: Final = 3  # used if there is no better one
STAMP_OR_CHANNEL: Final = 4  # a nested `time` may be a duration
IDENTITY: Final = 5  # plus the place of that part in the device's name


def role_of(name: str, dialect: Dialect, options: DecodeOptions) -> int:
    if name == options.time_field:
        return STAMP
    if options.identity is None:
        for place, pattern in enumerate(dialect.identity):
            if re.fullmatch(pattern, name, re.IGNORECASE):
                return IDENTITY + place
    elif name in options.identity:
        return IDENTITY + options.identity.index(name)
    if matches_any(options.ignore, name):
        return DROPPED
    if matches_any(options.include, name):
        return CHANNEL
    role = _recognised(name, dialect)
    if role in (CHANNEL, STAMP_OR_CHANNEL):
        return DROPPED if options.include else CHANNEL if options.time_field else role
    return DROPPED if options.time_field else role


def _recognised(name: str, dialect: Dialect) -> int:
    if dialect.time and re.fullmatch(dialect.time, name):
        return STAMP
    if dialect.only and not any_of(dialect.only).fullmatch(name):
        return DROPPED
    if dialect.drop and any_of(dialect.drop).fullmatch(name):
        return DROPPED
    last = name.rpartition(".")[2].lower()
    if last in TIME_NAMES and last == name.lower():
        return STAMP
    if last == "time":
        return STAMP_OR_CHANNEL
    if last in TIME_NAMES or STAMP_FIELDS.fullmatch(last):
        return SPARE_STAMP
    return CHANNEL if is_channel(name) else DROPPED
