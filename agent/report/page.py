"""Lays a report out as one HTML page that loads nothing and runs nothing."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from html import escape

from agent.base.output_file import Kind, writing
from agent.base.text import printable
from agent.base.version import VERSION
from agent.report.content import Chart, Entry, Report, Subject, troubled_first
from agent.report.drawing import figure, when
from agent.report.style import STYLE
from models.units import duration

LONGEST_NAME = 160
LONGEST_MESSAGE = 500
UNFOLDED = 6  # incidents under a plot; the rest open on a click
MOST_DEVICE_MARKS = 10  # they are repeated on every plot of the device
KEY = {
    "values": "values",
    "expected": "expected band",
    "alert": "alert",
    "notice": "notice",
    "invalid": "invalid reading",
}
# How every release has started a page. The title's own < and > are escaped.
_START = re.compile(r"<!doctype html>(?:<[^<>]+>\s*)*<title>[^<>]* · driftd</title>".encode())
PAGE = Kind("an earlier report", lambda file: _START.match(file.read(8192)) is not None)


def write(report: Report, path: str) -> None:
    with writing(path, PAGE) as out:
        out.write(render(report))


def render(report: Report) -> str:
    entries: defaultdict[Subject, list[Entry]] = defaultdict(list)
    for entry in sorted(report.entries, key=lambda entry: entry.raised):
        entries[entry.subject].append(entry)
    sections = [
        _section(subject, report.charts.get(subject), entries[subject], entries[subject[0], None])
        for subject in troubled_first({*report.charts, *entries}, report.entries)
    ]
    lines = [
        '<!doctype html><html lang="en"><head><meta charset="utf-8">',
        '<meta name="viewport" content="width=device-width,initial-scale=1">',
        """<meta http-equiv="Content-Security-Policy" """
        """content="default-src 'none'; style-src 'unsafe-inline'">""",
        f"<title>{_text(report.title)} · driftd</title><style>{STYLE}</style></head><body>",
        f"<header>{''.join(_summary(report))}</header><main>",
        *sections,
        f'</main><footer class="soft">driftd {VERSION}. Times are local to the machine that wrote this page.',
        "</footer></body></html>\n",
    ]
    return "\n".join(lines)


def _text(text: str, longest: int = LONGEST_MESSAGE) -> str:
    return escape(_shortened(text, longest))


def _shortened(text: str, longest: int) -> str:
    text = printable(text)
    return text if len(text) <= longest else f"{text[: longest // 2]}…{text[-longest // 2 :]}"


def _summary(report: Report) -> Iterator[str]:
    yield f"<h1>{_text(report.title)}</h1>"
    if plots := [plot for chart in report.charts.values() for plot in chart.plots]:
        start, end = min(plot.start for plot in plots), max(plot.end for plot in plots)
        yield f'<p class="soft">{when(start)} to {when(end)} ({duration(end - start)})</p>'
    yield "<dl>"
    yield from (f"<div><dt>{name}</dt><dd>{count:,}</dd></div>" for name, count in report.figures.items())
    yield "</dl>"
    yield from (f'<p class="soft">{_text(note)}</p>' for note in report.notes)
    if len(report.charts) < report.figures["channels"]:
        yield f'<p class="soft">Only {len(report.charts)} channels are plotted, troubled ones first.</p>'
    yield '<p class="key soft">'
    yield from (f'<span class="{style}">{meaning}</span>' for style, meaning in KEY.items())
    yield "</p>"


def _section(subject: Subject, chart: Chart | None, entries: list[Entry], of_device: list[Entry]) -> str:
    name = _shortened("/".join(filter(None, subject)), LONGEST_NAME)
    about = chart.about if chart else "the whole device" if subject[1] is None else "not plotted"
    marked = of_device[-MOST_DEVICE_MARKS:] + entries
    figures = "".join(figure(plot, marked, name) for plot in chart.plots) if chart else ""
    if len(entries) > UNFOLDED:  # so that no alert is folded away behind a notice
        entries = sorted(entries, key=lambda entry: not entry.alert)
    listed = _list(entries[:UNFOLDED])
    if rest := entries[UNFOLDED:]:
        listed += f"<details><summary>{len(rest)} more</summary>{_list(rest)}</details>"
    return f'<section><h2>{escape(name)}</h2><p class="soft">{_text(about)}</p>{figures}{listed}</section>'


def _list(entries: list[Entry]) -> str:
    return f"<ul>{''.join(map(_item, entries))}</ul>" if entries else ""


def _item(entry: Entry) -> str:
    level = "alert" if entry.alert else "notice"
    ending = ", still open" if entry.end is None else f" to {when(entry.end)}" if entry.outcome else ""
    outcome = f'<p class="soft">{_text(entry.outcome)}</p>' if entry.outcome else ""
    return (
        f'<li><b class="{level}">{level.title()}: {_text(entry.kind)}</b> '
        f'<span class="soft">{when(entry.raised)}{ending}</span><p>{_text(entry.message)}</p>{outcome}</li>'
    )
