"""A learner in the pipeline, in the daemon and in `replay`."""

import json
import random

import pytest
from rigs import Client, wait_for
from running import MQTT_SOURCE, Daemon, driftd, events_of, json_lines
from simulated import DAY, START
from streams import accuracy, blobs, classifier
from taught import LOADS, Pump, learner

from models.size import size_of


def test_sparse_labels_in_the_payload_teach_it_and_a_bad_state_raises_one_alert():
    pump = Pump(learner(label="state", bad=["Cavitating"]))
    for state in ["idle", "running"] * 10 + ["cavitating", "idle"] * 5:
        pump.work(state, label=state)
        pump.work("idle", 3)
    assert pump.story(kind="predicted") == []  # a lone reading is not enough
    assert pump.knows_every_state()
    pump.work("idle", 12)
    assert pump.story(kind="predicted") == [("raised", "predicted"), ("cleared", "predicted")]
    assert "cavitating" in pump.found(kind="predicted")[0]["message"]


def test_a_relay_in_the_payload_is_the_label_and_not_a_feature():
    pump = Pump(learner(label="relay", bad=["ON"]))
    for on in [0, 1] * 10:
        pump.say("pump", {"current": pump.chance.gauss(5 * on, 0.3), "relay": float(on)})
    assert pump.binding.learned.classifier.schema.feature_names == ["current"]
    assert (pump.work("idle"), pump.work("running", 3)) == ("0", "1")
    assert pump.story() == [("raised", "predicted")]


def test_a_label_on_another_topic_holds_for_the_readings_that_follow_but_not_for_ever():
    pump = Pump(learner(label_device="pump/state"))
    for state in LOADS:
        pump.say("pump/state", texts={"value": state})
        pump.work(state, 10)
    pump.now += DAY
    assert pump.knows_every_state()
    assert pump.binding.learned.concept.labels == 30


def test_a_late_label_with_a_time_teaches_the_reading_of_that_time():
    pump = Pump(learner(label_device="lab", label="state"))
    when = []
    for state in list(LOADS) * 5:
        pump.work(state)
        when.append((START + pump.now, state))
    for wall, state in when:
        pump.say("lab", texts={"state": state}, time=wall)
    assert pump.knows_every_state()


def test_a_span_from_long_ago_can_be_labelled_within_the_memory():
    pump = Pump(learner(memory="48 KiB"))
    for state in LOADS:
        pump.work(state, 2500)
        assert size_of(pump.binding.learned) <= 48 * 1024
    for turn, state in enumerate(LOADS):
        assert pump.binding.teach(state, START + 2500 * turn + 1, START + 2500 * (turn + 1)) >= 5
    assert pump.binding.teach("idle", START, START + 7500) == 0  # a reading is taught once
    assert pump.knows_every_state()


def test_channels_of_other_devices_and_text_fields_are_features():
    pump = Pump(learner(label="state", features=["tank/*", "pump/gear"]))
    for _ in range(200):
        full, gear = pump.chance.randrange(2), pump.chance.choice("ab")
        pump.say("tank", {"level": pump.chance.gauss(10 * full, 1)})
        predicted = pump.say("pump", {"noise": 1.0}, {"gear": gear, "state": f"{gear}{full}"})
    assert sorted(pump.binding.learned.classifier.schema.feature_names) == ["gear", "tank/level"]
    assert predicted == f"{gear}{full}"


def test_an_error_code_is_not_taught():
    clean, dirty = pumps = [Pump(learner(label="state")) for _ in range(2)]
    for pump, bad in zip(pumps, (float("nan"), -127.0), strict=True):
        for state in list(LOADS) * 10:
            pump.work(state, label=state)
        pump.say("pump", {"current": bad}, {"state": "idle"})
        pump.work("running")
    assert list(clean.binding.learned.classifier.shares) == list(dirty.binding.learned.classifier.shares)


def test_a_concept_drift_is_raised_and_clears_when_the_learner_has_caught_up():
    pump, names = Pump(learner(label="state", method="auto")), list(LOADS)
    for turn in (0, 1):
        for _ in range(800):
            index = pump.chance.randrange(3)
            pump.work(names[index], label=names[(index + turn) % 3])
        assert pump.story(kind="concept") == [("raised", "concept"), ("cleared", "concept")] * turn


def test_a_learner_that_runs_out_of_room_says_so_once():
    pump = Pump(learner(label="state", memory="16 KiB"))
    for state in range(200):
        pump.say("pump", {f"c{i}": 1.0 for i in range(8)}, {"state": f"s{state}"})
        assert size_of(pump.binding.learned) <= 16 * 1024
    assert pump.story() == [("once", "capacity")]


