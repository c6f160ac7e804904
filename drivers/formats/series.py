"""Tells a list of several sensors' readings from one sensor's backlog: in the first, objects share a time."""

from __future__ import annotations

from collections import Counter

from drivers.formats.ecosystems.dialects import Members
from drivers.formats.memo import Memo
from drivers.formats.stamps import TIME_NAMES

_KEYS = ("sensor", "probe", "name", "device", "address", "id")
# Anything longer or larger is a record's own id.
_LONGEST_NAME = 32
_LARGEST_NUMBER = 255


def series_name(value: object) -> str:
    if isinstance(value, float):
        return f"{value:g}" if 0 <= value <= _LARGEST_NUMBER else ""
    return value if isinstance(value, str) and len(value) <= _LONGEST_NAME and value.isprintable() else ""


class Series:
    def __init__(self) -> None:
        self._keys = Memo()  # by topic, since the last sensor left in a list shares its time with none

    def key_for(self, topic: str, batch: list[Members]) -> str:
        """The key that names each object's sensor, or ""."""
        if topic in self._keys.known:
            return _KEYS[self._keys.known[topic]]
        clock = next(name for name in TIME_NAMES if name in batch[0])
        for place, key in enumerate(_KEYS):
            if key in batch[0]:
                names = {series_name(each.get(key)) for each in batch}
                together = max(Counter(str(each.get(clock)) for each in batch).values())
                if "" not in names and 1 < len(names) <= together:
                    self._keys.keep(topic, place)
                    return key
        return ""
