"""Accuracy and CPU time of our learners beside River's, in one run. Prints Markdown tables.

Both timers hold predicting and learning from a dict of named values, and no parsing. Needs the `bench` extra.
"""

import sys
import time
from functools import partial

from labelled import (
    AMPLE,
    GENERATED,
    USUAL,
    generated,
    is_numeric,
    microseconds,
    our_scores,
    parser_for,
    percent,
    recorded,
    setting,
    streams,
)
from measure import markdown_table
from river import __version__ as river_version
from river import ensemble, forest, naive_bayes, tree

SHORT = 2000  # rows; each stream is also run ten times as long
TEN = {"n_models": 10, "seed": 1}


def _of_trees(kind):
    return lambda **text: kind(tree.HoeffdingTreeClassifier(**text), **TEN)


# Our method, and the maker of its counterpart in River.
PEERS = {
    "vfdt": tree.HoeffdingTreeClassifier,
    "hat": partial(tree.HoeffdingAdaptiveTreeClassifier, seed=1),
    "naive-bayes": naive_bayes.GaussianNB,
    "online-bagging": _of_trees(ensemble.BaggingClassifier),
    "adwin-bagging": _of_trees(ensemble.ADWINBaggingClassifier),
    "leveraging-bagging": _of_trees(ensemble.LeveragingBaggingClassifier),
    "auto": partial(forest.ARFClassifier, **TEN),
}


def parsed(header, rows):
    """River's rows, and the settings that name its text columns."""
    kinds = {
        name: float if is_numeric(row[column] for row in rows) else str
        for column, name in enumerate(header[:-1])
    }
    examples = [
        ({name: kinds[name](cell) for name, cell in zip(kinds, row, strict=False) if cell}, row[-1])
        for row in rows
    ]
    nominal = [name for name in kinds if kinds[name] is str]
    return examples, {"nominal_attributes": nominal} if nominal else {}


def river_score(model, examples):
    guesses = []
    start = time.process_time()
    for x, label in examples:
        guesses.append(model.predict_one(x))
        if label:
            model.learn_one(x, label)
    seconds = time.process_time() - start
    right = [guess == label for guess, (_, label) in zip(guesses, examples, strict=True) if label]
    return {"accuracy": sum(right) / len(right), "us_per_row": 1e6 * seconds / len(examples)}


def cells(method, ours, examples, text):
    """One for the table of times, and one for that of accuracies."""
    try:
        theirs = river_score(PEERS[method](**text), examples)
    except (TypeError, ValueError) as error:  # its naive Bayes takes no text, for one
        print(f"River's counterpart of {method} failed: {error}", file=sys.stderr)
        theirs = None
    ratios = [
        f"{theirs['us_per_row'] / score['us_per_row']:.1f}×" if theirs and score["us_per_row"] else "-"
        for score in ours
    ]
    return (
        f"{microseconds(ours[0])} ({microseconds(theirs)}) {', '.join(ratios)}",
        f"{', '.join(map(percent, ours))} ({percent(theirs)})",
    )


def main():
    parser = parser_for(__doc__, PEERS)
    options = parser.parse_args()
    if not set(options.methods) <= set(PEERS):
        parser.error(f"--methods: choose from {', '.join(PEERS)}")
    made = {
        f"{name}, {rows:,} rows": generated(*shape, rows)
        for name, shape in GENERATED.items()
        for rows in ([options.rows] if options.rows else [SHORT, 10 * SHORT])
    }
    titles = ["Method"]
    times, accuracies = ([[f"`{method}`"] for method in options.methods] for _ in range(2))
    for name, path in streams(options, made):
        header, *rows = recorded(path)
        titles.append(name)
        ours = [our_scores(options, path, options.methods, memory) for memory in (AMPLE, USUAL)]
        examples, text = parsed(header, rows)
        for place, method in enumerate(options.methods):
            spent, accuracy = cells(method, [scores[method] for scores in ours], examples, text)
            times[place].append(spent)
            accuracies[place].append(accuracy)
    print(f"{setting(options)}, River {river_version}. `auto` is beside the adaptive random forest.")
    print(f"\nCPU µs a row in {AMPLE}, River's in brackets, and the speed-up in {AMPLE} and in {USUAL}.")
    print(f"\n{markdown_table(titles, times)}")
    print(f"\nAccuracy in % in {AMPLE} and in {USUAL}, and River's in brackets.")
    print(f"\n{markdown_table(titles, accuracies)}")


if __name__ == "__main__":
    main()
