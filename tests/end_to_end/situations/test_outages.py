"""Whatever has gone quiet is named by an open alert, and one cause gives one alert."""

import json

import pytest
from sensors import MINUTE, rooms, steady, table
from simulated import DAY, HOUR, room

STEP = 10 * MINUTE


def unnamed(devices, alerts):
    return [device for device in devices if device not in json.dumps(alerts)]


def split(devices, count):
    pairs = list(devices.items())
    return dict(pairs[:count]), dict(pairs[count:])


@pytest.mark.parametrize("messages", [30, 5], ids=["control", "five messages"])
def test_silent_after_applies_to_a_gate_that_has_hardly_spoken(start, messages):
    station, house = start(table("zigbee/gate/*", 'silent_after = "36 h"')), rooms("zigbee", 1)
    for count in range(messages):
        station.play(60 * HOUR / messages, STEP, house)
        station.send("zigbee/gate", {"contact": count % 2})
    station.play(35 * HOUR, STEP, house)
    assert not station.alerts()
    station.play(2 * HOUR, STEP, house)
    assert station.standing("zigbee/gate")


@pytest.mark.parametrize(
    ("apart", "lost"),
    [(10 * HOUR, ["aquarium"]), (0, ["aquarium", "esp-garage"])],
    ids=["control", "together"],
)
def test_a_blown_fuse_names_both_things_that_it_fed(start, apart, lost):
    station, house = start(), rooms("tele", 10)
    plug = {"tele/aquarium/SENSOR": room(2), "tele/aquarium/STATE": room(3)}
    board = {f"esp-garage/sensor/{name}/state": room(4) for name in ("air", "floor", "wall", "roof")}
    station.play(DAY, STEP, house | plug | board)
    station.announce("esp-garage", online=False)
    station.play(apart, STEP, house | plug)
    station.announce("tele/aquarium", online=False)
    station.play(3 * HOUR, STEP, house)
    assert not unnamed(lost, station.standing())


class TestABridgeThatDies:
    @pytest.fixture
    def outage(self, start):
        station, bridged, wired = start(), rooms("zigbee", 11), rooms("tele", 1)
        station.play(DAY, STEP, bridged | wired)
        station.play(3 * HOUR, STEP, wired)
        assert station.alerts(DAY)
        station.play(15 * HOUR, STEP, wired)
        return station, bridged, wired

    def test_is_one_alert_that_clears_on_its_return(self, outage):
        station, bridged, wired = outage
        station.play(3 * HOUR, STEP, bridged | wired)
        assert len(station.alerts()) == 1
        assert not station.standing()

    def test_has_its_devices_named(self, outage):
        station, bridged, _ = outage
        assert not unnamed(bridged, station.alerts())

    def test_leaves_an_alert_open_all_along_for_a_device_that_does_not_return(self, outage):
        station, bridged, wired = outage
        lost, back = split(bridged, 1)
        for _ in range(18):
            station.play(STEP, STEP, back | wired)
            assert station.standing()
        assert not unnamed(lost, station.standing())


@pytest.mark.parametrize("radios_left", [False, True], ids=["control", "after two radios"])
def test_a_network_that_dies_is_one_new_alert_though_two_radios_left_days_ago(start, radios_left):
    station, network, wired, radios = start(), rooms("zigbee", 10), rooms("tele", 1), rooms("rtl_433", 2)
    station.play(DAY, STEP, network | wired | (radios if radios_left else {}))
    station.play(2 * DAY, STEP, network | wired)
    dies = station.now
    station.play(3 * HOUR, STEP, wired)
    assert station.alerts(dies)
    station.play(20 * HOUR, STEP, wired)
    assert len(station.alerts(dies)) == 1


