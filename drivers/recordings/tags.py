"""Which columns of a table tell one series from another."""

import re
from collections import deque
from collections.abc import Iterator, Sequence
from itertools import pairwise

from drivers.formats.ecosystems import any_of, is_named
from drivers.recordings.rows import Row
from drivers.recordings.sample import Kind, Sample, mostly

_NAMING = any_of(r"""
    (.*_)?(device|sensor|probe|node|logger|meter|site|station|location|room|host|serial)s?(_?(id|no|number|name|code))?
    name  measurement  metric  variable  parameter  series  tags  topic  instance  mac(_?address)?
""")
_DESCRIBING = any_of(r"""
    (.*_)?(units?|quality|qualifiers?|q[ac]|qaqc|flags?|approval|grade|valid(ity)?|comments?|notes?|remarks?)(_.*)?
    (.*_)?(state|mode|cd)  lat(itude)?  lon(gitude)?  elevation
""")
_OUTCOMES = any_of(r"(.*_)?(result|status|error|outcome)(_?(code|type))?")
_LEAST_OVERLAP = 0.05  # of the rows; fewer are slips, or a clock that was put back
_RUN = 200  # rows surveyed from where a column shows a new value
_NEW_VALUES = 4  # of each column
_SURVEY_BYTES = 4 * 1024 * 1024


def reports_outcome(name: str) -> bool:
    return is_named(_OUTCOMES, name)


def describes(name: str) -> bool:
    """Whether a heading says something about a value, and not whose it is."""
    return reports_outcome(name) or is_named(_DESCRIBING, name)


def values_in(cell: str) -> str:
    """InfluxDB 1 puts all the tags in one cell, as `host=pi,room=hall`. Any other cell is left as it is."""
    pairs = [re.fullmatch(r"([\w.-]+)=(.*)", pair) for pair in re.split(r"(?<!\\),", cell)]
    values = [pair[2] for pair in pairs if pair and pair[2] and not reports_outcome(pair[1])]
    return re.sub(r"\\(.)", r"\1", "/".join(values)) if all(pairs) else cell


def may_be_tag(sample: Sample, index: int, beside_value: bool) -> bool:
    """Beside a column called `value` anything may be. Elsewhere, numbers are measurements."""
    kind, cells = sample.kinds[index], sample.column(index)
    if kind is Kind.NUMBER and not is_named(_NAMING, sample.plain[index]):
        return beside_value and 2 * len(set(cells)) <= len(cells)
    if beside_value:
        return kind not in (Kind.DATE, Kind.CLOCK)
    return kind in (Kind.TEXT, Kind.NUMBER) and len(set(cells)) < len(cells) > len(sample.rows) / 2


def survey(rows: Iterator[Row], candidates: Sequence[int]) -> Iterator[Row]:
    """The first rows, and those around each place where a candidate changes: series may come in turn."""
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


def find_tags(
    sample: Sample, device: list[int], channel: list[int], candidates: list[int], is_long: bool
) -> list[int]:
    """Those that look like tags, and then whichever are needed to keep series from overlapping in time."""
    known = device + channel
    tags = known[:]
    for index in sorted(candidates, key=lambda index: sample.kinds[index] is Kind.NUMBER):
        name, is_text = sample.plain[index], sample.kinds[index] is not Kind.NUMBER
        others = [i for i in known + candidates if i != index and (i in tags or sample.kinds[i] is Kind.TEXT)]
        may_name = is_long and is_text and not describes(name) and not _is_remark(sample, index, others)
        # A database's tags all count, so that a device's name is the same in every export.
        counts = (channel and is_text and not device) or _divides(sample, index, tags)
        if counts and (may_name or is_named(_NAMING, name)):
            tags.append(index)
    return _parted(sample, tags, candidates)[len(known) :]


def _parted(sample: Sample, tags: list[int], candidates: list[int]) -> list[int]:
    """Adds the candidates that part overlapping series best, but only if they do part them."""
    more = tags[:]
    before = left = _overlaps(sample, tags)
    while left > max(before / 10, _LEAST_OVERLAP * len(sample.rows) * (more == tags)):
        trials = [
            (_overlaps(sample, [*more, i]), len(_series(sample, [i])), i) for i in candidates if i not in more
        ]
        if not trials or min(trials)[0] == left:
            return tags
        left, _, index = min(trials)
        more.append(index)
    return more


def _series(sample: Sample, tags: list[int]) -> list[list[tuple[float, list[str]]]]:
    found: dict[tuple[str, ...], list[tuple[float, list[str]]]] = {}
    for time, row in zip(sample.times, sample.rows, strict=True):
        found.setdefault(tuple(row[index] for index in tags), []).append((time, row))
    return list(found.values())


def _divides(sample: Sample, index: int, tags: list[int]) -> bool:
    return len(_series(sample, tags)) < len(_series(sample, [*tags, index])) < len(sample.rows)


def _overlaps(sample: Sample, tags: list[int]) -> int:
    """How many rows fall within the span that their series has already covered."""
    count = 0
    for series in _series(sample, tags):
        low = high = series[0][0]
        for time, _ in series[1:]:
            count += low <= time <= high
            low, high = min(low, time), max(high, time)
    return count


def _is_remark(sample: Sample, index: int, others: list[int]) -> bool:
    """It is new in every row, or it changes now and then while the rows keep their beat, as a flag does."""
    steps = [
        (b[0] - a[0], a[1][index] != b[1][index])
        for each in _series(sample, others)
        for a, b in pairwise(each)
    ]
    changes = [step for step, changed in steps if changed]
    if not 0 < len(changes) < len(steps) / 2:
        return len(_series(sample, [index])) == len(sample.rows) > 1
    beat = sorted(steps)[len(steps) // 2][0]
    return mostly(lambda step: abs(step - beat) < abs(beat) / 4, changes)
