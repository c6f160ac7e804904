# driftd: compile
"""Turns the rows of a table that has one value a row into readings."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Final, final

from drivers.formats.fields import LONE_VALUE
from drivers.formats.limits import MAX_FIELDS
from drivers.reading import Reading
from drivers.recordings.errors import RowError, checked_name
from drivers.recordings.hints import Hints
from drivers.recordings.numbers import NO_STATE, number_in
from drivers.recordings.recognition.names import is_channel
from drivers.recordings.recognition.plan import Plan
from drivers.recordings.row_counts import RowCounts
from drivers.recordings.rows import Row
from drivers.recordings.table import Column, device_of

_MOST_GATHERED: Final = 16_384  # values
_MOST_SERIES: Final = 4096


@final
class LongTable:
    """`hints.columns` names the channels to keep or, where each device has one value, the devices."""

    def __init__(self, plan: Plan, names: list[str], mark: str, hints: Hints) -> None:
        self._tags: list[int] = plan.tags
        self._channel: int = plan.channel
        self._value: int = plan.values[0]
        self._attributes = [(index, names[index]) for index in plan.values[1:]]
        self._unit: int = plan.unit
        self._mark = mark
        self._chosen = {name.lower() for name in hints.columns or ()}
        self._series: dict[tuple[str, str], Column | str] = {}  # or what its rows are, if they are left out

    def readings(self, rows: Iterator[Row], timed: bool, counts: RowCounts) -> Iterator[Reading]:
        """A device's values of the same time make one reading."""
        gathered: dict[str, Reading] = {}
        now, count = 0.0, 0
        for time, line, cells in rows:
            device, cell = device_of(cells, self._tags), cells[self._value].strip()
            channel = LONE_VALUE if self._channel < 0 else cells[self._channel].strip()
            try:
                series = self._series.get((device, channel)) or self._new_series(device, channel)
            except RowError as error:
                counts.skip(line, str(error))
                continue
            if isinstance(series, str) or cell.lower() in NO_STATE:
                counts.leave_out(series if isinstance(series, str) else "unavailable or unknown states")
                continue
            reading = gathered.get(device)
            if (timed and time != now) or count == _MOST_GATHERED or _has_no_room(reading, channel):
                for each in gathered.values():
                    yield each
                gathered.clear()
                reading, now, count = None, time, 0
            if reading is None:
                reading = gathered[device] = Reading(device, {}, time if timed else None)
            series.add(cell, "" if self._unit < 0 else cells[self._unit].strip()[:16], self._mark, reading)
            if self._attributes:
                self._add_attributes(cells, reading)
            count += 1
            counts.rows += 1
        for each in gathered.values():
            yield each

    def _add_attributes(self, cells: list[str], reading: Reading) -> None:
        for index, name in self._attributes:
            value = number_in(cells[index].strip(), self._mark) if cells[index][-1:].isdigit() else None
            if value is not None:
                reading.values[name] = value

    def _new_series(self, device: str, channel: str) -> Column | str:
        checked_name(device)
        series: Column | str = Column(self._value, checked_name(channel))
        if self._chosen and (device if self._channel < 0 else channel).lower() not in self._chosen:
            series = "rows that --columns does not name"
        elif not self._chosen and not is_channel(channel):
            series = "ids, addresses and clocks"
        if len(self._series) == _MOST_SERIES:
            self._series.clear()
        self._series[device, channel] = series
        return series


def _has_no_room(reading: Reading | None, channel: str) -> bool:
    return reading is not None and (channel in reading.values or len(reading.values) == MAX_FIELDS)
