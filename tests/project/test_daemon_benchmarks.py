"""The benchmarks of the daemon and of replay run to the end. Each fails if a message or a row is lost."""

import subprocess
import sys
from importlib.util import find_spec

import pytest
from places import ROOT

pytestmark = pytest.mark.slow
needs_river = pytest.mark.skipif(not find_spec("river"), reason="`make bench` installs River")


@pytest.mark.parametrize(
    ("words", "row"),
    [
        pytest.param(["daemon.py", "--devices=3", "--seconds=1"], "| driftd | 120 |", marks=needs_river),
        pytest.param(["flood.py", "--messages=20000"], "| Watching 500 channels | 1 |", marks=needs_river),
        (["latency.py", "--faults=5"], "| 5 faults |"),
        (["replay.py"], "| 400 columns | 500,000 |"),
    ],
)
def test_it_prints_its_table(words, row):
    folder = ROOT / "benchmarks"
    done = subprocess.run([sys.executable, *words], cwd=folder, capture_output=True, text=True)
    assert row in done.stdout, done.stderr
