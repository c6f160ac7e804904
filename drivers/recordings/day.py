# driftd: compile
"""A short cut for the many stamps of one day, however they are spelled."""

from __future__ import annotations

import math
from datetime import datetime, timedelta
from typing import Final, final

from drivers.recordings.dates import STAMP

DAY: Final = 86400.0


def _two_digits(text: str, at: int) -> int:
    """99 if they are not digits."""
    tens, units = ord(text[at]) - ord("0"), ord(text[at + 1]) - ord("0")
    return 10 * tens + units if 0 <= tens <= 9 and 0 <= units <= 9 else 99


@final
class Day:
    """Reads the stamps that differ from a known one only in their time of day."""

    def __init__(self, before: str, separator: str, after: str, twelve_hours: bool) -> None:
        self.start = 0.0
        self._before = before
        self._separator = ord(separator)
        self._after = after
        self._twelve_hours = twelve_hours

    def time_of(self, cell: str) -> float:
        """NaN for any other stamp."""
        at, end = len(self._before), len(cell) - len(self._after)
        if end - at < 4 or not cell.startswith(self._before) or not cell.endswith(self._after):
            return math.nan
        if ord(cell[at + 1]) == self._separator:
            return self.time_of(f"{self._before}0{cell[at:]}") if cell[at].isdigit() else math.nan
        if end - at < 5 or ord(cell[at + 2]) != self._separator:
            return math.nan
        hour, minute, second, part = _two_digits(cell, at), _two_digits(cell, at + 3), 0, 0.0
        if end - at > 5:
            second = (
                _two_digits(cell, at + 6) if end - at >= 8 and ord(cell[at + 5]) == self._separator else 99
            )
        if end - at > 8:
            digits = cell[at + 9 : end]
            if cell[at + 8] not in ".," or not digits.isdecimal():
                return math.nan
            part = float("." + digits[:6])
        if hour > (12 if self._twelve_hours else 23) or minute > 59 or second > 59:
            return math.nan
        if self._twelve_hours:
            hour %= 12
        return self.start + (3600 * hour + 60 * minute + second) + part


def day_of(cell: str, moment: datetime) -> Day | None:
    """None if the stamp has no minutes, or if summer time starts or ends about then."""
    match = STAMP.fullmatch(cell) if len(cell) > 12 else None
    if match is None or match["minute"] is None:
        return None
    day = timedelta(days=1)
    if abs((moment + day).timestamp() - (moment - day).timestamp() - 2 * DAY) > 1.0:
        return None
    end = max(match.end("minute"), match.end("second"), match.end("part"))
    found = Day(cell[: match.start("hour")], cell[match.end("hour")], cell[end:], bool(match["half"]))
    since_start = found.time_of(cell)
    if math.isnan(since_start):
        return None
    found.start = float(round(moment.timestamp() - since_start))
    return found
