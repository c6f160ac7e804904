# driftd: compile
"""The path of a reading: admit, screen, detect, and have the policy decide."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Final, final

from agent.base.clock import Clock
from agent.base.unsaved import Unsaved
from agent.incidents.incidents import Incidents
from agent.incidents.mutes import Mutes
from agent.incidents.policy import Policy
from agent.pipeline.aliases import Aliases
from agent.pipeline.copies import is_copy
from agent.pipeline.crashes import Crashes
from agent.pipeline.day_end import DayEnd
from agent.pipeline.device import Device
from agent.pipeline.patience import OFFLINE_GRACE
from agent.pipeline.registry import DeviceRegistry
from agent.pipeline.silence import Silence
from agent.pipeline.source import Source
from agent.pipeline.subjects import Reviewer
from agent.pipeline.timeline import if_sane
from agent.settings.schema import Settings
from drivers.reading import Reading
from models.signals.baseline.rhythm import SHORTEST_SILENCE
from models.signals.channel import Channel
from models.signals.sample import Sample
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
        self.unsaved = Unsaved()
        self.notes = self.unsaved.notes
        self.mutes = Mutes(self.notes, clock)
        self.incidents = Incidents(settings.agent.node, run, clock, self.unsaved)
        self.policy = Policy(self.incidents, self.mutes, clock)
        self.reviewer = Reviewer(self.policy, clock)
        self.registry = DeviceRegistry(clock, self.incidents, self.policy, self.unsaved)
        self.devices: dict[str, Device] = self.registry.devices
        self.silence = Silence(self.devices, clock, self.reviewer, self.unsaved)
        self.crashes = Crashes(self.registry, clock, self.policy, self.unsaved)
        self.aliases: Aliases | None = None
        self.learners: Learners | None = None
        self.readings = 0
        self.late = 0
        self.repeated = 0
        self._sweep_at = clock.elapsed
        self._stepped_at = clock.stepped_at
        self._day_end = DayEnd(self.registry, clock, self.policy, self.crashes)
        self._sample = Sample()
        self.configure(settings)

    @property
    def due(self) -> float:
        """When `tick` next has work to do."""
        review_at: float = self.policy.due
        return min(self._sweep_at, review_at)

    def configure(self, settings: Settings) -> None:
        self.registry.configure(settings)
        self.aliases = Aliases(settings.alias) if settings.alias else None
        self._day_end.tables = settings.peers
        if settings.learner and self.learners is None:
            from agent.learning.learners import Learners  # a node with no learner never loads one

            self.learners = Learners(self.registry, self.clock, self.policy, self.crashes, self.unsaved)
        if self.learners is not None:
            self.learners.configure(settings.learner)
        self.review_all()

    def review_all(self) -> None:
        """Bring the incidents into line with what is known and configured, after a start or a reload."""
        self.registry.rename(self.aliases or Aliases(()))
        self.registry.changed_modes.update(self.devices)
        for device in self.devices.values():
            self.silence.reconsider(device)
            self.reviewer.whole(device, "unwatched")
        if self.learners is not None:
            self.learners.review_all()
        self.look_again()

    def look_again(self, ending: str = "unwatched") -> None:
        """The owner has changed something that memory, outages or mutes may depend on."""
        self.registry.budget.review()
        for source in self.silence.sources.values():
            self.silence.reconsider_source(source, ending)
        self.policy.sweep(True)
        self._sweep_at = self.clock.elapsed

    def add_source(self, name: str, wired: bool = False) -> Source:
        return self.silence.add_source(name, wired)

    def keep_sources(self, settings: Settings) -> None:
        """Call this once the configured sources have been added."""
        self.silence.keep_sources(settings)
        self.policy.drop_unreviewed(True)

    def set_link(self, source: Source, problem: str) -> None:
        if problem != source.problem or not source.known:
            self.silence.set_link(source, problem)
            self._sweep_at = self.clock.elapsed

    def feed(self, reading: Reading, source: Source) -> None:
        if not source.audible:
            self.silence.set_audible(source, True)
            self._sweep_at = self.clock.elapsed
        alias_of = ""
        if self.aliases is not None and (name := self.aliases.name_of(reading.device)) != reading.device:
            alias_of, reading.device = reading.device, name
        if reading.online is not None:
            self.silence.announce(reading.device, reading.online)
            self._sweep_at = min(self._sweep_at, self.clock.elapsed + OFFLINE_GRACE)
            return
        self.readings += 1
        self.registry.tally.add(reading, self.clock.wall)
        device = self.devices.get(reading.device)
        if device is None:
            source.heard = True
            device = self.registry.admit_device(reading, source.name)
        if device is not None:
            device.alias_of = alias_of
        fresh = device is None or self._take(reading, device, source)
        learners = self.learners
        if learners is not None and reading.device in learners.listeners:
            stamp = if_sane(reading.time, self.clock)
            wall = self.clock.wall if stamp is None else stamp
            learners.feed(reading if device is None else device.screened(reading), wall, fresh)

    def _take(self, reading: Reading, device: Device, source: Source) -> bool:
        """False if the reading is late, or a copy of the last."""
        clock, timeline = self.clock, device.timeline
        if device.source != source.name or not device.audible():
            device.source = source.name
            device.listen(clock.elapsed, True)
        if is_copy(reading, device, clock, source.bursts, source.wired):
            self.repeated += 1
            return reading.time is None and reading.texts is not None  # its words may be a new label
        now, was_silent = device.now(clock.elapsed), device.rhythm.silent
        if timeline.unaccounted(clock) > SHORTEST_BREAK:
            for channel in device.channels.values():
                channel.baseline.rate.interrupt()
        fresh = timeline.place(reading.time, clock)
        if fresh or not was_silent:  # a cache can be older than the last that was heard
            _hear(device, now, fresh)
        if fresh and was_silent:
            self.unsaved.devices.add(device.name)  # or a crash would put it back in its outage
            self._sweep_at = min(self._sweep_at, clock.elapsed + 1.0)
            self.reviewer.device(device)
        self._watch_channels(reading, device, now, fresh)
        if fresh:
            self._watch_together(device)
        return fresh

    def _watch_channels(self, reading: Reading, device: Device, now: float, fresh: bool) -> None:
        """A reading that is late for its device may yet be the newest of a channel that has its own clock."""
        clock, timeline, sample = self.clock, device.timeline, self._sample
        stamp = timeline.wall if fresh or reading.time is None else reading.time
        time, any_late = timeline.time - (timeline.wall - stamp), False
        sample.wall = min(max(stamp, -LAST_WALL), LAST_WALL)
        sample.clock_steady = clock.elapsed - clock.stepped_at > PATTERN_PAUSE
        sample.disturbed_at = device.disturbed_at
        sample.second_of_day = clock.second_of_day(stamp)
        for name, value in reading.values.items():
            channel = device.channels.get(name)
            if channel is None:
                channel = self.registry.admit_channel(device, name, value)
                if channel is None:
                    continue
            sample.sent, sample.time, sample.ending = value, max(time, channel.time), ""
            sample.late = not fresh and stamp <= channel.stamp
            if sample.late:
                any_late = channel.rhythm.interrupted = True
            else:
                channel.stamp, channel.sent = stamp, value
            channel.rhythm.heard(now)
            try:
                self._watch(device, name, channel)
            except Exception as error:
                sample.conditions.clear()
                self.crashes.in_channel(device, name, error)
        device.disturbed_at = sample.disturbed_at
        self.late += any_late

    def _watch(self, device: Device, name: str, channel: Channel) -> None:
        sample, attention = self._sample, channel.attention
        if channel.observe(sample) or sample.conditions or attention.is_waiting(sample.time):
            channel.state(sample)
            if attention.is_needed(sample.conditions, sample.time):
                self.reviewer.channel(device, name, sample.conditions, sample.ending, not sample.late)
            sample.conditions.clear()

    def _watch_together(self, device: Device) -> None:
        sample, attention = self._sample, device.attention
        sample.time = device.timeline.time
        try:
            if device.observe(sample) or sample.conditions or attention.is_waiting(sample.time):
                device.state(sample)
                if attention.is_needed(sample.conditions, sample.time):
                    self.reviewer.device(device, sample.conditions)
                sample.conditions.clear()
        except Exception as error:
            sample.conditions.clear()
            self.crashes.in_device(device, error)
        if sample.mode_changed:
            sample.mode_changed = False
            self.registry.changed_modes.add(device.name)

    def tick(self) -> None:
        """Do what the passing of time calls for."""
        now = self.clock.elapsed
        if now >= self._sweep_at:
            # No deadline that a later reading sets can fall sooner than the shortest silence.
            soonest_new = now + min(SHORTEST_SILENCE, self.registry.rulebook.shortest_silence)
            self._sweep_at = max(min(soonest_new, self._day_end.advance(), self.silence.sweep()), now + 1.0)
        if self._stepped_at != self.clock.stepped_at:  # a mute ends by the clock
            self._stepped_at = self.clock.stepped_at
            self.policy.sweep(True)
        elif now >= self.policy.due:
            self.policy.sweep()

    def skip_to(self, elapsed: float, wall: float) -> None:
        """Move a recorded clock on, stopping wherever a live one would have had something to do."""
        while (due := self.due) < elapsed:
            self.clock.set(due, wall - (elapsed - due))
            self.tick()
        self.clock.set(elapsed, wall)


def _hear(device: Device, now: float, fresh: bool) -> None:
    rhythm = device.rhythm
    if now - rhythm.last > 2.0 * rhythm.longest > 0.0 or rhythm.silent:
        for channel in device.channels.values():  # a gap of the whole device says nothing about any one
            channel.rhythm.pause(now - rhythm.last, now)
    if not fresh:
        rhythm.interrupted = True  # it is no part of the rhythm
    rhythm.heard(now)
    device.offline_since, device.outage, device.witnesses = math.inf, "", 0
