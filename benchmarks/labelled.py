"""Labelled streams as rows of cells, header first and label last, and `driftd compare` run on them."""

import argparse
import csv
import gzip
import json
import random
import shlex
import subprocess
import tempfile
from itertools import chain, islice
from pathlib import Path

from measure import DRIFTD, machine

AMPLE, USUAL = "32MiB", "256KiB"
GENERATED = {"narrow": (8, 2), "wide": (128, 6)}  # features and classes


def header_for(features):
    return [*(f"x{feature}" for feature in range(features)), "label"]


def clouds(chance, features, classes):
    """Three overlapping Gaussian clouds for each class, as its number and a centre."""
    return [
        (cloud % classes, [chance.gauss(0, 3 / features**0.5) for _ in range(features)])
        for cloud in range(3 * classes)
    ]


def point(chance, centre):
    return [f"{chance.gauss(middle, 1):.4f}" for middle in centre]


def generated(features, classes, count):
    """The clouds all move halfway through the stream."""
    chance = random.Random(1)
    yield header_for(features)
    for rows in (count // 2, count - count // 2):
        layout = clouds(chance, features, classes)
        for _ in range(rows):
            label, centre = chance.choice(layout)
            yield [*point(chance, centre), f"c{label}"]


def recorded(path, count=None):
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8-sig", newline="") as file:
        yield from islice(filter(None, csv.reader(file)), count and count + 1)


def is_numeric(cells):
    try:
        for cell in cells:
            float(cell or 0)
    except ValueError:
        return False
    return True


def write_csv(path, stream):
    with open(path, "w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(stream)


def parser_for(description, methods):
    """The options that these benchmarks share. No `methods` means all of them."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument(
        "files", nargs="*", type=_file, help="more streams: CSV files, gzipped or not, with the label last"
    )
    parser.add_argument("--rows", type=_count, help="the most rows of a file, and the rows to generate")
    parser.add_argument(
        "--methods",
        metavar="A,B",
        type=lambda names: names.split(","),
        default=list(methods),
        help=f"default: {','.join(methods) or 'all'}",
    )
    parser.add_argument("--driftd", type=shlex.split, default=[DRIFTD], help="the command to measure")
    return parser


def _file(name):
    if not Path(name).is_file():
        raise argparse.ArgumentTypeError(f"{name} is not a file")
    return Path(name)


def _count(text):
    if int(text) < 1:
        raise argparse.ArgumentTypeError("it must be at least 1")
    return int(text)


def streams(options, made):
    """Each stream's name and a plain CSV file of it: those in `made`, then the files."""
    files = [(path.name.partition(".")[0], recorded(path, options.rows)) for path in options.files]
    for name, stream in [*made.items(), *files]:
        header = next(stream, [])
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "stream.csv")
            write_csv(path, chain([[*header[:-1], "label"]], stream))
            yield name, path


def setting(options):
    return f"{subprocess.check_output([*options.driftd, '--version'], text=True).strip()}, {machine()}"


def our_scores(options, path, methods, memory, *more):
    """Each method's result by its name. No `methods` means all of them."""
    which = ["--methods", ",".join(methods)] if methods else ["--all"]
    words = ["compare", path, "--label", "label", *which, "--memory", memory, "--json", *more]
    done = subprocess.run([*options.driftd, *map(str, words)], capture_output=True, text=True)
    if done.returncode:
        raise SystemExit(done.stderr)
    return {result["method"]: result for result in map(json.loads, done.stdout.splitlines())}


def percent(score, key="accuracy", digits=1):
    """† marks a method that had no room for some features or classes."""
    if score is None or score[key] is None:
        return "-"
    return f"{100 * score[key]:.{digits}f}{' †' if score.get('needs_bytes') else ''}"


def microseconds(score):
    spent = score and score["us_per_row"]
    return "-" if spent is None else f"{spent:,.{2 if spent < 1 else 1 if spent < 100 else 0}f}"
