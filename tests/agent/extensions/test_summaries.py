"""Each period with a reading gets one summary, of all its readings, however late they come."""

import json
import statistics
import time
from collections import Counter
from datetime import datetime
from types import SimpleNamespace

import pytest
from rigs import Client, Mosquitto, wait_for
from running import MQTT_SOURCE, Daemon
from simulated import DAY, HOUR, START, Run, settings_from

from agent.base.clock import Clock
from agent.daemon.intake import Intake
from agent.extensions.summaries import MOST_WRITTEN_BYTES, Summaries
from agent.pipeline.pipeline import Pipeline
from drivers.broker import Broker
from drivers.mqtt.link import MqttLink
from drivers.reading import Reading


def seconds(text):
    return datetime.fromisoformat(text).timestamp()


class Scene:
    """A pipeline with summaries, on a made-up clock. Times are seconds since START."""

    def __init__(self, minutes):
        self.every, self.now, self.step = 60 * minutes, 0, 0
        self.sent, self.counts = [], Counter()
        settings = settings_from(f'[summaries]\nevery = "{minutes}m"')
        self.pipeline = Pipeline(settings, Clock(0.0, START), "run")
        self.source = self.pipeline.add_source("source")
        self.link, self.intake = SimpleNamespace(up=True, publish=self._keep), Intake()
        connections = SimpleNamespace(upstream=self.link, intake=self.intake)
        self.node = SimpleNamespace(settings=settings, pipeline=self.pipeline, connections=connections)
        self.summaries = Summaries(self.node)

    def reload(self):
        self.summaries.close()
        self.summaries = Summaries(self.node)

    def _keep(self, _topic, payload):
        summary = json.loads(payload)
        start, end = (seconds(summary[key]) - START for key in ("start", "end"))
        channel = summary["channels"]["x"]
        assert start <= channel["min"] <= channel["max"] < end == start + self.every
        self.sent.append(SimpleNamespace(start=start, count=channel["count"], after=self.now - end))
        return True

    def play(self, duration, stamps=lambda t: []):
        """`stamps(t)` gives the times of the readings that arrive at `t`. Each has its time as its value."""
        for _ in range(0, duration, 5):
            self.pipeline.clock.set(self.now, START + self.now + self.step)
            for stamp in stamps(self.now):
                late = self.pipeline.late
                self.pipeline.feed(Reading("dev", {"x": float(stamp)}, START + stamp), self.source)
                self.intake.on_reading("dev")
                if "dev" in self.pipeline.devices and self.pipeline.late == late:
                    self.counts[stamp // self.every * self.every] += 1
            self.summaries.service(0.0, set())
            while self.link.up and self.summaries.patience(0.0) < 1:
                self.summaries.service(0.0, set())
            self.now += 5
        return self

    def told(self):
        return [(each.start, each.count) for each in self.sent]


def steady(slow=0, gap=30):
    return lambda t: [t - slow] * (t % gap == 0)


def batches(gap, slow=0):
    return lambda t: range(t - gap + 10 - slow, t - slow + 1, 10) if t % gap == 20 else []


DEVICES = {
    "right": steady(),
    "fast": steady(-200),
    "a little slow": steady(40),
    "slow": steady(HOUR),
    "slow and rare": steady(600, 4000),
    "short batches": batches(30),
    "long batches": batches(700),
    "batches longer than the history": batches(4500, 90),
}


@pytest.mark.parametrize("minutes", [1, 15, 60])
@pytest.mark.parametrize("device", DEVICES)
def test_each_period_is_sent_once_and_whole(minutes, device):
    scene = Scene(minutes).play(12 * HOUR, DEVICES[device]).play(4 * HOUR)
    assert scene.sent and scene.told() == sorted(scene.counts.items())


@pytest.mark.parametrize("slow", [0, 2, -200])
def test_a_punctual_device_is_summarised_five_seconds_after_the_end(slow):
    scene = Scene(5).play(HOUR, steady(slow, 100)).play(HOUR)
    assert {each.after for each in scene.sent} == {5}


def test_a_device_is_punctual_again_after_a_backlog():
    scene = Scene(5).play(30, batches(1000)).play(HOUR, steady(0, 140))
    assert scene.told() == sorted(scene.counts.items())[: len(scene.sent)]
    assert {each.after for each in scene.sent if each.start >= 0} == {5}


@pytest.mark.parametrize("stamps", [steady(), steady(20 * DAY), batches(700)])
def test_a_reload_repeats_nothing(stamps):
    scene = Scene(5)
    for _ in range(8):
        scene.play(1010, stamps).reload()
    assert len(scene.told()) == len(set(scene.told())) > 15
    assert set(scene.told()) <= set(scene.counts.items())


@pytest.mark.parametrize("back", [HOUR, DAY])
def test_a_clock_that_goes_back_and_is_put_right_repeats_nothing(back):
    scene = Scene(5).play(HOUR, steady()).play(2 * HOUR, steady(back))
    assert scene.sent[-1].start == 3 * HOUR - back - 600
    starts = [each.start for each in scene.play(HOUR, steady()).sent]
    assert len(starts) == len(set(starts)) and starts[-1] == 4 * HOUR - 600


def test_summaries_resume_when_the_clock_of_the_node_is_put_right():
    scene = Scene(5)
    scene.step = 1000 * DAY
    scene.play(HOUR, steady(-scene.step))
    scene.step = 0
    assert scene.play(HOUR, steady()).told()[-11:] == [(HOUR + 300 * i, 10) for i in range(11)]


def test_an_outage_keeps_no_old_summaries():
    scene = Scene(5)
    scene.link.up = False
    scene.play(HOUR + 100, steady(DAY))
    scene.link.up = True
    assert scene.play(5).told() in ([], [(HOUR - DAY - 300, 10)])
    assert scene.play(300, steady(DAY)).sent[-1].start == HOUR - DAY


def test_a_huge_batch_takes_bounded_memory_and_what_is_sent_is_whole():
    scene = Scene(1).play(30, batches(DAY))
    assert 60 < len(scene.sent) < 60 + MOST_WRITTEN_BYTES / 150
    assert set(scene.told()) <= set(scene.counts.items())


def test_a_daemon_summarises_a_late_upload_under_its_alias(tmp_path, broker):
    config = MQTT_SOURCE + '[summaries]\nevery = "15 min"\n[[alias]]\nmatch = "sensors/a"\nname = "logger"\n'
    first = (time.time() - DAY) // HOUR * HOUR
    with Client(broker, "driftd/pi/summary/logger") as client, Daemon(tmp_path, broker.url, config):
        for minute in range(121):
            client.publish("sensors/a", json.dumps({"ts": first + 60 * minute, "temp": 20 + minute % 7}))
        wait_for(lambda: len(client.messages) == 8)
    summaries = [json.loads(payload) for _, payload in client.messages]
    assert [seconds(each["start"]) - first for each in summaries] == list(range(0, 2 * HOUR, 900))
    assert {each["channels"]["temp"]["count"] for each in summaries[1:]} == {15}


@pytest.mark.parametrize("minutes", [5, 60])
def test_summaries_cover_one_period_and_wait_for_the_link(minutes):
    config, every = f'[agent]\nnode = "pi"\n[summaries]\nevery = "{minutes}m"\nmatch = "*/x"', 60 * minutes
    run = Run(config)

    def signal(t):
        return {"a+b": {"x": t, "y": 1}, "other": {"y": 1}}

    run.play(every + 10, 10, signal)
    with Mosquitto() as broker, Client(broker, "driftd/#") as client:
        link = MqttLink(Broker(broker.url), "pi", [], lambda *_: None, persistent=False)
        connections = SimpleNamespace(upstream=link, intake=Intake())
        daemon = SimpleNamespace(
            settings=settings_from(config), pipeline=run.pipeline, connections=connections
        )
        run.play(10, 10, signal)
        summaries = Summaries(daemon)
        run.play(every + 120, 10, signal)
        assert run.pipeline.clock.wall > START + 2 * every
        summaries.service(0.0, set())

        def turn():
            link.service(time.monotonic())
            summaries.service(0.0, set())
            return client.messages

        [(topic, payload)] = wait_for(turn)
        link.close()
    values = range(every, 2 * every, 10)
    assert topic == "driftd/pi/summary/a%2Bb"
    exact = (len(values), statistics.mean(values), statistics.stdev(values), values[0], values[-1])
    expected = dict(zip(("count", "mean", "deviation", "min", "max"), exact, strict=True))
    assert json.loads(payload)["channels"] == {"x": pytest.approx(expected)}
