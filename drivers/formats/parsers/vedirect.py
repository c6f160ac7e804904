"""Victron's VE.Direct text protocol: blocks of `label<TAB>value` lines whose bytes sum to zero."""

from __future__ import annotations

import re

from drivers.formats.ecosystems.lines import VEDIRECT_NOT_CHANNELS, VEDIRECT_START
from drivers.formats.fields import Fields, Naming
from drivers.formats.limits import LINE_TOO_LONG, MAX_LINE_BYTES, RefusedError
from drivers.formats.parser import ByteParser

_CHECKSUM = b"Checksum\t"
_CR = 13
_LF = 10
_MAX_LINES = 64  # about three times what the protocol allows
_MAX_FIELD_BYTES = 256  # about six times
_HEX_FRAME = re.compile(rb":[0-9A-F]{3,}$")
_FIELD = re.compile(rb"[A-Za-z][\w#]{0,15}\t[^\t]{0,40}")
_HEX_VALUE = re.compile(r"0x[0-9A-Fa-f]{1,8}")


class VeDirect(ByteParser):
    EXAMPLE = b"\r\nPID\t0x203\r\nT\t21.5\r\nChecksum\t\x39"

    def __init__(self, naming: Naming) -> None:
        super().__init__(naming)
        self._proven = False
        self._lines: list[bytes] = []
        self._interrupted = b""
        self._maybe_cut = False

    def restart(self) -> None:
        self._proven = False
        self._lines = []
        self._interrupted = b""
        self._maybe_cut = True

    def message(self, payload: bytes) -> list[Fields] | None:
        if _CHECKSUM not in payload:
            return None
        if len(payload) > MAX_LINE_BYTES:
            raise RefusedError(LINE_TOO_LONG)
        blocks = VeDirect(self.naming)  # no block runs on from one message to the next
        return [fields for line in payload.splitlines() for fields in blocks._add(line)]

    def line(self, line: bytes) -> list[Fields] | None:
        return self._add(line) if self._claims(line) else None

    def _claims(self, line: bytes) -> bool:
        """After one good block every line is claimed, so that a damaged one is not read as something else."""
        if self.certain or self._proven:
            return True
        if self._lines:
            if not line or self._interrupted or _FIELD.fullmatch(line) or _HEX_FRAME.search(line):
                return True
            self._lines = []
        if not line:
            return False
        if line[0] == ord(":"):
            return _HEX_FRAME.match(line) is not None
        return b"\t" in line and VEDIRECT_START.match(line) is not None

    def _add(self, line: bytes) -> list[Fields]:
        """Take a line without its ending. Gives the block that it completes."""
        if len(self._lines) > _MAX_LINES:
            self._lines = []
            raise RefusedError("a VE.Direct block has no checksum")
        line = self._interrupted + line
        self._interrupted = b""
        if line.startswith(_CHECKSUM):
            return self._finish(line[: len(_CHECKSUM) + 1])
        # A frame of the HEX protocol may cut in anywhere, and is no part of the sum.
        frame = _HEX_FRAME.search(line) if b":" in line else None
        if frame is not None:
            self._interrupted = line[: frame.start()][:64]
        elif len(line) > _MAX_FIELD_BYTES:
            raise RefusedError(f"a VE.Direct line is longer than {_MAX_FIELD_BYTES} bytes")
        elif line:
            self._lines.append(line)
        return []

    def _finish(self, last: bytes) -> list[Fields]:
        lines, self._lines = self._lines, []
        maybe_cut, self._maybe_cut = self._maybe_cut, False
        missing = -(sum(b"".join(lines) + last) + (_CR + _LF) * (len(lines) + 1)) % 256
        # A checksum byte that is CR or LF was taken for the end of the line.
        if missing not in ((_CR, _LF) if last == _CHECKSUM else (0,)):
            if maybe_cut:
                return []
            raise RefusedError("a VE.Direct checksum is wrong")
        self._proven = True
        fields = Fields(self.naming)
        fields.understood = True
        for line in lines:
            label, _, value = line.decode("ascii", "replace").partition("\t")
            if label in VEDIRECT_NOT_CHANNELS or value == "---":
                continue
            if _HEX_VALUE.fullmatch(value):
                fields.add_number(label, float(int(value, 16)))
            else:
                fields.add_text(label, value)
        return [fields]


PARSER = VeDirect
