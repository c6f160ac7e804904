"""Which devices and channels are watched, within the memory budget."""

from __future__ import annotations

from collections.abc import Callable
from sys import getsizeof

from agent.base.clock import Clock
from agent.incidents.incidents import NODE, Incidents
from agent.pipeline.device import Device
from agent.pipeline.mode_watch import MODES_BYTES
from agent.pipeline.probation import ENTRY_BYTES, Probation
from agent.pipeline.rulebook import Rulebook
from agent.pipeline.tally import Tally, width_for
from agent.settings.schema import Settings
from drivers.reading import Reading
from models.signals.baseline.rhythm import SHORTEST_SILENCE
from models.signals.channel import Channel
from models.signals.modes.modes import Modes
from models.signals.rules import Rules
from models.size import size_of
from models.units import DAY

DEVICE_PROBATION = 10  # readings
CHANNEL_PROBATION = 3  # for a new channel of a device that is already watched
RETIRE_AFTER = 30 * DAY
STRANGER_GONE_AFTER = DAY
PROBATION_SHARE = 32  # the pool takes at most this fraction of the budget
# Set aside for what the decoders remember of topics and names, and for the database's pages.
BUFFERS_SHARE, MOST_BUFFER_BYTES = 16, 2**21
# A name's slot in its dict, and a share of what open incidents take.
BOOKKEEPING_BYTES = 128


