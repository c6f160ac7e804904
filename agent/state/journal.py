"""Commits what the pipeline changes, off the main thread, since a card can take a second to sync."""

from __future__ import annotations

import json
import logging
import math
import os
import sqlite3
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from agent.base.errors import CommandError
from agent.incidents.events import Event
from agent.incidents.incident import Key
from agent.incidents.incidents import CLEARED
from agent.incidents.subject import ITSELF, NODE, Place, Subject
from agent.pipeline.pipeline import Pipeline
from agent.state.checkpoints import Checkpoints
from agent.state.database import is_damage
from agent.state.outbox import Outbox
from agent.state.store import MOST_EVENTS, Batch, Letter, Store
from models.signals.condition import Condition

log = logging.getLogger("driftd")
DISK_RETRY = 5.0  # seconds
RESCUE_PAUSE = 3600.0  # seconds, or a dying card would fill up with files that were set aside
SLICE = 0.015  # seconds of a turn spent on queueing events, and again on dumping checkpoints
LONGEST_STAGING = 30.0  # seconds that events wait for devices that change faster than they can be dumped


@dataclass
class _Outcome:
    problem: str = ""
    committed: bool = False
    lost: dict[int, bool] = field(default_factory=dict)
    letters: list[Letter] = field(default_factory=list)


@dataclass
class _Job:
    batch: Batch
    incidents: set[Key]
    asked_for: int
    outcome: Future[_Outcome]
    then: Callable[[], None] | None = None


