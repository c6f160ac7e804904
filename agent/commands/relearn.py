"""Tell a running daemon that a sensor was replaced. It is learned afresh, and its incidents clear.

example:
  sudo driftd relearn zigbee2mqtt/greenhouse
"""

from __future__ import annotations

from argparse import Namespace

from agent.base.text import counted
from agent.commands.correcting import configure, correct
from agent.control.control_socket import Json

__all__ = ["configure", "run"]


def run(options: Namespace) -> None:
    correct(options, {"command": "relearn", "target": options.target}, _in_words)


def _in_words(answer: Json) -> list[str]:
    paths = [f"Learning {path} afresh." for path in answer["relearning"]]
    return [*paths, f"Closed {counted(answer['closed'], 'incident')}. {answer['effect']}"]
