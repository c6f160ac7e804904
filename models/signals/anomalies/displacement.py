# driftd: compile
"""A channel whose level is far from where it belongs: `shift` or `extreme`."""

from __future__ import annotations

import math
from typing import ClassVar, Final, final

from models.signals.anomalies.runaway import CALM_SECONDS, Runaway
from models.signals.baseline.baseline import Baseline
from models.signals.baseline.profile import LEVEL_WEIGHT, Profile
from models.signals.condition import ASTRAY, HIGH, LOW, Condition
from models.signals.detector import Detector
from models.signals.kinds import EXTREME, SHIFT, Kind
from models.signals.sample import Sample
from models.units import DAY, HOUR

RUNS_ON: Final = 1.5  # widths beyond where a step landed, after which it is a runaway too
SLACK: Final = 0.25  # widths, added to each end of a range that is moved to a new level
READINGS_TO_CROSS: Final = 5.0  # from one side of the usual range to the other


@final
class Displacement(Detector):
    """It holds until the channel is back in its usual range, however long that takes.

    Meanwhile a second range follows the channel, so that a further move is seen as a turn of its own.
    """

    SAVED_AS: ClassVar[str] = "displacement/2"
    KINDS: ClassVar[tuple[Kind, ...]] = (SHIFT, EXTREME)
    SENTENCES: ClassVar[dict[str, str]] = {
        "step": "{name} stepped from {before} to {value} and has stayed outside its usual {expected} for "
        "{lasted}; check the equipment, and whether the sensor was moved",
        "runaway": "{name} has reached {value}, far outside its usual {expected}, and has stayed out for "
        "{lasted}; check the equipment, and the sensor's battery",
        "moved-again": "{name} has moved again, from {before} to {value}. It has been outside its usual "
        "{expected} for {lasted}; check the equipment",
    }

    def __init__(self) -> None:
        self.home = Runaway()
        self.abroad = Runaway()
        self.side = 0.0  # 1 above the usual range, -1 below it, and 0 at home
        self.width = 0.0  # of that range when it left, since what is learned meanwhile would widen it
        self.kind = ""
        self.both = False  # it has both stepped and run away
        self.before = 0.0
        self.landed = 0.0  # where its last step or move left it
        self.turns = 0.0
        self.turned_at = 0.0
        self.moved_at = 0.0  # whether or not that was a turn
        self.across = 0.0  # readings in a row on the other side of the usual range
        self.halted_from = math.nan  # where a step towards home began, until it proves to be no recovery
        self.followed_at = -math.inf  # when the baseline was last moved to the channel's new level
        self.former_low = math.inf  # the usual range before the owner accepted a new one
        self.former_high = -math.inf
        self.inherited = False  # the usual range is that of the sensor before this one
        self.inherited_width = 0.0  # of that range, before it was widened

    def observe(self, sample: Sample, baseline: Baseline) -> bool:
        if self.inherited:
            self._warm_up(baseline, sample.rules.margin)
        home, profile = self.home, baseline.profile
        home.observe(baseline, sample.rules.margin)
        if home.outside and self._is_back_where_it_was(profile):
            self._make_home(self.former_low, self.former_high, profile)
            self.former_low, self.former_high = math.inf, -math.inf
        elif not home.away:
            if self.side and self.followed_at >= home.onset:
                profile.move_to(0.5 * (home.low + home.high))
            self.side = 0.0
        elif not self.side:
            self.leave(profile, home.jump, home.before)
        else:
            self._follow(baseline, sample.rules.margin)
        return self.side != 0.0

    def state(self, sample: Sample, baseline: Baseline) -> None:
        if not self.side:
            return
        home, profile = self.home, baseline.profile
        cause = "moved-again" if self.turns else "runaway" if self.both or self.kind != "shift" else "step"
        condition = sample.alert(self.kind, cause, home.onset).expecting(home.low, home.high)
        if cause != "runaway":
            condition.measuring("before", self.before)
        if self.both:
            condition.other_kind = "extreme" if self.kind == "shift" else "shift"
        condition.value, condition.doubt = profile.value, ASTRAY
        condition.names = (HIGH if self.side > 0.0 else LOW,)
        condition.turn, condition.since_turn = self.turns, sample.time - self.turned_at
        # It takes two values to show that it has grown.
        beyond = min(self._beyond(profile.value), self._beyond(profile.value - profile.change))
        crossed = self._has_crossed(profile)  # which is in doubt for an hour, and no recovery after that
        lapsed = sample.time - profile.time < HOUR if crossed else home.calm > 0.0
        condition.strength = 0.0 if lapsed else 1.0 + max(beyond, 0.0) / self.width

    def accept(self, condition: Condition, baseline: Baseline) -> str:
        if condition.holds():
            self.former_low, self.former_high = self.home.low, self.home.high
            self._make_home(self.abroad.low, self.abroad.high, baseline.profile)
        else:  # it is back already, so what was accepted is the excursion
            home, abroad = self.home, self.abroad
            self._make_home(min(home.low, abroad.low), max(home.high, abroad.high), baseline.profile)
        return "This level is now usual. A move away from it is reported, from the next reading on."

    def for_new_sensor(self, baseline: Baseline) -> Detector:
        """A sensor that is replaced before it is warm passes on what it inherited."""
        fresh, home, warm = Displacement(), self.home, baseline.profile.warm
        if (warm or self.inherited_width) and not (baseline.signal.counter or baseline.signal.angle):
            fresh.inherited = True
            fresh.inherited_width = home.high - home.low if warm else self.inherited_width
            fresh.home.take_range(home.low, home.high)
        return fresh

    def expects(self) -> tuple[float, float]:
        return self.home.low, self.home.high

    def _warm_up(self, baseline: Baseline, margin: float) -> None:
        """A new sensor is held to the old one's range, widened to take it in, until it has its own."""
        home, profile = self.home, baseline.profile
        if profile.warm and not (home.jump or home.outside):  # or a step that is under way would be lost
            self.home, self.abroad, self.inherited = self.abroad, home, False
            return
        if not profile.count:
            x, size = profile.value, max(abs(home.low), abs(home.high))
            width = self.inherited_width * (abs(x) / size if abs(x) > size > 0.0 else 1.0)  # another unit?
            home.take_range(min(home.low, x - width), max(home.high, x + width))
        self.abroad.observe(baseline, margin)

    def _beyond(self, x: float) -> float:
        return x - self.home.high if self.side > 0.0 else self.home.low - x

    def _has_crossed(self, profile: Profile) -> bool:
        """To the other side of its usual range."""
        return self._beyond(profile.value) < self.home.low - self.home.high

    def _is_back_where_it_was(self, profile: Profile) -> bool:
        x, earlier = profile.value, profile.value - profile.change
        wobble = self.home.wobble
        return self.former_low - wobble <= min(x, earlier) and max(x, earlier) <= self.former_high + wobble

    def _make_home(self, low: float, high: float, profile: Profile) -> None:
        self.home.take_range(low, high)
        self.side = 0.0
        profile.move_to(0.5 * (low + high))
        profile.level_age = 0.0

    def leave(self, profile: Profile, jump: float, before: float) -> None:
        self.side = 1.0 if profile.value > self.home.high else -1.0
        self.width = self.home.width(profile)
        self.kind, self.before = "shift" if jump else "extreme", before
        lag = 0.0 if jump else profile.gap / LEVEL_WEIGHT  # by which the level trails a ramp
        self.turns, self.turned_at, self.halted_from = 0.0, self.home.onset - lag, math.nan
        # A jump that was only the start of a ramp does not make it a step alone.
        self.both = jump != 0.0 and abs(profile.value - before - jump) > RUNS_ON * self.width
        self.inherited = False
        self._centre_abroad(profile, False)

    def _follow(self, baseline: Baseline, margin: float) -> None:
        abroad, profile = self.abroad, baseline.profile
        if baseline.learning() and self.followed_at < self.moved_at:
            self.followed_at = profile.time
            profile.move_to(0.5 * (abroad.low + abroad.high))
        abroad.observe(baseline, margin)
        if (
            self.kind == "shift"
            and not abroad.jump
            and (profile.level - self.landed) * self.side > RUNS_ON * self.width
        ):
            self.both = True  # too slowly to leave the range that follows it
        self.across = self.across + 1.0 if self._has_crossed(profile) else 0.0
        crossed = self.across >= READINGS_TO_CROSS or (self.across - 1.0) * profile.gap >= HOUR
        if self.home.calm and not crossed:
            self.halted_from = math.nan
        elif abroad.away or crossed:
            self._move(profile)
        elif profile.time - self.moved_at > CALM_SECONDS and not math.isnan(self.halted_from):
            self._turn(profile.time, self.halted_from)

    def _move(self, profile: Profile) -> None:
        abroad = self.abroad
        settled = profile.time - self.moved_at > DAY
        before = abroad.before if abroad.jump else 0.5 * (abroad.low + abroad.high)
        # One more reading of a steep ramp is no step.
        stepped = abroad.jump != 0.0 and abs(abroad.jump) > 0.5 * abs(profile.value - before)
        self.halted_from = math.nan
        if self._has_crossed(profile):
            self.side, settled = -self.side, True
            self._turn(min(abroad.onset, abroad.jumped_at) if abroad.jump else abroad.onset, before)
        elif (profile.value - before) * self.side < 0.0:
            self.halted_from = before if stepped else math.nan
        else:
            self.both = self.both or stepped != (self.kind == "shift")
            if stepped or settled:
                self._turn(abroad.jumped_at if stepped else abroad.onset, before)
        self._centre_abroad(profile, not settled)

    def _turn(self, time: float, before: float) -> None:
        self.turns += 1.0
        self.turned_at, self.before, self.halted_from = time, before, math.nan

    def _centre_abroad(self, profile: Profile, keep: bool) -> None:
        """With `keep` it goes on covering where it was, so that going to and fro is not news each time."""
        abroad, reach = self.abroad, (0.5 + SLACK) * self.width
        low, high = profile.value - reach, profile.value + reach
        abroad.take_range(min(low, abroad.low) if keep else low, max(high, abroad.high) if keep else high)
        abroad.onset = self.moved_at = profile.time
        self.landed, self.across = profile.value, 0.0
