# driftd: compile
"""What a detector is shown, and where it states its conditions."""

from __future__ import annotations

import math
from typing import final

from models.signals.baseline.peer import Comparison
from models.signals.condition import Condition
from models.signals.rules import Rules


@final
class Sample:
    """One value of one channel. One instance is reused for every value."""

    def __init__(self) -> None:
        self.sent = math.nan  # as the device gave it
        self.value = math.nan  # in the unit that the channel was learned in; for a counter, its rate
        self.problem = ""  # why the screen rejected it
        self.late = False  # a newer value has been seen, so this one says nothing about the present
        self.time = 0.0  # on the device's own timeline
        self.wall = 0.0
        self.second_of_day = 0.0
        self.clock_steady = True  # false for a while after local time has jumped
        self.disturbed_at = -math.inf  # when any channel of this device last did something odd
        self.rules = Rules()
        self.comparison: Comparison | None = None  # at the end of a day
        self.conditions: list[Condition] = []
        self.ending = ""  # set when a condition can no longer be judged, rather than being over
        self.mode_changed = False

    def alert(self, kind: str, cause: str, onset: float) -> Condition:
        return self.state(kind, cause, True, onset)

    def notice(self, kind: str, cause: str, onset: float) -> Condition:
        return self.state(kind, cause, False, onset)

    def once(self, kind: str, cause: str, onset: float) -> Condition:
        condition = self.notice(kind, cause, onset)
        condition.once = True
        return condition

    def state(self, kind: str, cause: str, alert: bool, onset: float) -> Condition:
        condition = Condition(kind, cause, alert, max(0.0, self.time - onset))
        self.conditions.append(condition)
        return condition
