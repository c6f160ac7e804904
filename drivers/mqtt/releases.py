"""The releases of paho in which short cuts are taken. Any other is used as it is, and only costs more."""

from typing import Final

import paho.mqtt

# Before adding one, read each private name that `client` uses, and each use of what `deferred` holds back.
_CHECKED: Final = ("2.1.", "2.2.")


def is_checked() -> bool:
    return paho.mqtt.__version__.startswith(_CHECKED)
