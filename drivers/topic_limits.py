"""Makes a topic fit a broker's limits, and keeps it apart from every other."""

import zlib
from typing import Final, NamedTuple

from drivers.broker import MAX_TOPIC_BYTES, MAX_TOPIC_LEVELS

_CLASS_LEVEL: Final = 3  # as in driftd/pi/alerts/failure
_LONGEST_CLASS: Final = 7


class TopicLimit(NamedTuple):
    levels: int
    size: int  # bytes

    def fit(self, topic: str) -> str:
        """A topic within the limit is unchanged.

        >>> TopicLimit(3, 100).fit("a/b/c/d")
        'a/b/c%2Fd'
        """
        levels = topic.split("/")
        if len(levels) > self.levels:
            topic = "/".join([*levels[: self.levels - 1], "%2F".join(levels[self.levels - 1 :])])
        # A device's topics are cut alike whatever their class, so that `alerts/+/<device>` still matches.
        slack = max(_LONGEST_CLASS - len(levels[_CLASS_LEVEL]), 0) if len(levels) > _CLASS_LEVEL + 1 else 0
        encoded, room = topic.encode(errors="surrogatepass"), self.size - slack
        if len(encoded) <= room:
            return topic
        kept = encoded[: room - len("~01234567")].decode(errors="ignore")
        return f"{kept}~{zlib.crc32(encoded[len(kept.encode()) :]):08x}"


USUAL: Final = TopicLimit(MAX_TOPIC_LEVELS, MAX_TOPIC_BYTES)
NARROW: Final = TopicLimit(8, 256)  # AWS IoT's
