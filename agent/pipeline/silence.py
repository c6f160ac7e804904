# driftd: compile
"""Devices, channels and sources that have stopped reporting."""

from __future__ import annotations

import math
from typing import Final, final

from agent.base.clock import Clock
from agent.incidents.incidents import Incidents
from agent.pipeline.device import Device
from agent.pipeline.registry import DeviceRegistry
from models.signals.baseline.rhythm import GAPS_TO_ARM, SHORTEST_SILENCE, Rhythm
from models.signals.channel import Channel
from models.units import DAY, HOUR, MINUTE

LINK_GRACE: Final = 15.0  # seconds: a broker's restart or a replugged cable is not worth an alert
SLEEPER_SHARE: Final = 0.1
OFFLINE_GRACE: Final = 5 * MINUTE  # for a reboot or an update
COMPARISONS_A_SWEEP: Final = (
    10_000  # each silent device is compared with all of its source; the rest wait a turn
)
FIRST_READING_WITHIN: Final = DAY
FIRST_WIRED_READING_WITHIN: Final = HOUR  # by then the port has been reopened twice


@final
class Source:
    def __init__(self, name: str, wired: bool, added: float) -> None:
        self.name = name
        self.wired = wired  # a cable to one thing, so if all of it goes quiet the link is to blame
        self.added = added
        self.heard = False
        self.problem = ""
        self.down_since = 0.0


@final
class Silence:
    """Silence with a common cause is one `link` incident on the source, not one for each device."""

    def __init__(self, registry: DeviceRegistry, clock: Clock, incidents: Incidents) -> None:
        self.sources: dict[str, Source] = {}
        self._registry = registry
        self._clock = clock
        self._incidents = incidents

    def add_source(self, name: str, wired: bool) -> Source:
        """A source that was down before a restart or a reload stays so until it is seen to be up."""
        now = self._clock.elapsed
        source = self.sources.setdefault(name, Source(name, wired, now))
        source.wired = wired
        incident = self._incidents.open.get((name, None, "link"))
        if incident and incident.cause == "link-down" and incident.clears_at is None and not source.problem:
            source.problem, source.down_since = str(incident.evidence["problem"]), now
        return source

    def is_overdue(self, source: Source) -> bool:
        """Whether its devices are silent together, or it has yet to deliver enough for there to be any."""
        devices = self._devices_of(source)
        return not devices or any(device.merged for device in devices)

    def set_link(self, source: Source, problem: str) -> None:
        """Note that a source is down, or with no problem that it is up."""
        now = self._clock.elapsed
        if problem and not source.problem:
            source.down_since = now
        elif source.problem and not problem:
            for device in self._devices_of(source):
                device.excuse(now)
        source.problem = problem

    def announce(self, prefix: str, online: bool) -> None:
        """An availability topic has spoken for the devices under it."""
        for device in self._registry.devices.values():
            if device.name == prefix or device.name.startswith(f"{prefix}/"):
                if online:
                    device.offline_since = math.inf
                elif device.offline_since == math.inf:
                    device.offline_since = self._clock.elapsed
                    device.times_offline += 1

    def device_returned(self, device: Device) -> None:
        device.rhythm.silent = device.merged = False
        device.excuse_channels(self._clock.elapsed)
        self._incidents.clear(device.name, None, "silent", "reporting")

    def channel_returned(self, device: Device, name: str, channel: Channel) -> None:
        channel.rhythm.silent = False
        self._incidents.clear(device.name, name, "silent", "reporting")

    def sweep(self) -> float:
        """Raise and clear what is due, and return the elapsed time at which to look again."""
        due = math.inf
        for source in self.sources.values():
            due = min(due, self._sweep_source(source))
        return due

    def _devices_of(self, source: Source) -> list[Device]:
        return [device for device in self._registry.devices.values() if device.source == source.name]

    def _sweep_source(self, source: Source) -> float:
        now = self._clock.elapsed
        if source.problem:
            if now < source.down_since + LINK_GRACE:
                return source.down_since + LINK_GRACE
            lasted = now - source.down_since
            self._incidents.alert(source.name, None, "link", "link-down", lasted, problem=source.problem)
            return math.inf
        devices = self._devices_of(source)
        within = FIRST_WIRED_READING_WITHIN if source.wired else FIRST_READING_WITHIN
        if not source.heard and not devices and now - source.added >= within:
            self._incidents.alert(source.name, None, "link", "link-empty", now - source.added)
            return math.inf
        due, verdicts = math.inf, 0
        for device in devices:
            if device.rhythm.silent:
                continue
            deadline = _deadline(device, source)
            if now < deadline:
                due = min(due, deadline, self._sweep_channels(device))
            elif verdicts * len(devices) < COMPARISONS_A_SWEEP:
                verdicts += 1
                self._judge(device, source, devices)
            else:
                due = now
        self._end_outage(source, devices)
        return due

    def _judge(self, device: Device, source: Source, neighbours: list[Device]) -> None:
        """Report an overdue device as silent, alone or with others."""
        rhythm, now = device.rhythm, self._clock.elapsed
        together = self._quiet_together(device, source, neighbours)
        for other in together or [device]:
            other.rhythm.silent = True
            other.merged = bool(together)
            self._incidents.changed_devices.add(other.name)
        if together:
            self._incidents.alert(
                source.name, None, "link", "link-quiet", now - rhythm.last, devices=len(together)
            )
        else:
            self._raise_silent(device, None, rhythm)

    def _sweep_channels(self, device: Device) -> float:
        """A channel is silent only if its device has gone on reporting without it."""
        due, now = math.inf, self._clock.elapsed
        for name, channel in device.channels.items():
            rhythm = channel.rhythm
            if rhythm.silent or rhythm.last >= device.rhythm.last:
                continue
            patience = _channel_patience(channel)
            if device.rhythm.last - rhythm.last >= patience:
                rhythm.silent = True
                self._raise_silent(device, name, rhythm)
            elif now < rhythm.last + patience:
                due = min(due, rhythm.last + patience)
            else:
                due = min(due, now + device.rhythm.usual)
        return due

    def _raise_silent(self, device: Device, channel: str | None, rhythm: Rhythm) -> None:
        channels = [device.channels[channel]] if channel else device.channels.values()
        if not all("silent" in each.rules.disabled for each in channels):
            lasted = self._clock.elapsed - rhythm.last
            cause = "offline" if channel is None and device.offline_since < math.inf else "silent"
            self._incidents.alert(device.name, channel, "silent", cause, lasted, usual_seconds=rhythm.usual)

    def _quiet_together(self, device: Device, source: Source, neighbours: list[Device]) -> list[Device]:
        """The devices that share this one's silence: most of its source, or of its bridge's topics."""
        if any(
            other.merged and other.rhythm.last >= device.rhythm.last - device.rhythm.longest
            for other in neighbours
        ):
            return [device]  # a sleepy device, caught in an outage that has already been reported
        now, bridge = self._clock.elapsed, _bridge(device)
        for group in (neighbours, [other for other in neighbours if _bridge(other) == bridge]):
            witnesses = [other for other in group if other.rhythm.gaps and not other.rhythm.silent]
            quiet = [other for other in witnesses if other is device or _missed_a_turn(other, now)]
            # Only a device heard from well after this one stopped shows that the link still works.
            alive = {other for other in witnesses if other.rhythm.last > (device.rhythm.last + now) / 2}
            alive.difference_update(quiet)
            if len(quiet) > len(alive) and (len(quiet) > 1 or source.wired):
                return quiet
        return []

    def _end_outage(self, source: Source, devices: list[Device]) -> None:
        """An outage ends when most of it is back. Any device that stays away then answers for itself."""
        incident = self._incidents.open.get((source.name, None, "link"))
        if incident is None:
            return
        merged = [device for device in devices if device.merged]
        if merged and 2 * len(merged) >= incident.evidence.get("devices", 0):
            return
        if incident.cause == "link-empty" and not source.heard:
            return
        for device in merged:
            device.rhythm.silent = device.merged = False
            device.offline_since = math.inf
            device.excuse(self._clock.elapsed)
            self._incidents.changed_devices.add(device.name)
        self._incidents.clear(source.name, None, "link", "reporting")


