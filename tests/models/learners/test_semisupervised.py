"""What sets each semi-supervised method apart."""

import random

import numpy as np
import pytest
from streams import KIB, accuracy, blobs, classifier, run, step

from models.chance import Chance
from models.learners.clustering import k_means
from models.learners.semisupervised.impurity import pure_k_means
from models.learners.semisupervised.tri_training import ADDED, ERROR, QUOTA, start_round
from models.size import size_of

FIVE = ["self-training", "co-training", "tri-training", "clustering-training", "mcik"]


def sparse(stream, every):
    return [(values, None if index % every else label) for index, (values, label) in enumerate(stream)]


def shares(model, **values):
    model.read(values)
    model.predict()
    return list(model.shares)


def taught(method, **settings):
    """Class a lies about 0 and class b about 10, in both features."""
    model, chance = classifier(method, base="naive-bayes", **settings), random.Random(1)
    for label, centre in [("a", 0), ("b", 10)] * 10:
        step(model, {"x": chance.gauss(centre, 1), "y": chance.gauss(centre, 1)}, label)
    return model


@pytest.mark.parametrize("method", ["self-training", "clustering-training"])
def test_with_every_label_it_is_its_base(method):
    rows = list(blobs(700, spread=3))
    assert run(classifier(method), rows) == run(classifier("vfdt", leaves="naive-bayes"), rows)


@pytest.mark.parametrize("method", FIVE)
def test_it_learns_from_one_label_in_twenty_within_its_budget(method):
    model = classifier(method, 64 * KIB)
    run(model, sparse(blobs(2000, features=8), 20))  # co-training needs each half to suffice alone
    assert size_of(model) <= 64 * KIB
    assert accuracy(model, blobs(100, features=8, seed=2)) > 0.85


def test_self_training_takes_confident_rows_only_and_five_for_each_label():
    model = taught("self-training", confidence=0.99)
    step(model, {}, None)
    assert model.learner.credit == 100
    run(model, [({"x": 1.0, "y": 1.0}, None)] * 100)
    spent = shares(model, x=3.0)
    assert spent != shares(taught("self-training"), x=3.0)
    step(model, {"x": 1.0, "y": 1.0}, None)
    assert shares(model, x=3.0) == spent


@pytest.mark.parametrize(("neighbour", "accepted"), [("a", 18), ("b", 0)])
def test_clustering_training_refuses_a_confident_prediction_that_its_cluster_denies(neighbour, accepted):
    chunk = [({"x": -1.0}, neighbour), ({"x": 10.0}, "b"), *[({"x": 0.0}, None)] * 18]
    clustering, alone = taught("clustering-training", chunk=20), taught("self-training", confidence=0.8)
    run(clustering, [*chunk, *[({}, None)] * 20])
    run(alone, chunk)
    assert 110 - clustering.learner.credit == accepted
    assert 110 - alone.learner.credit == 18


def test_co_training_teaches_one_view_what_only_the_other_knows():
    model = taught("co-training")
    assert shares(model, y=6.5)[0] < 0.5
    chance = random.Random(2)
    run(
        model,
        [({"x": 0.0, "y": chance.gauss(centre, 0.3)}, None) for centre in np.linspace(3, 7, 90).tolist()],
    )
    assert shares(model, y=6.5)[0] > 0.5


def test_tri_training_teaches_the_odd_one_out_while_error_times_rows_falls():
    model = taught("tri-training")
    learner = model.learner
    odd = learner.members[0]
    model.read({"x": 0.0, "y": 0.0})
    odd.learn(model.row, 1, 1000.0)
    assert odd.ask(model.row) == 1
    assert learner.accept(model.row) == [0, -1, -1]
    for wrong, quota in [(1, 26), (5, 0)]:
        odd.notes[ERROR], odd.notes[ADDED] = 0.2, 10.0
        odd.age, odd.wrong = 19, float(wrong)
        start_round(odd)
        assert odd.notes[QUOTA] == quota
    assert learner.accept(model.row) == [-1, -1, -1]


def test_mcik_moves_its_centres_with_the_unlabelled_rows():
    models = [classifier("mcik", chunk=400, unlabelled=unlabelled) for unlabelled in (True, False)]
    for model in models:
        run(model, sparse(blobs(400), 20))
    with_them, without = (model.learner.members()[0] for model in models)
    assert with_them[:, -1].sum() > without[:, -1].sum() == 20
    assert not np.isin(with_them[with_them[:, -1] > 1, 0], without[:, 0]).any()


def test_mcik_clusters_are_purer_than_plain_k_means():
    points, labels = np.linspace(0, 1, 100)[:, None], (np.arange(100) >= 30).astype(int)
    pure, plain = pure_k_means(points, labels, 2, 2, Chance(1)), k_means(points, 2, Chance(1))
    assert abs(min(pure.counts) - 30) < 5 < abs(min(plain.counts) - 30)


def test_mcik_gives_a_new_class_to_its_older_members():
    model = classifier("mcik", chunk=100, clusters=6)
    run(model, [*blobs(300, classes=2), *blobs(100, classes=3)])
    assert model.learner.members()[:, :, -2].any(axis=1).tolist() == [True] * 4
