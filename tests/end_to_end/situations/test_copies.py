"""What has only been said again is neither a reading nor a sign of life. What is truly unchanged is both."""

import random
from itertools import accumulate

import pytest
from sensors import MINUTE, table
from simulated import DAY, HOUR, START
from traffic import every, play, republished, rounded, thermometers


def count(station, name):
    return station.command("query", ask="stats", name=name)["count"]


@pytest.mark.parametrize(("copies", "apart"), [(1, 0), (2, 0.05), (3, 0.4), (6, 0.1), (2, 8)])
def test_a_rain_gauge_that_sends_each_packet_several_times_is_missed_when_it_dies(start, copies, apart):
    def packet(t, copy):
        rain = 100 + 0.25 * min(t // 360, 20)
        return {"model": "Rain", "id": 7, "battery_ok": 1, "rain_mm": rain, "rssi": -3.1 - copy}

    gauge = [
        (t + apart * n, "rtl_433/events", packet(t, n)) for t in range(0, DAY, 120) for n in range(copies)
    ]
    station = play(start(), gauge, thermometers("tele", 1, DAY + 2 * HOUR))
    assert [(e["kind"], e["at"] > DAY) for e in station.alerts()] == [("silent", True)]
    assert DAY / 120 - 10 < count(station, "rtl_433/events/Rain/7/rain_mm") < DAY / 120 + 2 * copies


@pytest.mark.parametrize("stamp", ["ts", "seq"], ids=["one stamp", "no stamp"])
def test_a_second_message_with_other_fields_is_no_copy(start, stamp):
    signal = rounded()
    air = every(600, DAY, "node", lambda t: {"temperature": signal(t), stamp: START + t})
    station = play(start(), air, every(600, DAY, "node", lambda t: {"battery": 90, stamp: START + t}))
    assert count(station, "node/battery") > 135


def test_a_fast_sensor_may_say_the_same_many_times_at_once(start):
    station = play(start(), [(n // 5 / 10, "scale", "4") for n in range(500)])
    assert count(station, "scale/value") == 491


def test_a_batch_of_equal_values_with_their_own_stamps_is_kept(start):
    def batch(t):
        return [{"ts": START + t - 10 * ago, "level": 4} for ago in range(59, -1, -1)]

    station = play(start(), every(600, 2 * HOUR, "logger", batch))
    assert count(station, "logger/level") == 12 * 60 - 9


@pytest.mark.parametrize("stamped", [False, True])
@pytest.mark.parametrize("period", [45 * MINUTE, 5 * HOUR])
def test_a_dead_thermometer_is_reported_however_often_its_last_message_comes_again(start, stamped, period):
    signal = rounded()
    loft = every(
        600,
        DAY,
        "z/loft",
        lambda t: {"temperature": signal(t)} | ({"last_seen": START + t} if stamped else {}),
    )
    echoes = republished(loft, range(DAY + period, 2 * DAY, period))
    back = every(600, 2 * DAY + HOUR, "z/loft", lambda t: {"temperature": signal(t)}, 2 * DAY)
    station = play(start(), loft, echoes, back, thermometers("z", 2, 2 * DAY + HOUR))
    raised, cleared = station.found(kind="silent")
    assert raised["at"] < DAY + 3 * HOUR
    assert cleared["at"] == 2 * DAY


def test_one_early_redelivery_does_not_vouch_for_slower_ones(start):
    signal = rounded()
    loft = every(300, DAY, "z/loft", lambda t: str(signal(t)))
    echoes = republished(loft, range(DAY + 700, DAY + 8 * HOUR, 30 * MINUTE))
    station = play(start(), loft, echoes, thermometers("z", 2, DAY + 8 * HOUR))
    assert [(e["kind"], e["at"] < DAY + 3 * HOUR) for e in station.standing()] == [("silent", True)]


def test_a_cache_that_is_older_than_the_last_message_is_no_return(start):
    signal = rounded()
    loft = every(600, DAY, "z/loft", lambda t: {"temperature": signal(t), "last_seen": START + t})
    station = play(start(), loft, [(DAY + 5 * HOUR, *loft[-2][1:])], thermometers("z", 2, DAY + 6 * HOUR))
    assert [event["state"] for event in station.found(kind="silent")] == ["raised"]


def test_a_cache_that_has_lost_the_link_quality_is_still_a_cache(start):
    signal = rounded()
    loft = every(600, DAY, "z/loft", lambda t: {"temperature": signal(t), "linkquality": 70})
    echo = DAY + 5 * HOUR, "z/loft", loft[-1][2] | {"linkquality": None}
    assert play(start(), loft, [echo], thermometers("z", 2, DAY + 6 * HOUR)).standing("loft")


@pytest.mark.parametrize("first", [True, False], ids=["first in the cache", "last"])
@pytest.mark.parametrize("dies", [DAY, 4 * DAY], ids=["dead", "alive"])
def test_a_leak_sensor_is_not_kept_alive_by_a_bridge_that_restarts_twice_a_day(start, first, dies):
    sink = every(6 * HOUR, dies, "z/sink", lambda t: {"water_leak": False}, 0 if first else HOUR)
    live = sink + thermometers("z", 5, 4 * DAY)
    echoes = republished(live, range(5 * HOUR + 77, 4 * DAY, 12 * HOUR))
    station = play(start(table("z/sink/*", 'silent_after = "1 day"')), live, echoes)
    told = [(e["device"], e["state"], e["at"] <= 2 * DAY) for e in station.found(kind="silent")]
    assert told == [("z/sink", "raised", True)] * (dies == DAY)


def test_a_coarse_thermometer_that_holds_one_value_all_night_is_alive(start):
    signal = rounded(digits=0)
    station = play(start(), every(600, 4 * DAY, "hall", lambda t: str(signal(t))))
    assert station.alerts() == []
    assert count(station, "hall/value") == 4 * DAY / 600 - 9


def test_a_sensor_that_freezes_but_keeps_its_rhythm_is_stuck_and_not_silent(start):
    signal = rounded()
    station = play(start(), every(300, 4 * DAY, "hall", lambda t: str(signal(t) if t < 3 * DAY else 20.5)))
    assert [event["kind"] for event in station.alerts()] == ["stuck"]


@pytest.mark.parametrize("refresh", [30, 5 * MINUTE])
def test_a_gateway_that_sends_changes_and_refreshes_everything_keeps_a_full_battery_alive(start, refresh):
    def busy(name, signal):
        return every(170, 8 * HOUR, f"gx/{name}", lambda t: str(signal(t)))

    charge = every(130, 4 * HOUR, "gx/charge", lambda t: str(round(50 + t / 300, 1)))
    changes = [*busy("power", rounded(1)), *busy("volts", rounded(2)), *charge]
    assert play(start(), changes, republished(changes, range(7, 8 * HOUR, refresh))).alerts() == []


def test_a_bridge_that_comes_back_does_not_bring_back_a_device_that_it_has_called_offline(start):
    door = every(HOUR, DAY, "zigbee2mqtt/door", lambda t: {"contact": t % 7200 == 0})
    notices = [
        (DAY, "zigbee2mqtt/door/availability", "offline"),
        (DAY + 60, "zigbee2mqtt/bridge/state", "online"),
    ]
    station = play(start(), door, notices, thermometers("zigbee2mqtt", 2, DAY + HOUR))
    assert [event["evidence"]["cause"] for event in station.standing("door")] == ["offline"]


@pytest.mark.parametrize("seed", range(3))
def test_a_link_that_reconnects_at_random_neither_hides_the_dead_nor_brings_them_back(start, seed):
    chance, signal = random.Random(seed), rounded()
    leak = every(50 * MINUTE, 2 * DAY, "site/leak", lambda t: {"water_leak": False})
    live = (
        leak + every(600, 2 * DAY, "site/shed", lambda t: str(signal(t))) + thermometers("site", 4, 4 * DAY)
    )
    times = [
        t for t in accumulate(30 + chance.expovariate(1 / HOUR) for _ in range(200)) if DAY < t < 4 * DAY
    ]
    station = play(start(), live, republished([(0, "site/long_gone", "17.5"), *live], times))
    told = [(event["device"], event["state"]) for event in station.found(kind="silent")]
    assert told == [("site/shed", "raised"), ("site/leak", "raised")]


@pytest.mark.parametrize("period", [15 * MINUTE, HOUR, 2 * HOUR])
def test_a_network_that_has_died_behind_its_bridge_is_reported_though_the_cache_keeps_coming(start, period):
    network = thermometers("z", 6, DAY)
    station = play(start(), network, republished(network, range(DAY + 77, 2 * DAY, period)))
    assert [(event["kind"], event["at"] < DAY + 4 * HOUR) for event in station.alerts()] == [("link", True)]
    assert station.standing()


def test_news_of_a_firmware_is_no_news_of_the_device(start):
    signal = rounded()
    loft = every(600, DAY, "z/loft", lambda t: {"temperature": signal(t), "update": {"latest_version": 1}})
    offer = DAY + 5 * HOUR, "z/loft", loft[-1][2] | {"update": {"latest_version": 2}}
    assert play(start(), loft, [offer], thermometers("z", 2, DAY + 6 * HOUR)).standing("loft")
