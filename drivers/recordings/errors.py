"""How reading a recording goes wrong."""

from drivers.formats.limits import RefusedError, check_name


class RecordingError(Exception):
    """The recording cannot be read. The message names the cause."""


class RowError(Exception):
    """One row cannot be read; the others may be fine."""


def checked_name(name: str) -> str:
    try:
        check_name(name)
    except RefusedError as error:
        raise RowError(str(error)) from None
    return name
