"""Name a device's operating mode, or tell its learner what state it was in or is going to be in.

A device with no learner has its current mode named.
With a learner and no span, the latest reading is labelled. A TIME is a local time such as 14:30 or
"2026-03-14 14:30", or how long ago, such as 10m.

example:
  sudo driftd label compressor dry-running --mode 4 --bad
  sudo driftd label pump1 cavitating --since 10m
  sudo driftd label pump1 idle --since 14:00 --until 14:30
  sudo driftd label pump1 running --next 5m
"""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from functools import partial

from agent.base.text import counted
from agent.commands.correcting import correct
from agent.commands.options import add_config, add_json, given_options, seconds
from agent.control.control_socket import Json
from models.units import duration


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("device", metavar="DEVICE")
    parser.add_argument("state", metavar="STATE")
    parser.add_argument("--since", "--from", metavar="TIME", help="the start of the span")
    parser.add_argument("--until", "--to", metavar="TIME", help="its end (default: now)")
    parser.add_argument(
        "--next", "--for", type=seconds, metavar="LENGTH", help="also label the readings that are to come"
    )
    parser.add_argument(
        "--mode", type=int, metavar="NUMBER", help="name this mode (default: the current one)"
    )
    parser.add_argument("--bad", action="store_true", help="alert whenever the device is in that mode")
    add_config(parser)
    add_json(parser)


def run(options: Namespace) -> None:
    given = given_options(options, "device", "state", "since", "until", "next", "mode", "bad")
    correct(options, {"command": "label"} | given, partial(_in_words, options.device, options.state))


def _in_words(device: str, state: str, answer: Json) -> Iterator[str]:
    if "mode" in answer:
        alerts = ", and raises an alert" if answer["bad"] else ""
        yield f"Mode {answer['mode']} of {device} is now {state}{alerts}."
        return
    readings, ahead = answer["readings"], answer["seconds_ahead"]
    if readings or not ahead:
        yield f"Labelled {counted(readings, 'reading')} of {device} as {state}."
    if ahead:
        yield f"Readings of {device} in the next {duration(ahead)} will be labelled {state}."
    elif not readings:
        yield "Only unlabelled readings of the last week can be labelled, and older ones are thinned out."
