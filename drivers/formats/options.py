"""What a source can set when recognition is wrong."""

from __future__ import annotations

from fnmatch import fnmatchcase
from typing import NamedTuple


class DecodeOptions(NamedTuple):
    format: str = "auto"
    columns: tuple[str, ...] = ()
    time_field: str = ""
    identity: tuple[str, ...] | None = None  # None leaves it to recognition
    include: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()


def matches_any(globs: tuple[str, ...], name: str) -> bool:
    """`*` matches anything and `?` any one character. The rest is literal."""
    return any(fnmatchcase(name, each.replace("[", "[[]")) for each in globs)
