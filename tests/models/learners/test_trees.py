"""What sets naive Bayes, each tree and each of their policies apart."""

import math
import random
from collections import Counter

import pytest
from streams import KIB, MIB, accuracy, blobs, classifier, run, step

from models.change.kinds import DETECTORS
from models.learners.attributes import LABEL, WEIGHT
from models.learners.classifier import TooSmallError
from models.learners.trees.splits import EACH, EQUALS, LEAST_MERIT, clear_winner, lead, ranked_splits
from models.size import size_of


def uniform(rows, rule, names="abc", seed=1, noise=0.0):
    chance = random.Random(seed)
    for _ in range(rows):
        values = {name: chance.random() for name in names}
        yield values, str(int(rule(**values)) ^ (chance.random() < noise))


def twins(rows):
    """Two identical features that give the class away, and one of noise."""
    chance = random.Random(1)
    for index in range(rows):
        yield {"a": index % 2.0, "b": index % 2.0, "noise": chance.random()}, str(index % 2)


def by_a(a, b, c):
    return a > 0.5


def by_b(a, b, c):
    return b > 0.5


def nested(a, b, c):
    return b > 0.2 if a > 0.5 else c > 0.8


def first_split(model, stream):
    for count, row in enumerate(stream, 1):
        step(model, *row)
        if model.learner.root.children:
            return count
    return None


def nodes(model):
    return model.learner.root.family()


def leaves(model):
    return [node for node in nodes(model) if not node.children]


def entropy(labels):
    return -sum(n / len(labels) * math.log2(n / len(labels)) for n in Counter(labels).values())


def test_naive_bayes_multiplies_the_prior_a_density_and_a_smoothed_share():
    model = classifier("naive-bayes")
    rows = [
        (0.0, "x", "p"),
        (2.0, "x", "p"),
        (2.0, "y", "q"),
        (6.0, "x", "q"),
        (2.0, "y", "q"),
        (6.0, "y", "q"),
    ]
    run(model, [({"n": number}, label, {"t": word}) for number, word, label in rows])
    p, q = 2 * math.exp(-0.5), 4 * math.exp(-0.5) / 2  # N(1, 1) and N(4, 2), both at 2
    for values, texts, odds in [
        ({"n": 2.0}, {"t": "x"}, p * (3 / 4) / (q * (2 / 6))),
        ({"n": 2.0}, None, p / q),
        ({}, {"t": "y"}, 2 * (1 / 4) / (4 * (4 / 6))),
    ]:
        step(model, values, None, texts)
        assert model.shares[0] / model.shares[1] == pytest.approx(odds, rel=0.01)


def test_naive_bayes_does_not_depend_on_units_or_on_features_that_never_vary():
    rows = list(blobs(300, spread=3))
    scaled = [({k: v * 1e-9 for k, v in values.items()} | {"flat": 7.0}, label) for values, label in rows]
    assert run(classifier("naive-bayes"), rows) == run(classifier("naive-bayes"), scaled)


def test_a_class_does_not_win_by_lacking_a_feature():
    model = classifier("naive-bayes")
    run(
        model,
        [row for index in range(50) for row in (({"a": 1000.0 * (index % 5)}, "with"), ({}, "without"))],
    )
    assert step(model, {"a": 2000.0}, None) == "with"


@pytest.mark.parametrize("numeric", ["gaussian", "bins", "binary-tree"])
@pytest.mark.parametrize("criterion", ["gain", "gini"])
def test_a_clear_feature_is_chosen_as_soon_as_the_grace_period_ends(numeric, criterion):
    model = classifier("vfdt", numeric=numeric, criterion=criterion, grace=300)
    assert first_split(model, uniform(1000, by_b)) == 300
    assert model.learner.root.feature == 1
    assert model.learner.root.threshold == pytest.approx(0.5, abs=0.1)


def test_a_tie_is_broken_once_the_bound_is_small_but_noise_is_never_split():
    assert first_split(classifier("vfdt"), twins(4000)) == 3400
    assert first_split(classifier("vfdt", tie=0), twins(4000)) is None
    assert first_split(classifier("vfdt"), uniform(5000, by_a, noise=0.5)) is None


