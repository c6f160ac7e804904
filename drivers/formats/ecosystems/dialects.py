"""The kinds of JSON message that are known by their top-level keys."""

from __future__ import annotations

import binascii
import contextlib
from collections.abc import Callable
from typing import Any, NamedTuple

from drivers.formats.limits import RefusedError

Members = dict[str, Any]
Load = Callable[[str], object]


class Dialect(NamedTuple):
    """Patterns are for whole dotted names."""

    keys: tuple[str, ...] = ()
    identity: tuple[str, ...] = ()
    time: str = ""
    only: str = ""
    drop: str = ""
    strip: str = ""  # a prefix that says nothing
    relayed: bool = False  # the topic ends in a gateway's name, where the sender's belongs
    mend: Callable[[Members, Load], bool] | None = None  # edits a message, and says whether it is to be read


def _things_stack(members: Members, _load: Load) -> bool:
    return members.get("simulated") is not True


def _chirpstack(members: Members, load: Load) -> bool:
    if members.get("batteryLevelUnavailable") or members.get("externalPowerSource"):
        members.pop("batteryLevel", None)  # which is then 0
    if isinstance(encoded := members.get("objectJSON"), str) and encoded.strip():
        members["object"] = load(encoded.strip())
    if isinstance(eui := members.get("devEUI"), str) and eui.endswith("="):
        with contextlib.suppress(ValueError):
            members["devEUI"] = binascii.a2b_base64(eui).hex()
    return True


def _meshtastic(members: Members, _load: Load) -> bool:
    node, payload = members["from"], members.get("payload")
    if members["type"] not in ("telemetry", "paxcounter") or not isinstance(payload, dict):
        return False
    if not (isinstance(node, float) and abs(node) < 2**32):
        raise RefusedError("a Meshtastic packet's sender is not a node number")
    members["from"] = f"!{int(node) % 2**32:08x}"  # old firmware writes it with a sign
    if "voltage" in payload and "current" in payload:  # a power sensor's, where the other is the battery's
        payload["sensor_voltage"] = payload.pop("voltage")
    return True


def _bluetooth(members: Members, _load: Load) -> bool:
    """A phone or a beacon says only that it is near, and soon does so under another address."""
    return members.get("model_id") != "IBEACON" and not members.keys() <= _PASSER_BY


def _radio(members: Members, _load: Load) -> bool:
    if members.get("type") == "TPMS":
        members["model"] = f"TPMS/{members['model']}"  # as in rtl_433's own topics
    return True


def _nothing(_members: Members, _load: Load) -> bool:
    return False


PLAIN = Dialect(identity=("(device|sensor|node)_?id",))
BATCH_KEY = "metrics"  # Telegraf: {"metrics": [message, ...]}
_PASSER_BY = {"id", "rssi", "txpower", "distance", "name", "mac_type", "adv_type", "manufacturerdata"}
_PASSER_BY |= {"servicedata", "servicedatauuid"}
_RADIO_NOISE = r"""
    mic mod protocol subtype type (message|msg)_type raw_?(msg|data|message)? data code rows\..* codes\..*
    duration brand model model_id name mac_type adv_type manufacturerdata servicedata.* cidc acts cont track
    encr prmac channel repeat radio_clock num_rows
"""
_METER_NOISE = r"ERTType TransmitTimeOffset ConsumptionIntervalCount DifferentialConsumptionIntervals\..*"
_CHIRPSTACK_FIELDS = r"object\..* batteryLevel"
DIALECTS = (
    # The Things Stack
    Dialect(
        ("end_device_ids",),
        (r"end_device_ids\.device_id",),
        "received_at",
        r"uplink_message\.decoded_payload\..*",
        mend=_things_stack,
    ),
    # The Things Network, version 2
    Dialect(("payload_fields", "dev_id"), ("dev_id",), r"metadata\.time", r"payload_fields\..*"),
    Dialect(("hardware_serial", "dev_id", "app_id"), mend=_nothing),
    # ChirpStack 4, then 3
    Dialect(("deviceInfo",), (r"deviceInfo\.devEui",), "time", _CHIRPSTACK_FIELDS, mend=_chirpstack),
    Dialect(("devEUI", "applicationID"), ("devEUI",), "publishedAt", _CHIRPSTACK_FIELDS, mend=_chirpstack),
    # Helium
    Dialect(("hotspots", "dev_eui"), ("dev_eui",), "reported_at", r"decoded\.payload\..*"),
    # Meshtastic, whose `id` is the packet's, and whose `sender` and `timestamp` are the gateway's
    Dialect(("sender", "from", "type"), ("from",), only=r"payload\..*", relayed=True, mend=_meshtastic),
    # Telegraf's JSON output
    Dialect(("fields", "name", "tags"), ("name", r"tags\..*"), "timestamp", r"fields\..*", strip="fields."),
    # Shelly notifications
    Dialect(("src", "method", "params"), ("src",), r"params\.ts", r"params\..*", r"params\.events\..*"),
    # Bluetooth through OpenMQTTGateway or Theengs
    Dialect(("model_id", "id"), ("id",), drop=_RADIO_NOISE, mend=_bluetooth),
    # rtl_433, by itself or through OpenMQTTGateway, which also reports its own status in this form
    Dialect(("model", "id"), ("model", "channel", "id"), drop=_RADIO_NOISE, mend=_radio),
    Dialect(("model", "channel"), ("model", "channel"), drop=_RADIO_NOISE),
    Dialect(("model", "mic"), ("model", "EndpointID|ERTSerialNumber"), drop=_RADIO_NOISE + _METER_NOISE),
    Dialect(("model", "currentRssi"), mend=_nothing),
    # A LoRa packet that OpenMQTTGateway could not decode
    Dialect(("pferror", "hex"), mend=_nothing),
    # A Bluetooth device that no decoder knew, or another radio that gives only an id
    Dialect(("rssi", "id"), ("id",), drop=_RADIO_NOISE, mend=_bluetooth),
    # The code of a remote control, from OpenMQTTGateway
    Dialect(("protocol", "value", "length"), drop=".*"),
    Dialect(("protocol", "value", "bits"), drop=".*"),
    # Zigbee2MQTT
    Dialect(("linkquality",), drop=r"device\..* elapsed action_(group|transaction)"),
)
