"""The options with which `replay` and `compare` open a recording."""

from argparse import ArgumentParser, Namespace

from agent.base import topics
from agent.commands.options import names
from agent.settings.schema import Settings
from agent.settings.sources import MqttSource, SerialSource
from drivers.broker import matcher
from drivers.recordings.hints import Hints, Sources
from drivers.recordings.recording import Recording
from drivers.recordings.times import UNITS


def add_recording(parser: ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="a recording, or - for standard input")
    add = parser.add_argument_group("when the file leaves it open").add_argument
    add("--time", metavar="COLUMN", type=names, help="the time column, or its parts: DATE,TIME")
    add("--time-unit", type=str.lower, choices=list(UNITS), help="what a time that is a plain number counts")
    add("--dates", type=str.lower, choices=("dmy", "mdy", "ymd"), help="the order of day, month and year")
    add("--decimal", type=str.lower, choices=("comma", "point"), help="the decimal mark")
    add("--device", metavar="A,B", type=names, help="the columns that name each row's device")


def open_recording(options: Namespace, settings: Settings | None = None) -> Recording:
    """A capture is decoded as the sources in `settings` would decode it."""
    tables = settings.source if settings else ()
    sources = Sources(
        [(matcher(each.topics), each.decode_options) for each in tables if isinstance(each, MqttSource)],
        {each.title: each.decode_options for each in tables if isinstance(each, SerialSource)},
    )
    hints = Hints(*(vars(options)[name] for name in Hints._fields))
    return Recording(options.file, hints, (topics.ROOT,), sources)
