"""The tables of the configuration file, and their keys and defaults."""

from __future__ import annotations

import os
from dataclasses import dataclass

from agent.base.text import size
from agent.settings.learner import LearnerSettings
from agent.settings.sources import BrokerSettings, MqttSource, SerialSource, read_source
from agent.settings.tables import SettingError, setting, table, tables
from agent.settings.values import (
    ExpectedError,
    Glob,
    byte_size,
    factor,
    flag,
    glob,
    list_of,
    one_of,
    span,
    text,
    time_span,
)
from drivers.broker import check_topic
from models.signals.device_catalogue import KINDS
from models.units import DAY, HOUR, MINUTE

SENSITIVITY_MARGINS: dict[str | None, float] = {"lowest": 2.5, "low": 1.5, "normal": 1.0, "high": 0.7}
SMALLEST_BUDGET = 64 * 2**10


def _default_node() -> str:
    instance = os.environ.get("DRIFTD_INSTANCE")
    return f"{os.uname().nodename}-{instance}" if instance else os.uname().nodename


def _node(value: object) -> str:
    if set(text(value)) & set("/+#") or len(text(value)) > 100:
        raise ExpectedError('a short name with no /, + or #, such as "pi7"')
    return text(value)


def _topic(value: object) -> str:
    check_topic(text(value))
    return text(value).rstrip("/")


def _address(value: object) -> tuple[str, int]:
    host, _, port = str(value).rpartition(":")
    if not (host and port.isdecimal() and 0 < int(port) < 65536):
        raise ExpectedError('an address and a port, such as "127.0.0.1:9750"')
    return host.strip("[]"), int(port)


def _whole_minutes(value: object) -> float:
    seconds = time_span(value)
    if not any(seconds % unit == 0 and seconds <= most for unit, most in ((MINUTE, HOUR), (HOUR, DAY))):
        raise ExpectedError('whole minutes up to "1 h", or whole hours up to "24 h"')
    return seconds


def _budget(value: object) -> int:
    if byte_size(value) < SMALLEST_BUDGET:
        raise ExpectedError('a size of "64 KiB" or more')
    return byte_size(value)


@dataclass(frozen=True, kw_only=True)
class AgentSettings:
    node: str = setting(_node, factory=_default_node)
    memory: int = setting(_budget, 16 * 2**20)
    state_dir: str = setting(text, "")


@dataclass(frozen=True, kw_only=True)
class ChannelSettings:
    match: Glob = setting(glob)
    valid: tuple[float, float] | None = setting(span, None)
    limits: tuple[float, float] | None = setting(span, None)
    sensitivity: str | None = setting(one_of([*filter(None, SENSITIVITY_MARGINS)]), None)
    disable: tuple[str, ...] | None = setting(list_of(one_of(KINDS)), None)
    silent_after: float | None = setting(time_span, None)
    scale: float | None = setting(factor, None)
    unit: str | None = setting(text, None)


@dataclass(frozen=True, kw_only=True)
class AliasSettings:
    match: Glob = setting(glob)
    name: str = setting(text)


@dataclass(frozen=True, kw_only=True)
class PeerSettings:
    match: Glob = setting(glob)


@dataclass(frozen=True, kw_only=True)
class ControlSettings:
    mqtt: bool = setting(flag, False)


@dataclass(frozen=True, kw_only=True)
class HomeAssistantSettings:
    discovery: bool = setting(flag, False)
    prefix: str = setting(_topic, "homeassistant")


@dataclass(frozen=True, kw_only=True)
class MetricsSettings:
    listen: tuple[str, int] | None = setting(_address, None)


@dataclass(frozen=True, kw_only=True)
class SummarySettings:
    every: float | None = setting(_whole_minutes, None)
    match: tuple[Glob, ...] = setting(list_of(glob), (Glob("*"),))


@dataclass(frozen=True, kw_only=True)
class Settings:
    agent: AgentSettings = setting(table(AgentSettings), factory=AgentSettings)
    mqtt: BrokerSettings = setting(table(BrokerSettings), factory=BrokerSettings)
    source: tuple[MqttSource | SerialSource, ...] = setting(tables(read_source), ())
    channel: tuple[ChannelSettings, ...] = setting(tables(table(ChannelSettings)), ())
    peers: tuple[PeerSettings, ...] = setting(tables(table(PeerSettings)), ())
    alias: tuple[AliasSettings, ...] = setting(tables(table(AliasSettings)), ())
    control: ControlSettings = setting(table(ControlSettings), factory=ControlSettings)
    home_assistant: HomeAssistantSettings = setting(
        table(HomeAssistantSettings), factory=HomeAssistantSettings
    )
    metrics: MetricsSettings = setting(table(MetricsSettings), factory=MetricsSettings)
    summaries: SummarySettings = setting(table(SummarySettings), factory=SummarySettings)
    learner: tuple[LearnerSettings, ...] = setting(tables(table(LearnerSettings)), ())

    @property
    def learners_memory(self) -> int:
        return sum(each.memory for each in self.learner)

    def __post_init__(self) -> None:
        if (needed := self.learners_memory + SMALLEST_BUDGET) > self.agent.memory:
            raise SettingError(
                f"the learners are part of it, so it must be over {size(needed)}", "agent", "memory"
            )
        for position, learner in enumerate(self.learner, 1):
            if any(other.device == learner.device for other in self.learner[: position - 1]):
                raise SettingError("a device has one learner at most", "learner", position, "device")
        serial = [each for each in self.source if isinstance(each, SerialSource)]
        for position, source in enumerate(self.source, 1):
            if isinstance(source, SerialSource):
                if sum(other.title == source.title for other in self.source) > 1:
                    raise SettingError(
                        "another source has this name; give each its own", "source", position, "name"
                    )
                if sum(other.port == source.port for other in serial) > 1:
                    raise SettingError("another source reads this port; keep one", "source", position, "port")
