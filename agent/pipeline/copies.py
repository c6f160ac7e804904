# driftd: compile
"""Tells a message that has only been said again from a new reading with the same values.

Radios send each packet several times, a bridge republishes its cache when it restarts, and a broker's bridge
redelivers what is retained. None of that shows that the device is alive.
"""

from __future__ import annotations

import math
from typing import Final, final

from agent.base.clock import Clock
from agent.pipeline.device import Device
from agent.pipeline.patience import device_patience
from agent.pipeline.timeline import is_sane
from drivers.reading import Reading
from models.signals.baseline.rhythm import GAPS_TO_ARM
from models.signals.channel import Channel
from models.units import MINUTE

BRISK: Final = 5.0  # seconds: what reports more often than this may well say the same twice at once
TRANSMISSION_SHARE: Final = 0.1  # of the usual gap
LONGEST_TRANSMISSION: Final = MINUTE  # a mesh takes this long to relay one
LONGEST_BY_STAMPS: Final = 3.0  # seconds; a receiver stamps each copy as it hears it
BURST: Final = 5.0  # seconds between the messages of a bridge that is going through its cache
HABIT: Final = 20 * MINUTE  # what repeats itself more often does so by design, and not for a restart
ON_TIME: Final = 1.1  # longest gaps
EARLY: Final = 0.8  # of the usual gap
TOO_SOON: Final = 0.5  # of that gap
TOO_LATE: Final = 2.0  # longest gaps


@final
class _Credit:
    """A device as it was before a repeat was taken for a sign of life."""

    def __init__(self, device: Device) -> None:
        self.device = device
        self.silent = device.rhythm.silent
        self.repeated_at = device.repeated_at
        self.last = device.rhythm.last
        self.longest = device.rhythm.longest
        self.excused_until = device.rhythm.excused_until
        self.offline_since = device.offline_since

    def withdraw(self) -> None:
        device = self.device
        device.repeated_at = self.repeated_at
        if not (self.silent or device.rhythm.silent):
            device.rhythm.last, device.rhythm.longest = self.last, self.longest
            device.rhythm.excuse(self.excused_until)
            device.offline_since = self.offline_since


@final
class Copies:
    """Each source has its own.

    A door that repeats itself may be sending its heartbeat, and only the others can tell. When two devices
    that seldom repeat do so together, and before their turn, a bridge is republishing.
    """

    def __init__(self) -> None:
        self._credits: dict[str, _Credit] = {}
        self._ends = -math.inf  # when those can no longer be withdrawn
        self._witness = ""
        self._republishing = False
        self._burst_at = -math.inf

    def is_copy(self, reading: Reading, device: Device, clock: Clock, wired: bool) -> bool:
        repeats = lively = differs = False
        just_heard = same_moment = True
        stamp = reading.time if reading.time is not None and is_sane(reading.time, clock) else None
        for name, value in reading.values.items():
            channel = device.channels.get(name)
            if channel is not None and channel.last_sent(value):
                repeats = True
                just_heard = just_heard and _just_heard(channel, stamp, clock.wall)
                same_moment = same_moment and channel.stamp >= device.timeline.stamp
                lively = lively or (channel.baseline.is_lively() and not channel.rules.diagnostic)
            elif channel is not None and channel.rules.diagnostic and not channel.rules.insisted:
                differs = differs or value == value  # each copy has its own strength, and a cache has none
            elif channel is not None or value == value:
                repeats = False
                break
        if repeats and just_heard:
            return True
        if not repeats or differs:
            if self._credits:
                self._credits.pop(device.name, None)
            return False
        if same_moment and device.timeline.repeats(reading.time):
            return True
        if stamp is not None and stamp > device.timeline.stamp and not lively:
            return False  # a lively one is more likely to have been stamped again by its gateway
        if stamp is None and device.rhythm.usual >= BRISK and self._is_republished(device, clock, lively):
            return True
        return _is_out_of_turn(device, device.now(clock.elapsed), lively, wired)

    def _is_republished(self, device: Device, clock: Clock, lively: bool) -> bool:
        if clock.elapsed > self._ends:
            self._credits.clear()
            self._ends, self._witness, self._republishing = clock.elapsed + BURST, "", False
        rhythm, quiet = device.rhythm, device.quiet(clock.elapsed)
        if lively and quiet < EARLY * rhythm.usual:
            if self._witness not in ("", device.name):
                self._republishing = self._republishing or clock.elapsed - self._burst_at > HABIT
                self._burst_at = clock.elapsed
            self._ends, self._witness = clock.elapsed + BURST, device.name
        elif not rhythm.silent and quiet <= ON_TIME * rhythm.longest:
            self._credits.pop(device.name, None)
            return False  # it may live on such refreshes
        if self._republishing:
            for credit in self._credits.values():
                credit.withdraw()
            self._credits.clear()
        else:
            self._credits[device.name] = _Credit(device)
        return self._republishing


def _just_heard(channel: Channel, stamp: float | None, wall: float) -> bool:
    """Whether it would be part of the transmission that brought the channel's last value."""
    usual = channel.rhythm.usual
    longest = min(TRANSMISSION_SHARE * usual, LONGEST_TRANSMISSION if stamp is None else LONGEST_BY_STAMPS)
    return usual >= BRISK and abs((wall if stamp is None else stamp) - channel.stamp) < longest


def _is_out_of_turn(device: Device, now: float, lively: bool, wired: bool) -> bool:
    """A device that goes on saying the same, as often as it should, is alive. It may be stuck."""
    rhythm = device.rhythm
    since = now - (device.repeated_at if rhythm.silent else max(device.repeated_at, rhythm.last))
    device.repeated_at = now
    if not rhythm.silent and since <= TOO_LATE * rhythm.longest:
        return False
    latest = device_patience(device, wired)
    if lively and rhythm.gaps >= GAPS_TO_ARM and not rhythm.irregular():
        latest = min(latest, max(TOO_LATE * rhythm.longest, HABIT))
    return since >= latest or (rhythm.silent and since < TOO_SOON * rhythm.usual)
