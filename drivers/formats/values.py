# driftd: compile
"""What a piece of text means as a number."""

from __future__ import annotations

import math
import re
from typing import Final

NAN: Final = float("nan")
SWITCHES: Final = {"on": 1.0, "true": 1.0, "off": 0.0, "false": 0.0}
# What firmware prints for a failed read. Arduino's `ovf` is a float too large to print.
FAILED_READS: Final = ("nan", "inf", "infinity", "null", "ovf")
_WORDS: Final = {sign + word: NAN for word in FAILED_READS for sign in ("", "-", "+")} | SWITCHES
_DECIMAL_COMMA: Final = re.compile(r"(?<=\d),(?=\d)")


def finite(value: float) -> float:
    return NAN if math.isinf(value) else value


def parse_number(text: str) -> float | None:
    """The value of stripped text: NaN for a failed read, None for any other word."""
    if not text:
        return None
    # Letters sort after digits, signs and the point. Asking first spares words a slow exception.
    if ord(text[0]) <= ord("9") and "_" not in text:
        try:
            value = float(text)
        except ValueError:
            pass
        else:
            if not math.isinf(value):
                return value
            # A serial number such as 0316E2790412 overflows too, and is no failed read.
            return None if len(text) >= 12 and text.isalnum() and not text.isdigit() else NAN
    return _WORDS.get(text.lower())


def with_decimal_points(text: str) -> str:
    """Where semicolons part the fields, commas are decimal marks."""
    return _DECIMAL_COMMA.sub(".", text) if ";" in text else text
