"""What comes in on a link: brings the subscriptions of a session into line with the filters wanted."""

from paho.mqtt.client import Client
from paho.mqtt.enums import MQTTProtocolVersion
from paho.mqtt.reasoncodes import ReasonCode
from paho.mqtt.subscribeoptions import SubscribeOptions

from drivers.broker import disjoint_filters
from drivers.link_log import LinkLog
from drivers.mqtt.session import Session


class Subscriber:
    def __init__(self, filters: list[str], session: Session, log: LinkLog) -> None:
        self.refused: list[str] = []
        self._subscriptions = disjoint_filters(filters)
        self._session = session
        self._log = log
        self._removed: list[str] = []
        session.expect(self._subscriptions)

    def subscribe(self, client: Client) -> None:
        """Old filters go first, or a message that matches an old one and a new one could come twice."""
        client.on_subscribe, client.on_unsubscribe = self._subscribed, self._unsubscribed
        self._unsubscribe(client, self._session.filters.difference(self._subscriptions))
        if self._subscriptions and client.protocol == MQTTProtocolVersion.MQTTv5:
            options = SubscribeOptions(qos=1, noLocal=True)
            client.subscribe([(topic, options) for topic in self._subscriptions])
        elif self._subscriptions:
            client.subscribe([(topic, 1) for topic in self._subscriptions])

    def leave(self, client: Client) -> None:
        """So that the broker queues nothing more for a session that will not be resumed."""
        client.on_unsubscribe = None
        self._unsubscribe(client, self._session.filters)

    def _unsubscribe(self, client: Client, filters: set[str]) -> None:
        self._removed = sorted(filters)
        if filters:
            client.unsubscribe(self._removed)

    def _subscribed(
        self, _client: Client, _userdata: object, _mid: int, reasons: list[ReasonCode], _properties: object
    ) -> None:
        self.refused = []
        for topics, reason in zip(self._subscriptions.values(), reasons, strict=False):
            if reason.is_failure:
                self.refused += topics
                self._log.warn(f"the broker refused the subscription to {', '.join(topics)}: {reason}")

    def _unsubscribed(
        self, _client: Client, _userdata: object, _mid: int, reasons: list[ReasonCode], _properties: object
    ) -> None:
        gone = set(self._removed)
        for topic, reason in zip(self._removed, reasons, strict=False):  # MQTT 3.1.1 gives no reasons
            if reason.is_failure:
                gone.remove(topic)
                self._log.warn(f"the broker refused to end the subscription to {topic}: {reason}")
        self._session.unsubscribed(gone)
