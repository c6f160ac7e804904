# driftd: compile
"""Finds, in one series of times, the few whose dates were mistyped, and says what they should be.

A mistyped date jumps away from the rows before it, and the rows after it come back. After a real gap, or a
clock that was reset, they do not.
"""

from __future__ import annotations

import math
from typing import Final, final

from drivers.recordings.day import DAY

LONGEST_RUN: Final = 8  # of mistyped rows
LOOK_AHEAD: Final = 3 * LONGEST_RUN  # so that the rows after a run outnumber it
_JUMP: Final = DAY / 2  # a wrong date is a day out at least, less the spacing of the rows
_HOUR: Final = 3600.0
_ORDERLY_ROWS: Final = 14  # so many are not in order by chance


@final
class Series:
    """`unordered` says that a row may be out of place with its date right, as in a file that gets sorted.

    Such a row is mended only if its time of day fits exactly where it stands. A file that runs newest
    first is given with its times negated, and with `backwards`.
    """

    def __init__(self, unordered: bool, backwards: bool) -> None:
        self._unordered = unordered
        self._backwards = backwards
        self._last = math.nan
        self._step = 0.0  # the usual spacing, or 0 while that is unknown
        self._orderly = 0  # rows in order, up to the last
        self._repeats = False  # whether rows have shared a time

    def follows(self, time: float) -> bool:
        """Whether a time is near enough to the last to need no look ahead."""
        return -_JUMP < time - self._last < _JUMP

    def accept(self, time: float) -> None:
        spacing = time - self._last
        if spacing > 0.0:
            self._step = spacing if self._step == 0.0 else min(spacing, 2.0 * self._step)  # a gap is no step
        elif spacing == 0.0:
            self._repeats = True
        self._orderly = self._orderly + 1 if spacing >= 0.0 else 0
        self._last = time

    def mended(self, times: list[float]) -> float:
        """What the first time should be, or NaN to leave it. Only the end of a series gives few times."""
        if math.isnan(self._last):
            return self._mend_first(times)
        return self._mend_ahead(times) if times[0] > self._last else self._mend_behind(times)

    def _mend_ahead(self, times: list[float]) -> float:
        last, step = self._last, self._step
        back = [at for at in range(len(times)) if last - _JUMP < times[at] < times[0] - _JUMP]
        if not back:
            # The end of a file that runs backwards is the start of the recording.
            is_oldest = self._backwards and len(times) <= LONGEST_RUN < self._orderly
            return _on_the_beat(times[0], last + step, step) if is_oldest else math.nan
        run = back[0]
        # Or this is a real gap, and it is those rows that were mistyped into it. Two signs of three decide.
        resumes = times[run] - last <= 2.0 * (run + 1) * step
        signs = int(resumes) + int(len(back) > run) + int(2 * len(back) > len(times) - run)
        return self._place(times, run) if run <= LONGEST_RUN and signs >= 2 else math.nan

    def _mend_behind(self, times: list[float]) -> float:
        last, step = self._last, self._step
        for run in range(1, min(len(times), LONGEST_RUN + 1)):
            if times[run] > last - _JUMP:
                # Sparse rows that overlap the earlier ones catch up too, but without a jump.
                jumps = times[run] - times[run - 1] > max(_JUMP, 1.5 * step)
                return self._place(times, run) if jumps else math.nan
        if len(times) > LONGEST_RUN:
            return math.nan
        if self._unordered:  # a row that was forgotten is often added at the end
            return _on_the_beat(times[0], last + step, step) if self._orderly >= _ORDERLY_ROWS else math.nan
        time = _shifted(times[0], last + step, step)
        return time if self._fits(time, last, last + min(3.0 * step, step + _JUMP)) else math.nan

    def _mend_first(self, times: list[float]) -> float:
        first = times[0]
        for run in range(1, min(len(times) // 2, LONGEST_RUN + 1)):
            later, is_ahead = times[run:], times[run] < first
            if abs(later[0] - first) < _JUMP:
                continue
            agree = [time for time in later if (first - time if is_ahead else time - first) >= _JUMP]
            if 2 * len(agree) <= len(later) or (self._unordered and _in_order(later) < _ORDERLY_ROWS):
                continue
            step = _usual_step(later)
            expected = later[0] - run * step
            # Rows that are behind may be real ones before a gap, unless their time of day gives them away.
            time = _on_the_beat(first, expected, step) if is_ahead or not self._backwards else math.nan
            if math.isnan(time) and is_ahead and not self._unordered:
                time = expected
            if not math.isnan(time):
                self._step = step
                return time
        return math.nan

    def _place(self, times: list[float], run: int) -> float:
        """A time for the first of a run, between the rows on either side of it."""
        last, step, later = self._last, self._step, times[run:]
        # Where a real gap lies beside the run, it belongs to one side or the other.
        early, late = last + step, later[0] - run * step
        time, other = _shifted(times[0], early, step), _shifted(times[0], late, step)
        if abs(other - late) < abs(time - early):
            time = other
        if not self._unordered:
            if self._fits(time, last, later[0]):
                return time
            return last + min(step, max(later[0] - last, 0.0) / (run + 1))
        if self._orderly + _in_order(later) >= _ORDERLY_ROWS and self._fits(time, last, later[0]):
            return time
        # Rows that are shuffled only among their neighbours still show which day it is.
        low, high = min(last, min(later)), max(last, max(later))
        is_one_day = len(later) >= _ORDERLY_ROWS and high - low < _JUMP
        near = is_one_day and _in_order(later) < len(later) and 2.0 * low - high <= time <= high
        return time if near else math.nan

    def _fits(self, time: float, low: float, high: float) -> bool:
        return low < time < high or (self._repeats and low <= time <= high)


def _shifted(time: float, target: float, step: float) -> float:
    """The same time of day, on the day that brings it nearest to the target."""
    time += DAY * round((target - time) / DAY)
    hours = round((target - time) / _HOUR)
    return time + hours * _HOUR if abs(hours) == 1 and step <= _HOUR else time  # across summer time


def _on_the_beat(time: float, expected: float, step: float) -> float:
    """The time, if another date alone puts it where a row was due. Sparse rows would do so by chance."""
    time = _shifted(time, expected, step)
    return time if step <= _HOUR and abs(time - expected) <= step / 4.0 else math.nan


def _in_order(times: list[float]) -> int:
    """How many of the first times are in order."""
    count = 1
    while count < len(times) and times[count] >= times[count - 1]:
        count += 1
    return count


def _usual_step(times: list[float]) -> float:
    steps = sorted([times[at] - times[at - 1] for at in range(1, len(times)) if times[at] > times[at - 1]])
    return steps[len(steps) // 2] if steps else 0.0
