"""The slow and the cross-channel kinds: level, spread, calibration and relation."""

import math
import random

import pytest
from simulated import DAY, HOUR, Run, room, settings_from

from models.signals.baseline.history import History
from models.signals.channel import Channel
from models.signals.rules import Rules
from models.size import size_of

PEERS = '[[peers]]\nmatch = "shed/*/humidity"\n'
PROBES = ("a", "b", "c")


def story(run):
    """Each incident's first raise, and why it cleared."""
    told = {}
    for event in run.events:
        told.setdefault((event["incident"], event["state"]), event)
    kinds = ("level", "spread", "calibration", "relation")
    return [
        (e["kind"], e["channel"], e["state"] if e["state"] == "raised" else e["evidence"]["cause"])
        for e in told.values()
        if e["kind"] in kinds
    ]


def ramp(start, days, size, mended=math.inf):
    return lambda t: size * min(max(t / DAY - start, 0) / days, 1) if t < mended * DAY else 0


def plus(signal, fault):
    return lambda t: signal(t) + fault(t)


def probes(names, seed=1, season=0.0, **faults):
    """Sensors in one place, each with its own offset, gain, noise and share of the seasons."""
    air, chance = room(seed), random.Random(seed)
    own = {
        name: (room(seed * 1000 + i, chance.gauss(0, 0.5), 0.3), chance.uniform(0.7, 1.3))
        for i, name in enumerate(names)
    }

    def at(t):
        shared, year = air(t), season * math.sin(2 * math.pi * t / (365 * DAY))
        return {
            name: shared + share * year + local(t) + (faults[name](t) if name in faults else 0)
            for name, (local, share) in own.items()
        }

    return at


def sheds(signal):
    return lambda t: {f"shed/{name}": {"humidity": x} for name, x in signal(t).items()}


@pytest.mark.parametrize(("scale", "offset"), [(1, 0), (1e-9, 0), (-50, 1e9)])
def test_a_creeping_level_is_one_notice_and_is_accepted_once_it_settles(scale, offset):
    signal = plus(room(), ramp(40, 20, 9))
    run = Run().play(130 * DAY, HOUR, lambda t: offset + scale * signal(t))
    assert story(run) == [("level", "x", "raised"), ("level", "x", "accepted")]
    raised = run.found(kind="level")[0]
    assert raised["severity"] == "info"
    assert raised["at"] < 60 * DAY
    assert raised["evidence"]["usual"] == pytest.approx(offset + scale * 20, abs=abs(scale))


def test_a_level_that_keeps_creeping_is_not_learned_and_clears_when_mended():
    run = Run().play(130 * DAY, HOUR, plus(room(), ramp(30, 90, 36, mended=110)))
    assert story(run) == [("level", "x", "raised"), ("level", "x", "recovered")]
    assert run.found(kind="level", state="cleared")[0]["at"] > 110 * DAY


@pytest.mark.parametrize("every", [HOUR, 3 * HOUR])
@pytest.mark.parametrize("kind", ["level", "spread", "calibration", "relation"])
def test_a_drift_clears_within_days_of_being_mended(kind, every):
    swing, fault = room(mean=0), ramp(30, 10, 8, mended=50)
    signal = {
        "level": plus(room(), fault),
        "spread": lambda t: 20 + (1 + fault(t) / 2) * swing(t),
        "calibration": probes(PROBES, a=fault),
        "relation": probes("ab", a=fault),
    }[kind]
    last = Run().play(56 * DAY, every, signal).found(kind=kind)[-1]
    assert (last["state"], last["evidence"]["cause"]) == ("cleared", "recovered")
    assert 50 * DAY < last["at"] < 55.5 * DAY


def test_steps_constants_and_one_quantum_are_not_drift():
    signal, chance = room(), random.Random(1)

    def device(t):
        coarse = round(20.2 + ramp(30, 20, 0.7)(t) + chance.gauss(0, 0.08))
        return {"step": signal(t) + 9 * (t > 35.5 * DAY), "constant": 5, "zero": 0, "coarse": coarse}

    assert story(Run().play(80 * DAY, HOUR, device)) == []


def test_a_value_counts_for_as_long_as_it_stood():
    history = History()
    history.add(10.0, 0.0)
    history.add(50.0, 18 * HOUR)
    for _ in range(360):
        history.add(50.0, 60.0)
    history.end_day(1)
    assert history.means[0] == pytest.approx(20)
    assert history.deviation(0) == pytest.approx(math.sqrt(300))