@pytest.mark.parametrize(
    ("table", "told"),
    [
        (learner(memory="1 KiB"), "memory: naive-bayes needs at least"),
        (learner(memory="16 MiB"), "[agent] memory: the learners are part of it"),
        (learner(method="magic"), "method: there is no method 'magic'; choose from"),
        (learner(method="vfdt") + "settings = {grace = -1}\n", "settings: grace: expected a whole number"),
        (learner() + learner(), "one learner at most"),
    ],
)
def test_a_learner_that_cannot_work_is_refused_at_start_up(tmp_path, table, told):
    (tmp_path / "bad.toml").write_text(MQTT_SOURCE + table)
    done = driftd("run", "-c", tmp_path / "bad.toml", check=False)
    assert done.returncode == 2
    assert told in done.stderr


def test_the_daemon_is_taught_by_command_publishes_states_and_remembers(tmp_path, broker):
    chance, config = random.Random(1), MQTT_SOURCE + learner("sensors/pump", bad=["cavitating"])

    def work(state, readings):
        before = daemon.status()["messages"]
        for _ in range(readings):
            client.publish("sensors/pump", json.dumps({"current": chance.gauss(LOADS[state], 0.3)}))
        return daemon.wait_for_messages(before + readings)["learners"][0]

    def states():
        return [
            json.loads(p) for topic, p in client.messages if topic == "driftd/pi/state/sensors/pump" and p
        ]

    with Client(broker, "driftd/#") as client, Daemon(tmp_path, broker.url, config) as daemon:
        assert work("idle", 20)["state"] is None
        assert daemon.ask("label", "sensors/pump", "idle", "--since", "10m")[0]["readings"] == 20
        daemon.ask("label", "sensors/pump", "cavitating", "--next", "1h")
        assert work("cavitating", 20)["labels"] == 40
        wait_for(lambda: events_of(client, kind="predicted"))
        wait_for(lambda: states()[-1]["state"] == "cavitating" and states()[-1]["confidence"] > 0.5)
        refused = driftd("label", "nobody", "idle", "-c", daemon.config, check=False)
        assert (refused.returncode, "there is one for sensors/pump" in refused.stderr) == (2, True)

        daemon.stop()
        daemon.configure(config + 'memory = "64 KiB"\n')
        learned = daemon.start().status()["learners"][0]
        assert (learned["labels"], learned["memory"]["budget"]) == (40, 64 * 1024)
        assert "% right" in driftd("status", "-c", daemon.config).stdout

        daemon.configure(MQTT_SOURCE + learner("sensors/pump", "vfdt"))
        daemon.reload()
        assert daemon.status()["learners"][0]["labels"] == 0
        wait_for(lambda: events_of(client, kind="predicted", state="cleared"))
        daemon.stop()
        assert not daemon.start().status()["open_incidents"]
        assert not events_of(client, kind="capacity")


def test_replay_writes_a_prediction_for_each_row_before_seeing_its_label(tmp_path):
    rows = "x,gear,state\n1,a,\n1,a,007\n9,b,high\n1,a,\nbroken\n,,\n9,b,007\n"
    out = tmp_path / "out.txt"
    json_lines("replay", "-", "--label", "state", "--method", "no-change", "--predictions", out, stdin=rows)
    assert out.read_text().split("\n") == ["", "", "007", "high", "", "", "high", ""]


@pytest.mark.parametrize(
    "words", [["--method", "vfdt"], ["--label", "b", "--memory", "1KiB"], ["--label", "c"]]
)
def test_replay_refuses_learning_options_that_cannot_work(words):
    assert driftd("replay", "-", *words, stdin="a,b\n1,2\n", check=False).returncode == 2


def test_oal_reads_few_labels_and_asks_for_more_where_classes_overlap():
    asked = []
    for spread in (0.3, 4):
        model = classifier("oal")
        assert accuracy(model, blobs(3000, spread=spread)) > (0.95 if spread < 1 else 0.45)
        asked.append(model.learner.asked / 3000)
    assert 0.08 < asked[0] < 0.15 < 0.25 < asked[1] < 0.7


def test_the_daemon_publishes_requests_within_the_rate_and_learns_the_answer(tmp_path, broker):
    config = MQTT_SOURCE + learner("sensors/pump", "oal", ask_every="1 h")
    with Client(broker, "driftd/pi/requests/#") as client, Daemon(tmp_path, broker.url, config) as daemon:
        for current in range(20):
            client.publish("sensors/pump", json.dumps({"current": current}))
        daemon.wait_for_messages(20)
        [(topic, payload)] = wait_for(lambda: client.messages)
        when = json.loads(payload)["time"]
        assert topic == "driftd/pi/requests/sensors/pump"
        assert (
            daemon.ask("label", "sensors/pump", "idle", "--since", when, "--until", when)[0]["readings"] >= 1
        )
