"""Validate a configuration and show its memory plan. Nothing is connected to or changed.

example:
  driftd check -c driftd.toml
"""

from __future__ import annotations

from argparse import ArgumentParser, Namespace

from agent.base.clock import Clock
from agent.base.terminal import print_json, print_table
from agent.base.text import printable, size
from agent.commands.options import add_config, add_json
from agent.pipeline.pipeline import Pipeline
from agent.settings import files, places
from agent.settings.sources import MqttSource, SerialSource
from drivers.broker import Broker

CHANNELS_A_DEVICE = 4


def configure(parser: ArgumentParser) -> None:
    add_config(parser)
    add_json(parser)


def run(options: Namespace) -> None:
    settings = files.load_for_daemon(options.config, has_credentials=False)  # only the service has them
    registry = Pipeline(settings, Clock(0.0, 0.0), "").registry
    channels = registry.channels_that_fit(CHANNELS_A_DEVICE)
    upstream, folder = Broker(settings.mqtt.url).address, str(places.state_folder(settings))
    sources = [{"name": source.title, "reads": _what_it_reads(source)} for source in settings.source]
    if options.json:
        memory = {"budget": registry.budget.total, "learners": settings.learners_memory, "channels": channels}
        where = {"node": settings.agent.node, "upstream": upstream, "state_dir": folder}
        print_json(where | {"sources": sources, "memory": memory})
        return
    room = f"room for about {channels} channels, at {CHANNELS_A_DEVICE} a device"
    print(f"{printable(options.config)} is valid.")
    print_table(
        [
            ("node", settings.agent.node),
            ("events go to", upstream),
            ("state", folder),
            *((f"source {source['name']}", source["reads"]) for source in sources),
            *(
                (f"learner {each.device}", f"{each.method} in {size(each.memory)}")
                for each in settings.learner
            ),
            ("memory", f"{size(registry.budget.total)}: {room}"),
        ],
        indent="  ",
    )


def _what_it_reads(source: MqttSource | SerialSource) -> str:
    if isinstance(source, SerialSource):
        return f"{source.port} at {source.baud} baud"
    return ", ".join(source.topics)
