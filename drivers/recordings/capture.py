# driftd: compile
"""What mosquitto_sub or `driftd probe` heard, decoded as it would have been live."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from typing import Final, final

from drivers.formats.messages import MessageDecoder
from drivers.formats.streams import StreamDecoder
from drivers.reading import Reading
from drivers.recordings.errors import RowError
from drivers.recordings.kinds import ARRIVAL
from drivers.recordings.lines import check_length
from drivers.recordings.row_counts import RowCounts
from drivers.recordings.times import Times

_MOST_PORTS: Final = 64
_SPACED_TOPIC: Final = re.compile(r'([^{":=]+) (\{.*)')  # only a JSON object shows where one ends
_decode: Final = json.JSONDecoder().raw_decode


@final
class Capture:
    def __init__(self, counts: RowCounts, own_topics: tuple[str, ...], keep: list[str] | None) -> None:
        self._keep = {name.lower() for name in keep or ()}
        self.arrival: float | None = None
        self._line = 0
        self._counts = counts
        self._own_topics = own_topics
        self._times = Times([0], "ymd", "")
        self._messages = MessageDecoder(self._refuse)
        self._ports: dict[str, StreamDecoder] = {}

    def readings(self, lines: Iterator[str]) -> Iterator[Reading]:
        for line in lines:
            self._line += 1
            if not line or line.isspace():
                continue
            try:
                check_length(line)
                readings = self._json(line) if line.startswith("{") else self._plain(line)
            except RowError as error:
                self._counts.skip(self._line, str(error))
            else:
                self._counts.rows += len(readings)
                for reading in readings:
                    yield self._narrowed(reading)

    def _narrowed(self, reading: Reading) -> Reading:
        if self._keep:
            reading.values = {name: v for name, v in reading.values.items() if name.lower() in self._keep}
        return reading

    def _plain(self, line: str) -> list[Reading]:
        first, _, rest = line.partition(" ")
        stamped = ARRIVAL.fullmatch(first) is not None
        message = rest if stamped else line
        topic, space, payload = message.partition(" ")
        if not topic or not space or (not stamped and self.arrival is not None):
            raise RowError("not a message; capture payloads of several lines with -F %j")
        if stamped:
            self._arrive(first)
        if " {" in payload and (match := _SPACED_TOPIC.fullmatch(message)):
            topic, payload = match[1], match[2]
        return self._message(topic, "" if payload == "(null)" else payload)

    def _json(self, line: str) -> list[Reading]:
        try:
            record, end = _decode(line)
            if line[end:].strip():
                raise ValueError(line)
            self._arrive(record.get("tst"))
            if "serial" in record:
                return self._port(str(record["serial"])).feed(record["data"].encode("latin-1"))
            if record.get("retain"):
                self._counts.leave_out("retained messages")
                return []
            topic, payload = str(record["topic"]), record.get("payload")
            if not isinstance(payload, str):
                payload = "" if payload is None else json.dumps(payload)
        except (ValueError, KeyError, AttributeError, RecursionError):
            raise RowError("not a JSON object with a topic and payload, or a serial and data") from None
        return self._message(topic, payload)

    def _arrive(self, stamp: object) -> None:
        if stamp is not None:
            # Mosquitto writes local time, a Z that is not meant, and the real offset.
            self.arrival = self._times.parse(str(stamp).replace("Z+", "+").replace("Z-", "-"))

    def _message(self, topic: str, payload: str) -> list[Reading]:
        if topic.startswith(self._own_topics):
            self._counts.leave_out("messages from driftd itself")
            return []
        return self._messages.decode(topic, payload.encode(errors="replace"))

    def _port(self, name: str) -> StreamDecoder:
        if name not in self._ports:
            if len(self._ports) == _MOST_PORTS:
                raise RowError(f"more than {_MOST_PORTS} serial ports")
            self._ports[name] = StreamDecoder(name, self._refuse)
        return self._ports[name]

    def _refuse(self, device: str, reason: str) -> None:
        self._counts.skip(self._line, f"{device[:80]}: {reason}")
