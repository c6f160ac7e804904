"""Questions to the synopses, checked against exact answers."""

import json
import random
import statistics
from collections import Counter

import pytest
from rigs import Client, Mosquitto
from running import Daemon, driftd
from simulated import HOUR, Run

from agent.base.text import nearest
from agent.control import dispatch, query
from agent.pipeline.tally import Tally
from agent.state.checkpoints import TALLY, Checkpoints
from drivers.reading import Reading
from models.size import size_of
from models.synopses.count_min import text_key, value_key


def ask(run, what, name="a/dev/x", **fields):
    request = json.dumps({"command": "query", "ask": what, "name": name} | fields).encode()
    return json.loads(json.dumps(dispatch.answer(run, request), allow_nan=False))


@pytest.fixture(scope="module")
def played():
    """The run, and the values of x that were summarised."""
    chance, xs = random.Random(1), []

    def signal(_):
        xs.append(x := round(chance.gauss(20, 2), 1))
        values = {"x": x, "y": chance.gauss(-x, 1), "z": chance.random(), "flat": 1, "bad": -9999}
        return {"a/dev": values}

    run = Run().play(2 * HOUR, 10, signal)
    return run, xs[-ask(run, "stats")["count"] :], xs


def test_stats_averages_and_sample(played):
    run, xs, _ = played
    stats = ask(run, "stats")
    assert (stats["mean"], stats["deviation"]) == pytest.approx((statistics.mean(xs), statistics.stdev(xs)))
    for row in stats["quantiles"]:
        assert row["low"] - 1e-9 <= sorted(xs)[int(row["quantile"] * (len(xs) - 1))] <= row["high"] + 1e-9
    assert ask(run, "averages")["simple"] == pytest.approx(statistics.mean(xs[-16:]))
    sample = ask(run, "sample")["sample"]
    assert len(sample) == 32 and not Counter(sample) - Counter(xs)


def test_history_and_counts(played):
    run, xs, sent = played
    last = ask(run, "history", by="minute")["periods"][-1]
    assert (last["start"], last["count"], last["max"]) == ("2026-01-01T01:59:00.000Z", 6, max(xs[-6:]))
    assert sum(row["count"] for row in ask(run, "history")["periods"]) == len(xs)
    for answer, truth in (
        (ask(run, "count", window="30m"), 180),
        (ask(run, "topic", "a/dev"), len(sent)),
        (ask(run, "value", value=20), sent.count(20)),
    ):
        assert 0.8 * truth - 10 <= answer["low"] <= truth <= answer["high"] <= 1.2 * truth


def test_correlation(played):
    run = played[0]
    related, unrelated = (ask(run, "correlation", other=f"a/dev/{name}") for name in "yz")
    assert (related["by"], related["pairs"]) == ("minute", 60)
    assert related["low"] < -2 / 5**0.5 < related["high"] < -0.7
    assert unrelated["low"] < 0 < unrelated["high"]
    assert ask(run, "correlation", other="a/dev/x")["low"] == pytest.approx(1)


@pytest.mark.parametrize("what", ["stats", "averages", "history", "count", "sample"])
def test_a_channel_with_no_valid_reading_still_answers(played, what):
    assert ask(played[0], what, "a/dev/bad")["bound"]


@pytest.mark.parametrize(
    ("what", "fields", "error"),
    [
        ("stats", {"name": "a/dev/flta"}, "near matches: a/dev/flat"),
        ("stats", {"name": "nothing"}, "driftd status"),
        ("stats", {"quantiles": [50]}, "from 0 to 1"),
        ("value", {}, "needs `value`"),
        ("value", {"value": float("nan")}, "expected a number"),
        ("word", {"name": "mode", "word": "on"}, "DEVICE/FIELD"),
        ("correlation", {"other": "a/dev/flat"}, "not varied"),
        ("correlation", {"other": "a/dev/y", "by": "day"}, "found 1"),
        ("answer", {}, "one of"),
    ],
)
def test_mistakes_are_explained(played, what, fields, error):
    assert error in ask(played[0], what, **fields)["error"]


def test_a_crowded_sketch_keeps_its_bound_and_size():
    chance, tally = random.Random(2), Tally(64)
    empty = size_of(tally)
    sent = [float(int(chance.paretovariate(0.4))) for _ in range(5000)]
    for x in sent:
        tally.add(Reading("d", {"x": x}), 0.0)
    within = text_key("x", text_key("d"))
    excess = [tally.values.count(value_key(x, within)) - count for x, count in Counter(sent).items()]
    assert min(excess) >= 0
    assert statistics.mean(over > tally.values.error() for over in excess) < 0.02
    assert size_of(tally) < empty + 100
    assert value_key(-0.0, within) == value_key(0.0, within)


def test_the_tally_is_budgeted_and_not_saved_with_each_change():
    run = Run('[agent]\nmemory = "64 KiB"').play(200, 10, lambda t: t)
    assert size_of(run.pipeline.registry.tally) < min(4096, run.pipeline.registry.used)
    checkpoints = Checkpoints(run.pipeline)
    assert TALLY in checkpoints.everything() and TALLY not in checkpoints.dump("dev")


def test_the_command_and_a_restart(tmp_path):
    with Mosquitto() as broker, Client(broker) as client, Daemon(tmp_path, broker.url) as daemon:
        for n in range(30):
            client.publish("sensors/pump", json.dumps({"flow": n % 3, "mode": "eco" if n % 5 else "boost"}))
        daemon.wait_for_messages(30)
        daemon.stop()
        daemon.start()
        assert daemon.ask("query", "topic", "sensors/pump")[0]["count"] == 30
        assert daemon.ask("query", "word", "sensors/pump/mode", "boost")[0]["count"] == 6
        assert daemon.ask("query", "value", "sensors/pump/flow", "2")[0]["count"] == 10
        for what in ("stats", "averages", "history", "count", "sample"):
            assert "Bound: " in driftd("query", what, "sensors/pump/flow", "-c", daemon.config).stdout
        wrong = driftd("query", "stats", "pump/flow", "-c", daemon.config, check=False)
        assert wrong.returncode == 2 and "sensors/pump/flow" in wrong.stderr


@pytest.mark.parametrize(
    ("x_scale", "y_scale"), [(1.0, 1.0), (1e99, -1e99), (1e-200, 1e99), (1e-300, 1e-300)]
)
def test_correlation_does_not_depend_on_magnitude(x_scale, y_scale):
    chance = random.Random(3)
    xs = [chance.gauss(5, 1) for _ in range(60)]
    ys = [chance.gauss(x, 1) for x in xs]
    found = query._correlation([x * x_scale for x in xs], [y * y_scale for y in ys])
    assert found * y_scale / abs(y_scale) == pytest.approx(statistics.correlation(xs, ys), abs=1e-14)


def test_the_nearest_names_come_first():
    names = ["barn/humidity", "barn/temperature2", "Barn/Temperature", "pump/flow"]
    assert nearest("barn/temprature", iter(names)) == ["Barn/Temperature", "barn/temperature2"]
    assert nearest("barn/temprature", names, 1) == ["Barn/Temperature"]
    assert nearest("", names) == []
