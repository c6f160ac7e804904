"""Joins each connection to a decoder and the pipeline."""

from __future__ import annotations

import logging
from collections.abc import Callable, Mapping, Sequence

from agent.base import topics
from agent.daemon.intake import Intake
from agent.daemon.reopening import Reopening
from agent.daemon.sessions import Held
from agent.pipeline.pipeline import Pipeline
from agent.pipeline.source import Source
from agent.settings.sources import MqttSource, SerialSource
from drivers.broker import Broker, matcher
from drivers.formats.messages import MessageDecoder
from drivers.formats.streams import StreamDecoder
from drivers.mqtt.choice import link_class
from drivers.mqtt.losses import Losses
from drivers.reading import Reading

log = logging.getLogger("driftd")
Listener = Callable[[str, bytes, bool], None]  # topic, payload, retained


def filters_of(sources: Sequence[MqttSource], listeners: Mapping[str, Listener]) -> list[str]:
    return [*(topic for source in sources for topic in source.topics), *listeners]


def _feed(pipeline: Pipeline, intake: Intake, reading: Reading, source: Source) -> None:
    pipeline.feed(reading, source)
    if intake.on_reading:
        intake.on_reading(reading.device)  # to which the pipeline has applied any alias


class MqttInput:
    """One connection to a broker, and the sources that share it."""

    def __init__(
        self,
        broker: Broker,
        held: Held,
        losses: Losses,
        sources: Sequence[MqttSource],
        pipeline: Pipeline,
        intake: Intake,
        will: tuple[str, bytes] | None,
        listeners: Mapping[str, Listener],
    ) -> None:
        self._intake = intake
        self._pipeline = pipeline
        self._routes = [
            (
                each.topics,
                matcher(each.topics),
                MessageDecoder(intake.refuse, each.decode_options),
                pipeline.add_source(each.title),
            )
            for each in sources
        ]
        self.broker = broker
        self.listeners = listeners
        filters = filters_of(sources, listeners)
        self.topics = list(dict.fromkeys(filters_of(sources, {})))
        self.driver = link_class(self.topics)(
            broker, held.client_id, filters, self._on_message, will=will, session=held.session, losses=losses
        )

    def service(self, now: float) -> bool:
        """Returns whether anything had arrived."""
        link, before = self.driver, self.driver.received
        link.service(now)
        for filters, _, _, source in self._routes:
            problem = link.problem
            if link.refused_topics and (
                refused := [topic for topic in filters if topic in link.refused_topics]
            ):
                problem = problem or f"the broker refuses the subscription to {', '.join(refused)}"
            if link.up or problem:
                self._pipeline.set_link(source, problem)
        return link.received != before

    def _on_message(self, topic: str, payload: bytes, retained: bool) -> None:
        if topic in self.listeners:
            self.listeners[topic](topic, payload, retained)
            return
        if retained or topic.startswith(topics.ROOT):
            return
        self._intake.messages += 1
        for _, takes, decoder, source in self._routes:
            if takes(topic):
                for reading in decoder.decode(topic, payload):
                    _feed(self._pipeline, self._intake, reading, source)
                return


class SerialInput:
    def __init__(self, settings: SerialSource, pipeline: Pipeline, intake: Intake) -> None:
        from drivers.serial_port import SerialPort  # pyserial is loaded only where there is a port

        self._intake = intake
        self._pipeline = pipeline
        self._source = pipeline.add_source(settings.title, wired=True)
        self._decoder = StreamDecoder(settings.title, intake.refuse, settings.decode_options)
        # Many boards print their header only at power-up, and do not reset when the port is opened.
        self._notes, self._note = pipeline.notes, f"header/{settings.title}"
        self._decoder.assume_header(self._notes.get(self._note, []))
        self._had_data = False
        self._reopening = Reopening(pipeline.clock.elapsed)
        self.driver = SerialPort(settings.port, settings.baud, self._on_data, self._on_open)

    def service(self, now: float) -> bool:
        """Returns whether anything had arrived, readable or not."""
        pipeline, before = self._pipeline, self._intake.messages
        self._had_data = False
        self.driver.service(now)
        if self._intake.messages != before:
            self._reopening.heard(pipeline.clock.elapsed)
        elif self.driver.up and self._reopening.should_reopen(pipeline.clock.elapsed, self._is_overdue):
            log.info("%s: no readings for a long time; reopening the port", self._source.name)
            self.driver.reopen()
        pipeline.set_link(self._source, self.driver.problem)
        return self._had_data

    def _is_overdue(self) -> bool:
        return self._pipeline.silence.is_overdue(self._source)

    def _on_open(self) -> None:
        self._reopening.opened(self._pipeline.clock.elapsed)
        self._decoder.opened()

    def _on_data(self, data: bytes) -> None:
        self._had_data = True
        for reading in self._decoder.feed(data):
            self._intake.messages += 1
            _feed(self._pipeline, self._intake, reading, self._source)
        if self._decoder.header != self._notes.get(self._note, []):
            self._notes.keep(self._note, self._decoder.header)
