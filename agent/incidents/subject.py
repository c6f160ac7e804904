"""What conditions are about, as the policy sees it."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable
from typing import NamedTuple

from models.signals.condition import Condition

NODE = "driftd"  # the device named in events about the daemon itself
# A device, its learner and its serial source may all have one name, and each has incidents of its own.
CHANNEL, DEVICE, LEARNER, SOURCE, ITSELF = "channel", "device", "learner", "source", "itself"


class Place(NamedTuple):
    device: str
    channel: str | None
    scope: str


class Subject:
    """By itself it is something with no model, whose conditions come from a call, such as the node's disk."""

    def __init__(self, place: Place, now: Callable[[], float], state: Callable[[], list[Condition]]) -> None:
        self.place = place
        self.now = now  # in seconds that pause while it cannot be heard
        self.conditions = state

    def born(self) -> float:
        """When its history began."""
        return -math.inf

    def known_until(self) -> float:
        """Up to when its conditions are known to be as stated."""
        return self.now()

    def unit(self) -> str:
        return ""

    def is_disabled(self, kind: str, channels: Iterable[str] = ()) -> bool:
        return False

    def excuses(self, condition: Condition) -> bool:
        """Whether its device is in a known state in which this is normal."""
        return False

    def accept(self, condition: Condition, by_owner: bool) -> str:
        """Have the condition's detector take it as normal. Returns what follows; empty if it cannot."""
        return ""

    def heed(self, conditions: list[Condition], doubt: int, again_at: float) -> None:
        """Take the policy's word on what may be learned, and on when it next wants to see a reading."""
