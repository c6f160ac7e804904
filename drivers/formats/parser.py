# driftd: compile
"""The kinds of parser, in the order in which a message is offered to them.

A parser gives None for input in another format, and raises `RefusedError` for damaged input in its own.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import ClassVar

from mypy_extensions import mypyc_attr

from drivers.formats.fields import Fields, Naming


@mypyc_attr(allow_interpreted_subclasses=True)
class Parser:
    """Each source has its own, so a parser may remember things."""

    EXAMPLE: ClassVar[bytes] = b""  # the tests expect a channel of 21.5 from it, as a message and on a stream
    STARTS: ClassVar[str] = ""  # if given, a document or line must start with one of these characters

    def __init__(self, naming: Naming) -> None:
        self.naming = naming
        self.certain: bool = naming.options.format != "auto"  # the configuration names this format
        self.starts = self.STARTS
        self.topic = ""  # of the message that is being parsed, if it has one

    def restart(self) -> None:
        """The port was just opened."""


@mypyc_attr(allow_interpreted_subclasses=True)
class DocumentParser(Parser):
    """A whole message or line that may hold several readings. Many are best made one at a time."""

    def parse(self, text: str) -> Iterable[Fields] | None:
        raise NotImplementedError


@mypyc_attr(allow_interpreted_subclasses=True)
class ByteParser(Parser):
    """A format that is not text, or whose readings take several lines of a stream."""

    def message(self, payload: bytes) -> list[Fields] | None:
        raise NotImplementedError

    def line(self, line: bytes) -> list[Fields] | None:
        """The readings that this line completes, which may be none. It is offered each line first."""
        raise NotImplementedError


@mypyc_attr(allow_interpreted_subclasses=True)
class LineParser(Parser):
    """A reading on each line, in a message as on a stream."""

    def parse(self, line: str) -> Fields | None:
        raise NotImplementedError


@mypyc_attr(allow_interpreted_subclasses=True)
class TextParser(Parser):
    """One reading in a whole message or line. Tabs at its ends are kept, since a cell may be empty."""

    def parse(self, text: str) -> Fields | None:
        raise NotImplementedError
