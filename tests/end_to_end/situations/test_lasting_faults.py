"""A fault is told whatever came before it, and its alert lasts as long as it does."""

import math
import random

import pytest
from sensors import MINUTE, Freezer, named, plus, steady, table
from simulated import DAY, HOUR, room

PROBE = "house/probe"
STEP = 10 * MINUTE
WARM = 12 * DAY
NEEDS_DETECTORS = pytest.mark.xfail(
    strict=False, raises=AssertionError, reason="the detectors cannot yet see this fault"
)


def beyond_the_detectors(*values, id):
    return pytest.param(*values, id=id, marks=NEEDS_DETECTORS)


def warmed(station, days=WARM / DAY, every=STEP):
    """Returns the signal of a probe that has been healthy for this long."""
    air = room()
    station.play(days * DAY, every, {PROBE: air})
    assert not station.alerts()
    return air


@pytest.mark.parametrize("config", ["", table("*", 'disable = ["shift"]')], ids=["control", "no shift"])
def test_a_cold_room_that_warms_steadily_is_told_with_shift_disabled(start, config):
    station = start(config)
    station.play(WARM, 5 * MINUTE, {PROBE: steady(-25, 0.25)})
    station.play(12 * HOUR, 5 * MINUTE, {PROBE: steady(lambda t: -25 + 1.2 * (t - WARM) / HOUR, 0.25)})
    assert station.alerts(WARM)


def test_a_step_is_told_on_a_channel_whose_jitter_is_disabled(start):
    station = start(table("*", 'disable = ["noisy"]'))
    air = warmed(station, every=5 * MINUTE)
    station.play(DAY, 5 * MINUTE, {PROBE: steady(air, 0.6)})
    steps = station.now
    station.play(3 * HOUR, 5 * MINUTE, {PROBE: steady(plus(air, 26), 0.6)})
    assert not station.found(kind="noisy")
    assert station.alerts(steps)


@pytest.mark.parametrize("hours", [14, 90])
class TestAProbeThatReadZero:
    @pytest.fixture
    def repaired(self, start, hours):
        station = start()
        air = warmed(station, every=5 * MINUTE)
        station.play(6 * HOUR, 5 * MINUTE, {PROBE: 0})
        assert station.alerts(WARM)
        station.play((hours - 6) * HOUR, 5 * MINUTE, {PROBE: 0})
        return station, {PROBE: air}

    def test_is_clear_soon_after_its_repair(self, repaired):
        station, healthy = repaired
        station.play(4 * HOUR, 5 * MINUTE, healthy)
        assert not station.standing()

    def test_raises_nothing_by_being_repaired(self, repaired):
        station, healthy = repaired
        mended = station.now
        station.play(3 * DAY, 5 * MINUTE, healthy)
        assert not station.alerts(mended)


@pytest.mark.parametrize("was_dead", [False, True], ids=["control", "repaired"])
def test_a_step_some_hours_after_a_repair_is_a_new_alert(start, was_dead):
    station = start()
    air = warmed(station, every=5 * MINUTE)
    station.play(13 * HOUR, 5 * MINUTE, {PROBE: 0 if was_dead else air})
    station.play(5 * HOUR, 5 * MINUTE, {PROBE: air})
    steps = station.now
    station.play(3 * HOUR, 5 * MINUTE, {PROBE: plus(air, 17)})
    assert station.alerts(steps)


@pytest.mark.parametrize(
    ("days", "defrosts"),
    [
        pytest.param(15, True, id="control"),
        beyond_the_detectors(1.6, False, id="second day"),
        beyond_the_detectors(3.3, True, id="fourth day, with defrosts"),
    ],
)
def test_a_freezer_that_dies_is_told_within_a_day_however_new(start, days, defrosts):
    station, freezer = start(), Freezer(defrosts)
    station.play(days * DAY, 5 * MINUTE, {PROBE: freezer})
    freezer.power, dies = False, station.now
    station.play(DAY, 5 * MINUTE, {PROBE: freezer})
    assert station.alerts(dies)


def test_a_healthy_freezer_that_defrosts_raises_no_alert(start):
    station = start()
    station.play(15 * DAY, 5 * MINUTE, {PROBE: Freezer(defrosts=True)})
    assert not station.alerts()


