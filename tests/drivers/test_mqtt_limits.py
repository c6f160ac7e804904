"""A link works with what a broker allows, and keeps a trace of what it loses."""

import re
import socket
import threading
import tracemalloc
from base64 import b64encode
from contextlib import ExitStack
from hashlib import sha1

import pytest
from rigs import Client, Mosquitto, free_port, wait_for
from strict_broker import StrictBroker, beyond_aws, packet

from drivers.link_log import LinkLog
from drivers.mqtt.abilities import Abilities, Feature
from drivers.mqtt.session import Session

both_protocols = pytest.mark.parametrize("protocol", ["5", "3.1.1"])
WILL = {"will": ("out/will", b"offline")}
DEEP, FOLDED = "out/2/3/4/5/6/7/8/9", "out/2/3/4/5/6/7/8%2F9"


def cut(link):
    with socket.socket(fileno=socket.dup(link.fileno())) as wire:
        wire.shutdown(socket.SHUT_RDWR)


@both_protocols
@pytest.mark.parametrize(
    ("config", "lacking"),
    [
        ("retain_available false", {Feature.RETAIN}),
        ("max_qos 0", {Feature.QOS_1}),
        ("retain_available false\nmax_qos 0", {Feature.RETAIN, Feature.QOS_1}),
    ],
)
def test_a_limited_broker_gets_messages_and_the_will(own, protocol, config, lacking):
    with Mosquitto(config) as broker, Client(broker, "out/#") as client:
        owner = own(broker.url, options=WILL, protocol=protocol)
        assert owner.send("out/x", retain=True) == ""
        assert (owner.link.lacking, owner.link.connections, owner.link.losses) == (lacking, 1, {})
        assert bool(owner.link.downgraded_topics) == (Feature.QOS_1 in lacking)
        cut(owner.link)
        wait_for(lambda: len(client.messages) == 2)
        assert client.messages == [("out/x", b"x"), ("out/will", b"offline")]


def test_at_qos_0_a_message_counts_as_sent_only_once_the_broker_has_answered(own):
    with Mosquitto("max_qos 0") as broker:
        owner = own(broker.url).ready()
        broker.pause()
        assert owner.link.publish("out/x", b"x", token=1)
        broker.kill()
        owner.problem()
        assert owner.results == [(7, "")]


@both_protocols
def test_a_broker_that_gains_an_ability_is_used_in_full(own, protocol):
    with Mosquitto("retain_available false") as broker:
        owner = own(broker.url, options=WILL, protocol=protocol).ready()
        broker.stop()
        config = broker.folder / "mosquitto.conf"
        config.write_text(config.read_text().replace("retain_available false", ""))
        broker.start()
        assert not owner.ready().link.lacking


@pytest.mark.parametrize("rebuffs", range(1, 6))
def test_a_broker_that_is_only_starting_is_not_taken_for_a_limited_one(broker, own, rebuffs):
    with StrictBroker(broker, rebuffs=rebuffs) as front:
        assert not own(front.url, options=WILL, protocol="3.1.1").ready().link.lacking


def test_a_broker_may_take_a_retained_will_and_no_retained_message(broker, own):
    with StrictBroker(broker, retain=False) as front:
        owner = own(front.url, options=WILL, protocol="3.1.1")
        assert [owner.send("out/x", retain=True) for _ in range(3)] == [""] * 3
        assert owner.link.lacking == {Feature.RETAIN}


@pytest.mark.parametrize(
    ("protocol", "habit"),
    [
        ("3.1.1", {"fatal": beyond_aws}),
        ("5", {"fatal": beyond_aws}),
        ("5", {"fatal": beyond_aws, "farewell": b"\xe0\x01\x90"}),
        ("5", {"invalid": beyond_aws}),
    ],
)
def test_deep_and_long_topics_are_made_to_fit_a_broker_that_refuses_them(broker, own, protocol, habit):
    with StrictBroker(broker, **habit) as front, Client(broker, "out/#") as client:
        owner = own(front.url, protocol=protocol)
        assert [owner.send(topic, retain=True) for topic in (DEEP, "out/" + "é" * 200)] == ["", ""]
        connections = owner.link.connections
        assert (owner.send(DEEP), owner.link.connections) == ("", connections)
        assert owner.link.lacking == {Feature.LONG_TOPICS}
        wait_for(lambda: len(client.messages) == 3)
        assert client.messages[0][0] == client.messages[2][0] == FOLDED


@pytest.mark.parametrize("hang_ups", [1, 2, 3, 4])
def test_a_bad_network_does_not_change_topics_for_good(broker, own, hang_ups):
    fates = [True] * hang_ups
    with (
        StrictBroker(broker, fatal=lambda topic: topic.startswith("out/") and fates and fates.pop()) as front,
        Client(broker, "out/#") as client,
    ):
        owner = own(front.url)
        assert [owner.send(DEEP), owner.send(DEEP, b"later")] == ["", ""]
        wait_for(lambda: (DEEP, b"later") in client.messages)
        assert not owner.link.lacking


def test_a_topic_that_the_acl_denies_is_not_sent_under_another_name(own):
    with Mosquitto(acl=f"topic readwrite #\ntopic deny {DEEP}") as broker:
        owner = own(broker.url)
        assert owner.send(DEEP) == "not authorized"
        assert owner.link.losses["not_published"].detail == f"could not publish to {DEEP}: not authorized"


