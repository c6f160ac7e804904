"""Once a day, retires what has gone, and compares each channel with its own past and with its peers."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import islice

from agent.base.clock import Clock
from agent.incidents.policy import Policy
from agent.incidents.subject import NODE
from agent.pipeline.crashes import Crashes
from agent.pipeline.device import Device
from agent.pipeline.registry import DeviceRegistry
from agent.pipeline.retiring import retire
from agent.pipeline.subjects import Reviewer
from agent.settings.schema import PeerSettings
from models.signals.baseline.peer import Comparison, Peer
from models.signals.sample import Sample
from models.units import DAY

NEIGHBOURS = 16  # in a larger group, a channel is compared with this many whose names sort nearest
STEPS_A_TURN = 200  # a channel takes two; counted, not timed, so that a replay and a daemon agree


class DayEnd:
    """The work is spread over turns, between which devices and channels may come and go."""

    def __init__(self, registry: DeviceRegistry, clock: Clock, policy: Policy, crashes: Crashes) -> None:
        self.tables: Sequence[PeerSettings] = ()
        self._registry = registry
        self._clock = clock
        self._policy = policy
        self._reviewer = Reviewer(policy, clock)
        self._crashes = crashes
        self._day = int(clock.elapsed // DAY)
        self._steps: Iterator[None] | None = None

    def advance(self) -> float:
        """Do a turn's share of what is due, and return the elapsed time at which there is more."""
        now = self._clock.elapsed
        if now // DAY > self._day:
            self._day = int(now // DAY)
            self._steps = self._work()
        try:
            if self._steps and len(list(islice(self._steps, STEPS_A_TURN))) == STEPS_A_TURN:
                return now
        except Exception as error:
            self._crashes.report(NODE, None, error)
        self._steps = None
        return (self._day + 1) * DAY

    def _work(self) -> Iterator[None]:
        for device in list(self._registry.devices.values()):
            retire(device, self._registry, self._policy, self._clock.elapsed)
        self._registry.budget.review()
        self._policy.tidy()
        tables = self.tables
        groups: list[list[Peer]] = [[] for _ in tables]
        for device in list(self._registry.devices.values()):
            for name in list(device.channels):
                if self._watches(device, name):
                    self._close_day(device, name)
                    for table, group in zip(tables, groups, strict=True):
                        if table.match.matches(f"{device.name}/{name}"):
                            group.append(_peer(device, name))
                yield
        for group in groups:
            group.sort(key=lambda peer: peer.path)
        # A channel that several tables match belongs to the last, as with `[[channel]]`.
        places = {peer.path: (group, index) for group in groups for index, peer in enumerate(group)}
        for device in list(self._registry.devices.values()):
            siblings = [_peer(device, name) for name in sorted(device.channels)]
            for index, peer in enumerate(siblings):
                if self._watches(device, peer.channel):
                    declared = _neighbours(*places[peer.path]) if peer.path in places else []
                    self._compare(device, Comparison(peer, declared, _neighbours(siblings, index)))
                yield

    def _watches(self, device: Device, name: str) -> bool:
        return self._registry.devices.get(device.name) is device and name in device.channels

    def _close_day(self, device: Device, name: str) -> None:
        try:
            device.channels[name].baseline.history.end_day(self._day)
        except Exception as error:
            self._crashes.in_days(device, name, error)

    def _compare(self, device: Device, peers: Comparison) -> None:
        name, sample = peers.me.channel, Sample()
        channel = device.channels[name]
        if channel.baseline.history is not peers.me.history:
            return  # it has been learned afresh since the last turn
        sample.time, sample.comparison = device.timeline.time, peers
        try:
            if channel.end_day(sample) or channel.attention.is_waiting(sample.time):
                self._reviewer.channel(device, name, None, sample.ending)
        except Exception as error:
            self._crashes.in_days(device, name, error)


def _peer(device: Device, name: str) -> Peer:
    return Peer(device.name, name, device.channels[name].baseline)


def _neighbours(group: list[Peer], index: int) -> list[Peer]:
    first = max(0, min(index - NEIGHBOURS // 2, len(group) - NEIGHBOURS - 1))
    return group[first:index] + group[index + 1 : first + NEIGHBOURS + 1]
