# driftd: compile
"""What a detector is shown, and what it says back."""

from __future__ import annotations

import math
from typing import Final, final

from models.signals.rules import Rules

RAISED: Final = "raised"
CLEARED: Final = "cleared"
ONCE: Final = "once"


@final
class Finding:
    """A detector's verdict. `cause` names the rule behind it, and picks the wording of its event."""

    def __init__(self, kind: str, cause: str, state: str, alert: bool, value: float, lasted: float) -> None:
        self.kind = kind
        self.cause = cause
        self.state = state
        self.alert = alert
        self.value = value
        self.lasted = lasted  # seconds since the onset
        self.low = math.nan
        self.high = math.nan
        self.evidence: dict[str, object] = {}

    def expecting(self, low: float, high: float) -> Finding:
        self.low, self.high = low, high
        return self

    def noting(self, name: str, value: object) -> Finding:
        self.evidence[name] = value
        return self


@final
class Sample:
    """One value of one channel, and the findings about it. One instance is reused for every value."""

    def __init__(self) -> None:
        self.value = math.nan
        self.time = 0.0  # on the device's own timeline, which only moves forward
        self.wall = 0.0
        self.second_of_day = 0.0
        self.clock_steady = True  # false for a while after local time has jumped
        self.disturbed_at = -math.inf  # when any channel of this device last did something odd
        self.calm = math.inf  # readings since one of this channel was part of an incident
        self.rules = Rules()
        self.findings: list[Finding] = []

    def alert(self, kind: str, cause: str, onset: float) -> Finding:
        return self._add(kind, cause, RAISED, True, onset)

    def notice(self, kind: str, cause: str, onset: float) -> Finding:
        return self._add(kind, cause, RAISED, False, onset)

    def once(self, kind: str, cause: str, onset: float) -> Finding:
        return self._add(kind, cause, ONCE, False, onset)

    def clear(self, kind: str, cause: str = "recovered") -> Finding:
        return self._add(kind, cause, CLEARED, False, self.time)

    def _add(self, kind: str, cause: str, state: str, alert: bool, onset: float) -> Finding:
        finding = Finding(kind, cause, state, alert, self.value, self.time - onset)
        self.findings.append(finding)
        return finding
