"""One thing that is wrong, and what has been told of it."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from typing import Any

from agent.incidents.events import INFO
from agent.incidents.spells import Spells, faded
from agent.incidents.subject import Place
from models.signals.condition import Condition
from models.signals.device_catalogue import KINDS
from models.units import DAY, HOUR, MINUTE

WORSE = 2.0  # times the strength that was told
GROWN = 1.1
BETWEEN_TURNS = (10 * MINUTE, HOUR, 6 * HOUR, 12 * HOUR)  # after the first telling, the second, and so on

Key = tuple[Place, str, str]  # with the kind and the aspect


@dataclass
class Incident:
    place: Place
    kind: str
    aspect: str
    since: float  # in wall time; all other times are the subject's own
    spells: Spells
    id: str = ""  # that of its first event; empty while a mute holds that back
    severity: str = INFO
    cause: str = ""
    message: str = ""
    branches: list[str] = field(default_factory=list)
    withheld: bool = False  # a mute is holding back the latest telling
    stated: bool = True  # its detector still had something to say at the last look
    # What has been told.
    names: list[str] = field(default_factory=list)
    tellings: int = 0  # within a day of each other
    turn: float = 0.0
    strength: float = 1.0
    # How it has grown.
    peak: float = 1.0
    seen_at: float = 0.0
    grown_at: float = 0.0

    @property
    def key(self) -> Key:
        return self.place, self.kind, self.aspect

    @property
    def alert(self) -> bool:
        return self.severity != INFO

    def follow(self, condition: Condition, now: float) -> None:
        """The condition holds."""
        self.spells.holds(now)
        # It takes some readings to be sure of a turn, and its size may have been told in the meantime.
        told_since = self.spells.told_at > now - condition.since_turn
        self.turn = condition.turn if told_since else min(self.turn, condition.turn)
        if self.alert:
            # An alert that has long been milder than was told can double from where it now is.
            self.peak = max(condition.strength, faded(self.peak, now - self.seen_at))
            self.strength, self.seen_at = min(self.strength, self.peak), now
        elif condition.strength > GROWN * self.peak:
            self.peak, self.grown_at = condition.strength, now

    def news_in(self, condition: Condition, now: float, explained: bool) -> float:
        """Seconds until a condition that holds is to be told again. If another alert explains it, that is."""
        if explained:  # the other alert has told how bad it is
            self.strength = max(self.strength, condition.strength)
        if not condition.alert or explained:
            return math.inf
        if not self.alert or not set(condition.names) <= set(self.names):
            return 0.0
        wait = KINDS[self.kind].worse_after if condition.strength >= WORSE * self.strength else math.inf
        if condition.turn > self.turn:
            wait = BETWEEN_TURNS[min(self.tellings, len(BETWEEN_TURNS)) - 1]
        return min(self.spells.is_back_in(now), self.spells.told_at + wait - now)

    def told(self, condition: Condition, now: float) -> None:
        self.tellings = 1 + (self.tellings if now - self.spells.told_at < DAY else 0)
        self.names = sorted({*self.names, *condition.names})
        self.turn = condition.turn
        self.strength = self.peak = max(condition.strength, 1.0)
        self.seen_at = self.grown_at = self.spells.told_at = now
        self.spells.told = True

    def to_json(self) -> dict[str, Any]:
        """A copy that shares nothing that changes. `asdict` is too slow for thousands at once."""
        return vars(self) | {"spells": dict(vars(self.spells)), "branches": list(self.branches)}

    @classmethod
    def from_json(cls, body: dict[str, Any]) -> Incident:
        parts: dict[str, Any] = {"place": Place(*body["place"]), "spells": Spells(**body["spells"])}
        return cls(**body | parts)
