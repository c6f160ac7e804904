"""Tells the copies that overlapping subscriptions bring from a device's own repeats."""

import math
from collections import Counter, OrderedDict
from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Final

from drivers.broker import matcher
from drivers.mqtt.filters import overlapping_pairs
from drivers.mqtt.session import Session

_MOST_REMEMBERED: Final = 1000
_TOGETHER_SECONDS: Final = 0.2  # a broker sends the copies of a message one after the other
_LONGEST_RUN_SECONDS: Final = 5.0  # on a link that is never calm
_LONGEST_BACKLOG_SECONDS: Final = 60.0
_CUT_RUNS: Final = 2  # a queue can begin and end between the copies of a message
_TRUSTED_RUNS: Final = 20  # whole runs in a row that outweigh one that was short

_Matchers = list[Callable[[str], object]]


@dataclass(slots=True)
class _Run:
    """Equal messages in a row on one topic."""

    digest: int
    subscriptions: int
    queued: bool
    last: float
    length: int = 0


class Copies:
    """A broker sends either one copy of a message, or one for each subscription that matches.

    Subscription identifiers settle which are copies. Without them, equal messages in a row are copies
    until a run that is too short for its subscriptions shows that this broker sends none.
    """

    def __init__(self, session: Session) -> None:
        self.possible = False  # while not, `is_copy` need not be asked
        self.now = 0.0
        self._current: _Matchers = []
        self._requested: _Matchers = []  # each of which begins to deliver before the last is answered
        self._queued_under: _Matchers = []
        self._backlog_until = -math.inf  # while it is finite, messages come from the session's queue
        self._answered = False
        self._calm_at = -math.inf
        self._tallies = OrderedDict[int, Counter[int]]()
        self._runs = OrderedDict[int, _Run]()
        self._retained: set[int] = set()
        self._short_in_backlog = 0
        self._session = session
        self._sends_one = _TRUSTED_RUNS if session.one_copy else 0  # runs for which that is still believed

    @property
    def due(self) -> float:
        """When `end_turn` next has something to do."""
        run_ends = next(iter(self._runs.values())).last + _TOGETHER_SECONDS if self._runs else math.inf
        due = -math.inf if self._in_backlog and self._answered else run_ends
        return max(due, self._calm_at)

    def connected(self, held: Collection[str]) -> None:
        """What the session has queued was matched against `held`."""
        self._current = self._queued_under = _overlapping(held)
        self._backlog_until = self.now + _LONGEST_BACKLOG_SECONDS if held else -math.inf
        self._answered, self._short_in_backlog = False, 0
        self._runs.clear()
        self._retained.clear()
        self._update()

    def requested(self, filters: Collection[str]) -> None:
        self._requested = _overlapping(filters)
        self._update()

    def subscribed(self, held: Collection[str], crowded: bool) -> None:
        """The queue comes ahead of this answer, unless it has filled the broker's window."""
        self._current, self._answered = _overlapping(held), True
        self._update()
        self._note_crowding(crowded)

    def end_turn(self, crowded: bool) -> None:
        """Runs end only here, once all that had arrived is read, so that a slow turn splits none."""
        self._note_crowding(crowded)
        wait = _TOGETHER_SECONDS if self.now >= self._calm_at else _LONGEST_RUN_SECONDS
        while self._runs and next(iter(self._runs.values())).last + wait <= self.now:
            self._learn_from(self._runs.popitem(last=False)[1])

    def is_copy(self, topic: str, payload: bytes, retained: bool, identifiers: tuple[int, ...]) -> bool:
        current, queued = _count(self._current, topic), _count(self._queued_under, topic)
        most = max(current, queued, _count(self._requested, topic))
        if most < 2:
            return False
        if retained:  # every broker sends it for each subscription, and only as that is made
            return self._is_retained_again(hash(topic))
        if identifiers:
            return self._is_tallied(hash((topic, payload)), identifiers, most)
        subscriptions = queued if self._in_backlog else current
        return subscriptions > 1 and self._extends_run(hash(topic), hash(payload), subscriptions)

    @property
    def _in_backlog(self) -> bool:
        return self._backlog_until > -math.inf

    def _note_crowding(self, crowded: bool) -> None:
        if crowded:
            self._calm_at = self.now + _TOGETHER_SECONDS
        if self._answered and self._in_backlog and self.now >= min(self._calm_at, self._backlog_until):
            self._backlog_until, self._queued_under = -math.inf, []
            self._update()

    def _update(self) -> None:
        self.possible = bool(self._current or self._requested or self._queued_under)

    def _is_retained_again(self, topic: int) -> bool:
        again = topic in self._retained
        if len(self._retained) < _MOST_REMEMBERED:
            self._retained.add(topic)
        return again

    def _is_tallied(self, digest: int, identifiers: tuple[int, ...], subscriptions: int) -> bool:
        """A message is new if it puts one subscription ahead of the others, in whatever order they come."""
        tally = self._tallies.pop(digest, None) or Counter()
        most = max(tally.values(), default=0)
        tally.update(identifiers)
        if len(tally) < subscriptions or len(set(tally.values())) > 1:
            self._tallies[digest] = tally
            if len(self._tallies) > _MOST_REMEMBERED:
                self._tallies.popitem(last=False)
        return max(tally.values()) == most

    def _extends_run(self, topic: int, digest: int, subscriptions: int) -> bool:
        run = self._runs.pop(topic, None)
        if run is None or (run.digest, run.subscriptions) != (digest, subscriptions):
            if run is not None:
                self._learn_from(run)
            run = _Run(digest, subscriptions, self._in_backlog, self.now)
        self._runs[topic] = run
        if len(self._runs) > _MOST_REMEMBERED:
            self._learn_from(self._runs.popitem(last=False)[1])
        run.last, run.length = self.now, run.length + 1
        return not self._sends_one and run.length % subscriptions != 1

    def _learn_from(self, run: _Run) -> None:
        if run.length % run.subscriptions == 0:
            self._sends_one = max(self._sends_one - 1, 0)
        elif run.queued and self._short_in_backlog < _CUT_RUNS:
            self._short_in_backlog += 1
        else:
            self._sends_one = _TRUSTED_RUNS
        self._session.sends_one_copy(self._sends_one > 0)


def _overlapping(filters: Collection[str]) -> _Matchers:
    return [matcher([each]) for each in {each for pair in overlapping_pairs(filters) for each in pair}]


def _count(matchers: _Matchers, topic: str) -> int:
    return len([takes for takes in matchers if takes(topic)])
