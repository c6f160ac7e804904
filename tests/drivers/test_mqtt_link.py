import itertools
import logging
import socket

import pytest
from rigs import Certificates, Client, Mosquitto, free_port, wait_for

from drivers.mqtt.session import Session

both_protocols = pytest.mark.parametrize("protocol", ["5", "3.1.1"])


@pytest.fixture
def client(broker):
    with Client(broker, "out/#") as connected:
        yield connected


def warnings(caplog):
    return [record.getMessage() for record in caplog.records if record.levelno >= logging.WARNING]


@both_protocols
def test_messages_go_both_ways(broker, client, own, protocol):
    client.publish("in/old", "1", retain=True)
    owner = own(broker.url, protocol=protocol).ready()
    client.publish("in/new", "2", qos=0)
    owner.until(lambda: owner.link.received == 2)
    assert owner.messages == [("in/old", b"1", True), ("in/new", b"2", False)]
    assert owner.send("out/a", b"3") == ""
    assert wait_for(lambda: client.messages) == [("out/a", b"3")]
    assert owner.link.patience(owner.now) > 1


@both_protocols
def test_unacknowledged_and_queued_input_survives_a_restart(broker, client, own, protocol):
    first = own(broker.url, protocol=protocol).ready()
    first.acknowledges = False
    for payload in "abc":
        client.publish("in/x", payload)
    first.until(lambda: first.link.received == 3)
    first.link.acknowledge(2)
    first.link.close()
    client.publish("in/x", "d")
    second = own(broker.url, protocol=protocol)
    second.until(lambda: b"d" in second.payloads)
    assert second.payloads == [b"c", b"d"]


def test_a_late_acknowledgement_does_not_reach_the_next_connection(broker, client, own):
    owner = own(broker.url).ready()
    owner.acknowledges = False
    client.publish("in/x", "a")
    owner.until(lambda: owner.link.received == 1)
    broker.stop()
    broker.start()
    owner.until(lambda: owner.link.received == 2)
    owner.link.acknowledge(1)
    owner.link.close()
    again = own(broker.url)
    assert again.until(lambda: again.payloads) == [b"a"]


@both_protocols
def test_overlapping_filters_deliver_once_and_only_what_they_match(broker, client, own, protocol):
    owner = own(broker.url, ["in/+/t", "in/a/+", "in/a/t", "in/a/t"], protocol=protocol).ready()
    client.publish("in/a/t", "first")  # under MQTT 3.1.1, this shows that the broker sends no copies
    for topic in ["in/a/t", "in/a/t", *["in/b/h"] * 30, "in/b/t", "in/a/end"]:
        client.publish(topic, "x")
    owner.until(lambda: owner.link.received >= 5)
    assert [topic for topic, _, _ in owner.messages] == [*["in/a/t"] * 3, "in/b/t", "in/a/end"]


@both_protocols
def test_new_filters_keep_the_queue_and_old_ones_deliver_nothing(broker, client, own, protocol):
    options = {"session": Session()}
    own(broker.url, ["gone/#", "in/a"], options, protocol=protocol).ready().link.close()
    for topic in [*["gone/a"] * 30, "in/a"]:
        client.publish(topic, "queued")
    owner = own(broker.url, ["in/#"], options, protocol=protocol).ready()
    for topic in ["gone/a", "in/a", "in/end"]:
        client.publish(topic, topic)
    owner.until(lambda: b"in/end" in owner.payloads)
    assert owner.payloads == [b"queued", b"in/a", b"in/end"]
    assert options["session"].filters == {"in/#"}


@both_protocols
def test_a_stale_session_is_discarded_and_the_next_one_lasts(broker, client, own, protocol, caplog):
    own(broker.url, protocol=protocol).ready().link.close()
    client.publish("in/x", "stale")
    options = {"session": Session(stale=True), "will": ("out/will", b"offline")}
    first = own(broker.url, options=options, protocol=protocol).ready()
    first.link.close()
    client.publish("in/x", "queued")
    second = own(broker.url, options=options, protocol=protocol)
    assert second.until(lambda: second.payloads) == [b"queued"]
    assert (first.payloads, first.link.connections) == ([], 1)
    assert (client.messages, warnings(caplog)) == ([], [])


def test_own_messages_do_not_come_back(broker, client, own):
    owner = own(broker.url, ["#"]).ready()
    client.publish("in/x", "theirs")
    assert owner.until(lambda: owner.payloads) == [b"theirs"]


@both_protocols
def test_oversized_and_harmful_messages_cost_nothing_else(broker, client, own, protocol, caplog):
    owner = own(broker.url, options={"max_packet": 1000}, protocol=protocol).ready()
    for payload in ["raise", "x" * 2000] * 25 + ["end"]:
        client.publish("in/x", payload)
    owner.until(lambda: b"end" in owner.payloads)
    assert owner.payloads == [b"raise"] * 25 + [b"end"]
    assert owner.link.connections == 1
    assert sum("RuntimeError" in line for line in warnings(caplog)) == 1


