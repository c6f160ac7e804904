"""Keep a running daemon quiet about some devices or channels. With no TARGET, list the mutes.

Whatever is still wrong when a mute ends is reported then.

example:
  sudo driftd mute 'zigbee2mqtt/greenhouse_*' --for 2h
  sudo driftd mute 'plant/*' --daily 02:00-03:30 --days sat,sun
  sudo driftd mute 'plant/*' --off
"""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from functools import partial

from agent.base.errors import UsageError
from agent.base.terminal import local_time
from agent.base.text import counted
from agent.commands.correcting import correct
from agent.commands.options import add_config, add_json, given_options, names, seconds
from agent.control.control_socket import Json


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("target", metavar="TARGET", nargs="?", help="a device, a device/channel, or a glob")
    parser.add_argument("--for", dest="length", type=seconds, metavar="LENGTH", help="from now, such as 2h")
    parser.add_argument("--daily", metavar="HH:MM-HH:MM", help="a recurring window, in local time")
    parser.add_argument(
        "--days", type=names, metavar="DAY,DAY", help="with --daily: the days on which it starts"
    )
    parser.add_argument("--off", action="store_true", help="remove this target's mutes")
    add_config(parser)
    add_json(parser)


def run(options: Namespace) -> None:
    given = given_options(options, "target", "length", "daily", "days", "off")
    ways = given.keys() & {"length", "daily", "off"}
    if given and not (options.target and len(ways) == 1 and (options.daily or not options.days)):
        raise UsageError("give a TARGET and one of: --for 2h, --daily 02:00-03:30 [--days sat,sun], --off")
    correct(options, {"command": "mute"} | given, partial(_in_words, options))


def _in_words(options: Namespace, answer: Json) -> Iterator[str]:
    if options.off:
        yield f"Removed the mutes of {options.target}."
    for mute in answer["mutes"]:
        when = (
            f"until {local_time(mute['until'])}"
            if "until" in mute
            else f"{mute['daily']} on {','.join(mute['days'])}"
        )
        yield f"{mute['target']} is muted {when}; it matches {counted(mute['channels'], 'channel')}."
    if not answer["mutes"]:
        yield "Nothing is muted."
