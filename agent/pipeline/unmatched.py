"""Tables of the configuration that apply to nothing, which is how a mistyped path shows."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from agent.base.text import nearest
from agent.pipeline.pipeline import Pipeline
from agent.settings.schema import Settings
from agent.settings.values import Glob

MOST_SUGGESTED = 20  # tables that are given near paths, which takes a pass over all of them


class Unmatched(NamedTuple):
    table: str
    key: str
    pattern: str
    nearest: list[str]

    def __str__(self) -> str:
        near = f"; the nearest are {', '.join(self.nearest)}" if self.nearest else ""
        trouble = "has given no label yet" if self.key == "label" else "matches nothing that is watched"
        return f'[[{self.table}]] {self.key} "{self.pattern}" {trouble}{near}'


def unmatched(settings: Settings, pipeline: Pipeline) -> list[Unmatched]:
    found: list[Unmatched] = []
    for table, key, pattern, among in _misses(settings, pipeline):
        near = nearest(pattern.replace("*", ""), among, 3) if len(found) < MOST_SUGGESTED else []
        found.append(Unmatched(table, key, pattern, near))
    return found


def _misses(settings: Settings, pipeline: Pipeline) -> Iterator[tuple[str, str, str, list[str]]]:
    devices = list(pipeline.devices)
    paths = [f"{name}/{channel}" for name, device in pipeline.devices.items() for channel in device.channels]
    for name, tables in (("channel", settings.channel), ("peers", settings.peers)):
        yield from ((name, "match", t.match.pattern, paths) for t in tables if not _matches(t.match, paths))
    for alias in settings.alias:
        if alias.name not in pipeline.devices:
            yield "alias", "match", alias.match.pattern, devices
    for binding in pipeline.learners.bindings.values() if pipeline.learners else ():
        if not (binding.has_read() or binding.device in pipeline.devices):
            yield "learner", "device", binding.device, devices
        elif binding.settings.features and not binding.has_read():
            yield from (("learner", "features", glob.pattern, paths) for glob in binding.settings.features)
        elif binding.label and not binding.learned.concept.labels:
            yield "learner", "label", f"{binding.label_device}/{binding.label}", paths


def _matches(glob: Glob, paths: list[str]) -> bool:
    # Most paths are ruled out by the pattern's longest plain part, far faster than by the pattern.
    plain = max(re.split(r"[*?]", glob.pattern), key=len)
    return any(glob.matches(path) for path in paths if plain in path)
