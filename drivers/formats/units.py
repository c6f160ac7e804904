# driftd: compile
"""Tells a unit from a name."""

from __future__ import annotations

import re
from typing import Final

from drivers.formats.scales import is_scaled

# U+FFFD is what a one-byte degree or micro sign becomes.
_SYMBOL: Final = re.compile(
    r"[%°º℃℉*µμΩ\ufffd][^\s\d]*[23]?|[a-zA-Z]{1,4}/[a-zA-Z]{1,3}[23²³]?|[(\[]\S+[)\]]"
)
_NAMES: Final = re.compile(
    r"[umck]?(?:m[23²³]?|g|l|s|v|a|w|wh|va|hz|pa|bar|ohms?)|[cfk]|deg(?:rees)?[cf]?|celsius|fahrenheit"
    r"|hpa|psi|inhg|mmhg|rh|ppm|ppb|lux|lx|db[am]?|rpm|mph|kph|in|ft|lbs?|volts?|amps?|watts?|percent",
    re.IGNORECASE,
)
_NUMBER_AND_SUFFIX: Final = re.compile(r"([-+]?(?:\d+(?:\.\d*)?|\.\d+)) ?([^\s\d.]\S{0,15})")
_CELL_AND_SUFFIX: Final = re.compile(r"([-+\u2212]?[\d.,' ]*\d)\s?([^\s\d.,]\S{0,15})")


def is_unit(word: str) -> bool:
    return _NAMES.fullmatch(word) is not None or _SYMBOL.fullmatch(word) is not None


def without_unit(text: str) -> str:
    """The number in `21.5°C` or `21.5 °C`. Any other text comes back as it is."""
    if not text or text[-1] in "01456789":  # the usual case: only m2 and m3 end in a digit
        return text
    match = _NUMBER_AND_SUFFIX.fullmatch(text)
    return match.group(1) if match is not None and is_unit(match.group(2)) else text


def split_unit(cell: str) -> tuple[str, str]:
    """`1,5 kW` is `1,5` and `kW`. A table's cell holds no name, so more can be a unit than in a message."""
    match = _CELL_AND_SUFFIX.fullmatch(cell) if len(cell) < 64 else None
    if match is not None and (is_unit(match.group(2)) or is_scaled(match.group(2))):
        return match.group(1), match.group(2)
    return cell, ""
