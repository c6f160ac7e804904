"""What each column of a table is for."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from drivers.recordings.errors import RecordingError
from drivers.recordings.hints import Hints
from drivers.recordings.recognition import tags
from drivers.recordings.recognition.names import (
    CHANNEL_HEADINGS,
    COUNTERS,
    ROW_NUMBERS,
    describes,
    is_channel,
    is_identity,
)
from drivers.recordings.recognition.sample import Kind, Sample


class Plan(NamedTuple):
    """Columns by index, or -1. A long table has a row for each channel, in the first of `values`."""

    tags: list[int]  # together they name a row's device
    values: list[int]
    doubtful: Sequence[int] = ()  # rows further on may show these to be tags
    is_long: bool = False
    channel: int = -1
    unit: int = -1
    label: int = -1


def make_plan(sample: Sample, taken: set[int], hints: Hints) -> Plan:
    """`taken` has the columns of the time, and those with no heading."""
    given = [sample.index_of(name) for name in hints.device or ()]
    free = [i for i in range(len(sample.names)) if i not in taken and not _numbers_rows(sample, i, taken)]
    history = sample.called(("entity_id", "state"), free)  # Home Assistant's
    if hints.label:
        if given or (taken and len(history) == 2):
            raise RecordingError("--label needs a table of one device, with a column for each feature")
        label = sample.index_of(hints.label)
        return Plan([], _kept(sample, hints, free, {label, *taken}), label=label)
    channels = [i for i in free if is_channel(sample.names[i]) and sample.kinds[i] is not Kind.DATE]
    if len(history) == 2:
        attributes = [i for i in channels if i not in history + given and sample.kinds[i] is not Kind.TEXT]
        return Plan(given or history[:1], history[1:] + attributes, is_long=True)

    asked = {name.lower() for name in hints.columns or ()}
    spare = [i for i in free if sample.names[i].lower() not in asked]
    device, value = given or _device(sample, spare), sample.called(["value"], spare)
    others = [i for i in spare if i not in device + value]
    candidates = tags.candidates(sample, others, bool(value))
    if value and (plan := _long(sample, device, value, others, candidates, bool(given))):
        return plan
    candidates = [] if given else candidates
    found = tags.find_tags(sample, device, [], candidates, bool(value))
    doubtful = candidates if value or tags.is_unsettled(sample, candidates) else []
    return Plan(found, _kept(sample, hints, channels, {*found, *taken}), doubtful)


def _long(
    sample: Sample,
    device: list[int],
    value: list[int],
    others: list[int],
    candidates: list[int],
    is_given: bool,
) -> Plan | None:
    """`value` must hold the only measurements, and a channel's name or a unit must say what of."""
    channel = sample.called(CHANNEL_HEADINGS, filter(sample.is_filled, candidates))[:1]
    unit = sample.called(("unit", "units"), others)[:1]
    candidates = [] if is_given else [i for i in candidates if i not in channel]
    found = tags.find_tags(sample, device, channel, candidates, True)
    numbers = [sample.plain[i] for i in others if i not in found + channel and sample.kinds[i] is Kind.NUMBER]
    if not (channel or (unit and found)) or any(is_channel(n) and not describes(n) for n in numbers):
        return None
    return Plan(found, value, candidates, True, max(channel, default=-1), max(unit, default=-1))


def _device(sample: Sample, among: list[int]) -> list[int]:
    named = sample.called(("entity_id", "device"), among) + [i for i in among if is_identity(sample.plain[i])]
    return list(filter(sample.is_filled, named))[:1]


def _kept(sample: Sample, hints: Hints, usual: list[int], taken: set[int]) -> list[int]:
    return sorted(set(usual if hints.columns is None else map(sample.index_of, hints.columns)) - taken)


def _numbers_rows(sample: Sample, index: int, taken: set[int]) -> bool:
    """A counter may rise by one a row too, so the heading must agree, or the column lead the time."""
    name = sample.plain[index]
    if name == "table" and "result" in sample.plain:  # InfluxDB numbers its series
        return True
    leads = index == 0 and 1 in taken and sample.numbers(0)[:1] in ([0], [1]) and not COUNTERS.fullmatch(name)
    numbers = sample.numbers(index) if leads or ROW_NUMBERS.fullmatch(name) else []
    steps = [later - earlier for earlier, later in pairwise(numbers) if later.is_integer()]
    return any(4 * steps.count(step) > 3 * len(steps) for step in (1, -1))
