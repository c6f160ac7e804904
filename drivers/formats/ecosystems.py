"""What is known about the devices and gateways that people own. The parsers hold none of it.

Patterns are regular expressions that must match in full. Decoders remember each answer.
"""

from __future__ import annotations

import re
from typing import NamedTuple


def any_of(patterns: str) -> re.Pattern[str]:
    """One pattern from several that white space separates. Case does not matter."""
    return re.compile("|".join(patterns.split()), re.IGNORECASE | re.DOTALL)


# Topics

IGNORED_TOPICS = {
    "a command": any_of(r"""
        (.*/)?(cmnd|cmd)/.*  .*/(set|get|cmd|command|commands)  zigbee2mqtt[^/]*/.*/(set|get)/.*
        (.*/)?shell[^/]*/(.*/)?command/.*  .*/commands/MQTTto.*  (?!.*/events/rpc$)(.*/)?shell[^/]*/rpc
        application/.*/command/.*  v3/.*/down/.*
    """),
    "a reply to a command": any_of(r"""
        (.*/)?(stat|tele)/(.*/)?(?-i:RESULT|STATUS(?!8$|10$)\d*|UPGRADE)
    """),
    "a log": any_of(r".*/(log|logs|logging|debug)  \$SYS/.*"),
    "a description of a device": any_of(r"""
        homeassistant/.*/config  tasmota/discovery/.*  esphome/(discover|ping)(/.*)?  homie/.*/\$.*
        (.*/)?tele/(.*/)?INFO\d  shellies/(.*/)?(announce|info|settings)  .*/announce
        .*/(sensor|binary_sensor|switch|light|climate|number)/[^/]+/(config|friendly_name|icon)
        .*/(device_class|state_class|unit_of_measurement)
    """),
    "a gateway's own business": any_of(r"""
        (zigbee|z2m)[^/]*/bridge/.*
        .*/(SYS|RLS|LOG|WebUI|SSD1306)toMQTT  rtl_433/[^/]+/states
        v3/.*/devices/[^/]+/(join|service/data|location/solved)
        application/.*/device/[^/]+/(event/)?(join|ack|txack|error|location|integration)
        (.*/)?gateway/[0-9a-f]{16}/(event|state|command)/.*
    """),
}
# Group 1 is the device. These topics carry nothing else, so `true` and `0` count too.
AVAILABILITY_TOPIC = re.compile(
    r"(.+?)/(?:LWT|availability|online|(?<![^/])bridge/state)", re.IGNORECASE | re.DOTALL
)
# These may carry readings, and are availability only when they say one of the words.
STATUS_TOPIC = re.compile(r"(.+)/(?:status|connected|connection|available|will)", re.IGNORECASE | re.DOTALL)
AVAILABILITY_WORDS = {"online": True, "offline": False, "connected": True, "disconnected": False}
NO_STATE_WORDS = frozenset({"unavailable", "unknown", "None"})  # Home Assistant, ESPHome
# Topics with one value each, whose last level would be a fair name for a channel anywhere else.
NOT_VALUE_TOPICS = any_of(r"""
    (.*/)?rtl_433/.*/(channel|model|subtype|type|protocol|mic|mod|sequence_num|message_type)
""")
_UNNAMED_LEVELS = ("state", "value")

# Fields. A pattern is tried on the whole name and on its last part, with spaces as underscores.

STAMP_FIELDS = any_of("last_seen received_at time_?stamp date_?time")
NOT_CHANNELS = any_of(r"""
    id  .*[_-]id  (?-i:.*[a-z]I[dD])  (device|sensor|node|chip|client|msg)id  uu?id  b?ssid  .*eui
    imei  iccid
    mac(_?addr(ess)?)?  ip(_?addr(ess)?)?  addr(ess)?  dev_?addr  ieee_?addr(ess)?  hostname
    serial(_?(no|num|number))?  sn  ser\#  checksum  crc  seq(_?(no|num))?  sequence(_num(ber)?)?
    f_?cnt  f_?port
    (.*[_-])?up_?time(_?(s|sec|secs|seconds|ms|format|sensor|human))?  millis  micros  date
    .*_(ts|timestamp)  (timestamp|epoch|unixtime)(_.*)?  ts  (created|updated|sent|measured)_?at
    last_?(seen|changed|updated|reset|boot)  (total)?start_?time  boot_?time  (.*\.)?by_minute\.\d+
    Zb(Received|Info)\..*\.(Device|Endpoint)
""")
DIAGNOSTICS = any_of(r"""
    (.*[_-])?(rssi|snr|lqi|rsrp|rsrq)(_.*)?  link_?quality  (.*_)?wi-?fi.*
    signal_(strength|quality)  tx_?power
    (.*\.)?(wifi|sys|cloud|mqtt|eth|ble|ws|update|berry)\..*  (.*_)?(free_?)?heap(_.*)?  free_?(mem|ram|stack)
    (ram|fs)_(free|size)  loop_time  LoadAvg  MqttCount  (?-i:Sleep)  (boot|reboot|restart)_?count
    reset_reason
    (.*_)?(fw|firmware|version)(_.*)?  fwe  ver  .*_rev  update_available
    (.*\.)?(config|settings|options)\..*
    .*_(behaviou?r|calibration|precision|sensitivity|timeout|threshold|setpoint|startup|memory|interval|delay)
    setpoint  set_point  sensitivity  (child|keypad|button)_lock  (indicator|led|backlight)_.*  led  countdown
    (.*\.)?(color_options|level_config)\..*  (min|max)_brightness  keep_time  transition  do_not_disturb
    (comfort|eco|away|holiday)_temperature  auto_off  TelePeriod  ENERGY\.Yesterday  BMV  HSDS  MON
    satellites  hdop  fix_quality  latitude  longitude
""")
# Diagnostics only on one ecosystem's devices: elsewhere `distance` and `noise` are measurements.
_DEVICE_DIAGNOSTICS = (
    (any_of(r".*rtl_433.*"), any_of(r"freq\d?  noise  test  button  flags  status")),
    (any_of(r".*/BTtoMQTT/.*"), any_of("distance")),
    (any_of(r".*/status/(sys|wifi|cloud|mqtt|eth|ble|ws)"), any_of(".*")),
)


