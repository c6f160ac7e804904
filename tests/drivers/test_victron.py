import json

import pytest
from gx import PORTAL, Gx
from rigs import Mosquitto

from drivers.broker import matches
from drivers.mqtt.choice import link_class
from drivers.mqtt.link import MqttLink

KEEPALIVE = f"R/{PORTAL}/keepalive"


def readings(owner):
    return sum(topic.endswith("/Voltage") for topic, _, _ in owner.messages)


def two_rounds(owner):
    owner.until(lambda: readings(owner) == 1)
    wait = owner.link.patience(owner.now)
    assert 0 < wait < 30
    owner.skipped += 30
    owner.until(lambda: readings(owner) == 2)


@pytest.mark.parametrize("protocol", ["5", "3.1.1"])
@pytest.mark.parametrize(
    "wanted", ["#", "N/#", "N/+/battery/#", f"N/{PORTAL}/#", f"N/{PORTAL}/battery/+/Dc/#"]
)
def test_a_gx_is_asked_for_everything_then_for_changes_and_later_for_everything(
    broker, own, wanted, protocol
):
    with Gx(broker) as gx:
        owner = own(broker.url, [wanted], protocol=protocol, keepalive=3600)
        two_rounds(owner)
        first, (topic, payload) = gx.requests
        assert (first, topic) == ((KEEPALIVE, b""), KEEPALIVE)
        assert json.loads(payload) == {"keepalive-options": ["suppress-republish"]}
        assert all(matches(wanted, topic) and topic[0] == "N" for topic, _, _ in owner.messages)
        owner.skipped += 300
        owner.until(lambda: gx.requests[2:] == [first])


@pytest.mark.parametrize("protocol", ["5", "3.1.1"])
def test_an_older_gx_is_never_sent_what_it_would_take_for_a_list_of_topics(own, protocol):
    with Mosquitto("max_qos 0") as broker, Gx(broker, flashmq=False, serial=False) as gx:
        owner = own(broker.url, [f"N/{PORTAL}/#"], protocol=protocol)
        two_rounds(owner)
        assert (gx.requests, owner.link.connections) == ([(KEEPALIVE, b"")] * 2, 1)


def test_each_gx_is_found_when_it_starts_and_asked_again_after_an_outage(broker, own):
    owner = own(broker.url, ["N/+/battery/#"]).ready()
    with Gx(broker), Gx(broker, "another") as gx:
        owner.until(lambda: readings(owner) == 2)
        broker.stop()
        broker.start()
        owner.until(lambda: gx.requests.count(("R/another/keepalive", b"")) == 2)


@pytest.mark.parametrize("wanted", ["#", "N/#", "N/kitchen/#"])
def test_nothing_is_sent_without_a_gx(broker, own, wanted):
    with Gx(broker, serial=False) as gx:
        owner = own(broker.url, [wanted]).ready()
        gx.publish("N/kitchen/temperature", '{"value": 20}')
        owner.until(lambda: owner.messages)
        owner.send("W/end")
        assert owner.until(lambda: gx.requests) == [("W/end", b"x")]


def test_other_filters_get_a_plain_link():
    assert link_class(["sensors/#", "+/sensor/+/state", "North/#", "n/#", "+/+"]) is MqttLink
