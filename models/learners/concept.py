# driftd: compile
"""A learner's running accuracy, and a rise in its errors."""

from __future__ import annotations

from typing import ClassVar, Final, final

from models.change.adwin import Adwin
from models.change.detector import DRIFT
from models.model import Model
from models.signals.sample import Sample

RECENT: Final = 200.0  # labels
LATEST: Final = 30.0
SMALLEST_RISE: Final = 0.1  # in the error rate


@final
class Concept(Model):
    """A rise holds until the learner has caught up."""

    SAVED_AS: ClassVar[str] = "concept/1"

    def __init__(self) -> None:
        self.labels = 0.0
        self.accuracy = 0.0
        self.latest_error = 0.0
        self.window = Adwin(rows=8)
        self.error_before = 0.0
        self.labels_since_rise = 0.0

    def score(self, wrong: bool) -> None:
        error = 1.0 if wrong else 0.0
        self.labels += 1.0
        self.accuracy += (1.0 - error - self.accuracy) / min(self.labels, RECENT)
        self.latest_error += (error - self.latest_error) / min(self.labels, LATEST)
        before = self.window.estimate()
        rose = self.window.update(error) == DRIFT and self.window.rose
        if self.labels_since_rise:
            self.labels_since_rise += 1.0
            recovered = self.latest_error < self.error_before + 0.5 * SMALLEST_RISE
            if recovered and self.labels_since_rise > LATEST:
                self.labels_since_rise = 0.0
        elif rose and self._error() > before + SMALLEST_RISE:
            self.error_before, self.labels_since_rise = before, 1.0

    def state(self, sample: Sample) -> None:
        if self.labels_since_rise:
            condition = sample.notice("concept", "concept", sample.time)
            condition.noting("percent_wrong", round(100 * self._error()))
            condition.noting("percent_before", round(100 * self.error_before))

    def accept(self) -> str:
        self.labels_since_rise = 0.0
        return "Its present accuracy is now usual. A further fall is reported."

    def _error(self) -> float:
        return max(self.latest_error, self.window.estimate())
