"""What sets each chunk ensemble apart."""

import random

import pytest
from streams import KIB, accuracy, blobs, classifier, run, step

from models import codec
from models.size import size_of


def same(these, those):
    return [id(member) for member in these] == [id(member) for member in those]


def test_sea_holds_a_candidate_back_for_a_chunk():
    model = classifier("sea", chunk=100)
    run(model, blobs(100))
    candidate = model.learner.waiting
    assert not model.learner.members
    run(model, blobs(100, seed=2))
    assert same(model.learner.members, [candidate])


def test_sea_rewards_being_right_only_where_the_vote_is_close():
    model = classifier("sea", chunk=100)
    run(model, blobs(200, classes=2, spread=0.1))
    run(model, blobs(50, classes=2, spread=0.1, seed=2))
    assert model.learner.members[0].score == 0  # right fifty times, but so was everyone

    model = classifier("sea", chunk=100, purge=False)
    run(model, blobs(100, classes=2, spread=0.1))
    run(model, blobs(200, classes=2, spread=0.1, turn=1))
    run(model, blobs(50, classes=2, spread=0.1, seed=2))
    assert [member.score for member in model.learner.members] == [50, -50]


@pytest.mark.parametrize("purge", [True, False])
def test_sea_recovers_within_two_chunks_unless_it_keeps_its_members_as_published(purge):
    model = classifier("sea", chunk=100, purge=purge)
    run(model, blobs(1000))
    assert len(model.learner.members) == 9
    run(model, blobs(200, turn=1))
    assert (accuracy(model, blobs(100, turn=1, seed=2)) > 0.8) == purge


@pytest.mark.parametrize("method", ["sea", "awe", "learn-nse", "learn-udnc", "bwe", "ae", "bole", "oaue"])
def test_many_weak_features_in_little_memory_are_learned_nearly_as_well_as_by_naive_bayes(method):
    rows = list(blobs(700, features=60, classes=4, spread=12))
    model, bayes = classifier(method, 60 * KIB), classifier("naive-bayes")
    run(model, rows[:500])
    run(bayes, rows[:500])
    assert accuracy(model, rows[500:]) > accuracy(bayes, rows[500:]) - 0.15
    assert not model.wanted


def test_learn_nse_silences_a_member_and_recalls_it_unchanged():
    model, weights = classifier("learn-nse", chunk=50, members=30), []
    run(model, blobs(60, spread=0.1))
    first = model.learner.members[0]
    learned = codec.dump(first.learner.attributes)
    for rows, turn in (100, 0), (300, 1), (300, 0):
        run(model, blobs(rows, spread=0.1, turn=turn, seed=2))
        weights.append(first.weight)
    assert weights[0] > weights[2] > 1 > weights[1] > 0  # its past still counts, either way
    assert codec.dump(first.learner.attributes) == learned


def test_learn_udnc_lets_a_few_members_that_know_a_new_class_outvote_the_rest():
    model = classifier("learn-udnc", chunk=100, team=3)
    run(model, blobs(500, classes=2))
    run(model, blobs(130, classes=3))
    assert sum(member.notes[2] > 0 for member in model.learner.members) <= len(model.learner.members) / 4
    assert accuracy(model, [row for row in blobs(150, seed=2) if row[1] == "c2"]) > 0.9


def test_learn_udnc_finds_more_of_a_rare_class_than_a_plain_vote_of_its_members():
    model, chance = classifier("learn-udnc", chunk=200), random.Random(1)
    for _ in range(900):
        rare = chance.random() < 0.1
        step(model, {"x": chance.gauss(1.5 * rare, 1)}, "rare" if rare else "usual")
    rare, found, found_plainly = model.class_number("rare"), 0, 0
    for _ in range(200):
        model.read({"x": chance.gauss(1.5, 1)})
        found += model.predict() == rare
        members = model.learner.members
        found_plainly += sum(m.weight * (1 if m.ask(model.row) == rare else -1) for m in members) > 0
    assert found > found_plainly


