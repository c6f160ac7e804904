# driftd: compile
"""Collects the fields of one reading, whatever the format, and holds them to the limits."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from typing import Final, final

from drivers.formats import roles
from drivers.formats.allowance import Allowance
from drivers.formats.ecosystems.dialects import Dialect, Load, Members
from drivers.formats.ecosystems.tags import describing
from drivers.formats.limits import (
    MAX_FIELDS,
    MAX_LINE_BYTES,
    MAX_TEXT_LENGTH,
    NAME_TOO_LONG,
    RefusedError,
    check_name,
)
from drivers.formats.memo import Memo
from drivers.formats.options import DecodeOptions
from drivers.formats.stamps import epoch_time, unambiguous_time
from drivers.formats.values import finite, parse_number
from drivers.reading import Reading

LONE_VALUE: Final = "value"
_MEASUREMENT: Final = ("", "name")  # as line protocol and Telegraf's JSON have it
_GATEWAY_LEVEL: Final = re.compile(r"/![0-9a-f]{8}\Z")
_CHANNEL: Final[int] = roles.CHANNEL
_LONGEST: Final[int] = MAX_LINE_BYTES  # text past this is cut unread, since each look at it makes a copy


def time_of(value: object) -> float | None:
    if isinstance(value, str):
        number = parse_number(value.strip())
        return unambiguous_time(value) if number is None else epoch_time(number)
    return epoch_time(value) if isinstance(value, float) else None


def numbered(name: str, uses: dict[str, int]) -> str:
    """For a name that has come again: `t_2`, then `t_3`."""
    uses[name] = uses.get(name, 1) + 1
    return f"{name}_{uses[name]}"


@final
class Naming:
    """Remembers the role of each field name in one kind of message."""

    def __init__(self, dialect: Dialect, options: DecodeOptions) -> None:
        self._dialect = dialect
        self.options = options
        self._roles = Memo()
        self.keys: list[str] = list(dialect.keys)
        self.strip: str = dialect.strip
        self.relayed: bool = dialect.relayed
        self.mend: Callable[[Members, Load], bool] | None = dialect.mend

    def role(self, name: str) -> int:
        role = self._roles.known.get(name)
        if role is None:
            check_name(name)
            role = roles.role_of(name, self._dialect, self.options)
            self._roles.keep(name, role)
        return role

    def is_identity(self, name: str) -> bool:
        return self.role(name) >= roles.IDENTITY


@final
class Fields:
    def __init__(self, naming: Naming) -> None:
        self.values: dict[str, float] = {}
        self.texts: dict[str, str] | None = None
        self.time: float | None = None
        self.understood = False  # something was left out on purpose, so an empty reading is no error
        self.members = 0  # of its JSON objects
        self._naming = naming
        self._identity: list[tuple[int, str, str]] | None = None
        self._identity_length = 0
        self._uses: dict[str, int] | None = None
        self._count = 0

    def count(self, fields: int) -> None:
        """Called by a parser before it works on more fields, so that a flood is refused quickly."""
        self._count += fields
        if self._count > MAX_FIELDS:
            raise RefusedError(f"more than {MAX_FIELDS} fields")

    def add_number(self, name: str, value: float) -> None:
        role = self._naming.role(name)
        if role == _CHANNEL or not self._set_aside(role, name, value):
            self.values[self._unused(name)] = finite(value)

    def add_text(self, name: str, text: str) -> None:
        """Add a field that came as text, which may hold a number. Empty text was not reported."""
        text = text.strip() if len(text) <= _LONGEST else text[:_LONGEST]
        if not text:
            return
        role = self._naming.role(name)
        if role != _CHANNEL and self._set_aside(role, name, text):
            return
        number = parse_number(text)
        if number is not None:
            self.values[self._unused(name)] = number
        else:
            self._keep_text(name, text)

    def add_word(self, name: str, text: str) -> None:
        """Add a field that its format declares to be text, whatever it looks like."""
        role = self._naming.role(name)
        if text and (role == _CHANNEL or not self._set_aside(role, name, text)):
            self._keep_text(name, text)

    def _keep_text(self, name: str, text: str) -> None:
        if len(text) <= MAX_TEXT_LENGTH and text.isprintable():
            name = self._unused(name)
            if self.texts is None:
                self.texts = {}
            self.texts[name] = text

    def _unused(self, name: str) -> str:
        while name in self.values or (self.texts is not None and name in self.texts):
            self._uses = {} if self._uses is None else self._uses
            name = numbered(name, self._uses)
        return name

    def identify(self, place: int, name: str, part: str) -> None:
        """Add a part to the device's name. Parts are ordered by place, then by name."""
        check_name(part)
        self._identity_length += len(part)
        if self._identity_length > _LONGEST:
            raise RefusedError(NAME_TOO_LONG)
        if self._identity is None:
            self._identity = []
        self._identity.append((place, name, part))

    def is_identified(self) -> bool:
        return self._identity is not None

    def reading(self, device: str) -> Reading | None:
        if not self.values and self.texts is None:
            if self.understood:
                return None
            raise RefusedError("no values found")
        prefix = self._naming.strip
        if prefix:
            self.values = {name.removeprefix(prefix): value for name, value in self.values.items()}
            if self.texts is not None:
                self.texts = {name.removeprefix(prefix): text for name, text in self.texts.items()}
        if self._identity is not None:
            device = self._device_name(device, sorted(self._identity))
        return Reading(device, self.values, self.time, self.texts)

    def _device_name(self, topic: str, identity: list[tuple[int, str, str]]) -> str:
        parts = [(name.removeprefix("tags."), part) for _, name, part in identity]
        if self._naming.options.identity is None:
            if self._naming.relayed:
                topic = _GATEWAY_LEVEL.sub("", topic)
            if parts[0][0] in _MEASUREMENT and len(parts) > 1:
                tags = dict(parts[1:])
                for tag in describing(parts[0][1], tags, self.values):
                    parts.remove((tag, tags[tag]))
                    self._keep_text(tag, tags[tag])
        return _with_sender(topic, parts)

    def _set_aside(self, role: int, name: str, value: object) -> bool:
        """Use a field that is not plainly a channel. False if it is one after all."""
        self.understood = True
        if role >= roles.IDENTITY:
            self.identify(role, name, f"{value:.17g}" if isinstance(value, float) else str(value))
        elif role != roles.DROPPED:
            time = time_of(value)
            if time is None:
                return role != roles.STAMP_OR_CHANNEL
            if role == roles.STAMP or self.time is None:
                self.time = time
        return True


def readings_of(found: Iterable[Fields], device: str) -> list[Reading]:
    readings: list[Reading] = []
    allowance: Allowance | None = None
    for fields in found:
        reading = fields.reading(device)
        if reading is not None:
            if readings:  # the limits on fields bound the first, which is usually the only one
                allowance = Allowance() if allowance is None else allowance
                allowance.admit(reading)
            readings.append(reading)
    return readings


def _with_sender(topic: str, parts: list[tuple[str, str]]) -> str:
    """The topic, and what it does not already say of the sender."""
    levels = _levels(topic)
    if _levels("/".join([part for _, part in parts])) in levels:
        return topic
    kept: list[str] = []
    for place, (name, part) in enumerate(parts):
        # Any other part may match a level by chance, and leaving it out could merge two senders.
        repeated = (place == 0 or name == "host") and _levels(part) in levels
        if not repeated and part != "/":
            kept.append(part.removeprefix("/"))
    if kept:
        check_name("/".join(kept))
    return "/".join([topic, *kept])


def _levels(path: str) -> str:
    return f"/{path}/".replace(":", "").lower()  # a topic has an address without its colons
