"""Turns the conditions that hold into the incidents that should be open.

It alone decides what is told, and when again; what explains what; when an incident clears; what becomes
normal; and what may be learned meanwhile. docs/events.md gives its rules.
"""

from __future__ import annotations

import math
from collections.abc import Iterable

from agent.base.clock import Clock
from agent.incidents.incident import Incident, Key
from agent.incidents.incidents import Incidents
from agent.incidents.mutes import Mutes
from agent.incidents.precedence import Precedence, rank
from agent.incidents.spells import Spells
from agent.incidents.subject import CHANNEL, DEVICE, ITSELF, SOURCE, Place, Subject
from models.signals.condition import ASTRAY, SOUND, Condition
from models.signals.device_catalogue import KINDS
from models.units import DAY, HOUR, MINUTE

FLAP_MEMORY = DAY  # an incident that returns this soon after it cleared is flapping
LEARNS_AGAIN_AFTER = 3 * DAY  # of being astray, so that the channel is watched as it now is
LOOK_EVERY = 3 * HOUR  # while readings come and something holds
MUTES_LOOKED_AT = 15 * MINUTE  # they end by the wall clock, which may step
LONG_CALM = 5 * MINUTE
# Incidents that follow from the configuration or from a fact, and what to do instead of accepting each.
INSTEAD = {
    "limit": "change its limits",
    "outside-valid": "change its valid range",
    "not-a-number": 'mute it, or disable "invalid" for it',
    "bad-mode": "label the mode again, without --bad",
    "predicted": "label the state that it is really in",
    "link-quiet": "mend its cause, or forget the devices that are gone",
    "link": "mend its cause, or mute it",
    "capacity": "mend its cause, or mute it",
}


