"""One cause gives one alert: which conditions are only another sign of an alert that has been told."""

from __future__ import annotations

from collections.abc import Mapping

from agent.incidents.incident import Key
from agent.incidents.incidents import Incidents
from agent.incidents.spells import Spells
from agent.incidents.subject import CHANNEL, Place
from models.signals.condition import HIGH, LOW, Condition
from models.signals.device_catalogue import KINDS
from models.units import HOUR

AFTERMATH = 3 * HOUR  # a freezer is back inside its limit some time before it is back in its usual range
DISTURBANCE = 12 * HOUR
_EXPLAINED_BY = {name: [each.name for each in KINDS.values() if name in each.explains] for name in KINDS}
_DISTURBED = {name for each in KINDS.values() for name in each.disturbs}


def rank(key: Key) -> int:
    """Sorts a kind after those that may explain it or bring it on."""
    return len(_EXPLAINED_BY[key[1]]) + len(KINDS) * (key[1] in _DISTURBED)


class Precedence:
    """It holds back a raise, or ends a notice. It never ends an alert."""

    def __init__(self, incidents: Incidents, cleared: Mapping[Key, tuple[Spells, float]]) -> None:
        self._incidents = incidents
        self._cleared = cleared

    def explains_notice(self, key: Key, condition: Condition | None) -> bool:
        place, kind, _ = key
        involved = [Place(place.device, name, CHANNEL) for name in condition.channels] if condition else []
        return any(
            other.kind in _EXPLAINED_BY[kind] and other.alert and other.spells.calm_since is None
            for each in (place, *involved)
            for other in self._incidents.at(each)
        )

    def discredits(self, key: Key) -> bool:
        """Whether the sensor is known to have failed, so that how its other alert goes on is no news."""
        place, kind, _ = key
        failures = [each for each in self._incidents.at(place) if KINDS[each.kind].group == "failure"]
        return any(each.kind in _EXPLAINED_BY[kind] and not each.spells.over for each in failures)

    def explains_for(self, key: Key, condition: Condition, now: float) -> float:
        """For how long the condition is explained, as things stand; 0 if it is not.

        An alert is explained only by one that was told after it took its last turn. So a
        standing alert hides no new fault.
        """
        if not condition.alert:
            return AFTERMATH * self.explains_notice(key, condition)
        place, kind, _ = key
        disturbing = [
            each for each in self._incidents.at(place) if each.alert and kind in KINDS[each.kind].disturbs
        ]
        longest = max([0.0, *(each.spells.told_at + DISTURBANCE - now for each in disturbing)])
        for other in [(place, name, side) for name in _EXPLAINED_BY[kind] for side in (HIGH, LOW, "")]:
            incident = self._incidents.open.get(other)
            spells = incident.spells if incident else self._cleared.get(other, (None, 0.0))[0]
            if spells and spells.told_at >= now - condition.since_turn:
                since = now if spells.calm_since is None else spells.calm_since
                longest = max(longest, since + AFTERMATH - now)
        return longest
