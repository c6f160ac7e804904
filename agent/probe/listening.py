"""Drives a connection until the time is up or the user presses Ctrl-C."""

from __future__ import annotations

import select
import signal
import time
from collections.abc import Iterator
from typing import Protocol

from agent.base.errors import CommandError
from agent.base.terminal import note

_TURN_SECONDS = 0.05


class Link(Protocol):
    up: bool
    problem: str

    def fileno(self) -> int | None: ...
    def patience(self, now: float) -> float: ...
    def service(self, now: float) -> None: ...
    def close(self) -> None: ...


def turns(link: Link, name: str, seconds: float) -> Iterator[float]:
    """After each turn, the seconds since the link came up. One that fails before that is an error."""
    interrupts: list[int] = []
    usual = signal.signal(signal.SIGINT, lambda number, _frame: interrupts.append(number))
    began = None
    try:
        while not interrupts:
            now = time.monotonic()
            link.service(now)
            if began is None and link.up:
                began = now
                note(f"Listening to {name} for {seconds:g} s. Ctrl-C ends early.")
            if link.problem and began is None:
                raise CommandError(f"{name}: {link.problem}")
            if link.problem:
                note(f"{name}: {link.problem}, so listening ended early")
                return
            if began is not None:
                yield now - began
                if now - began >= seconds:
                    return
            fd = link.fileno()
            select.select([] if fd is None else [fd], [], [], min(link.patience(now), _TURN_SECONDS))
    finally:
        signal.signal(signal.SIGINT, usual)
        link.close()
