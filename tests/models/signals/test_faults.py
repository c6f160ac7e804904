"""A fault gets the right name on the right channel, once and in time, and clears when it is over."""

import math
import random
from dataclasses import dataclass

import household as home
import pytest
from household import MINUTE, WEEK, hour_of, rounded
from simulated import DAY, HOUR, Run, room

EVERY = 5 * MINUTE
ONSET = 2 * WEEK + 10 * HOUR  # the room is on its way down, well inside its range of about 17.5 to 22.5


@dataclass(frozen=True)
class Fault:
    kinds: tuple[str, ...]  # any of these names is right
    lasts: float
    deadline: float
    corrupt: object  # (healthy value, value at the onset, seconds since, random) -> reading


FAULTS = {
    "silent": Fault(("silent",), 12 * HOUR, 6 * HOUR, lambda x, *_: None),
    "stuck": Fault(("stuck",), 12 * HOUR, 6 * HOUR, lambda x, first, *_: first),
    "stuck_with_jitter": Fault(
        ("stuck",), 12 * HOUR, 6 * HOUR, lambda x, first, _, r: first + r.choice((0, 1e-5))
    ),
    # Until the signal has left its limit and come back, clipping cannot be told from sticking.
    "ceiling": Fault(("clipped", "stuck"), 3 * DAY, 2 * DAY, lambda x, *_: min(x, 20.5)),
    "floor": Fault(("clipped", "stuck"), 3 * DAY, 2 * DAY, lambda x, *_: max(x, 19.5)),
    "noisy": Fault(("noisy",), DAY, 8 * HOUR, lambda x, _, __, r: x + r.gauss(0, 1)),
    "not_a_number": Fault(("invalid",), 3 * HOUR, HOUR, lambda *_: math.nan),
    "step_up": Fault(("shift",), 8 * HOUR, 3 * HOUR, lambda x, *_: x + 9),
    "step_down": Fault(("shift",), 8 * HOUR, 3 * HOUR, lambda x, *_: x - 12),
    "runaway": Fault(("extreme",), 16 * HOUR, 12 * HOUR, lambda x, _, since, __: x + 1.5 * since / HOUR),
}


def broken(signal, fault, onsets=(ONSET,)):
    chance, firsts = random.Random(7), {}

    def at(t):
        value = signal(t)
        for onset in onsets:
            if onset <= t < onset + fault.lasts:
                return fault.corrupt(value, firsts.setdefault(onset, value), t - onset, chance)
        return value

    return at


def thermometer(seed=1):
    return rounded(room(seed), 0.01)


def watch(signal, until, config="", every=EVERY):
    return Run(config).play(until, every, signal)


def beside_a_live_channel(signal):
    """Time moves only with readings, so something must go on reporting while `signal` is silent."""
    return lambda t: {"on": 1} | ({} if (x := signal(t)) is None else {"x": x})


def raised(run, since=ONSET, alerts=False):
    events = [e for e in run.events if e["at"] >= since and e["state"] != "cleared"]
    return [e for e in events if e["severity"] != "info" or not alerts]


def told(run):
    return [(round(e["at"] / DAY, 3), e["state"], e["severity"], e["kind"], e["message"]) for e in run.events]


def the_alert(run, kinds, onset=ONSET, deadline=math.inf):
    """The only alert of the whole run, which must be of one of the kinds, and in time."""
    alerts = raised(run, 0, alerts=True)
    assert len(alerts) == 1, told(run)
    assert alerts[0]["kind"] in kinds, told(run)
    assert onset <= alerts[0]["at"] <= onset + deadline, told(run)
    return alerts[0]


def the_clear(run, event):
    clears = run.found(incident=event["incident"], state="cleared")
    assert len(clears) == 1, told(run)
    return clears[0]


@pytest.mark.parametrize("name", FAULTS)
def test_a_fault_is_one_alert_on_its_own_channel_and_clears(name):
    fault, humidity = FAULTS[name], rounded(room(2, 55, -6, 0.3), 0.1)
    temperature, end = broken(thermometer(), fault), ONSET + fault.lasts

    def sensor(t):
        value = temperature(t)
        return {"humidity": humidity(t)} | ({} if value is None else {"temperature": value})

    run = watch(sensor, end + 3 * DAY)
    alert = the_alert(run, fault.kinds, deadline=fault.deadline)
    assert alert["channel"] == "temperature"
    assert "temperature" in alert["message"]
    clear = the_clear(run, alert)
    assert clear["at"] >= end - (DAY if "clipped" in fault.kinds else 0), told(run)
    assert clear["evidence"]["cause"] != "accepted"
    assert len({e["incident"] for e in raised(run)}) <= 3, told(run)


