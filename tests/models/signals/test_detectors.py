"""What every detector in the catalogue must do."""

import functools
import math
import random

import pytest
from simulated import DAY, HOUR, START, Run, room, settings_from

from agent.incidents.events import KINDS_BY_CLASS
from agent.incidents.wording import SENTENCES
from agent.pipeline.playback import Playback
from drivers.reading import Reading
from models import codec
from models.signals.catalogue import DETECTORS
from models.signals.detector import SOUND
from models.size import size_of

EVERY = 600
ONSET = 8 * DAY
# Of a healthy value, the readings since the onset, and chance. Each detector must notice one.
FAULTS = {
    "freeze": lambda x, step, chance: 20.0,
    "jitter": lambda x, step, chance: x + chance.gauss(0, 1.5),
    "step": lambda x, step, chance: x + 12,
    "spike": lambda x, step, chance: x + 12 * (step == 1),
    "ramp": lambda x, step, chance: x + 0.3 * step,
    "square": lambda x, step, chance: x + 3 * (step // 4 % 2),
}
each_detector = pytest.mark.parametrize("detector", DETECTORS, ids=lambda detector: detector.__name__)


def readings(fault, start, end):
    healthy, chance = room(), random.Random(1)
    for t in range(0, end, EVERY):
        x = healthy(t)
        if ONSET <= t < ONSET + DAY:
            x = FAULTS[fault](x, (t - ONSET) // EVERY, chance)
        if t >= start:
            yield Reading("dev", {"x": x}, float(START + t))


def play(fault, end=ONSET + 3 * DAY, config=""):
    events = []
    playback = Playback(settings_from(config), "source", lambda event: events.append(event.fields))
    playback.play(readings(fault, 0, end))
    return playback, events


def channel_of(playback):
    return playback.pipeline.devices["dev"].channels["x"]


def said_by(detector, events):
    return [event for event in events if event["evidence"]["cause"] in detector.SENTENCES]


@functools.cache
def a_fault_for(detector):
    noticed = (fault for fault in FAULTS if said_by(detector, play(fault)[1]))
    return next(noticed, None) or pytest.fail(f"add a fault that {detector.__name__} notices to FAULTS")


@each_detector
def test_its_kinds_have_a_class_and_its_causes_are_its_own(detector):
    assert detector.KINDS and all(kind in KINDS_BY_CLASS[name] for kind, name in detector.KINDS.items())
    assert detector.SENTENCES.items() <= SENTENCES.items()


@each_detector
def test_it_reports_a_fault_in_words_and_clears_when_that_is_over(detector):
    playback, events = play(a_fault_for(detector))
    assert playback.pipeline.crashes.count == 0
    for event in said_by(detector, events):
        assert detector.KINDS[event["kind"]] == event["class"]
        assert "x " in event["message"] and "nan" not in event["message"]
    assert not playback.pipeline.incidents.open


@each_detector
def test_it_raises_no_alert_on_a_healthy_channel(detector):
    assert said_by(detector, Run().play(21 * DAY, EVERY, room()).found(severity="warning")) == []


@each_detector
def test_it_is_disabled_by_the_names_of_its_kinds(detector):
    config = f'[[channel]]\nmatch = "*"\ndisable = {list(detector.KINDS)}'
    assert said_by(detector, play(a_fault_for(detector), config=config)[1]) == []


@each_detector
def test_its_size_is_fixed_and_it_continues_identically_after_a_restore(detector):
    fault, pause = a_fault_for(detector), ONSET + 12 * HOUR
    playback, events = play(fault, pause)
    channel = channel_of(playback)
    channel.detectors = tuple(codec.load(codec.dump(each)) for each in channel.detectors)
    playback.play(readings(fault, pause, ONSET + 3 * DAY))
    unbroken, expected = play(fault)
    assert events == expected
    assert codec.dump(channel.detector(detector)) == codec.dump(channel_of(unbroken).detector(detector))
    assert size_of(channel.detector(detector)) == pytest.approx(size_of(detector()), abs=64)


@each_detector
def test_it_never_sees_an_invalid_value(detector):
    playback, _ = play("step", ONSET)
    before = codec.dump(channel_of(playback).detector(detector))
    playback.play([Reading("dev", {"x": x}, None) for x in (math.nan, math.inf, -127.0)])
    assert codec.dump(channel_of(playback).detector(detector)) == before


@each_detector
def test_once_accepted_its_fault_is_learned_from(detector):
    fault, pause = a_fault_for(detector), ONSET + 20 * HOUR
    playback, _ = play(fault, pause)
    for _, _, kind in playback.pipeline.incidents.open:
        channel_of(playback).accept(kind, None)
    playback.play(readings(fault, pause, pause + EVERY))
    assert channel_of(playback).verdict == SOUND


@each_detector
def test_a_channel_saved_before_it_existed_takes_it_on(detector):
    playback, _ = play("step", DAY)
    registry, device = playback.pipeline.registry, playback.pipeline.devices["dev"]
    channel = channel_of(playback)
    channel.detectors = tuple(each for each in channel.detectors if type(each) is not detector)
    registry.remove_device(device, "unwatched")
    registry.restore(codec.load(codec.dump(device)))
    assert tuple(map(type, channel_of(playback).detectors)) == DETECTORS
