"""What a broker cannot do: as it declares, or as the messages that it hangs up on show."""

import re
from collections import Counter
from collections.abc import Iterable
from enum import Enum
from typing import Final

from paho.mqtt.properties import Properties

from drivers.link_log import LinkLog
from drivers.topic_limits import NARROW

_AWS_IOT: Final = re.compile(r"(.+\.)?iot(-fips)?\.[a-z0-9-]+\.amazonaws\.com(\.cn)?\.?")
_DOUBTS: Final = 2  # hang-ups in a row on messages that use a feature, after which one goes without


class Feature(Enum):
    """Each value says what its lack costs. They are in the order in which they are doubted."""

    LONG_TOPICS = (
        f"the broker is taken to allow {NARROW.levels} levels and {NARROW.size} bytes in a topic, "
        "so deeper levels are joined with %2F and longer topics are cut"
    )
    RETAIN = (
        "the broker keeps no retained messages, so a new subscriber waits a minute for the status "
        "and is not told that this node is offline"
    )
    QOS_1 = (
        "the broker takes only QoS 0, so it does not report an event that it refuses, "
        "and a subscriber that is away misses events"
    )


_NAMED_BY: Final = {
    "topic name invalid": Feature.LONG_TOPICS,
    "retain not supported": Feature.RETAIN,
    "qos not supported": Feature.QOS_1,
}


def named_by(reason: str) -> Feature | None:
    """The feature that an MQTT 5 reason complains of."""
    return next((feature for text, feature in _NAMED_BY.items() if text in reason.lower()), None)


class Abilities:
    """A bad network also hangs up, so a lack is believed only when going without has twice cured that."""

    def __init__(self, host: str, log: LinkLog) -> None:
        self.lacking: frozenset[Feature] = frozenset()
        self.grants_qos_1 = True  # to subscriptions; while it does, QoS 1 is beyond doubt
        self._log = log
        self._declared: set[Feature] = set()
        self._learned = {Feature.LONG_TOPICS} if _AWS_IOT.fullmatch(host) else set()
        self._doubts = Counter[Feature]()
        self._cured: set[Feature] = set()

    def connected(self, limits: Properties | None, refused_in_will: Iterable[Feature]) -> None:
        self._declared = set(refused_in_will)
        if not getattr(limits, "RetainAvailable", 1):
            self._declared.add(Feature.RETAIN)
        if not getattr(limits, "MaximumQoS", 1):
            self._declared.add(Feature.QOS_1)
        self._update()

    def declare_lacking(self, feature: Feature) -> None:
        """For this connection."""
        self._declared.add(feature)
        self._update()

    def to_spare(self) -> set[Feature]:
        """What the next message must do without."""
        return {*self.lacking, *(each for each, count in self._doubts.items() if count >= _DOUBTS)}

    def accepted(self, used: set[Feature], spared: set[Feature]) -> None:
        self.acquit(used)
        if tried := [each for each in Feature if each in spared - self.lacking]:
            *innocent, cure = tried
            self.acquit(innocent)
            if cure in self._cured:
                self._learned.add(cure)
                self._update()
            else:
                self._log.warn(f"for one message, after repeated hang-ups: {cure.value}")
            self._cured.add(cure)
            self._doubts[cure] = _DOUBTS - 1

    def rejected(self, used: set[Feature], spared: set[Feature]) -> bool:
        """A message that was sent alone. Returns whether a plainer one might still do."""
        doubtful = used - {Feature.QOS_1} if self.grants_qos_1 else used
        if suspect := next((each for each in Feature if each in doubtful), None):
            self._doubts[suspect] += 1
        else:
            self.acquit(spared)
        return suspect is not None

    def accused(self, used: set[Feature], reason: str) -> bool:
        """Returns whether the broker's reason names a feature that was used."""
        feature = named_by(reason)
        if feature is None or feature not in used:
            return False
        self._doubts[feature] = _DOUBTS
        self._cured.add(feature)
        return True

    def acquit(self, features: Iterable[Feature]) -> None:
        for each in features:
            self._doubts.pop(each, None)
            self._cured.discard(each)

    def _update(self) -> None:
        self.lacking = frozenset(self._declared | self._learned)
        for each in self.lacking:
            self._log.warn(each.value)
