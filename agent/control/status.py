"""What a daemon says about itself, on its status topic and to `driftd status`."""

from __future__ import annotations

from itertools import islice
from typing import Any

from agent.base.version import VERSION
from agent.control.control_socket import EncodedList
from agent.daemon.inputs import MqttInput
from agent.daemon.node import Node
from agent.incidents.events import SCHEMA, publishable, timestamp
from agent.incidents.incident import Incident
from agent.pipeline.device import Device
from agent.pipeline.states import state_of
from agent.pipeline.unmatched import unmatched
from drivers.mqtt.abilities import Feature
from drivers.mqtt.losses import TOO_LARGE
from models.synopses.tilted import DAYS, HOURS, MINUTES

MOST_LISTED = 20  # on the status topic, which must fit any broker's packet limit
MOST_HISTORIES = 16  # channels a request, since no readings are taken while it is answered
LEVELS = {"minutes": MINUTES, "hours": HOURS, "days": DAYS}


def summary(node: Node, most_listed: int | None = MOST_LISTED) -> dict[str, Any]:
    pipeline, upstream = node.pipeline, node.connections.upstream
    registry, incidents = pipeline.registry, pipeline.incidents.open
    brokers = node.connections.brokers
    return {
        "schema": SCHEMA,
        "state": "online",
        "node": node.settings.agent.node,
        "version": VERSION,
        "time": timestamp(pipeline.clock.wall),
        "messages": node.connections.intake.messages,
        "readings": pipeline.readings,
        "devices": len(pipeline.devices),
        "channels": sum(len(device.channels) for device in pipeline.devices.values()),
        "on_probation": len(registry.probation.sightings),
        "skipped": {
            "unreadable": node.connections.intake.refused,
            "too_large": sum(each.driver.losses.times(TOO_LARGE) for each in brokers),
            "late": pipeline.late,
            "repeated": pipeline.repeated,
            "internal_errors": pipeline.crashes.count,
            "over_budget": registry.budget.refused,
            "dropped_from_probation": registry.probation.dropped,
        },
        "memory": {"budget": registry.budget.total, "used": registry.used},
        "outbox": node.journal.depth,
        "upstream": {"up": upstream.up, "problem": upstream.problem},
        "sources": [
            {"name": source.name, "up": not source.problem, "problem": source.problem}
            for source in islice(pipeline.silence.sources.values(), most_listed)
        ],
        "brokers": [_broker(each, most_listed) for each in brokers[:most_listed]],
        "learners": pipeline.learners.report()[:most_listed] if pipeline.learners else [],
        "open_incidents": len(incidents),
        "incidents": [_incident(each) for each in islice(reversed(incidents.values()), most_listed)],
    }


def details(node: Node) -> dict[str, Any]:
    now = node.pipeline.clock.elapsed
    watched = EncodedList(_device(device, now) for _, device in sorted(node.pipeline.devices.items()))
    whole = summary(node, None)
    if learners := node.pipeline.learners:
        for learner in whole["learners"]:
            learner["memory"] = learners.memory_of(learner["device"])
    whole["unmatched"] = [
        each._asdict() | {"message": str(each)} for each in unmatched(node.settings, node.pipeline)
    ]
    return whole | {"last_unreadable": node.connections.intake.last_refusal, "watched": watched}


def channel_paths(value: object) -> list[list[str]]:
    """Reads the `history` field of a request."""
    if (
        isinstance(value, list)
        and len(value) <= MOST_HISTORIES
        and all(isinstance(path, list) and list(map(type, path)) == [str, str] for path in value)
    ):
        return value
    raise ValueError(f"expected at most {MOST_HISTORIES} pairs of a device and a channel")


def histories(node: Node, paths: list[list[str]]) -> dict[str, Any]:
    """The start, lowest and highest of each period that had values. A channel that has gone is left out."""
    now, found = node.pipeline.clock.wall, []
    for device_name, name in paths:
        device = node.pipeline.devices.get(device_name)
        if device and (channel := device.channels.get(name)):
            tilted = channel.summary.tilted
            periods = {
                key: [
                    (start, each.low, each.high) for start, each in tilted.history(level, now) if each.count
                ]
                for key, level in LEVELS.items()
            }
            found.append(
                {"device": device_name, "channel": name, "expected": channel.expected_range(), **periods}
            )
    return {"time": timestamp(now), "history": found}


def _broker(connection: MqttInput, most_listed: int | None) -> dict[str, Any]:
    def owners(filters: set[str]) -> list[str]:
        return [each for each in connection.topics if each in filters][:most_listed]

    link = connection.driver
    limits = [feature.value for feature in Feature if feature in link.lacking]
    if size := link.withheld_above:
        limits.append(f"the broker withholds messages larger than {size:,} bytes, and they cannot be counted")
    return {
        "name": connection.broker.address,
        "limits": limits,
        "refused_filters": link.refused_topics[:most_listed],
        "qos_0_filters": owners(set(link.downgraded_topics)),
        "unheard_filters": owners(set(link.unheard_topics).difference(link.refused_topics)),
        "losses": [
            {"cause": cause, "count": loss.times, "last": timestamp(loss.last), "detail": loss.detail}
            for cause, loss in link.losses.items()
        ],
    }


def _incident(incident: Incident) -> dict[str, Any]:
    return {
        "device": incident.place.device,
        "channel": incident.place.channel,
        "kind": incident.kind,
        "incident": incident.id,
        "severity": incident.severity,
        "since": timestamp(incident.since),
        "message": incident.message,
    }


def _device(device: Device, now: float) -> dict[str, Any]:
    return {
        "device": device.name,
        "source": device.source,
        "mode": (state_of(device) or {}).get("state"),
        "modes": [
            {"mode": mode.number, "name": mode.name, "bad": mode.bad, "readings": int(mode.cluster.count)}
            for mode in device.modes().modes.modes
        ],
        "quiet_seconds": round(now - device.timeline.arrived, 1),
        "channels": [
            {
                "channel": name,
                "value": publishable(channel.last_valid()),
                "readings": int(channel.summary.moments.count),
                "warm": channel.baseline.profile.warm,
                "warm_up": round(channel.warm_up(), 3),
                "recent": channel.summary.recent.values(),
                "signal": channel.baseline.signal.name(),
            }
            for name, channel in device.channels.items()
        ],
    }