@pytest.mark.parametrize("name", FAULTS)
def test_a_fault_is_not_learned_so_it_is_reported_again_a_week_later(name):
    fault, onsets = FAULTS[name], (ONSET, ONSET + WEEK)
    run = watch(beside_a_live_channel(broken(thermometer(3), fault, onsets)), onsets[1] + fault.lasts + HOUR)
    for onset in onsets:
        alerts = [e for e in raised(run, onset, alerts=True) if e["at"] <= onset + fault.deadline]
        assert any(e["kind"] in fault.kinds for e in alerts), told(run)


def test_a_device_that_dies_is_one_alert_for_all_its_channels():
    inside, outside = thermometer(), thermometer(2)

    def house(t):
        alive = {"porch": {"x": outside(t)}, "hall": {"x": outside(t) + 1}}
        return alive | ({} if 3 * DAY <= t < 4 * DAY else {"attic": {"x": inside(t), "battery": 90}})

    run = watch(house, 5 * DAY)
    alert = the_alert(run, ("silent",), 3 * DAY, 6 * HOUR)
    assert (alert["device"], alert["channel"]) == ("attic", None)
    assert the_clear(run, alert)["at"] >= 4 * DAY


@pytest.mark.parametrize("name", ["stuck", "not_a_number", "silent"])
def test_a_broken_sensor_is_never_accepted(name):
    fault = Fault(FAULTS[name].kinds, 3 * WEEK, DAY, FAULTS[name].corrupt)
    signal = broken(thermometer(), fault)
    run = watch(beside_a_live_channel(signal), ONSET + 3 * WEEK, every=900)
    assert not run.found(incident=the_alert(run, fault.kinds)["incident"], state="cleared"), told(run)


@pytest.mark.parametrize(("pin", "limit"), [(min, 20.6), (max, 19.4)])
def test_short_stays_at_a_new_limit_are_clipped_not_stuck(pin, limit):
    chance = random.Random(1)

    def cycling(t):
        value = round(20 + 2 * math.sin(2 * math.pi * t / (2.1 * HOUR)) + chance.gauss(0, 0.05), 2)
        return pin(value, limit) if ONSET <= t < ONSET + 2 * DAY else value

    run = watch(cycling, ONSET + 4 * DAY)
    alert = the_alert(run, ("clipped",), deadline=DAY)
    assert the_clear(run, alert)["at"] >= ONSET + 2 * DAY - 2 * HOUR


def test_humidity_that_has_rested_at_100_in_fog_is_still_reported_when_it_never_leaves():
    run = watch(broken(home.foggy_humidity(1), Fault((), WEEK, 0, lambda *_: 100)), ONSET + 4 * DAY)
    the_alert(run, ("clipped", "stuck"))


@pytest.mark.parametrize(
    "code", [85, -127, -9999, 65535, -32768, 4294967295, -3276.8, 6553.5, 655.35, -327.68]
)
def test_an_error_code_is_invalid_and_nothing_else(code):
    onset = 3 * DAY
    run = watch(broken(thermometer(), Fault((), 2 * HOUR, 0, lambda *_: code), [onset]), 4 * DAY)
    alert = the_alert(run, ("invalid",), onset, HOUR)
    assert alert["value"] == code
    assert the_clear(run, alert)["at"] >= onset + 2 * HOUR
    assert {e["kind"] for e in raised(run, onset)} == {"invalid"}, told(run)


def test_85_on_a_boiler_is_invalid_only_after_a_jump():
    onset = 2 * WEEK + 3 * HOUR  # cold, in the night
    run = watch(broken(home.boiler_flow(1), Fault((), HOUR, 0, lambda *_: 85), [onset]), onset + DAY)
    the_alert(run, ("invalid",), onset, HOUR)


def test_an_error_code_every_few_hours_does_not_flood():
    chance, healthy = random.Random(1), thermometer()
    run = watch(lambda t: -127 if t > 3 * DAY and chance.random() < 0.02 else healthy(t), 10 * DAY)
    assert {e["kind"] for e in raised(run, 3 * DAY, alerts=True)} <= {"invalid"}
    assert 1 <= len([e for e in raised(run, 0) if e["kind"] == "invalid"]) <= 4, told(run)


def gappy(code, seed=1):
    """An hourly logger that writes `code` for up to half a day, every week or so."""
    chance, healthy, ends = random.Random(seed), thermometer(), 0.0

    def at(t):
        nonlocal ends
        if t > 3 * DAY and chance.random() < 1 / 150:
            ends = t + chance.uniform(1, 12) * HOUR
        return code if t < ends else healthy(t)

    return at


