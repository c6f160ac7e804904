"""What follows from a topic's name. Slow, so the decoder remembers the answers."""

from __future__ import annotations

from drivers.formats import ecosystems
from drivers.formats.options import DecodeOptions, matches_any
from drivers.formats.roles import CHANNEL, role_of

AVAILABILITY = "availability"


def ignored_because(topic: str, options: DecodeOptions) -> str:
    """What the topic carries in place of readings, or "" if it may carry readings."""
    if matches_any(options.ignore, topic):
        return "listed in the source's ignore"
    if matches_any(options.include, topic):
        return ""
    if ecosystems.AVAILABILITY_TOPIC.fullmatch(topic):
        return AVAILABILITY
    return next((why for why, pattern in ecosystems.IGNORED_TOPICS.items() if pattern.fullmatch(topic)), "")


def may_announce(topic: str, why_ignored: str) -> bool:
    """Whether the topic may say that a device is online or offline."""
    return why_ignored == AVAILABILITY or (not why_ignored and bool(ecosystems.STATUS_TOPIC.fullmatch(topic)))


def speaks_for(topic: str) -> str:
    """The device that such a topic is about."""
    match = ecosystems.AVAILABILITY_TOPIC.fullmatch(topic) or ecosystems.STATUS_TOPIC.fullmatch(topic)
    return match[1] if match else ""


def holds_value(topic: str, options: DecodeOptions) -> bool:
    """Whether a lone value on this topic is a channel."""
    name = ecosystems.value_name(topic)
    if matches_any(options.include, topic) or matches_any(options.include, name):
        return not matches_any(options.ignore, name)
    return not ecosystems.NOT_VALUE_TOPICS.fullmatch(topic) and (
        role_of(name, ecosystems.PLAIN, options) == CHANNEL
    )
