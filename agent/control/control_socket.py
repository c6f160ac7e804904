"""The Unix socket through which commands reach a daemon: a line of JSON each way."""

from __future__ import annotations

import json
import os
import socket
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from agent.base.errors import CommandError, UsageError
from agent.control.request_server import RequestServer

ANSWER_SECONDS = 30.0

Json = dict[str, Any]


class EncodedList:
    """A long list in an answer, held as JSON: as objects it would take several times the memory."""

    def __init__(self, items: Iterable[object]) -> None:
        self.items = [json.dumps(item).encode() for item in items]


def encode(answer: Json) -> bytes:
    members = []
    for key, value in answer.items():
        body = (
            b"[%b]" % b", ".join(value.items)
            if isinstance(value, EncodedList)
            else json.dumps(value).encode()
        )
        members.append(b"%b: %b" % (json.dumps(key).encode(), body))
    return b"{%b}" % b", ".join(members)


@contextmanager
def _short_address(path: Path) -> Iterator[str]:
    """A socket's path is limited to 107 bytes, which a deep state folder can exceed."""
    folder = os.open(path.parent, os.O_PATH)
    try:
        yield f"/proc/self/fd/{folder}/{path.name}"
    finally:
        os.close(folder)


def ask(paths: list[Path], request: Json) -> Json:
    """The answer of the first daemon found at one of the paths."""
    for path in paths:
        try:
            with socket.socket(socket.AF_UNIX) as line, _short_address(path) as address:
                line.settimeout(ANSWER_SECONDS)
                line.connect(address)
                line.sendall(json.dumps(request).encode() + b"\n")
                answer: Json = json.load(line.makefile("rb"))
        except (FileNotFoundError, ConnectionRefusedError):
            continue
        except PermissionError:
            raise CommandError(f"no permission to use {path}; try again with sudo") from None
        except (OSError, ValueError) as error:
            raise CommandError(f"the daemon at {path} did not answer: {error}") from None
        if "error" in answer:
            raise UsageError(answer["error"])
        return answer
    advice = "start the service or `driftd run`, or name the running one's file with -c"
    raise CommandError(f"no daemon is running at {' or '.join(map(str, paths))}; {advice}")


class ControlServer(RequestServer):
    def __init__(self, path: Path, answer: Callable[[bytes], Json]) -> None:
        def answer_line(request: bytes) -> bytes | None:
            return encode(answer(request)) if request.endswith(b"\n") else None

        self._path = path
        super().__init__(f"commands cannot reach {path}", self._bind, answer_line)

    def close(self) -> None:
        super().close()
        with suppress(OSError):
            self._path.unlink()

    def _bind(self) -> socket.socket:
        """Fails while the disk is full or read-only."""
        self._path.unlink(missing_ok=True)  # the state folder's lock shows that no live daemon owns it
        with _short_address(self._path) as address:
            return socket.create_server(address, family=socket.AF_UNIX)