def test_a_backlog_is_read_in_bounded_turns(broker, client, own):
    owner = own(broker.url).ready()
    for number in range(700):
        client.paho.publish("in/x", str(number))
    client.publish("out/done", "")
    wait_for(lambda: client.messages)
    owner.turn()
    assert 0 < owner.link.received < 700
    assert owner.link.patience(owner.now) == 0
    owner.until(lambda: owner.link.received == 700)
    assert owner.payloads == [b"%d" % number for number in range(700)]


def test_it_starts_with_the_broker_down_and_outlasts_an_outage(broker, own, caplog):
    broker.stop()
    owner = own(broker.url)
    assert owner.link.problem == ""
    owner.until(lambda: owner.skipped > 60)
    assert warnings(caplog) == [f"{broker.url}: {owner.link.problem}; retrying"]
    assert "refused" in owner.link.problem
    assert not owner.link.publish("out/lost", b"x", token=1)
    for connections in (1, 2):
        broker.start()
        owner.ready()
        assert (owner.link.connections, owner.link.problem) == (connections, "")
        with Client(broker) as client:
            client.publish("in/x", "x")
        owner.until(lambda count=connections: owner.link.received == count)
        broker.kill()
        assert "closed" in owner.problem()


def test_each_connection_has_a_token_of_its_own(broker, own):
    first = own(broker.url).ready()
    tokens = [first.link.connection]
    assert first.ready().link.connection is tokens[0]
    broker.stop()
    broker.start()
    tokens.append(first.ready().link.connection)
    first.link.close()
    tokens.append(own(broker.url).ready().link.connection)
    assert len(set(tokens)) == 3


def test_a_half_open_link_is_noticed(broker, own):
    owner = own(broker.url, protocol="3.1.1", keepalive=1).ready()
    broker.pause()
    assert "stopped answering" in owner.problem()
    broker.resume()
    assert owner.ready().link.connections == 2


def test_a_broker_that_never_answers_is_given_up_on(broker, own):
    broker.pause()
    owner = own(broker.url)
    owner.until(owner.link.fileno)
    owner.skipped += 11
    assert "does not answer" in owner.problem()


def test_clones_back_off_and_say_why(broker, own, caplog):
    clones = [own(broker.url), own(broker.url)]
    for ours, theirs in itertools.islice(itertools.cycle([clones, clones[::-1]]), 16):
        ours.until(lambda ours=ours: ours.link.up)
        if theirs.link.up:
            theirs.problem()
    assert "cloned" in clones[0].link.problem
    assert clones[0].link.patience(clones[0].now) > 10
    assert len(warnings(caplog)) == 4


@pytest.mark.parametrize(
    ("config", "window"), [("max_inflight_messages 100", 20), ("max_inflight_messages 3", 3)]
)
def test_the_window_is_bounded(own, config, window):
    with Mosquitto(config) as broker:
        owner = own(broker.url).ready()
        taken = [owner.link.publish("out/x", b"x", token=token) for token in range(30)]
        assert taken == [True] * window + [False] * (30 - window)
        owner.link.close()
        assert owner.link.take_results() == [(token, "") for token in range(window)]


def test_refused_publishes_give_reasons_and_keep_the_connection(own):
    with Mosquitto("max_packet_size 200", acl="topic readwrite out/#") as broker:
        owner = own(broker.url)
        assert owner.send("secret") == "not authorized"
        assert "200 bytes" in owner.send("out/x", b"x" * 188)
        assert owner.send("out/x", b"x" * 187) == ""
        for topic in ["", "out/#", "out/\x01", "out/\ud800", "out" + "/" * 300]:
            assert "topic" in owner.send(topic)
        assert owner.link.connections == 1


def test_a_message_that_always_ends_the_connection_is_set_aside(own):
    with Mosquitto("max_packet_size 200") as broker:
        owner = own(broker.url, protocol="3.1.1")
        assert "hung up" in owner.send("out/x", b"x" * 500)
        assert owner.send("out/x") == ""


@both_protocols
def test_the_will_is_sent_only_if_there_was_no_goodbye(broker, client, own, protocol):
    polite = own(broker.url, options={"will": ("out/polite", b"offline")}, protocol=protocol).ready()
    for _ in range(5):
        client.publish("in/unread", "x")
    polite.link.close()
    polite.link.service(polite.now + 1000)
    assert polite.link.fileno() is None
    cut = own(broker.url, options={"will": ("out/cut", b"offline")}, protocol=protocol).ready()
    with socket.socket(fileno=socket.dup(cut.link.fileno())) as wire:
        wire.shutdown(socket.SHUT_RDWR)
    assert wait_for(lambda: client.messages) == [("out/cut", b"offline")]
    with Client(broker, "out/#") as late:
        assert wait_for(lambda: late.messages) == [("out/cut", b"offline")]