class DeviceRegistry:
    """Admits newcomers while they fit. It never evicts a device to make room for another.

    Nothing fits until it is configured.
    """

    def __init__(self, clock: Clock, incidents: Incidents) -> None:
        self.devices: dict[str, Device] = {}
        self.refused = 0
        self.generation = 0  # rises whenever a channel comes or goes
        self._clock = clock
        self._incidents = incidents
        self._taken = 0
        self._refused_at = clock.elapsed
        self._channel_bytes = size_of(Channel(Rules(), 0.0)) + BOOKKEEPING_BYTES
        self._device_bytes = size_of(Device("", "", clock)) + BOOKKEEPING_BYTES
        self.budget = self._reserved = self._room = 0
        self.rulebook = Rulebook(())
        self.probation = Probation(clock)
        self.tally = Tally(width_for(0))

    def configure(self, settings: Settings) -> None:
        self.budget = settings.agent.memory
        self.rulebook = Rulebook(settings.channel)
        width = width_for(self.budget - settings.learners_memory)
        if width != self.tally.topics.width:
            self.tally = Tally(width)
        self._reserved = settings.learners_memory + size_of(Tally(width))
        self.probation.resize((self.budget - self._reserved) // PROBATION_SHARE)
        self._reserved += min((self.budget - self._reserved) // BUFFERS_SHARE, MOST_BUFFER_BYTES)
        self._room = self.budget - self._reserved - self.probation.capacity * ENTRY_BYTES
        for device in reversed(list(self.devices.values())):
            self._apply_rules(device)
            if self._taken > self._room:  # the budget has shrunk, and the newest go first
                self.remove_device(device, "unwatched")
                self._refuse(device.name)

    @property
    def used(self) -> int:
        return self._reserved + self._taken + len(self.probation.sightings) * ENTRY_BYTES

    def channels_that_fit(self, per_device: int) -> int:
        names = [f"channel_{i}" for i in range(per_device)]
        return per_device * (self._room // self._cost("a/device/with/a/typical/name", names))

    def admit_device(self, reading: Reading, source: str) -> Device | None:
        name = reading.device
        urgent = any(self._breaks_bounds(name, channel, x) for channel, x in reading.values.items())
        if not reading.values or not (urgent or self.probation.served(name, DEVICE_PROBATION)):
            return None
        if not self._take(self._cost(name, list(reading.values)), name):
            return None
        device = self.devices[name] = Device(name, source, self._clock)
        for channel in reading.values:
            self.start_channel(device, channel)
        return device

    def admit_channel(self, device: Device, name: str, x: float) -> Channel | None:
        urgent = self._breaks_bounds(device.name, name, x)
        if not (urgent or self.probation.served((device.name, name), CHANNEL_PROBATION)):
            return None
        cost = self._channel_cost(name) + (MODES_BYTES if len(device.channels) == 1 else 0)
        if not self._take(cost, f"{device.name}/{name}"):
            return None
        return self.start_channel(device, name)

    def start_channel(self, device: Device, name: str) -> Channel:
        """A channel that knows nothing yet, in room that has already been taken."""
        self.generation += 1
        device.modes.stale = True
        rules = self.rulebook.rules_for(device.name, name)
        channel = device.channels[name] = Channel(rules, self._clock.elapsed)
        return channel

    def restore(self, device: Device) -> None:
        if self._take(self._cost(device.name, list(device.channels)), device.name):
            self.devices[device.name] = device
            self.generation += 1
            self._apply_rules(device)
            for channel in device.channels.values():
                channel.follow_catalogue()
            device.excuse(self._clock.elapsed)

    def restore_tally(self, tally: Tally) -> None:
        if tally.topics.width == self.tally.topics.width:  # or the budget has changed, and it starts again
            self.tally = tally

    def rename(self, name_of: Callable[[str], str]) -> None:
        """Hand what was learned under an old name to its alias. Of several, the longest watched wins."""
        for device in sorted(self.devices.values(), key=lambda device: -device.rhythm.span):
            alias = name_of(device.name)
            if alias != device.name:
                self.remove_device(device, "renamed")
                if alias not in self.devices:
                    device.name, device.rhythm.silent, device.merged = alias, False, False
                    self.restore(device)
                    self._incidents.changed_devices.add(alias)

    def remove_device(self, device: Device, cause: str) -> None:
        del self.devices[device.name]
        self.generation += 1
        self._taken -= self._cost(device.name, list(device.channels))
        self._incidents.clear_all(device.name, cause)

    def remove_channel(self, device: Device, name: str, cause: str) -> None:
        del device.channels[name]
        device.modes.stale = True
        self.generation += 1
        self._taken -= self._channel_cost(name)
        self._incidents.clear_all(device.name, cause, name)
        if len(device.channels) == 1:  # it takes two to have modes
            self._taken -= MODES_BYTES
            device.modes = Modes()
            self._incidents.withdraw((device.name, None, "predicted"), "bad-mode", cause)

    def review(self) -> set[str]:
        """Retire what is long gone, and end `capacity` once all fits. Returns the devices that went."""
        now, before = self._clock.elapsed, set(self.devices)
        for device in list(self.devices.values()):
            if _was_passing(device, now):
                self.remove_device(device, "unwatched")
                continue
            # Something that speaks only when it has news, such as a leak sensor, is given longer.
            if now - device.rhythm.last > RETIRE_AFTER + 3 * device.rhythm.longest:
                self._incidents.tell(device.name, None, "silent", "retired", now - device.rhythm.last)
                self.remove_device(device, "retired")
                continue
            for name, channel in list(device.channels.items()):
                if device.rhythm.last - channel.rhythm.last > RETIRE_AFTER + 3 * channel.rhythm.longest:
                    self.remove_channel(device, name, "retired")
        if now - self._refused_at > DAY:
            self._incidents.clear(NODE, "memory", "capacity")
        return before - self.devices.keys()

    def _apply_rules(self, device: Device) -> None:
        device.modes.stale = True
        for name, channel in device.channels.items():
            channel.rules = self.rulebook.rules_for(device.name, name)

    def _breaks_bounds(self, device: str, channel: str, x: float) -> bool:
        return self.rulebook.has_bounds and self.rulebook.rules_for(device, channel).broken_by(x)

    def _channel_cost(self, name: str) -> int:
        return self._channel_bytes + getsizeof(name)

    def _cost(self, device: str, channels: list[str]) -> int:
        modes = MODES_BYTES if len(channels) > 1 else 0
        return self._device_bytes + modes + getsizeof(device) + sum(map(self._channel_cost, channels))

    def _take(self, cost: int, name: str) -> bool:
        if self._taken + cost <= self._room:
            self._taken += cost
            return True
        self._refuse(name)
        return False

    def _refuse(self, name: str) -> None:
        self.refused += 1
        self._refused_at = self._clock.elapsed
        self._incidents.alert(
            NODE, "memory", "capacity", "memory-full", refused=name, budget_bytes=self.budget
        )


def _was_passing(device: Device, now: float) -> bool:
    """Whether it was heard only for minutes, long ago, as a passing car's tyres are."""
    bounded = any(channel.rules.has_bounds() for channel in device.channels.values())
    rhythm = device.rhythm
    return (
        rhythm.span < SHORTEST_SILENCE
        and now - rhythm.last > STRANGER_GONE_AFTER
        and not (bounded or rhythm.silent)
    )
