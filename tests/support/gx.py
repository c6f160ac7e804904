"""A Victron GX on a broker, as the READMEs of dbus-flashmq and dbus-mqtt describe one."""

import json

from rigs import Client

PORTAL = "c0619ab12345"


class Gx(Client):
    """It answers each keepalive with a reading. `requests` has all that was sent to any GX."""

    def __init__(self, broker, portal=PORTAL, *, flashmq=True, serial=True):
        super().__init__(broker, "R/#", "W/#")
        self.portal, self.flashmq, self.requests = portal, flashmq, self.messages
        self.paho.message_callback_add(f"R/{portal}/keepalive", self._keepalive)
        if serial:
            self.publish(f"N/{portal}/system/0/Serial", json.dumps({"value": portal}), retain=True)

    def _keepalive(self, client, _data, message):
        self.requests.append((message.topic, message.payload))
        if self.flashmq and b"suppress-republish" not in message.payload:
            client.publish(f"N/{self.portal}/full_publish_completed", '{"value": 1702459522}')
        client.publish(f"N/{self.portal}/battery/512/Dc/0/Voltage", '{"value": 26.4}')
