"""`driftd compare` and `driftd methods`."""

import random
import subprocess
import sys
import tomllib

import pytest
from comparing import as_csv, compare
from running import driftd, json_lines
from streams import KIB, accuracy, blobs, classifier

from agent.settings import files
from agent.settings.values import byte_size
from agent.settings.writing import toml_size, toml_value
from models.learners import catalogue
from models.learners.evaluation import Example
from models.learners.hold_back import HoldBack, NoveltyScore
from models.learners.label_schedule import LabelSchedule


def letters(labels):
    return "x,state\n" + "".join(f"1,{label.strip()}\n" for label in labels)


def test_scores_match_a_plain_test_then_train_loop():
    stream = list(blobs(1200, stay=0.2, spread=2))
    results = compare(as_csv(stream), methods="naive-bayes")
    assert list(results) == ["naive-bayes", "no-change"]
    ours, baseline = (accuracy(classifier(method, 256 * KIB), stream) for method in results)
    assert [result["accuracy"] for result in results.values()] == [ours, baseline]
    assert results["naive-bayes"]["kappa_temporal"] == pytest.approx((ours - baseline) / (1 - baseline))
    assert results["no-change"]["kappa_temporal"] == 0


def test_all_methods_are_ranked_within_the_budget(tmp_path):
    (tmp_path / "pump.csv").write_text(as_csv(blobs(120)))
    results = json_lines("compare", tmp_path / "pump.csv", "--label", "state", "--all", "--memory", "1MiB")
    assert sorted(result["method"] for result in results) == sorted(catalogue.METHODS)
    scores = [result["accuracy"] for result in results]
    assert scores == sorted(scores, reverse=True)
    assert all(0 < result["peak_bytes"] <= 1024 * KIB and result["us_per_row"] > 0 for result in results)


def test_the_shortlist_ends_with_toml_for_the_winner():
    label = 'the "état" \\ 🙂'
    out = driftd("compare", "-", "--label", label, stdin=as_csv(blobs(200), label)).stdout
    (learner,) = tomllib.loads(out[out.index("[[learner]]") :])["learner"]
    winner = out.splitlines()[1].split()[0]
    assert learner == {"device": "recording", "label": label, "method": winner, "memory": "256 KiB"}
    assert winner != "no-change"
    assert "no-change" in out
    assert catalogue.DEFAULT in out


def test_a_configured_learner_lends_its_device_memory_and_settings(tmp_path):
    config = tmp_path / "driftd.toml"
    learner = {"device": "pump1", "label": "state", "method": "vfdt", "memory": "100 KiB"}
    learner["settings"] = {"grace": 20}
    config.write_text("[[learner]]\n" + "".join(f"{k} = {toml_value(v)}\n" for k, v in learner.items()))
    words = ("compare", "-", "--label", "state", "--methods", "vfdt", "-c", config)
    out = driftd(*words, stdin=as_csv(blobs(200))).stdout
    assert tomllib.loads(out[out.index("[[learner]]") :]) == {"learner": [learner]}


def test_the_toml_is_a_valid_configuration_with_the_chosen_columns(tmp_path):
    words = ("compare", "-", "--label", "state", "--methods", "naive-bayes", "--columns", "f0,f2")
    out = driftd(*words, stdin=as_csv(blobs(100))).stdout
    (tmp_path / "driftd.toml").write_text(out[out.index("#") :])
    (learner,) = files.load(str(tmp_path / "driftd.toml")).learner
    assert [glob.pattern for glob in learner.features] == ["recording/f0", "recording/f2"]


def test_unlabelled_rows_are_not_scored():
    assert compare(letters(" a a b"))["no-change"]["accuracy"] == 1 / 3


def test_withheld_labels_are_scored_but_not_told():
    text = letters(("a" * 10 + "b" * 10) * 100)
    assert compare(text)["no-change"]["accuracy"] == 0.9
    assert 0.5 < compare(text, "--label-rate", 0.2)["no-change"]["accuracy"] < 0.8
    assert compare(text, "--label-delay", 3)["no-change"]["accuracy"] == 0.6


def test_a_late_label_is_learned_with_its_own_row():
    results = compare(as_csv(blobs(1200)), "--label-delay", 7, methods="naive-bayes")
    assert results["naive-bayes"]["accuracy"] > 0.9


@pytest.mark.parametrize(("rate", "delay"), [(1.0, 0), (1.0, 5), (0.3, 0), (0.3, 40)])
def test_the_schedule_tells_its_share_of_labels_at_its_delay(rate, delay):
    schedule, examples = LabelSchedule(rate, delay), [Example({}, None, "a") for _ in range(3000)]
    told = {row: turn.taught for row, turn in enumerate(map(schedule.turn, examples)) if turn.taught}
    assert all(example is examples[row - delay] for row, example in told.items())
    assert schedule.told == len(told) == pytest.approx(rate * (3000 - delay), rel=0.1)


def test_held_classes_appear_in_turn_vanish_and_recur():
    held = HoldBack(["b", "c"], 10)
    kept = [label for label in "abc" * 40 if held.keeps(label)]
    spells = ["".join(sorted(set(kept[start : start + 10]))) for start in range(0, 50, 10)]
    assert spells == ["a", "ab", "ac", "ab", "ac"]
    assert held.dropped == 120 - len(kept)


def test_novelty_measures_match_a_worked_example():
    score = NoveltyScore()
    assert score.shares() == {"mnew": None, "fnew": None, "error": None}
    for count, *row in [(90, 1, 1, 0), (10, 1, 0, 0), (18, 0, 1, 1), (22, 0, 0, 0), (860, 0, 0, 1)]:
        for _ in range(count):
            score.add(*map(bool, row))
    assert score.shares() == {"mnew": 0.1, "fnew": 0.02, "error": 0.05}


