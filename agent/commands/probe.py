"""List serial ports, or listen to a port or a broker and write a configuration for what is there.

example:
  driftd probe
  driftd probe /dev/ttyACM0 --output driftd.toml
  driftd probe mqtt://localhost --seconds 300 --record home.jsonl
"""

from __future__ import annotations

import logging
import os
from argparse import ArgumentParser, Namespace
from collections.abc import Mapping

from agent.base.errors import CommandError, UsageError
from agent.base.terminal import note, print_json, print_table
from agent.commands.broker_options import (
    BROKER_KEYS,
    add_broker_options,
    as_usage_error,
    broker_keys,
    changed_keys,
)
from agent.commands.options import add_config, add_json, given_options, names, seconds
from agent.commands.outputs import check_output
from agent.probe import broker, port
from agent.probe.findings import configuration, print_summary
from agent.probe.recorder import create, recording
from agent.probe.survey import Survey
from agent.settings import credentials, files
from agent.settings.sources import MqttSource, SerialSource
from agent.settings.tables import SettingError, fill

_NO_READINGS = "no readings were heard; listen for longer with --seconds"


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("target", nargs="?", metavar="PORT_OR_URL", help="leave it out to list serial ports")
    parser.add_argument("--seconds", type=seconds, default=30.0, help="how long to listen (default: 30)")
    parser.add_argument("--output", metavar="FILE", help="write the configuration to this new file")
    parser.add_argument("--record", metavar="FILE", help="write what is heard to this new file, for replay")
    add_json(parser)
    add_config(parser, None)
    serial = parser.add_argument_group("for a port")
    serial.add_argument("--baud", type=int, help="the baud rate (default: find it)")
    serial.add_argument("--name", help="what to call the device (default: serial)")
    mqtt = parser.add_argument_group("for a broker")
    mqtt.add_argument("--topics", type=names, action="extend", metavar="A,B", help="filters (default: #)")
    add_broker_options(mqtt)


def run(options: Namespace) -> None:
    if not options.target and not options.config:
        if options.output or options.record or options.topics or options.baud:
            raise UsageError("name a port or a broker to listen to, such as mqtt://localhost")
        _print_ports(options.json)
        return
    # The drivers log that they are retrying, which a probe does not do.
    logging.getLogger("driftd").addFilter(lambda record: not record.getMessage().endswith("; retrying"))
    is_port = bool(options.target) and "://" not in options.target
    _check(options, is_port)
    try:
        (_probe_port if is_port else _probe_broker)(options)
    except SettingError as error:
        raise as_usage_error(error) from None


def _check(options: Namespace, is_port: bool) -> None:
    """Before listening, which may take many minutes."""
    if options.output and os.path.lexists(options.output):
        raise UsageError(f"{options.output} exists already; choose another name")
    check_output(options, "output", recording=options.record)
    if is_port and "/" not in options.target and not os.path.exists(options.target):
        raise UsageError(f"name a port such as /dev/ttyUSB0, or a broker such as mqtt://{options.target}")
    other, its_options = ("broker", ("topics", *BROKER_KEYS)) if is_port else ("port", ("baud", "name"))
    if misplaced := given_options(options, *its_options):
        raise UsageError(f"--{min(misplaced).replace('_', '-')} is only for a {other}")


def _print_ports(as_json: bool) -> None:
    ports = port.list_ports()
    if as_json:
        for each in ports:
            print_json(each)
    else:
        print_table(
            [(x["port"], "" if x["device"] == x["port"] else x["device"], x["description"]) for x in ports]
        )
    advice = "Listen to one with `driftd probe PORT`" if ports else "No serial ports were found"
    note(f"{advice}. For a broker, run `driftd probe mqtt://HOST`.")


def _probe_port(options: Namespace) -> None:
    name = options.name or "serial"
    source = {"type": "serial", "name": name, "port": port.stable_name(options.target)}
    fill(SerialSource, source | ({} if options.baud is None else {"baud": options.baud}))
    upstream = changed_keys(files.load(options.config).mqtt)
    survey = Survey()
    with recording(options.record) as recorder:
        listener = port.PortListener(options.target, name, options.baud, survey, recorder)
        listener.listen(options.seconds)
    if not listener.bytes_heard:
        if_empty = "the port was silent; check the wiring, or listen for longer with --seconds"
    elif not listener.settled:
        if_empty = "no baud rate that was tried gave lines of text; give --baud, or more --seconds"
    else:
        if_empty = f"{_NO_READINGS}, or check --baud" if options.baud else _NO_READINGS
    _report(options, survey, upstream, source | {"baud": listener.baud}, if_empty)
    recorder.check()


def _probe_broker(options: Namespace) -> None:
    keys = broker_keys(options)
    asked = options.topics or ["#"]
    connection = credentials.broker_for(fill(MqttSource, keys | {"type": "mqtt", "topics": asked}))
    survey = Survey()
    with recording(options.record) as recorder:
        broker.listen(connection, asked, options.seconds, survey, recorder)
    source = {"type": "mqtt", "topics": broker.propose_filters(survey, asked)}
    _report(options, survey, keys, source, f"{_NO_READINGS}, or check --topics")
    recorder.check()


def _report(
    options: Namespace,
    survey: Survey,
    mqtt: Mapping[str, object],
    source: Mapping[str, object],
    if_empty: str,
) -> None:
    config = configuration(mqtt, source)
    if options.json:
        found = {"source": source, "config": config} if survey.devices else {"source": None, "config": None}
        print_json(survey.summary() | found)
    else:
        print_summary(survey.summary())
    if not survey.devices:
        raise CommandError(if_empty)
    if options.output:
        with create(options.output) as file:
            file.write(config.encode())
        note(f"Wrote {options.output}. Next: driftd run -c {options.output}")
    elif not options.json:
        print(config, end="")
