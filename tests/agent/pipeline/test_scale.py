"""The owner changes a channel's `scale` while it is watched."""

import pytest
from sensors import plus, steady, table
from simulated import DAY, HOUR

EVERY = 900


def scaled(scale, *keys):
    return table("tank/temperature", f"scale = {scale}", 'unit = "u"', *keys)


def shown(station):
    return station.command("status")["watched"][0]["channels"][0]


@pytest.fixture
def tank(start):
    station = start()
    station.level = steady(20)
    station.play(3 * DAY, EVERY, {"tank": station.level})
    return station


@pytest.mark.parametrize("scale", [10, -0.5])
def test_events_and_status_are_in_the_new_unit(tank, scale):
    tank.reload(scaled(scale))
    assert shown(tank)["value"] == pytest.approx(20 * scale, rel=0.02)
    tank.play(6 * HOUR, EVERY, {"tank": tank.level})
    assert shown(tank)["recent"] == pytest.approx([20 * scale] * len(shown(tank)["recent"]), rel=0.02)
    assert not tank.alerts()
    tank.play(6 * HOUR, EVERY, {"tank": plus(tank.level, 10)})
    [alert] = tank.alerts()
    low, high = alert["expected"]
    assert alert["value"] == pytest.approx(30 * scale, rel=0.02)
    assert low < 20 * scale < high and high - low < 5 * abs(scale)
    assert alert["evidence"]["unit"] == "u"


@pytest.mark.parametrize("how", ["reload", "restart"])
@pytest.mark.parametrize("scale", [10, -1])
def test_an_open_alert_outlives_the_change_and_clears_when_the_fault_ends(tank, scale, how):
    tank.play(6 * HOUR, EVERY, {"tank": plus(tank.level, 10)})
    [alert] = tank.standing()
    getattr(tank, how)(config=scaled(scale))
    tank.play(6 * HOUR, EVERY, {"tank": plus(tank.level, 10)})
    [standing] = tank.standing()
    assert standing == alert or scale < 0  # what was too high is now too low, which is told anew
    assert not tank.found(state="cleared", about="recovered")
    tank.play(12 * HOUR, EVERY, {"tank": tank.level})
    assert not tank.standing()


def test_limits_are_in_the_new_unit_with_no_further_reading(tank):
    tank.reload(scaled(-2, "limits = [-30, 30]"))
    [alert] = tank.standing(kind="limit")
    assert alert["value"] == pytest.approx(-40, rel=0.02)


@pytest.mark.parametrize("factor", [10, -1])
def test_a_scale_that_makes_up_for_new_firmware_keeps_what_was_learned(tank, factor):
    readings = shown(tank)["readings"]
    tank.reload(scaled(1 / factor))
    tank.play(6 * HOUR, EVERY, {"tank": lambda t: factor * tank.level(t)})
    assert not tank.alerts()
    assert shown(tank)["readings"] == readings + 24
    tank.play(6 * HOUR, EVERY, {"tank": lambda t: factor * (tank.level(t) + 10)})
    assert [alert["value"] for alert in tank.alerts()] == [pytest.approx(30, rel=0.02)]


def test_a_scale_that_is_set_only_after_the_alert_for_new_firmware_clears_it(tank):
    tenths = {"tank": lambda t: 10 * tank.level(t)}
    tank.play(6 * HOUR, EVERY, tenths)
    [alert] = tank.standing()
    tank.reload(scaled(0.1))
    tank.play(6 * HOUR, EVERY, tenths)
    assert (tank.alerts(), tank.standing()) == ([alert], [])