@pytest.mark.parametrize("code", [-200, math.nan])
def test_an_error_code_that_keeps_coming_back_becomes_a_notice(code):
    run = Run().play(300 * DAY, HOUR, gappy(code))
    assert len(run.found(kind="invalid", state="raised")) > 30
    assert 2 <= run.alerts().count(("x", "invalid")) <= 4


@pytest.mark.parametrize(
    ("healthy_days", "code", "hours"), [(5, -200, 48), (5, -127, 1), (100, -200, 1)], ids=str
)
def test_a_familiar_code_alerts_if_it_lasts_or_was_long_gone_and_so_does_another(healthy_days, code, hours):
    run = Run().play(100 * DAY, HOUR, gappy(-200)).play(healthy_days * DAY, HOUR, thermometer())
    run.events.clear()
    assert run.play(hours * HOUR, HOUR, lambda t: code).alerts() == [("x", "invalid")]


def test_a_value_outside_valid_is_an_alert_every_time():
    run = Run('[[channel]]\nmatch = "*"\nvalid = [-50, 100]').play(100 * DAY, HOUR, gappy(-200))
    assert len(run.found(kind="invalid", state="raised")) == run.alerts().count(("x", "invalid")) > 8


def spike(size):
    return Fault(("spike",), EVERY, 3 * EVERY, lambda x, *_: x + size)


@pytest.mark.parametrize("size", [8, -10, 500])
def test_a_spike_is_one_event_and_does_not_hide_the_next(size):
    onsets = (ONSET, ONSET + WEEK)
    run = watch(broken(thermometer(), spike(size), onsets), onsets[1] + DAY)
    for onset in onsets:
        near = [e for e in raised(run, onset) if e["at"] < onset + 12 * HOUR]
        assert [(e["state"], e["kind"]) for e in near] == [("once", "spike")], told(run)
        assert near[0]["at"] <= onset + 3 * EVERY
        assert near[0]["value"] == pytest.approx(21 + size, abs=2)


def test_a_small_step_in_a_steady_signal_is_a_shift():
    run = watch(broken(home.white_noise(1), Fault((), DAY, 0, lambda x, *_: x + 3)), ONSET + 6 * HOUR)
    assert "shift" in [e["kind"] for e in raised(run)], told(run)


@pytest.mark.parametrize("second", [12, -8])
def test_a_lasting_step_stays_open_and_the_channel_is_watched_at_its_new_level(second):
    again = ONSET + 5 * WEEK
    moved = broken(thermometer(), Fault((), math.inf, 0, lambda x, *_: x + 25))
    spiked = broken(moved, spike(8), [again - WEEK])
    run = watch(broken(spiked, Fault((), DAY, 0, lambda x, *_: x + second), [again]), again + 8 * HOUR)
    first, later = raised(run, alerts=True)
    assert (first["kind"], later["incident"]) == ("shift", first["incident"])
    assert later["at"] >= again and later["evidence"]["cause"] == "moved-again"
    assert not run.found(incident=first["incident"], state="cleared")
    assert again - WEEK < run.found(kind="spike")[-1]["at"] < again - WEEK + HOUR
    assert len({e["incident"] for e in raised(run)}) <= 5, told(run)


def test_heating_that_comes_on_at_3_in_the_morning_breaks_the_pattern():
    onset = 3 * WEEK + 2.5 * HOUR
    run = watch(home.heated_room(1, also=lambda t: onset <= t < onset + 2.5 * HOUR), onset + DAY)
    events = raised(run, 2 * WEEK)
    assert {e["kind"] for e in events} == {"pattern"}, told(run)
    assert len({e["incident"] for e in events}) == 1, told(run)
    assert onset <= events[0]["at"] <= onset + 2.5 * HOUR
    assert not run.pipeline.incidents.open