@both_protocols
def test_passwords(own, protocol, caplog):
    caplog.set_level(logging.DEBUG)
    with Mosquitto(users={"me": "hunter2"}) as broker:
        assert own(broker.url, username="me", password="hunter2", protocol=protocol).send("out/x") == ""
        assert "password" in own(broker.url, username="me", password="hunter3", protocol=protocol).problem()
    assert "hunter" not in caplog.text


@pytest.mark.parametrize("scheme", ["mqtts", "ws", "wss"])
def test_transports_carry_a_burst(own, certificates, scheme):
    port = free_port()
    config = f"listener {port} 127.0.0.1\n"
    config += "protocol websockets\nsocket_domain ipv4\n" if scheme != "mqtts" else ""
    config += certificates.listener_config() if scheme != "ws" else ""
    with Mosquitto(config) as broker, Client(broker) as client:
        ca_file = certificates.ca_file if scheme != "ws" else ""
        owner = own(f"{scheme}://127.0.0.1:{port}", ca_file=ca_file).ready()
        payloads = [b"x" * size for size in [*range(10), 100_000]]
        for payload in payloads:
            client.publish("in/x", payload)
        owner.until(lambda: owner.payloads == payloads)
        assert owner.link.connections == 1


def test_tls_checks_the_host_name(own, certificates):
    with Mosquitto(certificates.listener_config("DNS:elsewhere.invalid")) as broker:
        assert "mismatch" in own(f"mqtts://127.0.0.1:{broker.port}", ca_file=certificates.ca_file).problem()


def test_tls_mistakes_are_explained(own, certificates, tmp_path):
    with Mosquitto(certificates.listener_config()) as broker:
        url = f"mqtts://127.0.0.1:{broker.port}"
        assert "not trusted" in own(url).problem()
        assert "not trusted" in own(url, ca_file=Certificates(tmp_path / "other").ca_file).problem()
        assert "cannot use ca_file" in own(url, ca_file=str(tmp_path / "missing")).problem()
        assert "scheme" in own(broker.url).problem()


def test_client_certificates(own, certificates):
    with Mosquitto(certificates.listener_config() + "require_certificate true") as broker:
        url, ca_file = f"mqtts://127.0.0.1:{broker.port}", certificates.ca_file
        cert_file, key_file = certificates.issue("pi")
        assert own(url, ca_file=ca_file, cert_file=cert_file, key_file=key_file).send("out/x") == ""
        assert "cert_file" in own(url, ca_file=ca_file).problem()


@pytest.fixture
def scripted(own):
    """An MQTT 3.1.1 link and the other end of its socket, for replies that Mosquitto never gives."""
    with socket.create_server(("127.0.0.1", 0)) as server:
        owner = own(f"mqtt://127.0.0.1:{server.getsockname()[1]}", ["a", "b"], protocol="3.1.1")
        owner.until(owner.link.fileno)
        with server.accept()[0] as wire:
            wire.sendall(b"\x20\x02\x00\x00")
            owner.until(lambda: owner.link.up)
            yield owner, wire


def test_a_refused_subscription_is_reported(scripted):
    owner, wire = scripted
    wire.sendall(b"\x90\x04\x00\x01\x01\x80")
    assert owner.until(lambda: owner.link.refused_topics) == ["b"]
    assert owner.link.up


def test_a_filter_that_the_broker_will_not_end_is_remembered(own, caplog):
    session = Session(["a", "b"])
    with socket.create_server(("127.0.0.1", 0)) as server:
        owner = own(f"mqtt://127.0.0.1:{server.getsockname()[1]}", ["c"], {"session": session})
        owner.until(owner.link.fileno)
        with server.accept()[0] as wire:
            wire.sendall(b"\x20\x03\x00\x00\x00")
            owner.until(lambda: owner.link.up)
            assert session.filters == {"a", "b", "c"}
            wire.sendall(b"\xb0\x05\x00\x01\x00\x11\x87")  # no such subscription; not authorized
            owner.until(lambda: session.filters == {"b", "c"})
            assert "subscription to b" in warnings(caplog)[0]


def test_a_topic_that_is_not_text_is_skipped(scripted):
    owner, wire = scripted
    wire.sendall(b"\x30\x04\x00\x01\xff1" + b"\x30\x04\x00\x01a2")
    assert owner.until(lambda: owner.payloads) == [b"2"]


@pytest.mark.parametrize("packet", [b"\x30\x01\x00", b"\xf0\x00", b"\x30\xff\xff\xff\xff\xff"])
def test_a_malformed_packet_only_ends_the_connection(scripted, packet):
    owner, wire = scripted
    wire.sendall(packet)
    assert owner.problem()
    assert not owner.link.up
