"""A server that the main loop turns: one request and one answer on each connection."""

from __future__ import annotations

import logging
import select
import socket
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

log = logging.getLogger("driftd")
MOST_CALLERS = 8
MOST_REQUEST_BYTES = 64 * 1024


@dataclass
class _Caller:
    line: socket.socket
    request: bytes = b""
    answer: memoryview | None = None


class RequestServer:
    """Never blocks, so a caller that stalls delays nothing. Past the cap, the oldest is hung up on.

    `answer` is given what has arrived so far, and returns None until that is a whole request.
    If `listen` fails, it is called again at the first turn after `retry_after` seconds.
    """

    def __init__(
        self,
        title: str,
        listen: Callable[[], socket.socket],
        answer: Callable[[bytes], bytes | None],
        retry_after: float = 0.0,
    ) -> None:
        self._title = title
        self._listen = listen
        self._answer = answer
        self._retry_after = retry_after
        self._callers: dict[int, _Caller] = {}
        self._listener: socket.socket | None = None
        self.retry_at: float | None = None  # monotonic; None while it is listening
        self._try_to_listen()

    def descriptors(self) -> list[tuple[int, int]]:
        if self.retry_at is not None and time.monotonic() >= self.retry_at:
            self._try_to_listen()
        if self._listener is None:
            return []
        callers = [
            (fd, select.POLLIN if c.answer is None else select.POLLOUT) for fd, c in self._callers.items()
        ]
        return [(self._listener.fileno(), select.POLLIN), *callers]

    def service(self, ready: set[int]) -> None:
        for descriptor in ready & self._callers.keys():
            try:
                finished = self._converse(self._callers[descriptor])
            except BlockingIOError:
                finished = False
            except OSError:
                finished = True
            if finished:
                self._callers.pop(descriptor).line.close()
        if self._listener is not None and self._listener.fileno() in ready:
            with suppress(OSError):
                self._accept(self._listener)

    def close(self) -> None:
        for caller in self._callers.values():
            caller.line.close()
        if self._listener is not None:
            self._listener.close()

    def _try_to_listen(self) -> None:
        try:
            self._listener = self._listen()
        except (OSError, UnicodeError) as error:  # the latter is a malformed host name
            if self.retry_at is None:
                log.warning("%s for now: %s", self._title, getattr(error, "strerror", None) or error)
            self.retry_at = time.monotonic() + self._retry_after
        else:
            self._listener.setblocking(False)
            self.retry_at = None

    def _accept(self, listener: socket.socket) -> None:
        line, _ = listener.accept()
        line.setblocking(False)
        if len(self._callers) >= MOST_CALLERS:
            self._callers.pop(next(iter(self._callers))).line.close()
        self._callers[line.fileno()] = _Caller(line)

    def _converse(self, caller: _Caller) -> bool:
        if caller.answer is None:
            received = caller.line.recv(MOST_REQUEST_BYTES)
            caller.request += received
            answer = self._answer(caller.request)
            if answer is None:
                return not received or len(caller.request) > MOST_REQUEST_BYTES
            caller.answer = memoryview(answer)
        caller.answer = caller.answer[caller.line.send(caller.answer) :]
        return not caller.answer
