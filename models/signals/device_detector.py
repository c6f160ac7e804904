# driftd: compile
"""The base of a device's detectors, which judge its channels together. `catalogue.py` lists them."""

from __future__ import annotations

from typing import ClassVar

from mypy_extensions import mypyc_attr

from models.model import Model
from models.signals.channel import Channel
from models.signals.condition import Condition
from models.signals.kinds import Kind
from models.signals.sample import Sample

Channels = dict[str, Channel]


@mypyc_attr(serializable=True, allow_interpreted_subclasses=True)
class DeviceDetector(Model):
    """As `Detector`, but it is shown each reading after the channels have had it."""

    KINDS: ClassVar[tuple[Kind, ...]] = ()
    SENTENCES: ClassVar[dict[str, str]] = {}

    def growth(self, channels: int) -> int:
        """The most bytes that it can come to add, on a device with this many channels."""
        return 0

    def follow(self, channels: Channels) -> None:
        """Channels have come or gone, or their rules have changed."""

    def observe(self, sample: Sample, channels: Channels) -> bool:
        raise NotImplementedError

    def state(self, sample: Sample, channels: Channels) -> None:
        """State what is true at `sample.time`. It may be asked at any time, and changes nothing."""

    def accept(self, condition: Condition, time: float) -> str:
        return ""

    def confirm(self) -> None:
        """The owner says that what the device is doing is normal."""

    def excuses(self, kind: str, channel: str, time: float, channels: Channels) -> bool:
        """Whether it knows the device to be in a state in which this is normal. `channel` may be empty."""
        return False
