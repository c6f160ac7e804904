"""Run a simulated greenhouse with faults through the real pipeline. Needs no broker, hardware or root.

example:
  driftd demo
  driftd demo --report demo.html
"""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from dataclasses import replace

from agent.base.terminal import print_paragraph
from agent.commands.options import add_config, add_json
from agent.commands.outputs import add_report, check_output
from agent.commands.printer import EventPrinter
from agent.pipeline.playback import Playback
from agent.settings import files
from agent.settings.learner import LearnerSettings
from drivers.simulator import DAYS, FAN, FAN_LABEL, Greenhouse


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("--seed", type=int, default=1, help="another seed gives other weather")
    add_report(parser)
    add_config(parser, None)
    add_json(parser)


def run(options: Namespace) -> None:
    check_output(options, "report")
    printer, collector = EventPrinter(options.json), None
    if options.report:
        from agent.report import page
        from agent.report.collector import Collector

        collector = Collector(printer)

    def narrate(text: str, indent: str = "") -> None:
        if not options.json:
            print()
            print_paragraph(indent + text)

    settings = replace(files.load(options.config), learner=(LearnerSettings(device=FAN, label=FAN_LABEL),))
    playback = Playback(settings, "simulator", collector or printer)
    narrate(
        f"Simulating {DAYS} days of a greenhouse. driftd is told nothing about its sensors, "
        "except that it should learn to predict the fan's job. "
        "Lines that start with >> say what the simulator breaks; the rest is what driftd makes of it."
    )
    readings = Greenhouse(options.seed).readings(lambda text: narrate(text, ">> "))
    playback.play(collector.follow(readings, playback.pipeline) if collector else readings)
    if collector:
        page.write(collector.report("A simulated greenhouse", playback.pipeline), options.report)
    narrate(f"{playback.pipeline.readings:,} readings gave {printer.tally()}.")
    narrate("To try your own data: driftd replay FILE.csv")
