"""What sets the default method apart: it finds whichever kind of structure a stream has."""

import math
import random
import subprocess
import sys

import pytest
from places import ROOT
from streams import KIB, accuracy, blobs, classifier, run, step

from models.learners.schema import Row
from models.size import size_of


def auto(memory=32 * KIB):
    return classifier("auto", memory)


def sparse_accuracy(model, stream, every):
    """Over the second half of a stream in which only some rows show their label."""
    stream = list(stream)
    guesses = run(model, [(row[0], None if i % every else row[1]) for i, row in enumerate(stream)])
    right = [guess == row[1] for guess, row in zip(guesses, stream, strict=True)][len(stream) // 2 :]
    return sum(right) / len(right)


def spell(label, centre, rows, seed=1):
    chance = random.Random(seed)
    return [({"a": chance.gauss(centre, 1), "b": chance.gauss(0, 1)}, label) for _ in range(rows)]


def test_it_follows_the_last_label_when_the_features_are_noise():
    stream = list(blobs(600, features=2, spread=1000, stay=0.95))
    assert accuracy(auto(), stream) > accuracy(classifier("no-change"), stream) - 0.03


def test_it_ignores_the_last_label_when_states_do_not_persist():
    ideal = sparse_accuracy(classifier("naive-bayes"), blobs(600), every=1)  # the clouds are Gaussian
    assert sparse_accuracy(auto(), blobs(600), every=1) > ideal - 0.03


def test_it_learns_a_boundary_that_is_not_a_line():
    chance = random.Random(1)
    points = [(chance.uniform(-1, 1), chance.uniform(-1, 1)) for _ in range(700)]
    assert sparse_accuracy(auto(), [({"x": x, "y": y}, str(x * y > 0)) for x, y in points], every=1) > 0.88


def test_it_learns_a_state_that_depends_on_movement_from_sparse_labels():
    chance, level, stream = random.Random(1), 0.0, []
    for _ in range(1200):
        move = chance.gauss(0, 1)
        level += move
        stream.append(({"level": level}, "filling" if move > 0 else "draining"))
    assert sparse_accuracy(auto(), stream, every=5) > 0.8


def test_it_learns_from_text():
    chance = random.Random(1)
    words = [chance.randrange(12) for _ in range(400)]
    stream = [({}, str(word * 5 % 7 % 3), {"program": f"p{word}"}) for word in words]
    model = auto(64 * KIB)
    run(model, stream[:300])
    assert accuracy(model, stream[300:]) > 0.95


def test_it_recovers_soon_after_the_concept_changes():
    model = auto()
    run(model, [*blobs(600), *blobs(100, seed=2, turn=1)])
    assert accuracy(model, blobs(100, seed=3, turn=1)) > 0.85


def test_states_taught_in_long_spells_are_recognised_after_the_labels_stop():
    model = auto()
    run(model, [*spell("idle", 0, 300), *spell("running", 8, 300), *spell("blocked", 16, 600)])
    run(model, spell(None, 16, 60))
    for state, centre in [("idle", 0), ("running", 8), ("blocked", 16)]:
        assert run(model, spell(None, centre, 50, seed=2)).count(state) >= 45


def test_late_labels_teach_it_without_passing_for_the_present_state():
    model, waiting = auto(), []
    for values, label in blobs(500, spread=0.5, stay=0.9):
        step(model, values, None)
        row = Row(model.schema)
        row.x = model.row.x[:]
        row.changed()
        waiting.append((label, row))
        if len(waiting) > 30:
            label, row = waiting.pop(0)
            model.learn(model.class_number(label), row)
    stream = list(blobs(200, seed=2, spread=0.5))
    assert sum(step(model, values, None) == label for values, label in stream) > 0.9 * len(stream)


def test_one_wild_reading_does_not_blind_it():
    model = auto()
    run(model, [*blobs(200), (dict.fromkeys(["f0", "f1", "f2", "f3"], 1e25), None)])
    assert accuracy(model, blobs(150, seed=2)) > 0.9


def test_it_cannot_predict_coin_flips():
    chance = random.Random(1)
    stream = [({"a": chance.random()}, str(chance.randrange(2))) for _ in range(600)]
    assert accuracy(auto(), stream) == pytest.approx(0.5, abs=0.07)


@pytest.mark.parametrize(("features", "classes"), [(300, 3), (3, 60), (100, 16)])
def test_wide_streams_and_many_classes_fit_the_default_budget(features, classes):
    model = auto(256 * KIB)
    run(model, blobs(3 * classes + 20, features, classes, spread=0.1))
    assert model.wanted == 0
    assert size_of(model) <= 256 * KIB
    assert math.isclose(sum(model.shares), 1)


def test_it_does_not_import_numpy():
    script = "from streams import *; run(classifier('auto'), blobs(9)); print(*sys.modules)"
    support = ROOT / "tests/support"
    paths = f"import sys; sys.path[:0] = {[str(support), str(ROOT)]!r}; "
    done = subprocess.run([sys.executable, "-c", paths + script], capture_output=True, text=True, check=True)
    assert "numpy" not in done.stdout.split()
