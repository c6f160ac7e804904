# driftd: compile
"""The path of a reading: admit, screen, summarise, detect, report."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any, Final, final

from agent.pipeline.aliases import Aliases
from agent.pipeline.census import Census
from agent.pipeline.clock import Clock
from agent.pipeline.crashes import Crashes
from agent.pipeline.day_end import comparisons
from agent.pipeline.device import Device
from agent.pipeline.events import CLASS_OF
from agent.pipeline.incidents import NODE, Incidents
from agent.pipeline.mode_watch import ModeWatch, explains, state_of
from agent.pipeline.relations import end_period
from agent.pipeline.silence import OFFLINE_GRACE, Silence, Source
from agent.pipeline.timeline import is_sane
from agent.settings.schema import Settings
from drivers.reading import Reading
from models.signals.channel import Channel
from models.signals.drift import Drift
from models.signals.finding import CLEARED, Sample
from models.signals.modes import Modes
from models.signals.rhythm import SHORTEST_SILENCE
from models.synopses.tilted import LAST_WALL
from models.units import DAY

if TYPE_CHECKING:
    from agent.pipeline.school import School

PATTERN_PAUSE: Final = 3 * DAY  # after local time jumps, while the daily profiles move with it
SHORTEST_BREAK: Final = 5.0  # seconds
SLOW_KINDS: Final = ("level", "spread", "calibration")


@final
class Pipeline:
    """Set `clock`, `feed` what has arrived, call `tick`, and take the events from `incidents`."""

    def __init__(self, settings: Settings, clock: Clock, run: str) -> None:
        self.clock = clock
        self.incidents = Incidents(settings.agent.node, run, clock)
        self.census = Census(settings, clock, self.incidents)
        self.silence = Silence(self.census, clock, self.incidents)
        self.crashes = Crashes(clock, self.incidents)
        self.modes = ModeWatch(self.incidents)
        self.devices: dict[str, Device] = self.census.devices
        self.due = clock.elapsed  # when `tick` next has work to do
        self.readings = 0
        self.late = 0
        self.repeated = 0
        self._day = clock.elapsed // DAY
        self._peers = settings.peers
        self._sample = Sample()
        self._aliases = Aliases(settings.alias) if settings.alias else None
        self.school: School | None = None
        self._enrol(settings)

    def configure(self, settings: Settings) -> None:
        self.census.configure(settings)
        self._enrol(settings)
        self._aliases = Aliases(settings.alias) if settings.alias else None
        self._peers = settings.peers
        self.due = self.clock.elapsed

    def reconcile(self) -> None:
        """Apply aliases, and close the incidents that nothing will clear under this configuration."""
        if self._aliases is not None:
            self.census.rename(self._aliases.name_of)
        self.modes.changed.update(self.devices)
        for device, name, kind in list(self.incidents.open):
            if kind == "link":
                orphan = device not in self.silence.sources
            elif kind in ("concept", "predicted"):
                if self.school is None or device not in self.school.tutors:
                    self.incidents.withdraw((device, name, kind), kind, "unwatched")
                if device not in self.devices:
                    self.incidents.withdraw((device, name, "predicted"), "bad-mode", "unwatched")
                continue
            elif kind == "capacity":
                orphan = False
            elif device in self.devices and name is not None:
                channel = self.devices[device].channels.get(name)
                orphan = channel is None or kind in channel.rules.disabled
            else:
                orphan = device not in self.devices
            if orphan:
                self.incidents.clear(device, name, kind, "unwatched")

    def changed_states(self) -> dict[str, dict[str, Any] | None]:
        """What each device's state topic should now say: its learner's prediction, or else its mode."""
        school, states = self.school, dict[str, dict[str, Any] | None]()
        for name in self.modes.changed | (school.changed_states if school else set()):
            if school and name in school.tutors:
                states[name] = school.state_of(name)
            else:
                states[name] = state_of(self.devices[name]) if name in self.devices else None
        self.modes.changed.clear()
        if school:
            school.changed_states.clear()
        return states

    def add_source(self, name: str, wired: bool = False) -> Source:
        return self.silence.add_source(name, wired)

    def set_link(self, source: Source, problem: str) -> None:
        if problem != source.problem:
            self.silence.set_link(source, problem)
            self.due = self.clock.elapsed

    def feed(self, reading: Reading, source: Source) -> None:
        if self._aliases is not None:
            reading.device = self._aliases.name_of(reading.device)
        if reading.online is not None:
            self.silence.announce(reading.device, reading.online)
            self.due = min(self.due, self.clock.elapsed + OFFLINE_GRACE)
            return
        self.readings += 1
        self.census.tally.add(reading, self.clock.wall)
        fresh = self._watch(reading, source)
        school = self.school
        if school is not None and reading.device in school.listeners:
            stamp = reading.time
            wall = stamp if stamp is not None and is_sane(stamp, self.clock) else self.clock.wall
            school.feed(self._screened(reading), wall, fresh)

    def _watch(self, reading: Reading, source: Source) -> bool:
        """False if the reading is late, or a copy of the last."""
        device = self.devices.get(reading.device)
        if device is None:
            source.heard = True
            device = self.census.admit_device(reading, source.name)
            if device is None:
                return True
        clock = self.clock
        now = clock.elapsed
        if device.rhythm.interrupted:
            device.source = source.name  # the configuration may have changed since it was last heard
        if now - device.rhythm.last > 2.0 * device.rhythm.longest > 0.0:
            device.excuse_channels(now)  # a gap of the whole device says nothing about any one channel
        fresh = self._place(reading, device)
        if not fresh:
            device.rhythm.interrupted = True  # a sign of life, but no part of the rhythm
        device.rhythm.heard(now)
        device.offline_since = math.inf
        if device.rhythm.silent:
            self.silence.device_returned(device)
            self.due = min(self.due, now + 1.0)
        if not fresh:
            return False
        timeline = device.timeline
        sample = self._sample
        sample.time, sample.wall = timeline.time, min(max(timeline.wall, -LAST_WALL), LAST_WALL)
        sample.clock_steady = now - clock.stepped_at > PATTERN_PAUSE
        sample.disturbed_at = device.disturbed_at
        sample.second_of_day = clock.second_of_day(timeline.wall)
        for name, value in reading.values.items():
            channel = device.channels.get(name)
            if channel is None:
                channel = self.census.admit_channel(device, name, value)
                if channel is None:
                    continue
            channel.rhythm.heard(now)
            if channel.rhythm.silent:
                self.silence.channel_returned(device, name, channel)
            sample.value = value
            try:
                channel.observe(sample)
                if sample.findings:
                    self._report(device, name, channel)
            except Exception as error:
                self._start_afresh(device, name, error)
        device.disturbed_at = sample.disturbed_at
        if len(device.channels) > 1:
            try:
                self.modes.observe(device)
            except Exception as error:
                device.modes = Modes()
                self.crashes.report(device.name, None, error)
        if timeline.time >= device.period_ends:
            try:
                end_period(device, self.incidents)
            except Exception as error:
                for name in device.channels:
                    self._forget_drift(device, name)
                self.crashes.report(device.name, None, error)
        return True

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

    def tick(self) -> None:
        """Do what the passing of time calls for."""
        now = self.clock.elapsed
        if now < self.due:
            return
        if now // DAY > self._day:
            self._day = now // DAY
            try:
                self._end_day()
            except Exception as error:
                self.crashes.report(NODE, None, error)
        # No deadline that a later reading sets can fall sooner than the shortest silence.
        soonest_new = now + min(SHORTEST_SILENCE, self.census.rulebook.shortest_silence)
        self.due = min(soonest_new, (self._day + 1.0) * DAY, self.silence.sweep(), self.incidents.sweep())
        self.due = max(self.due, now + 1.0)

    def skip_to(self, elapsed: float, wall: float) -> None:
        """Move a recorded clock on, stopping wherever a live one would have had something to do."""
        while self.due < elapsed:
            self.clock.set(self.due, wall - (elapsed - self.due))
            self.tick()
        self.clock.set(elapsed, wall)

    def _enrol(self, settings: Settings) -> None:
        if settings.learner and self.school is None:
            from agent.pipeline.school import School  # a node with no learner never loads one

            self.school = School(self.census, self.clock, self.incidents, self.crashes)
        if self.school is not None:
            self.school.configure(settings.learner)

    def _screened(self, reading: Reading) -> Reading:
        """The reading with NaN in place of each value that was invalid."""
        device, values = self.devices.get(reading.device), reading.values
        if device is not None and device.disturbed_at == device.timeline.time:
            for name, channel in device.channels.items():
                if channel.invalid.rejected_last() and name in values:
                    values = values | {name: math.nan}
        return (
            reading
            if values is reading.values
            else Reading(reading.device, values, reading.time, reading.texts)
        )

    def _end_day(self) -> None:
        before = set(self.devices)
        self.census.review()
        self.modes.changed |= before - self.devices.keys()
        sample = self._sample
        for device in self.devices.values():
            for name, channel in device.channels.items():
                try:
                    channel.drift.history.end_day(int(self._day))
                except Exception as error:
                    self._forget_drift(device, name)
                    self.crashes.report(device.name, name, error)
        for peer, declared, siblings in comparisons(self.devices, self._peers):
            device = self.devices[peer.device]
            channel = device.channels[peer.channel]
            sample.time, sample.rules = device.timeline.time, channel.rules
            try:
                channel.drift.end_day(sample, peer, declared, siblings)
                self._report(device, peer.channel, channel)
            except Exception as error:
                self._forget_drift(device, peer.channel)
                self.crashes.report(device.name, peer.channel, error)

    def _report(self, device: Device, name: str, channel: Channel) -> None:
        for finding in self._sample.findings:
            if channel.nature.counter and finding.kind not in ("invalid", "limit"):
                finding.noting("judged_by", "hourly rate")
            if channel.rules.unit and finding.cause != "sentinel":
                finding.noting("unit", channel.rules.unit)
            explained = finding.state != CLEARED and explains(device, name, finding.kind)
            if finding.kind not in channel.rules.disabled and not explained:
                self.incidents.report(device.name, name, finding)
        self._sample.findings.clear()

    def _start_afresh(self, device: Device, name: str, error: Exception) -> None:
        self._sample.findings.clear()
        self.census.start_channel(device, name)
        for kind in CLASS_OF:  # `clear_all` would ask for a checkpoint on every failure
            self.incidents.clear(device.name, name, kind, "reset")
        self.crashes.report(device.name, name, error)

    def _forget_drift(self, device: Device, name: str) -> None:
        """Reset only what the work of periods and days keeps about a channel."""
        self._sample.findings.clear()
        device.channels[name].drift = Drift()
        for kind in SLOW_KINDS:
            self.incidents.clear(device.name, name, kind, "reset")
        if not any(channel.drift.link.raised for channel in device.channels.values()):
            self.incidents.clear(device.name, None, "relation", "reset")
