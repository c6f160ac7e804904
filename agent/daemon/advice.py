"""Logs the tables of the configuration that match nothing."""

from __future__ import annotations

import logging
import math

from agent.daemon.node import Node
from agent.pipeline.unmatched import unmatched
from models.units import DAY, HOUR

log = logging.getLogger("driftd")
SETTLES = 5.0  # seconds, for the rest of what is being admitted with the first device
MOST_LINES = 20


class Advice:
    """Made at each start and reload. It looks once something is watched, after an hour, and after a day."""

    def __init__(self, node: Node, now: float) -> None:
        self._node = node
        self._waits = [HOUR, DAY]
        self.due = now if node.pipeline.devices else now + HOUR
        self._waiting_for_a_device = not node.pipeline.devices

    def service(self, now: float) -> None:
        if self._waiting_for_a_device and self._node.pipeline.devices:
            self._waiting_for_a_device, self.due = False, now + SETTLES
        if now >= self.due:
            found = unmatched(self._node.settings, self._node.pipeline)
            for each in found[:MOST_LINES]:
                log.warning("%s", each)
            self.due = now + self._waits.pop(0) if found and self._waits else math.inf
