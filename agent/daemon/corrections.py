"""The owner's answers to what driftd reports: accept, mute, relearn and forget."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import TYPE_CHECKING

from agent.control_socket import Json
from agent.errors import UsageError
from agent.pipeline.device import Device
from agent.pipeline.events import timestamp
from agent.pipeline.incidents import Key
from agent.pipeline.mutes import WEEKDAYS, covers
from agent.pipeline.mutes import Mute as StoredMute
from agent.pipeline.pipeline import Pipeline
from agent.settings.tables import setting
from agent.settings.values import ExpectedError, Glob, flag, list_of, one_of, text, time_span
from models.signals.modes import Modes
from models.signals.novelty import Novelty
from models.signals.rhythm import Rhythm
from models.units import DAY, HOUR, MINUTE

if TYPE_CHECKING:
    from agent.daemon.daemon import Daemon

MOST_MUTES = 100
LONGEST_TARGET = 1024
LONGEST_MUTE = 3650 * DAY
# Incidents that follow from the configuration or from a fact, and what to do about each instead.
NOT_ACCEPTABLE = {
    "limit": "change its limits",
    "outside-valid": "change its valid range",
    "not-a-number": 'mute it, or disable "invalid" for it',
    "bad-mode": "label the mode again, without --bad",
    "predicted": "label the state that it is really in",
}


def _chosen(pipeline: Pipeline, target: str) -> list[tuple[Device, str | None]]:
    """Whole devices (with None) and single channels. An exact name wins over a glob."""
    if target in pipeline.devices:
        return [(pipeline.devices[target], None)]
    glob, found = Glob(target), list[tuple[Device, str | None]]()
    for device in pipeline.devices.values():
        if glob.matches(device.name):
            found.append((device, None))
        else:
            found += [(device, name) for name in device.channels if glob.matches(f"{device.name}/{name}")]
    if not found:
        raise UsageError(f"no device or device/channel matches {target}; `driftd status` lists them")
    return found


def _paths(chosen: list[tuple[Device, str | None]]) -> list[str]:
    return [f"{device.name}/{name}" if name else device.name for device, name in chosen]


@dataclass(frozen=True, kw_only=True)
class Accept:
    target: str = setting(text)

    def obey(self, daemon: Daemon) -> Json:
        pipeline = daemon.pipeline
        incidents = pipeline.incidents
        keys = [key for key, incident in incidents.open.items() if incident.id == self.target]
        if not keys:
            for device, name in _chosen(pipeline, self.target):
                keys += [key for key in incidents.open if key[0] == device.name and name in (None, key[1])]
                for channel in [device.channels[name]] if name else device.channels.values():
                    channel.detector(Novelty).accept()
                incidents.changed_devices.add(device.name)
        accepted, left_open = [], []
        for key in keys:
            about = dict(zip(("device", "channel", "kind"), key, strict=True))
            if advice := _accept(pipeline, key):
                left_open.append(about | {"instead": advice})
            else:
                accepted.append(about)
        return {"accepted": accepted, "left_open": left_open}


def _accept(pipeline: Pipeline, key: Key) -> str:
    """Make an incident part of what is normal, or else say what to do about it."""
    name, channel, kind = key
    incident, device = pipeline.incidents.open[key], pipeline.devices.get(name)
    if kind in ("link", "capacity") or incident.cause in NOT_ACCEPTABLE:
        return NOT_ACCEPTABLE.get(incident.cause, "mend its cause, or mute it")
    if device and kind == "silent":
        (device.channels[channel] if channel else device).rhythm.accept(pipeline.clock.elapsed)
        device.offline_since = float("inf")
    elif device and channel:
        device.channels[channel].accept(kind, incident.value)
    elif device and kind == "relation":
        for each in device.channels.values():
            if each.drift.link.raised:
                each.drift.link.restart("", device.timeline.time)
    pipeline.incidents.clear(*key, "owner-accepted")
    return ""


@dataclass(frozen=True, kw_only=True)
class Relearn:
    target: str = setting(text)

    def obey(self, daemon: Daemon) -> Json:
        pipeline = daemon.pipeline
        chosen = _chosen(pipeline, self.target)
        for device, name in chosen:
            pipeline.incidents.clear_all(device.name, "reset", name)
            for channel in [name] if name else list(device.channels):
                pipeline.census.start_channel(device, channel)
            if name is None:
                device.rhythm, device.merged = Rhythm(pipeline.clock.elapsed), False
                device.modes = Modes()
                pipeline.modes.changed.add(device.name)
        return {"relearning": _paths(chosen)}


@dataclass(frozen=True, kw_only=True)
class Forget:
    target: str = setting(text)

    def obey(self, daemon: Daemon) -> Json:
        census = daemon.pipeline.census
        chosen = _chosen(daemon.pipeline, self.target)
        for device, name in chosen:
            if name and len(device.channels) > 1:
                census.remove_channel(device, name, "unwatched")
            else:
                census.remove_device(device, "unwatched")
                daemon.pipeline.modes.changed.add(device.name)
        return {"forgotten": _paths(chosen)}


def _window(value: object) -> tuple[float, float]:
    """Seconds after midnight, and a length."""
    match = re.fullmatch(r"([01]?\d|2[0-3]):([0-5]\d) *[-–] *([01]?\d|2[0-4]):([0-5]\d)", str(value).strip())
    if not match:
        raise ExpectedError('two times of day, such as "02:00-03:30"')
    start, end = (int(match[first]) * HOUR + int(match[first + 1]) * MINUTE for first in (1, 3))
    return start, (end - start) % DAY or DAY


def _weekday(value: object) -> str:
    return one_of(WEEKDAYS)(str(value)[:3])


@dataclass(frozen=True, kw_only=True)
class Mute:
    """With no target, this only lists the mutes."""

    target: str = setting(text, "")
    length: float = setting(time_span, 0.0)
    daily: tuple[float, float] | None = setting(_window, None)
    days: tuple[str, ...] = setting(list_of(_weekday), WEEKDAYS)
    off: bool = setting(flag, False)

    def obey(self, daemon: Daemon) -> Json:
        pipeline = daemon.pipeline
        mutes = pipeline.incidents.mutes
        if self.target or self.length or self.daily or self.off:
            mutes.replace(self._changed(mutes.all(), pipeline.clock.wall))
            pipeline.due = pipeline.clock.elapsed
        paths = [(device.name, name) for device in pipeline.devices.values() for name in device.channels]
        return {
            "mutes": [
                _shown(mute) | {"channels": sum(covers(mute["target"], *p) for p in paths)}
                for mute in mutes.all()
            ]
        }

    def _changed(self, mutes: list[StoredMute], now: float) -> list[StoredMute]:
        if not self.target or len(self.target) > LONGEST_TARGET:
            raise UsageError(f"name what to mute, in at most {LONGEST_TARGET} characters")
        if bool(self.length) + bool(self.daily) + self.off != 1 or (self.days != WEEKDAYS and not self.daily):
            raise UsageError("give one of: a length such as 2h; a daily window, with or without days; or off")
        if self.off:
            if all(mute["target"] != self.target for mute in mutes):
                raise UsageError(f"there is no mute for exactly {self.target}; `driftd mute` lists them")
            return [mute for mute in mutes if mute["target"] != self.target]
        if self.daily:
            new = {
                "target": self.target,
                "start": self.daily[0],
                "length": self.daily[1],
                "days": list(self.days),
            }
            kept = [mute for mute in mutes if mute != new]
        else:
            new = {"target": self.target, "until": now + min(self.length, LONGEST_MUTE)}
            kept = [mute for mute in mutes if mute["target"] != self.target or "until" not in mute]
        if len(kept) >= MOST_MUTES:
            raise UsageError(f"there are {MOST_MUTES} mutes already; turn some off, or use a glob")
        return [*kept, new]


def _shown(mute: StoredMute) -> Json:
    if "until" in mute:
        return {"target": mute["target"], "until": timestamp(mute["until"])}
    start, end = (timestamp(second)[11:16] for second in (mute["start"], mute["start"] + mute["length"]))
    return {"target": mute["target"], "daily": f"{start}-{end}", "days": mute["days"]}
