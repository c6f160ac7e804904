"""Draws one plot. The SVG stretches to any width, so its labels are HTML, which keeps their size."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from html import escape
from itertools import pairwise
from statistics import median

from agent.base.terminal import local_time
from agent.incidents.events import timestamp
from agent.report.content import Entry, Plot, Range
from models.units import DAY, HOUR, number

WIDTH, HEIGHT = 1000, 200
MARGIN = 12  # above and below the values, for the marks
GAP = 5.0  # times the usual spacing: readings further apart are not joined
_LAST_LOCAL = 253_402_300_799.0 - 2 * DAY  # nearer to the years 1 and 9999, a time zone can overflow
_FIRST_LOCAL = -62_135_596_800.0 + 2 * DAY


def when(time: float, with_seconds: bool = False) -> str:
    written = local_time(timestamp(min(max(time, _FIRST_LOCAL), _LAST_LOCAL)))
    return written if with_seconds else written[:-3]


def figure(plot: Plot, entries: Iterable[Entry], name: str) -> str:
    ranges = plot.values + plot.expected
    low = min((each.low for each in ranges), default=0.0)
    high = max((each.high for each in ranges), default=0.0)
    canvas = _Canvas(plot, low, high)
    shapes = [
        f'<path class="expected" d="{canvas.outline(plot.expected)}"/>',
        *(canvas.mark(entry) for entry in entries),
        f'<path class="values" d="{canvas.outline(plot.values)}"/>',
        '<path class="invalid" d="{}"/>'.format("".join(f"M{canvas.x(t)} {HEIGHT}v-9" for t in plot.invalid)),
    ]
    levels = _levels(low, high) if ranges else ["none"]
    times = [when(time, plot.end - plot.start < HOUR) for time in _ends_and_middle(plot.start, plot.end)]
    return (
        "<figure>"
        + (f"<figcaption>{plot.caption}</figcaption>" if plot.caption else "")
        + f'<div class="y">{_spans(levels)}</div>'
        f'<svg viewBox="0 0 {WIDTH} {HEIGHT}" preserveAspectRatio="none" role="img" '
        f'aria-label="Plot of {escape(name)}">{"".join(shapes)}</svg>'
        f'<div class="x">{_spans(times)}</div></figure>'
    )


def _ends_and_middle(first: float, last: float) -> tuple[float, ...]:
    return (first,) if first == last else (first, (first + last) / 2.0, last)


def _levels(low: float, high: float) -> list[str]:
    levels = _ends_and_middle(high, low)
    short = [number(level) for level in levels]
    return short if len(set(short)) == len(short) else [f"{level:.11g}" for level in levels]


def _spans(labels: Iterable[str]) -> str:
    return "".join(f"<span>{label}</span>" for label in labels)


class _Canvas:
    def __init__(self, plot: Plot, low: float, high: float) -> None:
        self._start, self._end, self._low, self._high = plot.start, plot.end, low, high

    def x(self, time: float) -> int:
        return round(WIDTH * _share(time, self._start, self._end))

    def y(self, value: float) -> int:
        return round(HEIGHT - MARGIN - (HEIGHT - 2 * MARGIN) * _share(value, self._low, self._high))

    def outline(self, ranges: list[Range]) -> str:
        """Along the highs and back along the lows, so that no extreme is lost."""
        shapes = []
        for run in _unbroken(ranges):
            points = [f"{self.x(each.time)} {self.y(each.high)}" for each in run]
            points += [f"{self.x(each.time)} {self.y(each.low)}" for each in reversed(run)]
            shapes.append(f"M{' '.join(points)}Z")
        return "".join(shapes)

    def mark(self, entry: Entry) -> str:
        if entry.end is not None and entry.end < self._start:
            return ""
        left, right = self.x(entry.since), WIDTH if entry.end is None else self.x(entry.end)
        return (
            f'<path class="{"alert" if entry.alert else "notice"}" d="M{left} 0H{right}V{HEIGHT}H{left}Z">'
            f"<title>{escape(entry.kind)}, {when(entry.raised)}</title></path>"
        )


def _share(x: float, low: float, high: float) -> float:
    return min(max((x - low) / (high - low), 0.0), 1.0) if high > low else 0.5


def _unbroken(ranges: list[Range]) -> Iterator[list[Range]]:
    gaps = [after.time - before.time for before, after in pairwise(ranges)]
    longest, first = GAP * median(gaps or [0.0]), 0
    for place, gap in enumerate(gaps, 1):
        if gap > longest:
            yield ranges[first:place]
            first = place
    if ranges:
        yield ranges[first:]
