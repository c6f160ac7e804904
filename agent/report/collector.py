"""Gathers a report while a recording or the demo plays."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Iterator

from agent.incidents.events import Event
from agent.pipeline.pipeline import Pipeline
from agent.pipeline.states import state_of
from agent.report.content import (
    MOST_INCIDENTS,
    MOST_PLOTTED,
    Entry,
    Report,
    mode_notes,
    seconds,
    troubled_first,
)
from agent.report.tracks import Tracks, share
from drivers.reading import Reading

BUCKETS_DRAWN = 24_000  # shared between the plots


class Collector:
    """Give it to a `Playback` for its events, and pass that playback's readings through `follow`."""

    def __init__(self, on_event: Callable[[Event], None]) -> None:
        self._on_event = on_event
        self._tracks = Tracks()
        self._alerts: dict[str, Entry] = {}  # by incident, oldest first
        self._notices: dict[str, Entry] = {}
        self._raised = Counter[str]()
        self._dropped = 0

    def __call__(self, event: Event) -> None:
        self._on_event(event)
        fields, incident = event.fields, event.fields["incident"]
        if fields["state"] == "cleared":
            if entry := self._alerts.get(incident) or self._notices.get(incident):
                entry.end, entry.outcome = seconds(fields["time"]), fields["message"]
            return
        self._raised.update(event.branches)
        self._notices.pop(incident, None)  # if it has escalated
        entry = Entry.of(fields)
        (self._alerts if entry.alert else self._notices)[incident] = entry
        if len(self._alerts) + len(self._notices) > MOST_INCIDENTS:
            least_urgent = self._notices or self._alerts
            del least_urgent[next(iter(least_urgent))]
            self._dropped += 1

    def follow(self, readings: Iterable[Reading], pipeline: Pipeline) -> Iterator[Reading]:
        return self._tracks.follow(readings, pipeline)

    def report(self, title: str, pipeline: Pipeline, notes: Iterable[str] = ()) -> Report:
        entries = [*self._alerts.values(), *self._notices.values()]
        tracks = self._tracks.by_subject
        plotted = troubled_first(tracks, entries)[:MOST_PLOTTED]
        most = share(BUCKETS_DRAWN, len(plotted))
        channels = sum(len(device.channels) for device in pipeline.devices.values())
        figures = {
            "readings": pipeline.readings,
            "channels": max(channels, len(tracks)),
            "alerts": self._raised["alerts"],
            "notices": self._raised["notices"],
            "still open": len(pipeline.incidents.open),
        }
        dropped = [f"{self._dropped:,} older incidents are left out, notices first."] if self._dropped else []
        states = filter(None, map(state_of, pipeline.devices.values()))
        modes = mode_notes((state["device"], state["state"]) for state in states)
        charts = {
            subject: tracks[subject].chart(self._tracks.start, self._tracks.end, most) for subject in plotted
        }
        return Report(title, figures, [*notes, *modes, *dropped], charts, entries)
