"""The last will, in the fullest form that the broker accepts."""

from typing import Final

from paho.mqtt.client import Client

from drivers.mqtt.abilities import Feature, named_by

_GUESSES: Final[list[set[Feature]]] = [
    set(),
    {Feature.RETAIN},
    {Feature.QOS_1},
    {Feature.RETAIN, Feature.QOS_1},
]


class Will:
    """An MQTT 5 broker says what is wrong with a will. Any other only refuses, so each form is tried."""

    def __init__(self, topic: str, payload: bytes) -> None:
        self._topic = topic
        self._payload = payload
        self._found: set[Feature] = set()  # the last guess that was accepted
        self.start_again()

    def start_again(self) -> None:
        """The broker may have been set up differently since."""
        self.spared: set[Feature] = set()
        self._guessed = False

    def give_to(self, client: Client) -> None:
        qos, retain = int(Feature.QOS_1 not in self.spared), Feature.RETAIN not in self.spared
        client.will_set(self._topic, self._payload, qos, retain)

    def heed(self, reason: str) -> bool:
        """Returns whether the broker's reason for refusing has led to a plainer form."""
        feature = named_by(reason)
        if feature not in (Feature.RETAIN, Feature.QOS_1) or feature in self.spared:
            return False
        self.spared = self.spared | {feature}
        return True

    def guess(self) -> bool:
        """Move on to the next form. False if all have been tried."""
        self.spared = _GUESSES[(_GUESSES.index(self.spared) + 1) % len(_GUESSES)]
        self._guessed = bool(self.spared)
        return self._guessed

    def accepted(self) -> bool:
        """False if a guess has yet to come out the same twice. The broker may only have been starting."""
        certain = not self._guessed or self.spared == self._found
        self._found = self.spared
        if not certain:
            self.start_again()
        return certain
