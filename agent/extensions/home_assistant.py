"""Keeps Home Assistant's devices in step with those that are watched."""

from __future__ import annotations

import json
import math
import random
import time
from collections import deque

from agent.daemon.inputs import Listener
from agent.daemon.node import Node
from agent.extensions.discovery import BUTTONS, Listing
from agent.extensions.extension import Extension
from agent.incidents.events import INFO, Event
from drivers.mqtt.abilities import Feature
from drivers.mqtt.link import MqttLink
from drivers.topic_limits import NARROW, USUAL

NOTE = "home_assistant"
PACE = 0.05  # seconds between messages
LONGEST_BIRTH_WAIT = 2.0  # so that a fleet does not answer at once
# A removal may be lost with its connection, so it is forgotten only once that has outlived it by this much.
REMOVAL_SETTLES = 600.0
# With nothing retained, a state that is sent before Home Assistant has subscribed to it is missed.
SUBSCRIBES_WITHIN = 5.0
REPEAT_EVERY = 300.0
MOST_MESSAGES = 5  # in a problem sensor's attributes


class HomeAssistant(Extension):
    """It queues names, and writes a payload only when its turn comes, so a backlog is small and current."""

    def __init__(self, node: Node) -> None:
        super().__init__(node)
        self._prefix, self._node = node.settings.home_assistant.prefix, node.settings.agent.node
        self._notes = node.pipeline.notes
        # Each listing's optional entities: those it should have, and those Home Assistant may hold.
        self._wanted: dict[Listing, list[str]] = {}
        self._listed = {Listing(*row[:3]): row[3:] for row in self._notes.get(NOTE, [])}
        self._to_announce: dict[Listing, None] = {}  # ordered sets
        self._to_update: dict[Listing, None] = {}
        self._to_repeat: dict[Listing, None] = {}
        self._outgoing: deque[tuple[str, object]] = deque()
        self._generation = -1
        self._connection: object = None
        self._send_at = 0.0
        self._born_again_at = self._settled_at = self._repeat_at = math.inf
        self._limit = USUAL

    def listeners(self) -> dict[str, Listener]:
        return {f"{self._prefix}/status": self._on_status}

    def on_event(self, event: Event) -> None:
        if event.fields["severity"] != INFO:
            self._to_update[self._listing_for(event.fields["device"])] = None

    def service(self, now: float, ready: set[int]) -> None:
        link = self.node.connections.upstream
        if not link.up:
            return
        if self._generation != self.node.pipeline.registry.generation:
            self._take_census()
        limit = NARROW if Feature.LONG_TOPICS in link.lacking else USUAL
        if self._connection is not link.connection or self._limit != limit or now >= self._born_again_at:
            self._connection, self._limit, self._born_again_at = link.connection, limit, math.inf
            self._to_announce |= dict.fromkeys(self._listed)
        if self._to_announce:
            self._repeat_at = now + SUBSCRIBES_WITHIN if Feature.RETAIN in link.lacking else math.inf
        elif now >= self._repeat_at:
            self._repeat_at = now + REPEAT_EVERY
            self._to_repeat = dict.fromkeys(self._wanted)
        if self._has_work():
            self._send_next(link, now)
        elif now >= self._settled_at:
            self._settled_at = math.inf
            self._remember(dict(self._wanted))

    def patience(self, now: float) -> float:
        if not self.node.connections.upstream.up:
            return math.inf
        due = self._send_at if self._has_work() else min(self._settled_at, self._repeat_at)
        return min(due, self._born_again_at) - now

    def _on_status(self, topic: str, payload: bytes, retained: bool) -> None:
        if payload == b"online" and not retained:  # a retained one comes with a connection, which announces
            due = time.monotonic() + random.uniform(0, LONGEST_BIRTH_WAIT)
            self._born_again_at = min(self._born_again_at, due)

    def _listing_for(self, device: str) -> Listing:
        """What concerns no watched device, such as a source that is down, is the node's problem."""
        listing = Listing(self._prefix, self._node, device)
        return listing if listing in self._wanted else listing._replace(device=None)

    def _take_census(self) -> None:
        pipeline, before = self.node.pipeline, self._wanted
        self._generation = pipeline.registry.generation
        learners = pipeline.learners.bindings if pipeline.learners else {}
        buttons = sorted(BUTTONS) if self.node.settings.control.mqtt else []
        itself = Listing(self._prefix, self._node, None)
        self._wanted = {itself: []} | {
            itself._replace(device=name): [*buttons, "state"] if name in learners else buttons
            for name in (*pipeline.devices, *learners)
        }
        if changed := sorted(before.keys() ^ self._wanted.keys(), key=lambda each: each.device or ""):
            self._to_announce |= dict.fromkeys(changed)
            self._to_update[itself] = None
            held = {each: sorted({*self._listed.get(each, ()), *now}) for each, now in self._wanted.items()}
            self._remember(self._listed | held)

    def _remember(self, listed: dict[Listing, list[str]]) -> None:
        if listed != self._listed:
            self._listed = listed
            self._notes.keep(NOTE, [[*listing, *extras] for listing, extras in listed.items()])

    def _has_work(self) -> bool:
        return bool(self._outgoing or self._to_update or self._to_announce or self._to_repeat)

    def _send_next(self, link: MqttLink, now: float) -> None:
        if now < self._send_at:
            return
        self._send_at = now + PACE
        if self._to_update or self._to_announce:  # repeats would put it off for ever
            self._settled_at = now + REMOVAL_SETTLES
        if not self._outgoing:
            self._outgoing += self._next_messages()
        topic, document = self._outgoing[0]
        if link.publish(topic, b"" if document is None else json.dumps(document).encode(), retain=True):
            self._outgoing.popleft()

    def _next_messages(self) -> list[tuple[str, object]]:
        """A problem sensor that has changed goes ahead of any announcements."""
        queue = self._to_update or self._to_announce or self._to_repeat
        listing = next(iter(queue))
        del queue[listing]
        extras = self._wanted.get(listing)
        if extras is None:
            # Under a new prefix, the same problem topic is still in use.
            moved = listing._replace(prefix=self._prefix) in self._wanted
            gone = [listing.config_topic] if moved else [listing.config_topic, listing.problem_topic]
            return [(topic, None) for topic in gone]
        messages: list[tuple[str, object]] = []
        if queue is self._to_announce:
            if dropped := [key for key in self._listed[listing] if key not in extras]:
                messages.append((listing.config_topic, listing.config(extras, dropped, self._limit)))
            messages.append((listing.config_topic, listing.config(extras, limit=self._limit)))
        return [*messages, (listing.problem_topic, self._problem(listing))]

    def _problem(self, listing: Listing) -> dict[str, object]:
        messages = [
            incident.message
            for incident in self.node.pipeline.incidents
            if incident.alert and self._listing_for(incident.place.device) == listing
        ]
        return {"state": "ON" if messages else "OFF", "messages": messages[-MOST_MESSAGES:]}
