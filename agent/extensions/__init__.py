"""The parts of the daemon that are off by default."""
