"""Lets go of what has long been gone. What has an alert stays until it is back, or the owner forgets it."""

from __future__ import annotations

from agent.incidents.policy import Policy
from agent.pipeline.device import Device
from agent.pipeline.registry import DeviceRegistry
from models.signals.baseline.rhythm import LONGEST_GAPS, SHORTEST_SILENCE, Rhythm
from models.units import DAY

RETIRE_AFTER = 30 * DAY
STRANGER_GONE_AFTER = DAY


def retire(device: Device, registry: DeviceRegistry, policy: Policy, elapsed: float) -> None:
    quiet, rhythm = device.quiet(elapsed), device.rhythm
    if not registry.has_alert(device):
        # Heard only for minutes, as a passing car's tyres are.
        if rhythm.span < SHORTEST_SILENCE and quiet > STRANGER_GONE_AFTER and not device.is_insisted():
            registry.remove_device(device, "unwatched")
            return
        if quiet > _wait(rhythm, max(each.rules.silent_after for each in device.channels.values())):
            if not device.is_disabled("silent"):
                policy.tell(device.name, None, "silent", "retired", quiet)
            registry.remove_device(device, "retired")
            return
    registry.drop_passed(device)
    for name, channel in list(device.channels.items()):
        gone = rhythm.last - channel.rhythm.last > _wait(channel.rhythm, channel.rules.silent_after)
        if gone and len(device.channels) > 1 and not registry.has_alert(device, name):
            registry.remove_channel(device, name, "retired")


def _wait(rhythm: Rhythm, stated: float) -> float:
    """Something that speaks only when it has news, such as a leak sensor, is given longer."""
    return RETIRE_AFTER + LONGEST_GAPS * rhythm.longest + stated
