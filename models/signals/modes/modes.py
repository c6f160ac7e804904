# driftd: compile
"""A device's operating modes: the plateaus that its channels settle on together."""

from __future__ import annotations

import math
from typing import ClassVar, Final, final

from librt.vecs import vec
from mypy_extensions import i64

from models.arrays import floats
from models.model import Model
from models.synopses.micro_cluster import MicroCluster

MOST_MODES: Final = 10
MOST_AXES: Final = 8
INSIDE: Final = 4.0  # spreads, on every axis
APART: Final = 5.0  # spreads on some axis, for a plateau to be a mode of its own
LEAST_SPREAD: Final = 0.04  # of an axis's scale, so that a difference too small to matter is none
FIRST_SPREAD: Final = 0.1  # of its scale, on an axis that is new to a mode
MEMORY: Final = 300.0  # readings
HALF_READINGS: Final = 15.0  # a plateau is two such stretches that agree
HALF_SECONDS: Final = 30.0
READINGS_TO_ENTER: Final = 3


@final
class Mode(Model):
    SAVED_AS: ClassVar[str] = "mode/1"

    def __init__(self) -> None:
        self.cluster = MicroCluster(MOST_AXES)
        self.number = 0
        self.name = ""
        self.bad = False
        self.found_at = 0.0
        self.trusted = False  # being in it excuses what its channels read

    def call(self, name: str, bad: bool) -> None:
        self.name, self.bad, self.trusted = name, bad, not bad

    def title(self) -> str:
        return self.name or f"mode {self.number}"


@final
class Modes(Model):
    """The owner fills `point` and `scales` before each `observe`. An axis of scale 0 is not compared."""

    SAVED_AS: ClassVar[str] = "modes/1"

    def __init__(self) -> None:
        self.axes: list[str] = []
        self.stale = True  # set by the owner when its channels change, until it calls `follow`
        self.point = floats(MOST_AXES)
        self.scales = floats(MOST_AXES)
        self.modes: list[Mode] = []
        self.founded = 0
        self.current: i64 = -1  # kept through transitions and outliers
        self.inside: i64 = -1  # the mode that the last reading was in
        self.run: i64 = 0  # readings in a row with the same `inside`
        self.since_entered: i64 = 0
        self.readings = 0.0
        self.share_inside = 0.0
        self.earlier = MicroCluster(MOST_AXES)
        self.later = MicroCluster(MOST_AXES)
        self.later_began = 0.0
        self.onset = 0.0

    @property
    def known(self) -> i64:
        return len(self.modes)

    def follow(self, channels: list[str]) -> None:
        """Give free axes to new channels. Each known mode learns a new axis when it is next entered."""
        self.stale = False
        if not self.known and self.axes != channels[:MOST_AXES]:
            self.axes = []
        free = [
            axis for axis in range(MOST_AXES) if axis >= len(self.axes) or self.axes[axis] not in channels
        ]
        for axis, name in zip(free, [name for name in channels if name not in self.axes], strict=False):
            self.axes = [*self.axes[:axis], name, *self.axes[axis + 1 :]]
            self.earlier.count = self.later.count = 0.0
            for mode in self.modes:
                mode.cluster.centre[axis] = math.nan

    def observe(self, time: float) -> bool:
        """True if this reading completes a new mode, which is then the current one."""
        inside = self.inside
        if inside < 0 or self.distance(self.point, self.modes[inside].cluster) > INSIDE:
            inside = self.nearest(self.point, INSIDE)
        self.run = self.run + 1 if inside == self.inside else 1
        self.inside = inside
        self.since_entered += 1
        self.readings += 1.0
        self.share_inside += (float(inside >= 0) - self.share_inside) / min(self.readings, 10.0 * MEMORY)
        if inside < 0:
            return self._gather(time)
        if self.run >= READINGS_TO_ENTER:
            self._enter(inside)
            self._learn(self.modes[inside].cluster)
        return False

    def spread(self, cluster: MicroCluster, axis: i64) -> float:
        least = LEAST_SPREAD * self.scales[axis]
        return math.sqrt(cluster.variance[axis] + least * least)

    def distance(self, point: vec[float], cluster: MicroCluster) -> float:
        furthest = 0.0
        for axis in range(i64(len(self.axes))):
            offset = abs(point[axis] - cluster.centre[axis])
            if self.scales[axis] > 0.0 and not math.isnan(offset):
                furthest = max(furthest, offset / self.spread(cluster, axis))
        return furthest

    def nearest(self, point: vec[float], within: float) -> i64:
        nearest: i64 = -1
        for place in range(self.known):
            distance = self.distance(point, self.modes[place].cluster)
            if distance <= within:
                nearest, within = place, distance
        return nearest

    def _learn(self, cluster: MicroCluster) -> None:
        for axis in range(i64(len(self.axes))):
            if math.isnan(cluster.centre[axis]) and self.scales[axis] > 0.0:
                # Wide enough to hold the readings that follow, which narrow it.
                spread = FIRST_SPREAD * self.scales[axis]
                cluster.centre[axis], cluster.variance[axis] = self.point[axis], spread * spread
        cluster.add(self.point, len(self.axes), MEMORY)

    def _enter(self, place: i64) -> None:
        self.earlier.count = self.later.count = 0.0
        if place != self.current:
            self.current, self.since_entered = place, 0

    def _gather(self, time: float) -> bool:
        earlier, later = self.earlier, self.later
        if not later.count:
            self.later_began = time
        later.add(self.point, len(self.axes), math.inf)
        if later.count < HALF_READINGS or time - self.later_began < HALF_SECONDS:
            return False
        if earlier.count and self._is_plateau():
            return self._settle()
        earlier.become(later)
        later.count, self.onset = 0.0, self.later_began
        return False

    def _is_plateau(self) -> bool:
        earlier, later = self.earlier, self.later
        for axis in range(i64(len(self.axes))):
            if self.scales[axis] > 0.0:
                tighter = min(self.spread(earlier, axis), self.spread(later, axis))
                wider = max(self.spread(earlier, axis), self.spread(later, axis))
                # A ramp moves by three and a half of its own spreads from one stretch to the next.
                if abs(earlier.centre[axis] - later.centre[axis]) > tighter or wider > 2.5 * tighter:
                    return False
        return True

    def _settle(self) -> bool:
        plateau = self.later
        for place in range(self.known):
            cluster = self.modes[place].cluster
            if (
                self.distance(plateau.centre, cluster) <= APART
                or self.distance(cluster.centre, plateau) <= 3.0
            ):
                # The same mode, which has moved or grown noisier while it was away.
                for axis in range(i64(MOST_AXES)):
                    cluster.centre[axis] = 0.5 * (cluster.centre[axis] + plateau.centre[axis])
                    cluster.variance[axis] = max(cluster.variance[axis], plateau.variance[axis])
                self._enter(place)
                return False
        place = self._free_place()
        if place < 0:
            self.earlier.count = plateau.count = 0.0
            return False
        mode = self.modes[place]
        mode.cluster.become(plateau)
        self.founded += 1
        mode.number, mode.trusted, mode.found_at = self.founded, False, self.later_began
        self.current = -1
        self._enter(place)
        return True

    def _free_place(self) -> i64:
        """When all are taken, the least used mode with no name is forgotten."""
        if self.known < MOST_MODES:
            self.modes = [*self.modes, Mode()][:]  # the copy has no spare capacity
            return self.known - 1
        least: i64 = -1
        for place in range(self.known):
            mode = self.modes[place]
            if not mode.name and (least < 0 or mode.cluster.count < self.modes[least].cluster.count):
                least = place
        return least
