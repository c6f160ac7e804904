"""Rank learning methods on a labelled recording, and print the configuration for the best.

Each row is predicted before its label is told. A running daemon is not touched.

example:
  driftd compare pump.csv --label state
  driftd compare pump.csv --label state --all --memory 64KiB --label-rate 0.1
  driftd compare pump.csv --label state --all --hold-back cavitating,dry
"""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from itertools import islice

from agent.base.errors import UsageError
from agent.base.terminal import ProgressBar, note, print_json, print_table
from agent.base.text import size
from agent.commands.compare.contest import BASELINE, SEED, Contest, Entrant
from agent.commands.compare.standings import notes_on, result_of, table_of
from agent.commands.options import add_config, add_json, names
from agent.commands.recorded import add_recording, open_recording
from agent.settings import files
from agent.settings.learner import DEFAULT_MEMORY, LearnerSettings
from agent.settings.values import ExpectedError, byte_size
from agent.settings.writing import toml_line, toml_size, toml_value
from drivers.recordings.recording import Recording, RecordingError
from drivers.recordings.table import DEVICE
from models.learners import catalogue
from models.learners.hold_back import HoldBack
from models.learners.label_schedule import LabelSchedule

SHORTLIST = (catalogue.DEFAULT, "naive-bayes", "hat", "leveraging-bagging", "bole", "dacc")
MOST_DELAY = 10_000  # rows wait in memory for their labels
ROWS_A_BLOCK = 500
HELD_DELAY = 500  # with labels told at once, a class would be novel for one row
SPELL = 2500


def configure(parser: ArgumentParser) -> None:
    add_recording(parser)
    parser.add_argument("--label", metavar="COLUMN", required=True, help="the column to predict")
    which = parser.add_mutually_exclusive_group()
    which.add_argument("--all", action="store_true", help="try every method")
    which.add_argument(
        "--methods", metavar="A,B", type=names, help=f"try these (default: {', '.join(SHORTLIST)})"
    )
    parser.add_argument(
        "--memory", metavar="SIZE", help=f"each method's budget (default: {size(DEFAULT_MEMORY)})"
    )
    parser.add_argument(
        "--label-rate", metavar="SHARE", type=float, default=1.0, help="tell only this share of the labels"
    )
    parser.add_argument(
        "--label-delay",
        metavar="ROWS",
        type=int,
        help=f"tell each label this many rows late (default: 0, or {HELD_DELAY} with --hold-back)",
    )
    parser.add_argument(
        "--hold-back",
        metavar="A,B",
        type=names,
        help="make these classes appear mid-stream, vanish and recur",
    )
    parser.add_argument(
        "--hold-for", metavar="ROWS", type=int, help=f"how long they stay away, and stay (default: {SPELL})"
    )
    parser.add_argument("--columns", metavar="A,B", type=names, help="learn from only these columns")
    add_config(parser, None)
    add_json(parser)


def run(options: Namespace) -> None:
    configured = _configured(options)
    memory = _memory(options.memory, configured.memory if configured else DEFAULT_MEMORY)
    contest = Contest(
        _entrants(options, configured, memory), options.label, _schedule(options), _held(options)
    )
    recording = _play(contest, options)
    ranking = contest.ranking()
    results = [result_of(entrant, contest) for entrant in ranking]
    for line in notes_on(contest, recording, results):
        note(line)
    if options.json:
        for result in results:
            print_json(result)
        return
    print_table(table_of(results))
    if ranking[0].method == BASELINE:
        print("\nNo method did better than repeating the last label, which works only while labels arrive.")
    print()
    _print_toml(ranking[0], memory, configured, options)


def _configured(options: Namespace) -> LearnerSettings | None:
    """The configuration's first learner of this label."""
    if options.config is None:
        return None
    learners = files.load(options.config).learner
    found = next((learner for learner in learners if learner.label == options.label), None)
    if found is None:
        raise UsageError(f"{options.config}: no [[learner]] has label = {toml_value(options.label)}")
    return found


def _memory(given: str | None, default: int) -> int:
    try:
        return default if given is None else byte_size(given)
    except ExpectedError as error:
        raise UsageError(f"--memory: expected {error}, but found {given!r}") from None


def _schedule(options: Namespace) -> LabelSchedule:
    if not 0.0 < options.label_rate <= 1.0:
        raise UsageError("--label-rate: expected a share above 0 and at most 1, such as 0.1")
    usual = HELD_DELAY if options.hold_back else 0
    delay = usual if options.label_delay is None else options.label_delay
    if not 0 <= delay <= MOST_DELAY:
        raise UsageError(f"--label-delay: expected a number of rows from 0 to {MOST_DELAY}")
    return LabelSchedule(options.label_rate, delay, SEED)


def _held(options: Namespace) -> HoldBack | None:
    if options.hold_back is None and options.hold_for is None:
        return None
    if not options.hold_back:
        raise UsageError("--hold-back: name at least one class")
    spell = SPELL if options.hold_for is None else options.hold_for
    if spell < 1:
        raise UsageError("--hold-for: expected a number of rows, at least 1")
    return HoldBack(options.hold_back, spell)


def _entrants(options: Namespace, configured: LearnerSettings | None, memory: int) -> list[Entrant]:
    """The baseline comes first."""
    if options.methods == []:
        raise UsageError("--methods: name at least one; `driftd methods` lists them")
    settings = {configured.method: configured.settings} if configured else {}
    chosen = catalogue.METHODS if options.all else options.methods or [*SHORTLIST, *settings]
    methods = dict.fromkeys([BASELINE, *map(str.lower, chosen)])
    try:
        entrants = [Entrant(method, settings.get(method, {}), memory) for method in methods]
    except ValueError as error:
        raise UsageError(str(error)) from None
    if entrants[0].classifier is None:
        raise UsageError(f"no method fits in {size(memory)}; try --memory 64KiB")
    return entrants


def _play(contest: Contest, options: Namespace) -> Recording:
    bar = ProgressBar()
    try:
        with open_recording(options) as recording:
            readings = iter(recording)
            while contest.play(islice(readings, ROWS_A_BLOCK)):
                bar.show(recording.progress(), recording.counts.rows)
    except RecordingError as error:
        raise UsageError(str(error)) from None
    finally:
        bar.hide()
    if contest.held:
        _check_appeared(contest.held, contest.classes)
    if not contest.labelled:
        raise UsageError(f"no row has a label in the column {options.label!r}")
    if not contest.schedule.told:
        raise UsageError("no label was told before the end; raise --label-rate or lower --label-delay")
    return recording


def _check_appeared(held: HoldBack, classes: set[str]) -> None:
    for name, spells in held.joins_at.items():
        if name not in classes:
            raise UsageError(
                f"--hold-back: {name!r} never appeared in its turns, the first after {spells * held.spell:,} "
                f"rows of the {held.kept:,} kept; check the name, or lower --hold-for"
            )


def _print_toml(winner: Entrant, memory: int, configured: LearnerSettings | None, options: Namespace) -> None:
    device = configured.device if configured else DEVICE
    keys = {
        "device": device,
        "label": options.label,
        "features": [f"{device}/{name}" for name in options.columns or () if name != options.label],
        "method": winner.method,
        "memory": toml_size(memory),
        "settings": winner.settings,
    }
    if configured:
        print("# Set these keys in the learner that you have, and keep its others.")
    else:
        print(f"# Replace {DEVICE} with the device's name, as `driftd status` shows it.")
    print("[[learner]]")
    for key, value in keys.items():
        if value:
            print(toml_line(key, value))
