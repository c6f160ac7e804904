"""Drives an MQTT link, as the daemon's loop would."""

import time

from rigs import wait_for

from drivers.mqtt.choice import link_class


class Owner:
    """Stands for the main loop. It skips the link's waits between attempts, and adds them up."""

    def __init__(self, broker, topics, **options):
        self.messages = []
        self.results = []
        self.skipped = 0.0
        self.acknowledges = True
        self.link = link_class(topics)(broker, "driftd-test", list(topics), self._keep, **options)

    def _keep(self, topic, payload, retained):
        self.messages.append((topic, payload, retained))
        if payload == b"raise":
            raise RuntimeError("from the owner")

    @property
    def now(self):
        return time.monotonic() + self.skipped

    @property
    def payloads(self):
        return [payload for _, payload, _ in self.messages]

    def turn(self):
        if self.link.fileno() is None:
            self.skipped += self.link.patience(self.now)
        self.link.service(self.now)
        if self.acknowledges:
            self.link.acknowledge(self.link.received)
        self.results += self.link.take_results()

    def until(self, predicate):
        return wait_for(lambda: self.turn() or predicate())

    def send(self, topic, payload=b"x", **options):
        """Publish, again after each reconnect, and return the refusal or ""."""
        self.results.clear()
        while not self.results:
            self.until(lambda: self.link.publish(topic, payload, token=7, **options))
            self.until(lambda: self.results or not self.link.up)
        [(token, refusal)] = self.results
        assert token == 7
        return refusal

    def ready(self):
        self.send("ready")  # answered after the subscription
        return self

    def problem(self):
        return self.until(lambda: self.link.problem)
