"""Show the readings that driftd finds in the bytes on standard input.

example:
  echo '{"temp": 21.5}' | driftd decode --topic sensors/shed
  echo 'temp=21.5,hum=40' | driftd decode
"""

from __future__ import annotations

import os
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterator, Sequence

from agent.base.errors import UsageError
from agent.base.terminal import note, print_json
from agent.base.text import printable
from agent.commands.options import add_config, add_json
from agent.incidents.events import timestamp
from agent.settings import files
from agent.settings.sources import MqttSource, SerialSource
from drivers.broker import matches
from drivers.formats.limits import MAX_MESSAGE_BYTES
from drivers.formats.messages import MessageDecoder
from drivers.formats.streams import StreamDecoder
from drivers.reading import Reading


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("--topic", help="read one MQTT message on this topic (default: a serial stream)")
    parser.add_argument(
        "--source", metavar="NAME", help="the source in -c FILE to read as (default: the first that fits)"
    )
    add_config(parser, None)
    add_json(parser)


def run(options: Namespace) -> None:
    source = _source(files.load(options.config).source, options)
    refused = found = 0

    def refuse(_device: str, reason: str) -> None:
        nonlocal refused
        refused += 1
        note(f"skipped: {reason}")

    for reading in _readings(options.topic, source, refuse):
        if reading.online is None:
            found += 1
            _show(reading, options.json)
    if refused and not found:
        raise UsageError("no readings were found")
    if not found:
        note("No readings were found. Identifiers, times, logs and availability are not readings.")


def _source(
    sources: Sequence[MqttSource | SerialSource], options: Namespace
) -> MqttSource | SerialSource | None:
    for source in sources:
        if options.source is not None:
            fits = source.title == options.source
        elif isinstance(source, MqttSource):
            fits = options.topic is not None and any(matches(each, options.topic) for each in source.topics)
        else:
            fits = options.topic is None
        if fits:
            return source
    if options.source is not None:
        raise UsageError(
            f"no source is called {options.source!r}; give -c FILE and the name of a source in it"
        )
    return None


def _readings(
    topic: str | None, source: MqttSource | SerialSource | None, refuse: Callable[[str, str], None]
) -> Iterator[Reading]:
    settings = None if source is None else source.decode_options
    if topic is not None:
        messages = MessageDecoder(refuse, settings)
        if why := messages.ignored_because(topic):
            note(f"ignored: the topic is {why}")
        yield from messages.decode(topic, sys.stdin.buffer.read(MAX_MESSAGE_BYTES + 1))
        return
    decoder = StreamDecoder("serial" if source is None else source.title, refuse, settings)
    while data := os.read(sys.stdin.fileno(), 65536):
        yield from decoder.feed(data)
        sys.stdout.flush()
    yield from decoder.finish()


def _show(reading: Reading, as_json: bool) -> None:
    time = None if reading.time is None else timestamp(reading.time)
    if as_json:
        values = {name: x if abs(x) < float("inf") else None for name, x in reading.values.items()}
        print_json({"device": reading.device, "time": time, "values": values, "texts": reading.texts or {}})
    else:
        fields = [f"{name}={x:.12g}" for name, x in reading.values.items()]
        fields += [f"{name}={text!r}" for name, text in (reading.texts or {}).items()]
        print(printable("  ".join(filter(None, [time, reading.device, *fields]))))
