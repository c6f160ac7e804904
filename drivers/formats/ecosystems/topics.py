"""What each ecosystem's topics carry."""

from __future__ import annotations

import re

from drivers.formats.ecosystems import any_of

READINGS = ""
AVAILABILITY = "availability"
_COMMAND, _REPLY, _LOG = "a command", "a reply to a command", "a log"
_DESCRIPTION, _GATEWAY = "a description of a device", "a gateway's own business"

ZIGBEE2MQTT = r"(?!(tele|stat|homeassistant|shellies)/)(.*/)?(zigbee2mqtt[^/]*|z2m[-_]?\d*)"
VENUS = r"(.*/)?(?-i:N)/[0-9a-f]{12}"  # a Victron GX, by its portal id

# The first that matches decides. A known shape comes before a word, which an owner may have used as a name.
CARRIES = (
    (_COMMAND, any_of(r"(.*/)?cmnd/.*  (.*/)?(?-i:[RW])/[0-9a-f]{12}/.*")),
    (_GATEWAY, any_of(r"homeassistant/status  .*/2/stat/![0-9a-f]+")),  # these speak for nothing under them
    (AVAILABILITY, any_of(r".+/(LWT|availability|bridge/state|\$state|\$online)")),
    (_DESCRIPTION, any_of(r"(?!.*/\$stats/(battery|supply|cputemp)$).*/\$.*")),  # Homie, under any root
    (_COMMAND, any_of(rf"({ZIGBEE2MQTT}|zigbee[^/]*)/.+/(set|get)(/.*)?")),
    (
        _GATEWAY,
        any_of(rf"""
            {ZIGBEE2MQTT}/(bridge/.*|.+/action)  (zigbee|z2m)[^/]*/bridge/.*
            {VENUS}/(heartbeat|keepalive|full_publish_completed|platform/.*|.*/(History|Mgmt)/.*)
        """),
    ),
    (
        READINGS,
        any_of(rf"""
            {ZIGBEE2MQTT}/.+  {VENUS}/.+  .*/(?-i:SENSOR|STATE)  .*/(binary_)?sensor/[^/]+/state
            homie/(5/)?[^/]+/[^/]+/[^/]+  .*/events/rpc  .*/status/[a-z0-9]+:\d+  rtl_433/[^/]+/events
            .*/devices/[^/]+/up  .*/device/[^/]+/event/up
        """),
    ),
    (AVAILABILITY, any_of(r".+/online")),
    (
        _COMMAND,
        any_of(r"""
            (.*/)?cmd/.*  .*/(set|get|cmd|command|commands|rpc)  .*/command/[a-z0-9]+:\d+
            (.*/)?shell(y|ies)[^/]*/(.*/)?command/.*  .*/commands/(MQTTto|BTtoMQTT).*
            application/.*/command/.*  .*/devices/[^/]+/down(/[^/]+)?  helium/[^/]+/tx  .*/2/json/mqtt/?
        """),
    ),
    (_REPLY, any_of(r"(.*/)?(stat|tele)/(.*/)?(?-i:RESULT|STATUS(?!8$|10$)\d*|UPGRADE)")),
    (_LOG, any_of(r".*/(log|logs|logging|debug)  \$SYS/.*")),
    (
        _DESCRIPTION,
        any_of(r"""
            homeassistant/.*/config  tasmota/discovery/.*  esphome/(discover|ping)(/.*)?
            (.*/)?tele/(.*/)?INFO\d  shellies/(.*/)?(announce|info|settings)  .*/announce
            [^/]+/(device|(binary_)?sensor|switch|light|climate|number|select|button|cover)/[^/]+(/[^/]+)?/config
            .*/(sensor|binary_sensor|switch|light|climate|number)/[^/]+/(config|friendly_name|icon)
            .*/(device_class|state_class|unit_of_measurement|supported_features)
        """),
    ),
    (
        _GATEWAY,
        any_of(r"""
            .*/bridge/(health|info|devices|groups|definitions|extensions|converters|(request|response)/.*)
            (.*/)?tele/(.*/)?(?-i:MARGINS|HASS_STATE|UPTIME|WARNING)  shellies/.*/input_event/\d+
            .*/(SYS|RLS|LOG|WebUI|SSD1306|SRFB|RF2|IR)toMQTT  .*/BTtoMQTT/undecoded
            (.*/)?rtl_433/(.*/)?states
            .*/devices/[^/]+/(join|service/data|location/solved)
            .*/devices/[^/]+/events/(activations|create|update|delete|down|up)(/.*)?
            application/.*/device/[^/]+/(event/)?(join|ack|txack|error|location|integration)
            (.*/)?gateway/[0-9a-f]{16}/(event|state|command)/.*  .*/2/(e|c)/[^/]+/![0-9a-f]+  msh/.*/2/map/.*
        """),
    ),
)

# These may carry readings, and are availability only when they say one of the words.
STATUS_TOPIC = any_of(r".+/(status|connected|connection|available|will)")
STATUS_WORDS = {"online": True, "offline": False, "connected": True, "disconnected": False}
# An availability topic carries nothing else, so `true` and `0` count too, and so do Homie's states.
AVAILABILITY_WORDS = STATUS_WORDS | {"ready": True, "alert": True, "sleeping": True, "lost": False}
NO_STATE_WORDS = frozenset({"unavailable", "unknown"})  # Home Assistant
FAILED_READ_WORD = "None"  # ESPHome, and many a script

# Topics whose JSON only wraps one value, beside the bounds of a setting.
WRAPS_VALUE = any_of(rf"{VENUS}/.+")
# Topics with one value each, whose last level would be a fair name for a channel anywhere else.
NOT_VALUE_TOPICS = any_of(rf"""
    (.*/)?rtl_433/.*/(channel|model|subtype|type|protocol|mic|mod|message_type|code|data|raw_msg)
    {VENUS}/.*/(DeviceInstance|UpdateIndex|TimeSince\w+|LastScheduled\w+|NextTestRun)
""")
# Topics on which null is no failure: an inverter or a generator is off, or a radar sees nobody.
NULL_AT_REST = any_of(rf"""
    {VENUS}/(pvinverter/.*|.*/(PvOn[a-z]+|Genset|Pv)/.*|.*/TimeToGo)
    .*/sensor/[^/]*(target_?\d_(x|y|speed|angle|distance|resolution)|g\d_(move|still)_energy)/state
""")
_UNNAMED_LEVELS = ("state", "value")


def value_name(topic: str) -> str:
    """What a topic calls its one value: `node/sensor/uptime/state` calls it `uptime`."""
    rest, _, last = topic.rpartition("/")
    return rest.rpartition("/")[2] if rest and last in _UNNAMED_LEVELS else last


def speaks_for(topic: str) -> str:
    """The device that an availability or status topic is about."""
    return re.sub(r"(?<=.)(/bridge/state|/[^/]*)\Z", "", topic, count=1, flags=re.IGNORECASE)