class Journal:
    """Keeps the store in step with a pipeline, one transaction at a time.

    An event, the change to its incident and its device's checkpoint are committed together, so after
    a crash the conditions that hold agree with the incidents that are open.
    """

    def __init__(
        self,
        store: Store,
        pipeline: Pipeline,
        checkpoints: Checkpoints,
        facts: dict[str, Any],
        obsolete_incidents: list[str],
        wake: Callable[[], None],
    ) -> None:
        self.store = store
        self.pipeline = pipeline
        self.outbox = Outbox()
        self.outbox.lost.update(facts.get("lost", {}))
        self.problem = ""
        self.suffix: str = facts.get("suffix") or os.urandom(4).hex()
        self.on_event: Callable[[Event], None] = lambda event: None
        self._incidents, self._policy, self._unsaved = pipeline.incidents, pipeline.policy, pipeline.unsaved
        self._checkpoints = checkpoints
        self._obsolete_incidents = obsolete_incidents  # rows for the next commit to delete
        self._facts_saved = "suffix" in facts
        self._wake = wake
        self._worker = ThreadPoolExecutor(1, "store")
        self._job: _Job | None = None
        self._retry_at = -math.inf
        self._staging_since = math.inf
        self._next_rescue = -math.inf
        self._disk_known = False
        self._disk = Subject(Place(NODE, "disk", ITSELF), lambda: pipeline.clock.elapsed, self._disk_trouble)
        self._policy.review(self._disk)
        self._report_damage()

    def _disk_trouble(self) -> list[Condition]:
        """Until the first commit it is not known, which neither raises nor clears."""
        condition = Condition("capacity", "disk", True).noting("problem", self.problem)
        condition.strength = float(self._disk_known)
        return [condition] if self.problem or not self._disk_known else []

    @property
    def depth(self) -> int:
        return max(self.store.depth - len(self.outbox.delivered), 0) + len(self.outbox.unsaved)

    def service(self, now: float, acknowledge: Callable[[], None]) -> None:
        """`acknowledge` is called once all that the input so far has caused is safe."""
        if self._job and self._job.outcome.done():
            self._finish(self._job, now)
        self._checkpoints.mark_due()
        self._take_events(SLICE)
        unsafe = bool(self.outbox.unsaved or self._incidents.events) and not self.problem
        if self._job is None:
            self.outbox.rewind_if_due(now)
            writing = self._has_changes() and now >= self._retry_at and self._stage(now)
            if writing or self.outbox.wants_letters():
                self._job = self._start(writing)
                if unsafe and writing:
                    self._job.then = acknowledge
        if not unsafe:
            acknowledge()

    def patience(self, now: float) -> float:
        if self._incidents.events:
            return 0.0
        if self._job:
            return math.inf  # the worker wakes the loop
        retry = max(self._retry_at - now, 0.0) if self._has_changes() else math.inf
        return min(retry, self.outbox.patience(now), self._checkpoints.due - self.pipeline.clock.elapsed)

    def flush(self, now: float, everything: bool = False) -> None:
        """Commit now, and wait for it."""
        self._settle(now)
        if everything:
            self._checkpoints.mark_everything()
        self._commit_and_wait(now)
        if self._has_changes() and not self.problem:  # such as after a rescue
            self._commit_and_wait(now)

    def close(self) -> None:
        self._worker.shutdown()
        self.store.close()

    def _commit_and_wait(self, now: float) -> None:
        self._take_events(math.inf)
        self._checkpoints.stage(math.inf)
        self._job = self._start(writing=True)
        self._settle(now)

    def _stage(self, now: float) -> bool:
        """Prepare a commit a slice at a time, so that input is read in between. True once it is ready."""
        self._staging_since = min(self._staging_since, now)
        if overdue := now - self._staging_since > LONGEST_STAGING:
            self._take_events(math.inf)
        return self._checkpoints.stage(math.inf if overdue else SLICE) and not self._incidents.events

    def _report_damage(self) -> None:
        """Only call this while the worker is idle."""
        if damage := self.store.damage:
            self.store.damage = ""
            self._policy.tell(NODE, "state", "capacity", "damaged", alert=True, problem=damage)
            self._incidents.changed.update(self._incidents.open)
            self._checkpoints.mark_everything()
            self.outbox.rewind_soon()

    def _settle(self, now: float) -> None:
        if self._job:
            wait([self._job.outcome])
            self._finish(self._job, now)

    def _take_events(self, seconds: float) -> None:
        lost, events, deadline = self.outbox.lost, self._incidents.events, time.monotonic() + seconds
        # Any sooner, and the report would itself overflow. Letters that the broker refuses may never leave.
        room = MOST_EVENTS if self.outbox.caught_up and not self.problem else MOST_EVENTS // 20
        if lost and self.depth + len(events) < room:
            counts = {name: lost[name] for name in ("lost_notices", "lost_alerts")}
            self._policy.tell(NODE, "outbox", "capacity", "outbox-full", 0.0, alert=True, **counts)
            lost.clear()
        while events and time.monotonic() < deadline:
            event = events.pop(0)
            alarming = "alerts" in event.branches and event.fields["state"] != CLEARED
            level = logging.WARNING if alarming else logging.INFO
            log.log(level, "%(state)s %(kind)s on %(device)s: %(message)s", event.fields)
            self.outbox.add(event)
            self.on_event(event)
            self.outbox.more_stored |= bool(self.problem)

    def _has_changes(self) -> bool:
        incidents, outbox = self._incidents, self.outbox
        changes = incidents.changed or self._unsaved.devices or outbox.unsaved or outbox.delivered
        waiting = self._unsaved.notes.changed or incidents.events or self._checkpoints.staged
        return bool(changes or waiting or self.problem or not self._facts_saved)

    def _start(self, writing: bool) -> _Job:
        incidents, outbox = self._incidents, self.outbox
        batch, keys = Batch(), set[Key]()
        if writing:
            self._staging_since = math.inf
            keys, incidents.changed = incidents.changed, keys
            self._unsaved.notes.changed = False
            checkpoints, self._checkpoints.staged = self._checkpoints.staged, {}
            batch = Batch(
                letters=list(outbox.unsaved.values()),
                delivered=list(outbox.delivered),
                incidents=dict.fromkeys(self._obsolete_incidents)
                | {
                    json.dumps(key): incidents.open[key].to_json() if key in incidents.open else None
                    for key in keys
                },
                checkpoints=checkpoints,
                facts={
                    "suffix": self.suffix,
                    "seq": incidents.seq,
                    "elapsed": self.pipeline.clock.elapsed,
                    "lost": dict(outbox.lost),
                    "notes": dict(self._unsaved.notes),
                },
            )
        room = outbox.room()
        outcome = self._worker.submit(self._exchange, batch if writing else None, outbox.cursor, room)
        outcome.add_done_callback(lambda _: self._wake())
        return _Job(batch, keys, room, outcome)

    def _exchange(self, batch: Batch | None, cursor: int, most: int) -> _Outcome:
        """Runs on the worker thread."""
        outcome = _Outcome()
        if batch:
            with self._noting_faults(outcome):
                outcome.lost, outcome.committed = self.store.commit(batch), True
        with self._noting_faults(outcome):
            outcome.letters = self.store.letters_after(cursor, most)
        return outcome

    @contextmanager
    def _noting_faults(self, outcome: _Outcome) -> Iterator[None]:
        try:
            try:
                yield
            except sqlite3.Error as error:
                if not is_damage(error) or time.monotonic() < self._next_rescue:
                    raise
                self.store.rescue(str(error))
                self._next_rescue = time.monotonic() + RESCUE_PAUSE
        except (sqlite3.Error, OSError, CommandError) as error:
            outcome.problem = outcome.problem or str(error)

    def _finish(self, job: _Job, now: float) -> None:
        self._job = None
        outcome, outbox = job.outcome.result(), self.outbox
        if outcome.committed:
            self._succeed(job.batch, outcome.lost)
        else:
            self._incidents.changed |= job.incidents
            self._checkpoints.staged = job.batch.checkpoints | self._checkpoints.staged
        if outcome.problem:
            self._fail(outcome.problem, now)
        elif outcome.committed:
            self._recover()
        self._report_damage()
        letters = outcome.letters
        if self.problem:  # what the disk will not take goes out from memory, after what it holds
            waiting = [letter for letter in outbox.unsaved.values() if letter.position > outbox.cursor]
            letters = (letters + waiting)[: job.asked_for]
        outbox.load(letters, job.asked_for)
        if job.then and outcome.committed:
            job.then()

    def _succeed(self, batch: Batch, lost: dict[int, bool]) -> None:
        outbox = self.outbox
        outbox.delivered.difference_update(batch.delivered)
        for letter in batch.letters:
            if outbox.unsaved.pop(letter.position, None) is None:
                outbox.delivered.add(letter.position)  # it went out from memory during the commit
        outbox.count_lost(lost)
        self._facts_saved = not lost
        self._obsolete_incidents.clear()

    def _recover(self) -> None:
        if self.problem:
            self.outbox.rewind_soon()
        self.problem, self._disk_known = "", True
        self._policy.review(self._disk)

    def _fail(self, problem: str, now: float) -> None:
        self.problem, self._retry_at, self._disk_known = problem, now + DISK_RETRY, True
        self._policy.review(self._disk)
        self.outbox.shed_unsaved()
