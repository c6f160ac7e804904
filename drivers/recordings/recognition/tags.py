"""Which columns tell one series from another. Headings suggest it, and overlapping times prove it."""

import math
from collections import Counter
from itertools import pairwise

from drivers.formats.ecosystems.names import is_named
from drivers.recordings.numbers import number_in
from drivers.recordings.recognition.names import COUNTS_TIME, IDS, NAMING, describes, is_channel
from drivers.recordings.recognition.sample import Kind, Sample, mostly

_MOST_CANDIDATES = 32
_FEW_SERIES = 12


def candidates(sample: Sample, among: list[int], beside_value: bool) -> list[int]:
    """The columns that may be tags, with text first. Beside one called `value`, nearly any may be."""
    texts = [i for i in among if sample.kinds[i] in (Kind.TEXT, Kind.NOTHING)]
    numbers = [i for i in among if sample.kinds[i] is Kind.NUMBER]
    numbers = [i for i in numbers if _is_named_as_ids(sample, i) or _runs_as_ids(sample, i, beside_value)]
    return [i for i in texts + numbers if beside_value or sample.is_filled(i)][:_MOST_CANDIDATES]


def is_unsettled(sample: Sample, candidates: list[int]) -> bool:
    return not all(map(sample.varies, candidates)) or _overlaps(sample, []) > 0


def find_tags(
    sample: Sample, device: list[int], channel: list[int], among: list[int], beside_value: bool
) -> list[int]:
    """`device`, the candidates that look like tags, and whichever more are needed to part the series."""
    tags = device + channel
    texts = [i for i in among if sample.kinds[i] is not Kind.NUMBER and not describes(sample.plain[i])]
    for index in among:
        name, is_text = sample.plain[index], index in texts
        if is_named(NAMING if is_text or channel else IDS, name):  # a `sensor` or `room` may be a measurement
            looks_it = True
        elif beside_value:
            looks_it = is_text and not _is_remark(sample, index, list({*tags, *texts} - {index}))
        else:
            looks_it = not describes(name) and _takes_turns(sample, index, tags)
        # A database's tags all count, so that a device's name is the same in every export.
        if looks_it and ((channel and is_text and not device) or _divides(sample, index, tags)):
            tags.append(index)
    return sorted(set(_parted(sample, tags, among)) - set(channel))


def _is_named_as_ids(sample: Sample, index: int) -> bool:
    name = sample.names[index]
    return not is_channel(name) or (
        is_named(NAMING, name) and all(map(float.is_integer, sample.numbers(index)))
    )


def _runs_as_ids(sample: Sample, index: int, beside_value: bool) -> bool:
    """Unlike a measurement, it has about a value for each row of one time, or a few in blocks or in turn."""
    cells = {row[index] for row in sample.rows}
    count, rows = len(cells), len(sample.rows)
    if beside_value:
        return 2 * count <= rows
    if 5 * count > rows or math.isnan(sample.times[0]) or COUNTS_TIME.fullmatch(sample.plain[index]):
        return False
    if count > 1 and count <= 1.5 * rows / len(set(sample.times)):
        return True
    return count <= _FEW_SERIES and all(map(str.isdigit, cells)) and _is_orderly(sample, index)


def _is_orderly(sample: Sample, index: int) -> bool:
    steps = [b - a for a, b in _pairs(sample, [index])]
    return set(steps) == {1} or steps.count(len(sample.rows) - len(steps)) > 0.8 * len(steps)


def _is_remark(sample: Sample, index: int, others: list[int]) -> bool:
    """It is new in every row, or it changes now and then while the rows keep their beat, as a flag does."""
    pairs = _pairs(sample, others)
    steps = sorted(sample.times[b] - sample.times[a] for a, b in pairs)
    changes = [
        sample.times[b] - sample.times[a] for a, b in pairs if sample.rows[a][index] != sample.rows[b][index]
    ]
    if not 0 < len(changes) < len(steps) / 2:
        return len(_series(sample, [index])) == len(sample.rows) > 1
    beat = steps[len(steps) // 2]
    return mostly(lambda step: abs(step - beat) < abs(beat) / 4, changes)


def _takes_turns(sample: Sample, index: int, tags: list[int]) -> bool:
    """Series that never share a time still show: most measurements jump far less once they are apart."""
    is_number = sample.kinds[index] is Kind.NUMBER
    if is_number and not _is_named_as_ids(sample, index) and not _is_orderly(sample, index):
        return False  # a relay's state parts the readings of its current just as well
    numbers = [i for i, kind in enumerate(sample.kinds) if kind is Kind.NUMBER and i != index]
    measured = [i for i in numbers[:_MOST_CANDIDATES] if sample.varies(i) and not _is_named_as_ids(sample, i)]
    mixed, apart = _pairs(sample, tags), _pairs(sample, [*tags, index])
    turns = sum(sample.rows[a][index] != sample.rows[b][index] for a, b in mixed)
    is_plausible = turns > 0.4 * len(mixed) and len(apart) > 0.75 * len(mixed)  # few series, well mixed
    return is_plausible and mostly(
        lambda i: 3 * _jumps(sample, i, apart) < _jumps(sample, i, mixed), measured
    )


def _jumps(sample: Sample, index: int, pairs: list[tuple[int, int]]) -> float:
    values = [number_in(row[index], "") or 0.0 for row in sample.rows]
    return sum(abs(values[b] - values[a]) for a, b in pairs)


def _parted(sample: Sample, tags: list[int], among: list[int]) -> list[int]:
    """Adds the candidates that part overlapping series best, if they leave a tenth of the overlap at most."""
    before = left = _overlaps(sample, tags)
    if 20 * before < len(sample.rows):  # a few slips, or a clock that was put back
        return tags
    more = tags[:]
    while 10 * left > before:
        trials = [(_overlaps(sample, [*more, i]), len(_series(sample, [i])), i) for i in among]
        if not trials or min(trials)[0] == left:
            return tags
        left, _, index = min(trials)
        more.append(index)
    # Any lively column parts the rows of a coarse clock, but into far more series than share a time.
    sharing = Counter(sample.times)
    most = (
        2 * max(sharing.values()) if 2 * (len(sample.rows) - len(sharing)) > before else len(sample.rows) / 4
    )
    return more if len(_series(sample, more)) <= most else tags


def _divides(sample: Sample, index: int, tags: list[int]) -> bool:
    return len(_series(sample, tags)) < len(_series(sample, [*tags, index])) < len(sample.rows)


def _overlaps(sample: Sample, tags: list[int]) -> int:
    """How many rows fall within the span that their series has already covered."""
    count = 0
    for first, *rest in _series(sample, tags):
        low = high = sample.times[first]
        for time in map(sample.times.__getitem__, rest):
            count += low <= time <= high
            low, high = min(low, time), max(high, time)
    return count


def _pairs(sample: Sample, tags: list[int]) -> list[tuple[int, int]]:
    return [pair for series in _series(sample, tags) for pair in pairwise(series)]


def _series(sample: Sample, tags: list[int]) -> list[list[int]]:
    """The places of the rows that have the same tags."""
    found: dict[tuple[str, ...], list[int]] = {}
    for place, row in enumerate(sample.rows):
        found.setdefault(tuple([row[index] for index in tags]), []).append(place)
    return list(found.values())
