"""Counts, sizes and other people's text, as a person should see them."""

from __future__ import annotations

from collections.abc import Iterable


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def size(count: float) -> str:
    for unit, name in ((2**30, "GiB"), (2**20, "MiB"), (2**10, "KiB")):
        if count >= unit:
            return f"{round(count / unit, 1):g} {name}"
    return f"{count:.0f} B"


def printable(text: str) -> str:
    """Text that cannot move a terminal's cursor or forge a line in a log."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def nearest(wanted: str, names: Iterable[str], most: int = 5) -> list[str]:
    """The names that `wanted` may be a slip for, the likeliest first.

    By shared pairs of letters: difflib would hold up a daemon with thousands of channels.
    """
    pairs = {wanted[place : place + 2].lower() for place in range(len(wanted) - 1)}
    shared = {name: sum(map(name.lower().__contains__, pairs)) for name in names}
    near = [name for name, count in shared.items() if count > len(pairs) / 2]
    return sorted(near, key=lambda name: (-shared[name], len(name)))[:most]
