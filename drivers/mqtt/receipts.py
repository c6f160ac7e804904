"""A request that changes nothing and that a broker must answer, which vouches for what went before it."""

from typing import Final

from paho.mqtt.client import Client

_NEVER_SUBSCRIBED: Final = "driftd/receipt"


def ask_for_receipt(client: Client) -> int:
    """The packet id of the UNSUBACK to come."""
    return client.unsubscribe(_NEVER_SUBSCRIBED)[1] or 0
