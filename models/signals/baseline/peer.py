# driftd: compile
"""Channels as they see each other at the end of a day."""

from __future__ import annotations

import zlib
from typing import final

from models.signals.baseline.baseline import Baseline
from models.signals.baseline.history import Usual


@final
class Peer:
    def __init__(self, device: str, channel: str, baseline: Baseline) -> None:
        self.device = device
        self.channel = channel
        self.path = f"{device}/{channel}"
        self.key = float(zlib.crc32(ascii(self.path).encode()))  # stands for the path, in fixed space
        self.baseline = baseline
        self.history = baseline.history
        self.usual = Usual(baseline.history)


@final
class Comparison:
    """`declared` are the channels that the owner says this one tracks; `siblings` share its device."""

    def __init__(self, me: Peer, declared: list[Peer], siblings: list[Peer]) -> None:
        self.me = me
        self.declared = declared
        self.siblings = siblings
