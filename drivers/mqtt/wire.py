"""The socket under one connection."""

import select
import socket
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Final

from drivers.mqtt.client import ReceivingClient

_CLOSE_SECONDS: Final = 1.0
_POLL_MILLISECONDS: Final = 50
_TCP_CORK: Final[int | None] = getattr(socket, "TCP_CORK", None)  # Linux only


class Wire:
    def __init__(self, client: ReceivingClient, descriptor: int) -> None:
        self.client = client
        self._tcp = socket.socket(fileno=socket.dup(descriptor))  # what lies under TLS or a WebSocket
        self._tcp.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._poll = select.poll()
        self._poll.register(self._tcp, select.POLLIN)

    def fileno(self) -> int:
        return self._tcp.fileno()

    def has_input(self) -> bool:
        return bool(self._poll.poll(0)) or self.has_decrypted_input()

    def has_decrypted_input(self) -> bool:
        """TLS reads whole records, and poll cannot see what is left of one."""
        pending = getattr(self.client.socket(), "pending", None)
        return pending is not None and pending() > 0

    @contextmanager
    def corked(self) -> Iterator[None]:
        """What is written meanwhile goes in one segment."""
        self._cork(True)
        yield
        self._cork(False)

    def say_goodbye(self, awaits_answers: Callable[[], bool]) -> None:
        client, deadline = self.client, time.monotonic() + _CLOSE_SECONDS
        client.deliver_to(None)  # unacknowledged, these come again next time
        while (awaits_answers() or client.want_write()) and client.socket() and time.monotonic() < deadline:
            if not self.has_decrypted_input():
                self._poll.poll(_POLL_MILLISECONDS)
            client.loop_read()
            client.loop_write()
        client.disconnect()
        # Closing with input unread would reset the connection, and the broker could miss the goodbye.
        self._tcp.shutdown(socket.SHUT_WR)
        while (left := deadline - time.monotonic()) > 0 and self._poll.poll(left * 1000):
            if not self._tcp.recv(65_536):
                break

    def close(self) -> None:
        self._tcp.close()
        close_socket(self.client)

    def _cork(self, corked: bool) -> None:
        if _TCP_CORK is not None:
            self._tcp.setsockopt(socket.IPPROTO_TCP, _TCP_CORK, corked)


def close_socket(client: ReceivingClient) -> None:
    if (stream := client.socket()) is not None:
        with suppress(OSError):
            stream.close()
