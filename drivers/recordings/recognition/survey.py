"""Draws a sample from the whole of a table, since an export may give one series after another."""

from collections import deque
from collections.abc import Iterator, Sequence

from drivers.recordings.rows import Row

_RUN = 200  # rows surveyed from where a column shows a new value
_NEW_VALUES = 4  # of each column
_SURVEY_BYTES = 4 * 1024 * 1024


def survey(rows: Iterator[Row], candidates: Sequence[int]) -> Iterator[Row]:
    """The first rows, and those around each place where a column that may be a tag shows a new value."""
    watched = {index: set[str]() for index in candidates}
    width, wanted, room = 0, 5 * _RUN, _SURVEY_BYTES
    waiting = deque[Row](maxlen=_RUN // 10)
    for row in rows:
        cells = row[2]
        if len(cells) > width:  # a later table brings more columns
            watched |= {index: set() for index in range(width or len(cells), len(cells))}
            width = len(cells)
        for index, seen in watched.items():
            if cells[index] not in seen and len(seen) < _NEW_VALUES:
                seen.add(cells[index])
                wanted = max(wanted, _RUN)
        waiting.append(row)
        while wanted and waiting and room > 0:
            wanted, room = wanted - 1, room - sum(len(cell) + 64 for cell in waiting[0][2])
            yield waiting.popleft()
