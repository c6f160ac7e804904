"""The events that driftd publishes."""

from __future__ import annotations

import json
import math
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any

SCHEMA = 1
INFO, WARNING = SEVERITIES = ("info", "warning")
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_EARLIEST, _LATEST = -62_135_596_800.0, 253_402_300_799.0  # the years 1 to 9999


@dataclass(frozen=True)
class Event:
    fields: dict[str, Any]  # as published
    branches: tuple[str, ...]  # "alerts", "notices", or both for the clear of an escalated incident

    def to_json(self) -> str:
        return json.dumps(self.fields, allow_nan=False)


def timestamp(wall: float) -> str:
    # Adding to the epoch works past 2038 on 32-bit systems, where fromtimestamp does not.
    moment = _EPOCH + timedelta(seconds=min(max(wall, _EARLIEST), _LATEST))
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")


def publishable(value: Any) -> Any:
    """A value as JSON can carry it: no NaN or infinity, and no noise in the last digits."""
    if isinstance(value, float):
        return float(f"{value:.12g}") if math.isfinite(value) else None
    return value
