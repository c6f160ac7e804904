"""Remembers which session on which broker is this node's, so that it outlasts changes of configuration."""

from __future__ import annotations

import itertools
import zlib
from collections.abc import Iterable
from typing import Any, NamedTuple

from agent.base.unsaved import Notes
from drivers.broker import Broker
from drivers.mqtt.filters import overlap, union
from drivers.mqtt.session import Session

NOTE = "mqtt_sessions"
MOST_DROPPED = 16  # sessions remembered after their broker has left the configuration


class Held(NamedTuple):
    client_id: str
    place: str
    username: str
    session: Session


class Sessions:
    """One for each connection. A broker has several only if its sources differ in how they connect."""

    def __init__(self, node: str, suffix: str, notes: Notes) -> None:
        self._node = node
        self._suffix = suffix
        self._notes = notes
        self._held = [self._hold(**row) for row in notes.get(NOTE, [])]

    def assign(self, wanted: list[tuple[Broker, list[str]]]) -> list[Held]:
        """A session for each broker and its filters. Those left over go stale."""
        if NOTE not in self._notes:
            self._held = [self._inherit(index, *each) for index, each in enumerate(wanted)]
        chosen = self._match(wanted)
        dropped = [held for held in self._held if held not in chosen.values()]
        for held in dropped:
            held.session.expect([])
        assigned = []
        for index, (broker, _) in enumerate(wanted):
            if index not in chosen:
                chosen[index] = self._create(broker, [*chosen.values(), *dropped])
            assigned.append(chosen[index]._replace(username=broker.username))
        self._held = assigned + dropped[:MOST_DROPPED]
        self._save()
        return assigned

    def _match(self, wanted: list[tuple[Broker, list[str]]]) -> dict[int, Held]:
        """Where there is a choice, a session stays with the filters that it has been queueing for."""

        def likeness(pair: tuple[int, Held]) -> tuple[int, bool, bool]:
            (broker, filters), held = wanted[pair[0]], pair[1]
            shared = held.session.filters.intersection(filters)
            return len(shared), held.session.stale != bool(filters), held.username == broker.username

        places = [self._place(broker) for broker, _ in wanted]
        pairs = [(i, held) for i, place in enumerate(places) for held in self._held if held.place == place]
        chosen: dict[int, Held] = {}
        for index, held in sorted(pairs, key=likeness, reverse=True):
            if held not in chosen.values():
                chosen.setdefault(index, held)
        return chosen

    def _inherit(self, index: int, broker: Broker, filters: list[str]) -> Held:
        """The first release kept no record, but its id follows from the configuration."""
        subscriptions = _as_first_release_merged(filters)
        client_id = self._client_id(index, _checksum(subscriptions))
        return self._hold(client_id, self._place(broker), broker.username, subscriptions, stale=False)

    def _create(self, broker: Broker, others: list[Held]) -> Held:
        """It starts stale, since the id may have been used too long ago to be remembered."""
        place, taken = self._place(broker), {held.client_id for held in others}
        ids = (self._client_id(number, place) for number in itertools.count())
        client_id = next(each for each in ids if each not in taken)
        return self._hold(client_id, place, broker.username, [], stale=True)

    def _client_id(self, number: int, checksum: str) -> str:
        return f"driftd-{self._node}-{number}-{self._suffix}-{checksum}"

    def _place(self, broker: Broker) -> str:
        """The node's name counts, so that a cloned card with a new name does not share a session."""
        return _checksum([self._node, broker.address, broker.websocket_path.partition("?")[0]])

    def _hold(self, client_id: str, place: str, username: str, filters: list[str], **rest: Any) -> Held:
        return Held(client_id, place, username, Session(filters, on_change=self._save, **rest))

    def _save(self) -> None:
        rows = [
            {
                "client_id": held.client_id,
                "place": held.place,
                "username": held.username,
                "filters": sorted(held.session.filters),
                "stale": held.session.stale,
                "held": sorted(held.session.held),
                "confirmed": held.session.confirmed,
                "one_copy": held.session.one_copy,
            }
            for held in self._held
        ]
        if rows != self._notes.get(NOTE):
            self._notes.keep(NOTE, rows)


def _as_first_release_merged(filters: list[str]) -> list[str]:
    """It made one filter of any two that overlapped. The order of merging decides the result."""
    merged = dict.fromkeys(filters)
    while pair := next((pair for pair in itertools.combinations(merged, 2) if overlap(*pair)), None):
        del merged[pair[0]], merged[pair[1]]
        merged.setdefault(union(*pair))
    return sorted(merged)


def _checksum(parts: Iterable[str]) -> str:
    text = "\0".join(parts)
    return f"{zlib.crc32(text.encode()):08x}"
