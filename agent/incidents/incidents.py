"""Turns findings into events, and keeps the incidents that are open."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from typing import Any

from agent.base.clock import Clock
from agent.base.notes import Notes
from agent.incidents.events import CLASS_OF, INFO, SCHEMA, WARNING, Event, publishable, timestamp
from agent.incidents.mutes import Mutes
from agent.incidents.wording import describe
from models.signals.finding import CLEARED, ONCE, RAISED, Finding
from models.units import DAY, HOUR

NODE = "driftd"  # the device named in events about the daemon itself
# An incident that returns this soon after it cleared is flapping, and must stay away to clear again.
FLAP_MEMORY = DAY
FIRST_HOLD = HOUR
LONGEST_HOLD = DAY
MOST_REMEMBERED = 512

Key = tuple[str, str | None, str]  # device, channel, kind


@dataclass
class Incident:
    id: str  # that of its first event; empty while a mute holds that back
    severity: str
    since: float
    cause: str
    message: str
    evidence: dict[str, Any]
    branches: list[str] = field(default_factory=list)
    hold: float = 0.0
    # Set while a flapping incident has gone quiet, but not yet for long enough.
    clears_at: float | None = None
    clear_cause: str = ""
    value: float | None = None
    withheld: dict[str, Any] | None = None  # the fields of a raise that a mute is holding back
    standing: dict[str, str] = field(default_factory=dict)  # the message of each cause that raised it


class Incidents:
    """Raising what is already open, or clearing what is not, does nothing."""

    def __init__(self, node: str, run: str, clock: Clock) -> None:
        self.node = node
        self.seq = 0
        self.open: dict[Key, Incident] = {}
        self.notes = Notes()
        self.mutes = Mutes(self.notes, clock)
        # Since the owner last took them. What was learned about a changed device is saved with its events.
        self.events: list[Event] = []
        self.changed: set[Key] = set()
        self.changed_devices: set[str] = set()
        self._run = run  # differs for each start, so ids stay unique even if the state is lost
        self._clock = clock
        self._cleared: dict[Key, tuple[float, float]] = {}  # when, and the hold that it had

    def report(self, device: str, channel: str | None, finding: Finding) -> None:
        key = (device, channel, finding.kind)
        if finding.state == ONCE:
            self._emit(key, self._start(key, finding), finding)
        elif finding.state == RAISED:
            self._raise(key, finding)
        elif incident := self.open.get(key):
            if incident.hold and finding.cause in ("recovered", "reporting"):
                if incident.clears_at is None:
                    incident.clears_at, incident.clear_cause = (
                        self._clock.elapsed + incident.hold,
                        finding.cause,
                    )
                    self._touch(key)
            else:
                self._close(key, finding)

    def alert(
        self, device: str, channel: str | None, kind: str, cause: str, lasted: float = 0.0, **evidence: object
    ) -> None:
        self.report(device, channel, _finding(kind, cause, RAISED, True, lasted, evidence))

    def tell(
        self,
        device: str,
        channel: str | None,
        kind: str,
        cause: str,
        lasted: float = 0.0,
        *,
        alert: bool = False,
        **evidence: object,
    ) -> None:
        """Report something that is over as soon as it is seen."""
        self.report(device, channel, _finding(kind, cause, ONCE, alert, lasted, evidence))

    def clear(self, device: str, channel: str | None, kind: str, cause: str = "recovered") -> None:
        self.report(device, channel, _finding(kind, cause, CLEARED))

    def withdraw(self, key: Key, raised_by: str, cause: str = "recovered") -> None:
        """End one cause of an incident that may have several. The last to end clears it."""
        incident = self.open.get(key)
        if incident is None:
            return
        if incident.standing.pop(raised_by, None):
            self._touch(key)
        if incident.standing:
            incident.cause, incident.message = next(iter(incident.standing.items()))
        else:
            self.clear(*key, cause)

    def clear_all(self, device: str, cause: str, channel: str | None = None) -> None:
        """Clear a channel's incidents or, with no channel, all those of a device."""
        self.changed_devices.add(device)
        for key in [key for key in self.open if key[0] == device and channel in (None, key[1])]:
            if key[2] != "link":  # a serial source has the same name as its device
                self.clear(*key, cause)

    def sweep(self) -> float:
        """Do what was waiting for a mute to end or for flapping to stop, and return when to look again."""
        return min(self._release_withheld(), self._clear_held()) if self.open else math.inf

    def _release_withheld(self) -> float:
        soonest = math.inf
        for key, incident in self.open.items():
            if incident.withheld is not None and incident.clears_at is None:
                if left := self.mutes.seconds_left(*key[:2]):
                    soonest = min(soonest, self._clock.elapsed + left)
                else:
                    self._touch(key)
                    self._publish(incident, incident.withheld)
        return soonest

    def _clear_held(self) -> float:
        waiting = {key: each.clears_at for key, each in self.open.items() if each.clears_at is not None}
        for key, due in waiting.items():
            if due <= self._clock.elapsed:
                self._close(key, _finding(key[2], self.open[key].clear_cause, CLEARED))
        return min((due for due in waiting.values() if due > self._clock.elapsed), default=math.inf)

    def _start(self, key: Key, finding: Finding) -> Incident:
        since = self._clock.wall - finding.lasted
        return Incident("", _severity(finding), since, finding.cause, "", finding.evidence)

    def _raise(self, key: Key, finding: Finding) -> None:
        incident, news = self.open.get(key), True
        if incident is None:
            incident = self.open[key] = self._start(key, finding)
            cleared_at, hold = self._cleared.pop(key, (-math.inf, 0.0))
            if self._clock.elapsed - cleared_at < FLAP_MEMORY + hold:
                incident.hold = min(max(4 * hold, FIRST_HOLD), LONGEST_HOLD)
        else:
            if incident.clears_at is not None:
                incident.clears_at = None
                self._touch(key)
            news = finding.alert and incident.severity == INFO
        if finding.cause not in incident.standing:
            incident.standing[finding.cause] = describe(key[1] or key[0], finding)
            self._touch(key)
        if news:
            incident.severity = _severity(finding)
            self._touch(key)
            self._emit(key, incident, finding)

    def _close(self, key: Key, finding: Finding) -> None:
        incident = self.open.pop(key)
        if len(self._cleared) >= MOST_REMEMBERED:
            del self._cleared[next(iter(self._cleared))]
        self._cleared[key] = (self._clock.elapsed, incident.hold)
        finding.lasted = max(0.0, self._clock.wall - incident.since)
        self._touch(key)
        self._emit(key, incident, finding)

    def _touch(self, key: Key) -> None:
        self.changed.add(key)
        self.changed_devices.add(key[0])

    def _emit(self, key: Key, incident: Incident, finding: Finding) -> None:
        device, channel, kind = key
        incident.message = describe(channel or device, finding)
        incident.value = publishable(finding.value)
        expected = [publishable(finding.low), publishable(finding.high)]
        fields = {
            "state": finding.state,
            "severity": incident.severity,
            "since": timestamp(incident.since),
            "node": self.node,
            "device": device,
            "channel": channel,
            "class": CLASS_OF[kind],
            "kind": kind,
            "value": incident.value,
            "expected": None if expected == [None, None] else expected,
            "message": incident.message,
            "evidence": {"cause": finding.cause} | {k: publishable(v) for k, v in finding.evidence.items()},
        }
        if finding.state == CLEARED:
            if incident.branches:  # whoever heard it raised hears it clear, muted or not
                self._publish(
                    incident, fields | {"severity": WARNING if "alerts" in incident.branches else INFO}
                )
        elif self.mutes.seconds_left(device, channel):
            incident.withheld = fields
        else:
            self._publish(incident, fields)

    def _publish(self, incident: Incident, fields: dict[str, Any]) -> None:
        self.seq += 1
        identity = f"{self._run}{self.seq:08x}"
        incident.id, incident.withheld = incident.id or identity, None
        branch = "notices" if fields["severity"] == INFO else "alerts"
        if branch not in incident.branches:
            incident.branches.append(branch)
        head = {"schema": SCHEMA, "id": identity, "seq": self.seq, "incident": incident.id}
        head["time"] = timestamp(self._clock.wall)
        self.events.append(
            Event(head | fields, tuple(incident.branches) if fields["state"] == CLEARED else (branch,))
        )


def _severity(finding: Finding) -> str:
    return WARNING if finding.alert else INFO


def _finding(
    kind: str,
    cause: str,
    state: str,
    alert: bool = False,
    lasted: float = 0.0,
    evidence: dict[str, object] | None = None,
) -> Finding:
    finding = Finding(kind, cause, state, alert, math.nan, lasted)
    finding.evidence = evidence or {}
    return finding
