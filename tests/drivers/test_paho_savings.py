"""The two short cuts through paho must change nothing but its cost."""

import random
import socket
import subprocess
import sys

import pytest
from paho.mqtt.enums import CallbackAPIVersion, MQTTProtocolVersion
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties, VariableByteIntegers

from drivers.mqtt.client import ReceivingClient, client_class


def random_publish(chance, protocol):
    qos, topic = chance.randrange(2), chance.choice([b"a", b"caf\xc3\xa9/t", b"\xff", b"t" * 300])
    body = len(topic).to_bytes(2) + topic + chance.randrange(1, 65_536).to_bytes(2) * qos
    if protocol == MQTTProtocolVersion.MQTTv5:
        properties = Properties(PacketTypes.PUBLISH)
        if length := chance.choice([0, 0, 5, 124, 125, 400]):
            properties.ContentType = "x" * length
        for _ in range(chance.randrange(3)):
            properties.SubscriptionIdentifier = chance.choice([1, 127, 128, 268_435_455])
        body += properties.pack()
    body += chance.randbytes(chance.choice([0, 1, 60, 2000]))
    flags = 0x30 | chance.choice([0, 8]) | qos << 1 | chance.randrange(2)
    return bytes([flags]) + VariableByteIntegers.encode(len(body)) + body


def received(kind, protocol, packets):
    client, heard = kind(CallbackAPIVersion.VERSION2, "id", protocol=protocol, manual_ack=True), []
    client.deliver_to(lambda *message: heard.append(message))
    with socket.create_server(("127.0.0.1", 0)) as server:
        client.connect(*server.getsockname())
        with server.accept()[0] as wire, client.socket() as stream:
            stream.setblocking(True)
            for packet in packets:
                wire.sendall(packet)
                client.loop_read()
    return heard


@pytest.mark.parametrize("protocol", [MQTTProtocolVersion.MQTTv5, MQTTProtocolVersion.MQTTv311])
def test_the_short_way_reads_what_paho_reads(protocol):
    chance = random.Random(1)
    packets = [random_publish(chance, protocol) for _ in range(300)]
    theirs = received(ReceivingClient, protocol, packets)
    assert len(theirs) == len(packets)
    assert received(client_class(), protocol, packets) == theirs


def test_a_plain_link_loads_no_tls_and_the_real_modules_still_import(broker):
    script = f"""
import sys, time
import agent.daemon.daemon
from drivers.broker import Broker
from drivers.mqtt.link import MqttLink
link = MqttLink(Broker({broker.url!r}), "id", ["a"], print)
for _ in range(20):
    while link.service(time.monotonic()) or not link.up:
        time.sleep(0.01)
assert not {{"ssl", "_ssl", "hashlib", "_hashlib", "urllib.request"}} & sys.modules.keys()
import ssl, urllib.request
assert ssl.__file__ and urllib.request.urlopen
"""
    subprocess.run([sys.executable, "-P", "-c", script], check=True, timeout=60)


def test_an_unchecked_release_is_used_as_it_is():
    script = """
import paho.mqtt
paho.mqtt.__version__ = "2.10.0"
from drivers.mqtt.client import ReceivingClient, client_class
import ssl
assert paho.mqtt.client.ssl is ssl and client_class() is ReceivingClient
"""
    subprocess.run([sys.executable, "-P", "-c", script], check=True, timeout=60)