def test_lights_that_fail_to_come_on_break_the_pattern():
    onset = 3 * WEEK + 6 * HOUR
    run = watch(home.grow_lights(1, failed=lambda t: t // DAY == 21), onset + 2 * DAY)
    events = raised(run, 2 * WEEK)
    assert {e["kind"] for e in events} == {"pattern"}, told(run)
    assert len({e["incident"] for e in events}) == 1, told(run)
    assert onset <= events[0]["at"] <= onset + 3 * HOUR
    assert not run.pipeline.incidents.open


@pytest.mark.parametrize("zeroed_daily", [False, True])
def test_a_counter_whose_rate_leaps_is_reported(zeroed_daily):
    power = broken(home.fridge_power(1), Fault((), 8 * HOUR, 0, lambda x, *_: x + 2000))
    meter = home.energy(power, 0, lambda kwh, before, t: 0 if zeroed_daily and hour_of(t) == 0 else kwh)
    run = watch(meter, ONSET + 2 * DAY)
    alert = the_alert(run, ("shift", "extreme"), deadline=4 * HOUR)
    assert the_clear(run, alert)["at"] >= ONSET + 8 * HOUR


def test_a_wind_vane_that_seizes_is_stuck():
    run = watch(broken(home.wind_direction(1), FAULTS["stuck"]), ONSET + DAY)
    the_alert(run, ("stuck",), deadline=8 * HOUR)


def eventful(scale=1.0, offset=0.0):
    """A spike, a freeze, noise and a step, three days apart."""
    signal = thermometer(4)
    for turn, fault in enumerate([spike(8), FAULTS["stuck"], FAULTS["noisy"], FAULTS["step_up"]]):
        signal = broken(signal, fault, [ONSET + 3 * turn * DAY])
    return lambda t: signal(t) * scale + offset


EVENTFUL_END = ONSET + 11 * DAY


@pytest.fixture(scope="module")
def in_celsius():
    return watch(eventful(), EVENTFUL_END)


@pytest.mark.parametrize(
    ("scale", "offset"), [(1.8, 32), (1, 273.15), (1, -20), (1e-6, 0), (1e6, 0), (1, 1e5)]
)
def test_the_unit_makes_no_difference(in_celsius, scale, offset):
    run = watch(eventful(scale, offset), EVENTFUL_END)
    assert {"spike", "stuck", "noisy", "shift"} <= {e["kind"] for e in in_celsius.events}
    assert run.story() == in_celsius.story()
    for ours, theirs in zip(run.events, in_celsius.events, strict=True):
        assert ours["severity"] == theirs["severity"]
        assert ours["at"] == pytest.approx(theirs["at"], abs=2 * EVERY)


@pytest.mark.parametrize("name", ["stuck", "noisy", "step_up", "not_a_number"])
@pytest.mark.parametrize(("every", "learned"), [(0.01, 12_000), (1, 7200), (MINUTE, 7200), (HOUR, 1000)])
def test_faults_are_found_at_any_rate(name, every, learned):
    lasting = 3000 if every < 1 else 600 if every < MINUTE else 150  # readings
    fault, onset = Fault(FAULTS[name].kinds, lasting * every, 0, FAULTS[name].corrupt), learned * every
    run = watch(broken(thermometer(), fault, [onset]), onset + fault.lasts, every=every)
    if onset < DAY and name in ("noisy", "step_up"):  # until it has seen a whole day, these are notices
        assert fault.kinds[0] in [e["kind"] for e in raised(run, onset)], told(run)
    else:
        the_alert(run, fault.kinds, onset)


def channel_settings(line, match="dev/x"):
    return f'[[channel]]\nmatch = "{match}"\n{line}\n'


def test_each_lower_sensitivity_reports_less_and_the_lowest_still_reports_a_gross_fault():
    def reported(sensitivity):
        """Which of a ladder of ever larger spikes, each on a channel with the same past, were reported."""
        healthy, sizes = thermometer(), [0.1 * 1.5**rung for rung in range(16)]

        def ladder(t):
            value = healthy(t)
            return {f"d{rung}": {"x": value + size * (t == 4 * DAY)} for rung, size in enumerate(sizes)}

        run = watch(ladder, 4 * DAY + 2 * HOUR, channel_settings(f'sensitivity = "{sensitivity}"', "*"))
        return {e["device"] for e in raised(run, 4 * DAY)}

    high, normal, low, lowest = map(reported, ["high", "normal", "low", "lowest"])
    assert high >= normal >= low >= lowest >= {"d15"}
    assert high > low
    assert normal > lowest


@pytest.mark.parametrize("kind", ["spike", "stuck", "noisy", "shift"])
def test_a_disabled_kind_is_not_reported_and_the_others_are(kind):
    run = watch(eventful(), EVENTFUL_END, channel_settings(f'disable = ["{kind}"]'))
    kinds = {e["kind"] for e in run.events}
    assert kind not in kinds
    assert {"spike", "stuck", "noisy", "shift"} - {kind} <= kinds, told(run)


def test_settings_apply_only_to_the_channels_that_match():
    signal = broken(thermometer(), FAULTS["stuck"])
    config = channel_settings('disable = ["stuck"]', "cellar/*")
    run = watch(lambda t: {"cellar": {"x": (x := signal(t))}, "attic": {"x": x}}, ONSET + 12 * HOUR, config)
    assert [e["device"] for e in run.found(kind="stuck", state="raised")] == ["attic"]
