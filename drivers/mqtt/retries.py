"""How long a link waits before it connects again."""

import random
from typing import Final

from drivers.link_log import STABLE_SECONDS

_FIRST_SECONDS: Final = 0.5
_LAST_SECONDS: Final = 10.0
_LAST_EVICTED_SECONDS: Final = STABLE_SECONDS / 2  # so that a clone never lets us seem stable
_EVICTIONS: Final = 3


class Retries:
    """Connecting is not yet success: two clients with one id evict each other for ever."""

    def __init__(self) -> None:
        self._failed_attempts = 0
        self._brief_connections = 0

    @property
    def looks_evicted(self) -> bool:
        return self._brief_connections >= _EVICTIONS

    def connected(self) -> None:
        self._failed_attempts = 0

    def after_failure(self) -> float:
        self._failed_attempts += 1
        return _back_off(self._failed_attempts, _LAST_SECONDS)

    def after_connection(self, was_stable: bool) -> float:
        self._brief_connections = 1 if was_stable else self._brief_connections + 1
        return _back_off(self._brief_connections, _LAST_EVICTED_SECONDS)

    def after_trial(self) -> float:
        """For a connection that ended in the search for what the broker objects to."""
        return _back_off(1, _LAST_SECONDS)


def _back_off(failures: int, longest: float) -> float:
    return min(_FIRST_SECONDS * (1 << min(failures - 1, 16)), longest) * random.uniform(0.5, 1.0)
