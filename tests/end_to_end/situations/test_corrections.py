"""`accept`, `relearn`, `forget` and `mute` do what the owner meant, and blind nothing to the next fault."""

import pytest
from sensors import MINUTE, plus, steady, table
from simulated import DAY, HOUR, room

STEP = 10 * MINUTE
PROBE = "house/probe"
COLD = table("*/temperature", "limits = [-inf, -16]")


@pytest.mark.parametrize("accepts", [False, True], ids=["control", "accepted"])
def test_a_mended_probe_is_told_when_it_gives_the_same_error_code_again(start, accepts):
    station, air = start(), room()
    station.play(2 * DAY, HOUR, {PROBE: air})
    station.play(5 * HOUR, HOUR, {PROBE: -127})
    assert station.standing(kind="invalid")
    if accepts:
        station.command("accept", target=PROBE)
    station.play(4 * DAY, HOUR, {PROBE: air})
    fails = station.now
    station.play(5 * HOUR, HOUR, {PROBE: -127})
    assert station.alerts(fails, kind="invalid")


@pytest.fixture
def moved(start):
    """A probe that was moved to a warmer place, and whose owner has just accepted that."""
    station, air = start(), room()
    station.play(10 * DAY, STEP, {PROBE: air})
    station.play(8 * HOUR, STEP, {PROBE: plus(air, 14)})
    assert station.standing()
    assert station.command("accept", target=PROBE)["accepted"]
    return station, plus(air, 14)


def test_an_accepted_step_stays_accepted_across_a_restart(moved):
    station, air = moved
    accepted = station.now
    station.play(HOUR, STEP, {PROBE: air})
    station.restart()
    station.play(5 * DAY, STEP, {PROBE: air})
    assert not station.standing()
    assert not station.alerts(accepted)


@pytest.mark.parametrize("hours", [120, 3], ids=["control", "the same day"])
def test_a_new_step_after_an_accepted_one_is_told(moved, hours):
    station, air = moved
    station.play(hours * HOUR, STEP, {PROBE: air})
    overheats = station.now
    station.play(4 * HOUR, STEP, {PROBE: plus(air, 35)})
    assert station.alerts(overheats)


def test_a_replacement_probe_that_fails_at_once_is_told(start):
    station = start()
    station.play(2 * DAY, STEP, {PROBE: room()})
    station.play(HOUR, STEP, {PROBE: -127})
    station.command("relearn", target=PROBE)
    assert not station.standing()
    station.play(2 * STEP, STEP, {PROBE: steady(21)})
    station.play(3 * STEP, STEP, {PROBE: -127})
    assert station.standing(kind="invalid")


def test_a_replacement_probe_that_never_speaks_is_told(start):
    station = start(table("*", 'silent_after = "2 h"'))
    station.play(DAY, STEP, {PROBE: room()})
    station.wait(3 * HOUR)
    assert station.standing(kind="silent")
    station.command("relearn", target=PROBE)
    station.wait(3 * HOUR)
    assert station.standing(kind="silent")


@pytest.mark.parametrize("command", ["accept", "relearn", "forget"])
def test_no_correction_leaves_a_warm_freezer_without_an_alert(start, command):
    station, thawed = start(COLD), {PROBE: steady(4)}
    station.play(2 * HOUR, STEP, thawed)
    station.command(command, target=PROBE)
    station.play(STEP, STEP, thawed)
    assert station.standing(kind="limit")


@pytest.fixture
def muted(start):
    station = start(COLD)
    station.play(2 * HOUR, STEP, {PROBE: steady(-21)})
    station.command("mute", target="house/*", length="3 h")
    return station


@pytest.mark.parametrize("interruption", [None, "restart", "crash"])
def test_a_fault_that_outlasts_a_mute_is_told_when_that_ends_with_no_further_reading(muted, interruption):
    muted.play(2 * HOUR, STEP, {PROBE: steady(-4)})
    if interruption:
        getattr(muted, interruption)(off_for=MINUTE)
    muted.wait(55 * MINUTE)
    assert not muted.events
    assert "limit" in [incident["kind"] for incident in muted.command("status")["incidents"]]
    muted.wait(6 * MINUTE)
    assert muted.standing(kind="limit")


def test_a_fault_that_ends_within_a_mute_is_never_told_and_the_next_one_is(muted):
    muted.play(HOUR, STEP, {PROBE: steady(-4)})
    muted.play(3 * HOUR, STEP, {PROBE: steady(-21)})
    assert not muted.alerts()
    muted.play(STEP, STEP, {PROBE: steady(-4)})
    assert muted.standing(kind="limit")


def test_a_fault_that_grew_far_worse_under_a_mute_is_told_again_when_that_ends(start):
    station = start(COLD)
    station.play(HOUR, STEP, {PROBE: steady(-14)})
    station.command("mute", target=PROBE, length="4 h")
    station.play(4 * HOUR - STEP, STEP, {PROBE: steady(5)})
    assert len(station.alerts()) == 1
    ending = station.now
    station.play(2 * STEP, STEP, {PROBE: steady(5)})
    assert [round(alert["value"]) for alert in station.alerts(ending, kind="limit")] == [5]
