"""A reload, a restart, a crash or a step of the clock neither hides a fault nor invents one."""

import pytest
from sensors import MINUTE, named, plus, rooms, steady, table
from simulated import DAY, HOUR, room

STEP = 10 * MINUTE
COLD = table("*/temperature", "limits = [-inf, -16]")
FREEZER = "radio/5c1e"


def warm_freezer(start):
    station, thawed = start(COLD), {FREEZER: steady(3)}
    station.play(30 * MINUTE, MINUTE, thawed)
    assert station.standing(device=FREEZER, kind="limit")
    return station, thawed


def test_a_warm_freezer_has_its_alert_under_a_new_alias(start):
    station, thawed = warm_freezer(start)
    station.reload(COLD + f'[[alias]]\nmatch = "{FREEZER}"\nname = "chest"\n')
    station.play(30 * MINUTE, MINUTE, thawed)
    assert station.standing(device="chest")


def test_a_limit_that_is_disabled_clears_and_is_raised_when_enabled_again(start):
    station, thawed = warm_freezer(start)
    station.reload(COLD + table("*", 'disable = ["limit"]'))
    station.play(30 * MINUTE, MINUTE, thawed)
    assert not station.standing()
    station.reload(COLD)
    station.play(30 * MINUTE, MINUTE, thawed)
    assert station.standing(device=FREEZER)


def test_disabling_silent_clears_a_silent_device(start):
    station = start(table("garden/pool/*", 'silent_after = "5 min"'))
    station.play(20 * MINUTE, MINUTE, {"garden/pool": room()})
    station.wait(10 * MINUTE)
    assert station.standing("garden/pool")
    station.reload(table("garden/pool/*", 'disable = ["silent"]'))
    station.wait(5)
    assert not station.standing()


@pytest.mark.parametrize("name", ["mqtt", "upstairs"], ids=["control", "renamed"])
def test_a_device_that_dies_after_its_source_was_renamed_is_told(start, name):
    wait, living, doomed = table("*", 'silent_after = "6 min"'), rooms("house", 3), {"house/crypt": room()}
    station = start(wait)
    station.play(30 * MINUTE, MINUTE, living | doomed)
    station.reload(wait + f'[[source]]\ntype = "mqtt"\nname = "{name}"\ntopics = ["#"]\n')
    station.play(3 * MINUTE, MINUTE, living | doomed)
    station.play(15 * MINUTE, MINUTE, living)
    assert station.standing("house/crypt")


@pytest.mark.parametrize("scale", [1, 0.01], ids=["control", "scaled"])
def test_a_new_scale_is_no_fault_and_a_step_after_it_is(start, scale):
    station, hundredths = start(), room(mean=2000, swing=200, noise=5)
    station.play(7 * DAY, STEP, {"house/probe": hundredths})
    station.reload(table("house/probe/*", f"scale = {scale}"))
    station.play(8 * DAY, STEP, {"house/probe": hundredths})
    assert not station.alerts()
    station.play(6 * HOUR, STEP, {"house/probe": plus(hundredths, 2300)})
    assert station.alerts()


@pytest.mark.parametrize("reboots", [False, True], ids=["control", "nightly reboots"])
def test_a_slow_sensor_comes_to_be_watched_across_restarts(start, reboots):
    station, soil = start(), {"field/soil": steady(12)}
    for _ in range(4):
        station.play(DAY, 5 * HOUR, soil)
        if reboots:
            station.restart(off_for=MINUTE)
    station.play(15 * HOUR, 5 * HOUR, {"field/soil": -127})
    assert station.standing(device="field/soil", kind="invalid")


def test_moving_a_limit_clears_and_raises_to_match(start):
    station, thawed = warm_freezer(start)
    station.reload(table("*/temperature", "limits = [-inf, 8]"))
    station.play(15 * MINUTE, MINUTE, thawed)
    assert not station.standing()
    station.reload(table("*/temperature", "limits = [5, 8]"))
    station.play(2 * MINUTE, MINUTE, thawed)
    assert [alert["expected"] for alert in station.standing()] == [[5, 8]]


def test_a_stuck_probe_is_told_when_stuck_is_enabled_after_it_froze(start):
    station = start(table("*", 'disable = ["stuck", "clipped"]'))
    station.play(5 * DAY, STEP, {"house/probe": room()})
    station.play(DAY, STEP, {"house/probe": 20.41})
    assert not station.alerts()
    station.reload("")
    station.play(HOUR, STEP, {"house/probe": 20.41})
    assert station.standing(kind="stuck")


@pytest.mark.parametrize("how", ["restart", "crash"])
def test_an_open_alert_is_neither_repeated_nor_lost_by_stopping(start, how):
    station, thawed = warm_freezer(start)
    for _ in range(3):
        getattr(station, how)(off_for=2 * MINUTE)
        station.play(5 * MINUTE, MINUTE, thawed)
    station.play(15 * MINUTE, MINUTE, {FREEZER: steady(-20)})
    assert [event["state"] for event in station.found(kind="limit")] == ["raised", "cleared"]
    assert not station.standing()


def test_nightly_reboots_do_not_put_off_a_wait_of_two_days(start):
    station, house = start(table("house/crypt/*", 'silent_after = "2 days"')), rooms("house", 2)
    station.play(DAY, STEP, house | {"house/crypt": room()})
    for hours in (20, 24):
        station.play(hours * HOUR, STEP, house)
        station.restart(off_for=2 * MINUTE)
    assert not station.alerts()
    station.play(5 * HOUR, STEP, house)
    assert station.standing("house/crypt")


def test_a_crash_in_the_middle_of_a_wait_costs_at_most_the_last_checkpoint(start):
    station, house = start(table("house/crypt/*", 'silent_after = "10 h"'), autosave=True), rooms("house", 2)
    station.play(6 * HOUR, STEP, house | {"house/crypt": room()})
    station.play(7 * HOUR, STEP, house)
    station.crash(off_for=MINUTE)
    station.play(HOUR, STEP, house)
    assert not station.alerts()
    station.play(3.5 * HOUR, STEP, house)
    assert station.standing("house/crypt")


def test_a_week_switched_off_makes_nothing_silent(start):
    station, house = start(), rooms("house", 3)
    station.play(DAY, STEP, house)
    station.restart(off_for=7 * DAY)
    station.wait(STEP)
    station.play(6 * HOUR, STEP, house)
    assert not station.alerts()


@pytest.mark.parametrize("step", [-40 * DAY, -HOUR, 400 * DAY])
def test_a_step_of_the_clock_clears_nothing_invents_nothing_and_hides_nothing(start, step):
    station = start(COLD + table("*/depth", "limits = [1, inf]"))
    site = {FREEZER: steady(3), "yard/well": named("depth", steady(4))}
    station.play(6 * HOUR, STEP, site)
    station.step_clock(step)
    station.play(HOUR, STEP, site)
    assert [alert["device"] for alert in station.alerts()] == [FREEZER]
    assert not station.found(state="cleared")
    station.send("yard/well", {"depth": 0.2}, stamp=station.wall)
    station.wait(MINUTE)
    assert {alert["device"] for alert in station.standing()} == {FREEZER, "yard/well"}