def dead_freezer(station, days):
    freezer = Freezer(defrosts=True)
    station.play(15 * DAY, 5 * MINUTE, {PROBE: freezer})
    freezer.power = False
    station.play(days * DAY, 5 * MINUTE, {PROBE: freezer})
    return freezer


@pytest.mark.parametrize("days", [2, 4.75], ids=["control", "fifth day"])
def test_a_thawed_freezer_does_not_become_normal(start, days):
    station = start()
    dead_freezer(station, days)
    assert station.standing()


def test_a_thawed_freezer_clears_once_it_is_cold_again(start):
    station = start()
    freezer = dead_freezer(station, 2)
    freezer.power = True
    station.play(DAY, 5 * MINUTE, {PROBE: freezer})
    assert station.alerts()
    assert not station.standing()


@pytest.mark.parametrize("step", [0, 18], ids=["control", "after a step"])
def test_an_hourly_sensor_that_freezes_is_called_stuck(start, step):
    station = start()
    air = warmed(station, 36, HOUR)
    station.play(26 * HOUR, HOUR, {PROBE: plus(air, step)})
    freezes = station.now
    station.play(7 * DAY, HOUR, {PROBE: 19.62 + step})
    assert {"stuck", "clipped"} & {alert["kind"] for alert in station.alerts(freezes)}


@pytest.mark.parametrize(
    ("factor", "zero"), [pytest.param(1.8, 32, id="control"), beyond_the_detectors(1, 0, id="Celsius")]
)
def test_a_fridge_left_open_is_told_in_either_unit(start, factor, zero):
    def celsius(t):
        if t >= WARM:
            return 13 - 10 * math.exp((WARM - t) / (100 * MINUTE))
        minute = t / MINUTE % 67
        return 0.4 + 4.4 * (minute / 45 if minute < 45 else (67 - minute) / 22)

    station = start()
    station.play(WARM + 12 * HOUR, 5 * MINUTE, {PROBE: steady(lambda t: zero + factor * celsius(t), 0.06)})
    assert station.alerts(WARM)


def test_a_stronger_bulb_in_a_lamp_is_no_alert(start):
    station = start()
    for days, watts in ((12, 40), (2, 72)):
        bulb = steady(watts, 2)
        evenings = named("power", lambda t, bulb=bulb: bulb(t) if t % DAY >= 19 * HOUR else 0)
        station.play(days * DAY, 5 * MINUTE, {"house/lamp": evenings})
    assert not station.alerts()


def glitched(station, glitch, days):
    air = room()
    station.play(days * DAY, STEP, {PROBE: lambda t: glitch if t == 9 * HOUR else air(t)})
    return air


@pytest.mark.parametrize(
    ("glitch", "days"),
    [
        pytest.param(21, 18, id="control"),
        beyond_the_detectors(1500, 18, id="weeks"),
        beyond_the_detectors(8191, 100, id="months"),
    ],
)
def test_a_wild_value_on_the_first_day_hides_no_later_step(start, glitch, days):
    station = start()
    air = glitched(station, glitch, days)
    station.play(3 * HOUR, STEP, {PROBE: plus(air, 24)})
    assert station.alerts(days * DAY)


@NEEDS_DETECTORS
def test_a_wild_value_on_the_first_day_brings_no_later_alert(start):
    station = start()
    glitched(station, 3e6, 60)
    assert not station.alerts(DAY)


@pytest.mark.parametrize("blanks", [pytest.param(False, id="control"), beyond_the_detectors(True, id="zero")])
def test_a_burst_pipe_is_told_months_after_its_meter_once_read_zero(start, blanks):
    station, chance, litres = start(), random.Random(5), 640_000.0
    bursts = 65 * DAY

    def meter(t):
        nonlocal litres
        usual = 5 + 1.5 * math.cos(math.tau * t / DAY) + chance.gauss(0, 0.25)
        litres += usual * (25 if t >= bursts else 1)
        return {"total": 0 if blanks and t == 8 * DAY else round(litres, 2)}

    station.play(bursts + 12 * HOUR, 15 * MINUTE, {"house/water": meter})
    assert station.alerts(bursts)


