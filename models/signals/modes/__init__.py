"""A device's operating modes."""
