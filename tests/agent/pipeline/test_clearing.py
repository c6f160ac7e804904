"""An alert clears soon after its fault has ended, and not at the first good reading."""

import random

import pytest
from sensors import MINUTE, table
from simulated import DAY, HOUR, Run, room

LIMITS = table("*/x", "limits = [0, 30]")
FAST, SLOW = 2 * MINUTE, HOUR
FAULTS = {
    "limit": lambda x, hours, chance: x + 15,
    "invalid": lambda x, hours, chance: -127,
    "silent": lambda x, hours, chance: None,
    "stuck": lambda x, hours, chance: 20.0,
    "shift": lambda x, hours, chance: x + 15,
    "extreme": lambda x, hours, chance: x + 1.5 * hours,
    "noisy": lambda x, hours, chance: x + chance.gauss(0, 1.5),
}


def minutes_to_clear(kind, every, onset, lasts, is_on=lambda seconds: True):
    """From the first good reading after the fault's last spell."""
    healthy, chance, run = room(), random.Random(1), Run(LIMITS if kind == "limit" else "")
    ended = None

    def signal(t):
        nonlocal ended
        x = healthy(t)
        if onset <= t < onset + lasts and is_on(t - onset):
            x, ended = FAULTS[kind](x, (t - onset) / HOUR, chance), t + every
        return {"on": 1} | ({} if x is None else {"x": x})

    run.play(onset + lasts, every, signal)
    while run.pipeline.incidents.open and run.now < ended + 3 * DAY:
        run.play(HOUR, every, signal)
    *_, last = run.found(kind=kind, severity="warning")
    assert (last["state"], last["evidence"]["cause"]) in [("cleared", "recovered"), ("cleared", "reporting")]
    return (last["at"] - ended) / MINUTE


@pytest.mark.parametrize(
    ("kind", "every", "days_learned", "hours", "soonest", "latest"),
    [
        ("limit", FAST, 0, 2, 4, 4),
        ("limit", SLOW, 0, 6, 10, 10),
        ("invalid", FAST, 0, 2, 18, 18),
        ("invalid", SLOW, 0, 6, 180, 180),
        ("silent", FAST, 1, 6, 0, 0),
        ("silent", SLOW, 4, 24, 0, 0),
        ("stuck", FAST, 2, 12, 2, 60),
        ("stuck", SLOW, 14, 96, 60, 25 * 60),
        ("shift", FAST, 2, 12, 2, 90),
        ("shift", SLOW, 14, 48, 60, 240),
        ("extreme", 5 * MINUTE, 8, 16, 5, 240),
        ("extreme", SLOW, 14, 48, 60, 240),
        ("noisy", FAST, 2, 12, 2, 120),
        ("noisy", SLOW, 14, 48, 60, 48 * 60),
    ],
)
def test_minutes_from_repair_to_clear(kind, every, days_learned, hours, soonest, latest):
    assert soonest <= minutes_to_clear(kind, every, days_learned * DAY + 12 * every, hours * HOUR) <= latest


@pytest.mark.parametrize(
    ("kind", "every", "period", "latest"),
    [
        ("limit", FAST, 30 * MINUTE, 65),
        ("invalid", FAST, 40 * MINUTE, 80),
        ("limit", SLOW, 3 * HOUR, 5 * 60),  # a second reading inside, then the wait of four hours
    ],
)
def test_minutes_to_clear_after_flapping(kind, every, period, latest):
    assert (
        60 <= minutes_to_clear(kind, every, 12 * every, 12 * period, lambda t: t % period < every) <= latest
    )


def test_a_value_that_hovers_at_its_limit_is_one_alert_and_is_never_called_recovered():
    run = Run(LIMITS).play(2 * HOUR, MINUTE, lambda t: 29.9 if t // MINUTE % 3 else 30.1)
    assert run.story() == [("raised", "limit")]


def test_the_alert_of_a_source_that_was_removed_while_driftd_was_off_clears_at_the_start(start):
    station = start('[[source]]\ntype = "serial"\nname = "bench"\nport = "/dev/ttyUSB0"')
    station.link("bench", "unplugged")
    station.wait(HOUR)
    station.restart(config="")
    assert [event["evidence"]["cause"] for event in station.found(kind="link")] == ["link-down", "unwatched"]


def test_a_source_that_is_back_clears_at_once(start):
    station = start()
    station.link("mqtt", "refused")
    station.wait(HOUR)
    station.link("mqtt", "")
    station.wait(MINUTE)
    assert [(e["state"], round(e["at"])) for e in station.events] == [("raised", 15), ("cleared", HOUR)]