def test_a_perfect_split_is_worth_one_bit_or_half_of_gini():
    model = classifier("vfdt")
    run(model, twins(100))
    merits = [ranked_splits(model.learner.root.attributes, gini)[0].merit for gini in (False, True)]
    assert merits == pytest.approx([1.0, 0.5])


@pytest.mark.parametrize("seed", range(3))
def test_the_binary_tree_finds_the_threshold_that_brute_force_does(seed):
    rows = list(uniform(150, lambda a: a > 0.3, names="a", seed=seed, noise=0.2))
    model = classifier("vfdt", numeric="binary-tree")
    run(model, rows)

    def gain(threshold):
        sides = [[label for values, label in rows if (values["a"] <= threshold) == s] for s in (True, False)]
        return entropy(sides[0] + sides[1]) - sum(len(side) / len(rows) * entropy(side) for side in sides)

    best = max((values["a"] for values, _ in rows), key=gain)
    split = ranked_splits(model.learner.root.attributes, False)[0]
    assert (split.threshold, split.merit) == (best, pytest.approx(gain(best)))


@pytest.mark.parametrize("numeric", ["gaussian", "bins", "binary-tree"])
def test_a_leaf_does_not_grow_with_the_values_it_sees_even_in_order(numeric):
    model = classifier("vfdt", numeric=numeric, depth=0)
    run(model, (({"a": float(i)}, str(i % 2)) for i in range(300)))
    before = size_of(model)
    run(model, (({"a": float(i)}, str(i % 2)) for i in range(300, 2000)))
    assert size_of(model) == before


def test_words_get_a_branch_each_or_one_against_the_rest():
    each, one = classifier("vfdt"), classifier("vfdt")
    words = ["x", "y", "z", "z"] * 250
    run(each, [({}, word, {"t": word}) for word in words])
    run(one, [({}, str(word == "y"), {"t": word}) for word in words])
    assert (each.learner.root.test, len(nodes(each))) == (EACH, 4)
    assert (one.learner.root.test, len(nodes(one))) == (EQUALS, 3)
    assert step(each, {}, None, {"t": "unheard of"}) == step(each, {}, None) == "z"  # the heaviest branch


def test_a_new_leaf_answers_from_what_it_inherited():
    model = classifier("vfdt")
    first_split(model, uniform(1000, by_a))
    assert [step(model, {"a": a}, None) for a in (0.1, 0.9)] == ["0", "1"]


def test_a_first_sample_grows_two_levels_at_once_and_is_then_freed():
    started, plain = classifier("vfdt", initial_rows=300), classifier("vfdt")
    rows = list(uniform(300, nested))
    run(plain, rows)
    run(started, rows[:-1])
    buffering = size_of(started)
    run(started, rows[-1:])
    assert max(node.depth for node in nodes(started)) == 2 > max(node.depth for node in nodes(plain))
    assert sum(sum(leaf.counts) for leaf in leaves(started)) == 300
    assert size_of(started) < buffering


@pytest.mark.parametrize("drop_poor", [False, True])
def test_a_poor_feature_can_be_dropped(drop_poor):
    model = classifier("vfdt", drop_poor=drop_poor)
    run(model, twins(400))
    assert model.learner.root.attributes.watched() == ([0, 1] if drop_poor else [0, 1, 2])


def test_adaptive_leaves_follow_whichever_does_better():
    def score(kind, stream):
        return accuracy(classifier("vfdt", leaves=kind, depth=0), stream)

    clouds = list(blobs(300, classes=2))
    assert score("adaptive", clouds) > 0.9 > 0.6 > score("majority", clouds)
    # Copies of one weak feature make naive Bayes overconfident.
    chance = random.Random(1)
    labels = [chance.random() < 0.1 for _ in range(600)]
    copies = [(dict.fromkeys("abcdefghijklmnop", chance.gauss(0.5 * rare, 1)), str(rare)) for rare in labels]
    assert score("adaptive", copies) > score("majority", copies) - 0.02 > score("naive-bayes", copies)


