"""What the user says about a recording, where the file cannot."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from drivers.formats.options import DecodeOptions


class Hints(NamedTuple):
    columns: list[str] | None = None
    label: str | None = None
    time: list[str] | None = None  # one column, or a date's and a time's
    time_unit: str | None = None
    dates: str | None = None
    decimal: str | None = None
    device: list[str] | None = None


class Sources(NamedTuple):
    """How a daemon would decode a capture. The first of `topics` to take a message has it; none takes all."""

    topics: Sequence[tuple[Callable[[str], object], DecodeOptions]] = ()
    ports: Mapping[str, DecodeOptions] = {}  # by name
