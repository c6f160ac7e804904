# driftd: compile
"""How long a device or a channel may be quiet. Times are on the device's `now`."""

from __future__ import annotations

import math
from typing import Final

from agent.pipeline.device import Device
from models.signals.baseline.rhythm import SHORTEST_SILENCE, Rhythm
from models.signals.channel import Channel
from models.signals.condition import Condition
from models.units import MINUTE

SLEEPER_SHARE: Final = 0.1
OFFLINE_GRACE: Final = 5 * MINUTE  # for a reboot or an update


def device_deadline(device: Device, wired: bool) -> float:
    return min(device.rhythm.deadline(device_patience(device, wired)), _offline_deadline(device))


def device_patience(device: Device, wired: bool) -> float:
    stated = margin = math.inf
    expected = False
    for channel in device.channels.values():
        margin = min(margin, channel.rules.margin)
        if "silent" not in channel.rules.disabled:
            stated = min(stated, channel.rules.silent_after or math.inf)
            expected = expected or not channel.waits_for_news()
    if stated < math.inf or not expected:
        return stated
    if wired and _is_young_and_brisk(device.rhythm):
        return SHORTEST_SILENCE
    return device.rhythm.patience(margin)


def channel_patience(device: Device, channel: Channel) -> float:
    # A field that comes by itself and at odd times is sent when it changes, as a Shelly's power is.
    on_change = channel.rhythm.irregular() and channel.rhythm.usual > 2.0 * device.rhythm.usual
    unexpected = on_change or channel.waits_for_news() or device.is_passing(channel)
    return channel.rules.silent_after or (
        math.inf if unexpected else channel.rhythm.patience(channel.rules.margin)
    )


def silence(rhythm: Rhythm, now: float, offline: bool) -> Condition:
    cause = "offline" if offline else "silent" if rhythm.gaps else "overdue"
    condition = Condition("silent", cause, True, now - rhythm.last)
    condition.detector = rhythm
    return condition.noting("usual_seconds", rhythm.usual)


def _offline_deadline(device: Device) -> float:
    """A device in deep sleep is announced as offline after every reading, and that means nothing."""
    if device.rhythm.span < SHORTEST_SILENCE or device.times_offline > SLEEPER_SHARE * device.rhythm.gaps:
        return math.inf
    return max(device.offline_since + OFFLINE_GRACE, device.rhythm.excused_until)


def _is_young_and_brisk(rhythm: Rhythm) -> bool:
    """Over the air this could be a passer-by, but on a cable it is a rhythm already."""
    return MINUTE <= rhythm.span < SHORTEST_SILENCE and rhythm.punctual()
