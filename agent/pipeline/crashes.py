"""After an internal error, resets the part that failed and reports it."""

from __future__ import annotations

import logging
import math

from agent.base.clock import Clock
from agent.base.unsaved import Unsaved
from agent.incidents.policy import Policy
from agent.pipeline.device import Device
from agent.pipeline.registry import DeviceRegistry
from agent.pipeline.subjects import Reviewer
from models.units import DAY

log = logging.getLogger("driftd")
REPORTS_A_DAY = 10


class Crashes:
    """Each part is reported once a day, however often it fails. Every error is counted."""

    def __init__(self, registry: DeviceRegistry, clock: Clock, policy: Policy, unsaved: Unsaved) -> None:
        self.count = 0
        self._registry = registry
        self._clock = clock
        self._policy = policy
        self._reviewer = Reviewer(policy, clock)
        self._unsaved = unsaved
        self._reported: set[tuple[str, str | None]] = set()
        self._day_ends = -math.inf

    def in_channel(self, device: Device, name: str, error: Exception) -> None:
        self._registry.start_channel(device, name)
        self._policy.drop_device(device.name, [name], "reset", False)
        self.report(device.name, name, error)

    def in_device(self, device: Device, error: Exception) -> None:
        """Its detectors read the channels' histories, so those start again too."""
        device.restart_detectors()
        for channel in device.channels.values():
            channel.forget_days()
        self._reviewer.whole(device, "reset")
        self.report(device.name, None, error)

    def in_days(self, device: Device, name: str, error: Exception) -> None:
        device.channels[name].forget_days()
        self._reviewer.channel(device, name, None, "reset")
        self.report(device.name, name, error)

    def report(self, device: str, channel: str | None, error: Exception) -> None:
        self.count += 1
        if self._clock.elapsed >= self._day_ends:
            self._reported.clear()
            self._day_ends = self._clock.elapsed + DAY
        if len(self._reported) < REPORTS_A_DAY and (device, channel) not in self._reported:
            self._reported.add((device, channel))
            log.error("watching %s failed", f"{device}/{channel}" if channel else device, exc_info=error)
            self._policy.tell(device, channel, "capacity", "crashed", problem=repr(error)[:200])
            self._unsaved.devices.add(device)
