"""The incidents that are open, and the events that tell of them. Only the policy changes them."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from agent.base.clock import Clock
from agent.base.unsaved import Unsaved
from agent.incidents.events import INFO, SCHEMA, WARNING, Event, publishable, timestamp
from agent.incidents.incident import Incident, Key
from agent.incidents.subject import Place
from agent.incidents.wording import describe
from models.signals.condition import Condition
from models.signals.device_catalogue import KINDS

RAISED, CLEARED, ONCE = "raised", "cleared", "once"


class Incidents:
    def __init__(self, node: str, run: str, clock: Clock, unsaved: Unsaved) -> None:
        self.node = node
        self.seq = 0
        self.open: dict[Key, Incident] = {}  # oldest first
        # Since the journal last took them.
        self.events: list[Event] = []
        self.changed: set[Key] = set()
        self.stirred: set[Key] = set()  # only their timers have changed, which can wait a few minutes
        self._run = run  # differs for each start, so ids stay unique even if the state is lost
        self._clock = clock
        self._unsaved = unsaved
        self._by_device: dict[str, dict[Place, list[Incident]]] = {}

    def __iter__(self) -> Iterator[Incident]:
        return iter(self.open.values())

    def at(self, place: Place) -> list[Incident]:
        return self._by_device.get(place.device, {}).get(place, [])

    def of(self, device: str) -> list[Incident]:
        return [incident for each in self._by_device.get(device, {}).values() for incident in each]

    def add(self, incident: Incident) -> None:
        place = incident.place
        self.open[incident.key] = incident
        self._by_device.setdefault(place.device, {})[place] = [*self.at(place), incident]

    def touch(self, key: Key) -> None:
        """What was learned about its device is saved with it, so that the two agree after a crash."""
        self.changed.add(key)
        self.stirred.discard(key)
        self._unsaved.devices.add(key[0].device)

    def touch_stirred(self) -> None:
        for key in list(self.stirred):
            self.touch(key)

    def tell(self, incident: Incident, condition: Condition, muted: bool) -> None:
        incident.severity = WARNING if condition.alert else incident.severity
        incident.cause, incident.withheld = condition.cause, muted
        incident.message = describe(incident.place, condition)
        if not condition.once:
            self.touch(incident.key)
        if not muted:
            self._publish(incident, condition, ONCE if condition.once else RAISED, incident.severity)

    def close(self, incident: Incident, cause: str, alone: bool = True) -> None:
        """It is not `alone` if something else is still wrong in the same place."""
        place, places = incident.place, self._by_device[incident.place.device]
        del self.open[incident.key]
        places[place] = [each for each in places[place] if each is not incident]
        if not places[place]:
            del places[place]
        if not places:
            del self._by_device[place.device]
        self.touch(incident.key)
        if incident.branches:  # whoever heard it raised hears it clear, muted or not
            ending = Condition(incident.kind, cause, False, max(0.0, self._clock.wall - incident.since))
            incident.message = describe(place, ending, alone)
            self._publish(incident, ending, CLEARED, WARNING if "alerts" in incident.branches else INFO)

    def _publish(self, incident: Incident, condition: Condition, state: str, severity: str) -> None:
        self.seq += 1
        identity = f"{self._run}{self.seq:08x}"
        incident.id = incident.id or identity
        branch = "notices" if severity == INFO else "alerts"
        if branch not in incident.branches:
            incident.branches.append(branch)
        expected = [publishable(condition.low), publishable(condition.high)]
        if condition.is_as_expected():  # it is the way that it got there that is odd
            expected = [None, None]
        fields: dict[str, Any] = {
            "schema": SCHEMA,
            "id": identity,
            "seq": self.seq,
            "incident": incident.id,
            "time": timestamp(self._clock.wall),
            "state": state,
            "severity": severity,
            "since": timestamp(incident.since),
            "node": self.node,
            "device": incident.place.device,
            "channel": incident.place.channel,
            "class": KINDS[incident.kind].group,
            "kind": incident.kind,
            "value": publishable(condition.value),
            "expected": None if expected == [None, None] else expected,
            "message": incident.message,
            "evidence": {"cause": condition.cause}
            | {k: publishable(v) for k, v in condition.evidence.items()},
        }
        self.events.append(Event(fields, tuple(incident.branches) if state == CLEARED else (branch,)))
