"""One connection to a broker: moves its packets, and hands each to the part of the link that it concerns."""

import math
from collections.abc import Callable
from typing import Final, NamedTuple

from paho.mqtt.client import Client, ConnectFlags, DisconnectFlags
from paho.mqtt.properties import Properties
from paho.mqtt.reasoncodes import ReasonCode

from drivers.mqtt import causes
from drivers.mqtt.abilities import Abilities, Feature
from drivers.mqtt.handshake import Handshake
from drivers.mqtt.inbox import Inbox
from drivers.mqtt.publisher import Publisher
from drivers.mqtt.subscriber import Subscriber
from drivers.mqtt.wire import Wire

SOON_SECONDS: Final = 0.05
IDLE_SECONDS: Final = 60.0
_ROUND_TRIP_SECONDS: Final = 0.002
_USUAL_WINDOW: Final = 20  # of an MQTT 3.1.1 broker, which cannot be asked for more
_READS_A_TURN: Final = 500


class Parts(NamedTuple):
    """They outlast a connection."""

    handshake: Handshake
    abilities: Abilities
    inbox: Inbox
    subscriber: Subscriber
    publisher: Publisher


class Connection:
    def __init__(self, wire: Wire, parts: Parts, on_up: Callable[[], None]) -> None:
        self.wire = wire
        self.cause = ""  # why it must end
        self._handshake, self._abilities, self._inbox, self._subscriber, self._publisher = parts
        self._version_5 = parts.handshake.broker.protocol == "5"
        self._on_up = on_up
        self._up = False
        self._due_in = math.inf
        client = wire.client
        self._inbox.attach(client)
        client.max_packet, client.wants_identifiers = self._inbox.max_packet, self._subscriber.may_overlap
        client.deliver_to(self._inbox.deliver)
        client.on_connect = self._connected
        client.on_subscribe = self._subscribed
        client.on_unsubscribe = self._unsubscribed
        client.on_publish = self._published
        client.on_disconnect = self._disconnected

    def patience(self, now: float) -> float:
        client = self.wire.client
        if self.cause or self.wire.has_decrypted_input():
            return 0.0
        if client.want_write() or not self._up:
            return min(self._due_in, SOON_SECONDS)
        copies_due_in = max(self._inbox.copies.due - now, 0.0)
        return min(self._due_in, copies_due_in, (client.keepalive or IDLE_SECONDS) / 4)

    def exchange(self, now: float) -> None:
        wire, client, inbox = self.wire, self.wire.client, self._inbox
        self._due_in, inbox.copies.now = math.inf, now
        for _ in range(_READS_A_TURN):
            before = inbox.received
            client.loop_read()  # one packet, with no word on whether there was one
            if inbox.received == before and (self.cause or not wire.has_input()):
                break
        else:
            self._due_in = 0.0
        if self._up and not self.cause:
            inbox.copies.end_turn(inbox.crowded or self._due_in == 0.0)
            self._subscriber.service(client, now)
        if client.want_write():
            with wire.corked():  # so that a new filter reaches the broker together with the end of an old one
                client.loop_write()
        client.loop_misc()

    def acknowledge(self, upto: int) -> None:
        unacked = self._inbox.unacked
        if not unacked or unacked[0][0] > upto:
            return
        if not self._version_5 and len(unacked) >= _USUAL_WINDOW:
            self._due_in = min(self._due_in, _ROUND_TRIP_SECONDS)  # the broker is holding more back
        with self.wire.corked():  # since a segment for each would cost more than reading a message
            self._inbox.acknowledge(upto)

    def release(self) -> None:
        self.wire.close()
        self._inbox.attach(None)
        self._publisher.unconfirmed.clear()

    def _connected(
        self,
        client: Client,
        _data: object,
        flags: ConnectFlags,
        reason: ReasonCode,
        limits: Properties | None,
    ) -> None:
        handshake = self._handshake
        if reason.is_failure:
            self.cause = handshake.refused(str(reason))
        elif cause := handshake.accepted(flags.session_present):
            self.cause = cause
            client.disconnect()
        else:
            self._up = True
            self._on_up()
            self._abilities.connected(limits, handshake.refused_in_will)
            self._publisher.heed(limits)
            self._inbox.copies.connected(handshake.session.held)
            has_identifiers = self._version_5 and getattr(limits, "SubscriptionIdentifierAvailable", True)
            self._subscriber.begin(client, has_identifiers)
            self._inbox.copies.requested(self._subscriber.requested)

    def _subscribed(
        self, client: Client, _data: object, mid: int, reasons: list[ReasonCode], _more: object
    ) -> None:
        if self._subscriber.subscribed(client, mid, reasons):
            self._subscriptions_changed()

    def _unsubscribed(
        self, client: Client, _data: object, mid: int, reasons: list[ReasonCode], _more: object
    ) -> None:
        if self._subscriber.unsubscribed(client, mid, reasons):
            self._subscriptions_changed()
        self._confirm(client, mid, "")

    def _subscriptions_changed(self) -> None:
        self._inbox.copies.subscribed(self._handshake.session.held, self._inbox.crowded)
        self._inbox.copies.requested(self._subscriber.requested)
        downgraded = self._subscriber.downgraded
        self._abilities.grants_qos_1 = not downgraded
        if downgraded and not (self._version_5 or self._handshake.will):  # then it is the only sign
            self._abilities.declare_lacking(Feature.QOS_1)

    def _published(self, client: Client, _data: object, mid: int, reason: ReasonCode, _more: object) -> None:
        self._confirm(client, mid, str(reason).lower() if reason.is_failure else "")

    def _confirm(self, client: Client, mid: int, refusal: str) -> None:
        if self._publisher.one_by_one:
            self._due_in = min(self._due_in, _ROUND_TRIP_SECONDS)
        self._publisher.confirm(client, mid, refusal)

    def _disconnected(
        self, _client: Client, _data: object, flags: DisconnectFlags, reason: ReasonCode, more: object
    ) -> None:
        if self.cause:
            return
        if reason == "Keep alive timeout":
            self.cause = "the broker stopped answering"
        elif flags.is_disconnect_packet_from_server and reason.is_failure:
            self.cause = causes.of_disconnect(str(reason), getattr(more, "ReasonString", ""))
        else:
            self.cause = causes.HUNG_UP if self._up else self._handshake.rebuffed()