def test_a_class_is_novel_until_its_first_label_is_told_and_not_when_it_recurs():
    text, words = (
        letters(("a" * 10 + "b" * 15) * 2),
        ("--hold-back", "b", "--hold-for", 10, "--label-delay", 3),
    )
    result = compare(text, *words)["no-change"]
    assert (result["mnew"], result["fnew"], result["error"]) == (1, 0, 12 / 30)
    done = driftd("compare", "-", "--label", "state", "--methods", "no-change", *words, stdin=text)
    assert "10 more rows were held back. After the first 10, 4 were novel and 26 known" in done.stderr
    assert done.stdout.splitlines()[1].split()[:4] == ["no-change", "100.00%", "0.00%", "40.00%"]


def test_text_columns_are_features_and_the_label_is_not():
    chance = random.Random(1)
    words = chance.choices(["red", "green", "blue"], k=600)
    text = as_csv(({"colour": word, "noise": chance.random()}, word.upper()) for word in words)
    assert compare(text, methods="naive-bayes")["naive-bayes"]["accuracy"] > 0.95
    assert compare(text, "--columns", "noise", methods="naive-bayes")["naive-bayes"]["accuracy"] < 0.45


@pytest.mark.parametrize(
    ("method", "memory", "starts"), [("adwin-bagging", 3, False), ("naive-bayes", 8, True)]
)
def test_a_method_short_of_memory_is_told_a_size_that_works(method, memory, starts):
    text = as_csv(blobs(30, features=60, classes=4))
    results = compare(text, "--memory", f"{memory}KiB", methods=method)
    assert (results[method]["accuracy"] is not None) == starts
    assert results["no-change"]["accuracy"] is not None
    needed = results[method]["needs_bytes"]
    again = compare(text, "--memory", needed, methods=method)[method]
    assert (again["features"], again["classes"], again["needs_bytes"]) == (60, 4, None)
    assert compare(text, "--memory", needed // 2, methods=method)[method]["needs_bytes"]


def test_what_was_left_out_is_reported():
    text = as_csv(blobs(30, features=60)) + "1,2\n"
    done = driftd(
        "compare", "-", "--label", "state", "--methods", "no-change", "--memory", "3KiB", stdin=text
    )
    assert "1 row could not be read, the first at line 32" in done.stderr
    assert "of 60 features" in done.stderr
    assert "needs " in done.stdout


@pytest.mark.parametrize(
    ("text", "words", "message"),
    [
        (letters(map(str, range(300))), [], "more than 256 different values"),
        (letters("   "), [], "no row has a label"),
        ("x,y\n1,a\n", [], "no column is called 'state'"),
        (letters("ab"), ["--methods", "oracle"], "there is no method 'oracle'"),
        (letters("ab"), ["--methods", ","], "name at least one"),
        (letters("ab"), ["--memory", "lots"], "--memory: expected a size"),
        (letters("ab"), ["--memory", "10"], "no method fits"),
        (letters("ab"), ["--label-rate", "nan"], "--label-rate: expected"),
        (letters("ab"), ["--label-delay", "-1"], "--label-delay: expected"),
        (letters("ab"), ["--label-delay", "2"], "no label was told"),
        (letters("ab"), ["--hold-back", ","], "name at least one class"),
        (letters("ab"), ["--hold-for", "5"], "name at least one class"),
        (letters("ab"), ["--hold-back", "b", "--hold-for", "0"], "--hold-for: expected"),
        (letters("abab"), ["--hold-back", "z", "--hold-for", "1"], "'z' never appeared"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_bad_input_is_refused(text, words, message):
    done = driftd(
        "compare", "-", "--label", "state", "--methods", "no-change", *words, stdin=text, check=False
    )
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr


def test_toml_reads_back_and_is_safe_to_print():
    chance = random.Random(1)
    for _ in range(200):
        text = "".join(chance.choices("a\"'\\\n\t\x1b\x7f\x9b\u202eé🙂\U000e0001", k=8))
        value = {"base": {"name": text, "on": True}, "delta": 10 ** chance.uniform(-9, 20), "count": 3}
        assert tomllib.loads(f"x = {toml_value(value)}")["x"] == value
        assert toml_value(value).isprintable()
        count = chance.randrange(1, 5000) * chance.choice([1, KIB, KIB * KIB])
        assert byte_size(toml_size(count)) == count


def test_methods_lists_the_catalogue_without_importing_it():
    assert [line["method"] for line in json_lines("methods")] == list(catalogue.METHODS)
    script = "import sys; from agent.cli import main; main(); print(*sys.modules)"
    out = subprocess.check_output([sys.executable, "-c", script, "methods"], text=True)
    modules = {f"models.learners.{place.partition(':')[0]}" for place, _ in catalogue.METHODS.values()}
    assert "no-change" in out
    assert not modules & set(out.split())


@pytest.mark.parametrize("method", ["no-change", "vfdt", "leveraging-bagging"])
def test_the_defaults_that_methods_shows_can_be_pasted(method):
    lines = driftd("methods", method).stdout.splitlines()
    shown = tomllib.loads("\n".join(line for line in lines if line.startswith("  ") and line[2] != " "))
    assert catalogue.resolve(method, shown) == catalogue.resolve(method, {})
    (entry,) = json_lines("methods", method)
    assert {setting["name"]: setting["default"] for setting in entry["settings"]} == shown
    assert list(shown) == [option.name for option in catalogue.find(method).options]


def test_an_unknown_method_is_refused():
    done = driftd("methods", "oracle", check=False)
    assert done.returncode == 2
    assert "no-change" in done.stderr
