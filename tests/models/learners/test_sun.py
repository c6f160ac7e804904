"""What sets SUN and CDRDT apart from the other trees."""

import random

import pytest
from streams import accuracy, blobs, classifier, run

from models.learners.semisupervised.cdrdt import error_case
from models.learners.semisupervised.concepts import ABRUPT, PLAUSIBLE, POTENTIAL, drift_case


def thinned(stream, share=0.5):
    chance = random.Random(3)
    return [(values, label if chance.random() < share else None) for values, label in stream]


def test_sun_sorts_a_distance_by_the_two_radii():
    assert [drift_case(distance, 1.0, 2.0) for distance in (1.5, 2.5, 3.5)] == [POTENTIAL, PLAUSIBLE, ABRUPT]
    assert drift_case(0.0, 0.0, 0.0) == POTENTIAL


@pytest.mark.parametrize("kind", ["numbers", "text"])
def test_sun_learns_unlabelled_rows_as_the_class_of_their_cluster(kind):
    model, chance = classifier("sun", depth=0), random.Random(1)
    for index in range(400):
        side = int(index % 4 == 0)
        values = {"x": chance.gauss(20 * side, 1)} if kind == "numbers" else {}
        texts = {"a": f"w{side}", "b": f"v{side}", "c": chance.choice("xxxxy")} if kind == "text" else None
        run(model, [(values, f"c{side}" if index % 5 == 0 else None, texts)])
    assert list(model.learner.root.counts) == [100, 300]


@pytest.mark.parametrize(("shift", "learned"), [(0.0, 400), (1.2, 300), (5.0, 200)])
def test_sun_merges_a_like_period_labels_nothing_in_noise_and_starts_again_after_drift(shift, learned):
    model = classifier("sun")
    for centre in (0.0, shift):  # the radius is 0.4 of the range
        rows = [{"x": centre + (-1, 1, -1, 1, 0)[i % 5]} for i in range(200)]
        run(model, [(values, "a" if i < 100 else None) for i, values in enumerate(rows)])
    assert list(model.learner.root.counts) == [learned]


def test_sun_does_not_depend_on_units():
    rows = thinned(blobs(800, spread=2))
    scaled = [(values | {"f0": 1024 * values["f0"]}, label) for values, label in rows]
    assert run(classifier("sun"), rows) == run(classifier("sun"), scaled)


def test_sun_keeps_its_tree_while_the_concept_holds_and_collapses_it_when_labels_swap():
    sun, vfdt = (classifier(method, grace=50, tie=0.5, depth=1) for method in ("sun", "vfdt"))
    for model in (sun, vfdt):
        run(model, thinned(blobs(1200, classes=2)))
    leaves = sun.learner.root.children
    assert sum(sum(leaf.counts) for leaf in leaves) > 1000
    for model in (sun, vfdt):
        run(model, thinned(blobs(200, classes=2, seed=2, turn=1)))
    assert not sun.learner.root.children
    after = list(blobs(100, classes=2, seed=3, turn=1))
    assert accuracy(sun, after) > 0.9 > 0.5 > accuracy(vfdt, after)


def test_cdrdt_splits_without_regard_to_the_labels():
    rows = list(blobs(250))
    labels = random.Random(1).sample([label for _, label in rows], len(rows))
    tests = []
    for stream in (rows, [(values, label) for (values, _), label in zip(rows, labels, strict=True)]):
        model = classifier("cdrdt")
        run(model, stream)
        tests.append([(m.learner.root.feature, m.learner.root.threshold) for m in model.learner.members])
    assert tests[0] == tests[1]
    assert len(set(tests[0])) == 10


def test_cdrdt_sorts_a_rise_in_error_by_two_bounds():
    cases = [error_case(50.0, 500.0, wrong, 500.0) for wrong in (60.0, 100.0, 150.0)]
    assert cases == [POTENTIAL, PLAUSIBLE, ABRUPT]


@pytest.mark.parametrize(("wrong_every", "kept"), [(18, True), (1, False)])
def test_cdrdt_keeps_its_trees_through_noise_and_regrows_them_after_drift(wrong_every, kept):
    model = classifier("cdrdt", members=3, depth=1, period=200)
    run(model, blobs(200 + 400 + 800, spread=0.3))
    trees = list(model.learner.members)
    pairs = zip(blobs(1600, spread=0.3, seed=2), blobs(1600, spread=0.3, seed=2, turn=1), strict=True)
    run(model, [pair[index % wrong_every == 0] for index, pair in enumerate(pairs)])
    assert model.learner.period == 800  # halved in both cases
    assert [tree in model.learner.members for tree in trees] == [kept] * 3
