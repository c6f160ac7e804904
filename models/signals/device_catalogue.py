"""The detectors that every device runs, and so all the kinds that there are."""

from __future__ import annotations

from models.signals.catalogue import CHANNEL_DETECTORS, load
from models.signals.detector import Detector
from models.signals.device_detector import DeviceDetector
from models.signals.kinds import CAPACITY, CONCEPT, LINK, SILENT

_LISTED = (
    "modes.detector:ModeDetector",
    "drift.relations:Relations",
)

DEVICE_DETECTORS: list[type[DeviceDetector]] = load(_LISTED)
DETECTORS: list[type[Detector | DeviceDetector]] = [*CHANNEL_DETECTORS, *DEVICE_DETECTORS]
KINDS = {kind.name: kind for each in DETECTORS for kind in each.KINDS} | {
    kind.name: kind for kind in (SILENT, LINK, CAPACITY, CONCEPT)
}
