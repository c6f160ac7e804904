"""Detectors of slow change, and of channels that part from each other."""
