# driftd: compile
"""All the learners of a node. Imported only where one is configured."""

from __future__ import annotations

import logging
from collections.abc import Sequence
from typing import Any, Final, final

from agent.base.clock import Clock
from agent.base.unsaved import Unsaved
from agent.incidents.events import timestamp
from agent.incidents.policy import Policy
from agent.incidents.subject import LEARNER, Place
from agent.learning.binding import LearnerBinding
from agent.pipeline.crashes import Crashes
from agent.pipeline.registry import DeviceRegistry
from agent.settings.learner import LearnerSettings
from drivers.reading import Reading
from models.learners.classifier import TooSmallError
from models.learners.state import LearnerState
from models.size import size_of

log: Final = logging.getLogger("driftd")


@final
class Learners:
    """Learners take readings from the first, since a device that the owner has named needs no probation."""

    def __init__(
        self, registry: DeviceRegistry, clock: Clock, policy: Policy, crashes: Crashes, unsaved: Unsaved
    ) -> None:
        self.bindings: dict[str, LearnerBinding] = {}  # by the device whose state each predicts
        self.listeners: dict[str, list[LearnerBinding]] = {}  # by each device that gives readings or labels
        self.changed_states: set[str] = set()
        self._crashes = crashes
        self.requests: dict[str, dict[str, Any]] = {}  # for labels: the latest of each device
        self._registry = registry
        self._clock = clock
        self._policy = policy
        self._unsaved = unsaved

    def configure(self, tables: Sequence[LearnerSettings]) -> None:
        """A learner keeps what it knows unless its method, settings or label have changed."""
        old, self.bindings, self.listeners = self.bindings, {}, {}
        for table in tables:
            binding = self.bindings[table.device] = LearnerBinding(
                table, self._registry, self._clock, self._policy
            )
            for device in {binding.device, binding.label_device}:
                self.listeners.setdefault(device, []).append(binding)
        for device, before in old.items():
            self.changed_states.add(device)
            self._unsaved.devices.add(device)
            if not self.adopt(before.settings.saved_as, before.learned):
                self._policy.drop(
                    [Place(device, None, LEARNER)], "reset" if device in self.bindings else "unwatched"
                )

    def review_all(self) -> None:
        for binding in self.bindings.values():
            binding.review("unwatched")

    def adopt(self, saved_as: str, learned: LearnerState) -> bool:
        for binding in self.bindings.values():
            if binding.settings.saved_as == saved_as:
                try:
                    learned.resize(binding.settings.memory, binding.settings.keeps_rows)
                except TooSmallError:
                    log.warning(
                        "what the learner for %s knew does not fit its memory; starting afresh",
                        binding.device,
                    )
                    return False
                binding.learned = learned
                self.changed_states.add(binding.device)
                return True
        return False

    def feed(self, reading: Reading, wall: float, fresh: bool = True) -> None:
        """A reading that is not `fresh` may have been seen before, and counts only if it is a lone label."""
        for binding in self.listeners[reading.device]:
            if not fresh and binding.is_live_row(reading):
                continue
            before = binding.learned.state
            try:
                binding.feed(reading, wall)
            except Exception as error:
                binding.start_afresh()
                self._crashes.report(binding.device, None, error)
            if binding.asking:
                binding.asking = False
                guess = self.state_of(binding.device) or {"state": None, "confidence": 0.0}
                self.requests[binding.device] = guess | {"device": binding.device, "time": timestamp(wall)}
            if binding.learned.state != before:
                self.changed_states.add(binding.device)

    def state_of(self, device: str) -> dict[str, Any] | None:
        """What goes on the device's state topic; None if there is nothing to say."""
        binding = self.bindings.get(device)
        if binding is None or binding.learned.state < 0:
            return None
        learned = binding.learned
        state = {"state": learned.state_name(), "confidence": round(learned.confidence, 3)}
        return state | {"device": device, "time": timestamp(learned.newest)}

    def report(self) -> list[dict[str, Any]]:
        return [
            {
                "device": device,
                "method": binding.settings.method,
                "state": binding.learned.state_name(),
                "confidence": round(binding.learned.confidence, 3),
                "labels": int(binding.learned.concept.labels),
                "accuracy": round(binding.learned.concept.accuracy, 4)
                if binding.learned.concept.labels
                else None,
                "features": binding.learned.classifier.schema.features,
                "classes": binding.learned.classifier.schema.classes,
            }
            for device, binding in self.bindings.items()
        ]

    def memory_of(self, device: str) -> dict[str, int]:
        binding = self.bindings[device]
        return {"budget": binding.settings.memory, "used": size_of(binding.learned)}
