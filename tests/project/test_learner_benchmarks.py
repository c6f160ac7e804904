"""The learners' benchmarks run, and count what they say they count."""

import gzip
import shlex
import subprocess
import sys

import pytest
from places import ROOT
from rigs import DRIFTD
from running import json_lines

BENCHMARKS = ROOT / "benchmarks"


def tables(name, *words):
    """Each table that a benchmark prints, as {name: the other cells}."""
    command = [sys.executable, BENCHMARKS / name, *map(str, words)]
    blocks = subprocess.check_output(command, text=True).split("\n\n")
    lines = [block.splitlines()[2:] for block in blocks if block.startswith("|")]
    rows = [[[cell.strip(" `") for cell in line.split("|")[1:-1]] for line in table] for table in lines]
    return [{first: rest for first, *rest in table} for table in rows]


def test_the_catalogue_scores_generated_streams_and_the_first_rows_of_a_file(tmp_path):
    path = tmp_path / "pump.csv.gz"
    path.write_bytes(gzip.compress(b"x,state\n" + b"1,on\n" * 20 + b"2,off\n" * 80))
    words = ["--rows", 40, "--methods", "no-change,naive-bayes", "--driftd", shlex.join(DRIFTD)]
    (table,) = tables("catalogue.py", path, *words)
    assert table["no-change"][8] == table["no-change"][9] == "95.0"  # wrong on rows 1 and 21
    narrow, wide, pump = map(float, table["naive-bayes"][3::4])
    assert pump < narrow < wide


@pytest.mark.parametrize(
    ("script", "rows", "method"),
    [("few_labels.py", 300, "cdrdt"), ("sun.py", 1100, "cdrdt"), ("novelty.py", 1500, "naive-bayes")],
)
def test_a_benchmark_needs_no_recording(script, rows, method):
    (table,) = tables(script, "--rows", rows, "--methods", method, "--driftd", shlex.join(DRIFTD))
    assert list(table) == [method]
    assert all(cell[0].isdigit() for cell in table[method])


def test_drift_tells_a_method_that_forgets_from_one_that_does_not_and_writes_the_same_streams(tmp_path):
    methods, detectors = tables("drift.py", "--rows", 1600, "--runs", 2, "--methods", "naive-bayes,dwm")
    assert int(methods["dwm"][2]) < 200 and int(methods["naive-bayes"][2].replace("never", "9999")) > 400
    assert {"page-hinkley", "cusum"} < set(detectors)
    delay, missed, *_, false_alarms = detectors["adwin"]
    assert 0 < int(delay) < 400 and (missed, false_alarms) == ("0 of 2", "0.0")

    tables("drift.py", "--rows", 1600, "--write", tmp_path)
    results = json_lines("compare", tmp_path / "gradual.csv", "--label", "label", "--methods", "naive-bayes")
    accuracy = next(result["accuracy"] for result in results if result["method"] == "naive-bayes")
    assert f"{100 * accuracy:.1f}" == methods["naive-bayes"][3]
