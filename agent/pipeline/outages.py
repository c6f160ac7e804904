"""Devices that fall silent together, as one outage of their source or of their bridge.

An outage is the devices that bear its name. Its witnesses are those that had missed a turn when it was found.
The rest are presumed lost with them.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterable
from itertools import accumulate

from agent.pipeline.device import Device
from agent.pipeline.patience import device_patience
from models.signals.condition import Condition
from models.units import HOUR

WHOLE_SOURCE = "#all"  # no bridge can be called this
NEARLY = 0.75  # of its wait: by then a device has as good as stopped
LINGERS = HOUR  # at most, for the last devices of an outage that has ended
MOST_NAMED = 32_000  # characters of names in an event, which must fit any broker's packet limit


def find(device: Device, neighbours: list[Device], wired: bool, elapsed: float) -> list[Device]:
    """The devices that share an overdue one's silence, now marked as an outage; none if it is alone."""
    if not _may_join(device):
        return []
    others = [each for each in neighbours if not each.rhythm.silent]
    quiet = {
        each: None
        for each in others
        if each is device or (_may_join(each) and _missed_a_turn(each, wired, elapsed))
    }
    # Only a device heard from well after this one stopped shows that the link still works.
    recently = device.quiet(elapsed) / 2
    alive = {each for each in others if each not in quiet and each.quiet(elapsed) < recently}
    if not _outnumber(len(quiet), len(alive), wired):
        quiet = {each: None for each in quiet if _bridge(each) == _bridge(device)}
        if not _outnumber(len(quiet), sum(_bridge(each) == _bridge(device) for each in alive), wired):
            return []
    # Slower devices behind a dead bridge are lost too, though it would take hours to tell from each.
    dead = {_bridge(each) for each in (quiet if alive else others)} - {_bridge(each) for each in alive}
    members = [each for each in others if each in quiet or (_bridge(each) in dead and _may_join(each))]
    name = _bridge(device) if len({_bridge(each) for each in members}) == 1 else WHOLE_SOURCE
    witnesses = [*quiet, *(each for each in neighbours if each.outage == name and each.witnesses)]
    for each in members:
        each.outage, each.rhythm.silent = name, True
    for each in witnesses:
        each.witnesses, each.presumed = len(witnesses), len(members) - len(quiet)
    return members


def release(devices: list[Device], wired: bool, elapsed: float) -> tuple[list[Device], float]:
    """An outage ends when half of it is back. Each of the rest gets time to follow, then answers for itself.

    Returns the devices that have changed, and the elapsed time at which another may.
    """
    changed, due = [], math.inf
    for device in devices:
        if device.outage and not _may_join(device):
            changed += leave(device, devices)
            device.rhythm.excuse(device.rhythm.excused_until)
    for members in _by_outage(devices).values():
        witnesses = [each.witnesses for each in members if each.witnesses]
        # Half of its witnesses are back; or half of all, so that it never was the link.
        whole = max((each.witnesses + each.presumed for each in members if each.witnesses), default=0)
        ended = 2 * len(witnesses) <= max(witnesses, default=0) or 2 * len(members) <= whole
        for device in members:
            rhythm, now = device.rhythm, device.now(elapsed)
            if ended and (device.witnesses or rhythm.excused_until < rhythm.last):
                device.witnesses = 0
                rhythm.excused_until = now + min(rhythm.grace(), device_patience(device, wired))
                changed.append(device)
            left = rhythm.excused_until - now
            if ended and not 0.0 < left <= LINGERS:
                device.outage, device.witnesses = "", 0
                rhythm.excuse(rhythm.excused_until)
                changed.append(device)
            elif ended:
                due = min(due, elapsed + left)
    return changed, due


def leave(device: Device, devices: Iterable[Device]) -> list[Device]:
    """The owner takes it out of its outage, which is no sign of its end. Returns what has changed."""
    outage, witnessed = (device.source, device.outage), device.witnesses
    device.outage, device.witnesses = "", 0
    others = [each for each in devices if (each.source, each.outage) == outage] if outage[1] else []
    for each in others:
        if witnessed:
            each.witnesses = max(each.witnesses - 1, min(each.witnesses, 1))
        else:
            each.presumed = max(each.presumed - 1, 0)
    return [device, *others]


def conditions(devices: list[Device], elapsed: float) -> list[Condition]:
    found = []
    for name, members in _by_outage(devices).items():
        overdue = [each for each in members if each.witnesses] or members
        names = sorted(each.name for each in overdue)
        others = sorted({each.name for each in members}.difference(names))
        condition = Condition("link", "link-quiet", True, min(each.quiet(elapsed) for each in overdue))
        condition.aspect, condition.names = name, (*names, *others)
        fitting = sum(length <= MOST_NAMED for length in accumulate(map(len, condition.names)))
        condition.noting("devices", len(names)).noting("names", names[:fitting])
        if unheard := others[: max(fitting - len(names), 0)]:
            condition.noting("unheard", unheard)
        found.append(condition)
    return found


def _by_outage(devices: list[Device]) -> dict[str, list[Device]]:
    members = defaultdict(list)
    for device in devices:
        if device.outage:
            members[device.outage].append(device)
    return members


def _outnumber(quiet: int, alive: int, wired: bool) -> bool:
    return quiet > alive and (quiet > 1 or wired)


def _may_join(device: Device) -> bool:
    return not (device.is_disabled("silent") or device.is_disabled("link"))


def _bridge(device: Device) -> str:
    return device.own_id().partition("/")[0] or "/"


def _missed_a_turn(device: Device, wired: bool, elapsed: float) -> bool:
    turn = 2 * device.rhythm.longest if device.rhythm.gaps else math.inf
    late = device.quiet(elapsed) > min(turn, NEARLY * device_patience(device, wired))
    return late or (device.rhythm.gaps > 0 and device.offline_since <= device.now(elapsed))
