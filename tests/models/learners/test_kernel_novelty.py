"""What sets the two kernel methods apart."""

import math
import random

import numpy as np
import pytest
from streams import KIB, MIB, accuracy, blobs, classifier, run, step

from models.chance import Chance
from models.learners.novelty.svsclass import LABEL, SvsClass
from models.size import size_of


def ring(rows, seed=1):
    chance = random.Random(seed)
    for _ in range(rows):
        angle, radius = chance.uniform(0, math.tau), chance.gauss(5, 0.1)
        yield {"x": radius * math.cos(angle), "y": radius * math.sin(angle)}, "ring"


def cloud(rows, x, y, label, seed=1):
    chance = random.Random(seed)
    return [({"x": chance.gauss(x, 0.2), "y": chance.gauss(y, 0.2)}, label) for _ in range(rows)]


def unlabelled(rows):
    return [(values, None) for values, _ in rows]


def test_multi_kernel_finds_a_new_class_in_the_middle_of_a_ring():
    model = classifier("multi-kernel", 128 * KIB)
    run(model, [*ring(1000), *unlabelled(ring(500, seed=2))])
    assert model.learner.novel_groups() == 0
    run(model, cloud(100, 0, 0, None))
    assert model.learner.novel_groups() == 1
    model.read({"x": 0.0, "y": 0.0})
    assert model.learner.is_novel(model.row)


@pytest.mark.parametrize("method", ["multi-kernel", "svsclass"])
def test_a_class_that_returns_is_known_and_a_stranger_is_not(method):
    model = classifier(method, 128 * KIB, chunk=50)
    run(model, [*cloud(25, 0, 0, "idle"), *cloud(25, 4, 4, "load")] * 2 + cloud(2000, 4, 4, "load", seed=2))
    assert set(run(model, cloud(200, 0, 0, None, seed=3))) == {"idle"}
    assert model.learner.novel_groups() == 0
    run(model, cloud(200, 0, 4, None))
    assert model.learner.novel_groups() == 1
    run(model, cloud(100, 0, 4, "jam", seed=4))
    assert step(model, {"x": 0.0, "y": 4.0}, None) == "jam"
    assert not model.learner.is_novel(model.row)


def test_multi_kernel_stays_the_same_size_and_follows_classes_that_swap():
    model = classifier("multi-kernel", MIB, points=120)
    run(model, blobs(600, spread=0.5))
    early = size_of(model)
    run(model, blobs(1500, seed=2, spread=0.5, turn=1))
    assert size_of(model) == pytest.approx(early, rel=0.05)
    assert accuracy(model, blobs(200, seed=3, spread=0.5, turn=1)) > 0.9


def test_svsclass_spheres_grow_shrink_and_merge_under_one_kernel():
    chance, boundary = np.random.default_rng(1), SvsClass(4)
    boundary.fit(MIB, 2, 2)

    def teach(low, high, label=0):
        boundary.learn(chance.uniform([low, 0], [high, 1], (200, 2)), np.full(200, label), Chance(1))

    def first_class():
        return np.vstack([sphere for sphere in boundary.spheres() if sphere[0, LABEL] == 0])

    teach(0, 1)
    width, beyond = boundary.kernel_width, np.array([[1.6, 0.5]])
    assert not boundary.covers(beyond)[0]
    teach(1.5, 2.5)
    assert len(boundary.spheres()) == 2
    for _ in range(6):
        teach(0, 2.5)
    assert len(boundary.spheres()) == 1
    assert boundary.covers(beyond)[0]
    assert first_class()[:, -2].max() > 2
    teach(0, 1.2)
    boundary.learn(
        np.vstack([chance.uniform([0, 0], [1, 1], (100, 2)), chance.uniform([1.5, 0], [2.5, 1], (100, 2))]),
        np.repeat([0, 1], 100),
        Chance(1),
    )
    assert first_class()[:, -2].max() < 1.5
    assert boundary.kernel_width == width
