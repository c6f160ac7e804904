"""The owner's answers to what driftd reports: accept, relearn and forget."""

from __future__ import annotations

from dataclasses import dataclass

from agent.base.errors import UsageError
from agent.control.control_socket import Json
from agent.daemon.node import Node
from agent.incidents.subject import SOURCE
from agent.pipeline.device import Device
from agent.pipeline.pipeline import Pipeline
from agent.settings.tables import setting
from agent.settings.values import Glob, text

RELEARNING = (
    "Its range and its statistics start again. Error codes, your limits, silence, a long freeze and a large "
    "step are reported meanwhile; smaller faults after a day, and slow drift after 19 days."
)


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
        found = [each for each in pipeline.incidents if each.id == self.target]
        found = found or [each for each in pipeline.incidents.of(self.target) if each.place.scope == SOURCE]
        if not found or self.target in pipeline.devices:
            for device, name in _chosen(pipeline, self.target):
                open_there = pipeline.incidents.of(device.name)
                found += [
                    each for each in open_there if name in (None, each.place.channel) and each not in found
                ]
                for channel in [device.channels[name]] if name else device.channels.values():
                    channel.confirm()
                outages = [
                    each for each in pipeline.incidents.of(device.source) if each.aspect == device.outage
                ]
                found += [each for each in outages if each.place.scope == SOURCE and each not in found]
                pipeline.unsaved.devices.add(device.name)
        accepted, left_open = [], []
        for incident in found:
            if incident.key in pipeline.incidents.open:
                about = {
                    "device": incident.place.device,
                    "channel": incident.place.channel,
                    "kind": incident.kind,
                }
                closed, words = pipeline.policy.accept(incident)
                if closed:
                    accepted.append(about | {"effect": words})
                else:
                    left_open.append(about | {"instead": words})
        pipeline.look_again()
        return {"accepted": accepted, "left_open": left_open}


@dataclass(frozen=True, kw_only=True)
class Relearn:
    target: str = setting(text)

    def obey(self, node: Node) -> Json:
        pipeline = node.pipeline
        chosen, before = _chosen(pipeline, self.target), list(pipeline.incidents)
        for device, name in chosen:
            pipeline.registry.relearn(device, name)
        pipeline.look_again("reset")
        closed = sum(each.key not in pipeline.incidents.open for each in before)
        return {"relearning": _paths(chosen), "closed": closed, "effect": RELEARNING}


@dataclass(frozen=True, kw_only=True)
class Forget:
    target: str = setting(text)

    def obey(self, node: Node) -> Json:
        registry = node.pipeline.registry
        chosen = _chosen(node.pipeline, self.target)
        for device, name in chosen:
            if name:
                registry.remove_channel(device, name, "unwatched")
            else:
                registry.remove_device(device, "unwatched")
        node.pipeline.look_again()
        return {"forgotten": _paths(chosen)}
