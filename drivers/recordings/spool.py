"""Blocks of lines or rows that wait on disk, so that a long file takes no more memory than a short one."""

import marshal
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from tempfile import SpooledTemporaryFile
from typing import Any

from drivers.recordings.errors import RecordingError

_IN_MEMORY = 1024 * 1024
_SIZE_BYTES = 4


class Spool:
    def __init__(self) -> None:
        self.end = 0
        self._file = SpooledTemporaryFile(_IN_MEMORY)  # noqa: SIM115

    def add(self, block: list[Any]) -> None:
        data = marshal.dumps(block)
        try:
            self._file.seek(self.end)
            self.end += self._file.write(len(data).to_bytes(_SIZE_BYTES) + data)
            self._file.flush()
        except OSError as error:
            raise RecordingError(
                f"cannot write a temporary file: {error.strerror}; set TMPDIR to a folder with room"
            ) from None

    def items(self, start: int, end: int) -> Iterator[Any]:
        """What was added between two values of `self.end`."""
        return chain.from_iterable(self._blocks(start, end))

    def close(self) -> None:
        with suppress(OSError):  # what a full disk refused is still buffered
            self._file.close()

    def _blocks(self, at: int, end: int) -> Iterator[list[Any]]:
        while at < end:
            self._file.seek(at)
            size = int.from_bytes(self._file.read(_SIZE_BYTES))
            at += _SIZE_BYTES + size
            yield marshal.loads(self._file.read(size))
