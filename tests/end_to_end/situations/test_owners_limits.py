"""What the owner has set holds from the first reading, whatever is open already."""

import math

import pytest
from sensors import MINUTE, named, rooms, steady, table
from simulated import DAY, HOUR, room

FREEZER = "shop/freezer"
COLD = table("*/temperature", "limits = [-inf, -16]")
LEVEL = table("*/depth", "limits = [20, 180]")
DRY = table("*/wet", "limits = [0, 0.5]")
FEW = 20  # alerts that four days of flapping may cost


@pytest.mark.parametrize("defrosts", [False, True], ids=["control", "defrosts"])
def test_a_freezer_that_stays_warm_is_told_though_each_defrost_passed_the_limit(start, defrosts):
    station = start(COLD)
    cycle = steady(
        lambda t: -7 if defrosts and t % (8 * HOUR) >= 7.7 * HOUR else -21 + 1.5 * math.sin(t / 640)
    )
    station.play(9 * DAY + 2 * HOUR, 5 * MINUTE, {FREEZER: cycle})
    weakens = station.now
    failing = steady(lambda t: min(-21 + 0.625 * (t - weakens) / HOUR, -15))
    station.play(7 * HOUR, 5 * MINUTE, {FREEZER: failing})
    an_hour_before_crossing = station.now
    station.play(4 * HOUR, 5 * MINUTE, {FREEZER: failing})
    assert station.alerts(an_hour_before_crossing)


@pytest.mark.parametrize(
    ("config", "signal"),
    [
        (COLD, lambda: steady(-16.25, 0.17)),
        (LEVEL, lambda: named("depth", steady(lambda t: 100 + 90 * math.sin(t / 340), 1))),
    ],
    ids=["hovering at one", "swinging past both"],
)
def test_flapping_at_limits_costs_few_alerts(start, config, signal):
    station = start(config)
    station.play(4 * DAY, 90, {"site/thing": signal()})
    assert 1 <= len(station.alerts()) <= FEW


@pytest.mark.parametrize("overflows", [0, 2], ids=["control", "overflowed"])
def test_a_cistern_that_empties_is_told_though_it_has_just_overflowed(start, overflows):
    station, half_full = start(LEVEL), {"yard/cistern": named("depth", steady(110, 1))}
    station.play(HOUR, MINUTE, half_full)
    for _ in range(overflows):
        station.play(MINUTE, MINUTE, {"yard/cistern": {"depth": 186}})
        station.play(40 * MINUTE, MINUTE, half_full)
    empties = station.now
    station.play(4 * MINUTE, MINUTE, {"yard/cistern": named("depth", steady(8, 1))})
    assert station.alerts(empties, kind="limit")


@pytest.mark.parametrize("earlier_leak", [False, True], ids=["control", "second leak"])
def test_a_detector_that_speaks_only_on_change_tells_of_each_leak(start, earlier_leak):
    station, house = start(DRY), rooms("zigbee", 1)
    station.send("zigbee/washer", {"wet": 0})
    station.play(DAY, 15 * MINUTE, house)
    if earlier_leak:
        station.send("zigbee/washer", {"wet": 1})
        station.play(3 * HOUR, 15 * MINUTE, house)
        station.send("zigbee/washer", {"wet": 0})
    station.play(8 * DAY, 15 * MINUTE, house)
    leaks = station.now
    station.send("zigbee/washer", {"wet": 1})
    station.wait(MINUTE)
    assert station.alerts(leaks, device="zigbee/washer")


