# driftd: compile
"""Turns the rows of a table that has one value a row into readings."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Final, final

from drivers.formats.fields import LONE_VALUE
from drivers.formats.limits import MAX_FIELDS
from drivers.reading import Reading
from drivers.recordings.errors import RowError, checked_name
from drivers.recordings.numbers import MISSING
from drivers.recordings.plan import Plan, is_channel
from drivers.recordings.row_counts import RowCounts
from drivers.recordings.rows import Row
from drivers.recordings.table import Column, device_of

_NO_STATE: Final = MISSING | {"", "unavailable", "unknown"}
_MOST_GATHERED: Final = 16_384  # values
_MOST_SERIES: Final = 4096


@final
class _Series:
    def __init__(self, device: str, column: Column, left_out: str) -> None:
        self.device = device
        self.column = column
        self.left_out = left_out  # what its rows are, if they are not wanted


@final
class LongTable:
    """`chosen` names the channels to keep or, where each device has one value, the devices."""

    def __init__(self, plan: Plan, names: list[str], mark: str, chosen: list[str] | None) -> None:
        self._tags: list[int] = plan.tags
        self._channel: int = plan.channel
        self._value: int = plan.values[0]
        self._unit: int = plan.unit
        self._mark = mark
        self._chosen = {name.lower() for name in chosen or ()}
        self._series: dict[tuple[str, str], _Series] = {}

    def readings(self, rows: Iterator[Row], timed: bool, counts: RowCounts) -> Iterator[Reading]:
        """A device's values of the same time make one reading."""
        gathered: dict[str, Reading] = {}
        now, count = 0.0, 0
        for time, line, cells in rows:
            series = self._series_of(cells, line, counts)
            if series is None:
                continue
            reading = gathered.get(series.device)
            if time != now or count == _MOST_GATHERED or _has_no_room(reading, series.column.name):
                for each in gathered.values():
                    yield each
                gathered.clear()
                reading, now, count = None, time, 0
            if reading is None:
                reading = gathered[series.device] = Reading(series.device, {}, time if timed else None)
            unit = "" if self._unit < 0 else cells[self._unit].strip()[:16]
            series.column.add(cells[self._value].strip(), unit, self._mark, reading)
            count += 1
            counts.rows += 1
        for each in gathered.values():
            yield each

    def _series_of(self, cells: list[str], line: int, counts: RowCounts) -> _Series | None:
        """None for a row that is counted in the counts instead."""
        device = device_of(cells, self._tags)
        channel = LONE_VALUE if self._channel < 0 else cells[self._channel].strip()
        series = self._series.get((device, channel))
        if series is None:
            try:
                column = Column(self._value, checked_name(channel))
                series = _Series(checked_name(device), column, self._left_out(device, channel))
            except RowError as error:
                counts.skip(line, str(error))
                return None
            if len(self._series) == _MOST_SERIES:
                self._series.clear()
            self._series[device, channel] = series
        if series.left_out:
            counts.leave_out(series.left_out)
        elif cells[self._value].strip().lower() in _NO_STATE:
            counts.leave_out("unavailable or unknown states")
        else:
            return series
        return None

    def _left_out(self, device: str, channel: str) -> str:
        if not self._chosen:
            return "" if is_channel(channel) else "ids, addresses and clocks"
        is_chosen = (device if self._channel < 0 else channel).lower() in self._chosen
        return "" if is_chosen else "rows that --columns does not name"


def _has_no_room(reading: Reading | None, channel: str) -> bool:
    return reading is not None and (channel in reading.values or len(reading.values) == MAX_FIELDS)
