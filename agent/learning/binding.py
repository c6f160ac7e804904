# driftd: compile
"""Finds one learner's features and labels among the readings, and reports what it concludes."""

from __future__ import annotations

import math
from typing import Final, final

from agent.base.clock import Clock
from agent.incidents.incidents import Incidents
from agent.pipeline.registry import DeviceRegistry
from agent.settings.learner import LearnerSettings
from drivers.reading import Reading
from models.learners.state import memory_for, new_learner_state
from models.signals.channel import Channel
from models.signals.finding import CLEARED, Sample
from models.units import MINUTE

# A switch reports each change, so its last value stands. A word may be a person's passing remark.
WORD_HOLDS: Final = 15 * MINUTE
NO_LABEL: Final = ("unknown", "unavailable")


@final
class LearnerBinding:
    def __init__(
        self, settings: LearnerSettings, registry: DeviceRegistry, clock: Clock, incidents: Incidents
    ) -> None:
        self.settings = settings
        self.device: str = settings.device
        self.label: str = settings.label
        self.label_device: str = settings.label_device or settings.device
        self.learned = new_learner_state(settings.recipe, settings.memory, settings.keeps_rows)
        self._bad = frozenset(state.casefold() for state in settings.bad)
        self._registry = registry
        self._clock = clock
        self._incidents = incidents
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
                self.learned.watch_for(self._bad, self._sample)
        elif label is not None:
            self._take_lone_label(label, reading, wall)
        self._report(groups)

    def teach(self, label: str, start: float, end: float) -> int:
        """Label a span of wall time, which may reach into the future. Returns the readings taught so far."""
        groups = self._novel_groups()
        if end > self._clock.wall:
            self.learned.hold(label, self._clock.elapsed + end - self._clock.wall)
        taught = self.learned.teach(label, start, end, self._sample)
        self._incidents.changed_devices.add(self.device)
        self._report(groups)
        return taught

    def is_live_row(self, reading: Reading) -> bool:
        """Whether the reading has features, and is not from a recording, whose every row is predicted."""
        has_features = reading.device == self.device and any(name != self.label for name in reading.values)
        return has_features and self.settings.keeps_rows

    def start_afresh(self) -> None:
        self.learned = new_learner_state(self.settings.recipe, self.settings.memory, self.settings.keeps_rows)
        self._sample.findings.clear()
        self.close_incidents("reset")

    def close_incidents(self, cause: str) -> None:
        self._incidents.clear(self.device, None, "concept", cause)
        self._withdraw_bad_state(cause)

    def _withdraw_bad_state(self, cause: str) -> None:
        """A bad mode may be keeping the same incident open."""
        self._incidents.withdraw((self.device, None, "predicted"), "predicted", cause)

    def _take_lone_label(self, label: str, reading: Reading, wall: float) -> None:
        learned = self.learned
        if reading.time is not None and wall <= learned.newest:
            learned.teach(label, wall, wall, self._sample)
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

    def _report(self, groups_before: int) -> None:
        if self._novel_groups() > groups_before:
            self._incidents.tell(self.device, None, "mode", "novel-class")
        findings = self._sample.findings
        if findings:
            for finding in findings:
                if finding.kind == "predicted" and finding.state == CLEARED:
                    self._withdraw_bad_state(finding.cause)
                else:
                    self._incidents.report(self.device, None, finding)
            findings.clear()
        wanted = self.learned.classifier.wanted
        if wanted and not self._wanted:
            needed = memory_for(wanted)
            self._incidents.tell(
                self.device, None, "capacity", "learner-full", alert=True, needed_bytes=needed
            )
        self._wanted = wanted
