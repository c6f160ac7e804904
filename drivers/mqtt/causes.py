"""Why a broker cannot be reached, in words that say what to check."""

import socket
import sys
from typing import Final

from paho.mqtt.client import WebsocketConnectionError

from drivers.broker import Broker

NO_ANSWER: Final = "the broker does not answer"
HUNG_UP: Final = "the broker closed the connection"
SESSION_LOST: Final = "the broker had not kept the session, so what it had queued is lost"


def of_error(error: Exception) -> str:
    if "ssl" in sys.modules:  # it is loaded only for TLS
        import ssl

        if isinstance(error, ssl.SSLCertVerificationError):
            return (
                f"the broker's certificate is not trusted: {error.verify_message.rstrip('.')}; "
                "check ca_file, the host name and the clock"
            )
        if isinstance(error, ssl.SSLError):
            return f"TLS failed ({error.reason or 'the broker hung up'}); is this the broker's TLS port?"
    match error:
        case WebsocketConnectionError():
            return "the server refused the WebSocket; check the port and the path"
        case socket.gaierror():
            return "the broker's host name cannot be resolved"
        case ConnectionRefusedError():
            return "the connection was refused; is the broker running?"
        case TimeoutError():
            return NO_ANSWER
        case OSError():
            return f"cannot reach the broker: {error.strerror or error}"
        case UnicodeError():  # its text would quote a piece of the password
            return "the host name, user name or password is not valid text"
        case _:
            return str(error) or type(error).__name__


def of_rebuff(broker: Broker) -> str:
    # TLS 1.3 turns a client's certificate down only after the handshake, so it looks like this too.
    suspects = "cert_file, key_file and the port" if broker.tls else "the url's scheme and port"
    return f"{HUNG_UP} without a word; check {suspects}"


def of_disconnect(reason: str, explanation: str) -> str:
    return f"{HUNG_UP}: {reason.lower()}" + (f" ({explanation[:100]})" if explanation else "")


def of_refusal(reason: str) -> str:
    if reason in ("Not authorized", "Bad user name or password"):
        return "the broker refused the user name or password"
    if reason == "Unsupported protocol version":
        return 'the broker does not speak this version of MQTT; set protocol to "3.1.1" or "5"'
    return f"the broker refused the connection: {reason.lower()}"
