# driftd: compile
"""One channel's past, averaged over time at three scales: periods of minutes, days and months."""

from __future__ import annotations

import math
from typing import ClassVar, Final, final

from librt.vecs import vec
from mypy_extensions import i64

from models.arrays import floats, integers
from models.model import Model
from models.synopses.packed import narrow, set_narrow
from models.units import DAY, HOUR, MINUTE

PERIOD: Final = 10 * MINUTE
PERIODS: Final = 18
DAYS: Final = 56
MONTHS: Final = 13
DAYS_A_MONTH: Final = 30
LEAST_OF_A_DAY: Final = 6 * HOUR
LEAST_OF_A_MONTH: Final = 10.0  # days
# What is usual is learned this many days late, so that a drift cannot drag it along.
LAG: Final = 21
DAYS_TO_LEARN: Final = 14
DAYS_AWAY: Final = 5  # how long a departure must last


@final
class History(Model):
    """Each series has its newest entry first, and NaN where too little was seen."""

    SAVED_AS: ClassVar[str] = "history/1"

    def __init__(self) -> None:
        self.periods = floats(PERIODS, math.nan)
        self.means = floats(DAYS, math.nan)
        self.deviations = integers(DAYS // 2)  # within each day: narrow, and placed by the day's number
        self.months = floats(MONTHS, math.nan)  # the first is still being averaged
        self.month_days = 0.0
        self.day: i64 = -1
        self.resolution = math.inf  # the smallest change seen
        self.held = math.nan
        self.origin = 0.0  # today's sums are taken about it, since raw sums of squares cancel
        self.seconds = 0.0
        self.area = 0.0
        self.squares = 0.0
        self.period_seconds = 0.0
        self.period_area = 0.0

    def add(self, x: float, gap: float) -> None:
        """A value counts for as long as it stood, so a burst of reports weighs no more than a lull."""
        held = self.held
        self.held = x
        if math.isnan(held):
            self.origin = x
            return
        if x != held:
            self.resolution = min(self.resolution, abs(x - held))
        weight = min(gap, DAY)
        offset = held - self.origin
        self.seconds += weight
        self.area += weight * offset
        self.squares += weight * offset * offset
        weight = min(gap, PERIOD)
        self.period_seconds += weight
        self.period_area += weight * held

    def end_period(self) -> None:
        _push(self.periods, self.period_area / self.period_seconds if self.period_seconds else math.nan)
        self.period_seconds = self.period_area = 0.0

    def end_day(self, day: i64) -> None:
        """Days are numbered, so that channels stay in step even if one comes from an older checkpoint."""
        if day <= self.day:
            return
        for passed in range(
            max(self.day + 1, day - MONTHS * DAYS_A_MONTH) if self.day >= 0 else day, day + 1
        ):
            _push(self.means, math.nan)
            set_narrow(self.deviations, passed % DAYS, math.nan)
            if passed % DAYS_A_MONTH == 0:
                if self.month_days < LEAST_OF_A_MONTH:
                    self.months[0] = math.nan
                _push(self.months, math.nan)
                self.month_days = 0.0
        self.day = day
        if self.seconds >= LEAST_OF_A_DAY and self.squares < math.inf:
            offset = self.area / self.seconds
            mean = self.origin + offset
            self.means[0] = mean
            variance = max(0.0, self.squares / self.seconds - offset * offset)
            set_narrow(self.deviations, day % DAYS, math.sqrt(variance))
            so_far = self.months[0] if self.month_days else mean
            self.month_days += 1.0
            self.months[0] = so_far + (mean - so_far) / self.month_days
        self.origin = self.held
        self.seconds = self.area = self.squares = 0.0

    def deviation(self, age: i64) -> float:
        return narrow(self.deviations, (self.day - age) % DAYS)

    def complete(self, days: i64) -> bool:
        """Whether today is known, and all but one of this many latest days."""
        missing = 0
        for age in range(days):
            missing += math.isnan(self.means[age])
        return missing <= 1 and not math.isnan(self.means[0])

    def forget(self, newest: i64, oldest: i64) -> None:
        """Drop the means of the days of these ages, and of the months that they are part of."""
        for age in range(newest, min(oldest + 1, DAYS)):
            self.means[age] = math.nan
        for month in range(min(self.day // DAYS_A_MONTH - (self.day - oldest) // DAYS_A_MONTH + 1, MONTHS)):
            self.months[month] = math.nan
        self.month_days = 0.0

    def forget_months(self) -> None:
        self.months, self.month_days = floats(MONTHS, math.nan), 0.0


@final
class Usual:
    """What a channel was like on the days from age `newest` back. It is `known` once there are enough."""

    def __init__(self, history: History) -> None:
        count = total = within = 0.0
        self.newest: i64 = DAYS
        for age in range(DAYS - 1, DAYS_AWAY - 1, -1):
            if age < LAG and count >= DAYS_TO_LEARN:
                break
            if not math.isnan(history.means[age]):
                self.newest = age
                count += 1.0
                total += history.means[age]
                deviation = history.deviation(age)
                within += deviation * deviation
        self.known = count >= DAYS_TO_LEARN
        count = max(count, 1.0)
        self.mean = total / count
        between = 0.0
        for age in range(self.newest, DAYS):
            offset = history.means[age] - self.mean
            if not math.isnan(offset):
                between += offset * offset
        # Of single readings. It is infinite for a channel that has never changed.
        self.deviation = max(math.sqrt((within + between) / count), history.resolution)


def sustained(so_far: float, departure: float) -> float:
    """Folds departures into the smallest of them, or 0 if they differ in sign. NaN is passed over."""
    if math.isnan(so_far):
        return departure
    if math.isnan(departure):
        return so_far
    return max(0.0, min(so_far, departure)) + min(0.0, max(so_far, departure))


def _push(series: vec[float], x: float) -> None:
    for age in range(len(series) - 1, 0, -1):
        series[age] = series[age - 1]
    series[0] = x
