# driftd: compile
"""A port or a broker, as the pipeline knows it."""

from __future__ import annotations

from typing import Final, final

from agent.pipeline.bursts import Bursts
from models.signals.condition import Attention, Condition
from models.units import DAY, HOUR

LINK_GRACE: Final = 15.0  # seconds: a broker's restart or a replugged cable is not worth an alert
FIRST_READING_WITHIN: Final = DAY
FIRST_WIRED_READING_WITHIN: Final = HOUR  # by then the port has been reopened twice
UNHEARD: Final = "unheard_sources"  # a note: since when each has delivered nothing
DOWN: Final = "#down"  # aspects, which no bridge can be called
EMPTY: Final = "#empty"


@final
class Source:
    def __init__(self, name: str, wired: bool, added: float) -> None:
        self.name = name
        self.wired = wired  # a cable to one thing, so if all of it goes quiet the link is to blame
        self.added = added  # moved on by the time for which it has been down
        self.attention = Attention()
        self.bursts = Bursts()
        self.heard = False
        self.known = False  # whether it is up or down
        self.audible = False  # it is up, or delivers despite a problem, as with one filter refused
        self.problem = ""
        self.down_since = 0.0

    def conditions(self, now: float, has_devices: bool) -> list[Condition]:
        """What is not yet known is stated as not holding, so that it neither raises nor clears."""
        found: list[Condition] = []
        if self.problem or not self.known:
            down = Condition("link", "link-down", True, now - self.down_since).noting("problem", self.problem)
            down.aspect, down.strength = DOWN, float(self.known and down.lasted >= LINK_GRACE)
            found.append(down)
        if not (self.heard or has_devices) and now >= self._empty_at():
            empty = Condition("link", "link-empty", True, now - self.added)
            empty.aspect, empty.strength = EMPTY, float(self.audible)
            found.append(empty)
        return found

    def due(self, now: float) -> float:
        """When its conditions next change by themselves, if that is still to come."""
        due = self.down_since + LINK_GRACE if self.problem else self._empty_at()
        return due if due > now else now + DAY

    def _empty_at(self) -> float:
        return self.added + (FIRST_WIRED_READING_WITHIN if self.wired else FIRST_READING_WITHIN)
