"""When, and about what, the owner has asked for quiet."""

from __future__ import annotations

import math
from typing import Any

from agent.base.clock import Clock
from agent.base.unsaved import Notes
from agent.settings.values import Glob
from models.units import DAY

WEEKDAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
_EPOCH_WEEKDAY = 3  # 1970 began on a Thursday

# A `target`, and either `until` in wall time, or a window: `start` and `length` in seconds, on `days`.
Mute = dict[str, Any]


def covers(target: str, device: str, channel: str | None) -> bool:
    """Whether a glob names this device, or this channel of it."""
    glob = Glob(target)
    return glob.matches(device) or glob.matches(f"{device}/{channel or ''}")


class Mutes:
    def __init__(self, notes: Notes, clock: Clock) -> None:
        self._notes = notes
        self._clock = clock

    def all(self) -> list[Mute]:
        return [
            mute for mute in self._notes.get("mutes", ()) if mute.get("until", math.inf) > self._clock.wall
        ]

    def replace(self, mutes: list[Mute]) -> None:
        self._notes.keep("mutes", mutes)

    def seconds_left(self, device: str, channel: str | None) -> float:
        """For how much longer this is muted; 0 if it is not."""
        mutes = self._notes.get("mutes", ())
        return max(
            (self._left(mute) for mute in mutes if covers(mute["target"], device, channel)), default=0.0
        )

    def _left(self, mute: Mute) -> float:
        wall = self._clock.wall
        if "until" in mute:
            return max(0.0, float(mute["until"]) - wall)
        # A window that runs past midnight belongs to the day on which it began.
        day, into = divmod(self._clock.local(wall) - mute["start"], DAY)
        today = WEEKDAYS[int(day + _EPOCH_WEEKDAY) % 7] in mute["days"]
        return max(0.0, float(mute["length"] - into)) if today else 0.0
