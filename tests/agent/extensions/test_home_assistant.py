import json
import re
from types import SimpleNamespace

from hypothesis import given, settings
from hypothesis import strategies as st
from jinja2.sandbox import ImmutableSandboxedEnvironment
from paho.mqtt.client import topic_matches_sub
from rigs import Client, wait_for
from running import MQTT_SOURCE, Daemon, events_of
from simulated import Run, settings_from

from agent.extensions.discovery import Listing
from agent.extensions.home_assistant import NOTE, PACE, REMOVAL_SETTLES, HomeAssistant

CONFIG = MQTT_SOURCE + "[home_assistant]\ndiscovery = true\n"
SHED = "sensors/{{ 6 * 7 }} shed"
HEALTHY = [21 + i % 7 / 10 for i in range(30)]


def watcher(broker):
    return Client(broker, "driftd/#", "homeassistant/device/#", "ha/device/#")


def send(client, values, topic=SHED):
    for value in values:
        client.publish(topic, json.dumps({"temp": value}))


def configs(client, device=SHED, prefix="homeassistant"):
    wanted = Listing(prefix, "pi", device).config_topic
    return [json.loads(payload or "null") for topic, payload in list(client.messages) if topic == wanted]


def shown(client, entity):
    """What Home Assistant would make of each message for the entity."""
    template = ImmutableSandboxedEnvironment().from_string(entity["value_template"])
    return [
        template.render({"value_json": json.loads(payload)} if payload else {})
        for topic, payload in list(client.messages)
        if topic_matches_sub(entity.get("state_topic") or entity["topic"], topic)
    ]


def test_a_fault_shows_as_a_problem_and_an_event_and_then_clears(tmp_path, broker):
    with watcher(broker) as client:
        with Daemon(tmp_path, broker.url, CONFIG):
            send(client, HEALTHY)
            config = wait_for(lambda: configs(client))[0]
            assert list(config["components"]) == ["problem", "alert"]
            problem, alert = config["components"].values()
            for values, state in (([], "OFF"), ([-127] * 5, "ON"), (HEALTHY, "OFF")):
                send(client, values)
                wait_for(lambda state=state: shown(client, problem)[-1:] == [state])
            wait_for(lambda: events_of(client, state="cleared"))
            types = [json.loads(each)["event_type"] for each in shown(client, alert)]
            assert types == ["failure", "cleared"] and set(types) <= set(alert["event_types"])
            assert len(configs(client)) == 1
            assert shown(client, config["availability"][0])[-1] == "online"
        wait_for(lambda: shown(client, config["availability"][0])[-1] == "offline")


def test_it_announces_again_when_home_assistant_starts(tmp_path, broker):
    with watcher(broker) as client, Daemon(tmp_path, broker.url, CONFIG):
        send(client, HEALTHY)
        wait_for(lambda: configs(client))
        client.publish("homeassistant/status", "online")
        wait_for(lambda: len(configs(client)) == 2)


def test_buttons_and_a_state_sensor_come_and_go_with_the_settings(tmp_path, broker):
    more = f'[control]\nmqtt = true\n[[learner]]\ndevice = "{SHED}"\nlabel = "state"\n'
    with watcher(broker) as client, Daemon(tmp_path, broker.url, CONFIG + more) as daemon:
        for value in HEALTHY:
            client.publish(SHED, json.dumps({"temp": value, "state": "idle"}))
        entities = wait_for(lambda: configs(client))[0]["components"]
        wait_for(lambda: "idle" in shown(client, entities["state"]))
        for command in ("accept", "relearn"):
            assert entities[command]["command_topic"] == "driftd/pi/command"
            assert json.loads(entities[command]["payload_press"]) == {"command": command, "target": SHED}
        daemon.wait_for_messages(len(HEALTHY))
        daemon.configure(CONFIG)
        daemon.reload()
        wait_for(lambda: list(configs(client)[-1]["components"]) == ["problem", "alert"])
        dropping = configs(client)[-2]["components"]
        assert (dropping["state"], dropping["accept"]) == ({"platform": "sensor"}, {"platform": "button"})


def test_a_device_that_went_while_driftd_was_down_is_removed(tmp_path, broker):
    with watcher(broker) as client, Daemon(tmp_path, broker.url, CONFIG) as daemon:
        send(client, HEALTHY)
        learner = '[[learner]]\ndevice = "pump"\nlabel = "state"\n'
        daemon.configure(CONFIG + learner)
        daemon.reload()
        problem = wait_for(lambda: configs(client, "pump"))[0]["components"]["problem"]
        daemon.stop()
        daemon.configure(CONFIG)
        daemon.start()
        wait_for(lambda: configs(client, "pump")[-1] is None and shown(client, problem)[-1:] == ["None"])
        assert all(wait_for(lambda: configs(client)))


def test_a_new_prefix_moves_the_devices(tmp_path, broker):
    with watcher(broker) as client, Daemon(tmp_path, broker.url, CONFIG) as daemon:
        send(client, HEALTHY)
        wait_for(lambda: configs(client))
        daemon.configure(CONFIG + 'prefix = "ha"\n')
        daemon.reload()
        wait_for(lambda: configs(client, prefix="ha") and configs(client)[-1] is None)


def test_messages_are_paced_and_a_removal_is_repeated_until_it_has_settled():
    def turn(start, seconds):
        sent.clear()
        for step in range(seconds * 100):
            extension.service(start + step / 100, set())
        return list(sent)

    sent, run = [], Run().play(120, 10, lambda t: {f"d{i}": {"x": t} for i in range(30)})
    link = SimpleNamespace(
        up=True, lacking=(), connection=object(), publish=lambda *message, retain: not sent.append(message)
    )
    connections = SimpleNamespace(upstream=link)
    extension = HomeAssistant(
        SimpleNamespace(settings=settings_from(CONFIG), pipeline=run.pipeline, connections=connections)
    )
    assert 0 < len(turn(0, 1)) <= 1 / PACE
    assert turn(1, 5) and not turn(6, 1)
    run.pipeline.registry.remove_device(run.pipeline.devices["d7"], "retired")
    removal = (Listing("homeassistant", extension.node.settings.agent.node, "d7").config_topic, b"")
    assert removal in turn(7, 1)
    link.connection = object()
    assert removal in turn(8, 5)
    assert not turn(13 + REMOVAL_SETTLES, 1)
    assert "d7" not in [row[2] for row in run.pipeline.notes[NOTE]]


@settings(derandomize=True, max_examples=50, deadline=None)
@given(st.text(min_size=1))
def test_any_name_has_a_safe_id_of_its_own_and_stays_out_of_templates(name):
    def templates(listing):
        entities = listing.config(["accept", "relearn", "state"])["components"].values()
        return [value for entity in entities for key, value in entity.items() if "template" in key]

    pairs = [("pi", None), ("pi", f"a/{name}"), ("pi", f"a_{name}"), ("pi_a", name)]
    listings = [Listing("homeassistant", *pair) for pair in pairs]
    assert len({each.id for each in listings}) == len(pairs)
    assert all(re.fullmatch(r"[A-Za-z0-9_]{1,80}", each.id) for each in listings)
    assert all(templates(each) == templates(listings[0]) for each in listings)
