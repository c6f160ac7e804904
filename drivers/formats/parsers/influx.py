# driftd: compile
"""InfluxDB line protocol."""

from __future__ import annotations

import re
from typing import ClassVar, Final, final

from drivers.formats.fields import Fields
from drivers.formats.parser import LineParser
from drivers.formats.stamps import epoch_time

_KEY: Final = r"(?:[^\\ ,=\t]|\\.)++"
_VALUE: Final = r'"(?:[^"\\]|\\.)*+"|[-+.\w]++'
_LINE: Final = re.compile(
    rf"({_KEY})((?:,{_KEY}={_KEY})*+) ({_KEY}=(?:{_VALUE})(?:,{_KEY}=(?:{_VALUE}))*+)(?: (-?[0-9]+))?"
)
_TAG: Final = re.compile(rf",({_KEY})=({_KEY})")
_FIELD: Final = re.compile(rf"({_KEY})=({_VALUE}),?")
_INTEGER: Final = re.compile(r"-?[0-9]+[iu]")
_ESCAPE: Final = re.compile(r'\\([ ,="\\])')
_LABEL: Final = re.compile(r":(?![A-Za-z_])")
_LETTERS: Final = {"t": "1", "T": "1", "f": "0", "F": "0"}


def _unescaped(text: str) -> str:
    return _ESCAPE.sub(r"\1", text) if "\\" in text else text


def _might_be_pairs(measurement: str, values: list[tuple[str, str]], tagged: bool, stamp: str | None) -> bool:
    """`Soil moisture=40` and `t:21 rh=40` are valid line protocol, and far more likely pairs."""
    if ":" in measurement:
        stamped = stamp is not None and epoch_time(float(stamp)) is not None
        return not (stamped or (tagged and _LABEL.search(measurement) is None))
    if tagged or stamp:
        return False
    if any(name == "value" or _INTEGER.fullmatch(value) for name, value in values):
        return False
    return len(values) == 1 or not measurement[0].islower()


@final
class Influx(LineParser):
    EXAMPLE: ClassVar[bytes] = b"air,room=barn temp=21.5,rh=78i"

    def parse(self, line: str) -> Fields | None:
        match = _LINE.fullmatch(line) if "=" in line and " " in line else None
        if match is None:
            return None
        measurement: str = match.group(1)
        stamp: str | None = match.group(4)
        tags: list[tuple[str, str]] = _TAG.findall(match.group(2))
        values: list[tuple[str, str]] = _FIELD.findall(match.group(3))
        if not self.certain and _might_be_pairs(measurement, values, bool(tags), stamp):
            return None
        fields = Fields(self.naming)
        fields.understood = True
        fields.count(len(tags) + len(values))
        fields.identify(-2, "", _unescaped(measurement))
        for name, value in tags:
            if self.naming.options.identity is None:
                fields.identify(-1, name, _unescaped(value))
            elif self.naming.is_identity(_unescaped(name)):
                fields.add_text(_unescaped(name), _unescaped(value))
        for name, value in values:
            if value[0] == '"':
                fields.add_word(_unescaped(name), _unescaped(value[1:-1]))
            elif value[-1] in "iu" and _INTEGER.fullmatch(value):
                fields.add_text(_unescaped(name), value[:-1])
            else:
                fields.add_text(_unescaped(name), _LETTERS.get(value, value))
        if stamp is not None:
            fields.time = epoch_time(float(stamp))
        return fields


PARSER: Final = Influx