@pytest.mark.parametrize(("factor", "cause"), [(5, "spread-wider"), (0.15, "spread-narrower")])
def test_a_changed_daily_swing_is_spread(factor, cause):
    swing, change = room(mean=0), ramp(30, 5, factor - 1, mended=55)
    run = Run().play(65 * DAY, HOUR, lambda t: 20 + (1 + change(t)) * swing(t))
    assert story(run) == [("spread", "x", "raised"), ("spread", "x", "recovered")]
    assert run.found(kind="spread")[0]["evidence"]["cause"] == cause


@pytest.mark.parametrize("seed", range(3))
def test_calibration_names_the_probe_that_moved_until_it_is_mended(seed):
    name = PROBES[seed]
    run = Run().play(
        130 * DAY, HOUR, probes(PROBES, seed, **{name: ramp(40, 40, 12 * (-1) ** seed, mended=90)})
    )
    assert story(run) == [("calibration", name, "raised"), ("calibration", name, "recovered")]
    raised, *_, cleared = run.found(kind="calibration")
    assert raised["severity"] == "warning"
    assert sorted(raised["evidence"]["peers"]) == sorted(set(PROBES) - {name})
    assert raised["at"] < 60 * DAY < 90 * DAY < cleared["at"]


def test_an_offset_stays_open_until_it_is_accepted_and_further_drift_is_then_reported():
    first, second = ramp(70, 20, 6), ramp(215, 10, 6)
    signal = probes(PROBES, b=lambda t: first(t) + second(t))
    run = Run().play(200 * DAY, 2 * HOUR, signal)
    assert set(story(run)) == {("calibration", "b", "raised")}
    assert run.command("accept", target="dev/b")["accepted"]
    run.events.clear()
    run.play(35 * DAY, 2 * HOUR, signal)
    assert 215 * DAY < run.found(kind="calibration", state="raised")[0]["at"] < 230 * DAY


def test_of_two_channels_neither_is_blamed():
    run = Run().play(70 * DAY, HOUR, probes("ab", b=ramp(40, 20, 3.5)))
    assert [kind for kind, _, _ in story(run)] == ["relation"]


def test_peers_on_other_devices_count_only_when_declared():
    for config, kind in ((PEERS, "calibration"), ("", "level")):
        run = Run(config).play(62 * DAY, HOUR, sheds(probes(PROBES, c=ramp(40, 20, 9))))
        assert story(run) == [(kind, "humidity", "raised")]
        assert run.found(kind=kind)[0]["device"] == "shed/c"


def test_several_drifters_in_a_large_group_are_each_named():
    names = [f"n{i}" for i in range(24)]
    faults = {"n3": ramp(25, 15, 6), "n4": ramp(25, 15, 6), "n20": ramp(25, 15, -6)}
    run = Run(PEERS).play(45 * DAY, 3 * HOUR, sheds(probes(names, **faults)))
    assert sorted({e["device"] for e in run.found(kind="calibration")}) == sorted(f"shed/{n}" for n in faults)


def test_two_probes_that_drift_together_do_not_put_the_blame_on_the_healthy_majority():
    damp = ramp(30, 10, 8)
    run = Run(PEERS).play(45 * DAY, 3 * HOUR, sheds(probes("abcdefgh", g=damp, h=damp)))
    assert {e["device"] for e in run.found(kind="calibration")} == {"shed/g", "shed/h"}


@pytest.mark.parametrize("seed", range(2))
def test_drift_over_months_is_seen_and_seasons_are_not(seed):
    run = Run(PEERS).play(500 * DAY, 3 * HOUR, sheds(probes(PROBES, seed, season=8)))
    assert run.found(kind="calibration") == run.found(kind="relation") == []
    run = Run(PEERS).play(250 * DAY, 3 * HOUR, sheds(probes(PROBES, seed, season=2, a=ramp(60, 300, 10))))
    assert {(e["device"], e["state"]) for e in run.found(kind="calibration")} == {("shed/a", "raised")}


@pytest.mark.parametrize(
    ("setting", "kinds"),
    [('disable = ["calibration"]', ["level"]), ('disable = ["calibration", "level"]', [])],
)
def test_disabled_kinds_stay_quiet(setting, kinds):
    run = Run(f'[[channel]]\nmatch = "*/b"\n{setting}').play(
        62 * DAY, HOUR, probes(PROBES, b=ramp(40, 20, 9))
    )
    assert [kind for kind, _, _ in story(run)] == kinds


