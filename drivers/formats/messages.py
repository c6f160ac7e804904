# driftd: compile
"""MQTT messages in, readings out. Never raises."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Final, final

from drivers.formats import topics
from drivers.formats.allowance import Allowance
from drivers.formats.ecosystems.topics import (
    AVAILABILITY_WORDS,
    FAILED_READ_WORD,
    NO_STATE_WORDS,
    STATUS_WORDS,
    speaks_for,
)
from drivers.formats.fields import LONE_VALUE, readings_of
from drivers.formats.limits import (
    LINE_TOO_LONG,
    MAX_LINE_BYTES,
    MAX_MESSAGE_BYTES,
    MAX_READINGS,
    MAX_TEXT_LENGTH,
    MAX_TOPIC_LENGTH,
    TOO_MANY_READINGS,
    RefusedError,
    TooLargeError,
)
from drivers.formats.memo import Memo
from drivers.formats.options import DecodeOptions
from drivers.formats.parsers.json import load_json
from drivers.formats.recogniser import PROSE, Recogniser, as_text, is_log
from drivers.formats.values import NAN, parse_number
from drivers.reading import Reading

_WORDS: Final = re.compile(r"\w[\w .-]*")

_IGNORED: Final[int] = topics.IGNORED
_HOLDS_VALUE: Final[int] = topics.HOLDS_VALUE
_ANNOUNCES: Final[int] = topics.ANNOUNCES
_WRAPS_VALUE: Final[int] = topics.WRAPS_VALUE
_NULL_AT_REST: Final[int] = topics.NULL_AT_REST


def _announced(text: str, switches: bool) -> bool | None:
    """Whether a payload says online or offline."""
    if len(text) > MAX_LINE_BYTES:
        return None
    if text.startswith("{") and switches:
        document = load_json(text)
        if isinstance(document, dict):
            text = str(document.get("state", document.get("status", document.get("online"))))
    online: bool | None = (AVAILABILITY_WORDS if switches else STATUS_WORDS).get(text.strip('"').lower())
    if online is None and switches:
        number = parse_number(text)
        return None if number not in (0.0, 1.0) else number == 1.0
    return online


def _only_the_value(readings: list[Reading], about: int) -> list[Reading]:
    """For a topic that is known to have one."""
    if not about & _HOLDS_VALUE or len(readings) != 1:
        return []
    reading = readings[0]
    x, text = reading.values.get(LONE_VALUE), (reading.texts or {}).get(LONE_VALUE)
    reading.values = {} if x is None or (x != x and about & _NULL_AT_REST) else {LONE_VALUE: x}
    reading.texts = None if text is None else {LONE_VALUE: text}
    return readings if reading.values or reading.texts else []


@final
class MessageDecoder:
    """`refuse` is told the topic and the reason for each bad message."""

    def __init__(self, refuse: Callable[[str, str], None], options: DecodeOptions | None = None) -> None:
        self._refuse = refuse
        self._options = DecodeOptions() if options is None else options
        self._formats = Recogniser(self._options)  # never offered a header, so topics stay apart
        self._topics = Memo()

    def ignored_because(self, topic: str) -> str:
        """What the topic carries in place of readings, or "" if it may carry readings."""
        return topics.ignored_because(topic[:MAX_TOPIC_LENGTH], self._options)

    def decode(self, topic: str, payload: bytes) -> list[Reading]:
        try:
            about = self._about(topic)
            readings = [] if about == _IGNORED else self._decode(topic, about, payload)
            return _only_the_value(readings, about) if about & (_WRAPS_VALUE | _NULL_AT_REST) else readings
        except RefusedError as error:
            self._refuse(topic, str(error))
            return []

    def _about(self, topic: str) -> int:
        about = self._topics.known.get(topic)
        if about is None:
            if len(topic) > MAX_TOPIC_LENGTH:
                raise RefusedError(f"a topic is longer than {MAX_TOPIC_LENGTH} characters")
            about = topics.about(topic, self._options)
            self._topics.keep(topic, about)
        return about

    def _decode(self, topic: str, about: int, payload: bytes) -> list[Reading]:
        if len(payload) > MAX_MESSAGE_BYTES:
            raise RefusedError(f"a message is larger than {MAX_MESSAGE_BYTES} bytes")
        text = as_text(payload)
        stripped = text.strip()
        if not stripped:
            return []  # how a retained message is cleared
        if about & _ANNOUNCES:
            online = _announced(stripped, about & _IGNORED != 0)
            if online is not None:
                notice = Reading(speaks_for(topic), {})
                notice.online = online
                return [notice]
            if about & _IGNORED:
                return []
        formats, holds_value = self._formats, about & _HOLDS_VALUE != 0
        if not holds_value and stripped[0] == '"' and formats.of_documents:
            return []  # a lone value in JSON's quotes
        found = formats.document(stripped, not formats.auto, topic)
        if found is not None:
            return readings_of(found, topic)
        return self._decode_other(topic, holds_value, payload, text, stripped)

    def _decode_other(
        self, topic: str, holds_value: bool, payload: bytes, text: str, stripped: str
    ) -> list[Reading]:
        formats = self._formats
        short = len(payload) <= MAX_LINE_BYTES
        if short and formats.value is not None and not formats.columns.has_names():
            number = formats.value.number(stripped, True)
            if number is not None:
                return [Reading(topic, {LONE_VALUE: number})] if holds_value else []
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
        if not holds_value and "=" not in text and "," not in text and " " not in stripped:
            return []  # an address or a date
        fields = formats.text(text)
        if fields is not None:
            return readings_of([fields], topic)
        return self._decode_words(topic, stripped) if holds_value else []

    def _decode_lines(self, topic: str, text: str) -> list[Reading] | None:
        """None unless some line is in a format that has a reading a line. A bad line costs only itself."""
        lines = text.split("\n", MAX_READINGS)
        if len(lines) > MAX_READINGS:
            raise RefusedError(TOO_MANY_READINGS)
        readings: list[Reading] = []
        allowance = Allowance() if len(lines) > 1 else None
        found = False
        problem = ""
        lines.reverse()
        while lines:  # each is freed as its reading is made
            line = lines.pop().strip()
            if not line or line[0] == "#":
                continue
            try:
                if len(line) > MAX_LINE_BYTES:
                    raise RefusedError(LINE_TOO_LONG)
                fields = self._formats.line(line, topic)
                if fields is None:
                    problem = "a line is not in the format of the others"
                    continue
                reading = fields.reading(topic)
                if reading is not None:
                    if allowance is not None:
                        allowance.admit(reading)
                    readings.append(reading)
            except TooLargeError:
                raise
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
            number = NAN if stripped == FAILED_READ_WORD else parse_number(stripped)
            if number is not None:
                return [Reading(topic, {LONE_VALUE: number})]
            return [Reading(topic, {}, None, {LONE_VALUE: stripped})]
        if formats.auto and PROSE.fullmatch(stripped):
            return []
        raise RefusedError(formats.unrecognised)
