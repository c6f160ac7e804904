"""The evolving fuzzy classifiers, and the event that a learner raises for a novel class."""

import random

import numpy as np
import pytest
from comparing import as_csv, compare
from streams import accuracy, classifier, run, step
from taught import Pump, learner

from models import codec

PLACES = {"a": (0, 0), "b": (10, 0), "c": (5, 12)}
METHODS = ["fuzzy-pairs", "fuzzy-modes"]


def clouds(names, rows, seed=1):
    chance = random.Random(seed)
    for name in chance.choices(names, k=rows):
        yield {axis: chance.gauss(at, 0.5) for axis, at in zip("xy", PLACES[name], strict=True)}, name


def unlabelled(stream):
    return [(values, None) for values, _ in stream]


def test_a_new_class_opens_its_own_pairs_and_leaves_the_older_pair_unchanged():
    model = classifier("fuzzy-pairs", chunk=20)
    run(model, clouds("ab", 400))
    before = model.learner.boundary.bases().copy()
    run(model, clouds("c", 20))
    after = model.learner.boundary.bases()
    assert np.array_equal(after[: len(before)], before)
    assert len(after) == len(before) + 3
    assert accuracy(model, clouds("abc", 19, seed=2)) == 1


def test_a_spike_makes_no_mode_and_a_lasting_shift_asks_once_for_a_name():
    model = classifier("fuzzy-modes")
    run(model, clouds("ab", 400))
    run(model, [({"x": 90.0, "y": 90.0}, "a"), *clouds("ab", 99), ({"x": -90.0, "y": 90.0}, None)])
    run(model, unlabelled(clouds("ab", 1000, seed=2)))
    assert (model.learner.boundary.table.count, model.learner.novel_groups()) == (2, 0)
    run(model, unlabelled(clouds("c", 300)))
    assert model.learner.novel_groups() == 1
    step(model, {"x": 5.0, "y": 12.0}, "c")
    run(model, unlabelled(clouds("ab", 300, seed=3)))
    assert run(model, unlabelled(clouds("c", 200, seed=4))).count("c") > 150  # only within its spheres
    run(model, [*clouds("c", 100, seed=5), *unlabelled(clouds("ab", 300, seed=6))])
    assert run(model, unlabelled(clouds("c", 200, seed=7))).count("c") == 200
    assert model.learner.novel_groups() == 1


def test_a_mode_is_bounded_by_how_its_features_move_together():
    chance, model = random.Random(1), classifier("fuzzy-modes")
    run(model, [({"x": (x := chance.gauss(0, 1)), "y": x + chance.gauss(0, 0.05)}, "a") for _ in range(600)])
    points = model.learner.space.points(np.array([[1.0, 1.0], [1.0, -1.0]]))
    assert model.learner.boundary.covers(points).tolist() == [True, False]


@pytest.mark.parametrize("method", METHODS)
def test_compare_credits_a_method_that_notices_a_held_class(method):
    words = ("--hold-back", "c", "--hold-for", 600, "--label-delay", 400)
    results = compare(as_csv(clouds("abc", 3000)), *words, methods=f"naive-bayes,{method}")
    assert next(iter(results)) == method
    assert results[method]["mnew"] < 0.6 < results["naive-bayes"]["mnew"]
    assert results[method]["fnew"] < 0.02


@pytest.mark.parametrize("method", METHODS)
def test_a_novel_class_raises_one_mode_event_and_none_after_a_restore(method):
    pump = Pump(learner(method=method, label="state"))
    for state in ["idle", "running"] * 30:
        pump.work(state, 5, label=state)
    pump.work("running", 200)
    assert pump.found(kind="mode") == []
    pump.work("cavitating", 150)
    (event,) = pump.found(kind="mode")
    assert (event["evidence"]["cause"], event["device"]) == ("novel-class", "pump")
    assert "driftd label" in event["message"]
    restarted = Pump(learner(method=method, label="state"))
    saved = codec.load(codec.dump(pump.binding.learned))
    assert restarted.pipeline.learners.adopt(pump.binding.settings.saved_as, saved)
    restarted.work("cavitating", 100)
    assert restarted.found(kind="mode") == []
