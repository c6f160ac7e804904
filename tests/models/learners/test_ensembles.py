"""What sets each ensemble apart, and the perceptron. Scripted members make the rules visible."""

import math
import random
from itertools import pairwise

import pytest
from members import Scripted, learners, one_in, scripted, teach, with_classes
from streams import KIB, MIB, accuracy, blobs, classifier, run, step

from models.chance import Chance
from models.change.error_rate import Ddm
from models.change.kinds import DETECTORS
from models.learners.ensembles.bole import Bole
from models.learners.ensembles.resampler import BERNOULLI, POISSON, WEIGHTED, resample
from models.learners.ensembles.watched import Watched
from models.learners.schema import Schema
from models.size import size_of


@pytest.mark.parametrize(("method", "rate"), [("online-bagging", 1), ("leveraging-bagging", 6)])
def test_bagging_gives_each_member_its_own_poisson_weights(method, rate):
    model = scripted(method, members=3)
    teach(model, 2000)
    for learner in learners(model):
        assert sum(weight for _, weight in learner.lessons) / 2000 == pytest.approx(rate, rel=0.08)
        assert 1 - len(learner.lessons) / 2000 == pytest.approx(math.exp(-rate), abs=0.03)
    assert learners(model)[0].lessons != learners(model)[1].lessons


def test_every_way_of_resampling_keeps_the_mean():
    chance = Chance(1)
    draws = {how: [resample(how, 0.3, chance) for _ in range(4000)] for how in (POISSON, BERNOULLI, WEIGHTED)}
    assert [sum(weights) / 4000 for weights in draws.values()] == pytest.approx([0.3] * 3, abs=0.03)
    assert (set(draws[BERNOULLI]), set(draws[WEIGHTED])) == ({0, 1}, {0.3})
    assert max(draws[POISSON]) > 1


@pytest.mark.parametrize(("method", "replaced"), [("online-bagging", []), ("adwin-bagging", [2])])
def test_a_rise_in_one_members_errors_restarts_the_worst_member(method, replaced):
    model = scripted(method, members=3)
    first = learners(model)
    first[2].errs = lambda: True
    teach(model, 500)
    first[0].errs = one_in(2)
    for _ in range(200):
        if learners(model) == first:
            teach(model, 1)
    assert [place for place in range(3) if learners(model)[place] is not first[place]] == replaced


def test_a_fall_in_errors_restarts_nobody():
    model = scripted("adwin-bagging", members=2)
    first = learners(model)
    first[0].errs = lambda: True
    teach(model, 300)
    first[0].errs = lambda: False
    teach(model, 300)
    assert learners(model) == first


@pytest.mark.parametrize("method", ["adwin-bagging", "bole"])
@pytest.mark.parametrize("detector", DETECTORS)
def test_any_detector_brings_recovery_from_a_drift(method, detector):
    model = classifier(method, base="naive-bayes", members=2, detector=detector)
    run(model, [*blobs(800, spread=2), *blobs(400, seed=2, spread=2, turn=1)])
    assert accuracy(model, blobs(100, seed=3, turn=1)) > 0.8


def test_a_member_is_asked_once_for_both_the_vote_and_its_detector():
    entries = []
    teach(scripted("adwin-bagging", journal=lambda what, _: entries.append(what)), 50)
    assert entries.count("asked") == 50 * 10


