"""What every detector in the two catalogues must do."""

import functools
import math
import random

import pytest
from simulated import DAY, HOUR, Run, room

from agent.incidents.policy import INSTEAD
from agent.incidents.wording import SENTENCES
from models import codec
from models.signals.detector import EVERY_VALUE, Detector
from models.signals.device_catalogue import DETECTORS, KINDS
from models.signals.sample import Sample
from models.size import size_of

LIMITS = '[[channel]]\nmatch = "*/x"\nlimits = [-60, 90]\n'
# Seconds between readings, onset and length; then x, from its healthy value, the days since, and chance.
QUICK, SLOW = (600, 8 * DAY, DAY), (3 * HOUR, 30 * DAY, 25 * DAY)
FAULTS = {
    "code": (*QUICK, lambda x, days, chance: -127),
    "hot": (*QUICK, lambda x, days, chance: x + 80),
    "freeze": (*QUICK, lambda x, days, chance: 20.0),
    "jitter": (*QUICK, lambda x, days, chance: x + chance.gauss(0, 1.5)),
    "step": (*QUICK, lambda x, days, chance: x + 12),
    "spike": (*QUICK, lambda x, days, chance: x + 12 * (days == 1 / 144)),
    "halved": (600, 7.5 * DAY, DAY, lambda x, days, chance: 20 + (x - 20) / 4),
    "creep": (*SLOW, lambda x, days, chance: x + 0.45 * days),
    "swing": (*SLOW, lambda x, days, chance: 20 + (x - 20) / 8),
}
each_detector = pytest.mark.parametrize("detector", DETECTORS, ids=lambda detector: detector.__name__)


def device(fault, flat, alone):
    """A room or a steady pressure, `x`, alone or with two more probes that agree with it."""
    _, onset, lasts, corrupt = FAULTS[fault]
    air, chance = room(swing=0.0 if flat else 2.0, noise=0.1 if flat else 0.3), random.Random(1)

    def at(t):
        x = air(t)
        values = {} if alone else {name: x + chance.gauss(0, 0.02) for name in "yz"}
        return values | {"x": corrupt(x, (t - onset) / DAY, chance) if onset <= t < onset + lasts else x}

    return at


def machine():
    """It hums in two modes, and for a day in a third."""
    chance = random.Random(1)

    def at(t):
        levels = (9, 1) if 8 * DAY <= t < 9 * DAY else (9, 9) if t // (6 * HOUR) % 2 else (1, 1)
        return {name: chance.gauss(level, 0.05) for name, level in zip("xy", levels, strict=True)}

    return at


class Trial:
    def __init__(self, case, config=""):
        self.every, self.onset, self.lasts, _ = FAULTS[case[0] if case else "step"]
        self.signal, self.run = device(*case) if case else machine(), Run(LIMITS + config)

    def until(self, share):
        """Play to this share of the fault's length; more than 1 goes on past its end."""
        self.run.play(
            (self.onset + share * self.lasts - self.run.now) // self.every * self.every,
            self.every,
            self.signal,
        )
        return self

    def said_by(self, detector):
        return [event for event in self.run.events if event["evidence"]["cause"] in detector.SENTENCES]

    def instance(self, detector):
        watched = self.run.pipeline.devices["dev"]
        holder = watched.channels["x"] if issubclass(detector, Detector) else watched
        return next(each for each in holder.detectors if type(each) is detector), holder


@functools.cache
def played(case):
    return Trial(case).until(2)


@functools.cache
def a_case_for(detector):
    cases = [
        (),
        *((fault, False, alone) for alone in (True, False) for fault in FAULTS),
        ("step", True, True),
    ]
    noticed = (case for case in cases if played(case).said_by(detector))
    case = next(noticed, None)
    assert case is not None, f"add a fault that {detector.__name__} notices to FAULTS"
    return case


@each_detector
def test_its_kinds_agree_with_the_others_and_its_causes_are_its_own(detector):
    assert detector.KINDS and all(KINDS[kind.name] == kind for kind in detector.KINDS)
    assert detector.SENTENCES.items() <= SENTENCES.items()


@each_detector
def test_it_reports_a_fault_in_words_and_that_clears_when_it_is_over(detector):
    trial = played(a_case_for(detector))
    assert trial.run.pipeline.crashes.count == 0
    for event in trial.said_by(detector):
        assert event["kind"] in [kind.name for kind in detector.KINDS]
        assert "nan" not in event["message"] and "{" not in event["message"]
        assert event["state"] == "once" or trial.run.found(incident=event["incident"], state="cleared")


@each_detector
def test_it_raises_no_alert_before_the_fault(detector):
    trial = played(a_case_for(detector))
    assert [e for e in trial.said_by(detector) if e["at"] < trial.onset and e["severity"] != "info"] == []


@each_detector
def test_it_is_disabled_by_the_names_of_its_kinds(detector):
    config = f'[[channel]]\nmatch = "*"\ndisable = {[kind.name for kind in detector.KINDS]}'
    assert Trial(a_case_for(detector), config).until(1).said_by(detector) == []


@each_detector
def test_it_stays_within_its_size_and_continues_identically_after_a_restore(detector):
    trial, unbroken = Trial(a_case_for(detector)).until(0.9), played(a_case_for(detector))
    instance, _ = trial.instance(detector)
    growth = 0 if isinstance(instance, Detector) else instance.growth(3)
    assert size_of(instance) <= 1.1 * size_of(detector()) + growth + 160
    trial.run.restore()
    assert trial.until(2).run.events == unbroken.run.events
    assert codec.dump(trial.instance(detector)[0]) == codec.dump(unbroken.instance(detector)[0])


@each_detector
def test_stating_its_conditions_changes_nothing(detector):
    instance, holder = Trial(a_case_for(detector)).until(0.9).instance(detector)
    before, first, second = codec.dump(instance), Sample(), Sample()
    holder.state(first)
    holder.state(second)
    assert [(c.cause, c.strength) for c in first.conditions] == [
        (c.cause, c.strength) for c in second.conditions
    ]
    assert codec.dump(instance) == before


@pytest.mark.parametrize("detector", [d for d in DETECTORS if getattr(d, "SEES", EVERY_VALUE) != EVERY_VALUE])
def test_it_never_sees_an_invalid_value(detector):
    trial = Trial(("step", False, True)).until(0.001)
    trial.run.play(2 * HOUR, 600, lambda t: 20.0)
    before = codec.dump(trial.instance(detector)[0])
    for x in (math.nan, math.inf, -127.0):
        trial.run.play(60, 60, lambda t, x=x: x)
    assert codec.dump(trial.instance(detector)[0]) == before


@each_detector
def test_what_the_owner_accepts_is_no_longer_stated(detector):
    trial = Trial(a_case_for(detector)).until(0.9)
    answer = trial.run.command("accept", target="dev")
    assert all(each["effect"].endswith(".") for each in answer["accepted"])
    trial.until(0.95)
    assert [
        each.cause
        for each in trial.run.pipeline.incidents
        if each.cause in detector.SENTENCES.keys() - INSTEAD
    ] == []


@each_detector
def test_a_checkpoint_from_before_it_existed_takes_it_on(detector):
    trial = Trial(()).until(-7)
    _, holder = trial.instance(detector)
    expected = list(map(type, holder.detectors))
    holder.detectors = tuple(each for each in holder.detectors if type(each) is not detector)
    trial.run.restore()
    assert list(map(type, trial.instance(detector)[1].detectors)) == expected
