"""paho's client, with a short way out for incoming messages."""

from collections.abc import Callable
from typing import Final

from paho.mqtt.client import Client, MQTTMessage
from paho.mqtt.enums import MQTTErrorCode, MQTTProtocolVersion

from drivers.mqtt import releases

Receiver = Callable[[bytes, bytes, int, int, bool, bool], None]  # topic, payload, QoS, id, retain, duplicate

_SUCCESS: Final = MQTTErrorCode.MQTT_ERR_SUCCESS
_VERSION_5: Final = MQTTProtocolVersion.MQTTv5


def _ignore(*_: object) -> None:
    pass


class ReceivingClient(Client):
    """Hands each message to `receiver`, and leaves acknowledging it to the owner."""

    receiver: Receiver = _ignore

    def deliver_to(self, receiver: Receiver | None) -> None:
        self.receiver = receiver or _ignore
        self.on_message = self._unwrap

    def _unwrap(self, _client: Client, _userdata: object, message: MQTTMessage) -> None:
        try:
            topic = message.topic.encode()
        except UnicodeDecodeError as error:
            topic = error.object
        self.receiver(topic, bytes(message.payload), message.qos, message.mid, message.retain, message.dup)


class _QuickClient(ReceivingClient):
    """For each message paho builds a lock and the tables of MQTT 5 properties, none of which are wanted.

    That is half of the daemon's CPU. Anything out of the ordinary is still left to paho.
    """

    def _handle_publish(self) -> MQTTErrorCode:
        flags, packet = self._in_packet["command"], bytes(self._in_packet["packet"])
        qos, topic_end = flags >> 1 & 3, 2 + int.from_bytes(packet[:2])
        payload_start = id_end = topic_end + 2 * qos
        if self._protocol == _VERSION_5:
            properties = packet[id_end] if id_end < len(packet) else 0
            payload_start += 1 + properties if properties < 128 else len(packet)
        if qos > 1 or topic_end == 2 or payload_start > len(packet):
            return super()._handle_publish()
        topic, number = packet[2:topic_end], int.from_bytes(packet[topic_end:id_end])
        self.receiver(topic, packet[payload_start:], qos, number, flags & 1 != 0, flags & 8 != 0)
        return _SUCCESS


def client_class() -> type[ReceivingClient]:
    return _QuickClient if releases.is_checked() else ReceivingClient
