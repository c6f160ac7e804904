"""Stands in front of a Mosquitto, and refuses what stricter brokers do."""

import socket
import threading
from contextlib import suppress

from paho.mqtt.properties import VariableByteIntegers

CONNECT, CONNACK, PUBLISH, SUBSCRIBE, SUBACK, UNSUBSCRIBE = 1, 2, 3, 8, 9, 10
FORBIDDEN = b"$forbidden"  # takes the place of a refused filter


def packet(first, body):
    return bytes([first]) + VariableByteIntegers.encode(len(body)) + body


def _packets(stream):
    reader = stream.makefile("rb")
    while first := reader.read(1):
        length = reader.read(1)
        while length and length[-1] & 128:
            length += reader.read(1)
        yield first[0], reader.read(VariableByteIntegers.decode(length)[0] if length else 0)


def _text(body, at):
    end = at + 2 + int.from_bytes(body[at : at + 2])
    return body[at + 2 : end].decode(), end


def beyond_aws(topic):
    return topic.count("/") > 7 or len(topic.encode()) > 256


class StrictBroker:
    """It hangs up on more than 8 filters in a packet, and on a topic or filter that is `fatal`.

    It answers a filter in `refuses` with a failure, and under MQTT 5 a topic that is `invalid`.
    `farewell` is sent before hanging up on a message. It closes the first `rebuffs` connections unread.
    """

    def __init__(
        self,
        broker,
        *,
        fatal=lambda topic: False,
        invalid=lambda topic: False,
        refuses=(),
        identifiers=True,
        retain=True,
        farewell=b"",
        rebuffs=0,
    ):
        self.fatal, self.invalid, self.refuses = fatal, invalid, refuses
        self.identifiers, self.retain, self.farewell, self.rebuffs = identifiers, retain, farewell, rebuffs
        self.filters = []  # all that were asked for
        self._broker = broker
        self._server = socket.create_server(("127.0.0.1", 0))
        self.url = f"mqtt://127.0.0.1:{self._server.getsockname()[1]}"
        threading.Thread(target=self._accept, daemon=True).start()

    def _accept(self):
        with suppress(OSError):
            while True:
                client, _ = self._server.accept()
                if self.rebuffs:
                    self.rebuffs -= 1
                    client.recv(1000)
                    client.close()
                    continue
                ends = client, socket.create_connection(("127.0.0.1", self._broker.port))
                state = {"refused": {}}
                for end in ends:
                    end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                for relay in (self._upward, self._downward):
                    threading.Thread(target=self._run, args=(relay, *ends, state), daemon=True).start()

    def _run(self, relay, client, broker, state):
        with suppress(OSError):
            relay(client, broker, state)
        # Answers that are on their way still reach the client.
        with suppress(OSError):
            broker.shutdown(socket.SHUT_WR) if relay == self._upward else client.shutdown(socket.SHUT_RDWR)

    def _upward(self, client, broker, state):
        for first, body in _packets(client):
            if first >> 4 == CONNECT:
                state["version_5"] = body[6] == 5
            elif first >> 4 == PUBLISH:
                topic, end = _text(body, 0)
                if self.fatal(topic) or (first & 1 and not self.retain):
                    return client.sendall(self.farewell)
                if self.invalid(topic):
                    client.sendall(packet(0x40, body[end : end + 2] + b"\x90"))
                    continue
            elif first >> 4 in (SUBSCRIBE, UNSUBSCRIBE):
                body = self._vet(body, first >> 4 == SUBSCRIBE, state)
                if body is None:
                    return None
            broker.sendall(packet(first, body))

    def _vet(self, body, subscribing, state):
        at = 2 + (1 + body[2] if state["version_5"] else 0)
        if at > 3 and not self.identifiers:
            return None
        vetted, filters = body[:at], []
        while at < len(body):
            topic, end = _text(body, at)
            name = FORBIDDEN if subscribing and topic in self.refuses else topic.encode()
            vetted += len(name).to_bytes(2) + name + body[end : end + subscribing]
            filters.append(topic)
            at = end + subscribing
        if subscribing:
            self.filters += filters
            state["refused"][body[:2]] = [each in self.refuses for each in filters]
        return None if len(filters) > 8 or (subscribing and any(map(self.fatal, filters))) else vetted

    def _downward(self, client, broker, state):
        for first, body in _packets(broker):
            if first >> 4 == CONNACK and state["version_5"] and not self.identifiers:
                body = body[:2] + bytes([body[2] + 2]) + body[3:] + b"\x29\x00"
            elif first >> 4 == SUBACK:
                refused = state["refused"].pop(body[:2])
                codes = zip(body[-len(refused) :], refused, strict=True)
                body = body[: -len(refused)] + bytes(0x80 if bad else code for code, bad in codes)
            client.sendall(packet(first, body))

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._server.shutdown(socket.SHUT_RDWR)
        self._server.close()
