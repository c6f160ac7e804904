# driftd: compile
"""The base of a channel's detectors. `catalogue.py` lists them."""

from __future__ import annotations

import math
from typing import ClassVar, Final

from mypy_extensions import mypyc_attr

from models.model import Model
from models.signals.baseline.baseline import Baseline
from models.signals.condition import Condition
from models.signals.kinds import Kind
from models.signals.sample import Sample

# What a detector is shown.
EVERY_VALUE: Final = 0  # as sent, with the screen's word on it; late ones too
MEASUREMENTS: Final = 1  # valid values in order, once the baseline has taken them in
DAYS: Final = 2  # the end of each day, with the channel's peers


@mypyc_attr(serializable=True, allow_interpreted_subclasses=True)
class Detector(Model):
    """Says what is true of one channel. It knows nothing of incidents, mutes, `disable` or other detectors.

    It is made with no arguments, and is of a fixed size from then on. `SENTENCES` has the wording of each of
    its causes, which may use {name}, {value}, {expected}, {lasted} and whatever the condition notes.
    """

    KINDS: ClassVar[tuple[Kind, ...]] = ()
    SENTENCES: ClassVar[dict[str, str]] = {}
    SEES: ClassVar[int] = MEASUREMENTS

    def observe(self, sample: Sample, baseline: Baseline) -> bool:
        """Take in a sample, and return whether `state` has anything to say.

        What is true of this sample alone is stated here. Learn only while `baseline.learning()`.
        """
        raise NotImplementedError

    def state(self, sample: Sample, baseline: Baseline) -> None:
        """State what is true at `sample.time`. It may be asked at any time, and changes nothing."""

    def accept(self, condition: Condition, baseline: Baseline) -> str:
        """Take the condition to be normal, so that it is no longer stated, and say what follows from that.

        An empty answer means that it cannot be accepted.
        """
        return ""

    def confirm(self) -> None:
        """The owner says that what the channel has done lately was normal."""

    def for_new_sensor(self, baseline: Baseline) -> Detector:
        """What takes its place when the sensor is replaced. `baseline` is the old sensor's."""
        return type(self)()

    def expects(self) -> tuple[float, float]:
        """The lowest and highest values that it takes to be normal, if it has a view."""
        return math.inf, -math.inf
