"""How `replay` read its file, in a few lines, so that a misreading shows."""

from __future__ import annotations

from collections.abc import Iterator
from datetime import datetime, tzinfo
from itertools import chain, islice

from agent.pipeline.playback import Playback
from drivers.formats.stamps import epoch_time
from drivers.reading import Reading
from drivers.recordings.dates import Spelling, parse_date
from drivers.recordings.numbers import is_number, number_in
from drivers.recordings.recording import Recording, listed
from drivers.recordings.sheet import Sheet
from models.units import duration

READINGS_FOR_SPACING = 2000
MOST_DEVICES, MOST_CHANNELS = 10, 20  # that are named
ELAPSED_BELOW = 1e8  # seconds
ORDERS = {"dmy": "day first", "mdy": "month first", "ymd": "year first"}


class Account:
    """Pass the recording's readings through `follow`."""

    def __init__(self, recording: Recording) -> None:
        self._recording = recording
        self._steps: list[float] = []  # between a device's readings
        self._repeats = 0  # of a time, in one channel

    def follow(self, readings: Iterator[Reading]) -> Iterator[Reading]:
        return chain(self._timing(islice(readings, READINGS_FOR_SPACING)), readings)

    def lines(self, playback: Playback) -> Iterator[str]:
        sheet, capture = self._recording.sheet, self._recording.capture
        if sheet:
            yield f"Time: {_time_columns(sheet)}."
        elif capture and capture.arrival is not None:
            yield "Time: when each message was captured, shown in local time."
        if self._steps:
            zone = _written_zone(sheet.spelling) or sheet.spelling.zone if sheet and sheet.spelling else None
            step = sorted(self._steps)[len(self._steps) // 2]
            spacing = f"{step:.3g} s" if step < 600 and round(step) % 60 else duration(step)
            yield f"Span: {_span(playback.earliest, playback.latest, zone)}, usually {spacing} apart."
        if sheet and self._repeats:
            yield (
                f"Times repeat within a channel in {self._repeats:,} of the first readings. "
                "If series are mixed, give --device; if the time is incomplete, give --time."
            )
        if sheet:
            yield from _other_columns(sheet)
        devices = playback.pipeline.devices
        for name, device in islice(devices.items(), MOST_DEVICES):
            yield f"Channels of {name}: {listed(list(device.channels), MOST_CHANNELS) or 'none'}."
        if len(devices) > MOST_DEVICES:
            yield f"Other devices: {listed(list(devices)[MOST_DEVICES:], MOST_DEVICES)}."

    def _timing(self, readings: Iterator[Reading]) -> Iterator[Reading]:
        capture, latest = self._recording.capture, dict[str, tuple[float, set[str]]]()
        for reading in readings:
            time = reading.time if capture is None or capture.arrival is None else capture.arrival
            if time is not None:
                before, channels = latest.get(reading.device, (time, set()))
                if time > before:
                    self._steps.append(time - before)
                self._repeats += time == before and not channels.isdisjoint(reading.values)
                latest[reading.device] = time, set(reading.values)
            yield reading


def _time_columns(sheet: Sheet) -> str:
    spelling = sheet.spelling
    if spelling is None:
        return "no column has times that change, so readings were taken to be a second apart; see --time"
    facts = [" with ".join(f'"{sheet.names[index]}"' for index in spelling.columns)]
    if spelling.order:
        facts.append(ORDERS[spelling.order])
    if spelling.unit:
        facts.append(f"counted in {spelling.unit}")
    if written := _written_zone(spelling):
        facts.append(f"in {written}, as written in its cells")
    elif spelling.unit == "excel" or not is_number(spelling.example):
        facts.append(f"in {spelling.zone or 'local time'}")
        if spelling.unknown_zone and not spelling.zone:
            facts.append(f"since the zone {spelling.unknown_zone} is ambiguous or unknown; set TZ for it")
    elif not spelling.unit:
        facts.append("a UTC epoch" if epoch_time(number_in(spelling.example, ".") or 0) else "counted in s")
    return f"column {', '.join(facts)}"


def _written_zone(spelling: Spelling) -> tzinfo | None:
    first = parse_date(spelling.example, spelling.order or "dmy")
    return first.tzinfo if first else None


def _other_columns(sheet: Sheet) -> Iterator[str]:
    plan, names = sheet.plan, sheet.names
    if plan.tags:
        yield f"Devices are named by: {listed([names[index] for index in plan.tags], MOST_CHANNELS)}."
    if plan.channel >= 0:
        yield f"Channels are named by: {names[plan.channel]}."
    if sheet.unused:
        yield f"Columns passed over: {listed(sheet.unused, MOST_CHANNELS)}."


def _span(first: float, last: float, zone: tzinfo | None) -> str:
    if 0 <= last < ELAPSED_BELOW:  # counted from the start of the recording
        return duration(last - first)
    return f"{_moment(first, zone)} to {_moment(last, zone)} ({duration(last - first)})"


def _moment(time: float, zone: tzinfo | None) -> str:
    try:
        return datetime.fromtimestamp(time, zone).astimezone(zone).isoformat(" ", "seconds")
    except (OverflowError, OSError, ValueError):  # beyond a 32-bit clock
        return f"epoch {time:.0f}"
