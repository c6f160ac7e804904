"""Deciding: the policy that turns conditions into incidents, and the events that tell of them."""
