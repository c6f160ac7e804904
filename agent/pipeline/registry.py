"""Which devices and channels are watched, within the memory budget."""

from __future__ import annotations

from collections.abc import Iterator

from agent.base.clock import Clock
from agent.base.unsaved import Unsaved
from agent.incidents.incidents import Incidents
from agent.incidents.policy import Policy
from agent.incidents.subject import CHANNEL, Place
from agent.pipeline import outages
from agent.pipeline.aliases import Aliases
from agent.pipeline.budget import EVER_NEW, FULL, Budget
from agent.pipeline.device import Device
from agent.pipeline.probation import ENTRY_BYTES, Probation
from agent.pipeline.rulebook import Rulebook
from agent.pipeline.subjects import Reviewer
from agent.pipeline.tally import Tally, width_for
from agent.settings.schema import Settings
from drivers.reading import Reading
from models.signals.channel import Channel
from models.size import size_of
from models.synopses.count_min import text_key
from models.units import HOUR

DEVICE_PROBATION = 10  # readings
CHANNEL_PROBATION = 3  # for a new channel of a device that is already watched
PROBATION_SHARE = 32  # the pool takes at most this fraction of the budget
# Set aside for what is remembered of topics and names, and for the database's pages.
BUFFERS_SHARE, MOST_BUFFER_BYTES = 16, 2**21


