"""Recoveries that are not, faults behind faults, and outages that turn out to be something else."""

import random

import pytest
from simulated import DAY, HOUR, Run, room

MINUTE = 60
LIMITS = '[[channel]]\nmatch = "*"\nlimits = [5, 30]\n'


def alerts(run, **wanted):
    return [e for e in run.found(severity="warning", **wanted) if e["state"] != "cleared"]


def warm(config="", every=300, signal=None):
    signal = signal or room()
    return Run(config).play(10 * DAY, every, lambda t: round(signal(t), 2)), signal


def beside_a_clock(signal):
    return lambda t: {"other/clock": {"on": 1}} | ({} if (x := signal(t)) is None else {"dev": {"x": x}})


def test_two_quick_devices_that_die_among_slow_ones_are_named_and_get_their_own_alerts():
    air = room()

    def house(t):
        slow = {f"zb/room{n}": {"x": air(t)} for n in range(6) if t % 1800 == 0}
        return slow | {f"zb/pump{n}": {"x": air(t)} for n in range(2) if t < DAY + MINUTE}

    run = Run('[[channel]]\nmatch = "*pump*"\nsilent_after = "5 min"').play(DAY + 3 * HOUR, MINUTE, house)
    assert alerts(run)[0]["evidence"]["names"] == ["zb/pump0", "zb/pump1"]
    assert sorted(each.place.device for each in run.pipeline.incidents) == ["zb/pump0", "zb/pump1"]


def test_devices_with_a_short_wait_behind_one_bridge_are_one_outage():
    air, config = room(), '[[channel]]\nmatch = "zb/*"\nsilent_after = "10 min"'

    def house(t):
        return {"tele/a": {"x": air(t)}} | {
            f"zb/{n}": {"x": air(t)} for n in range(8) if t < DAY and t % 300 == 10 * n
        }

    assert [e["kind"] for e in alerts(Run(config).play(DAY + HOUR, 10, house))] == ["link"]


@pytest.mark.parametrize("how", ["disabled", "accepted"])
def test_an_error_code_that_the_owner_takes_for_true_is_held_to_the_limits(how):
    run, _ = warm(LIMITS + 'disable = ["invalid"]' * (how == "disabled"))
    run.play(HOUR, 300, lambda t: 85)
    if how == "accepted":
        assert run.alerts() == [("x", "invalid")]
        run.command("accept", target="dev")
    assert [e["value"] for e in alerts(run.play(HOUR, 300, lambda t: 85), kind="limit")] == [85]


@pytest.mark.parametrize(
    ("kind", "config", "fault"),
    [("shift", "", lambda x: x + 15), ("limit", LIMITS, lambda x: x + 15), ("invalid", "", lambda x: -127)],
)
@pytest.mark.parametrize("then", ["repeats its old value", "says one good value and dies"])
def test_an_old_value_or_a_last_word_is_no_recovery(kind, config, fault, then):
    run, signal = warm(config)
    old = run.pipeline.devices["dev"].channels["x"].last_valid()
    run.play(DAY, 300, beside_a_clock(lambda t: fault(round(signal(t), 2))))
    if then.startswith("says"):
        run.play(300, 300, lambda t: old + 0.01).play(DAY, 300, beside_a_clock(lambda t: None))
    else:
        run.play(DAY, 300, beside_a_clock(lambda t: old))
    assert {state for state, _ in run.story(kind=kind, severity="warning")} == {"raised"}


def test_a_climb_after_a_step_is_raised_again_each_time_it_doubles():
    run, signal = warm()
    run.play(16 * DAY, 300, lambda t: signal(t) + 10 + 4 * max(t / DAY - 12, 0))
    told = [e["value"] for e in alerts(run, kind="shift")]
    assert 3 <= len(told) <= 5 and told[-1] > 55
    assert "stepped" not in alerts(run)[-1]["message"]


def test_a_slow_climb_after_a_step_is_an_alert_though_steps_are_disabled():
    run, signal = warm('[[channel]]\nmatch = "*"\ndisable = ["shift"]')
    run.play(2 * DAY, 300, lambda t: signal(t) + 10)
    assert alerts(run) == []
    assert alerts(run.play(5 * DAY, 300, lambda t: signal(t) + 10 + 4 * (t / DAY - 12)), kind="extreme")


def test_an_accepted_code_is_told_again_after_the_sensor_has_repeated_its_old_value():
    run, _ = warm()
    old = run.pipeline.devices["dev"].channels["x"].last_valid()
    run.play(HOUR, 300, lambda t: -127).command("accept", target="dev")
    run.play(HOUR, 300, lambda t: old).play(HOUR, 300, lambda t: -127)
    assert len(alerts(run, kind="invalid")) == 2


def test_a_narrower_valid_range_applies_to_the_last_value():
    run, _ = warm()
    run.reload('[[channel]]\nmatch = "*"\nvalid = [0, 10]\nlimits = [0, 5]')
    assert [each.kind for each in run.pipeline.incidents if each.alert] == ["invalid"]


