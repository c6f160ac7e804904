"""Writes a command's output whole or not at all, and only over an earlier output of its kind."""

from __future__ import annotations

import errno
import io
import os
import shutil
import stat
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import BinaryIO, TextIO

from agent.base.errors import CommandError, UsageError


@dataclass(frozen=True)
class Kind:
    name: str  # completes "it is not ..."
    recognises: Callable[[BinaryIO], bool]


def check_replaceable(path: str, kind: Kind) -> None:
    try:
        if _is_stream(path):
            return
        if not os.path.isfile(path) or (os.path.getsize(path) and not _holds(path, kind)):
            raise UsageError(
                f"will not overwrite {path}, which is not known to be {kind.name}; "
                "name another file, or delete that one first"
            )
    except FileNotFoundError:
        pass
    except OSError as error:
        raise UsageError(f"cannot check what {path} holds: {error.strerror}") from None


@contextmanager
def writing(path: str, kind: Kind) -> Iterator[TextIO]:
    """A file is replaced only once the block has ended well. A pipe or a terminal is written as it goes."""
    try:
        if os.path.exists(path) and _is_stream(path):
            # Opening /dev/stdout afresh would empty a file that the shell is appending to.
            standard = _standard_stream(path)
            with open(path if standard is None else os.dup(standard), "w", encoding="utf-8") as out:
                yield out
            return
        # The draft has no name, so a run that is killed leaves nothing behind.
        with tempfile.TemporaryFile() as draft, io.TextIOWrapper(draft, "utf-8") as out:
            yield out
            out.flush()
            check_replaceable(path, kind)
            _put(draft, path)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise CommandError(f"cannot write {path}: {error.strerror}") from None


def _holds(path: str, kind: Kind) -> bool:
    with open(path, "rb") as file:
        return kind.recognises(file)


def _is_stream(path: str) -> bool:
    mode = os.stat(path).st_mode
    return stat.S_ISCHR(mode) or stat.S_ISFIFO(mode) or _standard_stream(path) is not None


def _standard_stream(path: str) -> int | None:
    for descriptor in (1, 2):
        with suppress(OSError):
            if os.path.samestat(os.stat(path), os.fstat(descriptor)):
                return descriptor
    return None


def _put(draft: BinaryIO, path: str) -> None:
    if os.path.exists(path) and os.path.getsize(path):
        try:
            _swap(draft, os.path.realpath(path))
            return
        except OSError as error:
            # A folder may be closed to us, or the file mounted by itself, as in a container.
            if error.errno not in (errno.EACCES, errno.EPERM, errno.EROFS, errno.EBUSY):
                raise
    _copy(draft, path)


def _swap(draft: BinaryIO, path: str) -> None:
    descriptor, beside = tempfile.mkstemp(prefix=".driftd-", dir=os.path.dirname(path))
    os.close(descriptor)
    try:
        _copy(draft, beside)
        old = os.stat(path)
        with suppress(OSError):  # not every user or file system can
            os.chmod(beside, stat.S_IMODE(old.st_mode))
            os.chown(beside, old.st_uid, old.st_gid)
        os.replace(beside, path)
    finally:
        with suppress(FileNotFoundError):
            os.unlink(beside)


def _copy(draft: BinaryIO, path: str) -> None:
    draft.seek(0)
    with open(path, "wb") as file:
        shutil.copyfileobj(draft, file)
        file.flush()
        os.fsync(file.fileno())
