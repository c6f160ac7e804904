"""What `driftd watch` shows of the messages that it hears."""

from __future__ import annotations

import json
import sys
import time
from collections import OrderedDict
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from agent.base.terminal import local_time, note, print_event, print_json, print_paragraph
from agent.base.text import printable
from agent.incidents.events import timestamp
from agent.settings.values import Glob

MOST_REMEMBERED = 50_000  # events, and again nodes
MOST_BYTES = 256 * 1024
MOST_NAMED = 20
_TEXTS = ("id", "time", "node", "device", "class", "kind", "state", "severity", "message")


@dataclass(frozen=True, kw_only=True)
class Wanted:
    """An empty list leaves nothing out."""

    alerts_only: bool
    nodes: Collection[Glob]
    devices: Collection[Glob]
    classes: Collection[str]
    kinds: Collection[str]

    def node(self, name: str) -> bool:
        return _matches(self.nodes, name)

    def event(self, event: dict[str, Any]) -> bool:
        return (
            not (self.alerts_only and event["severity"] == "info")
            and _matches(self.devices, event["device"])
            and (not self.classes or event["class"] in self.classes)
            and (not self.kinds or event["kind"] in self.kinds)
        )


def _matches(globs: Collection[Glob], name: str) -> bool:
    return not globs or any(glob.matches(name) for glob in globs)


class FleetView:
    """Prints each wanted event once, and each change in a node's state."""

    def __init__(self, wanted: Wanted, as_json: bool) -> None:
        self._wanted, self._as_json = wanted, as_json
        self._seen = OrderedDict[int, None]()
        self._states: dict[str, str] = {}

    def show(self, messages: list[tuple[str, bytes]]) -> None:
        before = self._offline() if messages else None
        for topic, payload in messages:
            try:
                self._hear(topic, payload)
            except (ValueError, OverflowError, RecursionError):
                note(f"Skipped a malformed message on {topic[:200]}")
        if messages and not self._as_json and (offline := self._offline()) != before:
            more = f" and {len(offline) - MOST_NAMED} more" if len(offline) > MOST_NAMED else ""
            print_paragraph(f"Offline now: {', '.join(offline[:MOST_NAMED]) or 'none'}{more}", "    ")
        sys.stdout.flush()

    def _offline(self) -> list[str]:
        return sorted(node for node, state in self._states.items() if state == "offline")

    def _hear(self, topic: str, payload: bytes) -> None:
        _, node, branch, *_ = topic.split("/")
        if not self._wanted.node(node):
            return
        if branch == "status" and not payload:  # its owner has deleted the retained status
            self._states.pop(node, None)
        elif len(payload) > MOST_BYTES or not isinstance(fields := json.loads(payload), dict):
            raise ValueError("not a small object")
        elif branch == "status":
            self._status(node, fields.get("state"))
        else:
            self._event(fields)

    def _status(self, node: str, state: Any) -> None:
        if state not in ("online", "offline"):
            raise ValueError("no state")
        if self._states.get(node) == state:
            return
        if node in self._states or len(self._states) < MOST_REMEMBERED:
            self._states[node] = state
        now = timestamp(time.time())
        if self._as_json:
            print_json({"time": now, "node": node, "state": state})
        else:
            print(f"{local_time(now)}  {'OFFLINE' if state == 'offline' else state:7}  {printable(node)}")

    def _event(self, event: dict[str, Any]) -> None:
        texts = [event.get(key) for key in _TEXTS]
        if event.setdefault("channel", None) is not None:
            texts.append(event["channel"])
        if not all(isinstance(text, str) for text in texts):
            raise ValueError("not an event")
        identity = hash((event["node"], event["id"]))
        if identity in self._seen or not self._wanted.event(event):
            return
        local_time(event["time"])  # refuses what is not a time
        if self._as_json:
            print_json(event)
        else:
            print_event(event, f"{event['node']}: ")
        self._seen[identity] = None
        if len(self._seen) > MOST_REMEMBERED:
            self._seen.popitem(last=False)
