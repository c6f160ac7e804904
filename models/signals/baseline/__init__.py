"""What is normal for a channel, which its detectors share."""
