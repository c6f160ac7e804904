"""Publishes what each device's channels did over the last period."""

from __future__ import annotations

import json
import time
from collections import deque

from agent.base import topics
from agent.control.control_socket import Json
from agent.control.query import describe
from agent.daemon.node import Node
from agent.extensions.extension import Extension
from agent.incidents.events import SCHEMA, timestamp
from agent.pipeline.device import Device
from models.synopses.moments import Moments
from models.synopses.tilted import DAYS, HOURS, MINUTES
from models.units import DAY, HOUR, MINUTE

GRACE = 5.0  # seconds after a period's end, for readings on their way
SLICE = 0.01  # seconds of a turn
PAUSE = 0.05
# Each level of history, its period and how far back it reaches; the coarsest first.
_LEVELS = ((DAYS, DAY, 31 * DAY), (HOURS, HOUR, DAY), (MINUTES, MINUTE, HOUR))


class Summaries(Extension):
    """Each is read from the channels' history as it is sent, so only names wait in memory."""

    def __init__(self, node: Node) -> None:
        super().__init__(node)
        self._every = node.settings.summaries.every or HOUR
        self._level, _, self._reach = next(level for level in _LEVELS if self._every % level[1] == 0)
        self._end = self._last_end()
        self._waiting: deque[str] = deque()

    def service(self, now: float, ready: set[int]) -> None:
        pipeline, upstream = self.node.pipeline, self.node.connections.upstream
        if (end := self._last_end()) != self._end:
            self._waiting = deque(pipeline.devices if end > self._end else ())
            self._end = end
        if pipeline.clock.wall >= self._end - self._every + self._reach:
            self._waiting.clear()  # newer history is replacing the period's start
        deadline = time.monotonic() + SLICE
        while self._waiting and upstream.up:
            device = pipeline.devices.get(self._waiting[0])
            if device and (channels := self._channels(device)) and not self._publish(device.name, channels):
                return
            self._waiting.popleft()
            if time.monotonic() > deadline:
                return

    def patience(self, now: float) -> float:
        if self._waiting and self.node.connections.upstream.up:
            return PAUSE
        return max(self._end + self._every + GRACE - self.node.pipeline.clock.wall, PAUSE)

    def _last_end(self) -> float:
        return (self.node.pipeline.clock.wall - GRACE) // self._every * self._every

    def _channels(self, device: Device) -> Json:
        described = {}
        for name, channel in device.channels.items():
            if any(glob.matches(f"{device.name}/{name}") for glob in self.node.settings.summaries.match):
                total = Moments()
                for start, moments in channel.summary.tilted.history(self._level, self._end - 1.0):
                    if start >= self._end - self._every:
                        total.merge(moments)
                if total.count:
                    described[name] = describe(total)
        return described

    def _publish(self, device: str, channels: Json) -> bool:
        name = self.node.settings.agent.node
        summary = {
            "schema": SCHEMA,
            "node": name,
            "device": device,
            "start": timestamp(self._end - self._every),
            "end": timestamp(self._end),
            "channels": channels,
        }
        topic = topics.of_device(name, "summary", device)
        return self.node.connections.upstream.publish(topic, json.dumps(summary).encode())
