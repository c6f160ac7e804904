"""The daemon, `probe` and `watch` on brokers that are not a plain Mosquitto."""

import json
import subprocess
from urllib.parse import unquote

import pytest
from gx import PORTAL, Gx
from places import ROOT
from rigs import DRIFTD, Client, Mosquitto, wait_for
from running import Daemon, driftd, events_of, json_lines
from strict_broker import StrictBroker, beyond_aws

from agent.state.store import Batch, Letter, Store

LIMITS = '[[channel]]\nmatch = "*"\nlimits = [0, 50]\n'
DISCOVERY = "[home_assistant]\ndiscovery = true\n"
SHELLY = "shellies/shellyplug-s-1/relay/0/power"


def source(*filters):
    return f'[[source]]\ntype = "mqtt"\ntopics = {json.dumps(filters)}\n'


def text_of(daemon):
    return " ".join(driftd("status", "-c", daemon.config).stdout.split())


def test_overlapping_filters_ask_for_no_more_and_are_read_once(tmp_path, broker):
    filters = ["s/#", "+/sensor/+/state"]
    with (
        StrictBroker(broker) as front,
        Client(broker) as client,
        Daemon(tmp_path, front.url, source(*filters)) as daemon,
    ):
        client.publish("s/sensor/hall/state", "21.5")
        client.publish("s/end", "{cut short")
        status = wait_for(lambda: (now := daemon.status())["skipped"]["unreadable"] and now)
        assert (status["messages"], front.filters) == (2, filters)


@pytest.mark.parametrize("protocol", ["5", "3.1.1"])
def test_a_broker_with_no_retained_messages_and_no_qos_1(tmp_path, protocol):
    with (
        Mosquitto("retain_available false\nmax_qos 0") as broker,
        Client(broker, "driftd/#", "homeassistant/#") as client,
    ):
        daemon = Daemon(
            tmp_path, broker.url, source("s/#") + LIMITS + DISCOVERY, mqtt=f'protocol = "{protocol}"'
        )
        with daemon:
            for _ in range(12):
                client.publish("s/oven", "99", qos=0)
            wait_for(lambda: events_of(client, kind="limit"))
            wait_for(lambda: any(b'"s/oven"' in body for topic, body in client.messages if "config" in topic))
            wait_for(lambda: daemon.status()["outbox"] == 0)
            for said in (text_of(daemon), daemon.log):
                assert "keeps no retained messages" in said and "takes only QoS 0" in said
            assert "retrying" not in daemon.log
            daemon.kill()
        wait_for(lambda: b'"offline"' in dict(client.messages)["driftd/pi/status"])


def test_a_shellys_alert_gets_through_eight_levels_and_home_assistant_follows(tmp_path, broker):
    def alert_topics():
        configs = [json.loads(body) for topic, body in list(client.messages) if topic.endswith("/config")]
        return [each["components"]["alert"]["state_topic"] for each in configs]

    with (
        StrictBroker(broker, invalid=beyond_aws) as front,
        Client(broker, "driftd/#", "homeassistant/#") as client,
        Daemon(tmp_path, front.url, source("shellies/#") + LIMITS + DISCOVERY) as daemon,
    ):
        for _ in range(12):
            client.publish(SHELLY, "99")
        [event] = wait_for(lambda: events_of(client, kind="limit"))
        assert unquote(event["topic"]) == f"driftd/pi/alerts/anomaly/{event['device']}" != event["topic"]
        wait_for(lambda: event["topic"].replace("anomaly", "+") in alert_topics())
        assert "8 levels" in text_of(daemon) and "8 levels" in daemon.log


def test_an_ordinary_broker_gets_every_topic_as_it_is_if_it_can_take_it(tmp_path, broker):
    topics = [f"driftd/pi/alerts/failure/{device}" for device in (SHELLY, "x" * 500, "a/" * 199 + "z")]
    store = Store(tmp_path / "state")
    store.commit(Batch(letters=[Letter(i, True, topic, "{}") for i, topic in enumerate(topics)]))
    store.close()
    with Client(broker, "driftd/pi/alerts/#") as client, Daemon(tmp_path, broker.url):
        wait_for(lambda: len(client.messages) == 3)
    heard = [topic for topic, _ in client.messages]
    assert [*heard[:2], unquote(heard[2])] == topics


def test_status_has_a_trace_of_what_was_withheld(tmp_path, broker):
    tables = source("s/#", "quiet/#", "secret/#")
    with (
        StrictBroker(broker, refuses=["secret/#"]) as front,
        Client(broker) as client,
        Daemon(tmp_path, front.url, tables) as daemon,
    ):
        client.publish("s/camera", bytes(400_000))
        wait_for(lambda: daemon.status()["skipped"]["too_large"] == 1)
        [trace] = daemon.status()["brokers"]
        assert (trace["refused_filters"], trace["unheard_filters"]) == (["secret/#"], ["quiet/#"])
        daemon.configure(tables + source("more/#"))
        daemon.reload()
        wait_for(lambda: "more/#" in front.filters)
        text = text_of(daemon)
        assert "skipped on s/camera" in text and "1 too large" in text
        assert "refuses the subscription to secret/#" in text and "quiet/#, more/#" in text


def test_watch_says_what_it_will_miss_and_carries_on():
    with (
        Mosquitto("retain_available false\nmax_qos 0") as broker,
        StrictBroker(broker, refuses=["driftd/+/notices/#"]) as front,
        Client(broker) as client,
        subprocess.Popen(
            [*DRIFTD, "watch", front.url], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
        ) as watch,
    ):
        try:
            said = "".join(watch.stdout.readline() for _ in range(3))
            assert "notices/#" in said and "no retained messages" in said
            client.publish("driftd/barn/status", '{"state": "online"}', qos=0)
            assert "barn" in watch.stdout.readline()
        finally:
            watch.kill()


def test_the_victron_example_and_probe_get_readings_from_a_sleeping_gx(tmp_path, broker):
    example = (ROOT / "config/examples/victron.toml").read_text()
    tables = example[example.index("[[source]]") :].replace("mqtt://venus.local:1883", broker.url)
    with Gx(broker) as gx:
        [found] = json_lines("probe", broker.url, "--seconds", 0.7)
        assert any("battery" in each["device"] for each in found["devices"])
        with Daemon(tmp_path, broker.url, tables) as daemon:
            wait_for(lambda: daemon.status()["readings"])
        assert {topic for topic, _ in gx.requests} == {f"R/{PORTAL}/keepalive"}