def _bridge(device: Device) -> str:
    return device.name.partition("/")[0]


def _missed_a_turn(device: Device, now: float) -> bool:
    return now - device.rhythm.last > 2 * device.rhythm.longest or device.offline_since <= now


def _deadline(device: Device, source: Source) -> float:
    return min(device.rhythm.last + _device_patience(device, source.wired), _offline_deadline(device))


def _offline_deadline(device: Device) -> float:
    """A device in deep sleep is announced as offline after every reading, and that means nothing."""
    if device.rhythm.span < SHORTEST_SILENCE or device.times_offline > SLEEPER_SHARE * device.rhythm.gaps:
        return math.inf
    return device.offline_since + OFFLINE_GRACE


def _channel_patience(channel: Channel) -> float:
    learned = math.inf if channel.waits_for_news() else channel.rhythm.patience(channel.rules.margin)
    return channel.rules.silent_after or learned


def _device_patience(device: Device, wired: bool) -> float:
    stated = margin = math.inf
    for channel in device.channels.values():
        stated = min(stated, channel.rules.silent_after or math.inf)
        margin = min(margin, channel.rules.margin)
    if stated < math.inf or _waits_for_news(device):
        return stated
    if wired and _is_young_and_brisk(device.rhythm):
        return SHORTEST_SILENCE
    return device.rhythm.patience(margin)


def _is_young_and_brisk(rhythm: Rhythm) -> bool:
    """Over the air this could be a passer-by, but on a cable it is a rhythm already."""
    return MINUTE <= rhythm.span < SHORTEST_SILENCE and rhythm.gaps >= GAPS_TO_ARM and not rhythm.irregular()


def _waits_for_news(device: Device) -> bool:
    return all(each.waits_for_news() or "silent" in each.rules.disabled for each in device.channels.values())
