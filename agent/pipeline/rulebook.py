"""Finds the rules for a channel among the configuration's `[[channel]]` tables."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any

from agent.settings.schema import SENSITIVITY_MARGINS, ChannelSettings
from drivers.formats.ecosystems.names import is_diagnostic, marks_a_lost_probe
from drivers.formats.memo import Memo
from models.signals.device_catalogue import KINDS
from models.signals.rules import Rules

ASKS_FOR = {"limits": ("limit",), "valid": ("invalid",), "silent_after": ("silent", "link")}


class Rulebook:
    """Every table whose glob matches applies, and a later table's keys win.

    A diagnostic, such as link quality, raises only what the owner asks for.
    """

    def __init__(self, tables: Sequence[ChannelSettings]) -> None:
        self._tables = tables
        self._by_match: dict[tuple[tuple[ChannelSettings, ...], bool, bool], Rules] = {}
        insisting = [table.match for table in tables if _insists(table)]
        self._may_insist = re.compile("|".join(glob.regex for glob in insisting)).match
        self._insists = bool(insisting)
        self._insisted: list[Rules | None] = [None]
        self._memo = Memo()  # for each path, a place in that list
        self.shortest_silence = min((t.silent_after for t in tables if t.silent_after), default=float("inf"))

    def insists_on(self, device: str, channel: str) -> bool:
        return self._insisted_rules(device, channel) is not None

    def names(self, device: str, channel: str) -> bool:
        rules = self._insisted_rules(device, channel)
        return rules is not None and rules.named

    def cannot_wait(self, device: str, channel: str, sent: float) -> bool:
        rules = self._insisted_rules(device, channel)
        return rules is not None and rules.cannot_wait(sent)

    def _insisted_rules(self, device: str, channel: str) -> Rules | None:
        """Every value that is not watched asks this, so the tables are searched once for each path."""
        if not self._insists:
            return None
        path = f"{device}/{channel}"
        place = self._memo.known.get(path)
        if place is None:
            found = self.rules_for(device, channel) if self._may_insist(path) else None
            rules = found if found is not None and found.insisted else None
            if rules not in self._insisted:
                self._insisted.append(rules)
            self._memo.keep(path, place := self._insisted.index(rules))
        return self._insisted[place]

    def rules_for(self, device: str, channel: str) -> Rules:
        path = f"{device}/{channel}"
        matching = tuple(table for table in self._tables if table.match.matches(path))
        key = matching, is_diagnostic(device, channel), marks_a_lost_probe(device)
        if key not in self._by_match:
            self._by_match[key] = _combine(*key)
        return self._by_match[key]


def _insists(table: ChannelSettings) -> bool:
    return bool(table.valid or table.limits or table.silent_after)


def _combine(tables: Sequence[ChannelSettings], diagnostic: bool, probe: bool) -> Rules:
    chosen: dict[str, Any] = {"probe": probe}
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
        if _insists(table) and not {"*", "?"} & set(table.match.pattern.rpartition("/")[2]):
            chosen["named"] = True
    if diagnostic and "disabled" not in chosen:
        asked = {kind for key, kinds in ASKS_FOR.items() if key in chosen for kind in kinds}
        chosen |= {"disabled": frozenset(KINDS.keys() - asked), "diagnostic": True}
    return Rules(**chosen)
