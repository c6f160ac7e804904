"""List the learning methods, or the settings of one.

example:
  driftd methods
  driftd methods vfdt
"""

from __future__ import annotations

from argparse import ArgumentParser, Namespace

from agent.base.errors import UsageError
from agent.base.terminal import print_json, print_paragraph, print_table
from agent.commands.options import add_json
from agent.settings.writing import toml_value
from models.learners import catalogue
from models.learners.method import BaseOption, Option

_TYPES = {bool: "boolean", int: "integer", float: "number", str: "choice"}


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME", nargs="?", type=str.lower, help="show this method's settings")
    add_json(parser)


def run(options: Namespace) -> None:
    if options.name is not None:
        _show_settings(options.name, options.json)
    elif options.json:
        for name in catalogue.METHODS:
            print_json(_entry(name))
    else:
        print_table(
            [
                (name, summary + " (the default)" * (name == catalogue.DEFAULT))
                for name, (_, summary) in catalogue.METHODS.items()
            ]
        )
        print("\n`driftd methods NAME` shows a method's settings. `driftd compare` tries them on your data.")


def _entry(name: str) -> dict[str, object]:
    return {"method": name, "summary": catalogue.METHODS[name][1], "default": name == catalogue.DEFAULT}


def _show_settings(name: str, as_json: bool) -> None:
    try:
        settings = catalogue.find(name).options
    except ValueError as error:
        raise UsageError(str(error)) from None
    if as_json:
        print_json(_entry(name) | {"settings": [_fields(option) for option in settings]})
        return
    print_paragraph(f"{name}: {catalogue.METHODS[name][1]}")
    print("\nIts settings, with their defaults:" if settings else "\nIt has no settings.")
    for option in settings:
        print(f"\n  {option.name} = {toml_value(option.default)}")
        print_paragraph(f"{option.help.rstrip('.')}; {option.allowed()}", "      ")


def _fields(option: Option | BaseOption) -> dict[str, object]:
    fields = {"name": option.name, "default": option.default, "help": option.help}
    if isinstance(option, BaseOption):
        return fields | {"type": "method"}
    kind = _TYPES[type(option.default)]
    if kind == "choice":
        return fields | {"type": kind, "choices": option.choices}
    return fields | {"type": kind} | ({} if kind == "boolean" else {"low": option.low, "high": option.high})
