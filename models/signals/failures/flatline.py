# driftd: compile
"""A channel that has stopped changing (`stuck`), or keeps hitting one value from one side (`clipped`)."""

from __future__ import annotations

import math
from typing import ClassVar, Final, final

from models.signals.baseline.baseline import Baseline
from models.signals.baseline.profile import Profile
from models.signals.baseline.signal_type import SignalType
from models.signals.condition import BROKEN, Condition
from models.signals.detector import Detector
from models.signals.failures.stay import FEWEST_READINGS, Stay
from models.signals.kinds import CLIPPED, STUCK, Kind
from models.signals.sample import Sample
from models.units import DAY, HOUR

LONGEST_SATURATION: Final = 18 * HOUR  # a night of fog is not a fault
COARSE: Final = 4.0  # how much more a coarse channel is allowed while it is young
LIVELY_RUN: Final = 5.0
LIVELY_READINGS: Final = 300.0
LEAP: Final = 6.0  # usual changes: a clipped signal glides off its limit, and a mended sensor leaps
LEAST_LEAP: Final = 0.25  # deviations
MOST_STRAYS: Final = 2.0
LONGEST_AWAY: Final = DAY


@final
class Flatline(Detector):
    """Compares each stay with the longest before it. A spell on one value may come to be of both kinds."""

    SAVED_AS: ClassVar[str] = "flatline/2"
    KINDS: ClassVar[tuple[Kind, ...]] = (STUCK, CLIPPED)
    SENTENCES: ClassVar[dict[str, str]] = {
        "stuck": "{name} has read {value} for {lasted}; its longest run of one value until now was "
        "{longest_stay} readings. The sensor may have frozen",
        "clipped": "{name} has been pinned at {value} for much of the last {lasted}, and never passes it; "
        "the sensor may be saturated, or out of its range",
    }

    def __init__(self) -> None:
        self.run = Stay(0.0)
        self.ceiling = Stay(-1.0)
        self.floor = Stay(1.0)
        # The spell that is too long, if there is one.
        self.kind = ""
        self.both = False
        self.value = math.nan
        self.onset = 0.0
        self.longest_before = 0.0
        self.seen_at = 0.0  # when the channel was last on that value
        self.strayed = 0.0  # readings since it leapt off that value, which may be only a stray or two
        self.inherited = False  # the sensor before this one did change

    def observe(self, sample: Sample, baseline: Baseline) -> bool:
        profile, signal = baseline.profile, baseline.signal
        if signal.counter:
            return False
        resting = signal.is_off() and (profile.value == 0.0 or signal.repeats > 0.1 * signal.rises)
        resting = resting or (signal.may_be_total() and not self.inherited)
        run, ceiling, floor = self.run, self.ceiling, self.floor
        if self.kind:
            self._follow(profile)
        run.observe(profile, resting)
        ceiling.observe(profile, resting)
        floor.observe(profile, resting or signal.switches_off())
        if self.strayed:
            self._await_return(profile)
        if self.kind and not (self.strayed or run.excessive or ceiling.excessive or floor.excessive):
            self.kind = ""
        if max(run.tally, max(ceiling.tally, floor.tally)) > 0.5 * FEWEST_READINGS:
            if profile.warm:
                self._judge(sample, profile, signal)
            else:
                self._judge_young(sample, profile, signal)
        return bool(self.kind)

    def state(self, sample: Sample, baseline: Baseline) -> None:
        if self.kind:
            condition = sample.alert(self.kind, self.kind, self.onset)
            condition.noting("longest_stay", max(1, round(self.longest_before)))
            condition.value, condition.doubt = self.value, BROKEN
            condition.strength = float(self.run.is_at(self.value, baseline.profile))
            if self.both:
                condition.other_kind = "clipped" if self.kind == "stuck" else "stuck"

    def accept(self, condition: Condition, baseline: Baseline) -> str:
        self.kind, self.strayed = "", 0.0
        for stay in (self.run, self.ceiling, self.floor):
            stay.accept()
        return f"This stay is not reported again. The next is, after about {self.run.limit():,.0f} readings."

    def for_new_sensor(self, baseline: Baseline) -> Detector:
        fresh = Flatline()
        fresh.inherited = not baseline.signal.switches_off() if baseline.profile.warm else self.inherited
        fresh.value = self.value if self.kind else math.nan
        return fresh

    def _follow(self, profile: Profile) -> None:
        """Carry the spell on through the stays that are on its value, and end those that are over."""
        least = max(LEAP * math.sqrt(profile.noise), LEAST_LEAP * profile.deviation)
        leapt = abs(profile.change) > least + 2.0 * profile.resolution
        for stay in (self.run, self.ceiling, self.floor):
            if stay.is_at(self.value, profile):
                stay.excessive = stay.excessive or stay.tally > stay.limit()
                if stay.is_at(profile.value, profile):
                    self.seen_at = profile.time
                elif profile.time - self.seen_at > LONGEST_AWAY:
                    stay.end(profile)
                elif leapt and not stay.left:
                    stay.end(profile)
                    self.strayed = 1.0

    def _await_return(self, profile: Profile) -> None:
        back = self.run.is_at(self.value, profile)
        self.run.excessive = self.run.excessive or back
        self.strayed = 0.0 if back or self.strayed > MOST_STRAYS else self.strayed + 1.0

    def _judge_young(self, sample: Sample, profile: Profile, signal: SignalType) -> None:
        run = self.run
        # A channel that has hardly ever repeated itself needs no day of warm-up to be called stuck.
        lively = profile.count > LIVELY_READINGS and profile.measured and run.record <= LIVELY_RUN
        # Nor does one that is where the sensor before it stuck, or is far stiller than that was.
        known = self.inherited and (
            run.is_at(self.value, profile) or sample.time - run.onset > LONGEST_SATURATION
        )
        if (lively or known) and not signal.is_saturated() and run.too_long(sample.time, sample.rules.margin):
            self._find(run, "stuck", profile)

    def _judge(self, sample: Sample, profile: Profile, signal: SignalType) -> None:
        run, time, self.inherited = self.run, sample.time, False
        # A coarse channel sits on one step as long as the weather lets it, and a young one has seen little.
        coarseness = profile.resolution / (profile.deviation + profile.resolution)
        margin = sample.rules.margin * (1.0 + COARSE * coarseness * (profile.youth - 1.0))
        wary = margin * profile.youth
        if signal.is_saturated():
            if time - run.onset > LONGEST_SATURATION and run.too_long(time, wary):
                self._find(run, "clipped", profile)
        elif run.too_long(time, wary if signal.value >= signal.high else margin):
            self._find(run, "stuck", profile)
        else:
            for stay in (self.ceiling, self.floor):
                needed = 2.0 * wary if stay.value == signal.high else wary  # fog comes in spells
                if stay.left and not stay.innate and stay.too_long(time, needed):
                    self._find(stay, "clipped", profile)

    def _find(self, stay: Stay, kind: str, profile: Profile) -> None:
        stay.excessive = True
        if self.kind and stay.is_at(self.value, profile):
            self.both = self.both or kind != self.kind
        elif not self.kind or stay is self.run:
            self.kind, self.both, self.value, self.seen_at = kind, False, stay.value, profile.time
            self.onset, self.longest_before = stay.onset, stay.record
