# driftd: compile
"""The cheap pool in which newcomers wait, so that junk topics cannot take the budget."""

from __future__ import annotations

from typing import ClassVar, Final, final

from models.chance import Chance
from models.model import Model
from models.synopses.count_min import text_key
from models.units import HOUR

ENTRY_BYTES: Final = 208  # a hash, a sighting and their slot, in a dict that churns
MOST_ENTRIES: Final = 4096
CROWDED_WITHIN: Final = HOUR  # a full pool is crowded if even its oldest was seen this lately
ADMITS_ONE_IN: Final = 8
# A sighting packs, from its low end: a count, the elapsed second, and for a device a key made from the names
# of its fields, then a bit for each that has held a number.
_COUNTS: Final = 16
_SECONDS: Final = 2**36
_SHAPES: Final = 2**24
_MOST_FIELDS: Final = 56


@final
class Probation(Model):
    """Counts sightings by a key made from the name. When it is full, the longest unseen is dropped.

    If more devices take turns than it holds, each would be dropped before its next reading. So a crowded
    pool takes only some newcomers, and those in it last long enough to serve.
    """

    SAVED_AS: ClassVar[str] = "probation/1"

    def __init__(self) -> None:
        self.sightings: dict[int, int] = {}
        self.dropped = 0
        self.capacity = 1
        self._chance = Chance(1)

    def resize(self, most_bytes: int) -> None:
        self.capacity = max(1, min(MOST_ENTRIES, most_bytes // ENTRY_BYTES))
        self.dropped += max(0, len(self.sightings) - self.capacity)
        self.sightings = dict(list(self.sightings.items())[-self.capacity :])

    def numbered(self, key: int, values: dict[str, float]) -> tuple[list[str], int]:
        """The fields of a device that hold a number or have held one, and what `served` keeps of that."""
        shape = 1
        for name in values:
            shape = text_key(name, shape)
        shape %= _SHAPES
        before = self.sightings.get(key, 0) // (_COUNTS * _SECONDS)
        bits = before // _SHAPES if before % _SHAPES == shape else 0
        names = []
        for place, (name, x) in enumerate(values.items()):
            bit = 1 << place if place < _MOST_FIELDS else 0
            if x == x or bits & bit:
                names.append(name)
                bits |= bit
        return names, bits * _SHAPES + shape

    def served(self, key: int, needed: int, elapsed: float, fields: int = 0) -> bool:
        """Count one sighting, and say whether that makes enough. If so, the count starts again."""
        now = int(elapsed)
        seen = self.sightings.pop(key, 0) % _COUNTS + 1
        if seen >= needed:
            return True
        if len(self.sightings) >= self.capacity:
            oldest = next(iter(self.sightings))
            self.dropped += 1
            crowded = now - self.sightings[oldest] // _COUNTS % _SECONDS < CROWDED_WITHIN
            if crowded and self._chance.below(ADMITS_ONE_IN):
                return False
            del self.sightings[oldest]
        self.sightings[key] = (fields * _SECONDS + now) * _COUNTS + seen
        return False
