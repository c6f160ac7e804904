"""The kinds of incident, and what the policy needs to know of each. A new detector may bring its own."""

from __future__ import annotations

import math
from typing import NamedTuple

from models.units import DAY, HOUR, MINUTE


class Kind(NamedTuple):
    name: str
    group: str  # published as `class`
    # It is over once this many readings in a row were without it, or once it has not held for this long.
    calm_readings: int = 0
    calm_seconds: float = math.inf
    term: float = math.inf  # as a notice, it is accepted once it has not grown for this long
    worse_after: float = 12 * HOUR  # as an alert that keeps growing, it is told again no sooner than this
    explains: tuple[str, ...] = ()  # kinds that, on the same channel, may be only another sign of it
    disturbs: tuple[str, ...] = ()  # kinds that it brings on for some hours, which wait until then
    ends_as: str = "recovered"


GROUPS = ("failure", "anomaly", "drift")
DRIFT_TERM = 28 * DAY
_DISPLACED = ("shift", "extreme")

INVALID = Kind("invalid", "failure", calm_readings=10, calm_seconds=3 * HOUR)
SILENT = Kind("silent", "failure", ends_as="reporting")
STUCK = Kind("stuck", "failure", calm_seconds=DAY, explains=_DISPLACED)
CLIPPED = Kind("clipped", "failure", calm_seconds=DAY, explains=_DISPLACED)
NOISY = Kind("noisy", "failure", term=14 * DAY)
LINK = Kind("link", "failure", ends_as="reporting")
CAPACITY = Kind("capacity", "failure")

SPIKE = Kind("spike", "anomaly")
SHIFT = Kind("shift", "anomaly", calm_seconds=3 * HOUR, term=2 * DAY, disturbs=("noisy",))
EXTREME = Kind("extreme", "anomaly", calm_seconds=3 * HOUR, explains=("shift",), disturbs=("noisy",))
PATTERN = Kind("pattern", "anomaly")
LIMIT = Kind(
    "limit",
    "anomaly",
    calm_readings=3,
    calm_seconds=10 * MINUTE,
    worse_after=10 * MINUTE,
    explains=_DISPLACED,
)
RELATION = Kind("relation", "anomaly", term=7 * DAY)
PREDICTED = Kind("predicted", "anomaly", calm_seconds=HOUR)

LEVEL = Kind("level", "drift", term=DRIFT_TERM)
SPREAD = Kind("spread", "drift", term=DRIFT_TERM)
CALIBRATION = Kind("calibration", "drift", explains=("level", "relation"))
CONCEPT = Kind("concept", "drift", term=7 * DAY, ends_as="caught-up")
MODE = Kind("mode", "drift")
