"""Ids and random sequences that come from the digest are released, and must never change."""

import subprocess
import sys

import pytest

RELEASED = """
from agent.extensions.discovery import Listing
from models.chance import Chance
assert [Chance(seed).bits() for seed in (0, 1, -7)] == [1632982775, 4280015926, 2393751587]
assert Listing("homeassistant", "pi", "a/b").id == "driftd_pi_a_b_a3128a0b8b921efa"
"""


@pytest.mark.parametrize(
    "script",
    [
        RELEASED + "import sys; assert '_hashlib' not in sys.modules",
        "import hashlib, sys; sys.modules['_blake2'] = None" + RELEASED,
    ],
    ids=["without OpenSSL", "without the private module"],
)
def test_ids_and_seeded_sequences_are_as_released(script):
    subprocess.run([sys.executable, "-P", "-c", script], check=True, timeout=60)
