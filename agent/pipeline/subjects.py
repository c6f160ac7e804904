"""Shows channels, devices and sources to the policy, and carries out what it decides about them."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable

from agent.base.clock import Clock
from agent.incidents.policy import Policy
from agent.incidents.subject import CHANNEL, DEVICE, SOURCE, Place, Subject
from agent.pipeline.device import Device
from agent.pipeline.patience import silence
from agent.pipeline.source import Source
from models.signals.baseline.rhythm import Rhythm
from models.signals.condition import ASTRAY, Attention, Condition
from models.signals.device_detector import DeviceDetector
from models.signals.sample import Sample
from models.units import duration


class AttentiveSubject(Subject):
    """One that is reviewed only when its conditions have changed, or the policy has asked to look again."""

    def __init__(
        self,
        place: Place,
        now: Callable[[], float],
        state: Callable[[], list[Condition]],
        attention: Attention,
    ) -> None:
        super().__init__(place, now, state)
        self._attention = attention

    def heed(self, conditions: list[Condition], doubt: int, again_at: float) -> None:
        self._attention.paid(conditions, again_at)


class DeviceSubject(AttentiveSubject):
    def __init__(self, device: Device, clock: Clock, channel: str | None = None) -> None:
        place = Place(device.name, channel, DEVICE if channel is None else CHANNEL)
        attention = device.attention if channel is None else device.channels[channel].attention
        super().__init__(place, lambda: device.time(clock.elapsed), self._conditions, attention)
        self._device = device
        self._clock = clock

    def born(self) -> float:
        return 0.0

    def is_disabled(self, kind: str, channels: Iterable[str] = ()) -> bool:
        device = self._device
        return device.is_disabled(kind) or any(
            kind in device.channels[name].rules.disabled for name in channels
        )

    def excuses(self, condition: Condition) -> bool:
        device, channel = self._device, self.place.channel or ""
        return any(
            each.excuses(condition.kind, channel, self.now(), device.channels) for each in device.detectors
        )

    def accept(self, condition: Condition, by_owner: bool) -> str:
        detector, device = condition.detector, self._device
        if isinstance(detector, Rhythm):
            detector.accept(device.now(self._clock.elapsed))
            device.offline_since = math.inf
            wait = duration(detector.excused_until - detector.last)
            return f"This silence is reported again if it reaches {wait}, and later ones may last longer."
        return (
            detector.accept(condition, device.timeline.time) if isinstance(detector, DeviceDetector) else ""
        )

    def _conditions(self) -> list[Condition]:
        sample, device = Sample(), self._device
        sample.time = self.now()
        device.state(sample)
        if device.rhythm.silent and not device.outage:
            now = device.now(self._clock.elapsed)
            sample.conditions.append(silence(device.rhythm, now, device.offline_since < math.inf))
        return sample.conditions


class ChannelSubject(DeviceSubject):
    def __init__(self, device: Device, clock: Clock, name: str) -> None:
        super().__init__(device, clock, name)
        self._channel = device.channels[name]

    def born(self) -> float:
        return self._channel.baseline.born

    def known_until(self) -> float:
        """What reports only on change is still as it last said. Of anything else, silence says nothing."""
        channel = self._channel
        steady = channel.rhythm.punctual() and not channel.waits_for_news()
        return channel.time if steady else self.now()

    def unit(self) -> str:
        return self._channel.rules.unit

    def is_disabled(self, kind: str, channels: Iterable[str] = ()) -> bool:
        return kind in self._channel.rules.disabled

    def accept(self, condition: Condition, by_owner: bool) -> str:
        if by_owner and condition.doubt:
            for detector in self._device.detectors:
                detector.confirm()
        return self._channel.accept(condition) or super().accept(condition, by_owner)

    def heed(self, conditions: list[Condition], doubt: int, again_at: float) -> None:
        super().heed(conditions, doubt, again_at)
        baseline = self._channel.baseline
        baseline.doubt, baseline.drifting = doubt, any(each.drifting for each in conditions)
        baseline.troubled = any(each.doubt >= ASTRAY for each in conditions)

    def _conditions(self) -> list[Condition]:
        sample, channel = Sample(), self._channel
        sample.time = self.now()
        channel.state(sample)
        if channel.rhythm.silent:
            sample.conditions.append(silence(channel.rhythm, self._device.now(self._clock.elapsed), False))
        return sample.conditions


class Reviewer:
    """With no `conditions`, a subject is asked for its own."""

    def __init__(self, policy: Policy, clock: Clock) -> None:
        self._policy = policy
        self._clock = clock

    def channel(
        self,
        device: Device,
        name: str,
        conditions: list[Condition] | None = None,
        ending: str = "",
        fresh: bool = False,
    ) -> None:
        self._policy.review(ChannelSubject(device, self._clock, name), conditions, fresh, ending)

    def device(self, device: Device, conditions: list[Condition] | None = None, ending: str = "") -> None:
        self._policy.review(DeviceSubject(device, self._clock), conditions, False, ending)

    def whole(self, device: Device, ending: str = "") -> None:
        for name in device.channels:
            self.channel(device, name, None, ending)
        self.device(device, None, ending)

    def source(self, source: Source, conditions: Callable[[], list[Condition]], ending: str) -> None:
        place = Place(source.name, None, SOURCE)
        subject = AttentiveSubject(place, lambda: self._clock.elapsed, conditions, source.attention)
        self._policy.review(subject, None, False, ending)

    def drop_source(self, source: Source) -> None:
        self._policy.drop([Place(source.name, None, SOURCE)], "unwatched")
