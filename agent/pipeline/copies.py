# driftd: compile
"""Tells a message that has only been said again from a new reading with the same values.

Radios send each packet several times, a bridge republishes its cache when it restarts, and a broker's bridge
redelivers what is retained. None of that shows that the device is alive.
"""

from __future__ import annotations

from typing import Final

from agent.base.clock import Clock
from agent.pipeline.bursts import TOGETHER, Bursts, is_in_turn
from agent.pipeline.device import Device
from agent.pipeline.patience import device_patience
from agent.pipeline.timeline import if_sane
from drivers.reading import Reading
from models.signals.baseline.rhythm import Rhythm
from models.signals.channel import Channel
from models.units import MINUTE

BRISK: Final = 5.0  # seconds: what reports more often than this may well say the same twice at once
TRANSMISSION_SHARE: Final = 0.1  # of the usual gap
LONGEST_TRANSMISSION: Final = MINUTE  # a mesh takes this long to relay one
LONGEST_BY_STAMPS: Final = 3.0  # seconds; a receiver stamps each copy as it hears it
LONGEST_HEARTBEAT: Final = 20 * MINUTE  # that a punctual sensor may fall back to while its value rests
TOO_SOON: Final = 0.5  # of the usual gap
TOO_LATE: Final = 1.25  # longest gaps; with more, one believed repeat would vouch for slower ones


def is_copy(reading: Reading, device: Device, clock: Clock, bursts: Bursts, wired: bool) -> bool:
    if _has_news(reading, device):
        bursts.vouch_for(device)
        return False
    repeats = on_air = False
    chance = 1.0  # that its lively channels all repeat
    just_heard = same_moment = True
    stamp = if_sane(reading.time, clock)
    for name, value in reading.values.items():
        channel = device.channels.get(name)
        if channel is None:
            continue
        if channel.last_sent(value):
            repeats = True
            just_heard = just_heard and _just_heard(channel, stamp, clock.wall)
            same_moment = same_moment and channel.stamp >= device.timeline.stamp
            if channel.baseline.is_lively() and not channel.rules.diagnostic:
                chance *= channel.baseline.signal.share_of_repeats()
        else:  # a new signal strength shows that it was heard, but a new firmware on offer does not
            on_air = on_air or (value == value and channel.baseline.signal.distinct > 2)
    if repeats and just_heard:
        if stamp is None and device.quiet(clock.elapsed) > TOGETHER:  # too late for a radio's copy
            bursts.takes(device, chance, clock.elapsed)
        return True
    if not repeats or on_air:
        bursts.vouch_for(device)
        return False
    if same_moment and device.timeline.repeats(reading.time):
        return True
    lively = chance < 1.0
    if stamp is not None and stamp > device.timeline.stamp and not lively:
        return False  # a lively one is more likely to have been stamped again by its gateway
    now, rhythm = device.now(clock.elapsed), device.rhythm
    if (
        stamp is None
        and rhythm.usual >= BRISK
        and (bursts.takes(device, chance, clock.elapsed) or _is_early(rhythm, now - rhythm.last))
    ):
        return True
    since = now - max(device.repeated_at, rhythm.last)
    is_first = rhythm.silent and device.repeated_at <= rhythm.last
    device.repeated_at = now
    return is_first or _is_out_of_turn(device, since, lively, wired)


def _has_news(reading: Reading, device: Device) -> bool:
    """Most readings have, so this comes before any other work. A diagnostic's change is none."""
    for name, value in reading.values.items():
        channel = device.channels.get(name)
        if channel is None:
            if value == value:
                return True
        elif not channel.last_sent(value) and (channel.rules.insisted or not channel.rules.diagnostic):
            return True
    return False


def _just_heard(channel: Channel, stamp: float | None, wall: float) -> bool:
    """Whether it would be part of the transmission that brought the channel's last value."""
    usual = channel.rhythm.usual
    longest = min(TRANSMISSION_SHARE * usual, LONGEST_TRANSMISSION if stamp is None else LONGEST_BY_STAMPS)
    return usual >= BRISK and abs((wall if stamp is None else stamp) - channel.stamp) < longest


def _is_early(rhythm: Rhythm, quiet: float) -> bool:
    """Taken for a reading, it would make a steady heartbeat look like reports on change."""
    return rhythm.punctual() and quiet < rhythm.usual and not is_in_turn(rhythm, quiet)


def _is_out_of_turn(device: Device, since: float, lively: bool, wired: bool) -> bool:
    """A device that goes on saying the same, as often as it should, is alive. It may be stuck."""
    rhythm = device.rhythm
    punctual = rhythm.punctual()
    if rhythm.silent:
        if punctual:
            return not is_in_turn(rhythm, since)
        return not TOO_SOON * rhythm.usual <= since < device_patience(device, wired)
    if since <= TOO_LATE * rhythm.longest:
        return False
    return (lively and punctual and since > LONGEST_HEARTBEAT) or since >= device_patience(device, wired)