def test_a_meter_that_stops_and_flickers_is_not_learned_afresh():
    chance, total = random.Random(1), 0.0

    def meter(t):
        nonlocal total
        total += chance.gauss(1, 0.03) * (t < 10 * DAY)
        return round(total, 2) + (chance.choice([0, 0.01]) if t >= 10 * DAY else 0)

    run = Run().play(20 * DAY, 300, meter)
    assert alerts(run) and not run.found(severity="warning", state="cleared")


def test_a_stray_reading_from_a_frozen_sensor_ends_nothing():
    run, _ = warm()
    run.play(5 * DAY, 300, lambda t: 21.5 if t % DAY == 12 * HOUR else 19.0)
    assert run.story(kind="stuck") == [("raised", "stuck")]
    assert run.play(HOUR, 300, room(2)).story(kind="stuck")[1:] == [("cleared", "stuck")]


@pytest.mark.parametrize("accepted", [False, True])
def test_a_steady_signal_that_steps_back_is_soon_clear_and_raises_nothing_more(accepted):
    chance = random.Random(1)
    run, signal = warm(signal=lambda t: chance.gauss(20, 0.08))
    run.play(DAY, 300, lambda t: signal(t) + 10)
    if accepted:
        run.command("accept", target="dev")
    run.play(DAY, 300, lambda t: signal(t) + 10).play(DAY, 300, signal)
    raised, cleared = run.found(severity="warning")
    assert (raised["state"], cleared["state"]) == ("raised", "cleared") and cleared[
        "at"
    ] < 12 * DAY + 3 * HOUR


def test_a_device_heard_once_is_not_said_to_have_a_rhythm():
    run = Run('[[channel]]\nmatch = "dev/*"\nsilent_after = "1 h"')
    [event] = alerts(run.play(2 * HOUR, 300, beside_a_clock(lambda t: None if t else 1)))
    assert "longer than you allow" in event["message"]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("config", ["", LIMITS], ids=["shift", "limit"])
def test_a_coarse_sensors_repeats_do_not_hide_its_repair(config, seed):
    chance = random.Random(seed)
    run, signal = warm(config, signal=lambda t: round(chance.gauss(20, 0.06), 1))
    run.play(8 * HOUR, 300, lambda t: signal(t) + 15).play(2 * DAY, 300, signal)
    raised, cleared = run.found(severity="warning")
    assert (raised["state"], cleared["state"]) == ("raised", "cleared")
    assert cleared["at"] < 10 * DAY + 12 * HOUR


def test_a_freezers_defrosts_do_not_make_a_thaw_seem_slight():
    chance = random.Random(1)

    def freezer(t):
        level = -3 if t > 7 * DAY else -14 if t > 5 * DAY else 5 if t % (6 * HOUR) < 20 * MINUTE else -20
        return chance.gauss(level, 0.2)

    run = Run('[[channel]]\nmatch = "*"\nlimits = [-30, -15]').play(7 * DAY + HOUR, 300, freezer)
    assert alerts(run, kind="limit")[-1]["at"] > 7 * DAY


def test_silence_does_not_serve_out_the_wait_of_a_flapping_alert():
    air, dies = room(), 6 * DAY

    def signal(t):
        return None if t >= dies else air(t) + (20 if t > 4 * DAY and t % 5400 < 4320 else 0)

    run = Run(LIMITS.replace("*", "dev/*")).play(9 * DAY, 300, beside_a_clock(signal))
    assert sorted(each.kind for each in run.pipeline.incidents if each.alert) == ["limit", "silent"]


def test_a_limit_is_watched_on_a_device_whose_other_fields_do_not_fit():
    run = Run('[agent]\nmemory = "256 KiB"\n[[channel]]\nmatch = "dev/x"\nlimits = [5, 30]')
    run.play(HOUR, 300, lambda t: {"dev": {"x": 50} | {f"other{n}": n for n in range(40)}})
    assert alerts(run, kind="limit")


@pytest.mark.parametrize("every", [60, HOUR])
def test_a_sensor_that_swings_between_two_absurd_values_is_never_back_to_normal(every):
    run, signal = warm(every=every)
    chance = random.Random(1)
    for turn in range(40):
        offset, readings = (100, -20)[turn % 2], chance.choice([3, 8, 12, 5 * HOUR // every])
        run.play(readings * every, every, lambda t, offset=offset: signal(t) + offset)
    assert [e["state"] for e in run.found(severity="warning") if e["kind"] != "noisy"].count("cleared") == 0


def test_days_at_an_error_code_are_no_precedent_for_the_next_failure():
    run, signal = warm()
    for seconds in (3 * DAY, 10 * MINUTE, 10 * MINUTE):
        run.play(seconds, 300, lambda t: -127).play(2 * DAY, 300, signal)
    began = run.now
    assert alerts(run.play(2 * HOUR, 300, lambda t: -127))[-1]["at"] > began