def test_bwe_trains_only_when_accuracy_falls():
    model = classifier("bwe", chunk=200, members=4)
    run(model, blobs(250, spread=0.1))
    founders = list(model.learner.members)
    run(model, blobs(590, spread=0.1, seed=2))
    assert len(founders) == 4
    assert same(model.learner.members, founders)
    run(model, blobs(200, spread=0.1, turn=1))
    assert len(model.learner.members) < 4
    assert accuracy(model, blobs(100, spread=0.1, turn=1, seed=3)) == 1


def test_bwe_notices_a_drift_that_falls_between_two_chunks():
    model = classifier("bwe", chunk=200, members=4)
    run(model, [*blobs(600, spread=0.1), *blobs(250, spread=0.1, turn=1)])
    assert accuracy(model, blobs(100, spread=0.1, turn=1, seed=3)) == 1


def test_ae_averages_unlike_methods_so_that_one_bad_chunk_moves_it_little():
    model = classifier("ae", chunk=100)
    run(model, blobs(600, spread=0.5))
    run(model, blobs(120, spread=0.5, turn=1))
    panels = model.learner.members
    assert [panel.weight for panel in panels] == [1] * 5
    assert all(len({type(member.learner) for member in panel.learner.members}) == 3 for panel in panels)
    assert accuracy(model, blobs(60, spread=0.5, seed=2)) > 0.95


def test_ccp_returns_to_the_member_of_a_concept_that_returns():
    model = classifier("ccp")
    run(model, blobs(200))
    (first,) = model.learner.members
    learned = codec.dump(first.learner.attributes)
    run(model, blobs(200, turn=1))
    assert codec.dump(first.learner.attributes) == learned
    run(model, blobs(50, seed=2))
    assert len(model.learner.members) == 2
    assert model.learner.members[-1] is first


@pytest.mark.parametrize(("features", "spread"), [(4, 4), (60, 10)])
def test_ccp_tells_concepts_whose_classes_overlap_from_noise_at_any_width(features, spread):
    model = classifier("ccp")
    run(model, blobs(500, features, spread=spread))
    assert len(model.learner.members) == 1
    run(model, blobs(200, features, spread=spread, turn=1, seed=2))
    assert len(model.learner.members) == 2


def test_ace_ends_a_chunk_at_a_drift_and_recalls_a_concept_within_a_window():
    model = classifier("ace")
    run(model, blobs(450, spread=0.1))
    members = len(model.learner.members)
    run(model, blobs(15, spread=0.1, turn=1))
    assert len(model.learner.members) == members + 1
    old = list(model.learner.members)
    run(model, blobs(200, spread=0.1, turn=1))
    run(model, blobs(30, spread=0.1, seed=2))
    assert max(model.learner.members, key=lambda member: member.weight) in old
    assert accuracy(model, blobs(30, spread=0.1, seed=3)) == 1


def test_awe_with_pruning_asks_fewer_members_and_rarely_answers_otherwise():
    answers, asked = [], []
    for pruning in False, True:
        model = classifier("awe", base="naive-bayes", chunk=200, folds=2, members=6, pruning=pruning)
        run(model, blobs(1300, spread=2))
        answers.append([])
        asked.append(0)
        for values, _ in blobs(200, spread=2, seed=2):
            model.read(values)
            answers[-1].append(model.predict())
            asked[-1] += sum(member.asked == model.row.serial for member in model.learner.members)
    assert asked[0] == 6 * 200
    assert asked[1] < asked[0] / 2
    assert sum(full != pruned for full, pruned in zip(*answers, strict=True)) <= 4


@pytest.mark.parametrize("memory", [24_000, 64_000])
def test_awe_with_pruning_keeps_its_budget_and_survives_a_restore(memory):
    model = classifier("awe", memory, base="naive-bayes", chunk=50, folds=2, pruning=True)
    for classes in 2, 3, 5:
        for row in blobs(130, classes=classes):
            step(model, *row)
            assert size_of(model) <= memory
    assert run(codec.load(codec.dump(model)), blobs(200, turn=1)) == run(model, blobs(200, turn=1))