def test_each_leaf_can_watch_its_own_random_features():
    def watched(seed):
        model = classifier("vfdt", seed=seed, leaf_features=3, tie=0.5)
        run(model, blobs(800, features=12))
        return [tuple(leaf.attributes.watched()) for leaf in leaves(model)]

    assert {len(features) for features in watched(1)} == {3}
    assert len(set(watched(1))) > 1
    assert watched(1) == watched(1) != watched(2)


def test_a_tight_budget_deactivates_leaves_and_one_that_starts_to_err_returns():
    model, extras = classifier("vfdt", MIB), {f"flat{i}": 0.0 for i in range(40)}
    run(model, ((values | extras, label) for values, label in uniform(2500, nested)))
    model.resize(size_of(model) - 6 * KIB)
    idle = [leaf for leaf in leaves(model) if leaf.attributes is None]
    assert 0 < len(idle) < len(leaves(model))
    assert accuracy(model, uniform(300, nested, seed=2)) > 0.85
    target = next(leaf for leaf in leaves(model) if leaf.attributes is None)
    for values, label in uniform(30_000, by_a, seed=3, noise=0.5):
        model.read(values)
        if model.learner.root.leaf(model.row.x) is target:
            model.learn(model.class_number(label))
        if target.attributes is not None:
            break
    assert target.attributes is not None
    assert size_of(model) <= model.memory


def test_a_leaf_too_wide_for_its_budget_keeps_its_best_features():
    chance = random.Random(1)
    rows = [
        ({f"f{i}": chance.gauss(5 * (n % 2) * (i == 37), 1) for i in range(60)}, str(n % 2))
        for n in range(150)
    ]
    model = classifier("vfdt")
    run(model, rows[:100])
    model.resize(size_of(model) - 2 * KIB)
    assert len(model.learner.root.attributes.watched()) < 60
    assert accuracy(model, rows[100:]) > 0.9


