"""Whatever came before, in any order, a fault is told, told again when it changes, and cleared when over.

`walk.py` makes things happen, `world.py` knows what is truly wrong, and `referee.py` has the rules and their
deadlines. A failure prints the story that led to it.
"""

from collections import Counter

import pytest
from referee import DEADLINES
from simulated import DAY
from walk import Walk, warmed

SEEDS = (0, 1, 2, 4, 10, 11, 12, 21, 22, 24, 25, 26, 27, 34, 37)  # between them they make every demand


@pytest.fixture(scope="module")
def walk(tmp_path_factory):
    warm = tmp_path_factory.mktemp("warm")
    world = warmed(warm)
    return lambda seed, days: Walk(seed, world, warm, tmp_path_factory.mktemp("walk") / "state").run(
        days * DAY
    )


def test_the_rules_hold(walk):
    tested = sum((walk(seed, 4) for seed in SEEDS), Counter())
    # Or the walks have come to miss something, and pass for that reason.
    assert tested.keys() >= {*DEADLINES, "new", "different", "worse", "back", "clear", "outage"}


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(300))
def test_the_rules_hold_on_many_more_walks(walk, seed):
    walk(seed, 4)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(1000, 1030))
def test_the_rules_hold_for_a_fortnight(walk, seed):
    walk(seed, 14)


def test_a_step_just_outside_a_range_that_habit_has_widened_stays_open(walk):
    walk(1014, 14)
