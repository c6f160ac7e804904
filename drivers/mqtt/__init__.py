"""A link to an MQTT broker, on paho."""

from drivers.mqtt.deferred import import_paho

import_paho()  # before any module here can import it in the usual way
