# driftd: compile
"""Remembers slow decisions about names and topics, within one limit for the whole process."""

from __future__ import annotations

from sys import getsizeof
from typing import Final, final

from drivers.formats.limits import MAX_REMEMBERED_BYTES

_SLOT_BYTES: Final = 48  # in a dict that has just grown
_MEMO_BYTES: Final = 384
_MISSES_TO_FORGET: Final = 32_768


@final
class Memo:
    """Read `known` directly. Decisions are small numbers, so that only the names take room."""

    def __init__(self) -> None:
        self.known: dict[str, int] = {}

    def keep(self, name: str, decision: int) -> None:
        if _ROOM.take(self, name):
            self.known[name] = decision


@final
class _Room:
    """When it is full, newcomers are turned away for a while, and then every memo starts again.

    Names come round in turn, so evicting the oldest would forget each just before it was needed.
    """

    def __init__(self) -> None:
        self._memos: list[Memo] = []
        self._used = 0
        self._misses = 0

    def take(self, memo: Memo, name: str) -> bool:
        cost = _SLOT_BYTES + getsizeof(name) + (0 if memo.known else _MEMO_BYTES)
        if self._used + cost > MAX_REMEMBERED_BYTES:
            self._misses += 1
            if self._misses == _MISSES_TO_FORGET:
                forget_all()
            return False
        if not memo.known:
            self._memos.append(memo)
        self._used += cost
        return True

    def empty(self) -> None:
        for memo in self._memos:
            memo.known.clear()
        self._memos.clear()
        self._used = self._misses = 0


_ROOM: Final = _Room()


def forget_all() -> None:
    _ROOM.empty()
