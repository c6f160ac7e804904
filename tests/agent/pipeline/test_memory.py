"""Who gets memory when it is short, and what the owner is told of that."""

import pytest
from sensors import table
from simulated import DAY, HOUR, Run

from agent.pipeline.rulebook import Rulebook
from drivers.formats.memo import forget_all

SMALL = '[agent]\nmemory = "256 KiB"\n'
FREEZERS = table("freezer*/temperature", "limits = [-30, -12]")
CROWD = [f"plug{number:02}" for number in range(40)]


def crowded(station, names=CROWD):
    for name in names:
        for _ in range(10):
            station.send(name, 20)
    assert station.standing(kind="capacity")
    return station


def watched(station):
    status = station.command("status")
    assert status["memory"]["used"] <= status["memory"]["budget"]
    return {each["device"]: [c["channel"] for c in each["channels"]] for each in status["watched"]}


def test_a_configured_newcomer_takes_the_place_of_the_newest_and_only_for_what_is_configured(start):
    station = crowded(start(SMALL + FREEZERS))
    before = list(watched(station))
    station.send("freezer", {"temperature": 5, "humidity": 40})
    after = watched(station)
    assert station.standing(kind="limit", device="freezer")
    assert after.pop("freezer") == ["temperature"]
    assert list(after) in (before[:-1], before[:-2])


def test_a_configured_channel_of_a_watched_device_takes_anothers_place(start):
    station = crowded(start(SMALL + table("*/leak", "limits = [-1, 0.5]")))
    newest = max(watched(station))
    station.send(newest, {"temperature": 20, "leak": 1})
    assert station.standing(kind="limit", device=newest)
    assert watched(station)[newest] == ["temperature", "leak"]


def test_what_has_an_alert_or_is_configured_never_gives_way(start):
    station = crowded(start(SMALL + FREEZERS))
    broken = max(watched(station))
    station.send(broken, -127)
    freezers = [f"freezer{number:02}" for number in range(40)]
    *kept, other = watched(crowded(station, freezers))
    assert other == broken
    assert kept == freezers[: len(kept)] and len(kept) > 3
    assert station.standing(kind="invalid", device=broken)


def test_a_device_gives_up_its_healthy_channels_and_keeps_the_one_with_an_alert(start):
    station = start(SMALL + FREEZERS)
    station.play(600, 60, {"station": {"wind": 1, "rain": 2, "sun": 3}})
    station.send("station", {"rain": -127})
    crowded(station, [f"freezer{number:02}" for number in range(40)])
    assert "rain" in watched(station)["station"] and "sun" not in watched(station)["station"]
    assert station.standing(kind="invalid", channel="rain")


def test_a_silent_device_keeps_its_place_and_its_alert(start):
    station = crowded(start(SMALL + FREEZERS))
    *alive, dead = watched(station)
    station.play(4 * HOUR, 600, dict.fromkeys([*alive, dead], 20))
    station.play(4 * HOUR, 600, dict.fromkeys(alive, 20))
    station.send("freezer", 5)
    assert {"freezer", dead} <= watched(station).keys()
    assert station.standing(kind="silent", device=dead)


@pytest.mark.parametrize("how", ["reload", "restart"])
def test_a_smaller_budget_keeps_what_is_configured_and_says_that_it_is_full(start, how):
    station = start(FREEZERS)
    station.play(600, 60, dict.fromkeys(CROWD, 20) | {"zz": 20, "freezer": -20})
    getattr(station, how)(config=SMALL + FREEZERS)
    assert "freezer" in watched(station) and "zz" not in watched(station)
    assert station.standing(kind="capacity")


@pytest.mark.parametrize("remedy", ["reload", "restart", "forget"])
def test_the_capacity_alert_lasts_until_there_is_room(start, remedy):
    station = crowded(start(SMALL))
    signals = dict.fromkeys(watched(station), 20)
    station.play(2 * DAY, 6 * HOUR, signals)  # those that were refused have stopped trying
    station.restart()
    station.reload(SMALL)
    station.play(DAY, 6 * HOUR, signals)
    assert [event["state"] for event in station.found(kind="capacity")] == ["raised"]
    if remedy == "forget":
        station.command("forget", target="plug0?")
    else:
        getattr(station, remedy)(config=SMALL.replace("256", "512"))
    raised, cleared = station.found(kind="capacity")
    assert (cleared["state"], cleared["incident"]) == ("cleared", raised["incident"])


def test_room_for_a_small_device_does_not_clear_the_alert_while_a_large_one_is_refused(start):
    station, large = start(SMALL), {f"c{number}": 1 for number in range(60)}
    station.play(3 * DAY, HOUR, {"plug": 20, "inverter": large})
    assert list(watched(station)) == ["plug"]
    assert [event["state"] for event in station.found(kind="capacity")] == ["raised"]
    station.play(2 * DAY, HOUR, {"plug": 20})
    assert not station.standing(kind="capacity")


def test_ever_new_fields_take_at_most_half_and_are_dropped_once_they_have_gone(start):
    station = start('[agent]\nmemory = "4 MiB"\n' + table("scanner/battery", "limits = [10, 100]"))
    station.play(600, 60, {"scanner": {"seen": 1}})
    memory = station.command("status")["memory"]
    station.play(600, 1, {"scanner": lambda t: {"seen": 1, f"tag{t // 3:.0f}": 1}})
    taken = station.command("status")["memory"]["used"] - memory["used"]
    assert 0.3 < taken / memory["budget"] <= 0.5
    [alert] = station.standing()
    assert (alert["evidence"]["cause"], alert["evidence"]["refused"]) == ("ever-new-fields", "scanner")

    station.play(3, 1, {"scanner": {"battery": 50}})
    assert "battery" in watched(station)["scanner"]
    station.play(2 * DAY + HOUR, HOUR, {"scanner": {"seen": 1, "battery": 50}, "plug": 20})
    assert watched(station) == {"plug": ["temperature"], "scanner": ["seen", "battery"]}
    assert (station.alerts(), station.standing()) == ([alert], [])


def test_the_tables_are_searched_once_for_each_path_that_is_not_watched(monkeypatch):
    forget_all()
    run, searched, rules_for = Run(FREEZERS), [], Rulebook.rules_for
    monkeypatch.setattr(Rulebook, "rules_for", lambda *args: searched.append(args[1:]) or rules_for(*args))
    run.play(9 * 60, 60, lambda t: {name: {"temperature": -20, "door": 0} for name in ("freezer", "plug")})
    assert not run.pipeline.devices
    assert searched == [("freezer", "temperature")]
