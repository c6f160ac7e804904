# driftd: compile
"""Follows each device's operating mode, and reports new ones and bad ones."""

from __future__ import annotations

import math
from typing import Any, Final, final

from mypy_extensions import i64

from agent.base.text import number
from agent.incidents.events import timestamp
from agent.incidents.incidents import Incidents
from agent.pipeline.device import Device
from models.signals.anomalies.records import Records
from models.signals.detector import ASTRAY, BROKEN
from models.signals.modes.modes import APART, MOST_AXES, MOST_MODES, Mode, Modes
from models.size import size_of
from models.units import DAY

LEARNING_READINGS: Final = 1000.0  # modes found sooner, and within the first day, are not news
FEWEST_READINGS: Final = 200.0
SHARP: Final = 0.3  # deviations in one change: a channel that never moves so fast is not set by the mode
COARSE_STEPS: Final = 10.0
ROUGH: Final = 0.4  # of a mode's spread: less noise than this, and the mode is only a stretch of weather
SETTLED_SHARE: Final = 0.7  # of readings that must be in some mode
EXPLAINS_FOR: Final = 100  # readings after entering a mode
EXPLAINED: Final = ("shift", "extreme", "pattern")
LONGEST_NAME: Final = 64
# What a device's modes can grow to, with their names and those of their axes.
MODES_BYTES: Final = MOST_MODES * (size_of([Mode()]) - size_of([]) + LONGEST_NAME) + MOST_AXES * 96


@final
class ModeWatch:
    def __init__(self, incidents: Incidents) -> None:
        self.changed: set[str] = set()  # devices whose mode has changed since the owner last looked
        self._incidents = incidents

    def observe(self, device: Device) -> None:
        modes = device.modes
        if modes.stale:
            modes.follow(
                [name for name, each in device.channels.items() if "mode" not in each.rules.disabled]
            )
        if not _look(device):
            return
        before = modes.modes[modes.current].number if modes.current >= 0 else 0
        if modes.observe(device.timeline.time):
            self._found(device)
        if modes.current >= 0 and modes.modes[modes.current].number != before:
            self.entered(device)

    def entered(self, device: Device) -> None:
        """The device's mode, or what the owner has said about it, has changed."""
        mode = device.modes.modes[device.modes.current]
        if device.modes.known > 1 or mode.name:
            self.changed.add(device.name)
        if mode.bad:
            self._incidents.alert(device.name, None, "predicted", "bad-mode", 0.0, state=mode.title())
        else:
            self._incidents.withdraw((device.name, None, "predicted"), "bad-mode")

    def name(self, device: Device, mode: Mode, name: str, bad: bool) -> None:
        mode.name, mode.bad, mode.trusted = name, bad, not bad
        self._incidents.changed_devices.add(device.name)
        self.entered(device)

    def _found(self, device: Device) -> None:
        modes, time = device.modes, device.timeline.time
        mode = modes.modes[modes.current]
        learning = modes.readings < (LEARNING_READINGS if time < DAY else FEWEST_READINGS)
        # One sensor's lasting fault is a plateau too. Until the owner names it, it explains nothing.
        mode.trusted = learning or sum([each.verdict == ASTRAY for each in device.channels.values()]) != 1
        if not learning and modes.known > 1 and modes.share_inside >= SETTLED_SHARE and _is_machine(device):
            self._incidents.changed_devices.add(device.name)
            lasted, differs = time - modes.onset, _differences(modes, mode)
            self._incidents.tell(
                device.name, None, "mode", "new-mode", lasted, mode=mode.number, differs=differs
            )


def explains(device: Device, channel: str, kind: str) -> bool:
    """Whether a finding is only the device's move into a mode that it knows."""
    modes = device.modes
    if modes.known < 2 or modes.inside < 0 or kind not in EXPLAINED or channel not in modes.axes:
        return False
    moved = modes.inside != modes.current or modes.since_entered < EXPLAINS_FOR
    return (
        moved
        and _is_machine(device)
        and modes.modes[modes.inside].trusted
        and modes.scales[modes.axes.index(channel)] > 0.0
    )


def is_at_home(device: Device) -> bool:
    """Whether it is in one of several modes, and has known this one for a day."""
    modes = device.modes
    if modes.known < 2 or modes.inside < 0:
        return False
    mode = modes.modes[modes.inside]
    return mode.trusted and device.timeline.time - mode.found_at > DAY and _is_machine(device)


def state_of(device: Device) -> dict[str, Any] | None:
    """What goes on the device's state topic; None until it has more than one mode, or a named one."""
    modes = device.modes
    if modes.current < 0:
        return None
    mode = modes.modes[modes.current]
    if not (mode.name or (modes.known > 1 and _is_machine(device))):
        return None
    return {
        "state": mode.title(),
        "mode": mode.number,
        "device": device.name,
        "time": timestamp(device.timeline.wall),
    }


def _look(device: Device) -> bool:
    """Fill in the device's point. False if a sensor is faulty, or too few channels could show a mode."""
    modes = device.modes
    point, scales = modes.point, modes.scales
    usable: i64 = 0
    for axis in range(i64(len(modes.axes))):
        channel = device.channels.get(modes.axes[axis])
        scales[axis] = 0.0
        if channel is None or channel.nature.counter or channel.nature.angle:
            continue
        x = channel.latest()
        if math.isnan(x) or channel.verdict == BROKEN:
            return False
        point[axis] = x
        profile = channel.profile
        if (
            channel.nature.largest_change >= SHARP * profile.deviation
            and "mode" not in channel.rules.disabled
        ):
            # One step of a coarse channel is never a new mode. Any change in a constant or a switch may be.
            coarse = COARSE_STEPS * profile.resolution if channel.nature.distinct > 2 else 0.0
            scales[axis] = max(max(profile.deviation, coarse), 1e-9 * abs(x) + 1e-100)
            usable += 1
    return usable >= 2


def _is_machine(device: Device) -> bool:
    """Whether most of its channels only hum within a mode. A room's or a river's wander instead."""
    modes = device.modes
    busiest = max(modes.modes, key=lambda mode: mode.cluster.count).cluster
    hums = [
        channel.detector(Records).activity >= ROUGH * math.sqrt(busiest.variance[axis])
        and not channel.nature.mostly_repeats()
        for axis, name in enumerate(modes.axes)
        if (channel := device.channels.get(name)) and modes.scales[axis] > 0.0 and channel.profile.measured
    ]
    return sum(hums) >= 2 and 2 * sum(hums) > len(hums)


def _differences(modes: Modes, new: Mode) -> str:
    """Such as "current and speed as in running, pressure as in idle"."""
    others = [mode for mode in modes.modes if mode is not new]
    others.sort(key=lambda mode: modes.distance(new.cluster.centre, mode.cluster))
    left = [axis for axis in range(len(modes.axes)) if modes.scales[axis] > 0.0]

    def alike(mode: Mode) -> list[int]:
        centre, cluster = new.cluster.centre, mode.cluster
        return [a for a in left if abs(centre[a] - cluster.centre[a]) <= APART * modes.spread(cluster, a)]

    parts = []
    while shared := alike(closest := max(others, key=lambda mode: len(alike(mode)))):
        parts.append(f"{' and '.join([modes.axes[axis] for axis in shared])} as in {closest.title()}")
        left = [axis for axis in left if axis not in shared]
    parts += [f"{modes.axes[axis]} at {number(new.cluster.centre[axis])}, as in no other" for axis in left]
    return ", ".join(parts)
