# driftd: compile
"""One channel's part in the slow and the cross-channel kinds."""

from __future__ import annotations

import math
from typing import ClassVar, Final, final

from models.model import Model
from models.signals.baseline.history import History
from models.signals.drift.calibration import Calibration, Peer
from models.signals.drift.level import Level, Spread
from models.signals.drift.relation import Link
from models.signals.finding import Sample

SLOW_KINDS: Final = ("level", "spread", "calibration")


@final
class Drift(Model):
    SAVED_AS: ClassVar[str] = "drift/1"

    def __init__(self) -> None:
        self.history = History()
        self.level = Level()
        self.spread = Spread()
        self.calibration = Calibration()
        self.link = Link()

    def end_day(self, sample: Sample, me: Peer, declared: list[Peer], siblings: list[Peer]) -> None:
        was_blamed = self.calibration.at_fault()
        self.calibration.end_day(sample, me, declared, siblings)
        if math.isnan(self.history.means[0]):
            return
        if was_blamed or self.calibration.at_fault():
            if self.level.raised:
                self.level.raised = False
                sample.clear("level", "explained")
        else:
            self.level.end_day(sample, self.history, me.usual)
        self.spread.end_day(sample, self.history, me.usual)
