"""What can be said of a device's modes."""

from __future__ import annotations

import math

from models.signals.device_detector import Channels
from models.signals.modes.modes import APART, Mode, Modes
from models.units import number

ROUGH = 0.4  # of a mode's spread: less noise than this, and the mode is only a stretch of weather


def is_machine(modes: Modes, channels: Channels) -> bool:
    """Whether most of its channels only hum within a mode. A room's or a river's wander instead."""
    busiest = max(modes.modes, key=lambda mode: mode.cluster.count).cluster
    baselines = {axis: channels[name].baseline for axis, name in enumerate(modes.axes) if name in channels}
    hums = [
        each.profile.activity >= ROUGH * math.sqrt(busiest.variance[axis])
        and not each.signal.mostly_repeats()
        for axis, each in baselines.items()
        if modes.scales[axis] > 0.0 and each.profile.measured
    ]
    return sum(hums) >= 2 and 2 * sum(hums) > len(hums)


def differences(modes: Modes, new: Mode, channels: Channels) -> str:
    """Such as "current and speed as in running, pressure as in idle"."""
    centre, others = new.cluster.centre, [mode for mode in modes.modes if mode is not new]
    others.sort(key=lambda mode: modes.distance(centre, mode.cluster))
    left = [axis for axis in range(len(modes.axes)) if modes.scales[axis] > 0.0]

    def alike(mode: Mode) -> list[int]:
        cluster = mode.cluster
        return [a for a in left if abs(centre[a] - cluster.centre[a]) <= APART * modes.spread(cluster, a)]

    parts = []
    while shared := alike(closest := max(others, key=lambda mode: len(alike(mode)))):
        parts.append(f"{' and '.join([modes.axes[axis] for axis in shared])} as in {closest.title()}")
        left = [axis for axis in left if axis not in shared]
    for axis in left:
        name = modes.axes[axis]
        parts.append(f"{name} at {number(centre[axis] * channels[name].gain())}, as in no other")
    return ", ".join(parts)