def test_a_chattering_leak_detector_costs_few_alerts(start):
    station = start(DRY)
    station.play(4 * DAY, 12 * MINUTE, {"zigbee/washer": lambda t: {"wet": t // (12 * MINUTE) % 2}})
    assert 1 <= len(station.alerts()) <= FEW


@pytest.mark.parametrize("behind", [0, 95], ids=["control", "behind"])
def test_limits_apply_to_both_senders_on_a_topic_though_one_clock_is_behind(start, behind):
    station, compressor = start(COLD), steady(3.2)

    def report(minutes, temperature):
        for _ in range(minutes):
            station.send(FREEZER, {"current": compressor(station.now)}, stamp=station.wall)
            station.wait(20)
            station.send(FREEZER, temperature(station.now), stamp=station.wall - behind)
            station.wait(40)

    report(8 * 60, steady(-22))
    warms = station.now
    report(5, steady(11))
    assert station.alerts(warms)


@pytest.mark.parametrize("ahead", [0, 200], ids=["control", "ahead"])
def test_limits_apply_to_the_readings_after_one_that_is_stamped_ahead(start, ahead):
    station = start(COLD)

    def report(count, signal, error=0):
        for _ in range(count):
            station.send(FREEZER, signal(station.now), stamp=station.wall + error)
            station.wait(15)

    report(50, steady(-22))
    report(1, steady(-22), ahead)
    warms = station.now
    report(4, steady(30))
    assert station.alerts(warms)


@pytest.mark.parametrize("keys_a_message", [0, 4], ids=["control", "junk"])
def test_a_new_freezer_is_watched_a_week_after_a_scanner_sent_ever_new_keys(start, keys_a_message):
    station, load = start('[agent]\nmemory = "2 MiB"\n' + COLD), room(mean=40)

    def scanning(t):
        first = int(t // (20 * MINUTE)) * keys_a_message
        return {"load": load(t)} | {f"near.{first + n:06x}": -70 - n for n in range(keys_a_message)}

    station.play(DAY, 4 * MINUTE, {"hall/scanner": scanning})
    station.play(7 * DAY, 15 * MINUTE, {"hall/scanner": named("load", load)})
    station.play(HOUR, 2 * MINUTE, {"hall/scanner": named("load", load), FREEZER: steady(6)})
    assert station.standing(device=FREEZER)


@pytest.mark.parametrize("neighbours", [3, 150], ids=["control", "full"])
def test_a_channel_with_limits_has_first_claim_on_memory(start, neighbours):
    station = start('[agent]\nmemory = "1 MiB"\n' + table(f"{FREEZER}/*", "limits = [-inf, -16]"))
    street = {f"street/meter{n}": steady(20 + n) for n in range(neighbours)}
    station.play(2 * HOUR, 5 * MINUTE, street)
    assert bool(station.standing(kind="capacity")) == (neighbours > 3)
    station.play(10 * MINUTE, 5 * MINUTE, street | {FREEZER: steady(6)})
    assert station.standing(device=FREEZER, kind="limit")


def test_the_very_first_reading_can_break_a_limit(start):
    station = start(COLD)
    station.send(FREEZER, -3)
    station.wait(MINUTE)
    assert station.standing(device=FREEZER, kind="limit")


def test_a_backlog_that_arrives_after_a_newer_reading_is_held_to_the_limits(start):
    station, cold = start(COLD), steady(-22)
    for _ in range(30):
        station.wait(5 * MINUTE)
        station.send(FREEZER, cold(station.now), stamp=station.wall)
    station.wait(50 * MINUTE)
    station.send(FREEZER, -21.5, stamp=station.wall)
    assert not station.alerts(kind="limit")
    for minutes_ago in range(45, 0, -5):
        station.send(FREEZER, -2 - minutes_ago / 10, stamp=station.wall - minutes_ago * MINUTE)
    station.wait(MINUTE)
    assert station.alerts(kind="limit")


def test_a_freezer_just_past_its_limit_is_told_again_when_it_thaws(start):
    station = start(COLD)
    station.play(HOUR, 5 * MINUTE, {FREEZER: steady(-18)})
    station.play(3 * HOUR, 5 * MINUTE, {FREEZER: steady(-14)})
    assert len(station.alerts()) == 1
    thaws = station.now
    station.play(HOUR, 5 * MINUTE, {FREEZER: steady(2)})
    assert station.alerts(thaws, kind="limit")


def test_a_slow_thaw_is_told_a_few_times_and_not_at_every_degree(start):
    station = start(COLD)
    station.play(20 * HOUR, 2 * MINUTE, {FREEZER: steady(lambda t: -18 + 1.5 * t / HOUR)})
    assert 2 <= len(station.alerts(kind="limit")) <= 8


def test_one_reading_inside_from_a_slow_sensor_clears_its_limit_without_two_more(start):
    station = start(COLD)
    station.play(DAY, 6 * HOUR, {FREEZER: steady(-22)})
    station.play(6 * HOUR, 6 * HOUR, {FREEZER: -9})
    assert station.standing(kind="limit")
    station.play(15 * MINUTE, 6 * HOUR, {FREEZER: -21})
    assert not station.standing()


@pytest.mark.parametrize("afterwards", [-127, None], ids=["error code", "silence"])
def test_a_warm_freezer_whose_probe_then_fails_has_not_recovered(start, afterwards):
    station = start(COLD)
    station.play(5 * HOUR, 5 * MINUTE, {FREEZER: steady(-22)})
    station.play(HOUR, 5 * MINUTE, {FREEZER: steady(-5)})
    fails = station.now
    station.play(6 * HOUR, 5 * MINUTE, {FREEZER: afterwards})
    assert station.alerts(fails, kind="invalid" if afterwards else "silent")
    assert station.standing(kind="limit")
