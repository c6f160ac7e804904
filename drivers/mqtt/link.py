"""A link to an MQTT broker that is driven by its owner's loop, never blocks, and reconnects for ever."""

import math
import random
import select
import socket
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from typing import Final

from paho.mqtt.client import Client, ConnectFlags, DisconnectFlags
from paho.mqtt.properties import Properties
from paho.mqtt.reasoncodes import ReasonCode

from drivers.broker import Broker, matcher
from drivers.link_log import STABLE_SECONDS, LinkLog
from drivers.mqtt import causes
from drivers.mqtt.client import ReceivingClient
from drivers.mqtt.dial import Dial
from drivers.mqtt.publisher import Publisher
from drivers.mqtt.session import Session
from drivers.mqtt.subscriber import Subscriber

_USUAL_WINDOW: Final = 20  # of an MQTT 3.1.1 broker, which cannot be asked for more
_READS_A_TURN: Final = 500

_FIRST_RETRY_SECONDS: Final = 0.5
_LAST_RETRY_SECONDS: Final = 10.0
_LAST_EVICTED_RETRY_SECONDS: Final = STABLE_SECONDS / 2  # so that a clone never lets us seem stable
_ANSWER_SECONDS: Final = 10.0
_CLOSE_SECONDS: Final = 1.0
_SOON_SECONDS: Final = 0.05
_ROUND_TRIP_SECONDS: Final = 0.002
_IDLE_SECONDS: Final = 60.0

_DISCARDED: Final = "the stale session is gone"  # ends a connection, and is no failure
_TCP_CORK: Final[int | None] = getattr(socket, "TCP_CORK", None)  # Linux only


