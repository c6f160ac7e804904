# driftd: compile
"""Values outside what the owner allows."""

from __future__ import annotations

from typing import ClassVar, Final, final

from mypy_extensions import i64

from models.model import Model
from models.signals.finding import Sample

INSIDE_TO_CLEAR: Final = 3


@final
class Limit(Model):
    """Raises on the first value outside `limits`, and clears after a few in a row inside them."""

    SAVED_AS: ClassVar[str] = "limit/1"

    def __init__(self) -> None:
        self.inside_needed: i64 = 0

    def observe(self, sample: Sample) -> None:
        rules = sample.rules
        if sample.value < rules.limit_low or sample.value > rules.limit_high:
            if not self.inside_needed:
                sample.alert("limit", "limit", sample.time).expecting(rules.limit_low, rules.limit_high)
            self.inside_needed = INSIDE_TO_CLEAR
        elif self.inside_needed:
            self.inside_needed -= 1
            if not self.inside_needed:
                sample.clear("limit")
