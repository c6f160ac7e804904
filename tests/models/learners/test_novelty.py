"""What the novel-class methods share, and what sets each apart."""

import random

import numpy as np
import pytest
from streams import KIB, MIB, classifier, run, step

from models import codec
from models.chance import Chance
from models.learners.clustering import components, distances, k_means
from models.learners.novelty.mcm import gini
from models.size import size_of

FAMILY = ["ecsminer", "dxminer", "mcm", "clam", "loce"]
A, B, NEW, OTHER = (0, 0), (10, 10), (-10, 25), (30, -15)
KNOWN = {"a": A, "b": B}


def near(centre, chance):
    """The two features differ in scale a billionfold, and one has a large offset."""
    return {"x": 1e9 + 1e6 * chance.gauss(centre[0], 1), "y": 1e-3 * chance.gauss(centre[1], 1)}


def labelled(classes, rows, seed=1):
    chance = random.Random(seed)
    return [(near(classes[name], chance), name) for name in chance.choices(list(classes), k=rows)]


def unlabelled(centres, rows, seed=2):
    chance = random.Random(seed)
    return [(near(centres[index % len(centres)], chance), None) for index in range(rows)]


def taught(method, classes=KNOWN, memory=MIB):
    model = classifier(method, memory, chunk=200)
    run(model, labelled(classes, 800))
    return model


def novel_share(model, rows):
    verdicts = []
    for values, _ in rows:
        model.read(values)
        verdicts.append(model.learner.is_novel(model.row))
    return sum(verdicts) / len(verdicts)


@pytest.mark.parametrize("method", FAMILY)
def test_a_new_class_is_confirmed_once_and_is_novel_until_it_is_labelled(method):
    model = taught(method)
    assert set(run(model, unlabelled([A, NEW], 600))) <= {"a", "b"}
    run(model, labelled(KNOWN, 400, seed=3))  # chunks without it do not make it forgotten
    assert model.learner.novel_groups() == 1
    assert novel_share(model, unlabelled([NEW], 100, seed=4)) > 0.9
    assert novel_share(model, unlabelled([A, B], 100, seed=4)) == 0
    run(model, labelled({"new": NEW}, 3))
    assert novel_share(model, unlabelled([NEW], 100, seed=4)) == 0
    assert run(model, unlabelled([NEW], 100, seed=5)).count("new") > 90
    run(model, labelled(KNOWN | {"new": NEW}, 400))
    assert set(run(model, unlabelled([NEW], 200, seed=6))) == {"new"}
    assert (model.learner.novel_groups(), model.learner.groups.count) == (1, 0)


@pytest.mark.parametrize("method", FAMILY)
def test_known_classes_and_a_small_group_confirm_nothing(method):
    model = taught(method)
    run(model, unlabelled([A, B], 1500) + unlabelled([NEW], 12) + unlabelled([A, B], 600, seed=3))
    assert model.learner.novel_groups() == 0


@pytest.mark.parametrize("method", FAMILY)
def test_a_class_whose_labels_have_begun_to_come_is_not_novel(method):
    model = taught(method)
    run(model, labelled({"new": NEW}, 10) + unlabelled([NEW], 100))
    assert model.learner.novel_groups() == 0


@pytest.mark.parametrize("method", FAMILY)
def test_groups_and_candidates_stay_in_the_budget_and_survive_a_restore(method):
    model = taught(method, memory=12 * KIB)
    for place in range(1, 15):
        run(model, unlabelled([(-40 * place, 30)], 70, seed=place))
        assert size_of(model) <= 12 * KIB
    assert model.learner.novel_groups() >= 10
    restored, rows = codec.load(codec.dump(model)), unlabelled([OTHER], 80)
    assert run(model, rows) == run(restored, rows)
    assert codec.dump(model) == codec.dump(restored)


@pytest.mark.parametrize(("method", "groups"), [("ecsminer", 1), ("clam", 0), ("loce", 0)])
def test_only_a_pool_for_each_class_knows_one_that_returns(method, groups):
    model = taught(method, KNOWN | {"gone": NEW})
    run(model, labelled(KNOWN, 2000, seed=3))
    guesses = run(model, unlabelled([NEW], 100))
    assert model.learner.novel_groups() == groups
    assert guesses.count("gone") == (0 if groups else 100)


@pytest.mark.parametrize(("method", "groups"), [("ecsminer", 0), ("dxminer", 1), ("mcm", 1)])
@pytest.mark.parametrize(("numbers", "texts"), [({"leak": 3.0}, None), ({}, {"code": "E7"})])
def test_lossless_methods_see_a_class_that_differs_only_in_a_new_feature(method, groups, numbers, texts):
    model = taught(method)
    for values, _ in unlabelled([A], 100):
        step(model, values | numbers, None, texts)
    assert model.learner.novel_groups() == groups


@pytest.mark.parametrize(("method", "groups"), [("ecsminer", 1), ("mcm", 2), ("loce", 2)])
def test_mcm_and_loce_tell_apart_two_classes_that_appear_together(method, groups):
    model = taught(method)
    run(model, unlabelled([NEW, OTHER], 200))
    assert model.learner.novel_groups() == groups


def test_the_gini_coefficient_tells_noise_and_drift_from_novelty():
    found = [gini(scores) for scores in (np.full(9, 0.05), np.arange(0.05, 1, 0.1), np.ones(9))]
    assert found == pytest.approx([0.0, 0.3, 0.9])


@pytest.mark.parametrize(("method", "members"), [("clam", 6), ("loce", 2)])
def test_loce_drops_every_misleading_member_at_once(method, members):
    model = taught(method)
    run(model, labelled({"a": B, "b": A}, 200))
    assert len(model.learner.boundary.member_rows()) == members


@pytest.mark.parametrize("seed", range(5))
def test_clusters_sum_up_their_points(seed):
    draws = np.random.default_rng(seed)
    points = 1e6 + draws.normal(size=(90, 3)) + 100 * (np.arange(90) % 3)[:, None]
    clusters = k_means(points, 3, Chance(seed))
    assert list(clusters.counts) == [30, 30, 30]
    gaps = distances(points, clusters.centres)
    assert clusters.radii == pytest.approx([gaps[clusters.owners == n, n].max() for n in range(3)])
    assert [len(part) for part in components(distances(points, points) < 20)] == [30, 30, 30]
    assert len(k_means(np.ones((9, 2)), 3, Chance(seed)).counts) == 1
