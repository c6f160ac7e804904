"""How much input is accepted. Each limit is well above real use; past one, the input is refused."""

from typing import Final

MAX_MESSAGE_BYTES: Final = 256 * 1024
MAX_LINE_BYTES: Final = 16 * 1024
MAX_NESTING: Final = 16
MAX_FIELDS: Final = 1024
MAX_NAME_LENGTH: Final = 256
MAX_TEXT_LENGTH: Final = 256
MAX_TOPIC_LENGTH: Final = 1024
MAX_READINGS: Final = 4096  # in one message
MAX_REMEMBERED: Final = 4096  # decisions about names or topics, in each cache

LINE_TOO_LONG: Final = f"a line is longer than {MAX_LINE_BYTES} bytes"
TOO_MANY_READINGS: Final = f"more than {MAX_READINGS} readings in a message"


class RefusedError(Exception):
    """A message or line cannot be read. The reason never quotes it, so it is safe to log."""


def check_name(name: str) -> None:
    if len(name) > MAX_NAME_LENGTH:
        raise RefusedError(f"a name is longer than {MAX_NAME_LENGTH} characters")
    if not name or not name.isprintable():
        raise RefusedError("a name is empty or has unprintable characters")
