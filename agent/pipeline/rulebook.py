"""Finds the rules for a channel among the configuration's `[[channel]]` tables."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from agent.incidents.events import CLASS_OF
from agent.settings.schema import SENSITIVITY_MARGINS, ChannelSettings
from drivers.formats.ecosystems import is_diagnostic
from models.signals.rules import Rules

ASKS_FOR = {"limits": "limit", "valid": "invalid", "silent_after": "silent"}


class Rulebook:
    """Every table whose glob matches applies, and a later table's keys win.

    A diagnostic, such as link quality, raises only what the owner asks for.
    """

    def __init__(self, tables: Sequence[ChannelSettings]) -> None:
        self._tables = tables
        self._by_match: dict[tuple[tuple[ChannelSettings, ...], bool], Rules] = {}
        self.has_bounds = any(table.valid or table.limits for table in tables)
        self.shortest_silence = min((t.silent_after for t in tables if t.silent_after), default=float("inf"))

    def rules_for(self, device: str, channel: str) -> Rules:
        path = f"{device}/{channel}"
        matching = tuple(table for table in self._tables if table.match.matches(path))
        key = matching, is_diagnostic(device, channel)
        if key not in self._by_match:
            self._by_match[key] = _combine(*key)
        return self._by_match[key]


def _combine(tables: Sequence[ChannelSettings], diagnostic: bool) -> Rules:
    chosen: dict[str, Any] = {}
    for table in tables:
        said = {
            "valid": table.valid,
            "limits": table.limits,
            "margin": SENSITIVITY_MARGINS.get(table.sensitivity),
            "disabled": None if table.disable is None else frozenset(table.disable),
            "silent_after": table.silent_after,
            "scale": table.scale,
            "unit": table.unit,
        }
        chosen |= {key: value for key, value in said.items() if value is not None}
    if diagnostic and "disabled" not in chosen:
        asked = {kind for key, kind in ASKS_FOR.items() if key in chosen}
        chosen["disabled"] = frozenset(CLASS_OF.keys() - asked)
    return Rules(**chosen)
