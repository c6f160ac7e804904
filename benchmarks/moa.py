"""Scores MOA's learners. Needs a JDK, and the capymoa wheel's capymoa/jar/moa.jar."""

import csv
import os
import subprocess
import sys
from pathlib import Path

from labelled import is_numeric, recorded

TIMING = (
    "In brackets is MOA, with its defaults and no budget. Its timer holds no reading of named values, as its "
    "rows are arrays beforehand. It is the learning thread's CPU time in the quickest of several passes, "
    "which leaves out start-up, warm-up and the garbage collector's threads."
)

# Our method, and its counterpart in MOA.
PEERS = {
    "no-change": "functions.NoChange",
    "naive-bayes": "bayes.NaiveBayes",
    "perceptron": "functions.Perceptron",
    "vfdt": "trees.HoeffdingTree",
    "hat": "trees.HoeffdingAdaptiveTree",
    "online-bagging": "meta.OzaBag",
    "adwin-bagging": "meta.OzaBagAdwin",
    "leveraging-bagging": "meta.LeveragingBag",
    "asht-bagging": "meta.OzaBagASHT",
    "online-boosting": "meta.OzaBoost",
    "adob": "meta.ADOB",
    "bole": "meta.BOLE",
    "dwm": "meta.DynamicWeightedMajority",
    "dacc": "meta.DACC",
    "adacc": "meta.ADACC",
    "awe": "meta.AccuracyWeightedEnsemble",
    "oaue": "meta.OnlineAccuracyUpdatedEnsemble",
    "learn-nse": "meta.LearnNSE",
}


def write_arff(path, rows):
    """Labelled rows only. Names and words are replaced by numbered ones, which need no quoting."""
    columns = list(zip(*(row for row in rows if row[-1]), strict=True))
    with open(path, "w", encoding="ascii", newline="") as file:
        file.write("@relation stream\n")
        for number, cells in enumerate(columns):
            if number < len(columns) - 1 and is_numeric(cells):
                kind, columns[number] = "numeric", [cell or "?" for cell in cells]
            else:
                codes = {word: f"v{code}" for code, word in enumerate(dict.fromkeys(filter(None, cells)))}
                kind = f"{{{','.join(codes.values())}}}"
                columns[number] = [codes.get(cell, "?") for cell in cells]
            file.write(f"@attribute a{number} {kind}\n")
        file.write("@data\n")
        csv.writer(file, lineterminator="\n").writerows(zip(*columns, strict=True))


def scores(jar, path, methods):
    """The result of each method that MOA has, on a CSV file. One that fails is reported and left out."""
    folder, arff, found = path.parent, path.with_suffix(".arff"), {}
    write_arff(arff, list(recorded(path))[1:])
    source = Path(__file__).with_name("MoaScore.java")
    if subprocess.run(["javac", "-proc:none", "-cp", jar, "-d", folder, source]).returncode:
        raise SystemExit(f"could not compile {source.name} against {jar}")
    java = ["java", "-cp", f"{jar}{os.pathsep}{folder}", source.stem, arff]
    for method in filter(PEERS.__contains__, methods):
        done = subprocess.run([*java, PEERS[method]], capture_output=True, text=True)
        if done.returncode:
            print(f"MOA's {PEERS[method]} failed: {done.stderr}", file=sys.stderr)
            continue
        accuracy, spent = map(float, done.stdout.split()[-2:])
        found[method] = {"accuracy": accuracy, "us_per_row": spent}
    return found
