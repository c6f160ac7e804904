"""After an internal error, resets the part that failed and reports it."""

from __future__ import annotations

import logging
import math

from agent.base.clock import Clock
from agent.incidents.events import CLASS_OF
from agent.incidents.incidents import Incidents
from agent.pipeline.device import Device
from agent.pipeline.registry import DeviceRegistry
from models.signals.drift.drift import SLOW_KINDS, Drift
from models.signals.modes.modes import Modes
from models.units import DAY

log = logging.getLogger("driftd")
REPORTS_A_DAY = 10


class Crashes:
    """Each part is reported once a day, however often it fails. Every error is counted."""

    def __init__(self, registry: DeviceRegistry, clock: Clock, incidents: Incidents) -> None:
        self.count = 0
        self._registry = registry
        self._clock = clock
        self._incidents = incidents
        self._reported: set[tuple[str, str | None]] = set()
        self._day_ends = -math.inf

    def in_channel(self, device: Device, name: str, error: Exception) -> None:
        self._registry.start_channel(device, name)
        for kind in CLASS_OF:  # `clear_all` would ask for a checkpoint on every failure
            self._incidents.clear(device.name, name, kind, "reset")
        self.report(device.name, name, error)

    def in_modes(self, device: Device, error: Exception) -> None:
        device.modes = Modes()
        self._incidents.withdraw((device.name, None, "predicted"), "bad-mode", "reset")
        self.report(device.name, None, error)

    def in_drift(self, device: Device, name: str | None, error: Exception) -> None:
        """Reset only what the work of periods and days keeps about a channel, or about them all."""
        for each in device.channels if name is None else [name]:
            device.channels[each].drift = Drift()
            for kind in SLOW_KINDS:
                self._incidents.clear(device.name, each, kind, "reset")
        if not any(channel.drift.link.raised for channel in device.channels.values()):
            self._incidents.clear(device.name, None, "relation", "reset")
        self.report(device.name, name, error)

    def report(self, device: str, channel: str | None, error: Exception) -> None:
        self.count += 1
        if self._clock.elapsed >= self._day_ends:
            self._reported.clear()
            self._day_ends = self._clock.elapsed + DAY
        if len(self._reported) < REPORTS_A_DAY and (device, channel) not in self._reported:
            self._reported.add((device, channel))
            log.error("watching %s failed", f"{device}/{channel}" if channel else device, exc_info=error)
            self._incidents.tell(device, channel, "capacity", "crashed", problem=repr(error)[:200])
            self._incidents.changed_devices.add(device)
