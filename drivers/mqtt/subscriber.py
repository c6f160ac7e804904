"""Brings the subscriptions of a session into line with the filters wanted."""

import math
import zlib
from collections import Counter
from collections.abc import Collection, Iterable
from typing import Final

from paho.mqtt.client import Client
from paho.mqtt.enums import MQTTProtocolVersion
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties
from paho.mqtt.reasoncodes import ReasonCode
from paho.mqtt.subscribeoptions import SubscribeOptions

from drivers.link_log import LinkLog
from drivers.mqtt.filters import covers, overlapping_pairs
from drivers.mqtt.receipts import ask_for_receipt
from drivers.mqtt.session import Session
from drivers.topic_limits import NARROW

_FILTERS_A_PACKET: Final = 8  # AWS IoT hangs up on more
_LARGEST_IDENTIFIER: Final = 268_435_455
_STRIKES: Final = 2  # hang-ups on one filter alone, after which it counts as refused
_PARDON_SECONDS: Final = 3600.0


class Subscriber:
    """A filter that another covers is asked for only if the broker refuses the other.

    `subscribed` and `unsubscribed` return whether they have brought the session's record up to date.
    """

    def __init__(self, filters: list[str], session: Session, log: LinkLog) -> None:
        self.refused: list[str] = []
        self.downgraded: list[str] = []  # to QoS 0
        self.settled = False
        self.one_by_one = False  # to find which filter the broker hangs up on
        self._covered_by: dict[str, set[str]] = {each: set() for each in filters}
        self._crossing: set[str] = set()  # those that overlap another with neither covering
        for first, second in overlapping_pairs(filters):
            if covers(first, second):
                self._covered_by[second].add(first)
            elif covers(second, first):
                self._covered_by[first].add(second)
            else:
                self._crossing |= {first, second}
        self._session = session
        self._log = log
        self._strikes = Counter[str]()
        self._pardon_at = math.inf

        # The rest belongs to one connection.
        self._identified: Collection[str] = ()
        self._held: set[str] = set()
        self._granted: dict[str, int | None] = {}  # each answer's QoS, or None for a refusal
        self._subscribing: dict[int, list[str]] = {}  # by packet id
        self._unsubscribing: dict[int, list[str]] = {}
        self.may_overlap = bool(self._crossing or overlapping_pairs(session.held))
        session.expect(filters)

    @property
    def requested(self) -> set[str]:
        """What the broker will hold if it grants all that is unanswered. Empty if nothing is."""
        return self._held.union(*self._subscribing.values()) if self._subscribing else set()

    def begin(self, client: Client, has_identifiers: bool) -> None:
        """Old filters go first, or a message that matches an old one and a new one could come twice."""
        self._held, self._identified = set(self._session.held), self._crossing if has_identifiers else ()
        self._granted = {each: None for each, count in self._strikes.items() if count >= _STRIKES}
        self._subscribing, self._unsubscribing, self.settled = {}, {}, False
        if self.one_by_one:  # only a broker that answers other requests has anything against a filter
            self._unsubscribing[ask_for_receipt(client)] = []
        self._unsubscribe(client, self._session.filters.difference(self._covered_by))
        self._advance(client)

    def service(self, client: Client, now: float) -> None:
        if now >= self._pardon_at and self.settled:
            self._pardon_at = now + _PARDON_SECONDS if self._strikes else math.inf
            self.one_by_one, self.settled = True, False
            self._granted = {each: qos for each, qos in self._granted.items() if each not in self._strikes}
            self._advance(client)

    def leave(self, client: Client) -> None:
        """So that the broker queues nothing more for a session that will not be resumed."""
        client.on_subscribe = None
        self._unsubscribe(client, self._session.filters)
        self._unsubscribing.clear()

    def blame_unanswered(self, now: float) -> bool:
        """The broker has hung up, as some do on a filter that they forbid. False if none was unanswered."""
        unanswered = [each for filters in self._subscribing.values() for each in filters]
        if unanswered and self.one_by_one:
            [suspect] = unanswered
            self._strikes[suspect] += 1
            if self._strikes[suspect] >= _STRIKES:
                self._pardon_at = now + _PARDON_SECONDS
                cure = "see its ACL" if NARROW.fit(suspect) == suspect else "try a shorter one that ends in #"
                self._log.warn(f"the broker hangs up on the subscription to {suspect}; {cure}")
        self.one_by_one |= bool(unanswered)
        self._subscribing.clear()
        return bool(unanswered)

    def subscribed(self, client: Client, mid: int, reasons: list[ReasonCode]) -> bool:
        filters = self._subscribing.pop(mid, [])
        self._granted |= dict.fromkeys(filters)
        for topic, reason in zip(filters, reasons, strict=False):
            self._strikes.pop(topic, None)
            if reason.is_failure:
                self._log.warn(f"the broker refused the subscription to {topic}: {reason}")
            else:
                self._granted[topic] = reason.value
                self._held.add(topic)
        return self._answered(client)

    def unsubscribed(self, client: Client, mid: int, reasons: list[ReasonCode]) -> bool:
        if (filters := self._unsubscribing.pop(mid, None)) is None:
            return False
        gone = set(filters)
        for topic, reason in zip(filters, reasons, strict=False):  # MQTT 3.1.1 gives no reasons
            if reason.is_failure:
                gone.remove(topic)
                self._log.warn(f"the broker refused to end the subscription to {topic}: {reason}")
        self._held -= gone
        self._session.unsubscribed(gone.difference(self._covered_by))
        return self._answered(client)

    def _answered(self, client: Client) -> bool:
        if self._subscribing:
            return False
        self._advance(client)
        self._session.holds(self._held)
        return True

    def _advance(self, client: Client) -> None:
        if self.settled or (self.one_by_one and self._unsubscribing):
            return
        refused = {each for each, qos in self._granted.items() if qos is None}
        needed = [each for each, wider in self._covered_by.items() if wider <= refused]
        if unasked := [each for each in needed if each not in self._granted]:
            self._subscribe(
                client, [min(unasked, key=self._strikes.__getitem__)] if self.one_by_one else unasked
            )
            return
        self.settled, self.one_by_one = True, False
        self.refused = [each for each in needed if each in refused]
        self.downgraded = [each for each in needed if self._granted[each] == 0]
        if self.downgraded:
            self._log.warn("the broker grants only QoS 0, so readings sent while driftd is away are lost")
        # These went on delivering until it was known that a wider filter had taken over.
        self._unsubscribe(client, self._held.intersection(self._covered_by).difference(needed))

    def _subscribe(self, client: Client, filters: list[str]) -> None:
        version_5 = client.protocol == MQTTProtocolVersion.MQTTv5
        alone = [[each] for each in filters if each in self._identified]  # a packet has one identifier
        for batch in alone + _batches(each for each in filters if each not in self._identified):
            if version_5:
                options = SubscribeOptions(qos=1, noLocal=True)
                properties = _identifier(batch[0]) if batch[0] in self._identified else None
                _, mid = client.subscribe([(each, options) for each in batch], properties=properties)
            else:
                _, mid = client.subscribe([(each, 1) for each in batch])
            self._subscribing[mid or 0] = batch

    def _unsubscribe(self, client: Client, filters: set[str]) -> None:
        for batch in _batches(sorted(filters)):
            self._unsubscribing[client.unsubscribe(batch)[1] or 0] = batch


def _batches(filters: Iterable[str]) -> list[list[str]]:
    listed = list(filters)
    return [listed[start : start + _FILTERS_A_PACKET] for start in range(0, len(listed), _FILTERS_A_PACKET)]


def _identifier(topic_filter: str) -> Properties:
    """It follows from the filter, since queued messages keep theirs through a change of configuration."""
    properties = Properties(PacketTypes.SUBSCRIBE)  # type: ignore[no-untyped-call]
    properties.SubscriptionIdentifier = zlib.crc32(topic_filter.encode()) % _LARGEST_IDENTIFIER + 1
    return properties
