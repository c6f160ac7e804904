"""Admission, incidents and silence. What each detector sees is under tests/models/signals."""

import gc
import math
import random
import tracemalloc

import pytest
from simulated import DAY, HOUR, Run, room

from models import codec
from models.signals.modes.modes import MOST_MODES, Mode
from models.size import size_of

LIMITS = '[[channel]]\nmatch = "*"\nvalid = [-50, 100]\nlimits = [0, 30]'


def test_valid_and_limits_apply_from_the_first_reading():
    run = Run(LIMITS)
    run.send({"x": 31}, "warm")
    run.send({"x": 101}, "broken")
    assert [(e["device"], e["kind"]) for e in run.events] == [("warm", "limit"), ("broken", "invalid")]


@pytest.mark.parametrize("bad", [math.nan, math.inf, -1e300, -127, 65535, -3276.8])
def test_invalid_values_teach_nothing(bad):
    run = Run().play(HOUR, 60, room())
    profile = run.pipeline.devices["dev"].channels["x"].baseline.profile
    before = codec.dump(profile)
    run.play(600, 60, lambda t: bad)
    assert codec.dump(profile) == before
    assert run.story() == [("raised", "invalid")]


def test_a_flapping_sensor_does_not_flood_and_clears_in_the_end():
    healthy = room()
    run = Run().play(HOUR, 60, healthy)
    run.play(2 * DAY, 60, lambda t: -127 if t % 1800 < 60 else healthy(t)).play(3 * HOUR, 60, healthy)
    assert run.story(kind="invalid") == [("raised", "invalid"), ("cleared", "invalid")] * 2


def test_junk_topics_stay_on_probation_and_established_devices_keep_their_place():
    run = Run('[agent]\nmemory = "1 MiB"').play(HOUR, 60, room())
    for junk in range(20_000):
        run.send({"x": 1}, f"junk/{junk}")
    assert list(run.pipeline.devices) == ["dev"]
    assert not run.events
    for device in range(300):
        for _ in range(10):
            run.send({"x": 1, "y": 2}, f"real/{device}")
    registry = run.pipeline.registry
    assert 0.9 * registry.budget.total < registry.used <= registry.budget.total
    run.send({"x": -127})
    assert run.story() == [("raised", "capacity"), ("raised", "invalid")]
    assert run.events[0]["device"] == "driftd"


def test_the_memory_reported_is_the_memory_used():
    run, signal = Run(), room()
    run.play(HOUR, 300, signal)
    before = run.pipeline.registry.used
    tracemalloc.start()
    run.play(DAY, 300, lambda t: {f"room/{d}": {f"c{c}": signal(t) for c in range(4)} for d in range(10)})
    run.events.clear()
    for device in run.pipeline.devices.values():
        codec.dump(device)  # as the daemon does, which makes uncompiled objects a little larger
    gc.collect()
    traced = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert 0.8 < traced / (run.pipeline.registry.used - before) <= 1


def fleet(names, seed=1):
    signals = {name: room(seed + i) for i, name in enumerate(names)}
    return lambda t, away=(): {
        name: {"x": at(t), "y": at(t)} for name, at in signals.items() if name not in away
    }


def test_a_silent_device_is_one_incident_and_a_silent_channel_is_named():
    three, signal = fleet("abc"), room()
    run = Run().play(6 * HOUR, 60, three).play(2 * HOUR, 60, lambda t: three(t, "a")).play(HOUR, 60, three)
    assert [(e["state"], e["device"], e["channel"]) for e in run.events] == [
        ("raised", "a", None),
        ("cleared", "a", None),
    ]
    run.events.clear()
    run.play(2 * HOUR, 60, lambda t: three(t, "b") | {"b": {"x": signal(t)}})
    assert [(e["kind"], e["device"], e["channel"]) for e in run.found(kind="silent")] == [
        ("silent", "b", "y")
    ]


def test_a_bridge_outage_is_one_link_incident_and_a_device_that_stays_away_is_then_named():
    zigbee = [f"zigbee/{i}" for i in range(4)]
    everything = fleet(zigbee + [f"tele/{i}" for i in range(6)])
    run = Run().play(6 * HOUR, 60, everything).play(3 * HOUR, 60, lambda t: everything(t, zigbee))
    run.play(2 * HOUR, 60, lambda t: everything(t, zigbee[:1]))
    assert [(e["state"], e["kind"], e["device"]) for e in run.events] == [
        ("raised", "link", "source"),
        ("raised", "silent", "zigbee/0"),
        ("cleared", "link", "source"),
    ]


def test_a_source_that_is_down_is_one_link_incident_and_no_silence():
    three = fleet("abc")
    run = Run().play(6 * HOUR, 60, three)
    pipeline = run.pipeline
    source = pipeline.add_source("source")
    for seconds in (5, 5 * HOUR):  # a brief drop is not worth an alert
        pipeline.set_link(source, "refused")
        pipeline.skip_to(pipeline.clock.elapsed + seconds, pipeline.clock.wall + seconds)
        pipeline.set_link(source, "")
        run.now += seconds
        run.play(HOUR, 60, three)
    assert run.story() == [("raised", "link"), ("cleared", "link")]


