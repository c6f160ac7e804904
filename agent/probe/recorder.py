"""Writes what is heard as JSON Lines, for `replay`."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import BinaryIO

from agent.base.errors import CommandError, UsageError


class Recorder:
    """With no file it does nothing. A full disk ends the recording, but not the probe."""

    def __init__(self, file: BinaryIO | None) -> None:
        self._file = file
        self._problem = ""

    def message(self, topic: str, payload: bytes) -> None:
        self._write(datetime.now(), topic=topic, payload=payload.decode("utf-8", "replace"))

    def serial(self, name: str, data: bytes, arrived: datetime) -> None:
        self._write(arrived, serial=name, data=data.decode("latin-1"))

    def check(self) -> None:
        if self._problem:
            raise CommandError(f"the recording is incomplete: {self._problem}")

    def _write(self, arrived: datetime, **fields: str) -> None:
        if self._file is not None and not self._problem:
            stamp = arrived.astimezone().isoformat(timespec="milliseconds")
            try:
                self._file.write(json.dumps({"tst": stamp, **fields}).encode() + b"\n")
            except OSError as error:
                self._problem = str(error.strerror)


@contextmanager
def recording(path: str | None) -> Iterator[Recorder]:
    if not path:
        yield Recorder(None)
        return
    with create(path) as file:
        try:
            yield Recorder(file)
        finally:
            if not file.tell():  # or it would stand in the way of the next try
                os.unlink(path)


def create(path: str) -> BinaryIO:
    """A probe never overwrites a file."""
    try:
        return open(path, "xb", buffering=0)
    except FileExistsError:
        raise UsageError(f"{path} exists already; choose another name") from None
    except OSError as error:
        raise UsageError(f"{path}: {error.strerror}") from None
