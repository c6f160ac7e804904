"""What a channel has learned so far, in the terms that `status` and reports show."""

from __future__ import annotations

from models.signals.anomalies.displacement import Displacement
from models.signals.anomalies.records import Records
from models.signals.baseline.profile import WARM_READINGS, WARM_SECONDS
from models.signals.channel import Channel


def expected_range(channel: Channel) -> tuple[float, float] | None:
    """For a counter it is a range of hourly rates. A direction has none."""
    if not channel.profile.warm or channel.nature.angle:
        return None
    levels, values = channel.detector(Displacement).runaway, channel.detector(Records).values
    return min(levels.low, values.low), max(levels.high, values.high)


def warm_up(channel: Channel) -> float:
    """From 0 to 1. It stays at 0 for a switch or a setting, which has no range to learn."""
    return min(channel.profile.count / WARM_READINGS, channel.profile.age / WARM_SECONDS, 1.0)
