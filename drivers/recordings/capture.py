# driftd: compile
"""What mosquitto_sub or `driftd probe` heard, decoded as it would have been live."""

from __future__ import annotations

import json
import math
import re
from collections.abc import Callable, Iterator, Mapping
from itertools import groupby
from typing import Final, final

from drivers.formats.messages import MessageDecoder
from drivers.formats.options import DecodeOptions
from drivers.formats.streams import StreamDecoder
from drivers.reading import Reading
from drivers.recordings.dates import Spelling
from drivers.recordings.errors import RowError
from drivers.recordings.hints import Sources
from drivers.recordings.kinds import ARRIVAL
from drivers.recordings.lines import check_length
from drivers.recordings.mending import Mender, Stamped
from drivers.recordings.row_counts import RowCounts
from drivers.recordings.times import Times

_MOST_PORTS: Final = 64
_SPACED_TOPIC: Final = re.compile(r'([^{":=]+) (\{.*)')  # only a JSON object shows where one ends
_decode: Final = json.JSONDecoder().raw_decode


@final
class _Record:
    """A message on a topic, or bytes from a port. `left_out` says what it is if it is not to be decoded."""

    def __init__(self, stamp: float, name: str, data: bytes, is_serial: bool, left_out: str) -> None:
        self.stamp = stamp  # as it was written
        self.name = name
        self.data = data
        self.is_serial = is_serial
        self.left_out = left_out


def _is_unstamped(row: Stamped) -> bool:
    return row[0] != row[0]


@final
class Capture:
    def __init__(
        self, counts: RowCounts, own_topics: tuple[str, ...], sources: Sources, keep: list[str] | None
    ) -> None:
        self._keep = {name.lower() for name in keep or ()}
        self.arrival: float | None = None  # of the latest reading
        self._line = 0  # being decoded
        self._stamp = math.nan  # the latest that was read, which may be further on
        self._counts = counts
        self._own_topics = own_topics
        self._port_options: Mapping[str, DecodeOptions] = sources.ports
        self._times = Times(Spelling([0], "ymd"))
        self._routes: list[tuple[Callable[[str], object], MessageDecoder]] = [
            (takes, MessageDecoder(self._refuse, options))
            for takes, options in sources.topics or [(bool, DecodeOptions())]
        ]
        self.ports: dict[str, StreamDecoder] = {}

    def readings(self, lines: Iterator[str]) -> Iterator[Reading]:
        for unstamped, records in groupby(self._records(lines), _is_unstamped):
            if unstamped:  # then the payloads' own stamps are the clock
                for time, _, reading in Mender(self._counts).mend(self._by_own_stamps(records), []):
                    if reading.time is not None:
                        reading.time = time
                    yield self._narrowed(reading)
            else:
                for arrival, line, record in Mender(self._counts).mend(records, []):
                    self.arrival = arrival
                    for reading in self._decoded(line, record, arrival):
                        yield self._narrowed(reading)

    def _records(self, lines: Iterator[str]) -> Iterator[Stamped]:
        """They are decoded only in their turn, since readings take far more room than their message."""
        number = 0
        for line in lines:
            number += 1
            if not line or line.isspace():
                continue
            try:
                check_length(line)
                record = self._json(line) if line.startswith("{") else self._plain(line)
            except RowError as error:
                self._counts.skip(number, str(error))
            else:
                yield self._stamp, number, record

    def _by_own_stamps(self, records: Iterator[Stamped]) -> Iterator[Stamped]:
        time = math.nan
        for _, line, record in records:
            for reading in self._decoded(line, record, math.nan):
                time = time if reading.time is None else reading.time
                yield time, line, reading

    def _decoded(self, line: int, record: _Record, arrival: float) -> list[Reading]:
        self._line = line
        if record.left_out:
            self._counts.leave_out(record.left_out)
            return []
        if not record.is_serial:
            readings = self._decode_message(record.name, record.data)
        elif record.name in self.ports or len(self.ports) < _MOST_PORTS:
            readings = self._port(record.name).feed(record.data)
        else:
            self._counts.skip(line, f"more than {_MOST_PORTS} serial ports")
            return []
        if arrival != record.stamp:
            for reading in readings:  # a payload may repeat the mistyped date
                if reading.time is not None and abs(reading.time - record.stamp) < abs(
                    reading.time - arrival
                ):
                    reading.time += arrival - record.stamp
        self._counts.rows += len(readings)
        return readings

    def _decode_message(self, topic: str, payload: bytes) -> list[Reading]:
        for takes, decoder in self._routes:
            if takes(topic):
                return decoder.decode(topic, payload)
        self._counts.leave_out("messages on topics that no [[source]] subscribes to")
        return []

    def _narrowed(self, reading: Reading) -> Reading:
        if self._keep:
            reading.values = {name: v for name, v in reading.values.items() if name.lower() in self._keep}
        return reading

    def _plain(self, line: str) -> _Record:
        first, _, rest = line.partition(" ")
        stamped = ARRIVAL.fullmatch(first) is not None
        message = rest if stamped else line
        topic, space, payload = message.partition(" ")
        if not topic or not space or (not stamped and not math.isnan(self._stamp)):
            raise RowError("not a message; capture payloads of several lines with -F %j")
        if stamped:
            self._arrive(first)
        if " {" in payload and (match := _SPACED_TOPIC.fullmatch(message)):
            topic, payload = match[1], match[2]
        return self._message(topic, "" if payload == "(null)" else payload)

    def _json(self, line: str) -> _Record:
        try:
            record, end = _decode(line)
            if line[end:].strip():
                raise ValueError(line)
            self._arrive(record.get("tst"))
            if "serial" in record:
                return _Record(self._stamp, str(record["serial"]), record["data"].encode("latin-1"), True, "")
            if record.get("retain"):
                return _Record(self._stamp, "", b"", False, "retained messages")
            topic, payload = str(record["topic"]), record.get("payload")
            if not isinstance(payload, str):
                payload = "" if payload is None else json.dumps(payload)
        except (ValueError, KeyError, AttributeError, RecursionError):
            raise RowError("not a JSON object with a topic and payload, or a serial and data") from None
        return self._message(topic, payload)

    def _arrive(self, stamp: object) -> None:
        if stamp is not None:
            # Mosquitto writes local time, a Z that is not meant, and the real offset.
            self._stamp = self._times.parse(str(stamp).replace("Z+", "+").replace("Z-", "-"))

    def _message(self, topic: str, payload: str) -> _Record:
        left_out = "messages from driftd itself" if topic.startswith(self._own_topics) else ""
        return _Record(self._stamp, topic, payload.encode(errors="replace"), False, left_out)

    def _port(self, name: str) -> StreamDecoder:
        if name not in self.ports:
            self.ports[name] = StreamDecoder(name, self._refuse, self._port_options.get(name))
        return self.ports[name]

    def _refuse(self, device: str, reason: str) -> None:
        self._counts.skip(self._line, f"{device[:80]}: {reason}")
