# driftd: compile
"""Follows a device's operating mode, and states new ones and bad ones."""

from __future__ import annotations

import math
from typing import ClassVar, Final, final

from mypy_extensions import i64

from models.signals.condition import ASTRAY, BROKEN
from models.signals.device_detector import Channels, DeviceDetector
from models.signals.kinds import MODE, PREDICTED, Kind
from models.signals.modes.describing import differences, is_machine
from models.signals.modes.modes import MOST_AXES, MOST_MODES, Mode, Modes
from models.signals.sample import Sample
from models.size import size_of
from models.units import DAY

LEARNING_READINGS: Final = 1000.0  # modes found sooner, and within the first day, are not news
FEWEST_READINGS: Final = 200.0
SHARP: Final = 0.3  # deviations in one change: a channel that never moves so fast is not set by the mode
COARSE_STEPS: Final = 10.0
SETTLED_SHARE: Final = 0.7  # of readings that must be in some mode
EXCUSES_FOR: Final = 100  # readings after entering a mode
EXCUSED: Final = ("shift", "extreme", "pattern")
LONGEST_NAME: Final = 64
# What a device's modes can grow to, with their names and those of their axes.
MODES_BYTES: Final = MOST_MODES * (size_of([Mode()]) - size_of([]) + LONGEST_NAME) + MOST_AXES * 96


@final
class ModeDetector(DeviceDetector):
    SAVED_AS: ClassVar[str] = "mode-detector/1"
    KINDS: ClassVar[tuple[Kind, ...]] = (MODE, PREDICTED)
    SENTENCES: ClassVar[dict[str, str]] = {
        "new-mode": "{name} has settled into a new mode, number {mode}: {differs}. Name it with driftd label",
        "bad-mode": "{name} is in the mode {state}, which you marked as bad",
    }

    def __init__(self) -> None:
        self.modes = Modes()
        self.entered_at = 0.0

    def growth(self, channels: int) -> int:
        return MODES_BYTES if channels > 1 else 0  # it takes two to have modes

    def follow(self, channels: Channels) -> None:
        if len(channels) < 2:
            self.modes = Modes()
        self.modes.stale = True

    def observe(self, sample: Sample, channels: Channels) -> bool:
        modes = self.modes
        if len(channels) < 2:
            return False
        if modes.stale:
            modes.follow([name for name, each in channels.items() if each.rules.shapes_modes])
        if not self._look(channels):
            return False
        before = self.number()
        if modes.observe(sample.time):
            self._found(sample, channels)
        if self.number() != before:
            self.entered_at, sample.mode_changed = sample.time, True
        return modes.current >= 0 and modes.modes[modes.current].bad

    def state(self, sample: Sample, channels: Channels) -> None:
        mode = self.current()
        if mode is not None and mode.bad:
            condition = sample.alert("predicted", "bad-mode", self.entered_at).noting("state", mode.title())
            condition.names = (mode.title(),)

    def confirm(self) -> None:
        if self.modes.inside >= 0:
            mode = self.modes.modes[self.modes.inside]
            mode.trusted = not mode.bad

    def excuses(self, kind: str, channel: str, time: float, channels: Channels) -> bool:
        modes = self.modes
        if modes.known < 2 or modes.inside < 0 or not modes.modes[modes.inside].trusted:
            return False
        if kind == "relation" and not channel:
            return time - modes.modes[modes.inside].found_at > DAY and is_machine(modes, channels)
        moved = modes.inside != modes.current or modes.since_entered < EXCUSES_FOR
        compared = channel in modes.axes and modes.scales[modes.axes.index(channel)] > 0.0
        return kind in EXCUSED and moved and compared and is_machine(modes, channels)

    def current(self) -> Mode | None:
        return self.modes.modes[self.modes.current] if self.modes.current >= 0 else None

    def number(self) -> int:
        """Of the current mode, or 0."""
        return self.modes.modes[self.modes.current].number if self.modes.current >= 0 else 0

    def shown(self, channels: Channels) -> Mode | None:
        """The current mode, once there is more than one, or it has a name."""
        mode = self.current()
        return (
            mode
            if mode and (mode.name or (self.modes.known > 1 and is_machine(self.modes, channels)))
            else None
        )

    def _found(self, sample: Sample, channels: Channels) -> None:
        modes = self.modes
        mode = modes.modes[modes.current]
        learning = modes.readings < (LEARNING_READINGS if sample.time < DAY else FEWEST_READINGS)
        # A lasting fault is a plateau too. Until the owner names or accepts it, it excuses nothing.
        mode.trusted = learning or all(each.baseline.doubt != ASTRAY for each in channels.values())
        settled = modes.known > 1 and modes.share_inside >= SETTLED_SHARE
        if not learning and settled and is_machine(modes, channels):
            condition = sample.once("mode", "new-mode", modes.onset).noting("mode", mode.number)
            condition.noting("differs", differences(modes, mode, channels))

    def _look(self, channels: Channels) -> bool:
        """Fill in the device's point. False if a sensor is faulty, or too few channels could show a mode."""
        modes = self.modes
        point, scales = modes.point, modes.scales
        usable: i64 = 0
        for axis in range(i64(len(modes.axes))):
            channel = channels.get(modes.axes[axis])
            scales[axis] = 0.0
            if channel is None:
                continue
            signal, profile, x = channel.baseline.signal, channel.baseline.profile, channel.latest()
            if signal.counter or signal.angle:
                continue
            if math.isnan(x) or channel.baseline.doubt == BROKEN:
                return False
            point[axis] = x
            if signal.largest_change >= SHARP * profile.deviation and channel.rules.shapes_modes:
                # One step of a coarse channel is never a new mode. Any change in a switch may be.
                coarse = COARSE_STEPS * profile.resolution if signal.distinct > 2 else 0.0
                scales[axis] = max(max(profile.deviation, coarse), 1e-9 * abs(x) + 1e-100)
                usable += 1
        return usable >= 2
