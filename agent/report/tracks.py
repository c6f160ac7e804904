# driftd: compile
"""What each channel did during a playback, kept for its plot."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from typing import Final, final

from agent.pipeline.pipeline import Pipeline
from agent.report.content import Chart, Plot, Subject
from agent.report.trace import Trace
from drivers.reading import Reading
from models.signals.channel import Channel

MOST_TRACED: Final = 2000  # channels; which of them are worth plotting is known only at the end
MOST_BUCKETS: Final = 1000  # in one trace
BUCKETS_KEPT: Final = 60_000  # shared between the channels


def share(buckets: int, channels: int) -> int:
    return min(MOST_BUCKETS, buckets // max(channels, 1))


@final
class Track:
    def __init__(self) -> None:
        self.values, self.expected, self.invalid = Trace(), Trace(), Trace()
        self.rates, self.expected_rates = Trace(), Trace()
        self.readings = 0
        self.rejected = 0
        self.signal = ""
        self.unit = ""

    def add(self, channel: Channel, time: float, most: int) -> None:
        signal, profile = channel.baseline.signal, channel.baseline.profile
        self.readings += 1
        self.signal, self.unit = signal.name(), channel.rules.unit or ""
        if channel.rejected or not signal.count:
            self.rejected += 1
            self.invalid.add(time, 0.0, 0.0, most // 4)
            return
        self.values.add(time, channel.last_valid(), channel.last_valid(), most)
        if signal.counter and profile.count:
            rate = profile.value * channel.gain()
            self.rates.add(time, rate, rate, most)
        expected = channel.expected_range()
        if expected is not None:
            (self.expected_rates if signal.counter else self.expected).add(
                time, expected[0], expected[1], most
            )

    def chart(self, start: float, end: float, most: int) -> Chart:
        invalid = [each.time for each in self.invalid.ranges(most // 4)]
        plots = [Plot("", start, end, self.values.ranges(most), self.expected.ranges(most), invalid)]
        if rates := self.rates.ranges(most):
            caption = "Rate an hour, by which a counter is judged"
            plots.append(Plot(caption, start, end, rates, self.expected_rates.ranges(most)))
        rejected = f"{self.rejected:,} invalid" if self.rejected else ""
        about = (self.signal, self.unit, f"{self.readings:,} readings", rejected)
        return Chart(" · ".join(filter(None, about)), plots)


@final
class Tracks:
    def __init__(self) -> None:
        self.by_subject: dict[Subject, Track] = {}
        self.start = math.inf
        self.end = -math.inf

    def follow(self, readings: Iterable[Reading], pipeline: Pipeline) -> Iterator[Reading]:
        """Looks at each reading's channels once the pipeline has had it."""
        for reading in readings:
            skipped = pipeline.late + pipeline.repeated
            yield reading
            if reading.values and pipeline.late + pipeline.repeated == skipped:
                self._add(reading, pipeline)

    def _add(self, reading: Reading, pipeline: Pipeline) -> None:
        device, tracks = pipeline.devices.get(reading.device), self.by_subject
        if device is None:
            return
        time, most = device.timeline.wall, share(BUCKETS_KEPT, len(tracks))
        self.start, self.end = min(self.start, time), max(self.end, time)
        for name in reading.values:
            channel, track = device.channels.get(name), tracks.get((device.name, name))
            if channel is None:
                continue
            if track is None and len(tracks) < MOST_TRACED:
                track = tracks[device.name, name] = Track()
            if track is not None:
                track.add(channel, time, most)
