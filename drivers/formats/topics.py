"""What follows from a topic's name. Slow, so the decoder remembers the answers."""

from __future__ import annotations

from typing import Final

from drivers.formats.ecosystems import topics as known
from drivers.formats.ecosystems.dialects import PLAIN
from drivers.formats.options import DecodeOptions, matches_any
from drivers.formats.roles import CHANNEL, role_of

IGNORED: Final = 1
HOLDS_VALUE: Final = 2  # a lone value on it is a channel
ANNOUNCES: Final = 4  # it may say that a device is online or offline
WRAPS_VALUE: Final = 8
NULL_AT_REST: Final = 16


def ignored_because(topic: str, options: DecodeOptions) -> str:
    """What the topic carries in place of readings, or "" if it may carry readings."""
    if matches_any(options.ignore, topic):
        return "listed in the source's ignore"
    if matches_any(options.include, topic):
        return known.READINGS
    return next((what for what, pattern in known.CARRIES if pattern.fullmatch(topic)), known.READINGS)


def about(topic: str, options: DecodeOptions) -> int:
    """The bits above that apply."""
    if why := ignored_because(topic, options):
        return IGNORED | ANNOUNCES * (why == known.AVAILABILITY)
    return (
        HOLDS_VALUE * _holds_value(topic, options)
        | ANNOUNCES * bool(known.STATUS_TOPIC.fullmatch(topic))
        | WRAPS_VALUE * bool(options.format == "auto" and known.WRAPS_VALUE.fullmatch(topic))
        | NULL_AT_REST * bool(known.NULL_AT_REST.fullmatch(topic))
    )


def _holds_value(topic: str, options: DecodeOptions) -> bool:
    name = known.value_name(topic)
    if matches_any(options.include, topic) or matches_any(options.include, name):
        return not matches_any(options.ignore, name)
    if "value" in options.include and known.WRAPS_VALUE.fullmatch(topic):
        return True
    return not known.NOT_VALUE_TOPICS.fullmatch(topic) and role_of(name, PLAIN, options) == CHANNEL
