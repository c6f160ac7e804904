# driftd: compile
"""A message or line that is one value, perhaps with its unit."""

from __future__ import annotations

import re
from typing import ClassVar, Final, final

from drivers.formats.parser import Parser
from drivers.formats.units import without_unit
from drivers.formats.values import parse_number

_DECIMAL_COMMA: Final = re.compile(r"[-+]?\d+,\d+(?: ?[^\s\d,;]+)?")


@final
class LoneValue(Parser):
    EXAMPLE: ClassVar[bytes] = b"21.5 C"

    def number(self, text: str, whole_message: bool) -> float | None:
        """`47,5` is one number as a whole message, and two columns on a stream."""
        if "," in text and (self.certain or (whole_message and _DECIMAL_COMMA.fullmatch(text))):
            text = text.replace(",", ".")
        return parse_number(without_unit(text))


PARSER: Final = LoneValue
