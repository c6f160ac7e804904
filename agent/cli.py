"""The `driftd` command."""

from __future__ import annotations

import argparse
import os
import sys
from importlib import import_module
from io import TextIOWrapper

from agent.base.errors import CommandError
from agent.base.text import printable

# Each is a module in agent.commands with a docstring for its help, `configure` and `run`.
COMMANDS = {
    "demo": "simulated sensors with faults, through the real pipeline",
    "run": "the daemon",
    "check": "validate a configuration and show its memory plan",
    "status": "a running daemon's sources, devices, channels and open incidents",
    "query": "ask a running daemon about what it has seen",
    "watch": "follow the events and state of every node on a broker",
    "replay": "the events that a recording would have raised",
    "compare": "rank learning methods on a labelled recording",
    "methods": "the catalogue of learning methods, and their settings",
    "label": "teach a running learner what state its device was in",
    "accept": "this is normal: clear an incident and learn from it",
    "mute": "be quiet about something for a while, or in a recurring window",
    "relearn": "the sensor was replaced: learn it afresh",
    "forget": "the device or channel is gone",
    "decode": "show the readings in a message or a serial stream",
    "probe": "listen to a port or a broker, and write a configuration for it",
    "install": "set up the systemd service, or undo that",
}


def main() -> int:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # or numpy starts a thread for each core
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # for a name that the locale cannot spell
    try:
        return _run(sys.argv[1:])
    except CommandError as error:
        return _fail(error)
    except ImportError as error:
        from agent.base.libraries import numpy_failure

        if failure := numpy_failure(error):
            return _fail(failure)
        raise
    except BrokenPipeError:  # as under `| head`; Python would complain again when it flushes
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except KeyboardInterrupt:
        return 1


def _fail(error: CommandError) -> int:
    print(f"driftd: {printable(str(error))}", file=sys.stderr)
    return error.exit_status


def _run(words: list[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="driftd",
        description="Watches serial and MQTT sensors for anomalies, failures and drift.",
        epilog="Start with `driftd demo`. `driftd COMMAND --help` explains each command.",
    )
    parser.add_argument("--version", action="store_true", help="show the version, and whether it is compiled")
    commands = parser.add_subparsers(metavar="COMMAND")
    for name, summary in COMMANDS.items():
        command = commands.add_parser(
            name, help=summary, formatter_class=argparse.RawDescriptionHelpFormatter
        )
        if words[:1] == [name]:
            module = import_module(f"agent.commands.{name}")
            command.description = module.__doc__
            command.set_defaults(run=module.run)
            module.configure(command)
    naming = words[:2] if words[:1] == ["query"] else words[:1]
    if any(word.startswith(("-c", "--config", "--json")) for word in naming):
        parser.error(
            "put options last, as in `driftd status -c FILE` or `driftd query stats CHANNEL -c FILE`"
        )
    options = parser.parse_args(words)
    if options.version:
        from agent.base.version import VERSION, build

        print(f"driftd {VERSION} ({build()})")
    elif "run" in options:
        options.run(options)
        sys.stdout.flush()
    else:
        parser.print_help(sys.stderr)
        return 2
    return 0
