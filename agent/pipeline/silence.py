# driftd: compile
"""Finds the devices, channels and sources that have stopped reporting, and has the policy review them."""

from __future__ import annotations

import math
from typing import Any, Final, final

from agent.base.clock import Clock
from agent.base.unsaved import Unsaved
from agent.pipeline import outages
from agent.pipeline.device import Device
from agent.pipeline.patience import channel_patience, device_deadline, device_patience
from agent.pipeline.source import UNHEARD, Source
from agent.pipeline.subjects import Reviewer
from agent.settings.schema import Settings
from models.signals.condition import Condition

COMPARISONS_A_SWEEP: Final = 10_000  # each silent device is compared with all of its source; the rest wait


@final
class Silence:
    def __init__(
        self, devices: dict[str, Device], clock: Clock, reviewer: Reviewer, unsaved: Unsaved
    ) -> None:
        self.sources: dict[str, Source] = {}
        self._devices = devices
        self._clock = clock
        self._reviewer = reviewer
        self._unsaved = unsaved

    def add_source(self, name: str, wired: bool) -> Source:
        if name not in self.sources:
            added = self._unsaved.notes.get(UNHEARD, {}).get(name, self._clock.elapsed)
            self.sources[name] = Source(name, wired, added)
        source = self.sources[name]
        source.wired = wired
        self.reconsider_source(source, "unwatched")
        return source

    def reconsider_source(self, source: Source, ending: str) -> None:
        """An outage that the owner has just emptied closes for that cause, and not as if it were over."""
        self._release(source, self._devices_of(source))
        self._review(source, ending)

    def keep_sources(self, settings: Settings) -> None:
        """Drop all other sources. Their devices pass to one that could hear them, if any does."""
        for name in self.sources.keys() - {each.title for each in settings.source}:
            self._reviewer.drop_source(self.sources.pop(name))
        for device in self._devices.values():
            if device.source not in self.sources:
                heirs = [each.title for each in settings.source if each.may_carry(device.own_id())]
                if not device.alias_of and any(alias.name == device.name for alias in settings.alias):
                    heirs += list(self.sources)  # format 1 did not keep its id
                if heirs:
                    device.source = heirs[0]
                    self._unsaved.devices.add(device.name)
                elif device.rhythm.silent:
                    device.outage, device.witnesses = "", 0
                    device.rhythm.excuse(-math.inf)
                    self._reviewer.device(device, None, "unwatched")
                device.listen(self._clock.elapsed, not heirs or self.sources[device.source].audible)

    def is_overdue(self, source: Source) -> bool:
        """Whether its devices are silent together, or it has yet to deliver enough for there to be any."""
        devices = self._devices_of(source)
        return not devices or any(device.outage for device in devices)

    def set_link(self, source: Source, problem: str) -> None:
        """Note that a source is down, or with no problem that it is up."""
        if problem and not source.problem:
            source.down_since = self._clock.elapsed
        elif source.problem and not problem:
            source.added += self._clock.elapsed - source.down_since
        source.problem, source.known = problem, True
        self.set_audible(source, not problem)

    def set_audible(self, source: Source, audible: bool) -> None:
        source.audible, source.known = audible, True
        for device in self._devices_of(source):
            device.listen(self._clock.elapsed, audible)

    def announce(self, prefix: str, online: bool) -> None:
        """An availability topic has spoken for the devices under it."""
        for device in self._devices.values():
            if device.name == prefix or device.name.startswith(f"{prefix}/"):
                if online:
                    if len(prefix) >= device.offline_depth:  # a bridge's return is not its device's
                        device.offline_since = math.inf
                elif device.offline_since == math.inf:
                    device.offline_since, device.offline_depth = device.now(self._clock.elapsed), len(prefix)
                    device.times_offline += 1
                else:
                    device.offline_depth = max(device.offline_depth, len(prefix))

    def reconsider(self, device: Device) -> None:
        """A wait that the owner has set may now be longer than the silence."""
        now = device.now(self._clock.elapsed)
        stated = [channel for channel in device.channels.values() if channel.rules.silent_after]
        for channel in stated:
            if channel.rhythm.silent and now < channel.rhythm.last + channel.rules.silent_after:
                channel.rhythm.excuse(-math.inf)
        early = bool(stated) and now < device.rhythm.last + device_patience(device, False)
        if device.rhythm.silent and early and device.offline_since == math.inf and not device.outage:
            device.rhythm.excuse(-math.inf)

    def sweep(self) -> float:
        """Find what has become overdue, and return the elapsed time at which to look again."""
        now, due = self._clock.elapsed, math.inf
        unheard: dict[str, float] = {}
        for source in self.sources.values():
            devices = self._devices_of(source)
            if source.audible:
                due = min(due, self._sweep_devices(source, devices))
            if not (devices or source.heard):
                unheard[source.name] = source.added
            due = min(due, source.due(now))
            if source.attention.is_needed(self._conditions(source, devices), now):
                self._review(source, "")
        notes: Any = self._unsaved.notes
        if unheard != notes.get(UNHEARD, {}):
            notes.keep(UNHEARD, unheard)
        return due

    def _devices_of(self, source: Source) -> list[Device]:
        return [device for device in self._devices.values() if device.source == source.name]

    def _conditions(self, source: Source, devices: list[Device]) -> list[Condition]:
        found = source.conditions(self._clock.elapsed, bool(devices))
        if any(device.outage for device in devices):
            found += outages.conditions(devices, self._clock.elapsed)
        return found

    def _review(self, source: Source, ending: str) -> None:
        self._reviewer.source(source, lambda: self._conditions(source, self._devices_of(source)), ending)

    def _release(self, source: Source, devices: list[Device]) -> float:
        due = math.inf
        if any(device.outage for device in devices):
            changed, due = outages.release(devices, source.wired, self._clock.elapsed)
            self._unsaved.devices.update([device.name for device in changed])
        return due

    def _sweep_devices(self, source: Source, devices: list[Device]) -> float:
        elapsed, due, verdicts = self._clock.elapsed, self._release(source, devices), 0
        for device in devices:
            if device.rhythm.silent:
                continue
            left = device_deadline(device, source.wired) - device.now(elapsed)
            if left > 0.0:
                due = min(due, elapsed + min(left, self._sweep_channels(device)))
            elif verdicts * len(devices) < COMPARISONS_A_SWEEP:
                verdicts += 1
                together = outages.find(device, devices, source.wired, elapsed)
                self._unsaved.devices.update([each.name for each in together])
                device.rhythm.silent = True
                self._reviewer.device(device)
            else:
                due = elapsed
        return due

    def _sweep_channels(self, device: Device) -> float:
        """A channel is silent only if its device has gone on reporting without it. Returns the next wait."""
        left, now = math.inf, device.now(self._clock.elapsed)
        for name, channel in device.channels.items():
            rhythm = channel.rhythm
            if rhythm.silent or rhythm.last >= device.rhythm.last:
                continue
            deadline = rhythm.deadline(channel_patience(device, channel))
            if device.rhythm.last >= deadline:
                rhythm.silent = True
                self._reviewer.channel(device, name)
            else:
                left = min(left, deadline - now if now < deadline else device.rhythm.usual)
        return left