@pytest.mark.parametrize("classes", [2, 3, 7, 16])
def test_output_codes_halve_the_classes_and_tell_them_all_apart(classes):
    model = scripted("leveraging-bagging", classes, codes=True, members=4)
    codes = [tuple(model.learner.target(place, label) for place in range(4)) for label in range(classes)]
    assert len(set(codes)) == classes
    assert {sum(bits) for bits in zip(*codes, strict=True)} <= {classes // 2, (classes + 1) // 2}


def test_with_output_codes_members_learn_bits_and_the_ensemble_predicts_classes():
    model = scripted("leveraging-bagging", 5, codes=True)
    teach(model, 20)
    assert {label for learner in learners(model) for label, _ in learner.lessons} == {0, 1}
    model = classifier("leveraging-bagging", base="naive-bayes", codes=True)
    run(model, blobs(300, features=8, classes=5, spread=0.5))
    assert accuracy(model, blobs(100, features=8, classes=5, spread=0.5, seed=2)) > 0.9


def test_dwm_adds_an_expert_when_wrong_and_drops_one_at_its_seventh_penalty():
    model = scripted("dwm", period=10)
    teach(model, 1)
    (bad,) = model.learner.members
    bad.learner.errs = lambda: True
    teach(model, 8)
    assert len(model.learner.members) == 1
    teach(model, 1)
    assert [member.weight for member in model.learner.members] == [1, 1]
    for penalties in range(7):
        teach(model, 9)
        assert model.learner.members[0].weight == 0.5**penalties
        teach(model, 1)
    assert len(model.learner.members) == 1
    assert model.learner.members[0] is not bad


def test_dacc_keeps_restarting_members_of_the_worse_half_at_random():
    model = scripted("dacc", members=6, maturity=10, window=10)
    victims = []
    for _ in range(440):
        before = learners(model)
        for learner in before[3:]:
            learner.errs = lambda: True
        teach(model, 1)
        victims += [place for place in range(6) if learners(model)[place] is not before[place]]
    assert set(victims) == {3, 4, 5}
    assert len(victims) == pytest.approx(40, abs=2)


@pytest.mark.parametrize(("vote", "answer"), [("max", "0"), ("wvd", "1")])
def test_dacc_lets_the_best_or_the_upper_half_vote(vote, answer):
    model = scripted("dacc", members=6, vote=vote)
    for member, weight in zip(model.learner.members, [0.9, 0.8, 0.8, 0.6, 0.6, 0.5], strict=True):
        member.weight = weight
        member.learner.errs = lambda weight=weight: weight == 0.8
    assert teach(model, 1) == [answer]


def bole_with_errors(errors, break_votes=False, journal=lambda *entry: None):
    model = with_classes(Bole(Scripted(Schema(), journal), len(errors), 1, 0.5, 0.0, break_votes))
    for member, error in zip(model.learner.members, errors, strict=True):
        member.record(error, 100.0)
    model.learner.sampling = WEIGHTED
    return model


@pytest.mark.parametrize(("wrong", "order"), [(False, "DABC"), (True, "DCBA")])
def test_bole_visits_the_best_after_a_hit_and_the_worst_after_a_miss(wrong, order):
    entries = []
    model = bole_with_errors([0.3, 0.1, 0.4, 0.2], journal=lambda *entry: entries.append(entry))
    names = dict(zip(learners(model), "CADB", strict=True))
    for learner in names:
        learner.errs = lambda: wrong
    teach(model, 1)
    assert "".join(names[learner] for what, learner in entries if what == "taught") == order


@pytest.mark.parametrize(("break_votes", "answer"), [(False, "0"), (True, "1")])
def test_bole_votes_past_a_failing_member(break_votes, answer):
    model = bole_with_errors([0.2, 0.7, 0.1], break_votes)
    learners(model)[0].errs = learners(model)[1].errs = lambda: True
    assert teach(model, 1) == [answer]


def test_boosting_passes_on_more_weight_after_a_miss():
    model = with_classes(Bole(Scripted(Schema(), lambda *entry: None), 2, 1, 0.5, 0.0, False))
    model.learner.sampling = WEIGHTED
    good, poor = learners(model)
    poor.errs = lambda: len(poor.lessons) % 5 == 0
    teach(model, 1000)
    assert [weight for _, weight in good.lessons[-2:]] == pytest.approx([0.625, 2.5], rel=0.02)


def test_a_watched_learner_is_succeeded_by_one_that_began_at_the_warning():
    model = with_classes(Watched(Scripted(Schema(), lambda *entry: None), Ddm(), 1))
    (first,) = learners(model)
    first.errs = one_in(10)
    teach(model, 1000)
    assert model.learner.successor is None
    first.errs = lambda: True
    while model.learner.successor is None:
        teach(model, 1)
    successor = model.learner.successor.learner
    assert learners(model) == [first]
    teach(model, 50)
    assert learners(model) == [successor]
    assert len(successor.lessons) == 51


def test_awe_weighs_frozen_members_by_how_far_they_beat_guessing():
    model = scripted("awe", chunk=40, members=3, folds=4)
    teach(model, 130)
    first = learners(model)
    first[0].errs, first[1].errs = one_in(10), one_in(2)
    teach(model, 40)
    assert learners(model)[:2] == [first[0], first[2]]
    assert [member.weight for member in model.learner.members] == pytest.approx([0.15, 0.25, 0.25])
    assert [len(learner.lessons) for learner in learners(model)] == [40] * 3


def test_awe_does_not_flatter_a_candidate_that_memorised_noise():
    chance = random.Random(1)
    model = classifier("awe", base="naive-bayes", chunk=40)
    run(model, [({f"f{i}": chance.random() for i in range(30)}, chance.choice("ab")) for _ in range(50)])
    assert [member.weight for member in model.learner.members] == [0]


def test_a_chunk_learner_answers_before_its_first_chunk_is_full():
    assert accuracy(classifier("awe"), blobs(100)) > 0.8


def test_a_chunks_work_is_spread_over_rows_and_loses_none():
    entries, done = [], []
    model = scripted("awe", chunk=1000, journal=lambda *entry: entries.append(None))
    for n in range(2250):
        step(model, {"truth": float(n % 3 == 0)}, str(int(n % 3 == 0)))
        done.append(len(entries))
    assert max(after - before for before, after in pairwise(done)) < 700
    taught = [label for learner in learners(model) for label, _ in learner.lessons]
    assert taught == [int(n % 3 == 0) for n in range(2000)]


@pytest.mark.parametrize("method", ["adwin-bagging", "dacc", "bole"])
def test_a_short_budget_means_fewer_members_until_it_grows_again(method):
    model = classifier(method, members=10)
    run(model, blobs(50, features=10))
    model.resize(24 * KIB)
    assert 1 <= len(model.learner.members) < 10
    assert size_of(model) <= 24 * KIB
    model.resize(MIB)
    assert len(model.learner.members) == 10


def test_ensembles_nest_within_one_budget():
    inner = {"method": "awe", "base": "perceptron", "chunk": 40, "members": 2, "folds": 2}
    model = classifier("online-bagging", 48 * KIB, base=inner, members=3)
    for row in blobs(200):
        step(model, *row)
        assert size_of(model) <= 48 * KIB
    assert accuracy(model, blobs(50, seed=2)) > 0.8


@pytest.mark.parametrize(("rule", "settles"), [("classic", True), ("sigmoid", False)])
def test_only_the_classic_perceptron_stops_changing_on_separable_rows(rule, settles):
    model = classifier("perceptron", rule=rule)
    run(model, blobs(500, spread=0.2))
    before = [list(line) for line in model.learner.weights]
    assert accuracy(model, blobs(100, spread=0.2, seed=2)) == 1
    assert ([list(line) for line in model.learner.weights] == before) == settles


def test_the_perceptron_ignores_units_and_reads_text():
    rows = list(blobs(300, spread=3))
    shifted = [({name: 1013 + value / 64 for name, value in values.items()}, y) for values, y in rows]
    assert run(classifier("perceptron"), rows) == run(classifier("perceptron"), shifted)
    words = [({}, "ab"[n % 3 == 1], {"word": "xyz"[n % 3]}) for n in range(200)]
    assert accuracy(classifier("perceptron"), words) > 0.9
