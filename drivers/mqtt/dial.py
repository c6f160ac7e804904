"""The blocking part of connecting to a broker (DNS, TCP, TLS, WebSocket), kept off the main thread."""

from __future__ import annotations

import threading
from typing import TYPE_CHECKING, Final

from paho.mqtt.enums import CallbackAPIVersion, MQTTProtocolVersion
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties

from drivers.broker import Broker
from drivers.mqtt import causes
from drivers.mqtt.client import client_class
from drivers.mqtt.will import Will

if TYPE_CHECKING:
    import ssl

_SESSION_SECONDS: Final = 24 * 3600
_RECEIVE_MAXIMUM: Final = 65_535  # acks go once a turn, and a broker queues little beyond this many


class Dial(threading.Thread):
    """One attempt, with a new client. Once the thread ends, `problem` is set or CONNECT has been sent."""

    def __init__(
        self,
        broker: Broker,
        client_id: str,
        will: Will | None,
        max_packet: int | None,
        persistent: bool,
    ) -> None:
        super().__init__(name="mqtt-dial", daemon=True)
        self.problem = ""
        self._broker = broker
        self._will = will
        self._max_packet = max_packet
        self._persistent = persistent
        version_5 = broker.protocol == "5"
        self.client = client_class()(
            CallbackAPIVersion.VERSION2,
            client_id,
            clean_session=None if version_5 else not persistent,
            protocol=MQTTProtocolVersion.MQTTv5 if version_5 else MQTTProtocolVersion.MQTTv311,
            transport="websockets" if broker.websocket_path else "tcp",
            reconnect_on_failure=False,  # or paho may make a blocking connect from loop_read
            manual_ack=True,
        )

    def run(self) -> None:
        try:
            self._connect()
        except Exception as error:
            self.problem = causes.of_error(error)

    def _connect(self) -> None:
        broker, client = self._broker, self.client
        if broker.tls:
            client.tls_set_context(_tls_context(broker))
        if broker.websocket_path:
            client.ws_set_options(broker.websocket_path)
        if broker.username:
            client.username_pw_set(broker.username, broker.password or None)
        if self._will:
            self._will.give_to(client)
        if broker.protocol != "5":
            client.connect(broker.host, broker.port, broker.keepalive)
            return
        properties = Properties(PacketTypes.CONNECT)  # type: ignore[no-untyped-call]
        properties.ReceiveMaximum = _RECEIVE_MAXIMUM
        if self._max_packet:
            properties.MaximumPacketSize = self._max_packet
        properties.SessionExpiryInterval = _SESSION_SECONDS if self._persistent else 0
        client.connect(
            broker.host,
            broker.port,
            broker.keepalive,
            clean_start=not self._persistent,
            properties=properties,
        )


def _tls_context(broker: Broker) -> ssl.SSLContext:
    """Read afresh for each attempt, so that a renewed certificate needs no restart."""
    import ssl

    try:
        context = ssl.create_default_context(cafile=broker.ca_file or None)
    except OSError as error:
        raise ValueError(f"cannot use ca_file {broker.ca_file}: {error.strerror}") from error
    # Python 3.13 turned this on. It refuses an authority with no keyUsage, as Mosquitto's recipe makes.
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    if broker.cert_file:
        try:
            # Without a password, OpenSSL would wait at the terminal for an encrypted key's.
            context.load_cert_chain(broker.cert_file, broker.key_file or None, password="")
        except OSError as error:
            raise ValueError(
                f"cannot use cert_file {broker.cert_file} or its key: {error.strerror}"
            ) from error
    return context