@pytest.mark.parametrize(
    ("method", "settings"),
    [
        ("vfdt", {}),
        ("vfdt", {"numeric": "bins", "initial_rows": 200, "drop_poor": True, "leaf_features": 3}),
        ("vfdtc", {}),
        ("cvfdt", {"recheck": 100, "bins": 4}),
        ("hat", {}),
    ],
)
def test_a_tree_that_splits_eagerly_stays_within_a_shrinking_budget(method, settings):
    model = classifier(method, 96 * KIB, grace=20, tie=1, **settings)
    chance, most = random.Random(1), 0
    for index, (values, label) in enumerate(uniform(2400, nested, noise=0.1)):
        label = f"{label}{chance.randrange(1 + index // 800)}"
        step(model, values, label, {"t": chance.choice("xyz")} if index > 500 else None)
        if index % 37 == 0:
            assert size_of(model) <= model.memory
            most = max(most, len(nodes(model)))
        if index % 500 == 499:
            model.resize(model.memory * 3 // 4)
    with pytest.raises(TooSmallError) as refusal:
        model.resize(0)
    model.resize(refusal.value.needed)
    assert size_of(model) <= model.memory
    assert most > 6
    assert step(model, {"a": 0.5}, None) is not None


def test_vfdt_never_revises_a_split():
    model = classifier("vfdt")
    run(model, uniform(1000, by_a))
    run(model, uniform(3000, by_b))
    assert model.learner.root.feature == 0


def test_vfdtc_deletes_a_subtree_in_one_step_and_regrows():
    model = classifier("vfdtc")
    run(model, uniform(2000, by_a, noise=0.05))
    old = model.learner.root
    assert old.children
    for row in uniform(200, lambda a, b, c: a <= 0.5):
        spare = old.alternate
        step(model, *row)
        if model.learner.root is not old:
            break
    assert nodes(model) == [spare]  # the leaf that learned during the warning
    assert accuracy(model, uniform(1000, lambda a, b, c: a <= 0.5, seed=2)) > 0.9
    assert model.learner.root.children


def test_vfdtc_survives_one_error_after_a_flawless_start():
    model = classifier("vfdtc", tie=1)
    run(model, twins(1000))
    root = model.learner.root
    run(model, [({"a": 0.0, "b": 0.0}, "1"), *twins(100)])
    assert model.learner.root is root


@pytest.mark.parametrize("gini", [False, True])
def test_skipping_features_by_their_ceilings_finds_the_same_split_as_trying_them_all(gini):
    chance, winners = random.Random(1), 0
    for seed in range(60):
        model, spread = classifier("naive-bayes"), chance.choice([0.1, 2, 10, 100])
        for values, label in blobs(chance.choice([5, 80]), chance.randint(1, 8), 2 + seed % 4, seed, spread):
            kept = {name: x for name, x in values.items() if chance.random() < 0.9}
            kept |= {"flat": 1.0, "skewed": chance.expovariate(1) ** 3}
            step(model, kept, label, {"word": chance.choice([label, "a", "b"])} if seed % 3 == 0 else None)
        splits = ranked_splits(model.learner.attributes, gini)
        for margin in -1.0, 0.001, 0.03, 0.2:
            winner = clear_winner(model.learner.attributes, gini, margin)
            assert (winner is not None) == (splits[0].merit > LEAST_MERIT and lead(splits) > margin)
            if winner:
                assert (winner.feature, winner.threshold) == (splits[0].feature, splits[0].threshold)
                winners += 1
    assert 60 < winners < 200


def test_cvfdt_counts_exactly_the_window():
    model = classifier("cvfdt", window=500, recheck=200, grace=50, tie=0.3)
    rows = [*uniform(700, nested), *uniform(600, by_b)]
    run(model, rows)
    attributes = model.learner.root.attributes
    cells, start = attributes.cells, attributes.start(0)
    edges = [cells[start + 1 + place] for place in range(int(cells[start]))]
    for block in (attributes.stride, 2 * attributes.stride):
        name = model.schema.class_names[int(cells[block + LABEL])]
        kept = [values["a"] for values, label in rows[-500:] if label == name]
        bins = Counter(sum(edge < value for edge in edges[:-1]) for value in kept)
        assert cells[block + WEIGHT] == len(kept)
        assert [cells[block + start + 1 + place] for place in range(len(edges))] == [
            bins[place] for place in range(len(edges))
        ]
    assert len(nodes(model)) > 3
    for node in nodes(model):
        assert (
            min(
                list(node.attributes.cells)[node.attributes.stride :][WEIGHT :: node.attributes.stride] or [0]
            )
            >= 0
        )


@pytest.mark.parametrize(("method", "settings"), [("cvfdt", {"window": 1000, "recheck": 200}), ("hat", {})])
def test_an_alternate_grows_while_the_old_test_answers_and_then_replaces_it(method, settings):
    model = classifier(method, leaves="majority", depth=1, **settings)
    run(model, uniform(1500, by_a))
    stages = []
    for row in uniform(2500, by_b, seed=2):
        step(model, *row)
        root = model.learner.root
        stages.append((root.feature, root.alternate is not None))
    assert (0, True) in stages
    assert stages[-1][0] == 1
    assert accuracy(model, uniform(200, by_b, seed=3)) > 0.9


def test_hat_starts_no_alternate_when_errors_fall():
    model = classifier("hat")
    for row in [*uniform(1500, by_a, noise=0.25), *uniform(1500, by_a, seed=2)]:
        step(model, *row)
        assert not model.learner.alternates
    assert model.learner.root.children


@pytest.mark.parametrize("method", ["vfdtc", "hat"])
@pytest.mark.parametrize("detector", DETECTORS)
def test_any_detector_leads_to_recovery_from_swapped_labels(method, detector):
    model = classifier(method, detector=detector)
    run(model, uniform(1500, by_a, noise=0.05))
    run(model, uniform(800, lambda a, b, c: a <= 0.5, seed=2))
    assert accuracy(model, uniform(200, lambda a, b, c: a <= 0.5, seed=3)) > 0.85


@pytest.mark.parametrize("method", ["vfdt", "vfdtc", "cvfdt", "hat"])
def test_a_tree_with_far_more_features_than_one_leaf_can_watch_still_learns(method):
    model = classifier(method, 44 * KIB if method == "cvfdt" else 36 * KIB)
    run(model, blobs(200, features=100, classes=8))
    assert size_of(model) <= model.memory
    assert len(model.learner.root.attributes.watched()) < 100
    assert accuracy(model, blobs(100, features=100, classes=8, seed=2)) > 0.6
