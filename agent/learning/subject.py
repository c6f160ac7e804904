"""A learner, as the policy sees it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping

from agent.base.clock import Clock
from agent.incidents.subject import LEARNER, Place
from agent.pipeline.device import Device
from agent.pipeline.subjects import AttentiveSubject
from models.learners.state import LearnerState
from models.signals.condition import Attention, Condition


class LearnerSubject(AttentiveSubject):
    def __init__(
        self,
        device: str,
        devices: Mapping[str, Device],
        clock: Clock,
        state: Callable[[], list[Condition]],
        attention: Attention,
    ) -> None:
        super().__init__(Place(device, None, LEARNER), lambda: clock.elapsed, state, attention)
        self._devices = devices

    def is_disabled(self, kind: str, channels: Iterable[str] = ()) -> bool:
        """The owner has asked for the learner, so it is not silenced for reading only diagnostics."""
        device = self._devices.get(self.place.device)
        if device is None or all(channel.rules.diagnostic for channel in device.channels.values()):
            return False
        return device.is_disabled(kind)

    def accept(self, condition: Condition, by_owner: bool) -> str:
        learned = condition.detector
        return (
            learned.concept.accept()
            if isinstance(learned, LearnerState) and condition.kind == "concept"
            else ""
        )
