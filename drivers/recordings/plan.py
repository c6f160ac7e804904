"""What each column of a table is for. The rules for names are those of the live decoders."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from drivers.formats import roles
from drivers.formats.ecosystems import PLAIN, any_of
from drivers.formats.options import DecodeOptions
from drivers.recordings import tags
from drivers.recordings.errors import RecordingError
from drivers.recordings.hints import Hints
from drivers.recordings.sample import Kind, Sample

# Headings, as a `Sample` spells them plainly. The likeliest come first.
_DEVICES = ("entity_id", "device")  # and those that name a device in a message
_CHANNELS = "field channel metric variable parameter quantity name measurement series sensor tag".split()  # noqa: SIM905
_ROW_NUMBERS = any_of(
    r"\#  n[or]?\.?  num(ber)?  (rec(ord)?|row|line|sample|scan)(_?(no\.?|nbr|num(ber)?|\#))?  i(nde|d)x"
)
_COUNTERS = any_of(r".*(count|total|pulse|tips).*")


class Plan(NamedTuple):
    """Columns by index, or -1. A long table has one of `values`, and a row for each channel."""

    tags: list[int]  # together they name a row's device
    values: list[int]
    is_long: bool = False
    channel: int = -1
    unit: int = -1
    label: int = -1
    label_name: str = ""  # as the user typed it
    doubtful: Sequence[int] = ()  # rows further on may show these to be tags


def is_channel(name: str) -> bool:
    return _role(name) in (roles.CHANNEL, roles.STAMP_OR_CHANNEL)


def make_plan(sample: Sample, taken: set[int], hints: Hints) -> Plan:
    """`taken` has the columns of the time, and those with no heading."""
    given = [sample.index_of(name) for name in hints.device or ()]
    free = [i for i in range(len(sample.names)) if i not in taken and i not in given]
    free = [i for i in free if not _numbers_rows(sample, i, i + 1 in taken)]
    history = sample.called(("entity_id", "state"), free + given)  # Home Assistant's
    if hints.label:
        if given or (taken and len(history) == 2):
            raise RecordingError("--label needs a table of one device, with a column for each feature")
        label = sample.index_of(hints.label)
        return Plan(
            [],
            [i for i in _chosen(sample, hints, free) if i not in {label, *taken}],
            label=label,
            label_name=hints.label,
        )
    if len(history) == 2:
        return Plan(given or history[:1], history[1:], True)

    asked = {name.lower() for name in hints.columns or ()}
    spare = [i for i in free if sample.names[i].lower() not in asked]
    filled = [i for i in spare if 2 * len(sample.column(i)) > len(sample.rows)]
    identities = [i for i in filled if _role(sample.plain[i]) >= roles.IDENTITY]
    device = given or (sample.called(_DEVICES, filled) + identities)[:1]
    value = sample.called(["value"], spare)
    channel = sample.called(_CHANNELS, filled)[:1] if value else []
    others = [i for i in spare if i not in device + value + channel]
    candidates = [] if given else [i for i in others if tags.may_be_tag(sample, i, bool(value))]
    found = sorted(device + tags.find_tags(sample, device, channel, candidates, bool(value)))
    doubtful = candidates if value or not all(map(sample.varies, candidates)) else []

    unit = sample.called(("unit", "units"), others)[:1]
    numbers = [sample.plain[i] for i in others if i not in found and sample.kinds[i] is Kind.NUMBER]
    if (
        value
        and (channel or (unit and found))
        and all(tags.describes(n) or not is_channel(n) for n in numbers)
    ):
        return Plan(found, value, True, max(channel, default=-1), max(unit, default=-1), doubtful=doubtful)
    if channel and not given:  # it may as well name the device
        found += filter(sample.varies, channel)
        doubtful = doubtful + channel
    channels = [i for i in free if is_channel(sample.names[i]) and sample.kinds[i] is not Kind.DATE]
    channels = [i for i in _chosen(sample, hints, channels) if i not in {*found, *taken}]
    return Plan(found, channels, doubtful=doubtful)


def _role(name: str) -> int:
    return roles.role_of(name, PLAIN, DecodeOptions())


def _chosen(sample: Sample, hints: Hints, usual: list[int]) -> list[int]:
    return usual if hints.columns is None else sorted({sample.index_of(name) for name in hints.columns})


def _numbers_rows(sample: Sample, index: int, is_before_time: bool) -> bool:
    """A counter may rise by one a row too, so the heading or the place must agree."""
    name, cells = sample.plain[index], sample.column(index)
    if name == "table" and "result" in sample.plain:  # InfluxDB numbers its series
        return True
    leads = index == 0 and is_before_time and cells[:1] in (["0"], ["1"]) and not _COUNTERS.fullmatch(name)
    if not (leads or _ROW_NUMBERS.fullmatch(name)):
        return False
    numbers = [int(cell) for cell in cells if cell.isdecimal() and len(cell) < 20]
    steps = [later - earlier for earlier, later in pairwise(numbers)]
    return any(4 * steps.count(step) > 3 * len(steps) for step in (1, -1))
