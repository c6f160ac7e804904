"""accept, mute, relearn and forget: in the pipeline, through the socket, and over MQTT."""

import json
import random
import signal
import time

import pytest
from rigs import Client, wait_for
from running import MQTT_SOURCE, Daemon, driftd, events_of
from simulated import DAY, HOUR, Run, room


@pytest.fixture
def utc(monkeypatch):
    monkeypatch.setenv("TZ", "UTC")
    time.tzset()
    yield
    monkeypatch.undo()
    time.tzset()


@pytest.mark.parametrize(
    ("kind", "distort"),
    [
        ("shift", lambda x, chance: x + 15),
        ("stuck", lambda x, chance: 20.25),
        ("noisy", lambda x, chance: x + chance.gauss(0, 1.5)),
        ("invalid", lambda x, chance: 85),
        ("silent", lambda x, chance: None),
    ],
)
def test_what_is_accepted_clears_and_is_not_raised_again(kind, distort):
    healthy, chance = room(), random.Random(1)

    def faulty(t):
        value = distort(healthy(t), chance)
        return {"on": 1} | ({} if value is None else {"x": value})

    run = Run().play(8 * DAY, 300, lambda t: {"on": 1, "x": healthy(t)}).play(12 * HOUR, 300, faulty)
    [answer] = run.command("accept", target="dev/x")["accepted"]
    assert answer.pop("effect").endswith(".")
    assert answer == {"device": "dev", "channel": "x", "kind": kind}
    run.play(12 * HOUR, 300, faulty)
    assert run.story(kind=kind, severity="warning") == [("raised", kind), ("cleared", kind)]
    assert run.found(kind=kind, state="cleared")[-1]["evidence"]["cause"] == "owner-accepted"


def test_a_limit_cannot_be_accepted_and_the_answer_says_what_to_do():
    run = Run('[[channel]]\nmatch = "*"\nlimits = [0, 1]').play(HOUR, 60, room())
    answer = run.command("accept", target=run.events[0]["incident"])
    assert (answer["accepted"], answer["left_open"][0]["instead"]) == ([], "change its limits")


def test_a_mute_drops_what_ends_within_it_and_reports_what_outlasts_it():
    healthy = room()
    run = Run().play(HOUR, 60, lambda t: {"x": healthy(t), "y": healthy(t), "z": healthy(t)})
    assert run.command("mute", target="dev/?", length="2h")["mutes"][0]["channels"] == 3
    run.play(600, 60, lambda t: {"x": -127, "y": -127, "z": healthy(t)})
    run.play(3 * HOUR, 60, lambda t: {"x": healthy(t), "y": -127, "z": healthy(t)})
    [event] = run.found(kind="invalid")
    assert (event["channel"], event["seq"], event["incident"]) == ("y", 1, event["id"])
    assert event["at"] == pytest.approx(3 * HOUR, abs=120)
    assert run.command("mute") == {"mutes": []}


def test_a_weekly_window_crosses_midnight(utc):
    healthy = room()
    run = Run().play(HOUR, 300, healthy)  # a Thursday
    run.command("mute", target="dev", daily="23:00-02:00", days=["Friday"])
    for day in (1, 2):
        run.play(day * DAY - run.now, 300, healthy).play(300, 300, lambda t: -127)
    run.play(4 * HOUR, 300, healthy)
    assert [event["at"] for event in run.found(kind="invalid", state="raised")] == [DAY]


@pytest.mark.parametrize(
    ("name", "fields", "told"),
    [
        ("mute", {"target": "dev"}, "give one of"),
        ("mute", {"target": "dev", "daily": "2am"}, "two times of day"),
        ("mute", {"target": "dev", "off": True}, "no mute for exactly"),
        ("forget", {"target": "nobody"}, "no device or device/channel matches"),
        ("relearn", {}, "target: this key is required"),
        ("explode", {}, "`command` is one of"),
    ],
)
def test_a_bad_command_says_what_would_work(name, fields, told):
    assert told in Run().play(HOUR, 60, room()).command(name, **fields)["error"]


def send(client, values, topic="sensors/shed"):
    for value in values:
        client.publish(topic, json.dumps({"temp": value, "hum": 50}))


def test_corrections_take_effect_at_once_and_survive_a_crash(tmp_path, broker):
    with Client(broker, "driftd/#") as client, Daemon(tmp_path, broker.url) as daemon:
        for topic in ("sensors/shed", "sensors/old"):
            send(client, [20, 21] * 10 + [-127], topic)
        wait_for(lambda: len(events_of(client)) == 2)
        said = driftd("relearn", "sensors/shed/temp", "-c", daemon.config).stdout
        assert said.startswith("Learning sensors/shed/temp afresh.\nClosed 1 incident. Its range")
        assert "is muted until" in driftd("mute", "*/shed", "--for", "1h", "-c", daemon.config).stdout
        assert "Forgot sensors/old" in driftd("forget", "*/old", "-c", daemon.config).stdout
        wait_for(lambda: len(events_of(client, state="cleared")) == 2)
        daemon.kill()
        [shed] = daemon.start().status()["watched"]
        assert {c["channel"]: c["readings"] > 0 for c in shed["channels"]} == {"temp": False, "hum": True}
        send(client, [20, -127])
        wait_for(lambda: daemon.status()["open_incidents"])
        assert len(events_of(client)) == 4
        daemon.ask("mute", "*/shed", "--off")
        wait_for(lambda: len(events_of(client)) == 5)


def replies(client):
    return [json.loads(payload) for topic, payload in client.messages if topic == "driftd/pi/reply"]


def test_mqtt_commands_are_off_by_default_and_never_obeyed_twice(tmp_path, broker):
    def mute(target, retain=False, **more):
        request = {"command": "mute", "target": target, "length": "1h"} | more
        client.publish("driftd/pi/command", json.dumps(request), retain)

    everything = MQTT_SOURCE.replace("sensors/#", "#")
    with Client(broker, "driftd/pi/reply") as client, Daemon(tmp_path, broker.url, everything) as daemon:
        mute("retained", retain=True)
        client.publish("sensors/shed", "1")
        daemon.wait_for_messages(1)  # so the command before it has been read, and ignored
        daemon.configure(everything + "[control]\nmqtt = true\n")
        daemon.reload()
        daemon.wait_for_log("connected", 2)
        daemon.status()
        mute("once", id="a")
        client.publish("driftd/pi/command", b"\xff{")
        first, junk = wait_for(lambda: len(replies(client)) == 2 and replies(client))
        assert (first["id"], first["ok"], [m["target"] for m in first["mutes"]]) == ("a", True, ["once"])
        assert not junk["ok"]

        daemon.ask("mute", "once", "--off")
        daemon.stop()
        daemon.start()
        mute("once", id="a")
        assert "obeyed already" in wait_for(lambda: replies(client)[2:])[0]["error"]

        daemon.process.send_signal(signal.SIGSTOP)  # so that the broker sends this, and has to send it again
        mute("unnamed")
        time.sleep(0.2)
        daemon.kill()
        daemon.start()
        # The command before it comes again too, if the daemon was stopped before acknowledging that.
        [unnamed] = wait_for(lambda: [each for each in replies(client)[3:] if "id" not in each])
        assert "redelivered" in unnamed["error"]
        assert daemon.ask("mute") == [{"mutes": []}]
