"""Which columns tell one series from another. Headings suggest it, and overlapping times prove it."""

import re
from collections import Counter, deque
from collections.abc import Iterator, Sequence
from itertools import pairwise

from drivers.formats.ecosystems import any_of, is_named
from drivers.recordings.recognition.sample import Kind, Sample, mostly
from drivers.recordings.rows import Row

# The likeliest first.
CHANNEL_HEADINGS = (
    "field",
    "channel",
    "metric",
    "variable",
    "parameter",
    "name",
    "measurement",
    "sensor",
    "tag",
)
_PLACES = "device|sensor|probe|node|logger|meter|site|station|location|room|host|instance|topic|serial|mac"
_IDS = any_of(rf"({_PLACES})_?(id|no|number|name|code|address)")
_NAMING = any_of(f"{_IDS.pattern} {_PLACES} tags series {' '.join(CHANNEL_HEADINGS)}")
_DESCRIBING = any_of(r"""
    (.*_)?(units?|quality|qualifiers?|q[ac]|qaqc|flags?|approval|valid(ity)?|comments?|notes?|remarks?)(_.*)?
    (.*_)?(state|mode|grade|cd)  lat(itude)?  lon(gitude)?  elevation
""")
_OUTCOMES = any_of(r"(.*_)?(result|status|error|outcome)(_?(code|type))?")
_MOST_CANDIDATES = 32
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


def candidates(sample: Sample, among: list[int], beside_value: bool) -> list[int]:
    """The columns that may be tags, with text first. Beside one called `value`, nearly any may be."""
    texts = [i for i in among if sample.kinds[i] in (Kind.TEXT, Kind.NOTHING)]
    numbers = [i for i in among if sample.kinds[i] is Kind.NUMBER and _may_be_ids(sample, i, beside_value)]
    return [i for i in texts + numbers if beside_value or sample.is_filled(i)][:_MOST_CANDIDATES]


def is_unsettled(sample: Sample, candidates: list[int]) -> bool:
    return not all(map(sample.varies, candidates)) or _overlaps(sample, []) > 0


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
    sample: Sample, device: list[int], channel: list[int], among: list[int], beside_value: bool
) -> list[int]:
    """`device`, the candidates that look like tags, and whichever more are needed to part the series."""
    tags = device + channel
    texts = [i for i in among if sample.kinds[i] is not Kind.NUMBER and not describes(sample.plain[i])]
    for index in among:
        is_text = index in texts
        # `sensor` or `room` may be over a measurement, but `sensor_no` is not.
        looks_it = is_named(_NAMING if is_text or channel else _IDS, sample.plain[index]) or (
            beside_value and is_text and not _is_remark(sample, index, list({*tags, *texts} - {index}))
        )
        # A database's tags all count, so that a device's name is the same in every export.
        if looks_it and ((channel and is_text and not device) or _divides(sample, index, tags)):
            tags.append(index)
    return sorted(set(_parted(sample, tags, among)) - set(channel))


def _may_be_ids(sample: Sample, index: int, beside_value: bool) -> bool:
    numbers = sample.numbers(index)
    is_named_so = is_named(_NAMING, sample.plain[index]) and all(map(float.is_integer, numbers))
    return is_named_so or (beside_value and 2 * len(set(numbers)) <= len(numbers))


def _is_remark(sample: Sample, index: int, others: list[int]) -> bool:
    """It is new in every row, or it changes now and then while the rows keep their beat, as a flag does."""
    pairs = [pair for series in _series(sample, others) for pair in pairwise(series)]
    steps = sorted(sample.times[b] - sample.times[a] for a, b in pairs)
    changes = [
        sample.times[b] - sample.times[a] for a, b in pairs if sample.rows[a][index] != sample.rows[b][index]
    ]
    if not 0 < len(changes) < len(steps) / 2:
        return len(_series(sample, [index])) == len(sample.rows) > 1
    beat = steps[len(steps) // 2]
    return mostly(lambda step: abs(step - beat) < abs(beat) / 4, changes)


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


def _series(sample: Sample, tags: list[int]) -> list[list[int]]:
    """The places of the rows that have the same tags."""
    found: dict[tuple[str, ...], list[int]] = {}
    for place, row in enumerate(sample.rows):
        found.setdefault(tuple([row[index] for index in tags]), []).append(place)
    return list(found.values())
