# driftd: compile
"""All the learners of a node. Imported only where one is configured."""

from __future__ import annotations

import logging
from collections.abc import Sequence
from typing import Any, Final, final

from agent.pipeline.census import Census
from agent.pipeline.clock import Clock
from agent.pipeline.crashes import Crashes
from agent.pipeline.events import timestamp
from agent.pipeline.incidents import Incidents
from agent.pipeline.lesson import Lesson
from agent.pipeline.tutor import Tutor
from agent.settings.learner import LearnerSettings
from drivers.reading import Reading
from models.learners.classifier import TooSmallError
from models.size import size_of

log: Final = logging.getLogger("driftd")


@final
class School:
    """Learners take readings from the first, since a device that the owner has named needs no probation."""

    def __init__(self, census: Census, clock: Clock, incidents: Incidents, crashes: Crashes) -> None:
        self.tutors: dict[str, Tutor] = {}  # by the device whose state each predicts
        self.listeners: dict[str, list[Tutor]] = {}  # by each device that gives readings or labels
        self.changed_states: set[str] = set()
        self._crashes = crashes
        self.requests: dict[str, dict[str, Any]] = {}  # for labels: the latest of each device
        self._census = census
        self._clock = clock
        self._incidents = incidents

    def configure(self, tables: Sequence[LearnerSettings]) -> None:
        """A learner keeps what it knows unless its method, settings or label have changed."""
        old, self.tutors, self.listeners = self.tutors, {}, {}
        for table in tables:
            tutor = self.tutors[table.device] = Tutor(table, self._census, self._clock, self._incidents)
            for device in {tutor.device, tutor.label_device}:
                self.listeners.setdefault(device, []).append(tutor)
        for device, before in old.items():
            self.changed_states.add(device)
            self._incidents.changed_devices.add(device)
            if not self.adopt(before.settings.saved_as, before.lesson):
                before.close_incidents("reset")

    def adopt(self, saved_as: str, lesson: Lesson) -> bool:
        for tutor in self.tutors.values():
            if tutor.settings.saved_as == saved_as:
                try:
                    lesson.resize(tutor.settings.memory, tutor.settings.keeps_rows)
                except TooSmallError:
                    log.warning(
                        "what the learner for %s knew does not fit its memory; starting afresh", tutor.device
                    )
                    return False
                tutor.lesson = lesson
                self.changed_states.add(tutor.device)
                return True
        return False

    def feed(self, reading: Reading, wall: float, fresh: bool = True) -> None:
        """A reading that is not `fresh` may have been seen before, and counts only if it is a lone label."""
        for tutor in self.listeners[reading.device]:
            if not fresh and tutor.is_live_row(reading):
                continue
            before = tutor.lesson.state
            try:
                tutor.feed(reading, wall)
            except Exception as error:
                tutor.start_afresh()
                self._crashes.report(tutor.device, None, error)
            if tutor.asking:
                tutor.asking = False
                guess = self.state_of(tutor.device) or {"state": None, "confidence": 0.0}
                self.requests[tutor.device] = guess | {"device": tutor.device, "time": timestamp(wall)}
            if tutor.lesson.state != before:
                self.changed_states.add(tutor.device)

    def state_of(self, device: str) -> dict[str, Any] | None:
        """What goes on the device's state topic; None if there is nothing to say."""
        tutor = self.tutors.get(device)
        if tutor is None or tutor.lesson.state < 0:
            return None
        lesson = tutor.lesson
        state = {"state": lesson.state_name(), "confidence": round(lesson.confidence, 3)}
        return state | {"device": device, "time": timestamp(lesson.newest)}

    def report(self) -> list[dict[str, Any]]:
        return [
            {
                "device": device,
                "method": tutor.settings.method,
                "state": tutor.lesson.state_name(),
                "confidence": round(tutor.lesson.confidence, 3),
                "labels": int(tutor.lesson.concept.labels),
                "accuracy": round(tutor.lesson.concept.accuracy, 4) if tutor.lesson.concept.labels else None,
                "features": tutor.lesson.classifier.schema.features,
                "classes": tutor.lesson.classifier.schema.classes,
            }
            for device, tutor in self.tutors.items()
        ]

    def memory_of(self, device: str) -> dict[str, int]:
        tutor = self.tutors[device]
        return {"budget": tutor.settings.memory, "used": size_of(tutor.lesson)}
