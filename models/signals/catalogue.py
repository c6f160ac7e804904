"""The detectors that every channel runs."""

from __future__ import annotations

from importlib import import_module
from typing import Any

from models.signals.detector import Detector

# Each is a module of this package, and its class.
_LISTED = (
    "failures.invalid:Invalid",
    "anomalies.limit:Limit",
    "failures.flatline:Flatline",
    "failures.noisy:Noisy",
    "anomalies.control_chart:ControlChart",
    "anomalies.displacement:Displacement",
    "anomalies.records:Records",
    "drift.calibration:Calibration",
    "drift.level:Level",
    "drift.spread:Spread",
)


def load(places: tuple[str, ...]) -> list[Any]:
    parts = (place.split(":") for place in places)
    return [getattr(import_module(f"{__package__}.{module}"), name) for module, name in parts]


CHANNEL_DETECTORS: list[type[Detector]] = sorted(load(_LISTED), key=lambda detector: detector.SEES)
