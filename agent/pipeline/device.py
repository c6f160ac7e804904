# driftd: compile
"""Everything that is learned about one device: the unit of admission and of a checkpoint."""

from __future__ import annotations

import math
from typing import ClassVar, final

from agent.base.clock import Clock
from agent.pipeline.timeline import Timeline
from drivers.reading import Reading
from models.model import Model
from models.signals.baseline.rhythm import Rhythm
from models.signals.channel import Channel
from models.signals.modes.modes import Modes


@final
class Device(Model):
    SAVED_AS: ClassVar[str] = "device/1"

    def __init__(self, name: str, source: str, clock: Clock) -> None:
        self.name = name
        self.source = source
        self.timeline = Timeline(clock)
        self.rhythm = Rhythm(clock.elapsed)
        self.disturbed_at = -math.inf  # when one of its channels last did something odd
        self.offline_since = math.inf  # when its availability topic said so
        self.times_offline = 0
        self.merged = False  # its silence is part of its source's `link` incident
        self.periods = 0  # of a few minutes each, over which its channels are compared
        self.period_ends = 0.0
        self.modes = Modes()
        self.channels: dict[str, Channel] = {}

    def last_said(self, values: dict[str, float]) -> bool:
        for name, value in values.items():
            channel = self.channels.get(name)
            if channel is None or channel.latest() != value:
                return False
        return bool(values)

    def screened(self, reading: Reading) -> Reading:
        """Its latest reading, with NaN in place of each value that was invalid."""
        values = reading.values
        if self.disturbed_at == self.timeline.time:
            for name, channel in self.channels.items():
                if channel.invalid.rejected_last() and name in values:
                    values = values | {name: math.nan}
        if values is reading.values:
            return reading
        return Reading(reading.device, values, reading.time, reading.texts)

    def excuse(self, now: float) -> None:
        self.rhythm.excuse(now)
        self.excuse_channels(now)

    def excuse_channels(self, now: float) -> None:
        for channel in self.channels.values():
            channel.rhythm.excuse(now)
