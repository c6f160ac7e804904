# driftd: compile
"""Offers text to each parser that a source allows, until one takes it."""

from __future__ import annotations

import re
from collections.abc import Iterable
from importlib import import_module
from typing import Final, final

from drivers.formats.ecosystems.dialects import PLAIN
from drivers.formats.ecosystems.lines import LOG_LINE
from drivers.formats.fields import Fields, Naming
from drivers.formats.options import DecodeOptions
from drivers.formats.parser import ByteParser, DocumentParser, LineParser, Parser, TextParser
from drivers.formats.parsers.columns import Columns
from drivers.formats.parsers.value import LoneValue
from drivers.formats.registry import PARSERS

# Words, a date or a row of dots. Not noise from a wrong baud rate, nor data that could not be read.
PROSE: Final = re.compile(
    r"(?=.*[^\W\d]{2})(?!.*(?:\":|= ?-?\d))[^\0-\x08\n-\x1f\x7f-\x9f{}<\ufffd]+"
    r"|[-.=*#_ ]+|[-\d/]+[T ]\d\d:[-+\d:.Z]+"
)


def as_text(data: bytes) -> str:
    # A stray byte, such as a Latin-1 degree sign, must not cost the reading. Firmware often sends
    # the NUL that ends a C string. Tabs stay, because a row may start with an empty cell.
    return data.decode("utf-8", "replace").strip(" \r\n\0\ufeff")


def is_log(text: str) -> bool:
    return LOG_LINE.match(text) is not None


@final
class Recogniser:
    def __init__(self, options: DecodeOptions) -> None:
        naming = Naming(PLAIN, options)
        self.auto: bool = options.format == "auto"
        self.unrecognised = (
            "not JSON, a value, name-value pairs or columns"
            if self.auto
            else f'not in the format "{options.format}"'
        )
        names = list(PARSERS) if self.auto else [options.format]
        parsers: list[Parser] = [
            import_module(f"drivers.formats.parsers.{name}").PARSER(naming) for name in names
        ]
        self.parsers = parsers
        self.of_documents = [each for each in parsers if isinstance(each, DocumentParser)]
        self.of_bytes = [each for each in parsers if isinstance(each, ByteParser)]
        self._of_lines = [each for each in parsers if isinstance(each, LineParser)]
        self._of_texts = [each for each in parsers if isinstance(each, TextParser)]
        # Decoders call these two themselves, because a topic or a header decides what they mean.
        self.value = next((each for each in parsers if isinstance(each, LoneValue)), None)
        self.columns = next((each for each in parsers if isinstance(each, Columns)), Columns(naming))

    def document(self, stripped: str, any_start: bool, topic: str = "") -> Iterable[Fields] | None:
        first = stripped[0]
        if first == "[" and self.auto and is_log(stripped):
            return None
        for parser in self.of_documents:
            if any_start or not parser.starts or first in parser.starts:
                parser.topic = topic
                found = parser.parse(stripped)
                if found is not None:
                    return found
        return None

    def line(self, stripped: str, topic: str = "") -> Fields | None:
        for parser in self._of_lines:
            if not parser.starts or stripped[0] in parser.starts:
                parser.topic = topic
                fields = parser.parse(stripped)
                if fields is not None:
                    return fields
        return None

    def text(self, text: str) -> Fields | None:
        for parser in self._of_texts:
            fields = parser.parse(text)
            if fields is not None:
                return fields
        return None
