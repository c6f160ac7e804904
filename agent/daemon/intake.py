"""Counts what comes in, and logs what could not be read at a limited rate."""

from __future__ import annotations

import logging
import math
import time
from collections.abc import Callable

log = logging.getLogger("driftd")
LINES_A_PERIOD = 5
PERIOD = 600.0  # seconds


class Intake:
    def __init__(self) -> None:
        self.messages = 0
        self.refused = 0
        self.last_refusal = ""
        self.on_reading: Callable[[str], None] | None = None  # given the device that was just fed
        self._logged: set[str] = set()
        self._period_ends = -math.inf

    def refuse(self, device: str, reason: str) -> None:
        self.refused += 1
        self.last_refusal = f"{device[:200]}: {reason}"
        now = time.monotonic()
        if now >= self._period_ends:
            self._logged.clear()
            self._period_ends = now + PERIOD
        if len(self._logged) < LINES_A_PERIOD and self.last_refusal not in self._logged:
            self._logged.add(self.last_refusal)
            log.warning("skipped input from %s (%d skipped so far)", self.last_refusal, self.refused)