@pytest.mark.parametrize("frozen", [False, True], ids=["control", "frozen"])
def test_a_step_is_told_on_a_device_whose_clock_stands_still(start, frozen):
    station, air = start(), room()
    stamp = station.wall - 45 if frozen else None
    while station.now < 9 * DAY + 3 * HOUR:
        station.send(PROBE, air(station.now) + 22 * (station.now >= 9 * DAY), stamp=stamp)
        station.wait(5 * MINUTE)
    assert station.alerts(9 * DAY)


def test_a_step_that_lasts_is_told_once_and_again_when_it_has_more_than_doubled(start):
    station = start()
    air = warmed(station)
    station.play(DAY, STEP, {PROBE: plus(air, 14)})
    assert len(station.alerts()) == 1
    worsens = station.now
    station.play(4 * HOUR, STEP, {PROBE: plus(air, 45)})
    assert station.alerts(worsens)


def test_a_step_that_swings_to_the_other_side_is_told_again(start):
    station = start()
    air = warmed(station)
    station.play(DAY, STEP, {PROBE: plus(air, 16)})
    assert station.standing()
    swings = station.now
    station.play(4 * HOUR, STEP, {PROBE: plus(air, -16)})
    assert station.alerts(swings)


@pytest.mark.parametrize("kind", ["stuck", "noisy", "invalid"])
def test_a_second_fault_is_told_under_an_old_alert_that_nobody_accepted(start, kind):
    station = start()
    moved = plus(warmed(station), 15)
    station.play(6 * DAY, STEP, {PROBE: moved})
    fails = station.now
    station.play(DAY, STEP, {PROBE: {"stuck": 35.18, "noisy": steady(moved, 1.2), "invalid": -127}[kind]})
    assert station.alerts(fails, kind=kind)
    assert not [
        event for event in station.found(severity="warning") if event["evidence"]["cause"] == "accepted"
    ]


def test_a_drifted_probe_is_still_wrong_a_month_after_it_stopped_drifting(start):
    station = start('[[peers]]\nmatch = "vault/*/temperature"\n')
    shelves = {f"vault/shelf{n}": room(seed=4, noise=0.02 + n / 100) for n in range(3)}
    true = shelves["vault/shelf2"]
    shelves["vault/shelf2"] = lambda t: true(t) + 0.25 * min(max(t / DAY - 25, 0), 16)
    station.play(45 * DAY, HOUR, shelves)
    assert station.standing(device="vault/shelf2", kind="calibration")
    station.play(45 * DAY, HOUR, shelves)
    assert not station.found(state="cleared", kind="calibration")


def test_an_error_code_that_gives_way_to_impossible_values_is_told_again(start):
    station = start(table("*", "valid = [-200, 125]"))
    warmed(station, 1)
    station.play(HOUR, STEP, {PROBE: -127})
    assert station.standing(kind="invalid")
    changes = station.now
    station.play(HOUR, STEP, {PROBE: steady(410)})
    assert station.alerts(changes, about="outside-valid")


@pytest.mark.parametrize("every", [STEP, 6 * HOUR], ids=["control", "four a day"])
def test_a_mended_probe_clears_within_a_day_however_seldom_it_reports(start, every):
    station = start()
    air = warmed(station, 5, every)
    station.play(12 * HOUR, every, {PROBE: -127})
    assert station.standing(kind="invalid")
    station.play(DAY, every, {PROBE: air})
    assert not station.standing()


def test_a_blockage_that_comes_back_is_not_excused_as_a_known_mode(start):
    def pump(current, flow):
        amps, litres = steady(current, 0.05), steady(flow, 0.5, seed=8)
        return {"well/pump": lambda t: {"current": amps(t), "flow": litres(t)}}

    station, running, blocked = start(), pump(6, 50), pump(11, 12)
    station.play(6 * DAY, 5 * MINUTE, running)
    for time in ("first", "second", "third"):
        blocks = station.now
        station.play(8 * HOUR, 5 * MINUTE, blocked)
        assert station.alerts(blocks), f"the {time} time"
        station.play(4 * DAY, 5 * MINUTE, running)
        assert not station.standing()
