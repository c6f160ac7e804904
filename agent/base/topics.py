"""The topics that driftd publishes to."""

from __future__ import annotations

from agent.incidents.events import Event
from drivers.broker import topic_safe

ROOT = "driftd/"


def of_node(node: str, leaf: str) -> str:
    return f"{ROOT}{topic_safe(node)}/{leaf}"


def of_device(node: str, branch: str, device: str) -> str:
    return of_node(node, f"{branch}/{topic_safe(device)}")


def event(event: Event, branch: str) -> str:
    fields = event.fields
    return of_node(fields["node"], f"{branch}/{fields['class']}/{topic_safe(fields['device'])}")


def state(node: str, device: str) -> str:
    return of_device(node, "state", device)
