"""Sets up the systemd service."""
