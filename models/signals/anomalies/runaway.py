# driftd: compile
"""A level far outside everything that the channel has sustained before."""

from __future__ import annotations

import math
from typing import ClassVar, Final, final

from models.model import Model
from models.signals.baseline.baseline import Baseline
from models.signals.baseline.profile import Profile
from models.units import DAY, HOUR

FAR: Final = 0.5  # widths of the usual range
GROWTH_A_DAY: Final = 0.5  # widths: the range follows the weather, and a runaway outruns it
JUMP: Final = 2.5  # deviations
EVIDENCE: Final = 20.0  # readings at the margin; further out, fewer
MOST_A_READING: Final = 4.0
CALM_READINGS: Final = 30.0
CALM_SECONDS: Final = 3 * HOUR  # enough, where readings are few
RANGE_FADES: Final = 0.25
LASTING_PRECEDENT: Final = 0.2
INTERMITTENT: Final = 4.0  # more margin for what switches on and off, whose next spell may be its largest


@final
class Runaway(Model):
    """After a jump, leaving the usual range is enough. Without one, the level must go far beyond it."""

    SAVED_AS: ClassVar[str] = "runaway/2"

    def __init__(self) -> None:
        self.low = 0.0
        self.high = 0.0
        self.before = 0.0  # the value before the jump that still stands, if one does
        self.jump = 0.0
        self.since_jump = 0.0
        self.jumped_at = 0.0
        self.furthest = 0.0  # beyond the range, with its sign
        self.outside = 0.0
        self.evidence = 0.0
        self.onset = 0.0
        self.calm = 0.0
        self.calm_since = 0.0
        self.wobble = 0.0  # how far single readings stray from the level, when all is well
        self.away = False
        self.given = False  # the range was handed to it, so it judges a channel that is not warm

    def take_range(self, low: float, high: float) -> None:
        self.low, self.high, self.given, self.jump = low, high, True, 0.0
        self._return(0.0, 0.0)

    def width(self, profile: Profile) -> float:
        return max(self.high - self.low, 2.0 * (profile.deviation + profile.resolution))

    def observe(self, baseline: Baseline, margin: float) -> None:
        profile = baseline.profile
        x, level = profile.value, profile.level
        if profile.warm:
            self.given = False
        elif not (self.away or self.given):
            fresh = profile.count < 2.0
            self.low, self.high = (level, level) if fresh else (min(self.low, level), max(self.high, level))
            return
        width = self.width(profile)
        if width <= 0.0:
            return
        self._track_jump(profile)
        beyond = max(min(x, level) - self.high, self.low - max(x, level))
        if self.away:
            # On its way from one side to the other, the level passes through the range.
            earlier = x - profile.change
            beyond = max(beyond, max(min(x, earlier) - self.high, self.low - max(x, earlier)) - width)
            # One value over and over is a second fault, not the end of this one.
            if beyond >= min(0.1 * width + self.wobble, 0.5 * abs(self.furthest)) or baseline.repeating():
                self.calm = 0.0
            else:
                self._calm_down(profile.time, width)
            return
        # Far more jitter than usual carries the level about, but is another fault.
        beyond -= max(0.0, 2.0 * (profile.jitter - math.sqrt(profile.noise)))
        if beyond <= 0.0:
            if self.outside:
                self._return(1.0 if self.outside >= 5.0 else 0.0, 1e9 * width)
            if baseline.learning():
                self.low += RANGE_FADES * profile.fading * (profile.mean - self.low)
                self.high += RANGE_FADES * profile.fading * (profile.mean - self.high)
            return
        if not self.outside:
            self.onset = profile.time
        self.outside += 1.0
        if beyond > abs(self.furthest):
            self.furthest = beyond if level > self.high else -beyond
        far = margin * FAR * profile.youth * width * (INTERMITTENT if profile.switches_off else 1.0)
        if self.jump and not profile.switches_off and beyond > (margin - 1.0) * width:
            self.evidence = max(self.evidence + min(beyond / far, MOST_A_READING), self.since_jump)
        elif beyond > far:
            self.evidence += min(beyond / far, MOST_A_READING)
        else:
            self.evidence = 0.0
            self._widen(
                min(beyond, GROWTH_A_DAY * profile.youth * width * profile.gap / DAY), level > self.high
            )
        self.away = self.evidence >= EVIDENCE
        self.wobble = min(2.0 * math.sqrt(profile.noise), width)
        if self.away and self.jump:  # the level took some readings to follow
            self.onset = min(self.onset, self.jumped_at)

    def _calm_down(self, time: float, width: float) -> None:
        if not self.calm:
            self.calm_since = time
        self.calm += 1.0
        if self.calm >= CALM_READINGS or time - self.calm_since >= CALM_SECONDS:
            self._return(LASTING_PRECEDENT, width)
            self.jump = 0.0  # which was the repair

    def _track_jump(self, profile: Profile) -> None:
        if self.jump and (profile.value - self.before) / self.jump > 0.5 and self.since_jump < 2.0 * EVIDENCE:
            self.since_jump += 1.0
            return
        least = JUMP * profile.deviation + 2.0 * profile.resolution
        jumped = abs(profile.change) > least and abs(profile.value - profile.mean) > least
        self.jump = profile.change if jumped else 0.0
        self.before, self.since_jump, self.jumped_at = profile.value - profile.change, 1.0, profile.time

    def _widen(self, by: float, upwards: bool) -> None:
        if upwards:
            self.high += by
        else:
            self.low -= by
        self.furthest -= by if upwards else -by

    def _return(self, share: float, most: float) -> None:
        """What came and went is a precedent: all of it if it was harmless, a little if it lasted."""
        self._widen(share * min(abs(self.furthest), most), self.furthest > 0.0)
        self.furthest = self.outside = self.evidence = self.calm = 0.0
        self.away = False
