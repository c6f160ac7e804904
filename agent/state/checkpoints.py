"""What was learned, to and from the store."""

from __future__ import annotations

import math
import time
from collections import deque
from contextlib import suppress
from typing import TYPE_CHECKING

from agent.pipeline.device import Device
from agent.pipeline.pipeline import Pipeline
from agent.pipeline.probation import Probation
from agent.pipeline.rulebook import Rulebook
from agent.pipeline.tally import Tally
from agent.state import format_1
from agent.state.store import NewerStateError, Store
from models import codec
from models.synopses.summary import Summary
from models.units import HOUR

if TYPE_CHECKING:
    from agent.learning.binding import LearnerBinding

INTERVAL = HOUR
TURNS_A_ROUND = 12  # devices share a commit, since each commit rewrites whole pages
ROUNDS_TO_SYNOPSES = 6  # they are bulky, and no detector reads them
DEVICE, SYNOPSES = "device/", "synopses/"
TALLY = "#tally"  # takes its turn among the devices
PROBATION = "#probation"  # goes with the tally


def last_heard(store: Store) -> float:
    """The elapsed time of the latest reading in any checkpoint."""
    latest = 0.0
    for _, saved in store.checkpoints():
        with suppress(codec.StateError):
            if isinstance(model := codec.load(saved, format_1.steps(0.0, Rulebook(()))), Device):
                latest = max(latest, model.timeline.arrived)
    return latest


class Checkpoints:
    """Each device is saved every hour, a few at a time, and with every change to its incidents."""

    def __init__(self, pipeline: Pipeline) -> None:
        self._pipeline = pipeline
        self._round: deque[str] = deque()
        self._turns = 0
        self._stored_synopses: dict[str, list[Summary]] = {}  # by device, while they need no saving
        self._stored_learners: set[str] = set()
        self.staged: dict[str, bytes | None] = {}  # dumped, and waiting for a commit
        self.lost: set[str] = set()  # devices whose checkpoints were damaged
        self.due = pipeline.clock.elapsed + INTERVAL / TURNS_A_ROUND

    def restore(self, store: Store) -> str:
        """Returns what was wrong, if a checkpoint was damaged."""
        pipeline, damage = self._pipeline, ""
        if store.format == 1:
            pipeline.registry.budget.allow_overdraft(format_1.GROWTH)
        migrations = format_1.steps(pipeline.clock.elapsed, pipeline.registry.rulebook)
        for name, saved in store.checkpoints(last=f"{SYNOPSES}*"):  # they go into devices
            if not name.startswith((DEVICE, SYNOPSES)) and name not in (TALLY, PROBATION):
                self._stored_learners.add(name)
                if name not in self._bindings():
                    continue  # its method is no longer configured, and so not imported
            try:
                model = codec.load(saved, migrations)
            except codec.StateError as error:
                if isinstance(error, codec.UnknownModelError):
                    raise NewerStateError(store.path, str(error)) from None
                damage = f"{name}: {error}"
                self.staged[name] = None
                if name.startswith(DEVICE):
                    self.lost.add(name.removeprefix(DEVICE))
            else:
                if isinstance(model, Device):
                    pipeline.registry.restore(model)
                elif isinstance(model, Tally):
                    pipeline.registry.restore_tally(model)
                elif isinstance(model, Probation):
                    pipeline.registry.restore_probation(model)
                elif name.startswith(SYNOPSES):
                    self._restore_synopses(name.removeprefix(SYNOPSES), model)
                elif pipeline.learners:
                    pipeline.learners.adopt(name, model)
        return damage

    def _restore_synopses(self, name: str, saved: dict[str, Summary]) -> None:
        if device := self._pipeline.devices.get(name):
            for channel in device.channels.keys() & saved.keys():
                device.channels[channel].summary = saved[channel]
            self._stored_synopses[name] = list(saved.values())

    def mark_everything(self) -> None:
        self._stored_synopses.clear()
        self._pipeline.incidents.touch_stirred()
        self._pipeline.unsaved.devices.update(self.everything())

    def mark_due(self) -> None:
        pipeline = self._pipeline
        now = pipeline.clock.elapsed
        if now < self.due:
            return
        if self._turns % TURNS_A_ROUND == 0:
            self._round.extend(self.everything())
        pipeline.incidents.touch_stirred()
        with_synopses = (self._turns // TURNS_A_ROUND + 1) % ROUNDS_TO_SYNOPSES == 0
        for _ in range(math.ceil(len(self._round) / (TURNS_A_ROUND - self._turns % TURNS_A_ROUND))):
            name = self._round.popleft()
            device = pipeline.devices.get(name)
            idle = now - device.timeline.arrived if device else 0.0
            if with_synopses and idle < (ROUNDS_TO_SYNOPSES + 1) * INTERVAL:
                self._stored_synopses.pop(name, None)
            # A quiet device's wait is saved too, so that crashes cannot keep starting it again.
            if (
                with_synopses
                or idle < 2 * INTERVAL
                or (device and device.audible() and not device.rhythm.silent)
            ):
                pipeline.unsaved.devices.add(name)
        self._turns += 1
        self.due = now + INTERVAL / TURNS_A_ROUND

    def stage(self, seconds: float) -> bool:
        """Dump changed devices for about this long, and say whether all are done.

        One whose incidents change after its dump is marked again, so the two always agree at a commit.
        """
        changed, deadline = self._pipeline.unsaved.devices, time.monotonic() + seconds
        # In order of admission, so that a smaller budget keeps the longest established.
        devices = self._pipeline.devices
        for name in [*(name for name in devices if name in changed), *(changed - devices.keys())]:
            self.staged |= self.dump(name)
            changed.discard(name)
            if time.monotonic() > deadline:
                break
        bindings = self._bindings()
        self.staged |= dict.fromkeys(self._stored_learners - bindings.keys())
        self._stored_learners = set(bindings)
        return not changed

    def dump(self, name: str) -> dict[str, bytes | None]:
        """The rows that go with a device's name. None deletes a row."""
        rows: dict[str, bytes | None] = {}
        if name == TALLY:
            rows[TALLY] = codec.dump(self._pipeline.registry.tally)
            rows[PROBATION] = codec.dump(self._pipeline.registry.probation)
        if device := self._pipeline.devices.get(name):
            device.listen(self._pipeline.clock.elapsed, device.audible())
            rows[DEVICE + name] = codec.dump(device, without=Summary)
            synopses = {key: channel.summary for key, channel in device.channels.items()}
            summaries = list(synopses.values())
            if self._stored_synopses.get(name) != summaries:  # they are due, or a channel has started again
                self._stored_synopses[name] = summaries
                rows[SYNOPSES + name] = codec.dump(synopses)
        else:
            self._stored_synopses.pop(name, None)
            rows[DEVICE + name] = rows[SYNOPSES + name] = None
        return rows | {
            key: codec.dump(each.learned) for key, each in self._bindings().items() if each.device == name
        }

    def everything(self) -> list[str]:
        """The devices that have something to save, and the tally."""
        names = dict.fromkeys(self._pipeline.devices) | {t.device: None for t in self._bindings().values()}
        return [*names, TALLY] if self._pipeline.registry.tally.topics.total else [*names]

    def _bindings(self) -> dict[str, LearnerBinding]:
        learners = self._pipeline.learners
        return (
            {binding.settings.saved_as: binding for binding in learners.bindings.values()} if learners else {}
        )
