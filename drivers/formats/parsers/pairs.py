# driftd: compile
"""Lines of `name: value unit` and `name=value` pairs."""

from __future__ import annotations

import re
from typing import ClassVar, Final, final

from drivers.formats.fields import Fields, Naming
from drivers.formats.limits import RefusedError
from drivers.formats.parser import TextParser
from drivers.formats.units import is_unit, without_unit
from drivers.formats.values import parse_number, with_decimal_points

_NAME: Final = r'[^\W\d][^,;|\t\r\n:="{}\ufffd]*'
# A name, a value, and any words that lie between the value and a delimiter.
_PAIR: Final = re.compile(
    rf"[\s,;|]*({_NAME}(?:\ufffd\w?[)\]] *)?)[:=][ \t]*([^\s,;|]*)(?:([^,;|\t\r\n:=]*)(?:[,;|\t\r\n]|$))?"
)
_HEADING: Final = re.compile(rf"({_NAME}): +(?=[^\W\d]\w* ?[:=])")
_NEXT_WORD: Final = re.compile(r" +([^\s:=]+) +(?=[^\s:=])")
_DIGIT: Final = re.compile(r"\d")
_MAX_NAME_WORDS: Final = 5  # more is a sentence


@final
class Pairs(TextParser):
    EXAMPLE: ClassVar[bytes] = b"Temp: 21.5 C, Soil moisture: 40 %"

    def parse(self, text: str) -> Fields | None:
        if ":" not in text and "=" not in text:
            return None
        line = with_decimal_points(text)
        # `Probe 2: temp=21` must not be mixed up with `Probe 1: temp=20`.
        heading = _HEADING.match(line)
        prefix = "" if heading is None else heading.group(1).rstrip() + "."
        position = 0 if heading is None else heading.end()
        pair = _PAIR.match(line, position)
        if pair is None:
            return None
        fields = Fields(self.naming)
        prose = False
        while pair is not None:
            name: str = pair.group(1).rstrip()
            value = without_unit(pair.group(2))
            rest: str | None = pair.group(3)
            position = pair.end()
            if name.count(" ") >= _MAX_NAME_WORDS:
                return _log_message(self.naming)
            if rest is None:
                position = _skip_unit(line, position)
            elif rest.strip() and parse_number(value) is None:
                value += rest
                prose = True
            fields.count(1)
            fields.add_text(prefix + name, value)
            pair = _PAIR.match(line, position) if position < len(line) else None
        if prose and not fields.values:
            return _log_message(self.naming)
        if position < len(line) and _DIGIT.search(line, position):
            raise RefusedError("a number has no name")
        return fields


def _log_message(naming: Naming) -> Fields:
    fields = Fields(naming)
    fields.understood = True
    return fields


def _skip_unit(line: str, position: int) -> int:
    """Where only spaces part the pairs, the word after a value is its unit or starts the next name."""
    word = _NEXT_WORD.match(line, position)
    return word.end() if word is not None and is_unit(word.group(1)) else position


PARSER: Final = Pairs
