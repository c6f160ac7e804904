"""A link that keeps Victron GX devices talking. One falls silent a minute after it was last asked to."""

import math
import re
from dataclasses import dataclass
from typing import Any, Final

from drivers.broker import Broker, matcher
from drivers.mqtt.inbox import OnMessage
from drivers.mqtt.link import MqttLink

_EVERY_SECONDS: Final = 25.0  # so that one can be lost
_REFRESH_SECONDS: Final = 300.0  # or a full battery, whose charge does not change, would look dead
_MOST_PORTALS: Final = 64
_PORTAL_ID: Final = re.compile("[0-9a-fA-F]{12}")
_SERIAL: Final = "system/0/Serial"  # retained by every GX, awake or not
_REPUBLISHED: Final = "full_publish_completed"
# Before Venus OS 3.20 a payload lists the topics wanted, so only a GX that has sent _REPUBLISHED gets this.
_CHANGES_ONLY: Final = b'{"keepalive-options":["suppress-republish"]}'


@dataclass
class _Portal:
    due: float = -math.inf
    refresh_due: float = -math.inf
    sends_changes: bool = False


class VictronLink(MqttLink):
    """It publishes `R/<portal id>/keepalive`, which is a request to read, and nothing else of its own."""

    def __init__(
        self, broker: Broker, client_id: str, topics: list[str], on_message: OnMessage, **options: Any
    ) -> None:
        named = dict.fromkeys(each.split("/")[1].replace("#", "+") for each in topics if each[:2] == "N/")
        self._portals = {name: _Portal() for name in named if _PORTAL_ID.fullmatch(name)}
        self._is_owners = matcher(topics)
        self._owner = on_message
        self._asked_on: object = None
        signs = [f"N/{name}/{_SERIAL}" for name in named if name not in self._portals]
        signs += [f"N/{name}/{_REPUBLISHED}" for name in named]
        super().__init__(broker, client_id, topics + signs, self._hear, **options)

    def patience(self, now: float) -> float:
        patience = super().patience(now)
        if self._portals and self.subscribed:
            due = min(portal.due for portal in self._portals.values())
            return min(patience, due - now if due > now else 1.0)  # overdue only while the window is full
        return patience

    def service(self, now: float) -> None:
        super().service(now)
        if not self._portals or not self.subscribed:  # or the answer could come before the subscription
            return
        if self._asked_on is not self.connection:
            self._asked_on = self.connection
            self._portals = {name: _Portal() for name in self._portals}
        for name, portal in self._portals.items():
            everything = not portal.sends_changes or now >= portal.refresh_due
            if now >= portal.due and self.publish(
                f"R/{name}/keepalive", b"" if everything else _CHANGES_ONLY
            ):
                portal.due = now + _EVERY_SECONDS
                if everything:
                    portal.refresh_due = now + _REFRESH_SECONDS

    def _hear(self, topic: str, payload: bytes, retained: bool) -> None:
        if not topic.startswith(("N/", "R/")) or self._heed(topic, payload):
            self._owner(topic, payload, retained)

    def _heed(self, topic: str, payload: bytes) -> bool:
        """Returns whether the message is for the owner."""
        name, _, path = topic[2:].partition("/")
        portal = self._portals.get(name)
        if topic[0] == "R":
            return portal is None or path != "keepalive"  # MQTT 3.1.1 sends ours back
        if portal is None:
            is_gx = b'"value"' in payload and (path == _SERIAL or _PORTAL_ID.fullmatch(name))
            if is_gx and len(self._portals) < _MOST_PORTALS:
                self._portals[name] = _Portal()
        elif path == _REPUBLISHED:
            portal.sends_changes = True
        return path not in (_SERIAL, _REPUBLISHED) or bool(self._is_owners(topic))
