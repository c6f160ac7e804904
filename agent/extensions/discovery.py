"""How a device is described to Home Assistant's MQTT discovery."""

from __future__ import annotations

import json
import re
from collections.abc import Collection
from typing import Any, NamedTuple

from agent.base import topics
from agent.base.text import printable
from agent.base.version import VERSION
from drivers.broker import topic_safe
from drivers.topic_limits import USUAL, TopicLimit
from models.digest import blake2b
from models.signals.kinds import GROUPS

BUTTONS = {"accept": "Accept as normal", "relearn": "Relearn"}
# Templates are constants. A name goes only into fields that Home Assistant takes literally.
AS_EVENT = (
    "{{ dict(value_json, event_type='cleared' if value_json.state == 'cleared' else value_json['class'])"
    " | tojson }}"
)
STATE = "{{ value_json.state if value_json is defined else None }}"  # a removed topic is empty


class Listing(NamedTuple):
    """One device in Home Assistant."""

    prefix: str
    node: str
    device: str | None  # None stands for the node itself

    @property
    def id(self) -> str:
        """The readable part loses characters; the digest tells apart the names that it confuses."""
        readable = re.sub(r"[^A-Za-z0-9]+", "_", f"{self.node} {self.device or ''}")[:48].strip("_")
        digest = blake2b(json.dumps([self.node, self.device]).encode()).hexdigest()
        return f"driftd_{readable}_{digest[:16]}"

    @property
    def config_topic(self) -> str:
        return f"{self.prefix}/device/{self.id}/config"

    @property
    def problem_topic(self) -> str:
        return topics.of_node(self.node, f"problem/{self.id}")

    def config(
        self, extras: Collection[str], dropped: Collection[str] = (), limit: TopicLimit = USUAL
    ) -> dict[str, Any]:
        """`extras` names its optional entities, and `dropped` those that Home Assistant should delete."""
        components = {
            key: self._entity(key) | {"unique_id": f"{self.id}_{key}"}
            for key in ("problem", "alert", *extras)
        }
        for entity in components.values():
            if "state_topic" in entity:
                entity["state_topic"] = limit.fit(entity["state_topic"])
        name = f"driftd {self.node}" if self.device is None else self.device
        return {
            "device": {"identifiers": [self.id], "name": printable(name), "manufacturer": "driftd"},
            "origin": {"name": "driftd", "sw_version": VERSION},
            "availability": [{"topic": topics.of_node(self.node, "status"), "value_template": STATE}],
            "components": components | {key: {"platform": self._entity(key)["platform"]} for key in dropped},
        }

    def _entity(self, key: str) -> dict[str, Any]:
        if key == "problem":
            return {
                "platform": "binary_sensor",
                "name": "Problem",
                "device_class": "problem",
                "state_topic": self.problem_topic,
                "value_template": STATE,
                "json_attributes_topic": self.problem_topic,
            }
        if key == "alert":
            # It reads the alerts themselves, which the outbox delivers through an outage.
            leaf = "alerts/#" if self.device is None else f"alerts/+/{topic_safe(self.device)}"
            return {
                "platform": "event",
                "name": "Alert",
                "state_topic": topics.of_node(self.node, leaf),
                "value_template": AS_EVENT,
                "event_types": [*GROUPS, "cleared"],
            }
        if key == "state":
            topic = topics.state(self.node, self.device or "")
            return {"platform": "sensor", "name": "State", "state_topic": topic, "value_template": STATE}
        return {
            "platform": "button",
            "name": BUTTONS[key],
            "entity_category": "config",
            "command_topic": topics.of_node(self.node, "command"),
            "payload_press": json.dumps({"command": key, "target": self.device}),
        }