class Policy:
    """Reviewing a subject again, with the same conditions at the same time, does nothing."""

    def __init__(self, incidents: Incidents, mutes: Mutes, clock: Clock) -> None:
        self.due = math.inf  # the elapsed time at which `sweep` next has work
        self._incidents = incidents
        self._mutes = mutes
        self._clock = clock
        self._watched: dict[Place, tuple[Subject, float]] = {}  # with when each is next due
        self._cleared: dict[Key, tuple[Spells, float]] = {}  # with when each is forgotten
        self._precedence = Precedence(incidents, self._cleared)

    def review(
        self,
        subject: Subject,
        conditions: list[Condition] | None = None,
        fresh: bool = False,
        ending: str = "",
    ) -> None:
        """`fresh` says that a reading has come. With an `ending`, what is no longer stated closes."""
        conditions = subject.conditions() if conditions is None else conditions
        place, now = subject.place, subject.now()
        lasting = [each for each in conditions if not each.once]
        by_key = self._by_key(subject, lasting)
        wait = min((each.changes_in for each in lasting), default=math.inf)
        for key in sorted(by_key | {each.key: [] for each in self._incidents.at(place)}, key=rank):
            wait = min(wait, self._decide(subject, key, by_key.get(key, []), lasting, fresh, ending))
        for condition in [each for each in lasting if not each.alert]:
            if self._key_of(subject, condition) not in self._incidents.open:  # disabled, or explained
                self._fades(subject, [condition], condition.lasted, lasting)
        doubt = max(map(_doubt, lasting), default=SOUND)
        for condition in conditions:
            if condition.once and doubt == SOUND:
                self._tell_once(subject, condition)
        opened = self._incidents.at(place)
        counting = any(not (each.stated or each.spells.over) for each in opened)
        subject.heed(
            lasting, doubt, -math.inf if counting else now + min(wait, LOOK_EVERY if lasting else wait)
        )
        if opened or wait < math.inf:
            due = self._clock.elapsed + max(wait, 1.0)
            self._watched[place], self.due = (subject, due), min(self.due, due)
        else:
            self._watched.pop(place, None)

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
        """Report something that is over as soon as it is seen, and that no detector states."""
        condition = Condition(kind, cause, alert, lasted)
        condition.once, condition.evidence = True, evidence
        self._tell_once(Subject(Place(device, channel, ITSELF), lambda: 0.0, list), condition)

    def sweep(self, everything: bool = False) -> None:
        """Review the subjects whose waits have run out, or all that have an incident."""
        now = self._clock.elapsed
        for subject, due in list(self._watched.values()):
            if everything or due <= now:
                self.review(subject)
        self.due = min((due for _, due in self._watched.values()), default=math.inf)

    def tidy(self) -> None:
        for key in [key for key, (_, until) in self._cleared.items() if until < self._clock.elapsed]:
            del self._cleared[key]

    def accept(self, incident: Incident) -> tuple[bool, str]:
        """The owner says that it is normal. Returns whether it closed, and what follows or what to do."""
        if instead := INSTEAD.get(incident.cause) or INSTEAD.get(incident.kind):
            return False, instead
        subject = self._watched[incident.place][0]
        stated = self._by_key(subject, subject.conditions()).get(incident.key, [])
        effects = [subject.accept(condition, True) for condition in stated]
        if not all(effects):
            return False, "mend its cause, or mute it"
        self._incidents.close(incident, "owner-accepted")
        self.review(subject)
        return True, effects[0] if effects else "It had already ended, so nothing was learned from it."

    def drop(self, places: Iterable[Place], cause: str) -> None:
        """These are gone, or start afresh, and their incidents close for that cause."""
        for place in list(places):
            self._watched.pop(place, None)
            for incident in self._incidents.at(place):
                self._incidents.close(incident, cause)

    def drop_device(self, device: str, channels: Iterable[str], cause: str, whole: bool) -> None:
        places = [Place(device, name, CHANNEL) for name in channels]
        self.drop([*places, Place(device, None, DEVICE)] if whole else places, cause)

    def drop_unreviewed(self, sources: bool, cause: str = "unwatched") -> None:
        """Close the restored incidents, of sources or of all else, that no subject has claimed."""
        places = {each.place: None for each in self._incidents if (each.place.scope == SOURCE) == sources}
        self.drop([place for place in places if place not in self._watched], cause)

    def _key_of(self, subject: Subject, condition: Condition) -> Key | None:
        """Under the name that it was raised by, or else its first that is not disabled."""
        keys = [
            (subject.place, kind, condition.aspect)
            for kind in (condition.kind, condition.other_kind)
            if kind and not subject.is_disabled(kind, condition.channels)
        ]
        return max(keys, key=self._incidents.open.__contains__, default=None)

    def _by_key(self, subject: Subject, conditions: list[Condition]) -> dict[Key, list[Condition]]:
        """The gravest first."""
        by_key: dict[Key, list[Condition]] = {}
        heeded = {each.kind for each in conditions if not subject.is_disabled(each.kind)}
        for condition in sorted(conditions, key=lambda each: (each.alert, each.strength), reverse=True):
            if condition.unless not in heeded and (key := self._key_of(subject, condition)):
                by_key.setdefault(key, []).append(condition)
        return by_key

    def _decide(
        self,
        subject: Subject,
        key: Key,
        stated: list[Condition],
        lasting: list[Condition],
        fresh: bool,
        ending: str,
    ) -> float:
        """Open, tell of or close one incident. Returns the seconds after which to decide again."""
        incident, condition = self._incidents.open.get(key), stated[0] if stated else None
        if incident is None:
            return self._open(subject, key, stated, lasting) if condition and condition.holds() else math.inf
        notice = not (incident.alert or (condition and condition.alert))
        if condition is None and (subject.is_disabled(incident.kind) or (ending and incident.stated)):
            self._incidents.close(incident, ending or "unwatched")
        elif notice and self._precedence.explains_notice(key, condition):
            self._incidents.close(incident, "explained")
        elif notice and stated and self._fades(subject, stated, subject.now() - incident.grown_at, lasting):
            self._incidents.close(incident, "accepted")
        elif condition and condition.holds():
            return self._keep_open(subject, incident, condition)
        else:
            return self._wind_down(subject, incident, condition is not None, lasting, fresh)
        return math.inf

    def _open(self, subject: Subject, key: Key, stated: list[Condition], lasting: list[Condition]) -> float:
        condition, now = stated[0], subject.now()
        if explained_for := self._precedence.explains_for(key, condition, now):
            return explained_for
        if subject.excuses(condition):
            _accept(subject, stated, lasting)
            return math.inf
        spells, until = self._cleared.pop(key, (None, -math.inf))
        if spells is None or until < self._clock.elapsed:
            spells = Spells(now, now)
        else:
            spells.flapped()
            spells.holds(now)
        incident = Incident(*key, self._clock.wall - condition.lasted, spells)
        self._incidents.add(incident)
        return self._tell(subject, incident, condition)

    def _keep_open(self, subject: Subject, incident: Incident, condition: Condition) -> float:
        now, calm_since = subject.now(), incident.spells.calm_since
        if calm_since is not None:
            self._incidents.stirred.add(incident.key)
            if now - calm_since > LONG_CALM:  # a crash must not lose its return, which may not be said again
                self._incidents.touch(incident.key)
        incident.stated = True
        incident.follow(condition, now)
        precedence, key = self._precedence, incident.key
        explained = precedence.explains_for(key, condition, now) > 0.0 or (
            incident.alert and precedence.discredits(key)
        )
        news_in = incident.news_in(condition, now, explained)
        if news_in <= 0.0:
            return self._tell(subject, incident, condition)
        if incident.withheld:
            return min(
                news_in, self._muted_for(subject, condition) or self._tell(subject, incident, condition)
            )
        return news_in

    def _wind_down(
        self, subject: Subject, incident: Incident, stated: bool, lasting: list[Condition], fresh: bool
    ) -> float:
        kind, spells, now = KINDS[incident.kind], incident.spells, subject.now()
        if not spells.over:
            self._incidents.stirred.add(incident.key)
        incident.stated = stated
        known = subject.known_until()
        spells.lapses(known, kind, stated, fresh)
        if (wait := spells.clears_in(known, kind)) > 0.0:
            return max(wait, min(now - known, MINUTE))  # or a dead device would be looked at every second
        self._cleared[incident.key] = spells, self._clock.elapsed + FLAP_MEMORY + spells.hold
        self._incidents.close(
            incident, kind.ends_as, not any(each.alert and each.holds() for each in lasting)
        )
        return math.inf

    def _fades(
        self, subject: Subject, stated: list[Condition], steady: float, lasting: list[Condition]
    ) -> bool:
        """The one way in which time makes something normal: a notice has not grown for its kind's term.

        In a young subject the term is no longer than the history that the notice was judged against.
        """
        term = stated[0].term or KINDS[stated[0].kind].term
        due = term < math.inf and steady >= min(term, subject.now() - stated[0].lasted - subject.born())
        if due:
            _accept(subject, stated, lasting)
        return due

    def _tell(self, subject: Subject, incident: Incident, condition: Condition) -> float:
        """Returns for how long a mute holds it back, or infinity if it has been told."""
        if subject.unit() and condition.cause != "sentinel":
            condition.noting("unit", subject.unit())
        muted_for = self._muted_for(subject, condition)
        incident.told(condition, subject.now())
        self._incidents.tell(incident, condition, muted_for > 0.0)
        return muted_for or math.inf

    def _tell_once(self, subject: Subject, condition: Condition) -> None:
        if (key := self._key_of(subject, condition)) and not subject.excuses(condition):
            self._tell(
                subject, Incident(*key, self._clock.wall - condition.lasted, Spells(0.0, 0.0)), condition
            )

    def _muted_for(self, subject: Subject, condition: Condition) -> float:
        """An outage is muted with its source, or with all of its devices."""
        place, left = subject.place, self._mutes.seconds_left
        covered = condition.names if place.scope == SOURCE else ()
        together = min((left(name, None) for name in covered), default=0.0)
        return min(max(left(place.device, place.channel), together), MUTES_LOOKED_AT)


def _accept(subject: Subject, stated: list[Condition], lasting: list[Condition]) -> None:
    for condition in stated:
        subject.accept(condition, False)
        lasting.remove(condition)


def _doubt(condition: Condition) -> int:
    """What is learned meanwhile. A disabled condition counts, since it is no less true."""
    settled = condition.doubt == ASTRAY and condition.since_turn > LEARNS_AGAIN_AFTER
    return SOUND if settled else condition.doubt
