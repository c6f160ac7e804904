"""Operating modes, found with no labels and no configuration."""

import json
import random
import time

import pytest
from machines import Machine
from rigs import Client, wait_for
from running import Daemon, driftd, events_of
from simulated import DAY, HOUR, Run, room

from agent.pipeline.states import changed_states

IDLE, LOADED, DRY = (1.0, 300.0, 1.0), (6.0, 1400.0, 4.0), (6.0, 1400.0, 1.0)


def pump(schedule):
    chance = random.Random(1)
    noise = {"current": 0.05, "speed": 8, "pressure": 0.04}
    return lambda t: {name: chance.gauss(x, noise[name]) for name, x in zip(noise, schedule(t), strict=True)}


def shifts(t):
    return LOADED if t // (2 * HOUR) % 2 else IDLE


def label(run, state, **fields):
    return run.command("label", device="dev", state=state, **fields)


@pytest.mark.parametrize("modes", [3, 6])
def test_a_new_mode_is_announced_once_among_ramps_outliers_and_wander(modes):
    machine = Machine(modes, modes, 3 * DAY)
    [event] = Run().play(7 * DAY, 60, machine).found(kind="mode")
    assert machine.first_seen < event["at"] < machine.first_seen + 1.2 * HOUR


def test_a_mode_within_every_usual_range_is_described_and_once_marked_bad_alerts_on_its_return():
    run = Run().play(2 * DAY, 60, pump(shifts))
    label(run, "idle", mode=1)
    label(run, "under load", mode=2)
    run.play(HOUR, 60, pump(lambda t: DRY))
    [event] = run.found(kind="mode")
    assert "current and speed as in under load, pressure as in idle" in event["message"]
    run.play(4 * HOUR, 60, pump(shifts))
    assert label(run, "dry", mode=3, bad=True)["bad"]
    assert run.alerts() == []
    run.play(HOUR, 60, pump(lambda t: DRY))
    assert changed_states(run.pipeline)["dev"]["state"] == "dry"
    run.play(HOUR, 60, pump(shifts))
    assert run.story(severity="warning") == [("raised", "predicted"), ("cleared", "predicted")]
    assert "has the modes 1, 2, 3" in label(run, "x", mode=9)["error"]


def test_a_mode_that_returns_after_weeks_is_neither_new_nor_an_anomaly():
    run = Run().play(3 * DAY, 120, pump(shifts)).play(50 * DAY, 600, pump(lambda t: IDLE))
    run.events.clear()
    run.play(8 * HOUR, 300, pump(lambda t: LOADED))
    assert [event for event in run.events if event["class"] != "drift" or event["kind"] == "mode"] == []


def test_a_room_has_no_modes_to_announce_or_publish():
    warmth, damp = room(1), room(2, 55, -6, 0.1)
    run = Run().play(14 * DAY, 300, lambda t: {"t": warmth(t), "h": damp(t)})
    assert run.found(kind="mode") == []


def test_the_daemon_publishes_the_mode_and_remembers_its_name(tmp_path, broker):
    signal = pump(lambda t: LOADED if t >= 60 else IDLE)
    with Client(broker, "driftd/#") as client, Daemon(tmp_path, broker.url) as daemon:
        first = time.time() - HOUR
        for t in range(120):
            client.publish("sensors/pump", json.dumps(signal(t) | {"time": first + 10 * t}))
        daemon.wait_for_messages(120)
        assert "Mode 2" in driftd("label", "sensors/pump", "cavitating", "--bad", "-c", daemon.config).stdout
        wait_for(lambda: events_of(client, kind="predicted"))
        wait_for(
            lambda: [
                p for t, p in client.messages if t == "driftd/pi/state/sensors/pump" and b"cavitating" in p
            ]
        )
        daemon.kill()
        status = daemon.start().status()
        assert (status["watched"][0]["mode"], status["open_incidents"]) == ("cavitating", 1)


def dry_running_with_a_learner():
    """A pump whose dry mode is bad, and whose learner is told by a channel of its own what to predict."""
    learner = '[[learner]]\ndevice = "dev"\nlabel = "state"\nmethod = "no-change"\nbad = ["1"]\n'
    run = Run(learner + '[[channel]]\nmatch = "*/state"\ndisable = ["mode"]\n')

    def work(mode, state):
        signal = pump(lambda t: mode)
        return run.play(HOUR, 60, lambda t: signal(t) | {"state": state})

    work(IDLE, 0)
    work(DRY, 0)
    work(IDLE, 0)
    label(run, "dry", mode=2, bad=True)
    return run, work


@pytest.mark.parametrize("first", [(DRY, 0), (IDLE, 1)])
@pytest.mark.parametrize(("last", "says"), [((DRY, 0), "mode dry"), ((IDLE, 1), "appears to be 1")])
def test_a_bad_mode_and_a_bad_state_are_each_told_and_each_cleared(first, last, says):
    run, work = dry_running_with_a_learner()
    for stage in (first, (DRY, 1), last):
        work(*stage)
    assert [state for state, _ in run.story(kind="predicted")] == ["raised", "raised", "cleared"]
    [standing] = [each for each in run.pipeline.incidents if each.kind == "predicted"]
    assert says in standing.message
    assert "something else" not in work(IDLE, 0).found(kind="predicted")[-1]["message"]
    assert [state for state, _ in run.story(kind="predicted")] == ["raised", "raised", "cleared", "cleared"]


def test_a_learner_that_starts_afresh_leaves_the_alert_of_a_bad_mode_open():
    run, work = dry_running_with_a_learner()
    work(DRY, 0)
    run.pipeline.learners.bindings["dev"].start_afresh()
    assert work(DRY, 0).story(kind="predicted") == [("raised", "predicted")]


def test_axes_are_not_chosen_again_while_the_channels_stay_the_same():
    run = Run().play(HOUR, 60, lambda t: {"ramp": t, "other": -t})
    axes = run.pipeline.devices["dev"].modes().modes.axes
    run.play(HOUR, 60, lambda t: {"ramp": t, "other": -t})
    assert run.pipeline.devices["dev"].modes().modes.axes is axes


def test_a_channel_that_appears_later_joins_the_known_modes_and_can_show_a_new_one():
    usual, chance = pump(shifts), random.Random(2)
    run = Run().play(2 * DAY, 60, usual)
    label(run, "idle", mode=1)
    run.play(DAY, 60, lambda t: usual(t) | {"flow": chance.gauss(shifts(t)[0] * 10, 0.3)})
    assert run.found(kind="mode") == []
    loaded = pump(lambda t: LOADED)
    run.play(HOUR, 60, lambda t: loaded(t) | {"flow": chance.gauss(10, 0.3)})
    [event] = run.found(kind="mode")
    assert "flow as in idle" in event["message"]


def test_a_replay_keeps_no_names_of_devices_that_have_gone():
    run, signal = Run(), room()
    for day in range(40):
        run.play(DAY, HOUR, lambda t: {"stays": {"x": signal(t)}})
        run.play(10, 1, lambda t, day=day: {f"passing/{day}": {"x": 1}})
    assert len(run.pipeline.registry.changed_modes) + len(run.pipeline.unsaved.devices) <= 4
