"""What counts as a sign of life, and how long a device may go without one."""

import pytest
from sensors import MINUTE, steady, table
from simulated import DAY, HOUR

EVERY = 5 * MINUTE


@pytest.fixture
def dead(start):
    """A probe that said 4.25 last, and whose silence has been told."""
    station = start()
    station.play(DAY, EVERY, {"probe": steady(4)})
    station.send("probe", 4.25)
    station.wait(6 * HOUR)
    assert station.standing(kind="silent", device="probe")
    return station


@pytest.mark.parametrize("apart", [1, 6 * HOUR])
def test_a_last_message_that_a_bridge_repeats_in_a_burst_or_now_and_then_is_no_recovery(dead, apart):
    dead.play(4 * apart, apart, {"probe": 4.25})
    dead.restart()
    dead.send("probe", 4.25)
    assert [event["state"] for event in dead.found(kind="silent")] == ["raised"]


def test_a_repeated_message_is_counted_as_skipped(dead):
    dead.send("probe", 4.25)
    assert dead.command("status")["skipped"]["repeated"] == 1


def test_a_device_that_goes_on_saying_the_same_in_its_own_rhythm_is_back(dead):
    dead.play(2 * EVERY, EVERY, {"probe": 4.25})
    assert not dead.standing(kind="silent")


def test_a_new_value_is_a_recovery_at_once(dead):
    dead.send("probe", 4.26)
    assert not dead.standing(kind="silent")


def test_a_switch_that_goes_on_saying_the_same_is_back(start):
    station = start(table("gate/*", 'silent_after = "1 h"'))
    station.play(HOUR, EVERY, {"gate": {"open": 0}})
    station.wait(2 * HOUR)
    station.send("gate", {"open": 0})
    assert station.standing(kind="silent")  # it may have come from a cache
    station.wait(EVERY)
    station.send("gate", {"open": 0})
    assert [event["state"] for event in station.found(kind="silent")] == ["raised", "cleared"]


def test_a_wait_that_the_owner_makes_longer_than_the_silence_ends_the_alert_until_it_runs_out(dead):
    dead.reload(table("probe/*", 'silent_after = "12 h"'))
    assert not dead.standing()
    dead.wait(7 * HOUR)
    assert dead.standing(kind="silent", device="probe")


def test_a_device_that_comes_back_one_channel_at_a_time_has_no_silent_channel(start):
    station = start()
    in_turn = {"meter": lambda t: {"volts" if t // EVERY % 2 else "amps": 200 + t % 7}}
    station.play(DAY, EVERY, in_turn)
    station.wait(6 * HOUR)
    station.play(HOUR, EVERY, in_turn)
    assert [(event["state"], event["channel"]) for event in station.found(kind="silent")] == [
        ("raised", None),
        ("cleared", None),
    ]


def test_the_wait_for_a_sources_first_reading_pauses_while_it_is_down(start):
    station = start()
    station.wait(20 * HOUR)
    station.link("mqtt", "refused")
    station.wait(10 * HOUR)
    station.link("mqtt", "")
    station.wait(5 * HOUR)
    assert [round(event["at"] / HOUR) for event in station.alerts(about="link-empty")] == [34]


def test_devices_in_an_outage_are_not_retired_however_long_it_lasts(start):
    station = start()
    station.play(2 * DAY, HOUR, {"zigbee/a": steady(4), "zigbee/b": steady(5)})
    station.wait(36 * DAY)
    [outage] = station.found()
    assert (outage["kind"], outage["evidence"]["names"]) == ("link", ["zigbee/a", "zigbee/b"])


def test_a_silent_channel_is_not_retired_while_its_alert_is_open(start):
    station, level = start(), steady(4)
    station.play(4 * DAY, 2 * HOUR, {"probe": lambda t: {"on": 1, "level": level(t)}})
    station.play(36 * DAY, 2 * HOUR, {"probe": {"on": 1}})
    assert [(event["state"], event["channel"]) for event in station.found(kind="silent")] == [
        ("raised", "level")
    ]


def test_what_was_heard_only_for_minutes_is_dropped_after_a_day_unless_it_is_configured(start):
    station = start(table("freezer/*", "limits = [-30, -12]"))
    station.play(120, 10, {"freezer": -20, "passing_car": 30})
    station.wait(2 * DAY + HOUR)
    assert [each["device"] for each in station.command("status")["watched"]] == ["freezer"]
