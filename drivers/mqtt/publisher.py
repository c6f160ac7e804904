"""What goes out on a link: a window of unconfirmed messages, and refusing one that blocks the rest."""

import math
from typing import Final, NamedTuple

from paho.mqtt.client import Client
from paho.mqtt.properties import Properties

from drivers.broker import check_topic
from drivers.link_log import LinkLog
from drivers.mqtt import losses
from drivers.mqtt.abilities import Abilities, Feature
from drivers.mqtt.receipts import ask_for_receipt
from drivers.topic_limits import NARROW

_WINDOW: Final = 20
_LARGEST_PACKET: Final = 268_435_455
_STRIKES: Final = 5  # hang-ups in a row on one message, after which it is refused


class Message(NamedTuple):
    topic: str
    payload: bytes
    retain: bool
    token: int | None


class _Sent(NamedTuple):
    message: Message
    used: set[Feature]
    spared: set[Feature]  # what it would have used on another broker


class Publisher:
    def __init__(self, abilities: Abilities, log: LinkLog, lost: losses.Losses) -> None:
        self.results: list[tuple[int, str]] = []
        self.unconfirmed: dict[int, _Sent] = {}  # by packet id, on this connection
        self.one_by_one = 0  # messages still to be sent alone, to find which the broker hangs up on
        self._abilities = abilities
        self._log = log
        self._lost = lost
        self._suspect: Message | None = None
        self._strikes = 0
        self.heed(None)

    def heed(self, limits: Properties | None) -> None:
        """Keep to what a broker said as it accepted the connection."""
        self._window = min(_WINDOW, getattr(limits, "ReceiveMaximum", _WINDOW))
        self._max_packet = getattr(limits, "MaximumPacketSize", _LARGEST_PACKET)

    def send(self, client: Client, message: Message) -> bool:
        """False if the window is full."""
        if len(self.unconfirmed) >= (1 if self.one_by_one else self._window):
            return False
        self._send(client, message)
        return True

    def confirm(self, client: Client, packet_id: int, refusal: str) -> None:
        """For a PUBACK, or for the receipt that stands for one at QoS 0."""
        if (sent := self.unconfirmed.pop(packet_id, None)) is None:
            return
        self.one_by_one = max(self.one_by_one - 1, 0)
        if self._is_suspect(sent.message):
            self._suspect, self._strikes = None, 0
        if not refusal:
            self._abilities.accepted(sent.used, sent.spared)
        elif self._abilities.accused(sent.used, refusal):
            return self._send(client, sent.message)
        else:
            self._abilities.acquit(sent.spared)
        self._settle(sent.message, refusal)

    def blame_unconfirmed(self, cause: str) -> bool:
        """The broker has hung up. Returns whether a plainer message might do."""
        if self.unconfirmed:
            self.one_by_one = _WINDOW
        if any(self._abilities.accused(sent.used, cause) for sent in self.unconfirmed.values()):
            return True
        if len(self.unconfirmed) != 1:
            return False
        [sent] = self.unconfirmed.values()
        self._strikes = self._strikes + 1 if self._is_suspect(sent.message) else 1
        self._suspect = sent.message
        return self._abilities.rejected(sent.used, sent.spared)

    def _send(self, client: Client, message: Message) -> None:
        narrowed = NARROW.fit(message.topic)
        wanted = {Feature.QOS_1}
        if message.retain:
            wanted.add(Feature.RETAIN)
        if narrowed != message.topic:
            wanted.add(Feature.LONG_TOPICS)
        used = wanted - self._abilities.to_spare()
        topic = message.topic if Feature.LONG_TOPICS in used else narrowed
        try:
            check_topic(message.topic)
            self._check_acceptable(message, _packet_size(topic, message.payload))
        except ValueError as error:
            self._abilities.acquit(wanted)
            return self._settle(message, str(error))
        qos = int(Feature.QOS_1 in used)
        packet_id = client.publish(topic, message.payload, qos, Feature.RETAIN in used).mid
        self.unconfirmed[packet_id if qos else ask_for_receipt(client)] = _Sent(message, used, wanted - used)

    def _check_acceptable(self, message: Message, size: int) -> None:
        """A broker hangs up on what it cannot take, so one such message would block all the rest."""
        if size > self._max_packet:
            raise ValueError(f"larger than the broker's limit of {self._max_packet} bytes")
        if self._strikes >= _STRIKES and self._is_suspect(message):
            raise ValueError(f"the broker hung up on it {_STRIKES} times; it may be too large or not allowed")

    def _is_suspect(self, message: Message) -> bool:
        suspect = self._suspect
        return (
            suspect is not None
            and (message.topic, message.token) == (suspect.topic, suspect.token)
            and len(message.payload) >= len(suspect.payload)
        )

    def _settle(self, message: Message, refusal: str) -> None:
        if refusal:
            self._log.warn(f"a message could not be published: {refusal}")
            self._lost.note(losses.NOT_PUBLISHED, f"could not publish to {message.topic[:150]}: {refusal}")
        if message.token is not None:
            self.results.append((message.token, refusal))


def _packet_size(topic: str, payload: bytes) -> int:
    body = 2 + len(topic.encode()) + 2 + 1 + len(payload)  # topic, packet id, no properties, payload
    return 1 + math.ceil(body.bit_length() / 7) + body
