"""Accuracy, CPU time and peak memory of every method, as `driftd compare` gives them. Prints Markdown."""

import shutil
from pathlib import Path

import moa
from labelled import (
    AMPLE,
    GENERATED,
    generated,
    microseconds,
    our_scores,
    parser_for,
    percent,
    setting,
    streams,
)
from measure import markdown_table

SMALL = "128KiB"
ROWS = 5000
METHOD = (
    f"For each stream: accuracy in {AMPLE} and in {SMALL}, then CPU µs a row and peak memory in {AMPLE}. "
    "Our timer holds reading each row's named values, predicting and learning, but no parsing. "
    "† had no room for some features or classes."
)


def cells(ample, small, peer):
    accuracy, spent = percent(ample), microseconds(ample)
    if peer:
        accuracy, spent = f"{accuracy} ({percent(peer)})", f"{spent} ({microseconds(peer)})"
    return [accuracy, percent(small), spent, f"{ample['peak_bytes'] / 1024:,.1f}"]


def main():
    parser = parser_for(__doc__, ())
    parser.add_argument("--moa", metavar="JAR", type=Path, help=f"run MOA too. {moa.__doc__}")
    options = parser.parse_args()
    if options.moa and not (options.moa.is_file() and shutil.which("javac")):
        parser.error("--moa needs MOA's jar, and javac on the path")
    made = {name: generated(*shape, options.rows or ROWS) for name, shape in GENERATED.items()}
    titles, lines = ["Method"], {}
    for name, path in streams(options, made):
        ample, small = (our_scores(options, path, options.methods, memory) for memory in (AMPLE, SMALL))
        methods = options.methods or sorted(ample)
        peers = moa.scores(options.moa, path, methods) if options.moa else {}
        titles += [f"{name}, %", SMALL, "µs", "KiB"]
        for method in methods:
            lines.setdefault(method, [f"`{method}`"]).extend(
                cells(ample[method], small[method], peers.get(method))
            )
    print(f"{setting(options)}. {METHOD}")
    print(moa.TIMING if options.moa else "MOA was skipped: give its jar with --moa.")
    print(f"\n{markdown_table(titles, list(lines.values()))}")


if __name__ == "__main__":
    main()
