"""Show a running daemon's sources, devices, channels and open incidents.

example:
  sudo driftd status
  sudo driftd status --report now.html
"""

from __future__ import annotations

import sys
from argparse import ArgumentParser, Namespace
from collections import defaultdict
from functools import partial
from typing import Any

from agent.base.terminal import local_time, path_of, print_json, print_paragraph, print_table
from agent.base.text import counted, size
from agent.commands.options import add_config, add_json, ask_daemon
from agent.commands.outputs import add_report, check_output
from models.units import duration, number

BARS = "▁▂▃▄▅▆▇█"
PLAIN_BARS = "_.-~^"
RANGED = ("measurement", "intermittent", "counter", "angle")  # the kinds of signal that warm up
READINGS_TO_TELL = 50  # every channel looks constant at first
REMARKS_ON_FILTERS = {
    "refused_filters": "it refuses the subscription to",
    "qos_0_filters": "it grants only QoS 0, and so queues nothing, for",
    "unheard_filters": "nothing has arrived yet for",
}


def configure(parser: ArgumentParser) -> None:
    add_report(parser)
    add_config(parser)
    add_json(parser)


def run(options: Namespace) -> None:
    check_output(options, "report")
    status = ask_daemon(options, {"command": "status"})
    if options.report:
        from agent.report import live, page

        page.write(live.gather(status, partial(ask_daemon, options)), options.report)
    if options.json:
        print_json(status)
        return
    print_table(_overview(status))
    for each in status.get("unmatched", ()):  # a daemon that has not been restarted since an upgrade has none
        print_paragraph(f"Warning: {each['message']}.")
    for broker in status.get("brokers", ()):
        if remarks := _remarks(broker):
            print_paragraph(f"Broker {broker['name']}:")
            for remark in remarks:
                print_paragraph(f"{remark[0].upper()}{remark[1:]}.", "  ")
    if status["watched"]:
        print()
        print_table([("DEVICE", "HEARD", "CHANNEL", "KIND", "VALUE", "RECENT", "STATE"), *_channels(status)])
    print(f"\nOpen incidents: {status['open_incidents']}")
    for incident in status["incidents"]:
        print_paragraph(
            f"since {local_time(incident['since'])}, {incident['kind']} on {path_of(incident)}", "  "
        )
        print_paragraph(incident["message"], "    ")


def _overview(status: dict[str, Any]) -> list[tuple[str, str]]:
    def state(link: dict[str, Any]) -> str:
        return "up" if link["up"] else f"DOWN: {link['problem'] or 'connecting'}"

    memory, new = status["memory"], status["on_probation"]
    skipped = ", ".join(
        f"{count:,} {why.replace('_', ' ')}" for why, count in status["skipped"].items() if count
    )
    rows = [
        ("node", f"{status['node']} (driftd {status['version']})"),
        ("upstream", f"{state(status['upstream'])}; {counted(status['outbox'], 'event')} waiting"),
        *((f"source {source['name']}", state(source)) for source in status["sources"]),
        ("input", f"{counted(status['messages'], 'message')}, {counted(status['readings'], 'reading')}"),
        ("skipped", skipped),
        ("last unreadable", status["last_unreadable"]),
        ("watching", f"{counted(status['devices'], 'device')}, {counted(status['channels'], 'channel')}"),
        (
            "not yet watched",
            f"{new:,}; a new device needs ten readings, and a new channel three" if new else "",
        ),
        ("memory", f"{size(memory['used'])} of {size(memory['budget'])}"),
        *((f"mode of {each['device']}", each["mode"]) for each in status["watched"]),
        *((f"learner {learner['device']}", _learner(learner)) for learner in status["learners"]),
    ]
    return [row for row in rows if row[1]]


def _remarks(broker: dict[str, Any]) -> list[str]:
    filters = [
        f"{remark} {', '.join(broker[key])}" for key, remark in REMARKS_ON_FILTERS.items() if broker[key]
    ]
    losses = [
        f"{counted(loss['count'], 'time')}, last at {local_time(loss['last'])}: {loss['detail']}"
        for loss in broker["losses"]
    ]
    return [*broker["limits"], *filters, *losses]


def _learner(learner: dict[str, Any]) -> str:
    if not learner["labels"]:
        return f"{learner['method']}; waiting for its first label"
    state = (
        f"{learner['state']} ({learner['confidence']:.0%} sure)" if learner["state"] else "no prediction yet"
    )
    return state + "; {method} has lately had {accuracy:.1%} right; {labels:,} labels".format(**learner)


def _channels(status: dict[str, Any]) -> list[tuple[str, ...]]:
    troubles = defaultdict(list)
    for incident in status["incidents"]:
        kind = incident["kind"] if incident["severity"] == "info" else incident["kind"].upper()
        troubles[incident["device"], incident["channel"]].append(kind)
    rows: list[tuple[str, ...]] = []
    for device in status["watched"]:
        heading = (device["device"], f"{duration(device['quiet_seconds'])} ago")
        for channel in device["channels"]:
            name, value = channel["channel"], "" if channel["value"] is None else number(channel["value"])
            kinds = troubles[device["device"], name] + troubles[device["device"], None]
            state = ", ".join([*kinds, _progress(channel)])
            rows.append((*heading, name, channel["signal"], value, _sparkline(channel["recent"]), state))
            heading = ("", "")
    return rows


def _progress(channel: dict[str, Any]) -> str:
    if channel["warm"]:
        return "watching"
    if channel["signal"] not in RANGED and channel["readings"] > READINGS_TO_TELL:
        return "no range to learn"
    return f"warming up {int(100 * channel['warm_up'])}%"


def _sparkline(values: list[float]) -> str:
    bars = BARS if sys.stdout.encoding.lower() == "utf-8" else PLAIN_BARS
    low, high = min(values, default=0.0), max(values, default=0.0)
    return "".join(bars[round((len(bars) - 1) * ((x - low) / (high - low or 1.0)))] for x in values)
