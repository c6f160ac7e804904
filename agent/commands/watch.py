"""Follow the events of every node on a broker, and see which nodes are offline.

example:
  driftd watch mqtt://localhost
  driftd watch -c driftd.toml --alerts --node 'barn*' --device '*freezer*'
"""

from __future__ import annotations

import json
import logging
import os
import secrets
import select
import sys
import time
from argparse import ArgumentParser, Namespace
from collections import OrderedDict
from typing import Any

from agent import topics
from agent.commands.broker_options import add_broker_options, as_usage_error, broker_keys
from agent.commands.options import add_config, add_json, names
from agent.errors import CommandError, UsageError
from agent.pipeline.events import CLASS_OF, timestamp
from agent.probe.listening import note
from agent.settings import files
from agent.settings.sources import BrokerSettings
from agent.settings.tables import SettingError, fill
from agent.settings.values import Glob
from agent.terminal import local_time, print_event, print_json, print_paragraph
from agent.text import printable
from drivers.mqtt.link import MqttLink

FILTERS = [f"{topics.ROOT}+/{leaf}" for leaf in ("status", "alerts/#", "notices/#")]
MOST_REMEMBERED = 50_000  # events, and again nodes
MOST_BYTES = 256 * 1024
MOST_NAMED = 20
TURN = 0.2  # seconds
_TEXTS = ("id", "time", "node", "device", "class", "kind", "state", "severity", "message")


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("target", nargs="?", metavar="URL", help="the broker (default: the configuration's)")
    add_config(parser, None)
    add_json(parser)
    only = parser.add_argument_group("show only")
    only.add_argument("--alerts", action="store_true", help="alerts and their clears, and no notices")
    for key in ("node", "device"):
        only.add_argument(f"--{key}", type=Glob, action="append", metavar="GLOB", help=f"these {key}s")
    only.add_argument("--class", type=names, action="extend", metavar="A,B", help="failure, anomaly or drift")
    only.add_argument("--kind", type=names, action="extend", metavar="A,B", help="such as silent,stuck")
    broker = parser.add_argument_group("for the broker")
    add_broker_options(broker)


def run(options: Namespace) -> None:
    for key, known in (("class", set(CLASS_OF.values())), ("kind", set(CLASS_OF))):
        if unknown := set(getattr(options, key) or ()) - known:
            raise UsageError(f"--{key}: there is no {min(unknown)}; choose from {', '.join(sorted(known))}")
    if not options.target and not options.config and os.path.exists(files.DEFAULT_FILE):
        options.config = files.DEFAULT_FILE
    try:
        broker = files.broker_for(fill(BrokerSettings, broker_keys(options)))
    except SettingError as error:
        raise as_usage_error(error) from None
    logging.getLogger("driftd").disabled = True  # the link's state is told here
    heard: list[tuple[str, bytes]] = []
    link = MqttLink(
        broker,
        f"driftd-watch-{secrets.token_hex(4)}",
        FILTERS,
        lambda topic, payload, _retained: heard.append((topic, payload)),
        persistent=False,
    )
    fleet, was_up = Fleet(options), False
    try:
        while True:
            link.service(time.monotonic())
            link.acknowledge(link.received)
            if link.problem and not link.connections:
                raise CommandError(f"{broker.address}: {link.problem}")
            if link.refused_topics:
                raise CommandError(f"the broker refuses the subscription to {', '.join(link.refused_topics)}")
            if link.up != was_up:
                was_up = link.up
                lost = f"Lost {broker.address}; retrying. Events are missed until it is back."
                note(f"Watching {broker.address}. Ctrl-C ends." if link.up else lost)
            fleet.show(heard)  # not in the link's callback, so that a closed pipe ends the command
            heard.clear()
            fd = link.fileno()
            select.select([] if fd is None else [fd], [], [], min(link.patience(time.monotonic()), TURN))
    except KeyboardInterrupt:
        pass
    finally:
        link.close()


class Fleet:
    """Prints each wanted event once, and each change in a node's state."""

    def __init__(self, options: Namespace) -> None:
        self._options = options
        self._seen = OrderedDict[int, None]()
        self._states: dict[str, str] = {}

    def show(self, messages: list[tuple[str, bytes]]) -> None:
        before = self._offline() if messages else None
        for topic, payload in messages:
            try:
                self._hear(topic, payload)
            except (ValueError, OverflowError, RecursionError):
                note(f"Skipped a malformed message on {topic[:200]}")
        if messages and not self._options.json and (offline := self._offline()) != before:
            more = f" and {len(offline) - MOST_NAMED} more" if len(offline) > MOST_NAMED else ""
            print_paragraph(f"Offline now: {', '.join(offline[:MOST_NAMED]) or 'none'}{more}", "    ")
        sys.stdout.flush()

    def _offline(self) -> list[str]:
        return sorted(node for node, state in self._states.items() if state == "offline")

    def _hear(self, topic: str, payload: bytes) -> None:
        _, node, branch, *_ = topic.split("/")
        if not _matches(self._options.node, node):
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
        if self._options.json:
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
        if identity in self._seen or not self._wanted(event):
            return
        local_time(event["time"])  # refuses what is not a time
        if self._options.json:
            print_json(event)
        else:
            print_event(event, f"{event['node']}: ")
        self._seen[identity] = None
        if len(self._seen) > MOST_REMEMBERED:
            self._seen.popitem(last=False)

    def _wanted(self, event: dict[str, Any]) -> bool:
        options = vars(self._options)
        return (
            not (options["alerts"] and event["severity"] == "info")
            and _matches(options["device"], event["device"])
            and all(not options[key] or event[key] in options[key] for key in ("class", "kind"))
        )


def _matches(globs: list[Glob] | None, name: str) -> bool:
    return not globs or any(glob.matches(name) for glob in globs)
