# driftd: compile
"""Notices a bridge that is going through its cache.

A door that repeats itself may be sending its heartbeat, and only the others can tell: devices that seldom
repeat do not do so together, and out of their turn.
"""

from __future__ import annotations

import math
from typing import Final, final

from agent.pipeline.device import Device
from models.signals.baseline.rhythm import Rhythm
from models.units import MINUTE

TOGETHER: Final = 5.0  # seconds
LATITUDE: Final = 0.2  # of the usual gap, at most, for a message to be in its turn
JITTER: Final = 2.0  # seconds
# What a witness counts for. One that is not early may be sending its first heartbeat, or repeat by chance.
EARLY: Final = 3
OTHER: Final = 2
ENOUGH: Final = 6
SELDOM: Final = 0.15  # of a channel's readings
LONGEST_REFRESH: Final = 6 * MINUTE  # a gateway that republishes steadily and this often vouches for it all


def is_in_turn(rhythm: Rhythm, since: float) -> bool:
    return abs(since - rhythm.usual) <= min(LATITUDE * rhythm.usual, 4.0 * rhythm.scatter) + JITTER


@final
class _Credit:
    """A device as it was before a repeat was taken for a sign of life."""

    def __init__(self, device: Device) -> None:
        self.device = device
        self.repeated_at = device.repeated_at
        self.offline_since = device.offline_since
        self.rhythm = device.rhythm.copy()
        self.channels = [(channel, channel.rhythm.copy()) for channel in device.channels.values()]

    def withdraw(self, elapsed: float) -> None:
        device = self.device
        device.repeated_at, device.republished_at = self.repeated_at, device.now(elapsed)
        if not (self.rhythm.silent or device.rhythm.silent):  # what has been told stands
            device.rhythm, device.offline_since = self.rhythm, self.offline_since
            for channel, rhythm in self.channels:
                if not (rhythm.silent or channel.rhythm.silent):
                    channel.rhythm = rhythm


@final
class Bursts:
    """Each source has its own. The repeats that came before a burst was plain are taken back."""

    def __init__(self) -> None:
        self._credits: dict[str, _Credit] = {}
        self._witnesses: dict[str, int] = {}
        self._by_chance: list[str] = []  # those that were in their turn
        self._ends = -math.inf  # when the present run of repeats does
        self._judged = False  # that run
        self._republishing = False
        self._last_at = -math.inf
        self._period = math.inf  # between the last two bursts
        self._steady = False

    def vouch_for(self, device: Device) -> None:
        """It has said something new."""
        if self._credits:
            self._credits.pop(device.name, None)
            while self._by_chance:  # among many that report together, some always repeat
                self._witnesses.pop(self._by_chance.pop(), None)

    def takes(self, device: Device, chance: float, elapsed: float) -> bool:
        """Whether a repeat is part of a burst. `chance` is how often the device's readings do repeat."""
        if elapsed > self._ends:
            self._credits.clear()
            self._witnesses.clear()
            self._by_chance.clear()
            self._ends, self._judged, self._republishing = elapsed + TOGETHER, False, False
        if device.name not in self._witnesses and self._testifies(device, chance, elapsed):
            self._ends = elapsed + TOGETHER
            if not self._judged and sum(self._witnesses.values()) >= ENOUGH:
                self._judged, self._republishing = True, not self._is_refresh(elapsed)
        if self._republishing:
            for credit in self._credits.values():
                credit.withdraw(elapsed)
            self._credits.clear()
            device.republished_at = device.now(elapsed)
        elif device.name not in self._credits:
            self._credits[device.name] = _Credit(device)
        return self._republishing

    def _testifies(self, device: Device, chance: float, elapsed: float) -> bool:
        if chance == 1.0:
            return False
        rhythm, again_at = device.rhythm, max(device.repeated_at, device.republished_at)
        since = device.now(elapsed) - max(rhythm.last, again_at)
        in_turn = is_in_turn(rhythm, since)
        if in_turn:
            if chance > SELDOM or again_at >= rhythm.last:  # a second repeat in its turn is its own
                return False
            self._by_chance.append(device.name)
        self._witnesses[device.name] = EARLY if since < rhythm.usual and not in_turn else OTHER
        return True

    def _is_refresh(self, elapsed: float) -> bool:
        """Some may have passed unnoticed, for want of witnesses."""
        interval, period = elapsed - self._last_at, self._period
        self._last_at = elapsed
        self._steady = period <= LONGEST_REFRESH and (
            abs(interval - period * (round(interval / period) if self._steady else 1)) <= JITTER
        )
        self._period = period if self._steady else interval
        return self._steady
