"""The memory budget: what things cost, what is taken, and whether that is a problem."""

from __future__ import annotations

from collections.abc import Iterable
from sys import getsizeof

from agent.base.clock import Clock
from agent.base.unsaved import Notes
from agent.incidents.policy import Policy
from agent.incidents.subject import ITSELF, NODE, Place, Subject
from agent.pipeline.device import Device
from models.signals.channel import Channel
from models.signals.condition import Attention, Condition
from models.signals.rules import Rules
from models.size import size_of
from models.units import DAY, HOUR

# A name's slot in its dict, and a share of what open incidents take.
BOOKKEEPING_BYTES = 128 + getsizeof(Attention())
FULL, EVER_NEW = "memory-full", "ever-new-fields"
OVERDRAFT = "overdraft"  # a note: the bytes by which what an earlier release had learned exceeds the room
NOTE = "refusals"  # the latest of each cause: its name, its cost and its elapsed time


class Budget:
    """`room` is the part for devices."""

    def __init__(self, clock: Clock, policy: Policy, notes: Notes) -> None:
        self.total = self.room = self.taken = 0
        self.refused = 0
        self._clock = clock
        self._policy = policy
        self._notes = notes
        self._subject = Subject(Place(NODE, "memory", ITSELF), lambda: clock.elapsed, self._conditions)
        self._blank = Device("", "", clock)
        self._channel_bytes = size_of(Channel(Rules(), 0.0)) + BOOKKEEPING_BYTES
        self._device_bytes = size_of(self._blank) + BOOKKEEPING_BYTES

    def cost(self, device: str, channels: Iterable[str]) -> int:
        sizes = [self._channel_bytes + getsizeof(name) for name in channels]
        return self._device_bytes + getsizeof(device) + sum(sizes) + self._growth(len(sizes))

    def channel_cost(self, name: str, beside: int) -> int:
        """Of one more channel, on a device that has some already."""
        return self._channel_bytes + getsizeof(name) + self._growth(beside + 1) - self._growth(beside)

    def fits(self, cost: int) -> bool:
        return self.taken + cost <= self.room

    def keeps(self, cost: int) -> bool:
        """As `fits`, for what has been learned already. An upgrade that makes models larger drops none."""
        return self.fits(cost - self._notes.get(OVERDRAFT, 0))

    def allow_overdraft(self, share: float) -> None:
        self._notes.keep(OVERDRAFT, int(share * self.room))

    def refuse(self, name: str, cost: int, cause: str = FULL) -> bool:
        """Returns whether that is news, and so needs a review."""
        self.refused += 1
        refusals, now = self._notes.get(NOTE, {}), self._clock.elapsed
        last = refusals.get(cause)
        news = last is None or now - last[2] > HOUR or (cause == FULL and self.fits(last[1]))
        if news:
            self._notes.keep(NOTE, refusals | {cause: [name[:200], cost, now]})
        return news

    def review(self) -> None:
        """Call this when the admissions and removals of the moment are all done."""
        refusals = self._notes.get(NOTE, {})
        standing = {cause: each for cause, each in refusals.items() if self._stands(cause, *each[1:])}
        if standing != refusals:
            self._notes.keep(NOTE, standing)
        if (needed := max(self.taken - self.room, 0)) < self._notes.get(OVERDRAFT, 0):
            self._notes.keep(OVERDRAFT, needed)
        self._policy.review(self._subject)

    def _stands(self, cause: str, cost: int, at: float) -> bool:
        lately = self._clock.elapsed - at < DAY
        if cause == EVER_NEW:
            return lately
        # What was refused may have gone for good, and then it is enough that there is room again.
        return not self.fits(cost if lately else min(cost, self.cost("", [""])))

    def _conditions(self) -> list[Condition]:
        found = []
        for cause, (name, _, _) in self._notes.get(NOTE, {}).items():
            condition = Condition("capacity", cause, True).noting("refused", name)
            condition.aspect = cause
            found.append(condition.noting("budget_bytes", self.total))
        return found

    def _growth(self, channels: int) -> int:
        return sum(detector.growth(channels) for detector in self._blank.detectors)
