"""How topic filters relate to one another."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import takewhile


def overlap(first: str, second: str) -> bool:
    """Whether some topic matches both."""
    if first.startswith("$") != second.startswith("$"):  # wildcards do not reach $SYS and the like
        return False
    ours, theirs = first.split("/"), second.split("/")
    for our, their in zip(ours, theirs, strict=False):
        if our == "#" or their == "#":
            return True
        if our != their and our != "+" and their != "+":
            return False
    return ours[len(theirs) :] + theirs[len(ours) :] in ([], ["#"])  # "a/#" matches "a" too


def covers(wide: str, narrow: str) -> bool:
    """Whether `wide` matches all that `narrow` does. Two different filters never cover each other."""
    return overlap(wide, narrow) and union(wide, narrow) == wide


def union(first: str, second: str) -> str:
    """The narrowest filter that matches all that two overlapping filters do."""
    ours, theirs = first.split("/"), second.split("/")
    levels: list[str] = []
    for our, their in zip(ours, theirs, strict=False):
        if our == "#" or their == "#":
            return "/".join([*levels, "#"])
        levels.append(our if our == their else "+")
    return "/".join(levels if len(ours) == len(theirs) else [*levels, "#"])


def overlapping_pairs(filters: Iterable[str]) -> list[tuple[str, str]]:
    """Only filters that agree up to the first wildcard are compared, so that a long list is quick."""
    pairs, by_stem = [], defaultdict[tuple[str, ...], list[str]](list)
    for stem, topic_filter in sorted((_stem(each), each) for each in set(filters)):
        earlier = (other for size in range(len(stem) + 1) for other in by_stem[stem[:size]])
        pairs += [(other, topic_filter) for other in earlier if overlap(other, topic_filter)]
        by_stem[stem].append(topic_filter)
    return pairs


def _stem(topic_filter: str) -> tuple[str, ...]:
    return tuple(takewhile(lambda level: level not in ("+", "#"), topic_filter.split("/")))
