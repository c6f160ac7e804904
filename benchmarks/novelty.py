"""Missed novel rows, false novel rows and total error, with classes held back. Prints Markdown."""

import json
import random
import subprocess
from collections import Counter
from pathlib import Path

from labelled import (
    USUAL,
    header_for,
    is_numeric,
    microseconds,
    our_scores,
    parser_for,
    percent,
    point,
    recorded,
    setting,
    streams,
)
from measure import markdown_table

from models.learners.evaluation import Example
from models.learners.hold_back import HoldBack, NoveltyScore
from models.learners.label_schedule import LabelSchedule

METHODS = ["multi-kernel=128KiB", "ecsminer", "dxminer", "mcm", "clam", "loce", "svsclass"]
METHODS += ["fuzzy-pairs", "fuzzy-modes", "naive-bayes"]
ROWS, FEATURES, CLASSES = 10_000, 8, 5
DELAY, LONGEST_SPELL = 500, 2500
METHOD = (
    f"In {USUAL} unless a size is given, with labels {DELAY} rows late. Each cell has novel rows missed, "
    "other rows called novel and total error, in %, and in brackets CPU µs a row. "
    "† had no room for some features or classes."
)


def apart(count):
    """One cloud for each class, clear of the others."""
    chance = random.Random(1)
    centres = [[chance.gauss(0, 4) for _ in range(FEATURES)] for _ in range(CLASSES)]
    yield header_for(FEATURES)
    for _ in range(count):
        label = chance.randrange(CLASSES)
        yield [*point(chance, centres[label]), f"c{label}"]


def cell(score):
    shares = [percent({key: score[key]}, key) for key in ("mnew", "fnew")]
    return f"{', '.join(shares)}, {percent(score, 'error')} ({microseconds(score)})"


def peer_cell(python, rows, held, delay):
    """StreamNDR answers -1 for any outlier, confirmed or not, and that is taken as its verdict of novel."""
    rows = [row for row in rows if held.keeps(row[-1])]
    numeric = [column for column in range(len(rows[0]) - 1) if is_numeric(row[column] for row in rows)]
    classes, warm_up = sorted({row[-1] for row in rows}), held.spell - delay
    job = {
        "rows": [[float(row[column] or 0) for column in numeric] for row in rows],
        "labels": [classes.index(row[-1]) for row in rows],
        "warm_up": warm_up,
        "delay": delay,
    }
    script = Path(__file__).with_name("streamndr_peer.py")
    answer = json.loads(subprocess.check_output([python, script], input=json.dumps(job), text=True))
    schedule, score = LabelSchedule(delay=delay), NoveltyScore()
    for index, row in enumerate(rows):
        if index >= held.spell:
            guess = answer["guesses"][index - warm_up]
            score.add(schedule.is_novel(row[-1]), guess < 0, guess == job["labels"][index])
        schedule.turn(Example({}, None, row[-1]))
    return cell(score.shares() | {"us_per_row": 1e6 * answer["seconds"] / len(rows)})


def to_hold(labels, spell):
    """The two commonest classes that would get a turn. The first row's class stays, to be learned from."""
    held = []
    for label, _ in Counter(labels).most_common():
        tried = [*held, label]
        if (
            len(held) < 2
            and label != labels[0]
            and set(tried) <= set(filter(HoldBack(tried, spell).keeps, labels))
        ):
            held = tried
    return held


def column(options, path):
    _, *rows = recorded(path)
    spell = max(1, min(LONGEST_SPELL, len(rows) // 5))
    held = to_hold([row[-1] for row in rows], spell)
    words = ["--hold-back", ",".join(held), "--hold-for", spell, "--label-delay", DELAY]
    cells = []
    for entry in options.methods:
        method, _, memory = entry.partition("=")
        cells.append(cell(our_scores(options, path, [method], memory or USUAL, *words)[method]))
    if options.streamndr:
        cells.append(peer_cell(options.streamndr, rows, HoldBack(held, spell), DELAY))
    return cells


def main():
    parser = parser_for(f"{__doc__} A method may have its own memory, as clam=64KiB.", METHODS)
    parser.add_argument("--streamndr", metavar="PYTHON", help="an interpreter that has StreamNDR, to add it")
    options = parser.parse_args()
    names = [f"`{entry}`" for entry in options.methods]
    columns = {"Method": [*names, "StreamNDR's ECSMiner"] if options.streamndr else names}
    for name, path in streams(options, {"apart": apart(options.rows or ROWS)}):
        columns[name] = column(options, path)
    print(f"{setting(options)}. {METHOD}")
    print(f"\n{markdown_table(list(columns), list(zip(*columns.values(), strict=True)))}")


if __name__ == "__main__":
    main()
