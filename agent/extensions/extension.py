"""Optional parts of the daemon. One that is off is never imported, and costs nothing."""

from __future__ import annotations

import math
from collections.abc import Callable
from importlib import import_module

from agent.daemon.inputs import Listener
from agent.daemon.node import Node
from agent.incidents.events import Event
from agent.settings.schema import Settings

# Each part's class in this package, and whether the settings turn it on.
EXTENSIONS: dict[str, Callable[[Settings], object]] = {
    "remote:RemoteControl": lambda settings: settings.control.mqtt,
    "home_assistant:HomeAssistant": lambda settings: settings.home_assistant.discovery,
    "metrics:Metrics": lambda settings: settings.metrics.listen,
    "summaries:Summaries": lambda settings: settings.summaries.every,
}


class Extension:
    """Made before the daemon's connections, and again on each reload. It must never block."""

    def __init__(self, node: Node) -> None:
        self.node = node

    def listeners(self) -> dict[str, Listener]:
        """Topics to subscribe to on the upstream broker, with no wildcards."""
        return {}

    def on_event(self, event: Event) -> None:
        """Called for each event as it is queued."""

    def service(self, now: float, ready: set[int]) -> None:
        """Called at each turn, with the descriptors that are ready."""

    def descriptors(self) -> list[tuple[int, int]]:
        """(descriptor, poll events) that should wake the loop."""
        return []

    def patience(self, now: float) -> float:
        """Seconds until `service` is due."""
        return math.inf

    def close(self) -> None:
        """Release what it holds."""


def start_extensions(node: Node) -> list[Extension]:
    started = []
    for place, is_on in EXTENSIONS.items():
        if is_on(node.settings):
            module, _, name = place.partition(":")
            started.append(getattr(import_module(f"{__package__}.{module}"), name)(node))
    return started
