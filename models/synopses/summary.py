# driftd: compile
"""The synopses that every channel keeps."""

from __future__ import annotations

from typing import ClassVar, Final, final

from mypy_extensions import i64

from models.arrays import floats
from models.model import Model
from models.synopses.averages import ExponentialAverage, MovingWindow
from models.synopses.exponential_histogram import ExponentialHistogram
from models.synopses.moments import Moments
from models.synopses.quantiles import Quantiles
from models.synopses.reservoir import Reservoir
from models.synopses.tilted import TiltedWindows, check_wall

_BATCH: Final = 16


@final
class Summary(Model):
    """The parts are sized to fit 7 KiB together when compiled. Read them, but add only through `add`.

    With thousands of channels the parts are out of the cache by the next value, so values wait in the
    moving window and reach the others in batches, or when a part is asked for.
    """

    SAVED_AS: ClassVar[str] = "summary/1"

    def __init__(self) -> None:
        self.recent = MovingWindow(_BATCH)
        self._waiting: i64 = 0
        self._walls = floats(_BATCH)
        self._moments = Moments()
        self._smoothed = ExponentialAverage(0.1)
        self._tilted = TiltedWindows()
        self._arrivals = ExponentialHistogram(0.1, 16)
        self._reservoir = Reservoir(32)
        self._quantiles = Quantiles(64)

    def add(self, x: float, wall: float) -> None:
        check_wall(wall)
        self.recent.add(x)
        self._walls[self._waiting] = wall
        self._waiting += 1
        if self._waiting == _BATCH:
            self._catch_up()

    @property
    def moments(self) -> Moments:
        self._catch_up()
        return self._moments

    @property
    def smoothed(self) -> ExponentialAverage:
        self._catch_up()
        return self._smoothed

    @property
    def tilted(self) -> TiltedWindows:
        self._catch_up()
        return self._tilted

    @property
    def arrivals(self) -> ExponentialHistogram:
        self._catch_up()
        return self._arrivals

    @property
    def reservoir(self) -> Reservoir:
        self._catch_up()
        return self._reservoir

    @property
    def quantiles(self) -> Quantiles:
        self._catch_up()
        return self._quantiles

    def _catch_up(self) -> None:
        for place in range(self._waiting):
            x, wall = self.recent.before(self._waiting - 1 - place), self._walls[place]
            self._moments.add(x)
            self._smoothed.add(x)
            self._tilted.add(x, wall)
            self._arrivals.add(wall)
            self._reservoir.add(x)
            self._quantiles.add(x)
        self._waiting = 0
