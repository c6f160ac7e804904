"""paho's client, with a short way out for incoming messages and a limit on what it holds of one."""

from collections.abc import Callable
from typing import Any, Final

from paho.mqtt.client import Client, MQTTMessage
from paho.mqtt.enums import MQTTErrorCode, MQTTProtocolVersion

from drivers.mqtt import releases

# Topic, payload, QoS, packet id, retain, duplicate, subscription identifiers.
Receiver = Callable[[bytes, bytes, int, int, bool, bool, tuple[int, ...]], None]

_SUCCESS: Final = MQTTErrorCode.MQTT_ERR_SUCCESS
_VERSION_5: Final = MQTTProtocolVersion.MQTTv5
_IDENTIFIER: Final = 0x0B
_HEAD_BYTES: Final = 2**17  # room for the longest topic, and for properties
_CHUNK_BYTES: Final = 2**16


def _ignore(*_: object) -> None:
    pass


class ReceivingClient(Client):
    """Hands each message to `receiver`, and leaves acknowledging it to the owner."""

    receiver: Receiver = _ignore
    discards = False  # whether it can pass over a large message without holding it
    max_packet = 2**28
    wants_identifiers = True

    @property
    def is_discarding(self) -> bool:
        return False

    def deliver_to(self, receiver: Receiver | None) -> None:
        self.receiver = receiver or _ignore
        self.on_message = self._unwrap

    def _unwrap(self, _client: Client, _userdata: object, message: MQTTMessage) -> None:
        try:
            topic = message.topic.encode()
        except UnicodeDecodeError as error:
            topic = error.object
        identifiers = tuple(getattr(message.properties, "SubscriptionIdentifier", ()))
        payload = bytes(message.payload)
        self.receiver(topic, payload, message.qos, message.mid, message.retain, message.dup, identifiers)


class _QuickClient(ReceivingClient):
    """For each message paho builds a lock and the tables of MQTT 5 properties, none of which are wanted.

    That is half of the daemon's CPU. Anything out of the ordinary is still left to paho.
    A payload over `max_packet` loses its middle, but is still over it when it is handed on.
    """

    discards = True

    @property
    def is_discarding(self) -> bool:
        return self._in_packet["remaining_length"] > self.max_packet

    def _handle_publish(self) -> MQTTErrorCode:
        flags, packet = self._in_packet["command"], bytes(self._in_packet["packet"])
        qos, topic_end = flags >> 1 & 3, 2 + int.from_bytes(packet[:2])
        payload_start = id_end = topic_end + 2 * qos
        identifiers: tuple[int, ...] | None = ()
        if self._protocol == _VERSION_5:
            payload_start += 1
            if id_end < len(packet) and packet[id_end]:
                payload_start, identifiers = self._read_properties(packet, id_end)
        if qos > 1 or topic_end == 2 or payload_start > len(packet) or identifiers is None:
            return super()._handle_publish()
        topic, number = packet[2:topic_end], int.from_bytes(packet[topic_end:id_end])
        self.receiver(topic, packet[payload_start:], qos, number, flags & 1 != 0, flags & 8 != 0, identifiers)
        return _SUCCESS

    def _read_properties(self, packet: bytes, at: int) -> tuple[int, tuple[int, ...] | None]:
        """Where the payload starts, and the identifiers, which are None if paho must find them."""
        size, at = _variable_integer(packet, at)
        end, identifiers = at + size, []
        if end > _HEAD_BYTES and len(packet) < self._in_packet["remaining_length"]:
            return 0, ()  # they have lost their middle
        if not self.wants_identifiers:
            return end, ()
        while at < end and packet[at] == _IDENTIFIER:
            identifier, at = _variable_integer(packet, at + 1)
            identifiers.append(identifier)
        return end, tuple(identifiers) if at == end else None

    def _sock_recv(self, bufsize: int) -> bytes:
        """paho asks for all that remains of a packet."""
        if bufsize > self.max_packet:
            return self._receive_excess(bufsize - self.max_packet)
        try:
            return self._sock.recv(bufsize)  # type: ignore[union-attr]
        except BlockingIOError:
            raise
        except (OSError, AttributeError):  # it fails again, and paho knows what each error means
            return super()._sock_recv(bufsize)

    def _receive_excess(self, excess: int) -> bytes:
        del self._in_packet["packet"][_HEAD_BYTES:]
        data = super()._sock_recv(min(excess, _CHUNK_BYTES))
        if getattr(self._sock, "_payload_head", 0):
            _forget_read_part(self._sock)
        return data

    def _handle_disconnect(self) -> None:
        packet = self._in_packet
        if packet["remaining_length"]:  # paho 2.1 overlooks a reason that has no properties after it
            packet["remaining_length"] = max(packet["remaining_length"], 3)
        super()._handle_disconnect()


def _variable_integer(packet: bytes, at: int) -> tuple[int, int]:
    """Its value, and where it ends."""
    value = 0
    for index, byte in enumerate(packet[at : at + 4]):
        value |= (byte & 127) << 7 * index
        if byte < 128:
            return value, at + index + 1
    raise ValueError("a number is cut short")


def _forget_read_part(websocket: Any) -> None:
    """paho keeps a WebSocket frame until its end, so what remains of one is made into a frame of its own."""
    frame, read = websocket._readbuffer, websocket._payload_head
    if frame[1] < 128:  # a server does not mask
        start = {126: 4, 127: 10}.get(frame[1], 2)
        size = int.from_bytes(frame[2:start]) if start > 2 else frame[1]
        frame[1 : start + read] = b"\x7f" + (size - read).to_bytes(8)
        websocket._payload_head = 0


def client_class() -> type[ReceivingClient]:
    return _QuickClient if releases.is_checked() else ReceivingClient
