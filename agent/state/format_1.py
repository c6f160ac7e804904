"""Reads what state format 1 stored and later formats store differently.

Each step is given a model's saved attributes, with their own parts already read, and returns today's model.
What a step does not set is as in a new model.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

from agent.base.clock import Clock
from agent.incidents.incident import Incident
from agent.incidents.spells import BRIEF, Spells
from agent.incidents.subject import CHANNEL, DEVICE, ITSELF, LEARNER, SOURCE, Place
from agent.pipeline import budget, outages, source
from agent.pipeline.device import Device
from agent.pipeline.pipeline import Pipeline
from agent.pipeline.rulebook import Rulebook
from agent.pipeline.subjects import ChannelSubject, DeviceSubject
from agent.pipeline.timeline import Timeline
from models.model import Model
from models.signals import screen
from models.signals.anomalies.control_chart import ControlChart
from models.signals.anomalies.displacement import Displacement
from models.signals.anomalies.limit import Limit
from models.signals.anomalies.records import Records
from models.signals.anomalies.runaway import Runaway
from models.signals.baseline.baseline import Baseline
from models.signals.baseline.history import DAYS_AWAY
from models.signals.baseline.profile import Profile
from models.signals.baseline.rhythm import Rhythm
from models.signals.channel import Channel
from models.signals.condition import HIGH, LOW, Condition
from models.signals.drift.calibration import Calibration
from models.signals.drift.level import Level
from models.signals.drift.relation import Relation
from models.signals.drift.relations import Relations
from models.signals.drift.spread import Spread
from models.signals.failures.flatline import Flatline
from models.signals.failures.invalid import Invalid
from models.signals.failures.noisy import READINGS_OVER, TIMES_PEAK, Noisy
from models.signals.failures.stay import Stay
from models.signals.modes.detector import ModeDetector
from models.signals.rules import Rules
from models.units import DAY

Saved = dict[str, Any]
M = TypeVar("M", bound=Model)
# These are left as they were saved, for the step of the device that holds them, which knows more.
_PARTS = ("channel", "invalid", "limit", "displacement", "novelty", "drift", "level", "spread", "calibration")
GROWTH = 0.15  # the most by which a device takes more memory than it did
_GOOD_TO_CLEAR = 10
_UNMEASURED = {"noisy": 4.0, "calibration": 4.0}  # how far their true strength may be above the first guess
_LINK_ASPECTS = {"link-down": source.DOWN, "link-empty": source.EMPTY, "link-quiet": outages.WHOLE_SOURCE}


def steps(elapsed: float, rulebook: Rulebook) -> dict[str, Callable[[Saved], object]]:
    return {f"{name}/1": dict for name in _PARTS} | {
        "device/1": partial(_device, elapsed, rulebook),
        "timeline/1": lambda saved: _made(Timeline(Clock(0.0, 0.0)), saved),
        "rhythm/1": lambda saved: _made(Rhythm(0.0), saved),
        "profile/1": lambda saved: _made(Profile(), saved, level_age=saved["age"]),
        "runaway/1": lambda saved: _made(Runaway(), saved, calm=0.0, jumped_at=saved["onset"]),
        "stay/1": lambda saved: _made(Stay(0.0), _renamed(saved, reported="excessive")),
        "steady/1": lambda saved: _made(
            ControlChart(), _renamed(saved, baseline="centre"), opposite=saved["precedent"]
        ),
        "link/1": lambda saved: _made(Relation(), _renamed(saved, raised="broken")),
        "flatline/1": _flatline,
        "noisy/1": _noisy,
    }


def _made(model: M, saved: Saved, **more: object) -> M:
    for name, value in (saved | more).items():
        setattr(model, name, value)
    return model


def _renamed(saved: Saved, **names: str) -> Saved:
    return {names.get(name, name): value for name, value in saved.items()}


def _only(saved: Saved, names: str) -> Saved:
    return {name: saved[name] for name in names.split()}


def _device(elapsed: float, rulebook: Rulebook, saved: Saved) -> Device:
    rhythm, timeline = saved["rhythm"], saved["timeline"]
    device = Device(saved["name"], saved["source"], Clock(elapsed, 0.0))
    _made(device, _only(saved, "timeline rhythm disturbed_at offline_since times_offline"))
    # How much of a shorter silence had been listened to was not kept.
    device.listened = elapsed if rhythm.silent else rhythm.last
    if saved["merged"]:
        device.outage, device.witnesses = outages.WHOLE_SOURCE, 1
    relations = _made(Relations(), _only(saved, "periods period_ends"))
    for name, each in saved["channels"].items():
        device.channels[name] = _channel(each, rulebook.rules_for(device.name, name), timeline)
        if (relation := each["drift"]["link"]).partner:
            relations.relations[name] = _made(relation, {"misfit_x": each["profile"].value})
    device.detectors = (
        _made(ModeDetector(), {"modes": saved["modes"], "entered_at": timeline.time}),
        relations,
    )
    return device


def _channel(saved: Saved, rules: Rules, timeline: Timeline) -> Channel:
    signal, profile, drift = saved["nature"], saved["profile"], saved["drift"]
    flatline, noisy, displacement, records = saved["detectors"]
    profile.activity, history = records.pop("activity"), drift["history"]
    if displacement["alerted"]:
        displacement["steady"].shifted = 0.0
    baseline = _made(Baseline(), _only(saved, "rate profile calm"), signal=signal, history=history)
    baseline.scale, baseline.born = rules.scale, 0.0
    invalid = _invalid(saved["invalid"], rules, signal.value)
    last = signal.value / rules.scale if signal.count else math.nan
    deviation = profile.deviation / rules.scale if profile.warm and not signal.counter else 0.0
    channel = _made(Channel(rules, 0.0), _only(saved, "rhythm summary"), baseline=baseline)
    channel.stamp, channel.time, channel.rejected = timeline.wall, timeline.time, bool(invalid.problem)
    channel.sent = math.inf if invalid.problem or not signal.count else last
    today = {"value": history.means[0], "began": timeline.time - DAYS_AWAY * DAY, "strength": 1.0}
    level, spread, calibration = (drift[name] for name in ("level", "spread", "calibration"))
    usual = dict.fromkeys(("quiet", "usual", "lively"), spread["usual"])
    channel.detectors = (
        invalid,
        _made(Limit(), {"last": last, "onset": timeline.time}, deviation=deviation),
        flatline,
        noisy,
        displacement["steady"],
        _displacement(displacement, profile),
        _made(Records(), _renamed(records, familiar="visited")),
        _made(Level(), today | _episode(level, "mean reach")),
        _made(Spread(), today | _episode(spread, "reach") | usual, value=history.deviation(0)),
        _calibration(today | _episode(calibration, "blamed onset"), calibration["kept"]),
    )
    return channel


def _invalid(saved: Saved, rules: Rules, last: float) -> Invalid:
    """A code that the owner had accepted for ever is now accepted only while it lasts."""
    invalid = _made(Invalid(), _only(saved, "code spells onset longest"), ended=saved["seen_at"])
    invalid.good = _GOOD_TO_CLEAR - saved["good_needed"]
    if last == saved["real"] * rules.scale:
        invalid.code, invalid.accepted = saved["real"], True
    elif not invalid.good:
        invalid.problem = screen.NOT_A_NUMBER if saved["code"] == math.inf else screen.SENTINEL
        sent = saved["code"] in screen.SENTINELS  # any other code was kept as scaled
        if invalid.problem == screen.SENTINEL and not sent:
            invalid.code = saved["code"] / rules.scale
        if (
            math.isfinite(invalid.code)
            and not rules.valid_low <= invalid.code * rules.scale <= rules.valid_high
        ):
            invalid.problem = screen.OUTSIDE_VALID
    return invalid


def _flatline(saved: Saved) -> Flatline:
    flatline = _made(Flatline(), saved)
    stays = (saved["run"], saved["ceiling"], saved["floor"])
    if stay := max((each for each in stays if each.excessive), key=lambda each: each.tally, default=None):
        flatline.value, flatline.onset, flatline.longest_before = stay.value, stay.onset, stay.record
        flatline.seen_at = saved["run"].onset
    return flatline


def _noisy(saved: Saved) -> Noisy:
    holds, jitter = saved.pop("raised"), saved["jitter"]
    limit = max(
        TIMES_PEAK * saved["peak"], jitter / 3.0
    )  # which is the most that jitter was let exceed it by
    return _made(Noisy(), saved, limit=limit, size=2.0 * jitter, over=READINGS_OVER if holds else 0.0)


def _displacement(saved: Saved, profile: Profile) -> Displacement:
    displacement = _made(Displacement(), {"home": saved["runaway"]})
    home = displacement.home
    if home.away:
        displacement.leave(profile, home.jump, 0.5 * (home.low + home.high))
        displacement.kind, displacement.both = saved["kind"], False
        displacement.side = math.copysign(1.0, home.furthest)
    return displacement


def _episode(saved: Saved, names: str) -> Saved:
    return _only(saved, f"days_calm {names}") | {"holds": saved["raised"]}


def _calibration(saved: Saved, kept: Any) -> Calibration:
    calibration = _made(Calibration(), saved)
    for index, cell in enumerate(kept):  # each witness has gained a sixth cell
        calibration.kept[index + index // 5] = cell
    calibration.kept[5] = calibration.kept[11] = 0.0
    return calibration


def incident(key: list[Any], saved: Saved, pipeline: Pipeline) -> Incident:
    """Call this once the devices are restored. What is true of it now is taken to have been told."""
    name, channel, kind = key
    cause, device = saved["cause"], pipeline.devices.get(name)
    scope = {"link": SOURCE, "capacity": ITSELF, "concept": LEARNER}.get(kind, CHANNEL if channel else DEVICE)
    place = Place(name, channel, LEARNER if cause == "predicted" else scope)
    now, stated = pipeline.clock.elapsed, list[Condition]()
    if device and place.scope in (CHANNEL, DEVICE) and (channel is None or channel in device.channels):
        subject = (
            ChannelSubject(device, pipeline.clock, channel)
            if channel
            else DeviceSubject(device, pipeline.clock)
        )
        now, stated = subject.now(), subject.conditions()
    elif place.scope == LEARNER and pipeline.learners and name in pipeline.learners.bindings:
        stated = pipeline.learners.bindings[name].conditions()
    condition = next((each for each in stated if each.kind == kind), Condition(kind, cause, False))
    if kind == "limit" and saved["value"] is not None:
        too_high = saved["value"] > pipeline.registry.rulebook.rules_for(name, channel).limit_high
        condition.aspect = HIGH if too_high else LOW
    elif kind == "link":
        _take_link(condition, name, saved["evidence"], pipeline)
    elif cause == budget.FULL:
        condition.aspect, room = cause, pipeline.registry.budget
        room.refuse(saved["evidence"]["refused"], max(room.room - room.taken, 0) + 1)
    kept = _only(saved, "id severity cause message branches")
    spells = Spells(now, now, hold=saved["hold"], usual=BRIEF, ended_at=now)
    found = Incident(place, kind, condition.aspect, saved["since"], spells, stated=False, **kept)
    condition.strength *= _UNMEASURED.get(kind, 1.0)
    found.told(condition, now)
    found.withheld = saved["withheld"] is not None
    return found


def drop_if_no_sensor(incident: Incident, pipeline: Pipeline) -> None:
    """A field that had only ever been null was watched, and had an alert that could never clear."""
    device, name = pipeline.devices.get(incident.place.device), incident.place.channel or ""
    channel = device.channels.get(name) if device and incident.cause == screen.NOT_A_NUMBER else None
    if device and channel and not (channel.baseline.signal.count or channel.rules.named):
        pipeline.registry.remove_channel(device, name, "unwatched")


def _take_link(condition: Condition, name: str, evidence: Saved, pipeline: Pipeline) -> None:
    condition.aspect = _LINK_ASPECTS[condition.cause]
    members = [each for each in pipeline.devices.values() if each.outage and each.source == name]
    if condition.cause == "link-quiet":
        condition.names = tuple(each.name for each in members)
        for each in members:
            each.witnesses = max(evidence["devices"], len(members))
    elif condition.cause == "link-empty":
        pipeline.notes.keep(
            source.UNHEARD, pipeline.notes.get(source.UNHEARD, {}) | {name: pipeline.clock.elapsed - DAY}
        )
