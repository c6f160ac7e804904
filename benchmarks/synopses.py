"""Times each synopsis and change detector beside River's, and prints a Markdown table.

The pipeline calls them from compiled code, so this compiles them with its loops in a temporary folder.
It needs a C compiler and the `bench` and `lint` extras.
"""

import argparse
import importlib
import random
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from measure import machine, markdown_table
from river import __version__ as river_version
from river import drift, sketch, stats, utils
from river.drift import binary

MODELS = Path(__file__).parents[1] / "models"
CHANNELS = 5000
REPEATS = 5

# Name, our model, our call, River's model, River's call. A call sees x, the time t, a 0/1 error and a key.
CASES = [
    ("The loop alone", "Moments()", "pass", None, ""),
    ("Mean and variance", "Moments()", "m.add(x)", stats.Var, "m.update(x)"),
    ("Correlation", "Line()", "m.add(x, t, 1e18)", stats.PearsonCorr, "m.update(x, t)"),
    (
        "Moving window of 60",
        "MovingWindow(60)",
        "m.add(x)",
        lambda: utils.Rolling(stats.Mean, 60),
        "m.update(x)",
    ),
    (
        "Exponential mean and variance",
        "ExponentialAverage()",
        "m.add(x)",
        lambda: stats.EWVar(0.1),
        "m.update(x)",
    ),
    ("Exponential histogram", "ExponentialHistogram()", "m.add(t)", None, ""),
    ("Tilted windows", "TiltedWindows()", "m.add(x, t)", None, ""),
    ("Reservoir", "Reservoir()", "m.add(x)", None, ""),
    ("Quantiles", "Quantiles()", "m.add(x)", stats.Quantile, "m.update(x)"),
    (
        "Count-Min",
        "CountMin(0.001, 0.01)",
        "m.add(text_key(key))",
        lambda: sketch.Counter(0.001, 0.01),
        "m.update(key)",
    ),
    ("ADWIN", "Adwin()", "m.update(error)", drift.ADWIN, "m.update(error)"),
    ("ADWIN, grain 1", "Adwin(0.002, 15, 1)", "m.update(error)", drift.ADWIN, "m.update(error)"),
    ("Page-Hinkley", "PageHinkley()", "m.update(error)", drift.PageHinkley, "m.update(error)"),
    ("CUSUM", "Cusum()", "m.update(error)", None, ""),
    ("DDM", "Ddm()", "m.update(error)", binary.DDM, "m.update(error)"),
    ("EDDM", "Eddm()", "m.update(error)", binary.EDDM, "m.update(error)"),
    ("HDDM-A", "HddmA()", "m.update(error)", binary.HDDMA, "m.update(error)"),
    ("HDDM-W", "HddmW()", "m.update(error)", binary.HDDMW, "m.update(error)"),
    ("Poisson(6) draw", "Chance(1)", "m.poisson(6.0)", random.Random, "poisson(6.0, m)"),
    ("Summary", "Summary()", "m.add(x, t)", None, ""),
]
MODULES = {
    "chance": "Chance",
    "change.adwin": "Adwin",
    "change.cumulative": "Cusum, PageHinkley",
    "change.error_rate": "Ddm, Eddm",
    "change.hddm": "HddmA, HddmW",
    "synopses.averages": "ExponentialAverage, MovingWindow",
    "synopses.count_min": "CountMin, text_key",
    "synopses.exponential_histogram": "ExponentialHistogram",
    "synopses.line": "Line",
    "synopses.moments": "Moments",
    "synopses.quantiles": "Quantiles",
    "synopses.reservoir": "Reservoir",
    "synopses.summary": "Summary",
    "synopses.tilted": "TiltedWindows",
}
LOOP = """
def {name}(m: {kind}, rows: list[tuple[float, float, float, str]]) -> None:
    for x, t, error, key in rows:
        {call}
"""
FLEET = """
def fleet(summaries: list[Summary], values: list[float], start: float, step: float) -> None:
    for round in range(len(values) // 2):
        now = start + round * step
        for place, summary in enumerate(summaries):
            summary.add(values[round + (place & 255)], now)
"""
BUILD = """
import sys
from mypyc.build import mypycify
from setuptools import setup
modules = mypycify(sys.argv[1:], opt_level="2", debug_level="0", multi_file=True, group_name="timed")
setup(ext_modules=modules, packages=[], script_args=["-q", "build_ext", "--inplace"])
"""


def compile_loops(folder):
    """Returns a module with a compiled loop for each case, built as setup.py builds the daemon."""
    shutil.copytree(MODELS, folder / "models")
    source = [f"from models.{module} import {names}\n" for module, names in MODULES.items()]
    for number, (_, model, call, _, _) in enumerate(CASES):
        source.append(LOOP.format(name=f"loop{number}", kind=model.partition("(")[0], call=call))
    (folder / "loops.py").write_text("".join(source) + FLEET)
    sources = [path for part in (".", "change", "synopses") for path in (MODELS / part).glob("*.py")]
    hot = [path for path in sources if path.read_text().startswith("# driftd: compile")]
    paths = [path.relative_to(MODELS.parent) for path in hot]
    subprocess.run(
        [sys.executable, "-c", BUILD, "loops.py", *paths], cwd=folder, check=True, stdout=sys.stderr
    )
    sys.path.insert(0, str(folder))
    return importlib.import_module("loops")


def plain_loop(call):
    names = {"poisson": utils.random.poisson}
    exec(
        f"from models.synopses.count_min import text_key\n{LOOP}".format(
            name="loop", kind="object", call=call
        ),
        names,
    )
    return names["loop"]


def nanoseconds(loop, *arguments):
    start = time.process_time_ns()
    loop(*arguments)
    return time.process_time_ns() - start


def best(loop, make, rows):
    return min(nanoseconds(loop, make(), rows) for _ in range(REPEATS)) / len(rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--values", type=int, default=100_000, help="the length of each stream")
    count = parser.parse_args().values
    chance = random.Random(1)
    rows = [
        (chance.gauss(1013, 5), 1.8e9 + second, float(chance.random() < 0.2), f"key{chance.randrange(1000)}")
        for second in range(count)
    ]
    with tempfile.TemporaryDirectory() as folder:
        loops = compile_loops(Path(folder))
        size_of = importlib.import_module("models.size").size_of
        table = []
        for number, (name, model, call, river_model, river_call) in enumerate(CASES):
            make = eval(f"lambda: {model}", vars(loops))
            compiled = best(getattr(loops, f"loop{number}"), make, rows)
            row = [
                name,
                f"{size_of(make()):,}" if number else "",
                f"{compiled:.1f}",
                f"{best(plain_loop(call), make, rows):.0f}",
            ]
            river = river_model and best(plain_loop(river_call), river_model, rows)
            table.append(row + ([f"{river:.0f}", f"{river / compiled:.1f}×"] if river else ["", ""]))
        values = [row[0] for row in rows[:800]]
        rounds = len(values) // 2
        for step in (1.0, 60.0):
            summaries = [loops.Summary() for _ in range(CHANNELS)]
            starts = [1.8e9 + repeat * rounds * step for repeat in range(REPEATS)]
            spent = min(nanoseconds(loops.fleet, summaries, values, start, step) for start in starts)
            name = f"{CHANNELS:,} summaries in turn, {step:g} s apart"
            table.append([name, "", f"{spent / rounds / CHANNELS:.1f}", "", "", ""])
    print(f"{machine()}, River {river_version}\n")
    print(markdown_table(["", "Bytes", "Compiled, ns", "From Python, ns", "River, ns", "Speed-up"], table))


if __name__ == "__main__":
    main()
