# driftd: compile
"""The base of the detectors that judge each value of a channel. `catalogue.py` lists them."""

from __future__ import annotations

from typing import ClassVar, Final

from mypy_extensions import i64, mypyc_attr

from models.model import Model
from models.signals.baseline.profile import Profile
from models.signals.baseline.signal_type import SignalType
from models.signals.finding import Sample

# Verdicts on a value. After any but the first, no later detector sees it and nothing learns from it.
SOUND: Final = 0
BROKEN: Final = 1  # the sensor is not measuring
ASTRAY: Final = 2  # perhaps true, but far from normal
SETTLED: Final = 3  # astray for so long that the channel's level is to be learned again


@mypyc_attr(serializable=True, allow_interpreted_subclasses=True)
class Detector(Model):
    """Made with no arguments, once for each channel, and of a fixed size from then on.

    `KINDS` gives the class of each kind that it reports, and `SENTENCES` the wording of each cause. A
    sentence may use {name}, {value}, {expected}, {lasted} and whatever the finding notes.
    """

    KINDS: ClassVar[dict[str, str]] = {}
    SENTENCES: ClassVar[dict[str, str]] = {}
    KNOWS_LEVEL: ClassVar[bool] = False  # if so, it is made anew whenever the level is learned again

    def observe(self, sample: Sample, profile: Profile, nature: SignalType) -> i64:
        """Judge `profile.value`, which for a counter is its rate, and report through `sample`."""
        raise NotImplementedError

    def accept(self) -> None:
        """The owner says that what it reported is normal. The caller clears any incident."""
