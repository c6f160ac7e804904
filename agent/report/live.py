"""Gathers a report from a running daemon's synopses."""

from __future__ import annotations

from collections.abc import Callable

from agent.control.control_socket import Json
from agent.report.content import (
    MOST_INCIDENTS,
    MOST_PLOTTED,
    Chart,
    Entry,
    Plot,
    Range,
    Report,
    Subject,
    mode_notes,
    seconds,
    troubled_first,
)
from models.units import number

PAGE = 8  # channels a request, so that the daemon reads its sensors in between
CAPTIONS = {
    "minutes": "The last hour, by the minute",
    "hours": "The last day, by the hour",
    "days": "The last month, by the day",
}


def gather(status: Json, ask: Callable[[Json], Json]) -> Report:
    incidents = sorted(map(Entry.of, status["incidents"]), key=lambda entry: not entry.alert)
    channels: dict[Subject, Json] = {
        (device["device"], channel["channel"]): channel
        for device in status["watched"]
        for channel in device["channels"]
    }
    plotted = troubled_first(channels, incidents)[:MOST_PLOTTED]
    charts: dict[Subject, Chart] = {}
    for first in range(0, len(plotted), PAGE):
        page = ask({"command": "status", "history": plotted[first : first + PAGE]})
        for history in page["history"]:
            subject = (history["device"], history["channel"])
            charts[subject] = _chart(channels[subject], history, seconds(page["time"]))
    alerts = sum(entry.alert for entry in incidents)
    figures = {name: status[name] for name in ("readings", "devices", "channels")}
    figures |= {"open alerts": alerts, "open notices": len(incidents) - alerts}
    notes = ["The expected band is the present one, and only open incidents are shown."]
    notes += mode_notes((device["device"], device["mode"]) for device in status["watched"] if device["mode"])
    if len(incidents) > MOST_INCIDENTS:
        notes.append(f"{len(incidents) - MOST_INCIDENTS:,} incidents are left out, notices first.")
    return Report(f"Node {status['node']}", figures, notes, charts, incidents[:MOST_INCIDENTS])


def _chart(channel: Json, history: Json, now: float) -> Chart:
    about, expected = [channel["signal"], f"{channel['readings']:,} readings"], history["expected"]
    if expected and channel["signal"] == "counter":  # the history is of totals, so a band would not fit it
        about.append("expected to rise by {} to {} an hour".format(*map(number, expected)))
        expected = None
    plots: list[Plot] = []
    for level, caption in CAPTIONS.items():
        values = [Range(*period) for period in history[level]]
        if len(values) > 1 or (values and not plots):  # one period adds nothing to a finer plot
            start = values[0].time
            band = [Range(time, *expected) for time in (start, now)] if expected else []
            plots.append(Plot(caption, start, now, values, band))
    return Chart(" · ".join(about), plots)
