# driftd: compile
"""A serial port's bytes in, readings out. Never raises."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from typing import Final, final

from drivers.formats.fields import LONE_VALUE, Fields, readings_of
from drivers.formats.framing import LineFramer
from drivers.formats.limits import LINE_TOO_LONG, MAX_LINE_BYTES, RefusedError
from drivers.formats.options import DecodeOptions
from drivers.formats.recogniser import PROSE, Recogniser, as_text, is_log
from drivers.reading import Reading

# What a terminal or a sketch puts first: `12:01:02.123 -> ` or `[81234] `.
_CLOCK: Final = re.compile(r"\d\d:\d\d:\d\d(?:\.\d+)? -> |\[ *[\d:.]+(?: ?ms)?\] +(?=\w)")


@final
class StreamDecoder:
    """Decodes the lines of one device. `refuse` is told the device and the reason for each bad one."""

    def __init__(
        self, name: str, refuse: Callable[[str, str], None], options: DecodeOptions | None = None
    ) -> None:
        self._name = name
        self._refuse = refuse
        self._framer = LineFramer()
        self._formats = Recogniser(DecodeOptions() if options is None else options)
        self._maybe_cut = False
        self._assumed = False

    @property
    def header(self) -> list[str]:
        return self._formats.columns.header()

    def assume_header(self, names: list[str]) -> None:
        """Use a header from an earlier run until the device sends one."""
        self._formats.columns.assume_header(names)
        self._assumed = True

    def opened(self) -> None:
        """The port was just opened, perhaps in the middle of a line."""
        self._framer.reset()
        for parser in self._formats.parsers:
            parser.restart()
        self._maybe_cut = True

    def feed(self, data: bytes) -> list[Reading]:
        readings: list[Reading] = []
        for line in self._framer.feed(data):
            try:
                found = readings_of(self._parse(line), self._name)
            except RefusedError as error:
                self._refuse(self._name, str(error))
            else:
                if found:
                    readings += found
                    self._assumed = False
                    self._formats.columns.withdraw_header()
        return readings

    def finish(self) -> list[Reading]:
        """The input has ended, so a last line needs no line ending."""
        return self.feed(b"\n")

    def _parse(self, line: bytes) -> Iterable[Fields]:
        formats = self._formats
        maybe_cut = self._maybe_cut
        self._maybe_cut = False
        if len(line) > MAX_LINE_BYTES:
            raise RefusedError(LINE_TOO_LONG)
        if not maybe_cut:
            for parser in formats.of_bytes:
                completed = parser.line(line)
                if completed is not None:
                    return completed
        text = as_text(line)
        clock = _CLOCK.match(text) if text.startswith("[") or " -> " in text else None
        if clock is not None:
            text = text[clock.end() :]
        stripped = text.strip()
        if not stripped:
            return []
        if maybe_cut:
            # Opening the port resets an Arduino, whose first line is then its only header.
            if self._assumed or not formats.columns.has_names():
                formats.columns.offer_header(text)
            return []
        found = formats.document(stripped, False)
        if found is not None:
            return found
        fields = self._parse_text(text, stripped)
        return [] if fields is None else [fields]

    def _parse_text(self, text: str, stripped: str) -> Fields | None:
        formats = self._formats
        value, columns = formats.value, formats.columns
        number = None if value is None or columns.is_fixed() else value.number(stripped, False)
        if number is not None:
            columns.check_width(1)
            lone = Fields(columns.naming)
            lone.add_number(LONE_VALUE, number)
            return lone
        if is_log(stripped):
            return None  # boot text and messages are neither readings nor errors
        fields = formats.line(stripped)
        if fields is None:
            fields = formats.text(text)
        if fields is None:
            columns.withdraw_header()
            if not columns.offer_header(text) and not PROSE.fullmatch(stripped):
                raise RefusedError(formats.unrecognised)
        return fields
