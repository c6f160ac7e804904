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
MAX_JSON_BYTES: Final = 3 * 1024 * 1024  # that the objects, arrays and values of one message may take
MAX_DECODED_BYTES: Final = 3 * 1024 * 1024  # that its readings may take
MAX_NAMES_BYTES: Final = MAX_DECODED_BYTES // 2  # of those, for their different names
MAX_REMEMBERED_BYTES: Final = 1024 * 1024  # of decisions about names and topics, in all decoders together

LINE_TOO_LONG: Final = f"a line is longer than {MAX_LINE_BYTES} bytes"
NAME_TOO_LONG: Final = f"a name is longer than {MAX_NAME_LENGTH} characters"
TOO_MANY_READINGS: Final = f"more than {MAX_READINGS} readings in a message"


class RefusedError(Exception):
    """A message or line cannot be read. The reason never quotes it, so it is safe to log."""


class TooLargeError(RefusedError):
    """The fault of the whole message, and not of one line in it."""

    def __init__(self) -> None:
        super().__init__("a message would take too much memory to decode; send smaller batches")


def check_name(name: str) -> None:
    if len(name) > MAX_NAME_LENGTH:
        raise RefusedError(NAME_TOO_LONG)
    if not name or not name.isprintable():
        raise RefusedError("a name is empty or has unprintable characters")
