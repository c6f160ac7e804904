"""Passes on what was found about a channel, unless the owner or the device's mode says not to."""

from __future__ import annotations

from agent.incidents.incidents import Incidents
from agent.pipeline.device import Device
from agent.pipeline.mode_watch import explains
from models.signals.finding import CLEARED, Finding


def report(incidents: Incidents, device: Device, name: str, findings: list[Finding]) -> None:
    channel = device.channels[name]
    for finding in findings:
        if channel.nature.counter and finding.kind not in ("invalid", "limit"):
            finding.noting("judged_by", "hourly rate")
        if channel.rules.unit and finding.cause != "sentinel":
            finding.noting("unit", channel.rules.unit)
        explained = finding.state != CLEARED and explains(device, name, finding.kind)
        if finding.kind not in channel.rules.disabled and not explained:
            incidents.report(device.name, name, finding)
