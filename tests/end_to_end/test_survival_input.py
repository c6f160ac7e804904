"""Ports, clocks, floods, internal errors and reloads."""

import json
import os
import random
from pathlib import Path

import pytest
import serial
from rigs import Client, Mosquitto, wait_for
from running import MQTT_SOURCE, Daemon, events_of, serial_source
from simulated import DAY, HOUR, START, room, settings_from

from agent.base.clock import Clock
from agent.daemon.reopening import Reopening
from agent.pipeline.pipeline import Pipeline
from drivers.reading import Reading
from models import codec
from models.model import Model

YEAR = 365 * DAY
LEARNER = '[[learner]]\ndevice = "{}"\nlabel = "on"\nmethod = "{}"\n'


class Node:
    """A pipeline whose clock, and whose device's clock, can each be wrong by some seconds."""

    def __init__(self, config="", stamps=False):
        self.pipeline = Pipeline(settings_from(config), Clock(0.0, START), "run")
        self.source = self.pipeline.add_source("bench", wired=True)
        self.pipeline.set_link(self.source, "")
        self.stamps = stamps
        self.elapsed = self.off_for = self.error = self.device_error = 0.0
        self._room, self._chance = room(), random.Random(1)

    def run(self, seconds, every=300, copies=1):
        for _ in range(int(seconds / every)):
            self.elapsed += every
            t = self.elapsed + self.off_for
            self.pipeline.clock.set(self.elapsed, START + t + self.error)
            energy = t / 100 + self._chance.uniform(0, every / 1000)
            values = {"temp": round(self._room(t), 2), "energy": energy, "on": t // HOUR % 2}
            for _ in range(copies):
                stamp = START + t + self.device_error if self.stamps else None
                self.pipeline.feed(Reading("dev", values, stamp), self.source)
            self.pipeline.tick()
        return self

    def story(self):
        events = [event.fields for event in self.pipeline.incidents.events]
        return [(each["state"], each["kind"]) for each in events]

    def alerts(self):
        return [e.fields["message"] for e in self.pipeline.incidents.events if "alerts" in e.branches]

    def channel(self, name="temp"):
        return self.pipeline.devices["dev"].channels[name]


def with_faketime(**settings):
    library = next(Path("/usr/lib").glob("*/faketime/libfaketimeMT.so.1"), None)
    assert library, "this test needs libfaketime: sudo apt-get install libfaketime"
    return os.environ | {"LD_PRELOAD": str(library)} | settings


def send(client, count, topic="sensors/shed"):
    for i in range(count):
        client.publish(topic, json.dumps({"temp": 21 + i % 7 / 10, "on": i % 2}))


def readings_of(status, device="sensors/shed"):
    return next(each for each in status["watched"] if each["device"] == device)["channels"][0]["readings"]


def link_story(client):
    return [(event["state"], event["kind"]) for event in events_of(client)]


# Serial ports


@pytest.mark.parametrize("talks_for", [0, 300, 6 * HOUR])
def test_a_mute_port_is_one_link_incident_and_no_silence(talks_for):
    node = Node().run(talks_for, every=5 if talks_for < HOUR else 60).run(12 * HOUR, copies=0)
    assert node.story() == [("raised", "link")]
    assert node.pipeline.silence.is_overdue(node.source)
    assert node.run(HOUR, every=60).story() == [("raised", "link"), ("cleared", "link")]


def test_a_mute_port_is_reopened_ever_less_often_unless_its_quiet_is_normal():
    watch, minutes = Reopening(0), []
    for now in range(0, DAY, 60):
        if watch.should_reopen(now, lambda: False):
            minutes.append(now // 60)
            watch.opened(now)
    assert minutes == [15, 45, 105, 225, 465, 945]
    watch.heard(DAY)
    assert not watch.should_reopen(2 * DAY, lambda: False)
    assert watch.should_reopen(DAY + 900, lambda: True)


@pytest.mark.slow
@pytest.mark.parametrize("fault", ["unplugged", "busy"])
def test_a_lost_port_is_one_link_incident_across_a_reload_and_a_restart(tmp_path, broker, fake_serial, fault):
    daemon = Daemon(tmp_path, broker.url, serial_source(fake_serial), env=with_faketime(FAKETIME="+0 x10"))
    intruder = serial.Serial(fake_serial.path, exclusive=True) if fault == "busy" else None
    with Client(broker, "driftd/#") as client, daemon:
        if not intruder:
            fake_serial.unplug()
        wait_for(lambda: events_of(client))
        daemon.configure(serial_source(fake_serial) + MQTT_SOURCE)
        daemon.reload()
        daemon.stop()
        daemon.start()
        if intruder:
            intruder.close()
        else:
            fake_serial.plug()  # as a new terminal behind the same link
        wait_for(lambda: events_of(client, state="cleared"))
        fake_serial.write("temp=21\n" * 20)
        daemon.wait_for_messages(19)
        assert link_story(client) == [("raised", "link"), ("cleared", "link")]


@pytest.mark.slow
def test_the_daemon_reopens_a_mute_port(tmp_path, broker, fake_serial):
    env = with_faketime(FAKETIME="+0 x300")
    daemon = Daemon(tmp_path, broker.url, serial_source(fake_serial), env=env, mqtt="keepalive = 3600")
    with Client(broker, "driftd/#") as client, daemon:
        wait_for(lambda: events_of(client))
        assert daemon.log.count("reopening") == 2
        fake_serial.write("temp=21\n" * 5)
        wait_for(lambda: events_of(client, state="cleared"))
        assert link_story(client) == [("raised", "link"), ("cleared", "link")]


# Clocks


@pytest.mark.parametrize("whose", ["unstamped", "node", "device", "both"])
@pytest.mark.parametrize("step", [7 * HOUR, -7 * HOUR, 20 * YEAR, -50 * YEAR])
def test_a_clock_step_raises_no_alert_and_loses_nothing(whose, step):
    node = Node(stamps=whose != "unstamped").run(4 * DAY)
    profile = node.channel().baseline.profile
    node.error = 0 if whose == "device" else step
    node.device_error = 0 if whose == "node" else step
    node.run(4 * DAY)
    node.error = node.device_error = 0
    assert node.run(DAY).alerts() == []
    assert node.channel().baseline.profile is profile
    assert node.pipeline.devices["dev"].timeline.time < 10 * DAY


@pytest.mark.parametrize("stamps", [False, True])
def test_a_restart_after_a_week_raises_no_alert(stamps):
    node = Node(stamps=stamps).run(4 * DAY)
    saved = codec.dump(node.pipeline.devices["dev"])
    node.off_for = 7 * DAY + 5 * HOUR
    node.pipeline = Pipeline(settings_from(), Clock(node.elapsed, START + node.elapsed + node.off_for), "run")
    node.source = node.pipeline.add_source("bench", wired=True)
    node.pipeline.registry.restore(codec.load(saved))
    assert node.run(2 * DAY).alerts() == []
    assert node.channel().summary.moments.count > 5 * DAY / 300
    assert node.channel("energy").baseline.profile.mean == pytest.approx(
        36, abs=1
    )  # the week's count is not a rate


@pytest.mark.parametrize("error", [-START, -1e11, 1e12, 1e18])
def test_events_are_made_at_any_wall_time(error):
    node = Node().run(HOUR, every=60)
    node.error = error
    assert node.run(HOUR).run(DAY, copies=0).story() == [("raised", "link")]


def test_a_redelivered_copy_teaches_nothing():
    once, twice = (Node(LEARNER.format("dev", "naive-bayes"), stamps=True).run(HOUR) for _ in range(2))
    once.run(DAY)
    twice.run(DAY, copies=2)
    assert twice.pipeline.repeated == DAY / 300
    assert codec.dump(twice.pipeline.devices["dev"]) == codec.dump(once.pipeline.devices["dev"])
    assert twice.pipeline.learners.report() == once.pipeline.learners.report()


@pytest.mark.slow
def test_the_daemon_carries_on_when_the_system_clock_steps(tmp_path, broker):
    offset = tmp_path / "offset"
    offset.write_text("+0")
    env = with_faketime(
        FAKETIME_TIMESTAMP_FILE=str(offset), FAKETIME_NO_CACHE="1", FAKETIME_DONT_FAKE_MONOTONIC="1"
    )
    with Client(broker, "driftd/#") as client, Daemon(tmp_path, broker.url, env=env) as daemon:
        years = set()
        for turn, step in enumerate(["+7h", "-7h", "+20y", "-50y", "+0"], 1):
            (tmp_path / "next").write_text(step)
            (tmp_path / "next").replace(offset)
            send(client, 20)
            status = daemon.wait_for_messages(20 * turn)
            years.add(status["time"][:4])
        assert len(years) >= 3
        assert (readings_of(status), events_of(client)) == (91, [])


# Floods


def test_a_device_at_a_hundred_times_its_rate_raises_no_alert_then_or_afterwards():
    assert Node().run(3 * DAY).run(2 * HOUR, every=3).run(DAY).alerts() == []


def test_extreme_numbers_break_no_detector():
    node, chance = Node(LEARNER.format("dev", "naive-bayes")), random.Random(1)
    extremes = [1.7e308, -1.7e308, 1e154, 1e38, -1e30, 1e18, 5e-324, 0.0, float("inf"), float("nan")]
    for i in range(3000):
        node.run(300, copies=0)
        values = {"any": chance.choice(extremes), "on": float(i % 2)}
        values |= {f"near {x}": x * chance.uniform(0.5, 1) for x in extremes}
        node.pipeline.feed(Reading("dev", values), node.source)
    assert all(event.to_json() for event in node.pipeline.incidents.events)
    assert node.pipeline.crashes.count == 0


def peak_mib(daemon):
    status = Path(f"/proc/{daemon.process.pid}/status").read_text()
    return int(status.split("VmHWM:")[1].split()[0]) / 1024


@pytest.mark.slow
def test_a_flood_of_topics_and_huge_messages_stays_in_budget(tmp_path, broker):
    with Client(broker, "driftd/#") as client, Daemon(tmp_path, broker.url) as daemon:
        send(client, 30)
        for _ in range(3):
            client.publish("sensors/camera", b"7" * 20_000_000)
        for i in range(20_000):  # the first 3,000 serve their probation
            for _ in range(10 if i < 3000 else 1):
                client.paho.publish(f"sensors/junk/{i}", '{"a": 1.5, "b": 2.5}')
        client.publish("sensors/shed", '{"temp": -127}')
        wait_for(lambda: events_of(client, kind="invalid", device="sensors/shed"), 120)
        status = daemon.status()
        print(peak_mib(daemon), status["memory"], status["skipped"], status["devices"])
        assert status["memory"]["used"] <= status["memory"]["budget"]
        assert status["skipped"]["over_budget"] + status["devices"] == 3001
        assert status["skipped"]["dropped_from_probation"] + status["on_probation"] == 17_000
        assert len(events_of(client, kind="capacity")) == 1
        assert peak_mib(daemon) < 60


def test_an_event_storm_leaves_nothing_growing_in_the_pipeline():
    node = Node('[[channel]]\nmatch = "*"\nlimits = [0, 1]')
    for i in range(20_000):
        node.run(1, every=1, copies=0)
        node.pipeline.feed(Reading(f"dev{i % 10}", {"x": 5.0 * (i // 200 % 2)}), node.source)
    assert 0 < len(node.story()) < 200
    assert len(node.pipeline.incidents.open) <= 30


@pytest.mark.slow
def test_an_event_storm_with_the_broker_down_does_not_grow_the_daemon(tmp_path, broker, fake_serial):
    broker.stop()
    config = serial_source(fake_serial) + 'identity = ["id"]\n[[channel]]\nmatch = "*"\nlimits = [0, 1]'
    with Daemon(tmp_path, broker.url, config).start(connected=False) as daemon:
        daemon.wait_for_log("open at")
        peaks = []
        for storm in range(1, 41):
            for group in range(10):
                fake_serial.write(json.dumps({"id": group} | {f"c{i}": 5 for i in range(40)}) + "\n")
            daemon.wait_for_messages(10 * storm - 1)
            for memory in ("256 KiB", "16 MiB"):  # dropping a device clears its incidents, with no hold
                daemon.configure(config, agent=f'memory = "{memory}"')
                daemon.reload()
            peaks.append(peak_mib(daemon))
        events = daemon.log.count(" limit on ")
        print(peaks[19], peaks[-1], events)
        assert events > 30_000
        assert peaks[-1] < min(peaks[19] + 2, 60)


# Internal errors


def test_a_detector_that_fails_is_reset_and_reported_once_a_day():
    node = Node().run(DAY)
    bystander = node.channel("energy")
    for _ in range(50):
        break_(node.channel().summary)
        node.run(300)
    assert node.story() == [("once", "capacity")]
    assert node.pipeline.crashes.count > 10
    assert node.channel("energy") is bystander


@pytest.mark.parametrize("work", ["period", "day"])
def test_a_failure_in_periodic_work_resets_only_what_it_keeps(work):
    node = Node().run(DAY + HOUR)
    profile, history = node.channel().baseline.profile, node.channel().baseline.history
    break_(history)
    node.run(DAY, copies=int(work == "period"))
    assert node.story().count(("once", "capacity")) == 1
    assert node.channel().baseline.history is not history
    assert node.channel().baseline.profile is profile


def test_a_learner_that_keeps_failing_is_reported_once_and_detectors_carry_on():
    node = Node(LEARNER.format("dev", "naive-bayes")).run(DAY)
    channel, binding = node.channel(), node.pipeline.learners.bindings["dev"]
    for _ in range(20):
        break_(binding.learned.classifier)
        node.run(300)
    assert node.story() == [("once", "capacity")]
    assert node.pipeline.crashes.count >= 10
    assert node.channel() is channel
    assert node.run(DAY).pipeline.learners.report()[0]["labels"] >= DAY / 300


def break_(model):
    """Empty a model's arrays, which makes it raise whether or not it is compiled."""
    for name in getattr(model, "__mypyc_attrs__", None) or vars(model):
        part = getattr(model, name)
        if isinstance(part, Model):
            break_(part)
        elif type(part).__name__.startswith("vec"):
            setattr(model, name, part[:0])


# Reloads


def test_a_reload_keeps_what_was_learned_and_counted(tmp_path, broker, fake_serial):
    def config(method, source=MQTT_SOURCE):
        return source + serial_source(fake_serial) + LEARNER.format("sensors/shed", method)

    with (
        Mosquitto() as other,
        Client(broker) as client,
        Client(other, "driftd/#") as moved,
        Daemon(tmp_path, broker.url, config("naive-bayes")) as daemon,
    ):
        send(client, 30)
        for i in range(40):
            send(client, 10, f"sensors/{i}")
        before = daemon.wait_for_messages(430)

        daemon.url = other.url
        daemon.configure(config("naive-bayes", MQTT_SOURCE + 'name = "moved"\n'))
        daemon.reload()
        wait_for(lambda: daemon.status()["upstream"]["up"])
        send(moved, 10)
        after = daemon.wait_for_messages(440)
        assert (readings_of(after), after["learners"][0]["labels"]) == (readings_of(before) + 10, 40)
        assert {source["name"] for source in after["sources"]} == {"moved", "bench"}
        assert daemon.log.count("open at") == 1

        daemon.configure(config("no-change"), agent='memory = "512 KiB"')
        daemon.reload()
        small = daemon.status()
        assert small["memory"]["used"] <= small["memory"]["budget"] == 512 * 1024
        assert small["devices"] + small["skipped"]["over_budget"] == 41 > small["devices"]
        assert (small["messages"], readings_of(small)) == (440, readings_of(after))
        assert (small["learners"][0]["method"], small["learners"][0]["labels"]) == ("no-change", 0)
        wait_for(lambda: events_of(moved, kind="capacity"))
