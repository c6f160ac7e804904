"""The events in memory on their way to the store, and from it to the broker."""

from __future__ import annotations

import math
from collections import Counter

from agent.base import topics
from agent.incidents.events import Event
from agent.state.store import Letter
from drivers.mqtt.link import MqttLink
from drivers.topic_limits import USUAL

WINDOW = 100  # letters read ahead from the store
MOST_UNSAVED = 1000  # letters held while the disk refuses them
FIRST_RETRY = 5.0  # seconds before letters that the broker refused are offered again
LAST_RETRY = 900.0


class Outbox:
    """Letters go out in order, once committed. One that is refused waits, and blocks nothing."""

    def __init__(self) -> None:
        self.unsaved: dict[int, Letter] = {}
        self.delivered: set[int] = set()  # accepted by the broker, and still in the store
        self.lost: Counter[str] = Counter()
        self.cursor = -1  # the last position that has been through the window
        self.more_stored = True
        self._window: dict[int, Letter] = {}
        self._sent: set[int] = set()
        self._connection: object = None
        self._retry_at = math.inf
        self._retry_delay = FIRST_RETRY

    def add(self, event: Event) -> None:
        payload = event.to_json()
        for index, branch in enumerate(event.branches):
            position = 2 * event.fields["seq"] + index
            self.unsaved[position] = Letter(
                position, branch == "alerts", topics.event(event, branch), payload
            )

    def shed_unsaved(self) -> None:
        excess = len(self.unsaved) - MOST_UNSAVED
        victims = sorted(self.unsaved.values(), key=lambda letter: letter.alert)[: max(excess, 0)]
        self.count_lost({letter.position: self.unsaved.pop(letter.position).alert for letter in victims})

    def count_lost(self, alert_at: dict[int, bool]) -> None:
        self.lost.update("lost_alerts" if alert else "lost_notices" for alert in alert_at.values())
        for position in alert_at.keys() - self._sent:
            self._window.pop(position, None)

    @property
    def caught_up(self) -> bool:
        """Whether the broker has answered for every stored letter."""
        return not self._window and not self.more_stored

    def rewind_soon(self) -> None:
        """Letters that went out from memory may have taken the cursor past ones that could not be read."""
        self._retry_at = -math.inf

    def room(self) -> int:
        return WINDOW - len(self._window)

    def wants_letters(self) -> bool:
        return self.more_stored and self.room() >= WINDOW // 2

    def load(self, letters: list[Letter], asked_for: int) -> None:
        self.more_stored = len(letters) >= asked_for
        for letter in letters:
            self.cursor = letter.position
            if letter.position not in self.delivered:
                self._window[letter.position] = letter

    def rewind_if_due(self, now: float) -> None:
        """Only call this while no read of the store is under way."""
        if now >= self._retry_at and self.caught_up:
            self.cursor, self.more_stored, self._retry_at = -1, True, math.inf
            self._retry_delay = min(2 * self._retry_delay, LAST_RETRY)

    def patience(self, now: float) -> float:
        return max(self._retry_at - now, 0.0) if self.caught_up else math.inf

    def collect(self, link: MqttLink, now: float) -> None:
        for position, refusal in link.take_results():
            self._sent.discard(position)
            self._window.pop(position, None)
            if refusal:
                self._retry_at = min(self._retry_at, now + self._retry_delay)
            elif self.unsaved.pop(position, None) is None:
                self.delivered.add(position)

    def send(self, link: MqttLink) -> None:
        if self._connection is not link.connection:  # a new one knows nothing of what was sent
            self._connection = link.connection
            self._sent.clear()
            self._retry_delay = FIRST_RETRY
        for position, letter in self._window.items():
            if position not in self._sent:
                if not link.publish(USUAL.fit(letter.topic), letter.payload.encode(), token=position):
                    break
                self._sent.add(position)
