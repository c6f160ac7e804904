"""Opens the connections that a configuration calls for."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Callable

from agent.base import topics
from agent.daemon.inputs import Listener, MqttInput, SerialInput, filters_of
from agent.daemon.intake import Intake
from agent.daemon.sessions import Sessions
from agent.incidents.events import SCHEMA
from agent.pipeline.pipeline import Pipeline
from agent.settings.credentials import broker_for
from agent.settings.schema import Settings
from agent.settings.sources import BrokerSettings, MqttSource, SerialSource
from drivers.broker import Broker
from drivers.mqtt.link import MqttLink
from drivers.mqtt.losses import Losses

Plan = list[tuple[Broker, list[MqttSource]]]


def plan_brokers(settings: Settings) -> Plan:
    """Each connection, upstream first, with its password read. Sources on one broker share a connection."""
    by_broker: dict[BrokerSettings, list[MqttSource]] = defaultdict(list, {settings.mqtt: []})
    for source in settings.source:
        if isinstance(source, MqttSource):
            by_broker[settings.mqtt if source.shares(settings.mqtt) else source.connection()].append(source)
    return [(broker_for(broker), sources) for broker, sources in by_broker.items()]


class Connections:
    """Nothing is open until `set_brokers` and `set_ports`."""

    upstream: MqttLink

    def __init__(self, node: str, suffix: str, pipeline: Pipeline) -> None:
        self.intake = Intake()
        self.plan: Plan = []
        self.inputs: list[MqttInput | SerialInput] = []
        self._offline = (
            topics.of_node(node, "status"),
            json.dumps({"schema": SCHEMA, "state": "offline", "node": node}).encode(),
        )
        self._sessions = Sessions(node, suffix, pipeline.notes)
        self._pipeline = pipeline
        self.brokers: list[MqttInput] = []
        self._ports: dict[SerialSource, SerialInput] = {}

    def serves(self, plan: Plan, listeners: dict[str, Listener]) -> bool:
        """Whether the brokers' connections can stay as they are."""
        return plan == self.plan and listeners.keys() == self.brokers[0].listeners.keys()

    def set_brokers(self, plan: Plan, listeners: dict[str, Listener]) -> None:
        """Close those that are open first, unless they serve."""
        if self.serves(plan, listeners):
            self.brokers[0].listeners = listeners
            return
        self.plan = plan
        listening = [listeners, *[{}] * (len(plan) - 1)]
        held = self._sessions.assign(
            [(broker, filters_of(sources, listening[index])) for index, (broker, sources) in enumerate(plan)]
        )
        losses = {each.driver.client_id: each.driver.losses for each in self.brokers}
        self.brokers = [
            MqttInput(
                broker,
                held[index],
                losses.get(held[index].client_id, Losses()),
                sources,
                self._pipeline,
                self.intake,
                self._offline if index == 0 else None,
                listening[index],
            )
            for index, (broker, sources) in enumerate(plan)
        ]
        self.upstream = self.brokers[0].driver
        self.inputs = [*self.brokers, *self._ports.values()]

    def set_ports(self, settings: Settings) -> None:
        """A port whose table has not changed stays open, since opening it resets most Arduinos."""
        wanted = [source for source in settings.source if isinstance(source, SerialSource)]
        for source in self._ports.keys() - wanted:
            self._ports.pop(source).driver.close()
        for source in wanted:
            if source not in self._ports:
                self._ports[source] = SerialInput(source, self._pipeline, self.intake)
        self.inputs = [*self.brokers, *self._ports.values()]

    def acknowledger(self) -> Callable[[], None]:
        """A call that acknowledges what has been received up to now, and nothing later."""
        marks = [(each.driver, each.driver.received) for each in self.brokers]

        def acknowledge() -> None:
            for link, received in marks:
                link.acknowledge(received)

        return acknowledge

    def close_brokers(self, next_plan: Plan) -> None:
        self.upstream.publish(*self._offline, retain=True)
        staying = {broker.address for broker, _ in next_plan}
        for each in self.brokers:
            each.driver.close(for_good=each.broker.address not in staying)

    def close_ports(self) -> None:
        for each in self._ports.values():
            each.driver.close()
