# driftd: compile
"""What the owner has said about a channel."""

from __future__ import annotations

import math
from typing import final


@final
class Rules:
    """Shared by every channel that the same `[[channel]]` tables match, and never saved."""

    def __init__(
        self,
        valid: tuple[float, float] = (-math.inf, math.inf),
        limits: tuple[float, float] = (-math.inf, math.inf),
        margin: float = 1.0,
        disabled: frozenset[str] = frozenset(),
        silent_after: float = 0.0,
        scale: float = 1.0,
        unit: str = "",
        diagnostic: bool = False,
        named: bool = False,
        probe: bool = False,
    ) -> None:
        self.valid_low, self.valid_high = valid
        self.limit_low, self.limit_high = limits
        self.margin = margin  # multiplies every learned threshold
        self.disabled = disabled
        self.scale = scale  # applied before anything but the test for error codes
        self.unit = unit
        self.silent_after = silent_after  # 0 leaves it to the learned rhythm
        self.diagnostic = diagnostic  # what is disabled was so by default
        self.probe = probe  # it is of a make that sends 999 when the probe is lost
        self.shapes_modes = "mode" not in disabled
        bounded = any(math.isfinite(end) for end in (*valid, *limits))
        self.insisted = bounded or silent_after > 0.0  # the owner has asked for a check of it
        self.named = named  # and by the field's own name, not by a wildcard

    def cannot_wait(self, sent: float) -> bool:
        """Whether a channel that is not yet watched must be from this value on."""
        x = sent * self.scale
        outside = x < self.valid_low or x > self.valid_high or x < self.limit_low or x > self.limit_high
        return outside or self.silent_after > 0.0
