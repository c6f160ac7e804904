"""What sets apart each ensemble that learns a row at a time."""

import math

import pytest
from members import learners, one_in, scripted, teach
from streams import accuracy, blobs, classifier, run, step

from models.learners.ensembles.ddd import NEW_HIGH, NEW_LOW, OLD_HIGH, OLD_LOW


def script(model, *errs):
    for learner, wrong in zip(learners(model), errs, strict=True):
        learner.errs = wrong if callable(wrong) else lambda wrong=wrong: bool(wrong)


def taught(model):
    return [sum(weight for _, weight in learner.lessons) for learner in learners(model)]


def weights(model):
    return [member.weight for member in model.learner.members]


@pytest.mark.parametrize("overflow", ["trim", "reset"])
def test_asht_keeps_each_tree_within_its_limit_so_the_small_turn_over_most(overflow):
    model = classifier("asht-bagging", members=4, grace=20, tie=1.0, overflow=overflow)
    trees, turnovers, largest = learners(model), [0] * 4, [0] * 4
    for row in blobs(1200, spread=4):
        roots = [tree.root for tree in trees]
        step(model, *row)
        for place, tree in enumerate(trees):
            largest[place] = max(largest[place], tree.splits())
            assert tree.root.depth == 0
            if tree.root is not roots[place] and roots[place].children:
                turnovers[place] += 1
                assert (tree.root in roots[place].children) == (overflow == "trim")
    assert largest == [2, 4, 8, 16]
    assert turnovers[0] > turnovers[-1] > 0
    assert weights(model) == pytest.approx([member.score**-2 for member in model.learner.members])


def test_online_boosting_passes_on_more_weight_after_an_error():
    model = scripted("online-boosting", members=2)
    second = model.learner.members[1]
    for index in range(500):
        wrong, before = index % 5 == 0, second.right
        script(model, wrong, False)
        teach(model, 1)
        if index > 400:
            assert second.right - before == pytest.approx(2.5 if wrong else 0.625, rel=0.02)


@pytest.mark.parametrize(("wrong", "order"), [(False, [3, 0, 1, 2]), (True, [3, 2, 1, 0])])
def test_adob_starts_with_the_worst_and_turns_to_the_best_after_a_hit(wrong, order):
    asked = []
    model = scripted("adob", members=4, journal=lambda _, learner: asked.append(learner))
    inner = [watched.members[0].learner for watched in learners(model)]
    for place, member in enumerate(model.learner.members):
        member.record(0.1 * (place + 1), 100.0)
        inner[place].errs = lambda: wrong
    model.read({"truth": 0.0})
    model.learn(0)
    assert [inner.index(learner) for learner in dict.fromkeys(asked)] == order


@pytest.mark.parametrize(("method", "answer"), [("adob", 0), ("online-boosting", 0), ("bole", 1)])
def test_only_bole_hears_the_members_after_a_poor_one(method, answer):
    model = scripted(method, members=3)
    for member, error in zip(model.learner.members, (0.2, 0.7, 0.1), strict=True):
        member.record(error, 1.0)
    last = learners(model)[2]
    (last if method == "online-boosting" else last.members[0].learner).errs = lambda: True
    model.read({"truth": 0.0})
    assert model.predict() == answer


@pytest.mark.parametrize("weighted", [True, False])
@pytest.mark.parametrize(
    ("errs", "rates"), [((0, 0, 0), [1, 2 / 3, 0]), ((0, 1, 0), [1, 2 / 3, 1]), ((1, 1, 0), [1, 1, 0])]
)
def test_bbm_drops_rows_that_are_already_won_or_lost(errs, rates, weighted):
    model = scripted("bbm", members=3, weighted=weighted)
    script(model, *errs)
    teach(model, 600)
    assert [total / 600 for total in taught(model)] == pytest.approx(rates, abs=1e-9 if weighted else 0.06)
    assert weighted or {weight for _, weight in learners(model)[1].lessons} == {1.0}


