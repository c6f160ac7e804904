"""The options with which `probe` and `watch` reach a broker."""

from __future__ import annotations

import os
from argparse import Namespace, _ArgumentGroup
from dataclasses import asdict
from typing import Any

from agent.base.errors import UsageError
from agent.commands.options import given_options
from agent.settings import files
from agent.settings.sources import BrokerSettings
from agent.settings.tables import SettingError, fill
from drivers.broker import Broker

BROKER_KEYS = {
    "username": "the user name",
    "password_file": "a file that holds the password",
    "ca_file": "the certificate authority to trust",
    "cert_file": "a client certificate",
    "key_file": "the client certificate's key",
    "protocol": "the version of MQTT: 5 (the default) or 3.1.1",
}


def add_broker_options(group: _ArgumentGroup) -> None:
    for key, about in BROKER_KEYS.items():
        group.add_argument(_option(key), metavar=key.rpartition("_")[2].upper(), help=about)


def broker_keys(options: Namespace) -> dict[str, Any]:
    """Options override the file, whose credentials go only to the broker that it gives them for."""
    settings = files.load(options.config)
    url = fill(BrokerSettings, {"url": options.target or settings.mqtt.url}).url
    known = [
        each
        for each in (settings.mqtt, *settings.source)
        if isinstance(each, BrokerSettings) and each.url and Broker(each.url).address == Broker(url).address
    ]
    if options.config and not known:
        raise UsageError(f"{options.config} has no settings for {Broker(url).address}; leave out -c")
    keys = (changed_keys(known[0]) if known else {}) | {"url": url}
    keys |= given_options(options, *BROKER_KEYS)
    if options.password_file:
        keys.pop("password_credential", None)
    return {key: os.path.abspath(value) if key.endswith("_file") else value for key, value in keys.items()}


def changed_keys(settings: BrokerSettings) -> dict[str, Any]:
    usual = asdict(BrokerSettings(url=""))
    return {key: value for key, value in asdict(settings.connection()).items() if value != usual[key]}


def as_usage_error(error: SettingError) -> UsageError:
    option = _option(str(error.path[0]))
    return UsageError(f"{option}: {error.args[0]}")


def _option(key: str) -> str:
    return {"url": "the URL", "port": "the port"}.get(key, f"--{key.replace('_', '-')}")
