# driftd: compile
"""MQTT messages in, readings out. Never raises."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Final, final

from drivers.formats import topics
from drivers.formats.ecosystems import AVAILABILITY_WORDS, NO_STATE_WORDS
from drivers.formats.fields import LONE_VALUE, readings_of
from drivers.formats.limits import (
    LINE_TOO_LONG,
    MAX_LINE_BYTES,
    MAX_MESSAGE_BYTES,
    MAX_READINGS,
    MAX_REMEMBERED,
    MAX_TEXT_LENGTH,
    MAX_TOPIC_LENGTH,
    TOO_MANY_READINGS,
    RefusedError,
)
from drivers.formats.options import DecodeOptions
from drivers.formats.parsers.json import load_json
from drivers.formats.recogniser import PROSE, Recogniser, as_text, is_log
from drivers.formats.values import parse_number
from drivers.reading import Reading

_WORDS: Final = re.compile(r"\w[\w .-]*")


def _announced(text: str, switches: bool) -> bool | None:
    """Whether a payload says online or offline."""
    if text.startswith("{") and switches:
        document = load_json(text)
        if isinstance(document, dict):
            text = str(document.get("state", document.get("status", document.get("online"))))
    online: bool | None = AVAILABILITY_WORDS.get(text.strip('"').lower())
    if online is None and switches:
        number = parse_number(text)
        return None if number not in (0.0, 1.0) else number == 1.0
    return online


@final
class _Topic:
    def __init__(self, name: str, options: DecodeOptions) -> None:
        if len(name) > MAX_TOPIC_LENGTH:
            raise RefusedError(f"a topic is longer than {MAX_TOPIC_LENGTH} characters")
        why = topics.ignored_because(name, options)
        self.ignored = bool(why)
        self.holds_value = topics.holds_value(name, options)
        self.speaks_for = topics.speaks_for(name, why)


@final
class MessageDecoder:
    """`refuse` is told the topic and the reason for each bad message."""

    def __init__(self, refuse: Callable[[str, str], None], options: DecodeOptions | None = None) -> None:
        self._refuse = refuse
        self._options = DecodeOptions() if options is None else options
        self._formats = Recogniser(self._options)  # never offered a header, so topics stay apart
        self._topics: dict[str, _Topic] = {}

    def ignored_because(self, topic: str) -> str:
        """What the topic carries in place of readings, or "" if it may carry readings."""
        return topics.ignored_because(topic[:MAX_TOPIC_LENGTH], self._options)

    def decode(self, topic: str, payload: bytes) -> list[Reading]:
        try:
            return self._decode(topic, payload)
        except RefusedError as error:
            self._refuse(topic, str(error))
            return []

    def _decode(self, topic: str, payload: bytes) -> list[Reading]:
        about = self._topics.get(topic)
        if about is None:
            if len(self._topics) >= MAX_REMEMBERED:
                self._topics.clear()
            about = self._topics[topic] = _Topic(topic, self._options)
        if about.ignored and not about.speaks_for:
            return []
        if len(payload) > MAX_MESSAGE_BYTES:
            raise RefusedError(f"a message is larger than {MAX_MESSAGE_BYTES} bytes")
        text = as_text(payload)
        stripped = text.strip()
        if not stripped:
            return []  # how a retained message is cleared
        if about.speaks_for:
            online = _announced(stripped, about.ignored)
            if online is not None:
                notice = Reading(about.speaks_for, {})
                notice.online = online
                return [notice]
            if about.ignored:
                return []
        formats = self._formats
        if not about.holds_value and stripped[0] == '"' and formats.of_documents:
            return []  # a lone value in JSON's quotes
        found = formats.document(stripped, not formats.auto)
        if found is not None:
            return readings_of(found, topic)
        return self._decode_other(topic, about, payload, text)

    def _decode_other(self, topic: str, about: _Topic, payload: bytes, text: str) -> list[Reading]:
        formats, stripped = self._formats, text.strip()
        short = len(payload) <= MAX_LINE_BYTES
        if short and formats.value is not None and not formats.columns.has_names():
            number = formats.value.number(stripped, True)
            if number is not None:
                return [Reading(topic, {LONE_VALUE: number})] if about.holds_value else []
        for parser in formats.of_bytes:
            found = parser.message(payload)
            if found is not None:
                return readings_of(found, topic)
        if formats.auto and is_log(stripped):
            return []
        readings = self._decode_lines(topic, stripped)
        if readings is not None:
            return readings
        if not short:
            raise RefusedError(LINE_TOO_LONG)
        if not about.holds_value and "=" not in text and "," not in text and " " not in stripped:
            return []  # an address or a date
        fields = formats.text(text)
        if fields is not None:
            return readings_of([fields], topic)
        return self._decode_words(topic, stripped) if about.holds_value else []

    def _decode_lines(self, topic: str, text: str) -> list[Reading] | None:
        """None unless some line is in a format that has a reading a line. A bad line costs only itself."""
        lines = text.split("\n")
        if len(lines) > MAX_READINGS:
            raise RefusedError(TOO_MANY_READINGS)
        readings: list[Reading] = []
        found = False
        problem = ""
        for each in lines:
            line = each.strip()
            if not line or line[0] == "#":
                continue
            try:
                if len(line) > MAX_LINE_BYTES:
                    raise RefusedError(LINE_TOO_LONG)
                fields = self._formats.line(line)
                if fields is None:
                    problem = "a line is not in the format of the others"
                    continue
                readings += readings_of([fields], topic)
            except RefusedError as error:
                problem = str(error)
            found = True
        if found and problem:
            self._refuse(topic, problem)
        return readings if found else None

    def _decode_words(self, topic: str, stripped: str) -> list[Reading]:
        formats = self._formats
        if stripped in NO_STATE_WORDS:
            return []
        if formats.value is not None and len(stripped) <= MAX_TEXT_LENGTH and _WORDS.fullmatch(stripped):
            number = parse_number(stripped)
            if number is not None:
                return [Reading(topic, {LONE_VALUE: number})]
            return [Reading(topic, {}, None, {LONE_VALUE: stripped})]
        if formats.auto and PROSE.fullmatch(stripped):
            return []
        raise RefusedError(formats.unrecognised)
