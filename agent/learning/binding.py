# driftd: compile
"""Finds one learner's features and labels among the readings, and reports what it concludes."""

from __future__ import annotations

import math
from typing import Final, final

from agent.base.clock import Clock
from agent.incidents.policy import Policy
from agent.learning.subject import LearnerSubject
from agent.pipeline.registry import DeviceRegistry
from agent.settings.learner import LearnerSettings
from drivers.reading import Reading
from models.learners.state import memory_for, new_learner_state
from models.signals.channel import Channel
from models.signals.condition import Attention, Condition
from models.signals.sample import Sample
from models.units import MINUTE

# A switch reports each change, so its last value stands. A word may be a person's passing remark.
WORD_HOLDS: Final = 15 * MINUTE
NO_LABEL: Final = ("unknown", "unavailable")


@final
class LearnerBinding:
    def __init__(
        self, settings: LearnerSettings, registry: DeviceRegistry, clock: Clock, policy: Policy
    ) -> None:
        self.settings = settings
        self.device: str = settings.device
        self.label: str = settings.label
        self.label_device: str = settings.label_device or settings.device
        self.learned = new_learner_state(settings.recipe, settings.memory, settings.keeps_rows)
        self._bad = frozenset(state.casefold() for state in settings.bad)
        self._registry = registry
        self._clock = clock
        self._policy = policy
        self._attention = Attention()
        self._subject = LearnerSubject(self.device, registry.devices, clock, self.conditions, self._attention)
        self._sample = Sample()
        self._wanted = 0
        self.asking = False  # for the label of the latest reading; whoever passes that on resets it
        self._may_ask_at = -math.inf
        self._chosen: list[tuple[str, Channel]] = []
        self._chosen_at = -1

    def feed(self, reading: Reading, wall: float) -> None:
        """`wall` is when the reading was taken."""
        groups = self._novel_groups()
        self._sample.time, self._sample.wall = self._clock.elapsed, wall
        label = self._label_in(reading) if reading.device == self.label_device else None
        values, texts = self._features_in(reading) if reading.device == self.device else ({}, None)
        if values or texts or (label is not None and not self.settings.keeps_rows):
            if (
                self.learned.take(values, texts, label, self._sample)
                and self._clock.elapsed >= self._may_ask_at
            ):
                self.asking, self._may_ask_at = True, self._clock.elapsed + self.settings.ask_every
            if self._bad or self.learned.alarmed:
                self.learned.watch_for(self._bad)
        elif label is not None:
            self._take_lone_label(label, reading, wall)
        self._report(groups)

    def teach(self, label: str, start: float, end: float) -> int:
        """Label a span of wall time, which may reach into the future. Returns the readings taught so far."""
        groups = self._novel_groups()
        if end > self._clock.wall:
            self.learned.hold(label, self._clock.elapsed + end - self._clock.wall)
        taught = self.learned.teach(label, start, end)
        self._report(groups)
        return taught

    def has_read(self) -> bool:
        return self.learned.newest > -math.inf

    def is_live_row(self, reading: Reading) -> bool:
        """Whether the reading has features, and is not from a recording, whose every row is predicted."""
        has_features = reading.device == self.device and any(name != self.label for name in reading.values)
        return has_features and self.settings.keeps_rows

    def start_afresh(self) -> None:
        self.learned = new_learner_state(self.settings.recipe, self.settings.memory, self.settings.keeps_rows)
        self.review("reset")

    def _take_lone_label(self, label: str, reading: Reading, wall: float) -> None:
        learned = self.learned
        if reading.time is not None and wall <= learned.newest:
            learned.teach(label, wall, wall)
        else:
            usual = math.inf if self.label in reading.values else WORD_HOLDS
            learned.hold(label, self._clock.elapsed + (self.settings.label_holds or usual))

    def _label_in(self, reading: Reading) -> str | None:
        texts = reading.texts
        if texts is not None and self.label in texts:
            word = texts[self.label]
            if word not in NO_LABEL or not self.settings.keeps_rows:
                return word
        elif self.label not in reading.values:
            return None
        elif not math.isnan(reading.values[self.label]):
            return f"{reading.values[self.label]:.12g}"
        self.learned.held_until = 0.0  # the label's source no longer knows
        return None

    def _features_in(self, reading: Reading) -> tuple[dict[str, float], dict[str, str] | None]:
        values, texts = reading.values, reading.texts
        if self.label_device == self.device:
            if self.label in values:
                values = {name: x for name, x in values.items() if name != self.label}
            if texts is not None and self.label in texts:
                texts = None if len(texts) == 1 else {k: v for k, v in texts.items() if k != self.label}
        if self.settings.features and (values or texts):
            if texts:
                texts = {name: word for name, word in texts.items() if self._is_feature(self.device, name)}
            own = {name: x for name, x in values.items() if self._is_feature(self.device, name)}
            values = {name: channel.latest() for name, channel in self._chosen_channels()} | own
        return values, texts

    def _is_feature(self, device: str, name: str) -> bool:
        is_label = device == self.label_device and name == self.label
        return not is_label and any(glob.matches(f"{device}/{name}") for glob in self.settings.features)

    def _chosen_channels(self) -> list[tuple[str, Channel]]:
        if self._chosen_at != self._registry.generation:
            self._chosen_at = self._registry.generation
            self._chosen = [
                (name if device.name == self.device else f"{device.name}/{name}", channel)
                for device in self._registry.devices.values()
                for name, channel in device.channels.items()
                if self._is_feature(device.name, name)
            ]
        return self._chosen

    def _novel_groups(self) -> int:
        return self.learned.classifier.learner.novel_groups()

    def review(self, ending: str = "") -> None:
        self._policy.review(self._subject, None, False, ending)

    def _report(self, groups_before: int) -> None:
        if self._novel_groups() > groups_before and not self._subject.is_disabled("mode"):
            self._policy.tell(self.device, None, "mode", "novel-class")
        conditions = self.conditions()
        if self._attention.is_needed(conditions, self._clock.elapsed):
            self._policy.review(self._subject, conditions)
        wanted = self.learned.classifier.wanted
        if wanted and not self._wanted:
            needed = memory_for(wanted)
            self._policy.tell(self.device, None, "capacity", "learner-full", alert=True, needed_bytes=needed)
        self._wanted = wanted

    def conditions(self) -> list[Condition]:
        self._sample.conditions = []
        self.learned.state_conditions(self._bad, self._sample)
        for condition in self._sample.conditions:
            condition.detector = self.learned
        return self._sample.conditions