def test_bbm_rates_are_binomial_terms_over_the_largest_within_reach():
    bbm = scripted("bbm", members=11, edge=0.2).learner
    for place in range(11):
        later, leads = 10 - place, range(-place, place + 1)
        hits = [(later - lead + 1) // 2 for lead in leads]
        terms = [math.comb(later, k) * 0.7**k * 0.3 ** (later - k) if k >= 0 else 0 for k in hits]
        assert [bbm.rate(place, lead) for lead in leads] == pytest.approx([t / max(terms) for t in terms])


@pytest.mark.parametrize("weighted", [True, False])
def test_adaboost_ol_learns_to_invert_a_member_that_is_always_wrong(weighted):
    model = scripted("adaboost-ol", members=3, weighted=weighted)
    script(model, True, True, True)
    teach(model, 1)
    assert [member.score for member in model.learner.members] == [-2, -2, -2]
    assert teach(model, 400) == ["0", "1"] * 200
    assert {weight for _, weight in learners(model)[0].lessons} == {0.5 if weighted else 1.0}
    assert taught(model)[:2] == pytest.approx([200, 400 / (1 + math.exp(2))], rel=0.25)


def test_addexp_adds_an_expert_at_every_mistake():
    model, rows = classifier("addexp", members=100), list(blobs(120, spread=4))
    mistakes = sum(guess != label for guess, (_, label) in zip(run(model, rows), rows, strict=True))
    assert 10 < mistakes == len(model.learner.members)  # the first row is a miss, and brings the first


@pytest.mark.parametrize(("pruning", "kept"), [("oldest", 1), ("weakest", 0)])
def test_addexp_prunes_the_oldest_or_the_weakest(pruning, kept):
    model = scripted("addexp", members=2, pruning=pruning)
    teach(model, 1)
    script(model, True)
    teach(model, 1)
    assert weights(model) == [0.5, 0.1]
    before = learners(model)
    teach(model, 1)
    assert [learner for learner in learners(model) if learner in before] == [before[kept]]


def test_addexp_lets_a_member_live_long_enough_to_learn_a_hard_concept():
    model, rows = classifier("addexp"), list(blobs(800, features=40, classes=6, spread=9))
    run(model, rows[:600])
    assert max(member.learner.attributes.weight for member in model.learner.members) > 300


def test_adacc_keeps_one_frozen_snapshot_a_concept_and_recalls_it():
    model = classifier("adacc", members=8)
    run(model, [*blobs(400, spread=0.5), *blobs(400, spread=0.5, turn=1)])
    first, second = model.learner.snapshots
    learned = first.learner.attributes.weight
    assert (first.weight, second.weight) == (0, 1)
    run(model, blobs(20, spread=0.5, seed=2))
    assert (first.weight, second.weight) == (1, 0)
    run(model, blobs(380, spread=0.5, seed=3))
    assert model.learner.snapshots == [first, second]
    assert first.learner.attributes.weight == learned
    assert first.learner.schema is model.schema


def test_fase_is_right_with_members_that_are_always_wrong():
    model = scripted("fase", members=3)
    for blended in learners(model):
        blended.members[0].learner.errs = lambda: True
    assert teach(model, 60)[20:] == ["0", "1"] * 20


def test_ddd_rides_out_a_false_alarm_on_its_old_ensembles():
    model = classifier("ddd", members=3, detector="adwin")
    run(model, blobs(400, spread=2))
    low, high = learners(model)
    assert (low.rate, high.rate) == (1, 0.1)
    model.learner.drift()
    now = learners(model)
    assert (now[OLD_LOW], now[OLD_HIGH]) == (low, high)
    assert (now[NEW_LOW].rate, now[NEW_HIGH].rate, high.rate) == (1, 0.1, 1)
    assert accuracy(model, blobs(20, spread=0.5, seed=2)) == 1
    run(model, blobs(300, spread=2, turn=1))
    assert len(learners(model)) == 2
    assert low not in learners(model)


def test_oaue_reweighs_at_every_row_but_admits_once_a_window():
    model = scripted("oaue", members=2, window=10)
    teach(model, 20)
    first, second = learners(model)
    first.errs = one_in(2)
    history = []
    for _ in range(4):
        teach(model, 2)
        history.append(weights(model)[0])
        assert learners(model) == [first, second]
    assert history == pytest.approx([1 / (0.25 + errors / 10) for errors in (1, 2, 3, 4)])
    teach(model, 2)
    assert learners(model)[0] is second
    assert weights(model)[1] == pytest.approx(4)
    assert [len(learner.lessons) for learner in learners(model)] == [20, 10]
