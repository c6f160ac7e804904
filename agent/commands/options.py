"""Options that several commands share."""

from __future__ import annotations

import os
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from typing import Any

from agent.control import control_socket
from agent.settings import files, places
from agent.settings.values import ExpectedError, time_span


def add_config(parser: ArgumentParser, default: str | None = places.DEFAULT_FILE) -> None:
    about = f"the configuration (default: {default})" if default else "a configuration to take settings from"
    parser.add_argument("-c", "--config", metavar="FILE", default=default, help=about)


def add_json(parser: ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print one JSON object a line")


def names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",") if name.strip()]


def seconds(text: str) -> float:
    try:
        return time_span(text)
    except ExpectedError as error:
        raise ArgumentTypeError(f"expected {error}") from None


def given_options(options: Namespace, *keys: str) -> dict[str, Any]:
    """Those of these options that the user typed."""
    return {key: value for key in keys if (value := getattr(options, key))}


def ask_daemon(options: Namespace, request: control_socket.Json) -> control_socket.Json:
    path = options.config
    no_file = path == places.DEFAULT_FILE and not os.path.exists(path)
    return control_socket.ask(places.client_sockets(files.load(None if no_file else path), path), request)
