"""A trace of what a link is known to have lost."""

import time
from typing import Final, NamedTuple

TOO_LARGE: Final = "too_large"
BAD_TOPIC: Final = "bad_topic"
SESSION_LOST: Final = "session_lost"
DISCONNECTED: Final = "disconnected"
NOT_PUBLISHED: Final = "not_published"

_LONGEST_DETAIL: Final = 300


class Loss(NamedTuple):
    times: int
    last: float  # seconds since the epoch
    detail: str  # of the last


class Losses(dict[str, Loss]):
    """By cause, of which there are few."""

    def note(self, cause: str, detail: str) -> None:
        self[cause] = Loss(self.times(cause) + 1, time.time(), detail[:_LONGEST_DETAIL])

    def times(self, cause: str) -> int:
        return self[cause].times if cause in self else 0
