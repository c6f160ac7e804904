"""What the commands that correct a running daemon share."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterable

from agent.base.terminal import print_json
from agent.base.text import printable
from agent.commands.options import add_config, add_json, ask_daemon
from agent.control.control_socket import Json


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("target", metavar="TARGET", help="a device, a device/channel, or a glob on either")
    add_config(parser)
    add_json(parser)


def correct(options: Namespace, request: Json, in_words: Callable[[Json], Iterable[str]]) -> None:
    answer = ask_daemon(options, request)
    if options.json:
        print_json(answer)
    else:
        print(*map(printable, in_words(answer)), sep="\n")
