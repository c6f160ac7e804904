"""Detectors of values that may be true, but are wrong for the channel."""
