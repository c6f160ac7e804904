"""What goes out on a link: a window of unconfirmed messages, and refusing one that blocks the rest."""

import math
from typing import Final, NamedTuple

from paho.mqtt.client import Client
from paho.mqtt.properties import Properties
from paho.mqtt.reasoncodes import ReasonCode

from drivers.broker import check_topic
from drivers.link_log import LinkLog

_WINDOW: Final = 20
_LARGEST_PACKET: Final = 268_435_455
_STRIKES: Final = 5  # hang-ups in a row on one message, after which it is refused


class _Sent(NamedTuple):
    topic: str
    token: int | None
    size: int


class Publisher:
    def __init__(self, log: LinkLog) -> None:
        self.results: list[tuple[int, str]] = []
        self.unconfirmed: dict[int, _Sent] = {}  # by packet id, on this connection
        self.one_by_one = 0  # messages still to be sent alone, to find which the broker hangs up on
        self._log = log
        self._suspect: _Sent | None = None
        self._strikes = 0
        self.heed(None)

    def heed(self, limits: Properties | None) -> None:
        """Keep to what a broker said as it accepted the connection."""
        self._window = min(_WINDOW, getattr(limits, "ReceiveMaximum", _WINDOW))
        self._max_packet = getattr(limits, "MaximumPacketSize", _LARGEST_PACKET)
        self._can_retain = bool(getattr(limits, "RetainAvailable", True))

    def send(self, client: Client, topic: str, payload: bytes, retain: bool, token: int | None) -> bool:
        """False if the window is full."""
        if len(self.unconfirmed) >= (1 if self.one_by_one else self._window):
            return False
        try:
            check_topic(topic)
            sent = _Sent(topic, token, _packet_size(topic, payload))
            self._check_acceptable(sent)
        except ValueError as error:
            self._settle(token, str(error))
        else:
            self.unconfirmed[client.publish(topic, payload, 1, retain and self._can_retain).mid] = sent
        return True

    def confirm(self, packet_id: int, reason: ReasonCode) -> None:
        sent = self.unconfirmed.pop(packet_id)
        self.one_by_one = max(self.one_by_one - 1, 0)
        if self._is_suspect(sent):
            self._suspect, self._strikes = None, 0
        self._settle(sent.token, str(reason).lower() if reason.is_failure else "")

    def blame_unconfirmed(self) -> None:
        """The broker has hung up."""
        if self.unconfirmed:
            self.one_by_one = _WINDOW
        if len(self.unconfirmed) == 1:
            [sent] = self.unconfirmed.values()
            self._strikes = self._strikes + 1 if self._is_suspect(sent) else 1
            self._suspect = sent

    def _check_acceptable(self, sent: _Sent) -> None:
        """A broker hangs up on what it cannot take, so one such message would block all the rest."""
        if sent.size > self._max_packet:
            raise ValueError(f"larger than the broker's limit of {self._max_packet} bytes")
        if self._strikes >= _STRIKES and self._is_suspect(sent):
            raise ValueError(f"the broker hung up on it {_STRIKES} times; it may be too large or not allowed")

    def _is_suspect(self, sent: _Sent) -> bool:
        suspect = self._suspect
        return suspect is not None and sent[:2] == suspect[:2] and sent.size >= suspect.size

    def _settle(self, token: int | None, refusal: str) -> None:
        if refusal:
            self._log.warn(f"a message could not be published: {refusal}")
        if token is not None:
            self.results.append((token, refusal))


def _packet_size(topic: str, payload: bytes) -> int:
    body = 2 + len(topic.encode()) + 2 + 1 + len(payload)  # topic, packet id, no properties, payload
    return 1 + math.ceil(body.bit_length() / 7) + body