@pytest.mark.parametrize("accepted", [False, True])
def test_a_device_gone_for_a_month_is_retired_unless_its_alert_is_open(accepted):
    three = fleet("abc")
    run = Run().play(2 * DAY, HOUR, three)
    used = run.pipeline.registry.used
    run.play(20 * DAY, HOUR, lambda t: three(t, "a"))
    if accepted:
        run.command("accept", target="a")
    run.play(20 * DAY, HOUR, lambda t: three(t, "a"))
    causes = [event["evidence"]["cause"] for event in run.found(device="a")]
    assert causes == (["silent", "owner-accepted", "retired"] if accepted else ["silent"])
    fixed = Run().pipeline.registry.used
    assert (run.pipeline.registry.used - fixed < 0.7 * (used - fixed)) == accepted


def test_late_readings_are_counted_and_left_out():
    run = Run().play(HOUR, 60, room())
    run.now -= 1800
    run.send({"x": -127})
    assert (run.pipeline.late, run.events) == (1, [])


@pytest.mark.parametrize("seed", range(5))
def test_on_any_input_each_incident_is_raised_before_it_clears_once(seed):
    chance, run = random.Random(seed), Run(LIMITS if seed % 2 else "")
    wild = [math.nan, math.inf, -127, 0, 1e29, -1e29, 5e-324, 85, 20]
    for _ in range(60):
        run.now += chance.choice([0, 0, 0, 0, -HOUR, DAY, 40 * DAY])
        fixed, spread, device = chance.choice(wild), chance.choice([0, 1e-9, 1, 1e6]), chance.choice("ab")
        for _ in range(chance.randrange(300)):
            run.now += chance.choice([0, 1, 600])
            run.send({name: fixed + chance.gauss(0, spread) for name in chance.sample("xyz", 2)}, device)
    opened = set()
    for event in run.events:
        assert event["evidence"]["cause"] != "crashed", event
        if event["state"] == "raised":
            opened.add(event["incident"])
        elif event["state"] == "cleared":
            opened.remove(event["incident"])
    assert opened == {incident.id for incident in run.pipeline.incidents.open.values()}
    assert [event["seq"] for event in run.events] == list(range(1, len(run.events) + 1))


def test_the_end_of_a_day_is_spread_over_turns_between_which_channels_may_go():
    run, signal = Run('[[peers]]\nmatch = "*/c0"'), room()
    run.play(DAY, HOUR, lambda t: {f"d{d}": {f"c{c}": signal(t) for c in range(7)} for d in range(60)})
    pipeline = run.pipeline

    def ended():
        return [c.baseline.history.day == 1 for d in pipeline.devices.values() for c in d.channels.values()]

    pipeline.skip_to(DAY + 0.5, pipeline.clock.wall + HOUR)
    assert 0 < sum(ended()) < len(ended())
    for turn in range(1, 8):
        pipeline.registry.remove_device(pipeline.devices[f"d{60 - turn}"], "unwatched")
        for device in pipeline.devices.values():
            if turn < 5:
                pipeline.registry.remove_channel(device, f"c{turn}", "unwatched")
        pipeline.skip_to(pipeline.clock.elapsed + 1, pipeline.clock.wall + 1)
    assert all(ended())
    assert pipeline.crashes.count == 0


def test_many_devices_that_fall_silent_are_all_named_over_a_few_turns():
    names = [f"d{number}" for number in range(250)]
    run = Run().play(4 * HOUR, 300, lambda t: {name: {"x": 1} for name in names})
    run.play(4 * HOUR, 300, lambda t: {name: {"x": 1} for name in names[100:]})
    assert sorted(e["device"] for e in run.found(kind="silent")) == sorted(names[:100])
    assert 1 < len({e["at"] for e in run.events}) < 10


def test_room_for_modes_comes_and_goes_with_the_second_channel():
    run, signal = Run(), room()
    registry, empty = run.pipeline.registry, run.pipeline.registry.used
    alone = run.play(HOUR, 60, signal).pipeline.registry.used
    run.play(HOUR, 60, lambda t: {"x": signal(t), "y": signal(t)})
    device = run.pipeline.devices["dev"]
    device.modes().modes.modes = [Mode() for _ in range(MOST_MODES)]
    assert size_of(device) < registry.used - empty
    registry.remove_channel(device, "y", "unwatched")
    assert size_of(device) + empty < registry.used == alone
    registry.remove_device(device, "unwatched")
    assert registry.used == empty


def test_more_devices_than_probation_holds_are_still_admitted():
    run = Run('[agent]\nmemory = "1 MiB"')
    crowd = 3 * run.pipeline.registry.probation.capacity
    run.play(30 * 60, 60, lambda t: {f"d{i}": {"x": 20.0} for i in range(crowd)})
    assert run.pipeline.registry.used > 0.9 * run.pipeline.registry.budget.total
    assert len(run.found(kind="capacity")) == 1
