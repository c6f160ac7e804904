"""What every method in the catalogue promises."""

import gc
import math
import random
import tracemalloc

import pytest
from streams import KIB, MIB, accuracy, blobs, classifier, run, step

from agent.base.version import build
from models import codec
from models.learners.catalogue import METHODS, find, resolve
from models.learners.classifier import TooSmallError
from models.size import size_of

pytestmark = pytest.mark.parametrize("method", METHODS)


def smallest_memory(method):
    with pytest.raises(TooSmallError) as refusal:
        classifier(method, 100)
    return refusal.value.needed


def hostile(rows, seed):
    """Noise, with features and classes that keep appearing, and every kind of bad value."""
    chance = random.Random(seed)
    odd = [math.nan, math.inf, -math.inf, 1e308, -1e29, 1e29, 5e-324, 0.0]
    for index in range(rows):
        names = [f"f{i}" for i in range(2 + index // 100) if chance.random() < 0.9]
        values = {
            name: chance.choice(odd) if chance.random() < 0.05 else chance.gauss(0, 1) for name in names
        }
        label = f"class {chance.randrange(2 + index // 80)}" if chance.random() < 0.9 else None
        texts = (
            {"word": f"w{chance.randrange(50)}", "f0": "not a number"} if index > 300 and index % 3 else None
        )
        yield (values | {"flat": 1.0} if index % 97 else {}), label, texts


def test_it_beats_guessing(method):
    model = classifier(method, 256 * KIB)
    run(model, blobs(1500, stay=0.7))
    assert accuracy(model, blobs(300, seed=2, stay=0.7)) > 0.65


def test_it_predicts_at_any_time_and_its_shares_are_probabilities(method):
    model = classifier(method, 256 * KIB)
    assert step(model, {"a": 1.0}, None) is None
    assert step(model, {}, "first") is None
    for values, label, texts in hostile(1200, seed=1):
        model.read(values, texts)
        guess = model.predict()
        assert guess >= 0  # once it has seen a label, it always has an answer
        assert min(model.shares) >= 0
        assert sum(model.shares) == pytest.approx(1)
        if label:
            model.learn(model.class_number(label))


@pytest.mark.parametrize("room", [0, 6 * KIB, 64 * KIB])
def test_it_stays_within_its_budget_whatever_the_stream(method, room):
    memory = smallest_memory(method) + room
    model = classifier(method, memory)
    for index, row in enumerate([*blobs(700, features=2), *hostile(1000, seed=room)]):
        step(model, *row)
        assert index % 23 or size_of(model) <= memory


def test_it_works_in_128_kib_on_30_features_and_10_classes_and_reports_its_size_truly(method):
    rows = list(blobs(1300, features=30, classes=10, stay=0.7))
    # Tracing slows uncompiled code tenfold, so there it starts late, from a restored model.
    untraced, model = 20 if build() == "compiled" else 1170, classifier(method, 128 * KIB)
    run(model, rows[:untraced])
    saved = codec.dump(model)
    run(codec.load(saved), rows[untraced:1200])  # so that imports, some of them late, are not counted
    gc.collect()
    tracemalloc.start()
    model = codec.load(saved)
    run(model, rows[untraced:1200])
    reported = size_of(model)
    gc.collect()
    traced = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert (model.schema.features, model.schema.classes) == (30, 10)
    assert reported <= 128 * KIB
    assert reported == pytest.approx(traced, rel=0.15, abs=3 * KIB)
    assert accuracy(model, rows[1200:]) > 0.5


def test_it_keeps_predicting_in_a_smaller_budget(method):
    model = classifier(method, MIB)
    run(model, blobs(1100, stay=0.7))
    model.resize(64 * KIB)
    assert size_of(model) <= 64 * KIB
    assert accuracy(model, blobs(200, seed=2, stay=0.7)) > 0.6


def test_it_is_reproducible_and_continues_identically_after_a_restore(method):
    before, after = list(blobs(700, spread=3)), [*blobs(500, spread=3, turn=1), *hostile(150, seed=2)]
    original, twin = classifier(method, 128 * KIB), classifier(method, 128 * KIB)
    assert run(original, before) == run(twin, before)
    restored = codec.load(codec.dump(twin))
    assert run(original, after) == run(restored, after)
    assert codec.dump(original) == codec.dump(restored)


def test_predicting_changes_nothing(method):
    asked, left_alone = classifier(method, 128 * KIB), classifier(method, 128 * KIB)
    for values, label in blobs(600, spread=3):
        asked.read({"f0": 9.0, "f1": 9.0, "f2": 9.0, "f3": 9.0})
        asked.predict()
        assert step(asked, values, label) == step(left_alone, values, label)


def test_its_settings_are_checked(method):
    with pytest.raises(ValueError, match="has no setting 'nonsense'"):
        resolve(method, {"nonsense": 1})
    for option in find(method).options:
        assert option.help
        with pytest.raises(ValueError, match=option.name):
            resolve(method, {option.name: [1]})
