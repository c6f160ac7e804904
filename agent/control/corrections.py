"""The owner's answers to what driftd reports: accept, relearn and forget."""

from __future__ import annotations

from dataclasses import dataclass

from agent.base.errors import UsageError
from agent.control.control_socket import Json
from agent.daemon.node import Node
from agent.incidents.incidents import Key
from agent.pipeline.device import Device
from agent.pipeline.pipeline import Pipeline
from agent.settings.tables import setting
from agent.settings.values import Glob, text
from models.signals.anomalies.records import Records
from models.signals.baseline.rhythm import Rhythm
from models.signals.modes.modes import Modes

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

    def obey(self, node: Node) -> Json:
        pipeline = node.pipeline
        incidents = pipeline.incidents
        keys = [key for key, incident in incidents.open.items() if incident.id == self.target]
        if not keys:
            for device, name in _chosen(pipeline, self.target):
                keys += [key for key in incidents.open if key[0] == device.name and name in (None, key[1])]
                for channel in [device.channels[name]] if name else device.channels.values():
                    channel.detector(Records).accept()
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

    def obey(self, node: Node) -> Json:
        pipeline = node.pipeline
        chosen = _chosen(pipeline, self.target)
        for device, name in chosen:
            pipeline.incidents.clear_all(device.name, "reset", name)
            for channel in [name] if name else list(device.channels):
                pipeline.registry.start_channel(device, channel)
            if name is None:
                device.rhythm, device.merged = Rhythm(pipeline.clock.elapsed), False
                device.modes = Modes()
                pipeline.modes.changed.add(device.name)
        return {"relearning": _paths(chosen)}


@dataclass(frozen=True, kw_only=True)
class Forget:
    target: str = setting(text)

    def obey(self, node: Node) -> Json:
        registry = node.pipeline.registry
        chosen = _chosen(node.pipeline, self.target)
        for device, name in chosen:
            if name and len(device.channels) > 1:
                registry.remove_channel(device, name, "unwatched")
            else:
                registry.remove_device(device, "unwatched")
                node.pipeline.modes.changed.add(device.name)
        return {"forgotten": _paths(chosen)}