class Dialect(NamedTuple):
    """A kind of JSON message, known by its top-level keys. Patterns are for whole dotted names."""

    keys: tuple[str, ...] = ()
    identity: tuple[str, ...] = ()
    time: str = ""
    only: str = ""
    drop: str = ""
    strip: str = ""  # a prefix that says nothing


PLAIN = Dialect(identity=("(device|sensor|node)_?id",))
_RADIO_NOISE = r"""
    mic mod protocol subtype type message_type raw_?(msg|data|message)? data code rows\..* codes\..* num_rows
    duration brand model model_id name mac_type adv_type manufacturerdata servicedata.* cidc acts cont track
    encr prmac channel
"""
DIALECTS = (
    # The Things Stack
    Dialect(
        ("end_device_ids",),
        (r"end_device_ids\.device_id",),
        "received_at",
        r"uplink_message\.decoded_payload\..*",
    ),
    # The Things Network, version 2
    Dialect(("payload_fields", "dev_id"), ("dev_id",), r"metadata\.time", r"payload_fields\..*"),
    # ChirpStack 4, then 3
    Dialect(("deviceInfo",), (r"deviceInfo\.devEui",), "time", r"object\..* batteryLevel"),
    Dialect(("devEUI", "applicationID"), ("devEUI",), "publishedAt", r"object\..* batteryLevel"),
    # Helium
    Dialect(("hotspots", "dev_eui"), ("dev_eui",), "reported_at", r"decoded\.payload\..*"),
    # Telegraf's JSON output
    Dialect(("fields", "name", "tags"), ("name", r"tags\..*"), "timestamp", r"fields\..*", strip="fields."),
    # Shelly notifications
    Dialect(("src", "method", "params"), ("src",), r"params\.ts", r"params\..*", r"params\.events\..*"),
    # Bluetooth through OpenMQTTGateway or Theengs
    Dialect(("model_id", "id"), ("id",), drop=_RADIO_NOISE),
    # rtl_433, by itself or through OpenMQTTGateway
    Dialect(("model", "id"), ("model", "channel", "id"), drop=_RADIO_NOISE),
    Dialect(("model", "channel"), ("model", "channel"), drop=_RADIO_NOISE),
    Dialect(("model", "mic"), ("model",), drop=_RADIO_NOISE),
    # A Bluetooth passer-by that no decoder knew, or another radio that gives only an id
    Dialect(("rssi", "id"), ("id",), drop=_RADIO_NOISE),
    # The code of a remote control, from OpenMQTTGateway
    Dialect(("protocol", "value", "length"), drop=".*"),
    Dialect(("protocol", "value", "bits"), drop=".*"),
    # Zigbee2MQTT
    Dialect(("linkquality",), drop=r"device\..* elapsed action_(group|transaction)"),
)
# Telegraf's tags that describe a series rather than name it, by a tag that gives their plugin away.
DESCRIBING_TAGS = {
    "fstype": any_of("fstype mode device label"),  # a disk keeps its path
    "container_image": any_of(
        r"container_(image|version|status) engine_host server_version maintainer .*\..*"
    ),
}
BATCH_KEY = "metrics"  # Telegraf: {"metrics": [message, ...]}

# Lines

LOG_LINE = re.compile(
    r"""\x1b\[ | [EWIDV]\ \(\d+\)\  | \[\ *[\d:.]+\]\[[EWIDVC]\] | \[[EWIDVC]\]\[
    | \d\d:\d\d:\d\d\.\d+\ [A-Z]{3}:
    | (?i:\[(?:trace|debug|info|warn|warning|error|fatal)\]) | (?:DEBUG|INFO|WARN|WARNING|ERROR):?\ +[A-Za-z]
    | (?:rst|load|boot|Saved\ PC|SPIWP|clk_drv|Backtrace|epc1):\ ?0x | epc1=0x | configsip:
    | mode:[DQ](?:IO|OUT)
    | ets\ [A-Z] | ESP-ROM: | Build:[A-Z] | (?:entry|load|chksum|csum)\ 0x | (?:ho|tail)\ \d+(?:\ |$)
    | v[0-9a-f]{8}$
    | Guru\ Meditation | Exception\ \( | \*(?:wm|WM): | \#\  | SDK: | (?:PC|A\d+|SAR|EXCVADDR)\ +:\ 0x""",
    re.VERBOSE,
)


