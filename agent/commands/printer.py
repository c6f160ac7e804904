"""Prints the events of a replay or the demo, and counts them."""

from __future__ import annotations

from collections import Counter

from agent.base.terminal import ProgressBar, print_event, print_json
from agent.base.text import counted
from agent.incidents.events import Event


class EventPrinter:
    def __init__(self, as_json: bool) -> None:
        self.bar = ProgressBar()
        self._print = print_json if as_json else print_event
        self._raised = Counter[str]()

    def __call__(self, event: Event) -> None:
        self.bar.hide()
        self._print(event.fields)
        if event.fields["state"] != "cleared":
            self._raised.update(event.branches)

    def tally(self) -> str:
        return f"{counted(self._raised['alerts'], 'alert')} and {counted(self._raised['notices'], 'notice')}"
