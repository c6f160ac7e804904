"""Output for a person at a terminal. Names come from the network, so every cell is made printable."""

from __future__ import annotations

import json
import os
import shutil
import sys
import textwrap
import time
from collections.abc import Sequence
from datetime import datetime
from typing import Any

from agent.base.text import printable

_COLOURS = {"ALERT": "1;31", "notice": "33", "cleared": "32"}
_PROGRESS_AFTER = 1.0  # seconds; a short job shows no bar
_BAR_WIDTH = 30


def print_json(fields: object) -> None:
    print(json.dumps(fields, allow_nan=False))


def note(text: str) -> None:
    """A remark that is not a result. It keeps its place among the results when both go to one file."""
    sys.stdout.flush()
    print(printable(text), file=sys.stderr)


def print_table(rows: Sequence[Sequence[object]], indent: str = "") -> None:
    cells = [[printable(str(cell)) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        print(indent + "  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip())


def local_time(stamp: str) -> str:
    moment = datetime.fromisoformat(stamp)
    try:
        return moment.astimezone().strftime("%Y-%m-%d %H:%M:%S")
    except (OverflowError, OSError):  # beyond a 32-bit clock
        return moment.strftime("%Y-%m-%d %H:%M:%S UTC")


def path_of(event: dict[str, Any]) -> str:
    """What an event or incident is about, as `accept` and `mute` take it."""
    return "/".join(filter(None, (event["device"], event["channel"])))


def print_event(event: dict[str, Any], prefix: str = "") -> None:
    tag = "cleared" if event["state"] == "cleared" else "notice" if event["severity"] == "info" else "ALERT"
    shown = f"{tag:7}"
    if sys.stdout.isatty() and not os.environ.get("NO_COLOR"):
        shown = f"\x1b[{_COLOURS[tag]}m{shown}\x1b[0m"
    path = prefix + path_of(event)
    kind = f"{event['class']}/{event['kind']}"
    print(f"{local_time(event['time'])}  {shown}  {printable(f'{kind:19} {path}')}")
    print_paragraph(event["message"], "    ")


def print_paragraph(text: str, indent: str = "") -> None:
    width = min(shutil.get_terminal_size().columns, 110)
    wrapper = textwrap.TextWrapper(width, initial_indent=indent, subsequent_indent=indent)
    wrapper.break_long_words = wrapper.break_on_hyphens = False  # so that a name can be copied
    print(wrapper.fill(printable(text)))


class ProgressBar:
    """Drawn on standard error, and only if that is a terminal."""

    def __init__(self) -> None:
        self._next = time.monotonic() + _PROGRESS_AFTER if sys.stderr.isatty() else float("inf")
        self._drawn = False

    def show(self, share: float | None, rows: int) -> None:
        if time.monotonic() >= self._next:
            self._next, self._drawn = time.monotonic() + 0.1, True
            bar = "" if share is None else f"[{'#' * int(share * _BAR_WIDTH):{_BAR_WIDTH}}] {share:4.0%}  "
            print(f"\r{bar}{rows:,} rows", end="", file=sys.stderr, flush=True)

    def hide(self) -> None:
        if self._drawn:
            self._drawn = False
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)
