"""A link to an MQTT broker that is driven by its owner's loop, never blocks, and reconnects for ever."""

import math
from contextlib import suppress
from typing import Final

from drivers.broker import Broker
from drivers.link_log import STABLE_SECONDS, LinkLog
from drivers.mqtt import causes
from drivers.mqtt.abilities import Abilities, Feature
from drivers.mqtt.connection import IDLE_SECONDS, SOON_SECONDS, Connection, Parts
from drivers.mqtt.copies import Copies
from drivers.mqtt.dial import Dial
from drivers.mqtt.handshake import AGAIN, Handshake
from drivers.mqtt.inbox import Inbox, OnMessage
from drivers.mqtt.losses import DISCONNECTED, Losses
from drivers.mqtt.publisher import Message, Publisher
from drivers.mqtt.retries import Retries
from drivers.mqtt.session import Session
from drivers.mqtt.subscriber import Subscriber
from drivers.mqtt.will import Will
from drivers.mqtt.wire import Wire, close_socket

_ANSWER_SECONDS: Final = 10.0


class MqttLink:
    """Input is acknowledged when the owner says so. Output is never queued across connections.

    `session` is what the broker may still hold for `client_id` from earlier links, and `losses` their trace.
    """

    def __init__(
        self,
        broker: Broker,
        client_id: str,
        topics: list[str],
        on_message: OnMessage,
        will: tuple[str, bytes] | None = None,
        max_packet: int = 300_000,
        persistent: bool = True,
        session: Session | None = None,
        losses: Losses | None = None,
    ) -> None:
        self.up = False
        self.problem = ""
        self.connections = 0
        self.connection = object()  # replaced at each connection, and equal to no other link's
        self.client_id = client_id
        self.losses = Losses() if losses is None else losses

        self._log = log = LinkLog(broker.address)
        session, lasts = session or Session(), persistent and bool(topics)
        self._handshake = Handshake(
            broker, client_id, Will(*will) if will else None, session, lasts, log, self.losses
        )
        self._abilities = Abilities(broker.host, log)
        self._inbox = Inbox(topics, on_message, max_packet, Copies(session), log, self.losses)
        self._subscriber = Subscriber(topics, session, log)
        self._publisher = Publisher(self._abilities, log, self.losses)
        self._retries = Retries()

        self._now = -math.inf
        self._since = -math.inf  # when the attempt began, or the connection came up
        self._retry_at = -math.inf
        self._dial: Dial | None = None
        self._open: Connection | None = None

    @property
    def received(self) -> int:
        return self._inbox.received

    @property
    def redelivered(self) -> bool:
        """Of the message being handed over."""
        return self._inbox.redelivered

    @property
    def subscribed(self) -> bool:
        """Whether the broker has answered for every filter."""
        return self.up and self._subscriber.settled

    @property
    def refused_topics(self) -> list[str]:
        return self._subscriber.refused

    @property
    def downgraded_topics(self) -> list[str]:
        return self._subscriber.downgraded

    @property
    def unheard_topics(self) -> list[str]:
        return list(self._inbox.unheard)

    @property
    def lacking(self) -> frozenset[Feature]:
        return self._abilities.lacking

    @property
    def withheld_above(self) -> int | None:
        """The size past which the broker has been told to send nothing."""
        return self._inbox.max_packet if self._handshake.asks_to_withhold else None

    def fileno(self) -> int | None:
        return None if self._open is None else self._open.wire.fileno()

    def patience(self, now: float) -> float:
        """Seconds until `service` is due, unless the descriptor becomes readable first."""
        if self._open is not None:
            return self._open.patience(now)
        return SOON_SECONDS if self._dial else min(max(self._retry_at - now, 0.0), IDLE_SECONDS)

    def service(self, now: float) -> None:
        self._now, cause = now, ""
        try:
            if self._open is not None:
                self._open.exchange(now)
                cause = self._open.cause or (causes.NO_ANSWER if self._is_overdue else "")
            elif self._dial is not None:
                cause = self._await_dial(self._dial)
            elif now >= self._retry_at:
                self._since, self._dial = now, self._handshake.dial(self._inbox.max_packet)
                self._dial.start()
        except Exception as error:  # paho lets some malformed packets raise
            cause = f"the connection failed with {type(error).__name__}"
        if cause == AGAIN:
            self._release()
        elif cause:
            self._retry_later(cause)

    def acknowledge(self, upto: int) -> None:
        """Tell the broker that the first `upto` messages ever received are safe."""
        if self._open is not None:
            self._open.acknowledge(upto)

    def publish(self, topic: str, payload: bytes, *, retain: bool = False, token: int | None = None) -> bool:
        """False means try later; after True, `take_results` or a new connection follows."""
        if self._open is None or not self.up or self._open.cause or self._subscriber.one_by_one:
            return False
        return self._publisher.send(self._open.wire.client, Message(topic, payload, retain, token))

    def take_results(self) -> list[tuple[int, str]]:
        """(token, "") for each publish that was accepted since the last call, (token, why) if refused."""
        results, self._publisher.results = self._publisher.results, []
        return results

    def close(self, for_good: bool = False) -> None:
        """Wait briefly for confirmations and say goodbye, so that the will is not sent."""
        if self._open is not None:
            with suppress(Exception):
                if for_good and self.up:
                    self._subscriber.leave(self._open.wire.client)
                self._open.wire.say_goodbye(lambda: bool(self._publisher.unconfirmed))
        self._release()
        self._retry_at = math.inf

    @property
    def _is_overdue(self) -> bool:
        return not self.up and self._now - self._since > _ANSWER_SECONDS

    def _await_dial(self, dial: Dial) -> str:
        """Returns the cause, if it has failed."""
        if dial.is_alive():
            if self._is_overdue:  # DNS has no time limit
                self.problem = self.problem or causes.NO_ANSWER
                self._log.down(self.problem)
            return ""
        if dial.problem or (stream := dial.client.socket()) is None:
            close_socket(dial.client)
            return dial.problem or self._handshake.rebuffed()
        parts = Parts(self._handshake, self._abilities, self._inbox, self._subscriber, self._publisher)
        self._open = Connection(Wire(dial.client, stream.fileno()), parts, self._came_up)
        self._dial, self._since = None, self._now
        return ""

    def _came_up(self) -> None:
        self.up, self.problem, self._since = True, "", self._now
        self.connections += 1
        self.connection = object()
        self._retries.connected()
        self._log.up("connected")

    def _retry_later(self, cause: str) -> None:
        if self.up and self._open is not None:
            self._handshake.connection_ended(self._open.wire.client.is_discarding)
            cause, delay = self._connection_ended(cause)
        else:
            delay = self._retries.after_failure()
        self._release()
        self.problem = cause
        self._retry_at = self._now + delay
        self._log.down(cause)

    def _connection_ended(self, cause: str) -> tuple[str, float]:
        """The cause as it is to be told, and the seconds to wait."""
        self.losses.note(DISCONNECTED, cause)
        if was_stable := self._now - self._since >= STABLE_SECONDS:
            self._log.forget()
        hung_up = cause.startswith(causes.HUNG_UP)
        if hung_up and (
            self._subscriber.blame_unanswered(self._now) or self._publisher.blame_unconfirmed(cause)
        ):
            return cause, self._retries.after_trial()
        delay = self._retries.after_connection(was_stable)
        if hung_up and self._retries.looks_evicted:
            cause += f" again; is another client, such as a cloned card, using the id {self.client_id}?"
        return cause, delay

    def _release(self) -> None:
        if self._open is not None:
            self._open.release()
        self._dial = self._open = None
        self.up = False
