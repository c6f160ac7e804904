"""The `[mqtt]` and `[[source]]` tables."""

from __future__ import annotations

import os
from dataclasses import dataclass, fields

from agent.settings.tables import SettingError, as_table, fill, setting
from agent.settings.values import list_of, one_of, text, whole
from drivers.broker import PROTOCOLS, Broker, check_filter, matcher
from drivers.formats.options import DecodeOptions
from drivers.formats.registry import FORMATS


def _url(value: object) -> str:
    if not isinstance(value, str):
        raise ValueError('expected an address in quotes, such as "mqtt://localhost:1883"')
    Broker(value)
    return value


def _topic_filter(value: object) -> str:
    check_filter(text(value))
    return text(value)


@dataclass(frozen=True, kw_only=True)
class BrokerSettings:
    url: str = setting(_url, "mqtt://localhost:1883")
    username: str = setting(text, "")
    password_file: str = setting(text, "")
    password_credential: str = setting(text, "")
    ca_file: str = setting(text, "")
    cert_file: str = setting(text, "")
    key_file: str = setting(text, "")
    protocol: str = setting(one_of(PROTOCOLS), "5")
    keepalive: int = setting(whole(2, 3600), 30)

    def __post_init__(self) -> None:
        if self.password_file and self.password_credential:
            raise SettingError("give password_file or password_credential, not both", "password_file")
        if (self.password_file or self.password_credential) and not self.username:
            raise SettingError("a password needs a username", "username")
        if self.key_file and not self.cert_file:
            raise SettingError("key_file needs cert_file", "cert_file")
        if (self.ca_file or self.cert_file) and not self.url.lower().startswith(("mqtts:", "wss:")):
            raise SettingError("certificates are used only with mqtts:// or wss://", "url")

    def connection(self) -> BrokerSettings:
        return BrokerSettings(**{each.name: getattr(self, each.name) for each in fields(BrokerSettings)})


def _column_names(value: object) -> tuple[str, ...]:
    names = list_of(text)(value)
    if len(set(names)) < len(names):
        raise ValueError("each column needs a name of its own")
    return names


@dataclass(frozen=True, kw_only=True)
class FormatSettings:
    format: str = setting(one_of(FORMATS), "auto")
    columns: tuple[str, ...] = setting(_column_names, ())
    time_field: str = setting(text, "")
    identity: tuple[str, ...] | None = setting(list_of(text), None)
    include: tuple[str, ...] = setting(list_of(text), ())
    ignore: tuple[str, ...] = setting(list_of(text), ())

    @property
    def decode_options(self) -> DecodeOptions:
        return DecodeOptions(**{each.name: getattr(self, each.name) for each in fields(FormatSettings)})


@dataclass(frozen=True, kw_only=True)
class MqttSource(FormatSettings, BrokerSettings):
    type: str = setting(text)
    topics: tuple[str, ...] = setting(list_of(_topic_filter))
    name: str = setting(text, "")
    url: str = setting(_url, "")

    def __post_init__(self) -> None:
        if not self.topics:
            raise SettingError('list at least one, such as ["sensors/#"]', "topics")
        if not self.url and self.connection() != BrokerSettings(url=""):
            raise SettingError("a source with connection settings of its own needs a url too", "url")
        super().__post_init__()

    @property
    def title(self) -> str:
        return self.name or (Broker(self.url).address if self.url else "mqtt")

    def may_carry(self, device: str) -> bool:
        """A device's name is its topic, and perhaps more."""
        levels, takes = device.split("/"), matcher(self.topics)
        return any(takes("/".join(levels[:end])) for end in range(1, len(levels) + 1))

    def shares(self, upstream: BrokerSettings) -> bool:
        """Whether this source is on the upstream broker, and asks for nothing different from it."""
        return self.connection() in (BrokerSettings(url=""), upstream) or (
            self.connection() == BrokerSettings(url=self.url)
            and Broker(self.url).address == Broker(upstream.url).address
        )


@dataclass(frozen=True, kw_only=True)
class SerialSource(FormatSettings):
    type: str = setting(text)
    port: str = setting(text)
    name: str = setting(text, "")
    baud: int = setting(whole(50, 12_000_000), 9600)

    @property
    def title(self) -> str:
        return self.name or os.path.basename(self.port)

    def may_carry(self, device: str) -> bool:
        return f"{device}/".startswith(f"{self.title}/")


_SOURCE_TYPES: dict[str, type[MqttSource | SerialSource]] = {"mqtt": MqttSource, "serial": SerialSource}


def read_source(value: object) -> MqttSource | SerialSource:
    given = as_table(value).get("type")
    kind = _SOURCE_TYPES.get(str(given).lower())
    if kind is None:
        found = "it is missing" if given is None else f"found {given!a:.80}"
        raise SettingError(f'expected "mqtt" or "serial", but {found}', "type")
    return fill(kind, value)