class MqttLink:
    """Input is acknowledged when the owner says so. Output is never queued across connections.

    `session` is what the broker may still hold for `client_id` from earlier links.
    """

    def __init__(
        self,
        broker: Broker,
        client_id: str,
        topics: list[str],
        on_message: Callable[[str, bytes, bool], None],
        will: tuple[str, bytes] | None = None,
        max_packet: int = 300_000,
        persistent: bool = True,
        session: Session | None = None,
    ) -> None:
        self.up = False
        self.problem = ""
        self.received = 0
        self.redelivered = False  # of the message being handed over
        self.connections = 0
        self.connection = object()  # replaced at each connection, and equal to no other link's
        self.client_id = client_id

        self._broker = broker
        self._is_wanted = matcher(topics)
        self._on_message = on_message
        self._will = will
        self._max_packet = max_packet
        self._log = LinkLog(broker.address)
        self._session = session or Session()
        self._subscriber = Subscriber(topics, self._session, self._log)
        self._persistent = persistent and bool(topics)

        self._now = -math.inf
        self._since = -math.inf  # when the attempt began, or the connection came up
        self._retry_at = -math.inf
        self._failed_attempts = 0
        self._brief_connections = 0
        self._dial: Dial | None = None
        self._publisher = Publisher(self._log)

        # The rest belongs to one connection.
        self._client: ReceivingClient | None = None
        self._tcp: socket.socket | None = None  # a duplicate of what lies under TLS or a WebSocket
        self._poll = select.poll()
        self._cause = ""
        self._due_in = math.inf
        self._unacked: deque[tuple[int, int]] = deque()  # (`received` at the time, packet id)

    @property
    def refused_topics(self) -> list[str]:
        return self._subscriber.refused

    def fileno(self) -> int | None:
        return None if self._tcp is None else self._tcp.fileno()

    def patience(self, now: float) -> float:
        """Seconds until `service` is due, unless the descriptor becomes readable first."""
        client = self._client
        if client is None:
            return _SOON_SECONDS if self._dial else min(max(self._retry_at - now, 0.0), _IDLE_SECONDS)
        if self._cause or _has_decrypted_input(client):
            return 0.0
        if client.want_write() or not self.up:
            return min(self._due_in, _SOON_SECONDS)
        return min(self._due_in, (client.keepalive or _IDLE_SECONDS) / 4)

    def service(self, now: float) -> None:
        self._now = now
        try:
            if self._client is not None:
                self._exchange(self._client)
            elif self._dial is not None:
                self._await_dial(self._dial)
            elif now >= self._retry_at:
                self._start_dial()
        except Exception as error:  # paho lets some malformed packets raise
            self._cause = f"the connection failed with {type(error).__name__}"
        if self._cause == _DISCARDED:
            self._release()
        elif self._cause:
            self._retry_later(self._cause)

    def acknowledge(self, upto: int) -> None:
        """Tell the broker that the first `upto` messages ever received are safe."""
        unacked, client = self._unacked, self._client
        if client is None or not unacked or unacked[0][0] > upto:
            return
        if self._broker.protocol != "5" and len(unacked) >= _USUAL_WINDOW:
            self._due_in = min(self._due_in, _ROUND_TRIP_SECONDS)  # the broker is holding more back
        self._cork(True)  # one segment for all, since each would cost more than reading a message
        while unacked and unacked[0][0] <= upto:
            client.ack(unacked.popleft()[1], 1)
        self._cork(False)

    def publish(self, topic: str, payload: bytes, *, retain: bool = False, token: int | None = None) -> bool:
        """Send at QoS 1. False means try later; after True, `take_results` or a new connection follows."""
        client = self._client
        if client is None or not self.up or self._cause:
            return False
        return self._publisher.send(client, topic, payload, retain, token)

    def take_results(self) -> list[tuple[int, str]]:
        """(token, "") for each publish that was accepted since the last call, (token, why) if refused."""
        results, self._publisher.results = self._publisher.results, []
        return results

    def close(self, for_good: bool = False) -> None:
        """Wait briefly for confirmations and say goodbye, so that the will is not sent."""
        if self._client is not None and self._tcp is not None:
            with suppress(Exception):
                if for_good and self.up:
                    self._subscriber.leave(self._client)
                self._say_goodbye(self._client, self._tcp)
        self._release()
        self._retry_at = math.inf

    # Connecting

    @property
    def _discarding(self) -> bool:
        """It takes a connection of its own, since MQTT 3.1.1 cannot start a session clean and keep it."""
        return self._persistent and self._session.stale

    def _start_dial(self) -> None:
        self._since = self._now
        will, persistent = (None, False) if self._discarding else (self._will, self._persistent)
        self._dial = Dial(self._broker, self.client_id, will, self._max_packet, persistent)
        self._dial.start()

    def _await_dial(self, dial: Dial) -> None:
        if dial.is_alive():
            if self._now - self._since > _ANSWER_SECONDS:  # DNS has no time limit
                self.problem = self.problem or causes.NO_ANSWER
                self._log.down(self.problem)
            return
        self._dial, self._client = None, dial.client
        client, stream = dial.client, dial.client.socket()
        if dial.problem or stream is None:
            self._cause = dial.problem or causes.of_rebuff(self._broker)
            return
        self._since = self._now
        self._tcp = socket.socket(fileno=socket.dup(stream.fileno()))
        self._tcp.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._poll.register(self._tcp, select.POLLIN)
        client.on_connect = self._connected
        client.deliver_to(self._deliver)
        client.on_publish = self._confirmed
        client.on_disconnect = self._disconnected

    def _connected(
        self,
        client: Client,
        _userdata: object,
        _flags: ConnectFlags,
        reason: ReasonCode,
        limits: Properties | None,
    ) -> None:
        if reason.is_failure:
            self._cause = causes.of_refusal(str(reason))
            return
        if self._discarding:
            self._session.discarded()
            self._cause = _DISCARDED
            client.disconnect()
            return
        self.up, self.problem, self._since = True, "", self._now
        self.connections += 1
        self.connection = object()
        self._failed_attempts = 0
        self._publisher.heed(limits)
        self._log.up("connected")
        self._subscriber.subscribe(client)

    # Input

    def _exchange(self, client: Client) -> None:
        self._due_in = math.inf
        for _ in range(_READS_A_TURN):
            before = self.received
            client.loop_read()  # one packet, with no word on whether there was one
            if self.received == before and (
                self._cause or not (self._poll.poll(0) or _has_decrypted_input(client))
            ):
                break
        else:
            self._due_in = 0.0
        if client.want_write():
            self._cork(True)  # so that a new filter reaches the broker together with the end of an old one
            client.loop_write()
            self._cork(False)
        client.loop_misc()
        if not self.up and self._now - self._since > _ANSWER_SECONDS:
            self._cause = self._cause or causes.NO_ANSWER

    def _deliver(self, name: bytes, payload: bytes, qos: int, mid: int, retained: bool, again: bool) -> None:
        try:
            topic = name.decode()
        except UnicodeDecodeError:
            self._log.warn("skipping messages whose topic is not UTF-8")
            return self._skip(qos, mid)
        if len(payload) > self._max_packet:  # an MQTT 3.1.1 broker cannot be told the limit
            self._log.warn(f"skipping messages larger than {self._max_packet} bytes")
            return self._skip(qos, mid)
        if not self._is_wanted(topic):  # a widened filter brought it, or one that has since been removed
            return self._skip(qos, mid)
        self.received += 1
        if qos:
            self._unacked.append((self.received, mid))
        self.redelivered = again
        try:
            self._on_message(topic, payload, retained)
        except Exception as error:
            self._log.failed_on_input(error)

    def _skip(self, qos: int, mid: int) -> None:
        """The owner never hears of a skipped message, and acks must keep their order."""
        if qos and self._unacked:
            self._unacked.append((self._unacked[-1][0], mid))
        elif self._client is not None:
            self._client.ack(mid, qos)

    def _cork(self, corked: bool) -> None:
        if self._tcp is not None and _TCP_CORK is not None:
            self._tcp.setsockopt(socket.IPPROTO_TCP, _TCP_CORK, corked)

    def _confirmed(
        self, _client: Client, _userdata: object, mid: int, reason: ReasonCode, _properties: object
    ) -> None:
        if self._publisher.one_by_one:
            self._due_in = 0.0
        self._publisher.confirm(mid, reason)

    # Disconnecting

    def _disconnected(
        self,
        _client: Client,
        _userdata: object,
        flags: DisconnectFlags,
        reason: ReasonCode,
        _properties: object,
    ) -> None:
        if self._cause:
            return
        if reason == "Keep alive timeout":
            self._cause = "the broker stopped answering"
        elif flags.is_disconnect_packet_from_server and reason.is_failure:
            self._cause = f"{causes.HUNG_UP}: {str(reason).lower()}"
        elif self.up:
            self._cause = causes.HUNG_UP
        else:
            self._cause = causes.of_rebuff(self._broker)

    def _retry_later(self, cause: str) -> None:
        if cause.startswith(causes.HUNG_UP):
            self._publisher.blame_unconfirmed()
        if self.up:
            # Connecting is not yet success: two clients with one id evict each other for ever.
            if self._now - self._since >= STABLE_SECONDS:
                self._brief_connections = 0
                self._log.forget()
            delay = _back_off(self._brief_connections, _LAST_EVICTED_RETRY_SECONDS)
            self._brief_connections += 1
            if self._brief_connections >= 3 and cause.startswith(causes.HUNG_UP):
                cause += f" again; is another client, such as a cloned card, using the id {self.client_id}?"
        else:
            delay = _back_off(self._failed_attempts, _LAST_RETRY_SECONDS)
            self._failed_attempts += 1
        self._release()
        self.problem = cause
        self._retry_at = self._now + delay
        self._log.down(cause)

    def _say_goodbye(self, client: ReceivingClient, tcp: socket.socket) -> None:
        deadline = time.monotonic() + _CLOSE_SECONDS
        client.deliver_to(None)  # unacknowledged, these come again next time
        unconfirmed = self._publisher.unconfirmed
        while (unconfirmed or client.want_write()) and not self._cause and time.monotonic() < deadline:
            if not _has_decrypted_input(client):
                self._poll.poll(_SOON_SECONDS * 1000)
            client.loop_read()
            client.loop_write()
        client.disconnect()
        # Closing with input unread would reset the connection, and the broker could miss the goodbye.
        tcp.shutdown(socket.SHUT_WR)
        while (left := deadline - time.monotonic()) > 0 and self._poll.poll(left * 1000) and tcp.recv(65_536):
            pass

    def _release(self) -> None:
        if self._tcp is not None:
            self._tcp.close()
        if self._client is not None and (stream := self._client.socket()) is not None:
            with suppress(OSError):
                stream.close()
        self._dial = self._client = self._tcp = None
        self._poll = select.poll()
        self.up, self._cause, self._due_in = False, "", math.inf
        self._unacked.clear()
        self._publisher.unconfirmed.clear()


def _has_decrypted_input(client: Client) -> bool:
    """TLS reads whole records, and poll cannot see what is left of one."""
    pending = getattr(client.socket(), "pending", None)
    return pending is not None and pending() > 0


def _back_off(failures: int, longest: float) -> float:
    return min(_FIRST_RETRY_SECONDS * (1 << min(failures, 16)), longest) * random.uniform(0.5, 1.0)
