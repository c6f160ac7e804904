"""Gives one lasting name to a device whose id changes."""

from __future__ import annotations

from collections.abc import Sequence

from agent.settings.schema import AliasSettings
from drivers.formats.memo import Memo


class Aliases:
    def __init__(self, tables: Sequence[AliasSettings]) -> None:
        self._tables = tables
        self._memo = Memo()  # the number of each device's table, or 0

    def name_of(self, device: str) -> str:
        number = self._memo.known.get(device)
        if number is None:
            number = next((n for n, table in enumerate(self._tables, 1) if table.match.matches(device)), 0)
            self._memo.keep(device, number)
        return self._tables[number - 1].name if number else device

    def name_for(self, own_id: str, name: str) -> str:
        """Of a device that is watched already. It keeps an alias that now matches only its next id."""
        new = self.name_of(own_id)
        return name if new == own_id and any(table.name == name for table in self._tables) else new
