"""Follow the events of every node on a broker, and see which nodes are offline.

example:
  driftd watch mqtt://localhost
  driftd watch -c driftd.toml --alerts --node 'barn*' --device '*freezer*'
"""

from __future__ import annotations

import logging
import os
import secrets
import select
import time
from argparse import ArgumentParser, Namespace

from agent.base import topics
from agent.base.errors import CommandError, UsageError
from agent.base.terminal import note
from agent.commands.broker_options import add_broker_options, as_usage_error, broker_keys
from agent.commands.options import add_config, add_json, names
from agent.commands.watch.fleet_view import FleetView, Wanted
from agent.settings import credentials, places
from agent.settings.sources import BrokerSettings
from agent.settings.tables import SettingError, fill
from agent.settings.values import Glob
from drivers.broker import Broker
from drivers.mqtt.abilities import Feature
from drivers.mqtt.link import MqttLink
from drivers.mqtt.losses import TOO_LARGE
from models.signals.device_catalogue import KINDS
from models.signals.kinds import GROUPS

FILTERS = [f"{topics.ROOT}+/{leaf}" for leaf in ("status", "alerts/#", "notices/#")]
TURN = 0.2  # seconds


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("target", nargs="?", metavar="URL", help="the broker (default: the configuration's)")
    add_config(parser, None)
    add_json(parser)
    only = parser.add_argument_group("show only")
    only.add_argument("--alerts", action="store_true", help="alerts and their clears, and no notices")
    for key in ("node", "device"):
        only.add_argument(f"--{key}", type=Glob, action="append", metavar="GLOB", help=f"these {key}s")
    only.add_argument("--class", type=names, action="extend", metavar="A,B", help="failure, anomaly or drift")
    only.add_argument("--kind", type=names, action="extend", metavar="A,B", help="such as silent,stuck")
    broker = parser.add_argument_group("for the broker")
    add_broker_options(broker)


def run(options: Namespace) -> None:
    for key, known in (("class", set(GROUPS)), ("kind", set(KINDS))):
        if unknown := set(getattr(options, key) or ()) - known:
            raise UsageError(f"--{key}: there is no {min(unknown)}; choose from {', '.join(sorted(known))}")
    if not options.target and not options.config and os.path.exists(places.DEFAULT_FILE):
        options.config = places.DEFAULT_FILE
    try:
        broker = credentials.broker_for(fill(BrokerSettings, broker_keys(options)))
    except SettingError as error:
        raise as_usage_error(error) from None
    wanted = Wanted(
        alerts_only=options.alerts,
        nodes=options.node or (),
        devices=options.device or (),
        classes=getattr(options, "class") or (),
        kinds=options.kind or (),
    )
    _follow(broker, FleetView(wanted, options.json))


def _follow(broker: Broker, view: FleetView) -> None:
    logging.getLogger("driftd").disabled = True  # the link's state is told here
    heard: list[tuple[str, bytes]] = []
    link = MqttLink(
        broker,
        f"driftd-watch-{secrets.token_hex(4)}",
        FILTERS,
        lambda topic, payload, _retained: heard.append((topic, payload)),
        persistent=False,
    )
    was_up, told = False, set[str]()
    try:
        while True:
            link.service(time.monotonic())
            link.acknowledge(link.received)
            if link.problem and not link.connections:
                raise CommandError(f"{broker.address}: {link.problem}")
            if len(link.refused_topics) == len(FILTERS):
                raise CommandError(f"the broker refuses the subscription to {', '.join(FILTERS)}")
            if link.up != was_up:
                was_up = link.up
                lost = f"Lost {broker.address}; retrying. Events are missed until it is back."
                note(f"Watching {broker.address}. Ctrl-C ends." if link.up else lost)
            for caveat in _caveats(link):
                if caveat not in told:
                    told.add(caveat)
                    note(caveat)
            view.show(heard)  # not in the link's callback, so that a closed pipe ends the command
            heard.clear()
            fd = link.fileno()
            select.select([] if fd is None else [fd], [], [], min(link.patience(time.monotonic()), TURN))
    except KeyboardInterrupt:
        pass
    finally:
        link.close()


def _caveats(link: MqttLink) -> list[str]:
    caveats = [f"The broker refuses the subscription to {each}." for each in link.refused_topics]
    if link.losses.times(TOO_LARGE):
        caveats.append("Messages that are too large are being skipped.")
    if Feature.RETAIN in link.lacking:
        caveats.append(
            "The broker keeps no retained messages, so nodes appear within a minute, "
            "and those that are offline already do not."
        )
    return caveats
