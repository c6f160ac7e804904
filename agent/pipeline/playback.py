# driftd: compile
"""Feeds recorded or simulated readings to the pipeline, with their own times as the clock."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable
from typing import Final, Protocol, final

from agent.base.clock import Clock
from agent.incidents.events import Event
from agent.pipeline.pipeline import Pipeline
from agent.settings.schema import Settings
from drivers.reading import Reading
from models.units import DAY

LATE_ROWS: Final = 3  # more than this in a row, and it is the recorder's clock that went back
LONGEST_PAUSE: Final = 400 * DAY  # more time than this changes nothing
RUN: Final = "00000000"  # fixed, so that the same readings give the same ids


class Arrivals(Protocol):
    arrival: float | None  # of the latest reading


@final
class Playback:
    """Readings with no time are taken to be a second apart."""

    def __init__(self, settings: Settings, source: str, on_event: Callable[[Event], None]) -> None:
        self.pipeline = Pipeline(settings, Clock(0.0, 0.0), RUN)
        self._source = self.pipeline.add_source(source)
        self._on_event = on_event
        self.earliest: float = math.inf  # of the readings' times
        self.latest: float = -math.inf
        self._late_rows = 0
        self._tidy_at = DAY

    def play(self, readings: Iterable[Reading], capture: Arrivals | None = None) -> int:
        """Returns how many readings there were. In a capture, the clock follows their arrival."""
        pipeline = self.pipeline
        before = pipeline.readings
        events: list[Event] = pipeline.incidents.events
        for reading in readings:
            arrival = None if capture is None else capture.arrival
            stamp = reading.time if arrival is None else arrival
            self._move_clock(pipeline.clock.wall + 1.0 if stamp is None else stamp)
            pipeline.feed(reading, self._source)
            if events:
                for event in events:
                    self._on_event(event)
                events.clear()
            if pipeline.clock.elapsed >= self._tidy_at:
                self._tidy()
        return pipeline.readings - before

    def _tidy(self) -> None:
        """Drop the lists of changes, which a daemon would have saved or published."""
        pipeline = self.pipeline
        self._tidy_at = (pipeline.clock.elapsed // DAY + 1.0) * DAY
        pipeline.incidents.changed.clear()
        pipeline.incidents.stirred.clear()
        pipeline.unsaved.devices.clear()
        pipeline.registry.changed_modes.clear()

    def _move_clock(self, wall: float) -> None:
        clock = self.pipeline.clock
        if wall > self.latest:
            self.latest = wall
        if wall < self.earliest:
            self.earliest = wall
        if not self.pipeline.readings:
            clock.start(wall)
        elif wall >= clock.wall:
            self._late_rows = 0
            self.pipeline.skip_to(clock.elapsed + min(wall - clock.wall, LONGEST_PAUSE), wall)
        else:
            self._late_rows += 1
            if self._late_rows > LATE_ROWS:
                clock.set(clock.elapsed, wall)
