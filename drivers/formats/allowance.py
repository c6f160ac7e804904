# driftd: compile
"""Holds the readings of one message to a size, since a few bytes can stand for many long names."""

from __future__ import annotations

from sys import getsizeof
from typing import Final, final

from drivers.formats.limits import MAX_DECODED_BYTES, MAX_NAMES_BYTES, TooLargeError
from drivers.reading import Reading

# As on a 64-bit machine, where they are largest.
_READING_BYTES: Final = 224
_VALUE_BYTES: Final = 56
_TEXT_BYTES: Final = 160  # without its characters, which the size of a message bounds
_SLOT_BYTES: Final = 48


@final
class Allowance:
    def __init__(self) -> None:
        self._names: dict[str, str] = {}
        self._left: int = MAX_DECODED_BYTES
        self._left_for_names: int = MAX_NAMES_BYTES

    def shared(self, name: str) -> str:
        """The message's one copy of a name."""
        known = self._names.get(name)
        if known is not None:
            return known
        size = _SLOT_BYTES + getsizeof(name)
        self._left_for_names -= size
        self._spend(size)
        self._names[name] = name
        return name

    def admit(self, reading: Reading) -> None:
        self._spend(_READING_BYTES + _VALUE_BYTES * len(reading.values))
        reading.device = self.shared(reading.device)
        for name in reading.values:
            if self.shared(name) is not name:
                reading.values = {self.shared(name): value for name, value in reading.values.items()}
                break
        if reading.texts is not None:
            self._spend(_TEXT_BYTES * len(reading.texts))
            reading.texts = {self.shared(name): text for name, text in reading.texts.items()}

    def _spend(self, size: int) -> None:
        self._left -= size
        if self._left < 0 or self._left_for_names < 0:
            raise TooLargeError
