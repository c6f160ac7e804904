# driftd: compile
"""The time of each row."""

from __future__ import annotations

import math
from collections.abc import Callable
from datetime import datetime, timedelta
from typing import Final, final

from drivers.formats.stamps import epoch_time
from drivers.formats.values import parse_number
from drivers.recordings.dates import CLOCK, Spelling, is_date, iso_clock, parse_date
from drivers.recordings.day import DAY, Day, day_of
from drivers.recordings.errors import RowError
from drivers.recordings.numbers import written_number

UNITS: Final = {"s": 1.0, "ms": 0.001, "min": 60.0, "h": 3600.0, "excel": 86400.0}
_MAX_SECONDS: Final = 1e10
_EXCEL_START: Final = datetime(1899, 12, 30)
_SPARSE: Final = 2 * 3600.0  # rows further apart do not repay the cost of a `Day`
_JITTER: Final = 600.0  # a smaller step back is not the end of summer time


@final
class Times:
    def __init__(self, spelling: Spelling, newest_first: bool = False) -> None:
        self._columns: list[int] = spelling.columns
        self._spelling = spelling
        self._forms: list[Callable[[str], str]] = list(spelling.forms)
        self._is_dated: bool = is_date(spelling.example)
        self._date = ""
        self._unit: str = spelling.unit
        self._newest_first = newest_first
        self._last = math.nan
        self._day: Day | None = None

    def of(self, row: list[str]) -> float:
        cell = row[self._columns[0]].strip()
        if not self._forms:
            return self.parse(cell)
        if cell or len(self._forms) == 1:  # a report may give the date only where it changes
            self._date = self._forms[0](cell)
        stamp = self._date
        for at in range(1, len(self._forms)):
            stamp += self._forms[at](row[self._columns[at]].strip())
        return self.parse(stamp)

    def parse(self, cell: str) -> float:
        day = self._day
        time = math.nan if day is None else day.time_of(cell)
        try:
            if time != time:
                time = self._parse(cell)
        except (ValueError, OverflowError, OSError):
            raise RowError(
                f"the time {cell[:40]!r} is neither a date (2026-03-14 08:30) nor an epoch; "
                "see --time and --dates"
            ) from None
        self._last = time
        return time

    def _parse(self, cell: str) -> float:
        if cell[4:5] == "-" or cell[8:9] == "T":
            try:
                if cell[13:14] != ".":  # in 18.30.00, the dots start no fraction
                    return self._dated(cell, datetime.fromisoformat(cell))
            except ValueError:
                pass
        elif ":" not in cell:
            number = parse_number(cell)
            if number is None:
                number = written_number(cell, "." if cell.count(",") > 1 else ",")
            if number is not None:
                return self._number(number)
        moment = parse_date(cell, self._spelling.order or "dmy")
        return self._time_of_day(cell) if moment is None else self._dated(cell, moment)

    def _dated(self, cell: str, moment: datetime) -> float:
        moment = self._zoned(moment)
        time = self._local(moment)
        if abs(time - self._last) > _SPARSE:
            return time
        day = self._day = day_of(cell, moment)
        return time if day is None else day.time_of(cell)

    def _number(self, number: float) -> float:
        if self._unit == "excel":
            return self._local(self._zoned(_EXCEL_START + timedelta(seconds=round(number * DAY, 2))))
        if self._unit:
            number *= UNITS[self._unit]
        # Small numbers are seconds since the recording began, which still give the spacing.
        time = number if 0.0 <= number < _MAX_SECONDS and not self._is_dated else epoch_time(number)
        if time is None:
            raise ValueError(number)
        return time

    def _zoned(self, moment: datetime) -> datetime:
        zone = self._spelling.zone
        return moment if zone is None or moment.tzinfo else moment.replace(tzinfo=zone)

    def _local(self, moment: datetime) -> float:
        """The rows before it tell which pass this is of the hour that repeats in autumn."""
        time = moment.timestamp()
        last = self._last
        if math.isnan(last) or not (self._newest_first or time < last - _JITTER):
            return time
        again = max(time, moment.replace(fold=1).timestamp())
        return time if self._newest_first and again > last + _JITTER else again

    def _time_of_day(self, cell: str) -> float:
        """With no date, it falls on the day that puts it nearest to the row before."""
        match = CLOCK.fullmatch(cell)
        if match is None:
            raise ValueError(cell)
        time = self._zoned(datetime.fromisoformat(f"2001-01-15T{iso_clock(match)}")).timestamp()
        last = self._last
        return time if math.isnan(last) else time + round((last - time) / DAY) * DAY
