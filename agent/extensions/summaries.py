"""Publishes what each device's channels did over each period."""

from __future__ import annotations

import json
import time
from collections import deque

from agent.base import topics
from agent.control.control_socket import Json
from agent.control.query import describe
from agent.daemon.node import Node
from agent.extensions.extension import Extension
from agent.extensions.periods import GRACE, Periods
from agent.incidents.events import SCHEMA, timestamp
from agent.pipeline.device import Device
from models.synopses.moments import Moments
from models.synopses.tilted import DAYS, HOURS, MINUTES
from models.units import DAY, HOUR, MINUTE

NOTE = "late_summaries"
MOST_WRITTEN_BYTES = 128 * 1024  # of summaries that wait for the broker
SLICE = 0.01  # seconds of a turn
PAUSE = 0.05
# Each level of history, its period and how far back it reaches; the coarsest first.
_LEVELS = ((DAYS, DAY, 31 * DAY), (HOURS, HOUR, DAY), (MINUTES, MINUTE, HOUR))


class Summaries(Extension):
    """Each is read from the channels' history as it is sent, so mostly names wait in memory."""

    def __init__(self, node: Node) -> None:
        super().__init__(node)
        self._every = node.settings.summaries.every or HOUR
        self._level, _, self._reach = next(level for level in _LEVELS if self._every % level[1] == 0)
        self._swept = self._last_minute()
        self._periods: dict[str, Periods] = {}
        self._waiting: deque[str] = deque()
        self._written: deque[tuple[str, bytes]] = deque()
        self._written_bytes = 0
        paused = node.pipeline.notes.get(NOTE, {})
        for name, device in node.pipeline.devices.items():
            self._periods_of(device).resume(node.pipeline.clock.wall, *paused.get(name, ()))
        if paused:
            node.pipeline.notes.keep(NOTE, {})  # or every commit would write it again
        node.connections.intake.on_reading = self._on_reading

    def service(self, now: float, ready: set[int]) -> None:
        upstream = self.node.connections.upstream
        if self._last_minute() != self._swept:
            self._sweep()
        deadline = time.monotonic() + SLICE
        while upstream.up and time.monotonic() < deadline:
            if self._written:
                if not upstream.publish(*self._written[0]):
                    return
                self._written_bytes -= len(self._written.popleft()[1])
            elif not self._waiting:
                return
            elif not self._write_due(self._waiting[0]):
                self._waiting.popleft()

    def patience(self, now: float) -> float:
        if (self._written or self._waiting) and self.node.connections.upstream.up:
            return PAUSE
        return max(self._swept + MINUTE + GRACE - self.node.pipeline.clock.wall, PAUSE)

    def close(self) -> None:
        self.node.connections.intake.on_reading = None
        if late := {name: each.pause() for name, each in self._periods.items() if not each.on_time}:
            self.node.pipeline.notes.keep(NOTE, late)

    def _last_minute(self) -> float:
        return (self.node.pipeline.clock.wall - GRACE) // MINUTE * MINUTE

    def _periods_of(self, device: Device) -> Periods:
        periods = self._periods.get(device.name)
        if periods is None:
            first = min(device.timeline.wall, self._swept) // self._every * self._every
            periods = self._periods[device.name] = Periods(self._every, device.timeline, first)
        return periods

    def _on_reading(self, name: str) -> None:
        """A late device's period is written as soon as it is over, or a long batch would overwrite it."""
        device = self.node.pipeline.devices.get(name)
        if device is None:
            return
        periods = self._periods_of(device)
        end = periods.start_of(periods.newest) + self._every
        periods.follow(device.timeline)
        if periods.newest < end:
            return
        is_next = periods.done == end - self._every and end <= periods.over(self.node.pipeline.clock.wall)
        if is_next and not periods.on_time and self._written_bytes < MOST_WRITTEN_BYTES:
            self._write_next(device, periods)
        if periods.done >= end:
            periods.skip_to(periods.start_of(periods.newest))  # it said nothing in between

    def _sweep(self) -> None:
        pipeline, minute = self.node.pipeline, self._last_minute()
        self._periods = {name: self._periods_of(device) for name, device in pipeline.devices.items()}
        period_ended = minute // self._every != self._swept // self._every
        expired = period_ended and not self.node.connections.upstream.up
        self._swept = minute
        self._waiting.clear()
        if expired:
            self._written.clear()
            self._written_bytes = 0
        for name, periods in self._periods.items():
            periods.follow(pipeline.devices[name].timeline)
            if expired:
                periods.skip_to(periods.over(pipeline.clock.wall - self._every))
            if periods.done < periods.over(pipeline.clock.wall):
                self._waiting.append(name)

    def _write_due(self, name: str) -> bool:
        """False if the device has no more periods that are over."""
        device = self.node.pipeline.devices.get(name)
        if device is None:
            return False
        periods = self._periods_of(device)
        # Newer history has replaced the start of any period before this.
        periods.skip_to(periods.start_of(device.timeline.wall - self._reach) + self._every)
        if periods.done >= periods.over(self.node.pipeline.clock.wall):
            return False
        self._write_next(device, periods)
        return True

    def _write_next(self, device: Device, periods: Periods) -> None:
        start, end = periods.done, periods.done + self._every
        periods.done = end
        if channels := self._channels(device, start, end):
            name = self.node.settings.agent.node
            summary = {
                "schema": SCHEMA,
                "node": name,
                "device": device.name,
                "start": timestamp(start),
                "end": timestamp(end),
                "channels": channels,
            }
            payload = json.dumps(summary).encode()
            self._written.append((topics.of_device(name, "summary", device.name), payload))
            self._written_bytes += len(payload)

    def _channels(self, device: Device, start: float, end: float) -> Json:
        described = {}
        for name, channel in device.channels.items():
            if any(glob.matches(f"{device.name}/{name}") for glob in self.node.settings.summaries.match):
                total = Moments()
                for begins, moments in channel.summary.tilted.history(self._level, end - 1.0):
                    if begins >= start:
                        total.merge(moments)
                if total.count:
                    described[name] = describe(total)
        return described
