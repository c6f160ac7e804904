"""Which of a device's periods are over. They go by its readings' times, which may be behind the node's."""

from __future__ import annotations

import math

from agent.pipeline.timeline import Timeline
from models.units import HOUR, MINUTE

GRACE = 5.0  # seconds after a period's end, for readings on their way
UPLOAD = MINUTE  # readings that arrive within this may be one batch, which is as late as its oldest
LONGEST_REPEAT = 2 * HOUR  # a clock that goes back by less, as in autumn, is waited for


class Periods:
    """A period is over once a later reading has come, or a late one can no longer be expected."""

    __slots__ = ("_every", "_lag", "_lag_seen", "_left_at", "done", "newest")

    def __init__(self, every: float, timeline: Timeline, done: float) -> None:
        self.done = done  # the end of the last period that was sent or given up
        self.newest = timeline.wall
        self._every = every
        self._lag, self._lag_seen = timeline.arrived_wall - timeline.wall, timeline.arrived_wall
        self._left_at = math.inf  # `done` before the device's clock went back

    @property
    def on_time(self) -> bool:
        return self._lag <= GRACE

    def follow(self, timeline: Timeline) -> None:
        self.newest, arrived = timeline.wall, timeline.arrived_wall
        if arrived - self.newest >= self._lag or abs(arrived - self._lag_seen) > UPLOAD:
            self._lag, self._lag_seen = arrived - self.newest, arrived
        if self.newest >= self._left_at:
            self.done, self._left_at = max(self.done, self._left_at), math.inf
        elif self.newest < self.done - self._every - LONGEST_REPEAT:
            self.done, self._left_at = self.start_of(self.newest), self.done

    def over(self, wall: float) -> float:
        """The end of the last period that is over at the node's time `wall`, and may hold a reading."""
        wait = 0.0 if self.on_time else self._lag + min(self._lag, HOUR)  # uploads are not punctual
        current = self.start_of(self.newest)
        given_up = min(self.start_of(wall - GRACE - wait), current + self._every)
        return min(max(current, given_up), self.start_of(wall - GRACE))

    def pause(self) -> list[float]:
        """What `resume` needs, since the newest reading of a batch does not show how late the rest were."""
        return [self._lag, self.done]

    def resume(self, wall: float, lag: float = 0.0, done: float = 0.0) -> None:
        """After a restart or reload. Whatever is over may have been sent already."""
        self._lag = max(self._lag, lag)
        self.done = max(self.over(wall), self.start_of(done))

    def skip_to(self, end: float) -> None:
        self.done = max(self.done, end)

    def start_of(self, wall: float) -> float:
        return wall // self._every * self._every
