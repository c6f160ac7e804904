"""The options with which `replay` and `compare` open a recording."""

from argparse import ArgumentParser, Namespace

from agent.base import topics
from agent.commands.options import names
from drivers.recordings.hints import Hints
from drivers.recordings.recording import Recording
from drivers.recordings.times import UNITS


def add_recording(parser: ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="a recording, or - for standard input")
    add = parser.add_argument_group("when the file leaves it open").add_argument
    add("--time", metavar="COLUMN", type=names, help="the time column, or DATE,TIME for two")
    add("--time-unit", type=str.lower, choices=list(UNITS), help="what a time that is a plain number counts")
    add("--dates", type=str.lower, choices=("dmy", "mdy", "ymd"), help="the order of day, month and year")
    add("--decimal", type=str.lower, choices=("comma", "point"), help="the decimal mark")
    add("--device", metavar="COLUMN", help="the column that names each row's device")


def open_recording(options: Namespace) -> Recording:
    return Recording(options.file, Hints(*(vars(options)[name] for name in Hints._fields)), (topics.ROOT,))
