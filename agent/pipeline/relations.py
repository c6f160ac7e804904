# driftd: compile
"""Every few minutes, checks that a device's tightly linked channels still fit together."""

from __future__ import annotations

from typing import Final

from agent.incidents.incidents import Incidents
from agent.pipeline.device import Device
from agent.pipeline.mode_watch import is_at_home
from models.signals.baseline.history import PERIOD, PERIODS
from models.signals.finding import RAISED, Finding

CANDIDATES: Final = 16  # a channel looks for a partner among this many before it


def end_period(device: Device, incidents: Incidents) -> None:
    """However many links break, the device has one incident, since it may all be one channel's doing."""
    now = device.timeline.time
    device.period_ends = (now // PERIOD + 1.0) * PERIOD
    device.periods += 1
    for channel in device.channels.values():
        channel.drift.history.end_period()
    if device.periods % PERIODS == 0:
        _choose_partners(device)
    broken, ended = False, ""
    for name, channel in device.channels.items():
        link, history = channel.drift.link, channel.drift.history
        if not link.partner:
            continue
        partner = device.channels.get(link.partner)
        if partner is None or "relation" in channel.rules.disabled or "relation" in partner.rules.disabled:
            ended = "unwatched" if link.raised else ended
            link.restart("", now)
            continue
        if channel.drift.calibration.at_fault() or partner.drift.calibration.at_fault():
            ended = "explained" if link.raised else ended
            link.restart("", now)
            continue
        margin = max(channel.rules.margin, partner.rules.margin)
        was_raised = link.raised
        ended = link.end_period(history, partner.drift.history, margin, now) or ended
        broken = broken or link.raised
        if link.raised and not was_raised and not is_at_home(device):
            y = partner.drift.history.periods[0]
            implied, reach = link.implied(y), link.reach(margin, history.resolution)
            finding = Finding("relation", "misfit", RAISED, False, history.periods[0], now - link.onset)
            finding.expecting(implied - reach, implied + reach).noting("channel", name)
            incidents.report(
                device.name, None, finding.noting("partner", link.partner).noting("partner_value", y)
            )
    if not broken and (device.name, None, "relation") in incidents.open:
        incidents.clear(device.name, None, "relation", ended or "recovered")


def _choose_partners(device: Device) -> None:
    histories = [(name, channel.drift.history) for name, channel in device.channels.items()]
    for index, channel in enumerate(device.channels.values()):
        earlier = dict(histories[max(0, index - CANDIDATES) : index])
        channel.drift.link.choose(channel.drift.history, earlier, device.timeline.time)