@pytest.mark.parametrize("pair_left", [False, True], ids=["control", "after a quiet pair"])
def test_a_broker_that_goes_down_is_told_though_two_devices_are_quiet_already(start, pair_left):
    station = start(table("shed/*", 'silent_after = "4 min"'))
    house, pair = rooms("house", 1), rooms("shed", 2)
    station.play(20 * MINUTE, MINUTE, house | pair)
    station.play(10 * MINUTE, MINUTE, house | ({} if pair_left else pair))
    assert bool(station.standing()) == pair_left
    falls = station.now
    station.link("mqtt", "connection refused")
    station.wait(25)
    assert station.alerts(falls, kind="link")


@pytest.mark.parametrize("drops", [False, True], ids=["control", "dropping"])
def test_a_link_that_keeps_dropping_hides_no_dead_device_and_blames_no_living_one(start, drops):
    station, living = start(table("*", 'silent_after = "30 min"')), rooms("house", 3)
    station.play(HOUR, MINUTE, living | {"house/crypt": room()})
    for _ in range(6):
        station.link("mqtt", "connection reset" if drops else "")
        station.wait(5)
        station.link("mqtt", "")
        station.play(10 * MINUTE, MINUTE, living)
    assert not station.alerts(about="house/room")
    assert station.standing("house/crypt")


def test_two_bridges_that_die_on_the_same_day_return_separately(start):
    station, zigbee, radio, wired = start(), rooms("zigbee", 4), rooms("rtl_433", 4), rooms("tele", 9)
    station.play(DAY, STEP, zigbee | radio | wired)
    station.play(5 * HOUR, STEP, radio | wired)
    assert len(station.standing()) == 1
    second = station.now
    station.play(5 * HOUR, STEP, wired)
    assert len(station.alerts(second)) == 1
    station.play(3 * HOUR, STEP, zigbee | wired)
    assert len(station.standing()) == 1
    assert not unnamed(radio, station.standing())
    station.play(3 * HOUR, STEP, zigbee | radio | wired)
    assert not station.standing()


def test_an_outage_that_spreads_is_told_again(start):
    station, wired = start(), rooms("tele", 1)
    far, near = split(rooms("zigbee", 10), 6)
    station.play(DAY, STEP, far | near | wired)
    station.play(8 * HOUR, STEP, near | wired)
    assert len(station.alerts()) == 1
    spreads = station.now
    station.play(4 * HOUR, STEP, wired)
    assert len(station.alerts(spreads)) == 1
    assert not unnamed(far | near, station.standing())


def test_a_night_without_the_broker_is_one_alert_and_uses_none_of_a_devices_wait(start):
    station, living = start(table("*", 'silent_after = "4 h"')), rooms("house", 3)
    station.play(5 * HOUR, STEP, living | {"house/crypt": room()})
    station.play(2 * HOUR, STEP, living)
    station.link("mqtt", "no route to host")
    station.wait(9 * HOUR)
    station.link("mqtt", "")
    station.play(HOUR, STEP, living)
    assert [alert["kind"] for alert in station.alerts()] == ["link"]
    assert not station.standing()
    station.play(90 * MINUTE, STEP, living)
    assert station.standing("house/crypt")


def test_a_dead_sensors_last_message_sent_again_is_no_recovery(start):
    station, house, air = start(), rooms("zigbee", 2), steady(17)
    for _ in range(100):
        last = {"values": air(station.now), "stamp": station.wall}
        station.send("zigbee/attic", **last)
        station.play(STEP, STEP, house)
    station.play(8 * HOUR, STEP, house)
    assert station.standing("zigbee/attic")
    station.send("zigbee/attic", **last)
    station.play(HOUR, STEP, house)
    assert not station.found(state="cleared")


def test_a_sensor_that_has_been_dead_for_weeks_is_not_cleared_by_time(start):
    station, house = start(table("house/crypt/*", 'silent_after = "3 h"')), rooms("house", 1)
    station.play(2 * DAY, HOUR, house | {"house/crypt": room()})
    station.play(DAY, HOUR, house)
    assert station.standing("house/crypt")
    station.play(40 * DAY, HOUR, house)
    assert station.standing("house/crypt")
