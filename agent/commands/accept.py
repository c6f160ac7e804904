"""Tell a running daemon that what it reported is normal. Open incidents clear, and are learned from.

TARGET may also be an incident's id.

example:
  sudo driftd accept tele/cellar/SENSOR/AM2301.Humidity
"""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Iterator

from agent.base.terminal import path_of
from agent.commands.correcting import configure, correct
from agent.control.control_socket import Json

__all__ = ["configure", "run"]


def run(options: Namespace) -> None:
    correct(options, {"command": "accept", "target": options.target}, _in_words)


def _in_words(answer: Json) -> Iterator[str]:
    for each in answer["accepted"] + answer["left_open"]:
        about = f"{each['kind']} on {path_of(each)}"
        if "instead" in each:
            yield f"Left {about} open: {each['instead']}."
        else:
            yield f"Accepted {about} as normal. {each['effect']}"
    if not answer["accepted"] and not answer["left_open"]:
        yield "No incident was open. The records that it has set lately now count as normal."