class Sentence(NamedTuple):
    """An NMEA 0183 sentence. Positions count from the first field after the address."""

    names: dict[int, str]
    void: tuple[int, str] = (0, "")  # the field, and the letter in it, that mark the data as not valid
    negative: tuple[int, ...] = ()  # values whose next field is W, S or L when they are negative
    angles: tuple[int, ...] = ()  # values in degrees and minutes
    true: int = 0  # the field that says T when the wind is true, not apparent


SENTENCES = {
    "MDA": Sentence(
        {1: "pressure_inhg", 3: "pressure_bar", 5: "air_temp", 7: "water_temp", 9: "humidity"}
        | {10: "absolute_humidity", 11: "dew_point", 13: "wind_dir_true", 15: "wind_dir_magnetic"}
        | {17: "wind_speed_knots", 19: "wind_speed_ms"}
    ),
    "MWV": Sentence({1: "wind_angle", 3: "wind_speed"}, (5, "V"), true=2),
    "MWD": Sentence({1: "wind_dir_true", 3: "wind_dir_magnetic", 5: "wind_speed_knots", 7: "wind_speed_ms"}),
    "VWR": Sentence({1: "apparent_wind_angle", 3: "apparent_wind_knots"}, negative=(1,)),
    "MTW": Sentence({1: "water_temp"}),
    "MTA": Sentence({1: "air_temp"}),
    "MMB": Sentence({1: "pressure_inhg", 3: "pressure_bar"}),
    "MHU": Sentence({1: "humidity", 2: "absolute_humidity", 3: "dew_point"}),
    "DBT": Sentence({1: "depth_feet", 3: "depth_m", 5: "depth_fathoms"}),
    "DBS": Sentence({3: "depth_below_surface_m"}),
    "DBK": Sentence({3: "depth_below_keel_m"}),
    "DPT": Sentence({1: "depth_m"}),
    "VHW": Sentence({1: "heading_true", 3: "heading_magnetic", 5: "water_speed_knots"}),
    "VLW": Sentence({1: "total_distance_nm", 3: "trip_distance_nm"}),
    "HDG": Sentence({1: "heading_sensor"}),
    "HDM": Sentence({1: "heading_magnetic"}),
    "HDT": Sentence({1: "heading_true"}),
    "ROT": Sentence({1: "rate_of_turn"}, (2, "V")),
    "RSA": Sentence({1: "rudder_angle"}, (2, "V")),
    "VTG": Sentence({1: "course_true", 3: "course_magnetic", 5: "speed_knots"}, (9, "N")),
    "RMC": Sentence(
        {3: "latitude", 5: "longitude", 7: "speed_knots", 8: "course_true"}, (2, "V"), (3, 5), (3, 5)
    ),
    "GGA": Sentence(
        {2: "latitude", 4: "longitude", 6: "fix_quality", 7: "satellites", 8: "hdop", 9: "altitude_m"},
        (6, "0"),
        (2, 4),
        (2, 4),
    ),
    "GLL": Sentence({1: "latitude", 3: "longitude"}, (6, "V"), (1, 3), (1, 3)),
}

# A line that starts a VE.Direct block, and the labels that only name the product.
VEDIRECT_START = re.compile(rb"PID\t0x|Checksum\t|(?:V|VS|VPV|PPV|I|P|CE|SOC|FW|BMV|H\d\d?)\t-?\d+$|SER#\t")
VEDIRECT_NOT_CHANNELS = frozenset({"PID", "FW", "FWE", "SER#", "BMV", "HSDS"})


def value_name(topic: str) -> str:
    """What a topic calls its one value: `node/sensor/uptime/state` calls it `uptime`."""
    rest, _, last = topic.rpartition("/")
    return rest.rpartition("/")[2] if rest and last in _UNNAMED_LEVELS else last


def is_named(pattern: re.Pattern[str], name: str) -> bool:
    name = re.sub(r" ?[(\[].*", "", name).replace(" ", "_")  # `Uptime (s)`
    return bool(pattern.fullmatch(name) or pattern.fullmatch(re.split("[./:]", name)[-1]))


def is_diagnostic(device: str, channel: str) -> bool:
    """Whether a channel is about the device itself (its link, settings or firmware), and should not alert."""
    name = value_name(device) if channel == "value" else channel
    return is_named(DIAGNOSTICS, name) or any(
        devices.fullmatch(device) and is_named(names, name) for devices, names in _DEVICE_DIAGNOSTICS
    )
