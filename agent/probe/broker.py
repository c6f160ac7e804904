"""Listens to a broker, and proposes topic filters for what it heard."""

from __future__ import annotations

import secrets

from agent.base import topics
from agent.base.terminal import note
from agent.base.text import counted
from agent.probe.listening import turns
from agent.probe.recorder import Recorder
from agent.probe.survey import Survey
from drivers.broker import Broker, matches
from drivers.formats.messages import MessageDecoder
from drivers.mqtt.choice import link_class
from drivers.mqtt.losses import TOO_LARGE

MAX_FILTERS = 100


def listen(broker: Broker, filters: list[str], seconds: float, survey: Survey, recorder: Recorder) -> None:
    refusals: list[str] = []
    decoder = MessageDecoder(lambda _device, reason: refusals.append(reason))

    def hear(topic: str, payload: bytes, retained: bool) -> None:
        if topic.startswith(topics.ROOT):
            survey.skip(topic, "ignored: driftd's own messages")
            return
        if not retained:
            recorder.message(topic, payload)
        refusals.clear()
        readings = decoder.decode(topic, payload)
        if retained and not any(reading.online is not None for reading in readings):
            survey.skip(topic, "retained: stored by the broker, so of unknown age")
        elif readings:
            for reading in readings:
                survey.add(reading, now, topic)
        elif refusals:
            survey.refuse(topic, refusals[0])
        else:
            survey.skip(topic, f"ignored: {decoder.ignored_because(topic) or 'it holds no readings'}")

    now = 0.0
    link = link_class(filters)(
        broker, f"driftd-probe-{secrets.token_hex(4)}", filters, hear, persistent=False
    )
    for now in turns(link, broker.address, seconds):  # noqa: B007 (`hear` reads it)
        link.acknowledge(link.received)
    if link.refused_topics:
        note(f"The broker refused the subscription to {', '.join(link.refused_topics)}; try other --topics.")
    if loss := link.losses.get(TOO_LARGE):
        note(f"{counted(loss.times, 'message')} could not be read; last, {loss.detail}.")


def propose_filters(survey: Survey, asked: list[str]) -> list[str]:
    """Whole branches, so that devices that were quiet and availability topics are taken in too."""
    filters = {_branch(device.topic, asked) for device in survey.devices.values()}
    if len(filters) > MAX_FILTERS:
        return asked
    for topic, speaks_for in survey.availability.items():
        if not any(matches(each, topic) for each in filters) and any(
            f"{name}/".startswith(f"{speaks_for}/") for name in survey.devices
        ):
            filters.add(_branch(topic, asked))
    return sorted(filters)


def _branch(topic: str, asked: list[str]) -> str:
    if chosen := [each for each in asked if each != "#" and matches(each, topic)]:
        return chosen[0]
    levels = []
    for level in topic.split("/"):
        levels.append(level if level.isprintable() else "+")  # a configuration holds only printable text
        if level and level.isprintable():
            return "/".join([*levels, "#"])
    return "/".join(levels)
