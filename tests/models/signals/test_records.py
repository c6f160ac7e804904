"""Changes that stay inside a channel's usual range, so that no single value is a record."""

import random

import pytest
from simulated import DAY, HOUR, Run

ONSET, EVERY = 8 * DAY, 600
each_seed = pytest.mark.parametrize("seed", [1, 3])


def first_event(healthy, changed):
    """The first since two days before the change, which must be a notice that follows it."""
    run = Run().play(ONSET, EVERY, healthy).play(6 * HOUR, EVERY, changed)
    events = [event for event in run.events if event["at"] > ONSET - 2 * DAY]
    assert events and events[0]["at"] >= ONSET and events[0]["severity"] == "info", events
    return events[0]


@each_seed
def test_a_pump_with_two_speeds_that_runs_at_a_third_between_them(seed):
    chance = random.Random(seed)
    event = first_event(lambda t: chance.gauss(chance.choice((10, 90)), 1), lambda t: chance.gauss(50, 1))
    assert (event["kind"], event["evidence"]["cause"]) == ("pattern", "unfamiliar")
    assert event["value"] == pytest.approx(50, abs=4)


@each_seed
def test_a_valve_that_starts_to_hunt_between_its_usual_ends(seed):
    chance = random.Random(seed)
    event = first_event(
        lambda t: chance.gauss(50, 0.5) + chance.uniform(-10, 10),
        lambda t: chance.gauss(50, 0.5) + 10 * (-1) ** (t // EVERY),
    )
    assert (event["kind"], event["evidence"]["cause"]) == ("pattern", "restless")
    assert event["value"] > event["expected"][1]


@each_seed
def test_a_load_that_stays_near_the_top_of_its_usual_range(seed):
    chance = random.Random(seed)
    event = first_event(lambda t: chance.uniform(40, 60), lambda t: chance.uniform(56, 60))
    assert (event["kind"], event["evidence"]["cause"]) == ("extreme", "record-level")
    assert event["expected"][1] < event["value"] < 60
