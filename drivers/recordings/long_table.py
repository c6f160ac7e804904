# driftd: compile
"""Turns the rows of a table that has one value a row into readings."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Final, final

from drivers.formats.fields import LONE_VALUE
from drivers.formats.limits import MAX_FIELDS
from drivers.reading import Reading
from drivers.recordings.errors import RowError
from drivers.recordings.numbers import MISSING, number_in
from drivers.recordings.rows import Row
from drivers.recordings.table import DEVICE, Names
from drivers.recordings.tally import Tally

_NO_STATE: Final = MISSING | {"", "unavailable", "unknown"}
_MOST_GATHERED: Final = 16_384  # values


@final
class LongTable:
    """`device`, `channel` and `value` are columns; with no channel, each device has one value.

    `wanted` has the channels to keep in lower case, or else the devices. If it is empty, all are kept.
    """

    def __init__(self, device: int, channel: int, value: int, mark: str, wanted: set[str]) -> None:
        self._devices = Names(device, DEVICE)
        self._channels = Names(channel, LONE_VALUE)
        self._gathers = channel >= 0
        self._value = value
        self._mark = mark
        self._wanted = wanted

    def readings(self, rows: Iterator[Row], timed: bool, tally: Tally) -> Iterator[Reading]:
        """A device's values of the same time make one reading."""
        gathered: dict[str, Reading] = {}
        now, count = 0.0, 0
        for time, line, cells in rows:
            try:
                device, channel = self._devices.of(cells), self._channels.of(cells)
            except RowError as error:
                tally.skip(abs(line), str(error))
                continue
            if self._wanted and (channel if self._gathers else device).lower() not in self._wanted:
                tally.leave_out("rows that --columns does not name")
                continue
            cell = cells[self._value].strip()
            value = number_in(cell, self._mark)
            if (value is None or math.isnan(value)) and cell.lower() in _NO_STATE:
                tally.leave_out("unavailable or unknown states")
                continue
            tally.rows += 1
            reading = gathered.get(device)
            again = reading is not None and (channel in reading.values or len(reading.values) == MAX_FIELDS)
            if time != now or again or count == _MOST_GATHERED:
                for each in gathered.values():
                    yield each
                gathered.clear()
                reading, now, count = None, time, 0
            if reading is None:
                reading = gathered[device] = Reading(device, {}, time if timed else None)
            count += 1
            if value is not None:
                reading.values[channel] = value
            else:
                reading.add_text(channel, cell)
        for each in gathered.values():
            yield each
