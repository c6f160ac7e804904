"""The detection and pipeline benchmarks run, and count what they say they count."""

import gzip
import shlex
import subprocess
import sys

from places import ROOT
from rigs import DRIFTD
from simulated import START, room

BENCHMARKS = ROOT / "benchmarks"


def benchmark(name, *words):
    command = [sys.executable, BENCHMARKS / name, "--driftd", shlex.join(DRIFTD), *map(str, words)]
    return subprocess.run(command, capture_output=True, text=True)


def tables(done):
    """Each table, as {first cell: the other cells}."""
    assert done.returncode == 0, done.stderr
    blocks = [block.splitlines()[2:] for block in done.stdout.split("\n\n") if block.startswith("|")]
    rows = [[[cell.strip() for cell in line.split("|")[1:-1]] for line in block] for block in blocks]
    return [{first: rest for first, *rest in table} for table in rows]


def recording(steps, wrong=()):
    inside, outside = room(1), room(2)
    rows = (
        f"{START + 600 * i},{-127 if i in wrong else inside(600 * i):.2f},{outside(600 * i):.2f}\n"
        for i in steps
    )
    return "time,inside,outside\n" + "".join(rows)


def test_a_true_gap_is_no_false_alarm_but_an_error_code_counts(tmp_path):
    (tmp_path / "gap.csv").write_text(recording([*range(500), *range(600, 1009)]))
    (tmp_path / "code.csv.gz").write_bytes(gzip.compress(recording(range(1009), range(700, 720)).encode()))
    (alarms,) = tables(benchmark("detection.py", tmp_path, "--faults"))
    assert alarms["gap"][:2] == ["2.0", "0.000"]
    assert alarms["code"][:2] == ["2.0", "0.500"]
    assert alarms["All"][:2] == ["4.0", "0.250"]


def test_every_fault_is_injected_into_the_chosen_channels(tmp_path):
    (tmp_path / "house.csv").write_text(recording(range(5000)))
    _, faults = tables(benchmark("detection.py", tmp_path, "--channels", "*/inside", "--peers", "house/*"))
    assert [row[0] for row in faults.values()] == ["1"] * 8 + ["2", "10"]
    assert faults["invalid"] == faults["silent"] == ["1", "100%", "1.00"]


def test_a_recording_with_no_time_column_is_refused_by_name(tmp_path):
    (tmp_path / "bare.csv").write_text("a,b\n1,2\n3,4\n")
    done = benchmark("detection.py", tmp_path)
    assert done.returncode
    assert "bare.csv" in done.stderr
    assert "--time" in done.stderr


def test_the_pipeline_benchmark_gives_its_seven_figures():
    options = ["--devices", "2", "--warm-days", "1", "--timed-days", "1"]
    done = subprocess.run(
        [sys.executable, BENCHMARKS / "pipeline.py", *options], capture_output=True, text=True
    )
    (figures,) = tables(done)
    numbers = [float(value.replace(",", "")) for (value,) in figures.values()]
    assert len(numbers) == 7
    assert min(numbers[:4]) > 0  # the rest are differences of two timings
