# driftd: compile
"""The lines of a file or of standard input, gzipped or not."""

from __future__ import annotations

import io
import os
import stat
import zlib
from collections.abc import Iterator
from itertools import chain
from typing import Final, final

from drivers.recordings.errors import RecordingError, RowError
from drivers.recordings.spool import Spool

MAX_ROW_LENGTH: Final = 1024 * 1024
_BLOCK_LINES: Final = 200
_BUFFER_BYTES: Final = 8192  # the default is 128 KiB from Python 3.14
# Half of gzip's signature, because a pipe may show one byte at a time. No text starts with it.
_GZIP_START: Final = b"\x1f"


@final
class Lines:
    """Lines come without their endings. One that is too long is cut just past the limit."""

    def __init__(self, path: str) -> None:
        self.name = "standard input" if path == "-" else path
        try:
            raw = io.FileIO(0, closefd=False) if path == "-" else io.FileIO(path)
            self._file = io.BufferedReader(raw, _BUFFER_BYTES)
            self._text: io.TextIOBase = _open_text(self._file)
        except OSError as error:
            raise RecordingError(f"cannot read {self.name}: {error.strerror}") from None
        self.unended = ""  # the last line, once it is known to have no ending
        self._unseen = self._read()
        self._seen = Spool()
        status = os.fstat(self._file.fileno())
        self._size = status.st_size if stat.S_ISREG(status.st_mode) else 0

    def ahead(self) -> Iterator[str]:
        """Every line from the first, as often as is needed before `read`."""
        yield from self._seen.items(0, self._seen.end)
        while block := first_lines(self._unseen):
            self._seen.add(block)
            yield from block

    def read(self) -> Iterator[str]:
        """Every line from the first, for the last time."""
        return chain(self._seen.items(0, self._seen.end), self._unseen)

    def progress(self) -> float | None:
        if not self._size:
            return None
        return 1.0 if self._file.closed else min(1.0, self._file.tell() / self._size)

    def close(self) -> None:
        self._seen.close()
        self._text.close()
        self._file.close()

    def _read(self) -> Iterator[str]:
        readline = self._text.readline
        try:
            while line := readline(MAX_ROW_LENGTH + 1):
                rest = line
                while len(rest) > MAX_ROW_LENGTH and not rest.endswith("\n"):
                    rest = readline(MAX_ROW_LENGTH + 1)
                if not rest.endswith("\n"):
                    self.unended = line
                yield line.removesuffix("\n")
        except (OSError, EOFError, zlib.error) as error:
            raise RecordingError(f"cannot read {self.name} to its end: {error}") from None


def first_lines(lines: Iterator[str]) -> list[str]:
    """Enough to tell how a file is written."""
    block: list[str] = []
    size = 0
    for line in lines:
        block.append(line)
        size += len(line) if len(line) <= MAX_ROW_LENGTH else MAX_ROW_LENGTH // 8
        if len(block) == _BLOCK_LINES or size > MAX_ROW_LENGTH:
            break
    return block


def sample_of(lines: Iterator[str]) -> list[str]:
    return [line if len(line) <= MAX_ROW_LENGTH else "" for line in first_lines(lines)]


def check_length(line: str) -> None:
    if len(line) > MAX_ROW_LENGTH:
        raise RowError(f"longer than {MAX_ROW_LENGTH} characters")


def _open_text(file: io.BufferedReader[io.FileIO]) -> io.TextIOBase:
    if not file.peek(1).startswith(_GZIP_START):
        return io.TextIOWrapper(file, encoding="utf-8-sig", errors="replace")
    import gzip

    return io.TextIOWrapper(gzip.GzipFile(fileobj=file), encoding="utf-8-sig", errors="replace")