@pytest.mark.parametrize(
    ("host", "known"),
    [
        ("a1b2-ats.iot.eu-west-1.amazonaws.com", True),
        ("a1b2.ats.iot.cn-north-1.amazonaws.com.cn", True),
        ("ec2-1-2-3-4.eu-west-1.compute.amazonaws.com", False),
        ("iot.example.org", False),
    ],
)
def test_aws_iot_is_known_by_its_name(host, known):
    abilities = Abilities(host, LinkLog(host))
    abilities.connected(None, ())
    assert (Feature.LONG_TOPICS in abilities.lacking) == known


LARGEST = bytes(range(250)) * 1200
HUGE_AND_THEN_SOME = (30 * 2**20, len(LARGEST) + 1)


def check_that_huge_messages_are_passed_over(owner):
    tracemalloc.start()
    try:
        owner.until(lambda: b"end" in owner.payloads)
        assert tracemalloc.get_traced_memory()[1] < 3 * 2**20
    finally:
        tracemalloc.stop()
    assert owner.payloads == [LARGEST, b"end"]
    loss = owner.link.losses["too_large"]
    assert (loss.times, owner.link.connections) == (2, 1) and "in/camera" in loss.detail


@pytest.mark.parametrize(("protocol", "scheme"), [("5", "mqtt"), ("3.1.1", "mqtt"), ("5", "mqtts")])
def test_a_huge_message_is_counted_and_never_held(own, certificates, protocol, scheme):
    port, tls = free_port(), certificates.listener_config() if scheme == "mqtts" else ""
    with Mosquitto(f"listener {port} 127.0.0.1\n{tls}") as broker, Client(broker) as client:
        ca_file = certificates.ca_file if tls else ""
        owner = own(f"{scheme}://127.0.0.1:{port}", protocol=protocol, ca_file=ca_file).ready()
        for payload in (*map(bytes, HUGE_AND_THEN_SOME), LARGEST, b"end"):
            client.publish("in/camera", payload)
        check_that_huge_messages_are_passed_over(owner)


def test_nor_is_a_huge_websocket_frame_held(own):
    bodies = [b"\x00\x09in/camera" + each for each in (*map(bytes, HUGE_AND_THEN_SOME), LARGEST, b"end")]
    packets = [b"\x20\x02\x00\x00", *(packet(0x30, body) for body in bodies)]
    frames = b"".join(b"\x82\x7f" + len(each).to_bytes(8) + each for each in packets)

    def serve():
        wire = stack.enter_context(server.accept()[0])
        key = re.search(rb"(?i)Sec-WebSocket-Key: (\S+)", wire.recv(9999))[1]
        accept = b64encode(sha1(key + b"258EAFA5-E914-47DA-95CA-C5AB0DC85B11").digest())
        wire.sendall(b"HTTP/1.1 101 OK\r\nConnection: Upgrade\r\nSec-WebSocket-Accept: %s\r\n\r\n" % accept)
        wire.recv(9999)
        wire.sendall(frames)

    with socket.create_server(("127.0.0.1", 0)) as server, ExitStack() as stack:
        threading.Thread(target=serve, daemon=True).start()
        check_that_huge_messages_are_passed_over(
            own(f"ws://127.0.0.1:{server.getsockname()[1]}", protocol="3.1.1")
        )


def test_a_message_that_the_link_cannot_get_through_is_then_withheld(own):
    with socket.create_server(("127.0.0.1", 0)) as server:
        owner = own(f"mqtt://127.0.0.1:{server.getsockname()[1]}")
        limit = b"\x27" + (300_000).to_bytes(4)
        for asked in (False, True):
            owner.until(owner.link.fileno)
            with server.accept()[0] as wire:
                assert (limit in wire.recv(1000)) == asked == bool(owner.link.withheld_above)
                wire.sendall(b"\x20\x03\x00\x00\x00" + b"\x30\x80\x80\x80\x01" + b"\x00\x04in/x\x00")
                owner.until(lambda: owner.link.up)
            owner.problem()


@both_protocols
def test_only_a_session_that_existed_is_said_to_be_lost(own, protocol):
    with Mosquitto(persistence=False) as broker:
        options = {"session": Session(["in/#"])}  # as a first start presumes it
        for _ in range(2):
            owner = own(broker.url, options=options, protocol=protocol).ready()
            assert owner.link.losses == {}
            owner.link.close()
        broker.stop()
        broker.start()
        losses = own(broker.url, options=options, protocol=protocol).ready().link.losses
        assert {cause: loss.times for cause, loss in losses.items()} == {"session_lost": 1}


@pytest.mark.parametrize(
    ("farewell", "said"),
    [(b"\xe0\x01\x97", "quota exceeded"), (b"\xe0\x09\x97\x07\x1f\x00\x04slow", "quota exceeded (slow)")],
)
def test_the_reason_for_a_disconnection_outlasts_it(broker, own, farewell, said):
    with StrictBroker(broker, fatal=lambda topic: topic == "out/x", farewell=farewell) as front:
        owner = own(front.url).ready()
        owner.link.publish("out/x", b"")
        owner.problem()
        assert owner.ready().link.losses["disconnected"].detail.endswith(said)