class DeviceRegistry:
    """Admits newcomers while they fit. Only what the owner has configured takes another's place.

    Nothing fits until it is configured.
    """

    def __init__(self, clock: Clock, incidents: Incidents, policy: Policy, unsaved: Unsaved) -> None:
        self.devices: dict[str, Device] = {}
        self.generation = 0  # rises whenever a channel comes or goes
        self.changed_modes: set[str] = set()  # devices whose state topic may be out of date
        self.budget = Budget(clock, policy, unsaved.notes)
        self.rulebook = Rulebook(())
        self.probation = Probation()
        self.tally = Tally(width_for(0))
        self._clock = clock
        self._incidents = incidents
        self._policy = policy
        self._reviewer = Reviewer(policy, clock)
        self._unsaved = unsaved
        self._reserved = 0
        self._spared_at = -1  # the generation at which nothing was left to evict

    def configure(self, settings: Settings) -> None:
        budget = self.budget
        budget.total, self._spared_at = settings.agent.memory, -1
        width = width_for(budget.total - settings.learners_memory)
        if width != self.tally.topics.width:
            self.tally = Tally(width)
        self._reserved = settings.learners_memory + size_of(Tally(width))
        self.probation.resize((budget.total - self._reserved) // PROBATION_SHARE)
        self.rulebook = Rulebook(settings.channel)
        self._reserved += min((budget.total - self._reserved) // BUFFERS_SHARE, MOST_BUFFER_BYTES)
        budget.room = budget.total - self._reserved - self.probation.capacity * ENTRY_BYTES
        for device in self.devices.values():
            self._apply_rules(device)
        # If the budget has shrunk, the newest go first, and what the owner has configured last.
        newest_first = list(reversed(self.devices.values()))
        for device in sorted(newest_first, key=Device.is_insisted):
            if not budget.keeps(0):
                self.remove_device(device, "unwatched")
                budget.refuse(device.name, budget.cost(device.name, device.channels))

    @property
    def used(self) -> int:
        return self._reserved + self.budget.taken + len(self.probation.sightings) * ENTRY_BYTES

    def channels_that_fit(self, per_device: int) -> int:
        names = [f"channel_{i}" for i in range(per_device)]
        return per_device * (self.budget.room // self.budget.cost("a/device/with/a/typical/name", names))

    def admit_device(self, reading: Reading, source: str) -> Device | None:
        """A field that has never held a number is no sensor, unless the owner has named it."""
        name, values, key = reading.device, reading.values, text_key(reading.device)
        names, fields = self.probation.numbered(key, values)
        if len(names) < len(values):
            numbered = set(names)
            names = [each for each in values if each in numbered or self.rulebook.names(name, each)]
        urgent = any(self.rulebook.cannot_wait(name, channel, values[channel]) for channel in names)
        if not names or not (
            urgent or self.probation.served(key, DEVICE_PROBATION, self._clock.elapsed, fields)
        ):
            return None
        if not self.budget.fits(cost := self.budget.cost(name, names)):
            self._refuse(name, cost)
            names = [channel for channel in names if self.rulebook.insists_on(name, channel)]
            if not names or not self._make_room(cost := self.budget.cost(name, names)):
                return None
        self.budget.taken += cost
        device = self.devices[name] = Device(name, source, self._clock)
        for channel in names:
            self.start_channel(device, channel)
        return device

    def admit_channel(self, device: Device, name: str, x: float) -> Channel | None:
        if x != x and not self.rulebook.names(device.name, name):
            return None
        key, path = text_key(name, text_key(device.name)), f"{device.name}/{name}"
        urgent = self.rulebook.cannot_wait(device.name, name, x)
        if not (urgent or self.probation.served(key, CHANNEL_PROBATION, self._clock.elapsed)):
            return None
        insisted, passing = self.rulebook.insists_on(device.name, name), self.drop_passed(device)
        cost = self.budget.channel_cost(name, len(device.channels))
        if not insisted and 2 * passing * cost > self.budget.room:
            self._refuse(device.name, cost, EVER_NEW)
            return None
        if not self.budget.fits(cost):
            self._refuse(path, cost)
            if not (insisted and self._make_room(cost, device)):
                return None
        self.budget.taken += self.budget.channel_cost(name, len(device.channels))
        channel = self.start_channel(device, name)
        channel.latecomer = True
        device.latecomers += 1
        return channel

    def start_channel(self, device: Device, name: str) -> Channel:
        """A channel that knows nothing yet, in room that has already been taken."""
        self.generation += 1
        rules = self.rulebook.rules_for(device.name, name)
        channel = device.channels[name] = Channel(rules, device.now(self._clock.elapsed))
        device.channels_changed()
        return channel

    def drop_passed(self, device: Device) -> int:
        """Remove those of a device's ever-new fields that have gone again, and count the rest."""
        passing = {name: each.rhythm for name, each in device.channels.items() if device.is_passing(each)}
        for name, rhythm in list(passing.items()):
            wait = rhythm.grace() if rhythm.gaps else HOUR
            if device.rhythm.last - rhythm.last > wait and len(device.channels) > 1:
                self.remove_channel(device, name, "unwatched")
                del passing[name]
        return len(passing)

    def restore(self, device: Device) -> None:
        device.resume()
        self._apply_rules(device)
        cost = self.budget.cost(device.name, device.channels)
        if not self.budget.keeps(cost):
            self.budget.refuse(device.name, cost)
            if not (device.is_insisted() and self._make_room(cost)):
                return
        self.budget.taken += cost
        self.devices[device.name] = device
        self.generation += 1

    def restore_tally(self, tally: Tally) -> None:
        if tally.topics.width == self.tally.topics.width:  # or the budget has changed, and it starts again
            self.tally = tally

    def restore_probation(self, probation: Probation) -> None:
        probation.resize(self.probation.capacity * ENTRY_BYTES)
        self.probation, probation.dropped = probation, 0

    def rename(self, aliases: Aliases) -> None:
        """Hand what was learned to the name that a device now has. Of several, the longest watched wins."""
        moving = [
            each for each in self.devices.values() if aliases.name_for(each.own_id(), each.name) != each.name
        ]
        for device in moving:  # all first, since one may take the name that another gives up
            self.remove_device(device, "renamed")
        for device in sorted(moving, key=lambda device: -device.rhythm.span):
            own_id, audible = device.own_id(), device.audible()
            if (name := aliases.name_of(own_id)) in self.devices:
                self.devices[name].share_life_of(device, self._clock.elapsed)
            else:
                device.listen(self._clock.elapsed, False)
                device.name, device.alias_of = name, "" if name == own_id else own_id
                self.restore(device)
                device.listen(self._clock.elapsed, audible)
                self._unsaved.devices.add(name)

    def relearn(self, device: Device, name: str | None) -> None:
        """The sensor of one channel, or the whole device, has been replaced."""
        names, now = [name] if name else list(device.channels), device.now(self._clock.elapsed)
        self._policy.drop_device(device.name, names, "reset", name is None)
        for each in names:
            device.channels[each].relearn()
            device.channels[each].rhythm.relearn(now)
        if name is None:
            device.rhythm.relearn(now)
            device.offline_since = float("inf")
            self._leave_outage(device)
            device.restart_detectors()
        self._changed(device)
        self._reviewer.whole(device, "reset")

    def remove_device(self, device: Device, cause: str) -> None:
        if cause != "renamed":
            self._leave_outage(device)
        del self.devices[device.name]
        self.budget.taken -= self.budget.cost(device.name, device.channels)
        self._policy.drop_device(device.name, device.channels, cause, True)
        self._changed(device)

    def remove_channel(self, device: Device, name: str, cause: str) -> None:
        if len(device.channels) == 1:
            self.remove_device(device, cause)
            return
        del device.channels[name]
        self.budget.taken -= self.budget.channel_cost(name, len(device.channels))
        self._policy.drop_device(device.name, [name], cause, False)
        self._changed(device)
        self._reviewer.device(device, None, cause)

    def has_alert(self, device: Device, name: str | None = None) -> bool:
        incidents = self._incidents
        found = incidents.at(Place(device.name, name, CHANNEL)) if name else incidents.of(device.name)
        return any(incident.alert for incident in found) or (not name and bool(device.outage))

    def _changed(self, device: Device) -> None:
        self.generation += 1
        device.channels_changed()
        self.changed_modes.add(device.name)
        self._unsaved.devices.add(device.name)

    def _leave_outage(self, device: Device) -> None:
        self._unsaved.devices.update(each.name for each in outages.leave(device, self.devices.values()))

    def _apply_rules(self, device: Device) -> None:
        for name, channel in device.channels.items():
            channel.rules = self.rulebook.rules_for(device.name, name)
        device.channels_changed()

    def _refuse(self, name: str, cost: int, cause: str = FULL) -> None:
        if self.budget.refuse(name, cost, cause):
            self.budget.review()

    def _make_room(self, cost: int, keeping: Device | None = None) -> bool:
        """Evict until it fits, if that can be done."""
        if self.budget.fits(cost):
            return True
        if self._spared_at == self.generation:
            return False
        victims, freed = [], 0
        for device, name in self._evictable(keeping):
            victims.append((device, name))
            freed += self.budget.channel_cost(name, 2)
            if self.budget.fits(cost - freed):
                break
        else:
            self._spared_at = -1 if victims else self.generation
            return False
        for device, name in victims:
            self.remove_channel(device, name, "unwatched")
        return self.budget.fits(cost)

    def _evictable(self, keeping: Device | None) -> Iterator[tuple[Device, str]]:
        """The newest first. What is configured stays, and so does what has an alert."""
        for device in reversed(self.devices.values()):
            keeps_one = device is keeping or self.has_alert(device)
            for name in reversed(list(device.channels)[keeps_one:]):
                if not (device.channels[name].rules.insisted or self.has_alert(device, name)):
                    yield device, name
