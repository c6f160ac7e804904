"""What a link asks for as it connects, and what it makes of the answer."""

from typing import Final

from drivers.broker import Broker
from drivers.link_log import LinkLog
from drivers.mqtt import causes
from drivers.mqtt.abilities import Feature
from drivers.mqtt.client import client_class
from drivers.mqtt.dial import Dial
from drivers.mqtt.losses import SESSION_LOST, Losses
from drivers.mqtt.session import Session
from drivers.mqtt.will import Will

AGAIN: Final = "connecting again at once"  # ends a connection, and is no failure


class Handshake:
    """Its verdicts are causes for which a connection ends, or "" if it may be used."""

    def __init__(
        self,
        broker: Broker,
        client_id: str,
        will: Will | None,
        session: Session,
        persistent: bool,
        log: LinkLog,
        losses: Losses,
    ) -> None:
        self.broker = broker
        self.will = will
        self.session = session
        # An MQTT 5 broker can be told to withhold large messages, but then nothing shows that it did.
        self.asks_to_withhold = broker.protocol == "5" and not client_class().discards
        self._client_id = client_id
        self._persistent = persistent
        self._log = log
        self._losses = losses

    @property
    def refused_in_will(self) -> set[Feature]:
        return self.will.spared if self.will else set()

    def dial(self, max_packet: int) -> Dial:
        limit = max_packet if self.asks_to_withhold else None
        return Dial(
            self.broker, self._client_id, self._offered, limit, self._persistent and not self._discarding
        )

    def refused(self, reason: str) -> str:
        if will := self._offered:
            if will.heed(reason):
                return AGAIN
            will.guess()  # but at the usual pace, in case it is the password
        return causes.of_refusal(reason)

    def rebuffed(self) -> str:
        """Under MQTT 3.1.1, hanging up is how a broker refuses a will."""
        will = self._offered
        return AGAIN if will and will.guess() else causes.of_rebuff(self.broker)

    def accepted(self, session_present: bool) -> str:
        if self._discarding:
            self.session.discarded()
            return AGAIN
        if not session_present and self.session.restarted() and self._persistent:
            self._log.warn(causes.SESSION_LOST)
            self._losses.note(SESSION_LOST, causes.SESSION_LOST)
        return AGAIN if self.will and not self.will.accepted() else ""

    def connection_ended(self, amid_large_message: bool) -> None:
        if self.will:
            self.will.start_again()
        # On a slow link, the same message would end every connection.
        self.asks_to_withhold |= amid_large_message and self.broker.protocol == "5"

    @property
    def _discarding(self) -> bool:
        """It takes a connection of its own, since MQTT 3.1.1 cannot start a session clean and keep it."""
        return self._persistent and self.session.stale

    @property
    def _offered(self) -> Will | None:
        return None if self._discarding else self.will
