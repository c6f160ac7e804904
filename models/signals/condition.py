# driftd: compile
"""What a detector says is true now."""

from __future__ import annotations

import math
from typing import Final, final

from mypy_extensions import i64

# What a condition says of the values that are coming in. The policy decides what is learned from them.
SOUND: Final = 0
UNUSUAL: Final = 1  # true, and not far from normal
ASTRAY: Final = 2  # perhaps true, but far from normal
BROKEN: Final = 3  # the sensor is not measuring

NOTABLE: Final = 1.25  # a smaller change of strength waits for the policy's next look

HIGH: Final = "high"
LOW: Final = "low"


@final
class Condition:
    """`cause` names the rule behind it, and picks the wording of its event.

    A `strength` of 1 is just enough to tell of, and 2 is twice as bad. Below 1 it no longer holds, but it is
    too soon to say that it is over.
    """

    def __init__(self, kind: str, cause: str, alert: bool, lasted: float = 0.0) -> None:
        self.kind = kind
        self.cause = cause
        self.alert = alert  # whether the evidence is worth waking for
        self.lasted = lasted  # seconds since the onset
        self.strength = 1.0
        self.once = False  # it is over as soon as it is seen
        self.other_kind = ""  # a second name that fits it, for when the first is disabled
        self.unless = (
            ""  # a kind whose condition makes this one meaningless, if that is stated and not disabled
        )
        self.aspect = ""  # tells apart conditions of one kind that begin and end separately
        self.names: tuple[str, ...] = ()  # of what it covers; one more is news
        self.turn = 0.0  # counts the turns that it has taken; each is news
        self.since_turn = lasted
        self.changes_in = math.inf  # seconds after which it differs, even if no reading comes
        self.term = 0.0  # if not its kind's
        self.doubt: i64 = SOUND
        self.drifting = False  # the channel is no witness for others
        self.channels: tuple[str, ...] = ()  # that a device's condition is about; none stands for all
        self.detector: object = None
        self.value = math.nan
        self.low = math.nan
        self.high = math.nan
        self.evidence: dict[str, object] = {}
        self._amounts: tuple[str, ...] = ()

    def holds(self) -> bool:
        return self.strength >= 1.0

    def expecting(self, low: float, high: float) -> Condition:
        self.low, self.high = low, high
        return self

    def is_as_expected(self) -> bool:
        """Whether its value is inside its range, so that quoting the two would explain nothing."""
        return self.low <= self.value <= self.high

    def noting(self, name: str, value: object) -> Condition:
        self.evidence[name] = value
        return self

    def measuring(self, name: str, amount: float) -> Condition:
        """Note a figure that is in the channel's unit."""
        self._amounts += (name,)
        return self.noting(name, amount)

    def convert(self, gain: float) -> None:
        """From the unit in which the channel was learned to the one that the owner has set since."""
        self.value, self.low, self.high = gain * self.value, gain * self.low, gain * self.high
        for name in self._amounts:
            amount = self.evidence[name]
            assert isinstance(amount, float)
            self.evidence[name] = gain * amount
        if gain < 0.0:
            self.low, self.high = self.high, self.low


@final
class Attention:
    """Spares the policy the readings that change nothing about a subject's conditions."""

    def __init__(self) -> None:
        self.again_at = math.inf  # when the policy wants another look in any case
        self.seen: i64 = 0  # a digest of the conditions that it last saw; 0 for none
        self.strength = 1.0  # of all those together

    def is_waiting(self, time: float) -> bool:
        """Whether the subject must state its conditions, even if no detector has anything to say."""
        return self.seen != 0 or time >= self.again_at

    def is_needed(self, conditions: list[Condition], time: float) -> bool:
        if time >= self.again_at or _digest(conditions) != self.seen:
            return True
        return not self.strength / NOTABLE < _strength(conditions) < self.strength * NOTABLE

    def paid(self, conditions: list[Condition], again_at: float) -> None:
        self.seen, self.strength, self.again_at = _digest(conditions), _strength(conditions), again_at


def _strength(conditions: list[Condition]) -> float:
    product = 1.0
    for each in conditions:
        product *= min(max(each.strength, 1.0), 1e30)
    return product


def _digest(conditions: list[Condition]) -> i64:
    digest: i64 = 0
    for each in conditions:
        said = (
            digest,
            each.cause,
            each.other_kind,
            each.aspect,
            each.alert,
            each.names,
            each.turn,
            each.holds(),
        )
        digest = hash(said) | 1
    return digest
