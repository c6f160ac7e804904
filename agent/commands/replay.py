"""Print the events that a recording would have raised. A running daemon is not touched.

example:
  driftd replay greenhouse.csv --columns temperature,humidity
  driftd replay greenhouse.csv --report greenhouse.html
  driftd replay pump.csv --label state --predictions predicted.txt
"""

from __future__ import annotations

import os
from argparse import ArgumentParser, Namespace
from collections.abc import Iterable
from contextlib import nullcontext
from dataclasses import replace
from itertools import islice

from agent.base.errors import UsageError
from agent.base.terminal import note
from agent.base.text import counted
from agent.commands.account import Account
from agent.commands.options import add_config, add_json, given_options, names
from agent.commands.outputs import add_report, check_output
from agent.commands.printer import EventPrinter
from agent.commands.recorded import add_recording, open_recording
from agent.pipeline.pipeline import Pipeline
from agent.pipeline.playback import Playback
from agent.pipeline.unmatched import unmatched
from agent.settings import files
from agent.settings.learner import LearnerSettings
from agent.settings.schema import Settings
from agent.settings.tables import SettingError, fill
from drivers.recordings.recording import Recording, RecordingError
from drivers.recordings.table import DEVICE

ROWS_A_STEP = 5000  # between looks at the progress bar


def configure(parser: ArgumentParser) -> None:
    add_recording(parser)
    parser.add_argument("--columns", metavar="A,B", type=names, help="watch only these columns")
    parser.add_argument("--label", metavar="COLUMN", help="learn to predict this column; it may have gaps")
    parser.add_argument("--method", help="with --label: one of `driftd methods` (default: auto)")
    parser.add_argument("--memory", metavar="SIZE", help="with --label: the learner's (default: 256KiB)")
    parser.add_argument(
        "--predictions",
        metavar="OUT",
        help="with --label: write each row's prediction, made before its label",
    )
    add_report(parser)
    add_config(parser, None)
    add_json(parser)


def run(options: Namespace) -> None:
    source = "/dev/stdin" if options.file == "-" else options.file
    check_output(options, "predictions", recording=source)
    check_output(options, "report", recording=source, predictions=options.predictions)
    settings, predictions = _settings(options), None
    if options.predictions:
        from agent.commands.predictions import Predictions

        predictions = Predictions(options.predictions, options.label)
    printer, collector = EventPrinter(options.json), None
    if options.report:
        from agent.report import page
        from agent.report.collector import Collector

        collector = Collector(printer)
    playback = Playback(settings, "recording", collector or printer)
    try:
        with (
            open_recording(options, settings) as recording,
            predictions.written(recording, playback.pipeline)
            if predictions
            else nullcontext(iter(recording)) as readings,
        ):
            account = Account(recording)
            readings = account.follow(readings)
            if collector:
                readings = collector.follow(readings, playback.pipeline)
            while playback.play(islice(readings, ROWS_A_STEP), recording.capture):
                printer.bar.show(recording.progress(), recording.counts.rows)
    except RecordingError as error:
        raise UsageError(str(error)) from None
    finally:
        printer.bar.hide()
    tally, *notes = _notes(recording, playback.pipeline, printer)
    notes += [f"{each}." for each in unmatched(settings, playback.pipeline)]
    how_read = list(account.lines(playback))
    for line in (*how_read, tally, *notes):
        note(line)
    if collector:
        title = f"Replay of {os.path.basename(source)}"
        page.write(collector.report(title, playback.pipeline, how_read + notes), options.report)


def _settings(options: Namespace) -> Settings:
    settings = files.load(options.config)
    given = given_options(options, "method", "memory")
    if options.label is None:
        if given or options.predictions:
            raise UsageError("--method, --memory and --predictions need --label COLUMN")
        return settings
    try:
        chosen = fill(LearnerSettings, {"device": DEVICE, "label": options.label} | given)
        for table in settings.learner:  # the file's table for this label supplies what was not typed
            if table.label == options.label:
                same = replace(table, method=chosen.method, settings={}) if "method" in given else table
                memory = chosen.memory if "memory" in given else table.memory
                chosen = replace(same, device=DEVICE, label_device="", features=(), memory=memory)
    except SettingError as error:
        raise UsageError(f"--{error}") from None
    agent = replace(settings.agent, memory=settings.agent.memory + chosen.memory)
    return replace(settings, agent=agent, learner=(replace(chosen, keeps_rows=False),))


def _notes(recording: Recording, pipeline: Pipeline, printer: EventPrinter) -> Iterable[str]:
    channels = sum(len(device.channels) for device in pipeline.devices.values())
    yield f"{counted(recording.counts.rows, 'row')}, {counted(channels, 'channel')}: {printer.tally()}."
    if waiting := len(pipeline.registry.probation.sightings):
        yield f"Not watched, with too few readings: {waiting:,}. A device needs ten, a later channel three."
    for learner in pipeline.learners.report() if pipeline.learners else ():
        if learner["labels"]:
            yield "{method} was taught {labels:,} labels, and had {accuracy:.1%} of the latest right.".format(
                **learner
            )
    yield from recording.notes()
    if pipeline.late:
        older = f"{pipeline.late:,} rows were older than the row before them"
        yield f"{older}, and were checked only against your `valid` and `limits`."
