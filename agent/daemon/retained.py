"""Retained topics that say how things stand, of which only the latest value matters."""

from __future__ import annotations

import json

from drivers.mqtt.link import MqttLink


class Retained:
    """Each is sent when it changes, and again on a new connection, since the broker may have lost it."""

    def __init__(self) -> None:
        self._payloads: dict[str, bytes] = {}
        self._unsent: dict[str, None] = {}  # in order
        self._connection: object = None

    def set(self, topic: str, document: object) -> None:
        """None removes the topic from the broker."""
        payload = b"" if document is None else json.dumps(document).encode()
        if payload != self._payloads.get(topic, b""):
            self._payloads[topic] = payload
            self._unsent[topic] = None

    def repeat(self) -> None:
        self._unsent |= dict.fromkeys(self._payloads)

    def send(self, link: MqttLink) -> None:
        if self._connection is not link.connection:
            self._connection = link.connection
            self.repeat()
        while self._unsent:
            topic = next(iter(self._unsent))
            if not link.publish(topic, self._payloads[topic], retain=True):
                return
            del self._unsent[topic]
            if not self._payloads[topic]:
                del self._payloads[topic]
