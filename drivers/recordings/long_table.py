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
from drivers.recordings.row_counts import RowCounts
from drivers.recordings.rows import Row
from drivers.recordings.table import DEVICE, Column

_NO_STATE: Final = MISSING | {"", "unavailable", "unknown"}
_MOST_GATHERED: Final = 16_384  # values
_MOST_SERIES: Final = 4096


@final
class _Series:
    def __init__(self, device: str, column: Column, wanted: bool) -> None:
        self.device = device
        self.column = column
        self.wanted = wanted


@final
class LongTable:
    """`device`, `channel` and `value` are columns, or -1. With no channel, each device has one value.

    `wanted` has the channels to keep in lower case, or else the devices. If it is empty, all are kept.
    """

    def __init__(self, device: int, channel: int, value: int, mark: str, wanted: set[str]) -> None:
        self._device = device
        self._channel = channel
        self._value = value
        self._mark = mark
        self._wanted = wanted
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
            series.column.add(cells[self._value].strip(), self._mark, reading)
            count += 1
            counts.rows += 1
        for each in gathered.values():
            yield each

    def _series_of(self, cells: list[str], line: int, counts: RowCounts) -> _Series | None:
        """None for a row that is counted in the counts instead."""
        device = DEVICE if self._device < 0 else cells[self._device].strip()
        channel = LONE_VALUE if self._channel < 0 else cells[self._channel].strip()
        series = self._series.get((device, channel))
        if series is None:
            wanted = not self._wanted or (device if self._channel < 0 else channel).lower() in self._wanted
            try:
                series = _Series(checked_name(device), Column(self._value, checked_name(channel)), wanted)
            except RowError as error:
                counts.skip(line, str(error))
                return None
            if len(self._series) == _MOST_SERIES:
                self._series.clear()
            self._series[device, channel] = series
        if not series.wanted:
            counts.leave_out("rows that --columns does not name")
        elif cells[self._value].strip().lower() in _NO_STATE:
            counts.leave_out("unavailable or unknown states")
        else:
            return series
        return None


def _has_no_room(reading: Reading | None, channel: str) -> bool:
    return reading is not None and (channel in reading.values or len(reading.values) == MAX_FIELDS)
