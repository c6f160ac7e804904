"""Where a broker is, and the rules of MQTT topics. Imports neither paho nor ssl, which are heavy."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Final
from urllib.parse import quote, urlsplit

DEFAULT_PORTS: Final = {"mqtt": 1883, "mqtts": 8883, "ws": 80, "wss": 443}
PROTOCOLS: Final = ("5", "3.1.1")
MAX_TOPIC_BYTES: Final = 65_535
MAX_TOPIC_LEVELS: Final = 200  # Mosquitto hangs up on a deeper topic

_CONTROLS_AND_SURROGATES: Final = r"\x00-\x1f\x7f-\x9f\ud800-\udfff"
_NON_CHARACTERS: Final = r"\ufdd0-\ufdef" + "".join(
    rf"\U{plane:04x}fffe\U{plane:04x}ffff" for plane in range(17)
)
_FORBIDDEN: Final = re.compile(f"[{_CONTROLS_AND_SURROGATES}{_NON_CHARACTERS}]")
_ESCAPED: Final = re.compile(f"[%+#{_CONTROLS_AND_SURROGATES}{_NON_CHARACTERS}]")


@dataclass(frozen=True)
class Broker:
    """How to reach a broker. No error quotes the URL, since it may hold a secret."""

    url: str
    username: str = ""
    password: str = field(default="", repr=False)
    ca_file: str = ""
    cert_file: str = ""
    key_file: str = ""
    protocol: str = "5"
    keepalive: int = 30

    def __post_init__(self) -> None:
        _check_url(self.url)

    @property
    def scheme(self) -> str:
        return urlsplit(self.url).scheme

    @property
    def host(self) -> str:
        return urlsplit(self.url).hostname or ""

    @property
    def port(self) -> int:
        return urlsplit(self.url).port or DEFAULT_PORTS[self.scheme]

    @property
    def tls(self) -> bool:
        return self.scheme in ("mqtts", "wss")

    @property
    def websocket_path(self) -> str:
        """The path and query to ask for; empty if the transport is not a WebSocket."""
        if self.scheme not in ("ws", "wss"):
            return ""
        parts = urlsplit(self.url)
        return (parts.path or "/mqtt") + (f"?{parts.query}" if parts.query else "")

    @property
    def address(self) -> str:
        """A name for logs, without the path or query, where tokens go."""
        host = f"[{self.host}]" if ":" in self.host else self.host
        return f"{self.scheme}://{host}:{self.port}"


def _check_url(url: str) -> None:
    if "@" in url:
        raise ValueError("url must not hold a user name or password; set them with their own keys")
    try:
        parts = urlsplit(url)
        usable = parts.scheme in DEFAULT_PORTS and bool(parts.hostname) and parts.port != 0
    except ValueError:
        usable = False
    if not usable or " " in url or not url.isprintable():
        raise ValueError(
            'url must look like "mqtt://host" or "mqtt://host:1883", with a port from 1 to 65535; '
            "mqtts://, ws:// and wss:// also work"
        )
    if parts.scheme in ("mqtt", "mqtts") and (parts.path.strip("/") or parts.query or parts.fragment):
        raise ValueError('url must end after the host and port, as in "mqtt://host:1883"')


def _check_name(name: str) -> None:
    if not name:
        raise ValueError("a topic must not be empty")
    if forbidden := _FORBIDDEN.search(name):
        raise ValueError(f"a topic must not contain the character {forbidden[0]!a}")
    if len(name.encode()) > MAX_TOPIC_BYTES or name.count("/") >= MAX_TOPIC_LEVELS:
        raise ValueError(f"a topic must fit in {MAX_TOPIC_BYTES} bytes and {MAX_TOPIC_LEVELS} levels")


def check_topic(topic: str) -> None:
    """Raise ValueError unless one can publish to `topic`."""
    _check_name(topic)
    if "+" in topic or "#" in topic:
        raise ValueError("a topic to publish to must not contain + or #")


def check_filter(topic_filter: str) -> None:
    """Raise ValueError unless one can subscribe to `topic_filter`."""
    _check_name(topic_filter)
    levels = topic_filter.split("/")
    if "#" in topic_filter[:-1] or ("#" in levels[-1] and levels[-1] != "#"):
        raise ValueError(f'# must be the whole last level, as in "sensors/#", got {topic_filter!r}')
    if any("+" in level and level != "+" for level in levels):
        raise ValueError(f'+ must be a whole level, as in "tele/+/SENSOR", got {topic_filter!r}')
    if levels[0] == "$share":
        raise ValueError('a shared subscription would hide some readings; leave out "$share/GROUP/"')


def matches(topic_filter: str, topic: str) -> bool:
    """Whether a subscription to `topic_filter` receives `topic`."""
    return bool(_matcher((topic_filter,))(topic))


def matcher(filters: Iterable[str]) -> Callable[[str], object]:
    """A test of whether any of `filters` receives a topic, quick enough for every message."""
    return _matcher(tuple(filters))


@lru_cache(maxsize=256)
def _matcher(filters: tuple[str, ...]) -> Callable[[str], object]:
    return re.compile("|".join(map(pattern, filters)) or "(?!)", re.DOTALL).fullmatch


def pattern(topic_filter: str) -> str:
    """A regular expression, with no groups, for the topics that a filter receives."""
    levels = topic_filter.split("/")
    start = r"(?!\$)" if levels[0] in ("+", "#") else ""  # wildcards do not reach $SYS and the like
    fixed = ["[^/]*" if level == "+" else re.escape(level) for level in levels if level != "#"]
    rest = "" if levels[-1] != "#" else "(?:/.*)?" if fixed else ".*"
    return start + "/".join(fixed) + rest


def topic_safe(name: str) -> str:
    """`name` with its slashes kept, and `%`, wildcards and what MQTT forbids percent-encoded."""
    return _ESCAPED.sub(lambda found: quote(found[0], errors="surrogatepass"), name)
