"""What sets apart the learners that train on a window of rows."""

import math
import random

import pytest
from streams import KIB, accuracy, blobs, classifier, run, step

from models.learners.batch import iti, retrained, ripper, splits
from models.learners.batch.retrained import COUNTS, ELSE, FEATURE, RELATION, THEN, VALUE
from models.learners.batch.splits import ABOVE, AT_MOST, IS
from models.learners.batch.tree import PRUNED

BATCH = ["c45", "iti", "ripper"]


def ask(model, values, texts=None):
    return step(model, values, None, texts)


def teach(model, rows):
    for values, label, *texts in rows:
        model.read(values, *texts)
        model.learn(model.class_number(label))
    return model


def taught(method, rows, **settings):
    model = classifier(method, **settings)
    model.learner.expect_chunk()
    return teach(model, rows)


def records(model):
    ask(model, {})
    cells, width = list(model.learner.table), COUNTS + model.schema.classes
    return [cells[start : start + width] for start in range(0, len(cells), width)]


def uniform(rows, rule, seed=1):
    chance = random.Random(seed)
    points = [{name: chance.random() for name in "abc"} for _ in range(rows)]
    return [(point, rule(**point)) for point in points]


def test_c45_prefers_two_words_to_many_that_gain_a_little_more():
    chance, rows = random.Random(1), []
    for index in range(400):
        texts = {"serial": f"s{index % 20}", "switch": f"{(index + (index % 41 == 0)) % 2}"}
        rows.append(({}, f"c{index % 2}", texts | {name: chance.choice("xy") for name in "pqr"}))
    model = taught("c45", rows)
    assert model.schema.feature_names[int(records(model)[1][FEATURE])] == "switch"


def test_c45_gives_each_word_a_branch_and_shares_a_missing_one_among_them():
    model = taught("c45", [({}, word.upper(), {"word": word}) for word in "aabc" * 20 + "a" * 20])
    assert [record[RELATION] for record in records(model)[1:]] == [IS] * 3
    assert list(model.shares) == pytest.approx([0.6, 0.2, 0.2])


def test_c45_prunes_a_split_that_saves_no_errors():
    rows = [({}, "rare" if i % (5 if i % 2 else 14) == 0 else "usual", {"w": f"{i % 2}"}) for i in range(200)]
    root = records(taught("c45", rows))[0]
    assert root[THEN]
    assert root[PRUNED]


def test_iti_has_the_tree_of_its_window_whatever_the_order_and_the_past():
    def tree(model):
        return [record[: PRUNED + 1] + record[COUNTS:] for record in records(model)]

    rows = list(blobs(200, spread=3))
    revised = classifier("iti", window=80, period=1)
    revised.learner.expect_chunk()
    built = taught("iti", rows[:20] + random.Random(1).sample(rows[-80:], 80), window=80)
    run(revised, rows)
    assert len(tree(built)) > 7
    assert tree(revised) == tree(built)


def test_iti_looks_again_only_at_the_path_of_a_new_row(monkeypatch):
    rows, scans = list(blobs(200, spread=4)), []
    model = taught("iti", rows[:-1])
    inner = sum(record[THEN] > 0 for record in records(model))
    monkeypatch.setattr(iti, "best_split", lambda *a, **k: scans.append(1) or splits.best_split(*a, **k))
    records(teach(model, rows[-1:]))
    assert 0 < len(scans) < inner / 2


def test_ripper_states_a_rare_class_as_one_rule_and_has_none_for_the_usual_one():
    model = taught("ripper", uniform(500, lambda a, b, c: "fault" if a > 0.7 and b <= 0.4 else "fine"))
    *conditions, rule, default = records(model)
    assert sorted(record[FEATURE : VALUE + 1] for record in conditions) == [
        [0, ABOVE, pytest.approx(0.7, abs=0.03)],
        [1, AT_MOST, pytest.approx(0.4, abs=0.03)],
    ]
    assert {record[ELSE] for record in conditions} == {3}
    fault = COUNTS + model.class_number("fault")
    assert rule[fault] > 0.9 * sum(rule[COUNTS:])
    assert default[fault] < 0.02 * sum(default[COUNTS:])


def test_ripper_has_work_left_for_the_last_of_many_classes():
    model = taught("ripper", blobs(600, features=30, classes=10))
    rows = list(blobs(200, features=30, classes=10, seed=2))
    assert sum(ask(model, values) == label for values, label in rows) > 0.85 * len(rows)


def test_window_makes_a_learner_forget_that_never_would():
    plain, windowed = classifier("naive-bayes"), classifier("window", window=100)
    for model in plain, windowed:
        run(model, [*blobs(800), *blobs(160, turn=1)])
    assert accuracy(plain, blobs(50, seed=2, turn=1)) < 0.5
    assert accuracy(windowed, blobs(50, seed=2, turn=1)) > 0.9


@pytest.mark.parametrize("method", BATCH)
def test_the_last_rows_of_a_chunk_shape_the_model(method):
    model = taught(method, [*[({"a": i / 300}, "usual") for i in range(300)], *[({"a": 5.0}, "new")] * 6])
    assert [ask(model, {"a": a}) for a in (0.5, 5.0)] == ["usual", "new"]


@pytest.mark.parametrize("method", BATCH)
def test_a_row_between_trainings_is_counted_at_once(method):
    model = teach(classifier(method), uniform(300, lambda a, b, c: "high" if a > 0.5 else "low"))
    for _ in range(3):
        ask(model, {"a": 0.9})
        before = model.shares[model.class_number("low")]
        ask(teach(model, [({"a": 0.9}, "low")]), {"a": 0.9})
        assert model.shares[model.class_number("low")] > before


@pytest.mark.parametrize("method", BATCH)
def test_when_it_is_asked_does_not_change_its_answers(method):
    rows, probes = list(blobs(333, spread=3)), list(blobs(60, spread=3, seed=2))
    asked = classifier(method, window=100)
    run(asked, rows)
    assert run(asked, probes) == run(teach(classifier(method, window=100), rows), probes)


@pytest.mark.parametrize("method", BATCH)
def test_the_work_of_a_training_is_capped_on_wide_noise(method, monkeypatch):
    chance, work, scan = random.Random(1), [], splits.Cuts.__init__
    rows = [({f"f{i}": chance.random() for i in range(200)}, f"c{chance.randrange(9)}") for _ in range(200)]
    monkeypatch.setattr(splits.Cuts, "__init__", lambda cuts, b: work.append(b.work()) or scan(cuts, b))
    records(taught(method, rows))
    most = ripper.MOST_RULE_WORK if method == "ripper" else retrained.MOST_WORK
    assert 0 < math.fsum(work) <= most + max(work)


@pytest.mark.parametrize("method", [*BATCH, "window"])
def test_it_serves_a_chunk_ensemble_in_a_small_budget(method):
    model = classifier("awe", 48 * KIB, base=method, chunk=100, folds=2, members=4)
    run(model, blobs(400))
    assert len(model.learner.members) > 1
    assert accuracy(model, blobs(100, seed=2)) > 0.85
