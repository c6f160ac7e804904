"""What comes in on a link: each wanted message is handed over once, and acknowledged when it is safe."""

import re
from collections import deque
from collections.abc import Callable
from typing import Final

from paho.mqtt.client import Client

from drivers.broker import matches, pattern
from drivers.link_log import LinkLog
from drivers.mqtt import losses
from drivers.mqtt.copies import Copies
from drivers.mqtt.filters import overlapping_pairs

OnMessage = Callable[[str, bytes, bool], None]  # topic, payload, retained

_SMALLEST_WINDOW: Final = 10  # of unacknowledged messages, past which a broker may be holding more back


class Inbox:
    def __init__(
        self,
        filters: list[str],
        on_message: OnMessage,
        max_packet: int,
        copies: Copies,
        log: LinkLog,
        lost: losses.Losses,
    ) -> None:
        self.received = 0
        self.redelivered = False  # of the message being handed over
        self.unheard = set(filters)  # filters that nothing has matched yet
        self.copies = copies
        self.unacked: deque[tuple[int, int]] = deque()  # (`received` at the time, packet id)
        self._on_message = on_message
        self.max_packet = max_packet
        self._log = log
        self._lost = lost
        self._client: Client | None = None
        # Each filter ends in an empty group, so that one match also shows whether it is a filter's first.
        self._match = re.compile(
            "|".join(f"{pattern(each)}()" for each in filters) or "(?!)", re.DOTALL
        ).fullmatch
        sharing = {each: [each] for each in filters}
        for first, second in overlapping_pairs(filters):
            sharing[first].append(second)
            sharing[second].append(first)
        self._unheard_by_group = [[], *(sharing[each] for each in filters)]

    @property
    def crowded(self) -> bool:
        return len(self.unacked) >= _SMALLEST_WINDOW

    def attach(self, client: Client | None) -> None:
        """Packet ids mean nothing on another connection."""
        self._client = client
        self.unacked.clear()

    def acknowledge(self, upto: int) -> None:
        unacked, client = self.unacked, self._client
        while client is not None and unacked and unacked[0][0] <= upto:
            client.ack(unacked.popleft()[1], 1)

    def deliver(
        self,
        name: bytes,
        payload: bytes,
        qos: int,
        mid: int,
        retained: bool,
        again: bool,
        identifiers: tuple[int, ...],
    ) -> None:
        try:
            topic = name.decode()
        except UnicodeDecodeError:
            self._log.warn("skipping messages whose topic is not UTF-8")
            self._lost.note(losses.BAD_TOPIC, f"skipped a message whose topic is not UTF-8: {name[:100]!r}")
            return self._skip(qos, mid)
        match = self._match(topic)
        if match is None:  # a filter that has since been removed brought it
            return self._skip(qos, mid)
        if candidates := self._unheard_by_group[match.lastindex or 0]:
            self.unheard.difference_update(each for each in candidates if matches(each, topic))
            candidates[:] = self.unheard.intersection(candidates)
        if len(payload) > self.max_packet:
            self._note_too_large(topic, retained, identifiers)
            return self._skip(qos, mid)
        if self.copies.possible and self.copies.is_copy(topic, payload, retained, identifiers):
            return self._skip(qos, mid)
        self.received += 1
        if qos:
            self.unacked.append((self.received, mid))
        self.redelivered = again
        try:
            self._on_message(topic, payload, retained)
        except Exception as error:
            self._log.failed_on_input(error)

    def _note_too_large(self, topic: str, retained: bool, identifiers: tuple[int, ...]) -> None:
        """A retained message is never a reading, so nothing is lost with it."""
        if not retained and not self.copies.is_copy(topic, b"", retained, identifiers):
            text = f"a message larger than {self.max_packet:,} bytes was skipped on {topic[:200]}"
            self._log.warn(text, key=losses.TOO_LARGE)
            self._lost.note(losses.TOO_LARGE, text)

    def _skip(self, qos: int, mid: int) -> None:
        """The owner never hears of a skipped message, and acks must keep their order."""
        if qos and self.unacked:
            self.unacked.append((self.unacked[-1][0], mid))
        elif self._client is not None:
            self._client.ack(mid, qos)
