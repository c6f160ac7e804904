# driftd: compile
"""JSON Lines as the rows of a table."""

from __future__ import annotations

import json
from typing import Final, final

from drivers.formats.fields import numbered
from drivers.formats.limits import MAX_FIELDS, MAX_NESTING
from drivers.recordings.errors import RowError, checked_name
from drivers.recordings.numbers import BLANK

_decode: Final = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=str).raw_decode


def _object(line: str) -> dict[str, object]:
    """Numbers stay as they were written, since a label's spelling matters."""
    text = line.strip(BLANK)
    try:
        record, end = _decode(text)
    except (ValueError, RecursionError):
        end = -1
    if end != len(text):
        raise RowError("not JSON; each line must hold one whole object")
    if not isinstance(record, dict):
        raise RowError("not a JSON object")
    return record


@final
class JsonRows:
    """`names` grows as keys appear. Nested keys are joined with dots."""

    def __init__(self) -> None:
        self.names: list[str] = []
        self._places: dict[str, int] = {}
        self._uses: dict[str, int] = {}  # in this row

    def cells(self, line: str) -> list[str]:
        row = [""] * len(self.names)
        new: dict[str, str] = {}
        self._uses.clear()
        for key, value in _object(line).items():
            self._add(key, value, 1, row, new)
        if new:
            self._add_names(list(new))
            row.extend(new.values())
        return row

    def _add(self, name: str, value: object, depth: int, row: list[str], new: dict[str, str]) -> None:
        if depth > MAX_NESTING:
            raise RowError(f"nested more than {MAX_NESTING} deep")
        if isinstance(value, str):
            cell = value if value.isascii() else value.encode(errors="replace").decode()  # half a character
        elif isinstance(value, (dict, list)):
            for key, item in value.items() if isinstance(value, dict) else enumerate(value):
                self._add(f"{name}.{key}", item, depth + 1, row, new)
            return
        else:
            cell = "" if value is None else "true" if value else "false"
        place = self._places.get(name)
        while name in new if place is None else row[place]:  # `a.b` beside `b` inside `a`
            name = numbered(name, self._uses)
            place = self._places.get(name)
        if place is None:
            new[name] = cell
        else:
            row[place] = cell

    def _add_names(self, names: list[str]) -> None:
        if len(self.names) + len(names) > MAX_FIELDS:
            raise RowError(f"more than {MAX_FIELDS} different keys")
        for name in names:
            checked_name(name)
        for name in names:
            self._places[name] = len(self.names)
            self.names.append(name)
