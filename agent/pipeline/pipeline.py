# driftd: compile
"""The path of a reading: admit, screen, summarise, detect, report."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Final, final

from agent.base.clock import Clock
from agent.incidents.incidents import Incidents
from agent.pipeline.aliases import Aliases
from agent.pipeline.crashes import Crashes
from agent.pipeline.day_end import DayEnd
from agent.pipeline.device import Device
from agent.pipeline.findings import report
from agent.pipeline.mode_watch import ModeWatch
from agent.pipeline.registry import DeviceRegistry
from agent.pipeline.relations import end_period
from agent.pipeline.silence import OFFLINE_GRACE, Silence, Source
from agent.pipeline.timeline import is_sane
from agent.settings.schema import Settings
from drivers.reading import Reading
from models.signals.baseline.rhythm import SHORTEST_SILENCE
from models.signals.finding import Sample
from models.synopses.tilted import LAST_WALL
from models.units import DAY

if TYPE_CHECKING:
    from agent.learning.learners import Learners

PATTERN_PAUSE: Final = 3 * DAY  # after local time jumps, while the daily profiles move with it
SHORTEST_BREAK: Final = 5.0  # seconds


@final
class Pipeline:
    """Set `clock`, `feed` what has arrived, call `tick`, and take the events from `incidents`."""

    def __init__(self, settings: Settings, clock: Clock, run: str) -> None:
        self.clock = clock
        self.incidents = Incidents(settings.agent.node, run, clock)
        self.notes = self.incidents.notes
        self.registry = DeviceRegistry(clock, self.incidents)
        self.silence = Silence(self.registry, clock, self.incidents)
        self.crashes = Crashes(self.registry, clock, self.incidents)
        self.modes = ModeWatch(self.incidents)
        self.devices: dict[str, Device] = self.registry.devices
        self.aliases: Aliases | None = None
        self.learners: Learners | None = None
        self.due = clock.elapsed  # when `tick` next has work to do
        self.readings = 0
        self.late = 0
        self.repeated = 0
        self._day_end = DayEnd(self.registry, clock, self.incidents, self.crashes, self.modes)
        self._sample = Sample()
        self.configure(settings)

    def configure(self, settings: Settings) -> None:
        self.registry.configure(settings)
        self.aliases = Aliases(settings.alias) if settings.alias else None
        self._day_end.tables = settings.peers
        self.due = self.clock.elapsed
        if settings.learner and self.learners is None:
            from agent.learning.learners import Learners  # a node with no learner never loads one

            self.learners = Learners(self.registry, self.clock, self.incidents, self.crashes)
        if self.learners is not None:
            self.learners.configure(settings.learner)

    def add_source(self, name: str, wired: bool = False) -> Source:
        return self.silence.add_source(name, wired)

    def set_link(self, source: Source, problem: str) -> None:
        if problem != source.problem:
            self.silence.set_link(source, problem)
            self.due = self.clock.elapsed

    def feed(self, reading: Reading, source: Source) -> None:
        if self.aliases is not None:
            reading.device = self.aliases.name_of(reading.device)
        if reading.online is not None:
            self.silence.announce(reading.device, reading.online)
            self.due = min(self.due, self.clock.elapsed + OFFLINE_GRACE)
            return
        self.readings += 1
        self.registry.tally.add(reading, self.clock.wall)
        device = self.devices.get(reading.device)
        if device is None:
            source.heard = True
            device = self.registry.admit_device(reading, source.name)
        fresh = device is None or self._hear(reading, device, source)
        if device is not None and fresh:
            self._watch_channels(reading, device)
            self._watch_together(device)
        learners = self.learners
        if learners is not None and reading.device in learners.listeners:
            stamp = reading.time
            wall = stamp if stamp is not None and is_sane(stamp, self.clock) else self.clock.wall
            learners.feed(reading if device is None else device.screened(reading), wall, fresh)

    def _hear(self, reading: Reading, device: Device, source: Source) -> bool:
        """Note a sign of life. False if the reading is late, or a copy of the last."""
        now, rhythm = self.clock.elapsed, device.rhythm
        if rhythm.interrupted:
            device.source = source.name  # the configuration may have changed since it was last heard
        if now - rhythm.last > 2.0 * rhythm.longest > 0.0:
            device.excuse_channels(now)  # a gap of the whole device says nothing about any one channel
        fresh = self._place(reading, device)
        if not fresh:
            rhythm.interrupted = True  # it is no part of the rhythm
        rhythm.heard(now)
        device.offline_since = math.inf
        if rhythm.silent:
            self.silence.device_returned(device)
            self.due = min(self.due, now + 1.0)
        return fresh

    def _place(self, reading: Reading, device: Device) -> bool:
        if device.timeline.unaccounted(self.clock) > SHORTEST_BREAK:
            for channel in device.channels.values():
                channel.rate.total = math.inf  # a counter went on counting for a time that is not known
        if device.timeline.repeats(reading.time, self.clock) and device.last_said(reading.values):
            self.repeated += 1
        elif device.timeline.place(reading.time, self.clock):
            return True
        else:
            self.late += 1
        return False

    def _watch_channels(self, reading: Reading, device: Device) -> None:
        clock, timeline, sample = self.clock, device.timeline, self._sample
        now = clock.elapsed
        sample.time, sample.wall = timeline.time, min(max(timeline.wall, -LAST_WALL), LAST_WALL)
        sample.clock_steady = now - clock.stepped_at > PATTERN_PAUSE
        sample.disturbed_at = device.disturbed_at
        sample.second_of_day = clock.second_of_day(timeline.wall)
        for name, value in reading.values.items():
            channel = device.channels.get(name)
            if channel is None:
                channel = self.registry.admit_channel(device, name, value)
                if channel is None:
                    continue
            channel.rhythm.heard(now)
            if channel.rhythm.silent:
                self.silence.channel_returned(device, name, channel)
            sample.value = value
            try:
                channel.observe(sample)
                if sample.findings:
                    report(self.incidents, device, name, sample.findings)
            except Exception as error:
                self.crashes.in_channel(device, name, error)
            if sample.findings:
                sample.findings.clear()
        device.disturbed_at = sample.disturbed_at

    def _watch_together(self, device: Device) -> None:
        if len(device.channels) > 1:
            try:
                self.modes.observe(device)
            except Exception as error:
                self.crashes.in_modes(device, error)
        if device.timeline.time >= device.period_ends:
            try:
                end_period(device, self.incidents)
            except Exception as error:
                self.crashes.in_drift(device, None, error)

    def tick(self) -> None:
        """Do what the passing of time calls for."""
        now = self.clock.elapsed
        if now < self.due:
            return
        # No deadline that a later reading sets can fall sooner than the shortest silence.
        soonest_new = now + min(SHORTEST_SILENCE, self.registry.rulebook.shortest_silence)
        due = min(soonest_new, self._day_end.advance(), self.silence.sweep(), self.incidents.sweep())
        self.due = max(due, now + 1.0)

    def skip_to(self, elapsed: float, wall: float) -> None:
        """Move a recorded clock on, stopping wherever a live one would have had something to do."""
        while self.due < elapsed:
            self.clock.set(self.due, wall - (elapsed - self.due))
            self.tick()
        self.clock.set(elapsed, wall)
