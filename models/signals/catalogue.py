"""The detectors that every channel runs, in the order in which they see a value."""

from __future__ import annotations

from importlib import import_module

from models.signals.detector import Detector

# A module of this package, and its class.
_LISTED = {
    "failures.flatline": "Flatline",
    "failures.noisy": "Noisy",
    "anomalies.displacement": "Displacement",
    "anomalies.records": "Records",
}
DETECTORS: tuple[type[Detector], ...] = tuple(
    getattr(import_module(f"models.signals.{module}"), name) for module, name in _LISTED.items()
)