def test_a_lower_sensitivity_needs_a_larger_drift():
    for sensitivity, count in (("normal", 1), ("lowest", 0)):
        run = Run(f'[[channel]]\nmatch = "*"\nsensitivity = "{sensitivity}"')
        assert len(story(run.play(62 * DAY, HOUR, probes(PROBES, b=ramp(40, 10, 3))))) == count


def drifting_shed():
    signal = sheds(probes(PROBES, c=ramp(30, 15, 6, mended=52)))
    run = Run(PEERS).play(50 * DAY, HOUR, signal)
    assert story(run) == [("calibration", "humidity", "raised")]
    return run, signal


def test_an_incident_outlives_a_checkpoint_in_the_same_memory():
    run, signal = drifting_shed()
    for name in list(run.pipeline.devices):
        restored = run.restore(name)
        assert size_of(restored.channels["humidity"]) < 1.03 * size_of(Channel(Rules(), 0.0))
    assert story(run.play(10 * DAY, HOUR, signal))[1:] == [("calibration", "humidity", "recovered")]


def test_an_incident_closes_when_its_group_is_no_longer_declared():
    run, signal = drifting_shed()
    run.pipeline.configure(settings_from(""))
    assert story(run.play(2 * DAY, HOUR, signal))[1] == ("calibration", "humidity", "unwatched")


def test_an_incident_stays_while_its_witnesses_are_silent_and_closes_when_they_are_forgotten():
    run, _ = drifting_shed()
    alone = sheds(probes("c", c=ramp(30, 15, 6)))
    assert len(story(run.play(35 * DAY, HOUR, alone))) == 1
    for name in "ab":
        run.command("forget", target=f"shed/{name}")
    assert story(run.play(2 * DAY, HOUR, alone))[1] == ("calibration", "humidity", "unwatched")


def pump(clogged=(0, 0), seed=1):
    """It runs for a few hours at a time, at a speed that follows demand, and rests between."""
    chance, demand = random.Random(seed), room(seed, 0.7, 0.2, 0.03)

    def at(t):
        speed = demand(t) * (t % (7 * HOUR) < 4 * HOUR)
        flow = 90 * speed * (0.6 if clogged[0] * DAY <= t < clogged[1] * DAY else 1)
        return {
            "current": 0.2 + 6 * speed + chance.gauss(0, 0.05),
            "air": chance.gauss(20, 1),
            "flow": flow + chance.gauss(0, 1),
        }

    return at


@pytest.mark.parametrize(("every", "hours"), [(60, 5), (600, 5), (HOUR, 14)])
def test_a_clogged_pump_is_one_relation_notice_within_hours(every, hours):
    run = Run().play(9 * DAY, every, pump(clogged=(5, 7)))
    assert story(run) == [("relation", None, "raised"), ("relation", None, "recovered")]
    raised, cleared = run.found(kind="relation")
    assert 5 * DAY < raised["at"] < 5 * DAY + hours * HOUR < 7 * DAY < cleared["at"]
    assert (raised["evidence"]["channel"], raised["evidence"]["partner"]) == ("flow", "current")


def test_a_new_relation_is_accepted_in_the_end():
    run = Run().play(20 * DAY, 600, pump(clogged=(5, 99)))
    assert story(run) == [("relation", None, "raised"), ("relation", None, "accepted")]


def test_a_healthy_pump_and_a_disabled_relation_are_quiet():
    assert story(Run().play(20 * DAY, 600, pump())) == []
    run = Run('[[channel]]\nmatch = "*/current"\ndisable = ["relation"]')
    assert story(run.play(8 * DAY, 600, pump(clogged=(5, 7)))) == []


@pytest.mark.parametrize("scale", [5e-324, 1e-160, 1e150, 1e306])
def test_extreme_scales_and_gaps_break_nothing(scale):
    signal, chance = probes(PROBES, b=ramp(25, 20, 9)), random.Random(1)

    def patchy(t):
        values = {name: scale * x for name, x in signal(t).items() if chance.random() < 0.8}
        return values if t // DAY % 11 else None

    run = Run().play(60 * DAY, 2 * HOUR, patchy)
    assert run.found(kind="capacity") == []
    assert {e["channel"] for e in run.found(kind="calibration")} <= {"b"}
