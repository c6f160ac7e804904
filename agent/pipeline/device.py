# driftd: compile
"""Everything that is learned about one device: the unit of admission and of a checkpoint."""

from __future__ import annotations

import math
from typing import ClassVar, Final, final

from agent.base.clock import Clock
from agent.pipeline.timeline import Timeline
from drivers.reading import Reading
from models.model import Model
from models.signals.baseline.rhythm import Rhythm
from models.signals.channel import Channel
from models.signals.condition import Attention
from models.signals.device_catalogue import DEVICE_DETECTORS
from models.signals.device_detector import DeviceDetector
from models.signals.modes.detector import ModeDetector
from models.signals.sample import Sample
from models.units import DAY

MOST_LATECOMERS: Final = 32  # with more new fields than this, it is making them up as it goes


@final
class Device(Model):
    """Its rhythms run on `now`, which counts only the seconds in which it could have been heard."""

    SAVED_AS: ClassVar[str] = "device/2"
    UNSAVED: ClassVar[tuple[str, ...]] = ("attention", "counted_at")

    def __init__(self, name: str, source: str, clock: Clock) -> None:
        self.name = name
        self.source = source
        self.alias_of = ""  # the id that it last sent under, if that is not its name
        self.attention = Attention()
        self.timeline = Timeline(clock)
        self.listened: float = clock.elapsed
        self.counted_at: float = clock.elapsed  # when `listened` was right; infinite while it cannot be heard
        self.rhythm = Rhythm(clock.elapsed)
        self.disturbed_at = -math.inf  # when one of its channels last did something odd
        self.offline_since = math.inf  # when its availability topic said so
        self.offline_depth = 0  # the length of the longest prefix that has said so
        self.times_offline = 0
        self.repeated_at = -math.inf  # when its last message last came again
        self.republished_at = -math.inf  # the same, in a bridge's burst
        self.outage = ""  # the name of the outage that its silence is part of
        self.witnesses = 0  # how many showed that outage, if it was one of them
        self.presumed = 0  # and how many more were taken to be lost with them
        self.latecomers = 0
        self.channels: dict[str, Channel] = {}
        self.detectors: tuple[DeviceDetector, ...] = tuple([kind() for kind in DEVICE_DETECTORS])

    def resume(self) -> None:
        """After a restore. Its waits go on from where they were, once its source is up."""
        self.attention, self.counted_at = Attention(), math.inf
        saved = {type(each): each for each in self.detectors}
        self.detectors = tuple([saved[kind] if kind in saved else kind() for kind in DEVICE_DETECTORS])
        for channel in self.channels.values():
            channel.resume()

    def own_id(self) -> str:
        return self.alias_of or self.name

    def now(self, elapsed: float) -> float:
        return self.listened + max(elapsed - self.counted_at, 0.0)

    def quiet(self, elapsed: float) -> float:
        return self.now(elapsed) - self.rhythm.last

    def time(self, elapsed: float) -> float:
        """The present, on its timeline."""
        return self.timeline.time + self.quiet(elapsed)

    def listen(self, elapsed: float, audible: bool) -> None:
        self.listened, self.counted_at = self.now(elapsed), elapsed if audible else math.inf

    def audible(self) -> bool:
        return self.counted_at < math.inf

    def share_life_of(self, other: Device, elapsed: float) -> None:
        """The other was this device under another id, so this one has been quiet for no longer than it."""
        seconds = self.quiet(elapsed) - other.quiet(elapsed)
        if seconds > 0.0:
            self.offline_since, self.outage, self.witnesses = math.inf, "", 0
            for rhythm in [self.rhythm] + [channel.rhythm for channel in self.channels.values()]:
                rhythm.pause(seconds, self.now(elapsed))
            self.rhythm.excuse(-math.inf)

    def modes(self) -> ModeDetector:
        for each in self.detectors:
            if isinstance(each, ModeDetector):
                return each
        raise LookupError("modes are not in the catalogue")

    def observe(self, sample: Sample) -> bool:
        stirred = False
        for detector in self.detectors:
            stirred = detector.observe(sample, self.channels) or stirred
        return stirred

    def state(self, sample: Sample) -> None:
        for detector in self.detectors:
            said = len(sample.conditions)
            detector.state(sample, self.channels)
            for condition in sample.conditions[said:]:
                condition.detector = detector

    def channels_changed(self) -> None:
        for detector in self.detectors:
            detector.follow(self.channels)

    def restart_detectors(self) -> None:
        self.detectors = tuple([kind() for kind in DEVICE_DETECTORS])

    def is_disabled(self, kind: str) -> bool:
        return all(kind in channel.rules.disabled for channel in self.channels.values())

    def is_insisted(self) -> bool:
        return any(channel.rules.insisted for channel in self.channels.values())

    def is_passing(self, channel: Channel) -> bool:
        """Whether the channel is one of its ever-new fields, and so not expected to last."""
        new = channel.latecomer and channel.rhythm.span < DAY and not channel.rules.insisted
        return new and self.latecomers > MOST_LATECOMERS

    def screened(self, reading: Reading) -> Reading:
        """Its latest reading, with NaN in place of each value that was invalid."""
        values = reading.values
        if self.disturbed_at == self.timeline.time:
            for name, channel in self.channels.items():
                if channel.rejected and name in values:
                    values = values | {name: math.nan}
        if values is reading.values:
            return reading
        return Reading(reading.device, values, reading.time, reading.texts)
