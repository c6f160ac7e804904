"""Stories in which one thing follows another, cut down from random walks that broke a rule."""

import pytest
from sensors import MINUTE, plus, rooms, table
from simulated import DAY, HOUR, room

STEP = 10 * MINUTE
PROBE = "house/probe"
LIMITS = table("house/probe/*", "limits = [14, 26]")


def warm_probe(start, config=""):
    station, probe = start(config), room(swing=1)
    station.play(8 * DAY, STEP, {PROBE: probe})
    return station, lambda seconds, offset: station.play(seconds, STEP, {PROBE: plus(probe, offset)})


def dead_bridge(start, count=2):
    station, bridged, wired = start(), rooms("zigbee", count), rooms("tele", 1)
    station.play(DAY, STEP, bridged | wired)
    station.play(4 * HOUR, STEP, wired)
    assert station.standing(kind="link")
    return station, bridged, wired


def alias(match, name):
    return f'[[alias]]\nmatch = "{match}"\nname = "{name}"\n'


# 1
@pytest.mark.parametrize("config", ["", LIMITS], ids=["no limits", "limits"])
def test_a_second_step_is_told_once(start, config):
    station, play = warm_probe(start, config)
    play(14 * HOUR, 12)
    since = station.now
    play(6 * HOUR, 36)
    assert len(station.alerts(since)) == 1


# 2
def test_an_outage_outlasts_a_renamed_source_and_a_crash(start):
    station, _, wired = dead_bridge(start)
    station.reload('[[source]]\ntype = "mqtt"\nname = "upstairs"\ntopics = ["#"]\n')
    station.crash()
    station.play(HOUR, STEP, wired)
    assert not station.found(device="upstairs", state="cleared")
    assert len(station.standing(device="upstairs")) == 1


# 3
def test_a_crash_does_not_bring_back_an_outage_that_is_over(start):
    station, bridged, wired = dead_bridge(start)
    station.play(2 * STEP, STEP, bridged | wired)
    assert not station.standing()
    since = station.now
    station.crash()
    station.play(HOUR, STEP, bridged | wired)
    assert not station.alerts(since)


# 4
@pytest.mark.parametrize("target", ["zigbee/room_a", "zigbee/*"])
@pytest.mark.parametrize("how", ["relearn", "forget", "disable"])
def test_taking_devices_out_of_an_outage_is_not_their_return(start, how, target):
    station, _, wired = dead_bridge(start)
    if how == "disable":
        station.reload(table(f"{target}/*", 'disable = ["silent"]'))
    else:
        station.command(how, target=target)
    station.play(HOUR, STEP, wired)
    assert not station.found(about="reporting again")
    assert bool(station.standing(kind="link")) == (target == "zigbee/room_a")


# 5
@pytest.mark.parametrize("config", ["", alias(PROBE, "larder")], ids=["removed", "changed"])
def test_a_device_follows_its_alias_when_that_is_edited(start, config):
    station, play = warm_probe(start, alias(PROBE, "pantry"))
    station.reload(config)
    play(6 * HOUR, 0)
    assert not station.alerts()
    play(3 * HOUR, 12)
    assert station.standing(kind="shift", device="larder" if config else PROBE)


def test_an_alias_that_is_pointed_at_a_new_id_keeps_what_was_learned(start):
    station, _ = warm_probe(start, alias(PROBE, "pantry"))
    station.reload(alias("house/new", "pantry"))
    station.play(4 * HOUR, STEP, {"house/new": room(mean=32)})
    assert [(alert["device"], alert["kind"]) for alert in station.alerts()] == [("pantry", "shift")]


def test_a_device_with_an_alias_is_still_behind_its_bridge(start):
    station, bridged, wired = start(alias("zigbee/room_a", "pantry")), rooms("zigbee", 2), rooms("tele", 3)
    station.play(DAY, STEP, bridged | wired)
    station.play(4 * HOUR, STEP, wired)
    assert [alert["evidence"].get("names") for alert in station.alerts()] == [["pantry", "zigbee/room_b"]]


# 6
def test_relearning_again_and_again_does_not_blind_a_channel(start):
    station, play = warm_probe(start)
    for _ in range(4):
        station.command("relearn", target=PROBE)
        play(2 * HOUR, 0)
    play(6 * HOUR, 12)
    assert station.standing(kind="shift")


# 7
def test_a_new_sensor_that_goes_from_too_low_to_too_high_is_told_again(start):
    station, play = warm_probe(start)
    station.command("relearn", target=PROBE)
    play(13 * HOUR, 0)
    play(5 * HOUR, -12)
    play(6 * HOUR, 12)
    assert [alert["value"] > 20 for alert in station.standing()] == [True]


def test_a_swing_from_far_above_the_limits_to_below_them_is_one_alert(start):
    station, play = warm_probe(start, LIMITS)
    play(3 * HOUR, 12)
    play(73 * HOUR, 36)
    since = station.now
    play(6 * HOUR, -12)
    assert [alert["kind"] for alert in station.alerts(since)] == ["limit"]


# 8
def test_an_excess_that_doubles_in_its_first_hours_is_told_again(start):
    station, play = warm_probe(start, table("house/probe/*", "limits = [-inf, 23]"))
    play(HOUR, 12)
    since = station.now
    play(HOUR, 24)
    assert station.alerts(since, kind="limit")


# 9
def test_a_mute_ends_when_the_clock_steps_past_it(start):
    station = start()
    station.play(DAY, STEP, {PROBE: room()})
    station.command("mute", target="*", length="20 h")
    station.wait(4 * HOUR)
    assert not station.alerts()
    station.step_clock(DAY)
    assert station.standing(device=PROBE)


# 10
def test_a_step_just_as_a_new_sensor_becomes_warm_is_told(start):
    station, play = warm_probe(start)
    station.command("relearn", target=PROBE)
    while station.command("status")["watched"][0]["channels"][0]["warm_up"] < 0.99:
        play(STEP, 0)
    play(6 * HOUR, 12)
    assert station.standing(kind="shift")
