"""Detectors of a sensor that is not measuring."""
