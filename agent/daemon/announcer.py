"""What goes upstream besides events: the node's status, its devices' states, and requests for labels."""

from __future__ import annotations

import json
import math

from agent.base import topics
from agent.control import status
from agent.daemon.node import Node
from agent.daemon.retained import Retained
from agent.pipeline.states import changed_states
from drivers.mqtt.abilities import Feature

STATUS_EVERY = 60.0
STATUS_AT_MOST_EVERY = 1.0


class Announcer:
    def __init__(self, node: Node) -> None:
        self._node = node
        self._name = node.settings.agent.node
        self._states = Retained()
        self._status_sent_at = self._repeat_at = 0.0
        self._status_covers: tuple[object, int] | None = None

    def service(self, now: float) -> None:
        pipeline, upstream = self._node.pipeline, self._node.connections.upstream
        if now >= self.status_due():
            payload = json.dumps(status.summary(self._node)).encode()
            if upstream.publish(topics.of_node(self._name, "status"), payload, retain=True):
                self._status_sent_at, self._status_covers = now, self._situation()
                if Feature.RETAIN in upstream.lacking and now >= self._repeat_at:
                    self._repeat_at = now + STATUS_EVERY
                    self._states.repeat()
        for device, state in changed_states(pipeline).items():
            self._states.set(topics.state(self._name, device), state)
        if learners := pipeline.learners:
            for device, request in list(learners.requests.items()):
                topic = topics.of_device(self._name, "requests", device)
                if upstream.publish(topic, json.dumps(request).encode()):
                    del learners.requests[device]
        self._states.send(upstream)

    def status_due(self) -> float:
        if not self._node.connections.upstream.up:
            return math.inf
        stale = self._status_covers != self._situation()
        return self._status_sent_at + (STATUS_AT_MOST_EVERY if stale else STATUS_EVERY)

    def _situation(self) -> tuple[object, int]:
        return self._node.connections.upstream.connection, self._node.pipeline.incidents.seq
