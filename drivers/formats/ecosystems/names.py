"""What follows from a field's name.

Owners name their own devices and entities, so no pattern looks for a word inside a name. One that holds
everywhere is for the whole of its last part, or for its last words, which say what the quantity is.
"""

from __future__ import annotations

import re

from drivers.formats.ecosystems import any_of
from drivers.formats.ecosystems.topics import VENUS, ZIGBEE2MQTT, value_name

STAMP_FIELDS = any_of("last_seen received_at time_?stamp date_?time")
NOT_CHANNELS = any_of(r"""
    id  .*_id  (?-i:.*[a-z]I[dD])  (device|sensor|node|chip|client|msg)id  uu?id  b?ssid  .*eui
    imei  iccid
    mac(_?addr(ess)?)?  ip(_?addr(ess)?)?  addr(ess)?  dev_?addr  ieee_?addr(ess)?  hostname
    serial(_?(no|num|number))?  sn  ser\#  checksum  crc  seq(_?(no|num))?  sequence(_(nr|num|number))?
    f_?cnt  f_?port
    (.*_)?up_?time(_?(s|sec|secs|seconds|ms|ns|format|sensor|human))?  millis  micros  date
    .*_(ts|timestamp)  (timestamp|epoch|unixtime)(_(s|ms|us|ns|sec|seconds|millis|utc|local|time|unix))?  ts
    (.*_)?(created|updated|sent|measured|received|started|finished)_?at  timer_started
    last_?(seen|changed|updated|reset|boot)  (total)?start_?time  boot_?time  by_minute
""")
# Tasmota's Zigbee bridge, with its wrapper or without. These are for the whole dotted name.
NOT_CHANNEL_PATHS = any_of(r".+\.(?-i:Device|Endpoint|Group)  Zb(State|Status\d?|Response|Confirm)\..*")

_DIAGNOSTIC_ENDINGS = r"""
    (rssi|snr|lqi|rsrp|rsrq)(_(dbm?|avg|min|max|value|level|percent))?  link_?quality  tx_?power
    signal_(strength|quality)  wi_?fi_?(signal|strength|quality|channel)(_(dbm?|percent|strength|sensor))?
    free_?(heap|mem|memory|ram|psram|stack)(_(size|bytes))?  (ram|fs|psram)_(min_)?(free|size)
    heap_(free|min_free|size|used|max_block|frag|fragmentation)  loop_time  cpu_frequency
    (boot|reboot|restart|rejoin|power_outage)_?count  reset_reason
    firmware  version  fw_ver  firmware_ver  cfg_rev  update_available
    set_?point(_[cf])?  target_(temperature|humidity)(_low|_high)?  overpower_value
    (temperature|humidity|pressure|illuminance)_(calibration|precision|offset|threshold)
    (power_on|outage)_(behaviou?r|memory)  (color_temp|level)_startup
    (occupancy|motion)_(timeout|sensitivity)
    (child|keypad|button)_lock  (min|max)_brightness  (comfort|eco|away|holiday)_temperature
    timer_(duration|remaining)  (report|reporting|update|measurement)_interval
"""
_DIAGNOSTIC_NAMES = r"""
    wi_?fi  heap  LoadAvg  MqttCount  (?-i:Sleep)  TelePeriod  fwe?  ver  BMV  HSDS  MON  (?-i:TTG|H9|H2[123])
    sensitivity  led  countdown  keep_time  transition  do_not_disturb  auto_off
    satellites  hdop  fix_quality  latitude  longitude  gps_accuracy  channel_utilization  air_util_tx
"""
_DIAGNOSTICS = any_of(rf"(.*_)?({any_of(_DIAGNOSTIC_ENDINGS).pattern}) {_DIAGNOSTIC_NAMES}")
_DIAGNOSTIC_PATHS = any_of(r"""
    (config|settings|options|color_options|level_config)\..*  update\.(.*_version|progress|remaining)
    (StatusSTS\.)?(?-i:Wifi|Berry)\..*  (StatusSNS\.)?ENERGY\.(Yesterday|Period)(\.\d+)?
    params\.(sys|wifi|cloud|mqtt|eth|ble|ws)\..*
    (params\.[a-z]+:\d+\.)?(target_pos|move_timeout|transition\..*)
""")
# By the device, and for the whole dotted name: elsewhere `distance` and `max_temperature` are measurements.
_DEVICE_DIAGNOSTICS = (
    (
        any_of(rf"({ZIGBEE2MQTT}|zigbee[^/]*)/.+"),
        any_of(r"""
            (.*_(behaviou?r|precision|sensitivity|timeout|threshold|startup|memory|interval|delay|offset
            compensation|limit|mode|protection|lockout|enabled?|countdown|calibration|setpoint)
            (max|min|high|low)_(temperature|humidity|level)|countdown|hysteresis|(fading|boost|alarm)_time
            (clicks|switches|resets)_count|.*_(clicks|switches)_count)(_(l?\d+|left|right|center|top|bottom))?
            (action|indicator|led|backlight|deadzone|ballast)_.*  color\..*  color_temp  effect_speed
            reported_packages  (min|max)_measured_value  energy_yesterday  no_occupancy_since
        """),
    ),
    (any_of(r".*/status/(sys|wifi|cloud|mqtt|eth|ble|ws)"), any_of(".*")),  # Shelly
    (any_of(r".*/(number|select)/[^/]+/state"), any_of(".*")),  # ESPHome's settings
    (any_of(r".*/(rtl_433toMQTT|events|devices)/(.*/)?(?-i:TPMS)/.*"), any_of(".*")),  # tyres drive away
    (
        any_of(r"(.*/)?rtl_433(toMQTT)?/.*"),
        any_of(r"freq\d?  noise  test  button  flags  status  newbattery  startup  heartbeat  transmit"),
    ),
    (any_of(r".*/events/(?-i:[A-Z])[^/]*/.+"), any_of(r"freq\d? noise")),  # rtl_433 under another name
    (any_of(r".*/(BT|LORA)toMQTT/.*"), any_of("tx pferror packetSize")),
    (any_of(r".*/BTtoMQTT/.*"), any_of("distance")),
    (any_of(rf"{VENUS}/((settings|hub4)/.*|.*/(Settings|Leds|Info|Hub4|DynamicEss)/.*)"), any_of(".*")),
    (any_of(rf"{VENUS}/.*"), any_of("TimeToGo .*Setpoint .*Limit")),
    (
        any_of(
            r"(.*/)?(procstat|systemd_units|docker_container_status|x509_cert|ntpq|ping)(/.*)?"
        ),  # Telegraf
        any_of(r"p?pid  rlimit_.*  startdate  enddate  age  expiry  when  poll  reach  ttl"),
    ),
)
_SHELLY_PROBES = any_of(
    r"(.*/)?shell(y|ies)[^/]*/.*(ext_(temperature(_f)?|humidity)/\d+|sensor/(temperature|humidity))"
)


def is_named(pattern: re.Pattern[str], name: str) -> bool:
    """By its last part: `Attic.Wi-Fi signal (dBm)` is tried as `Wi_Fi_signal`, and `amps.0` as `amps`."""
    name = re.sub(r"(\.\d+)+\Z| ?[(\[][^()\[\]]*[)\]]\Z", "", name)
    return pattern.fullmatch(re.sub("[ -]", "_", re.split("[./:]", name)[-1])) is not None


def is_channel(name: str) -> bool:
    """Whether it may be a measurement, and is no identifier, clock or sequence number."""
    return not (is_named(NOT_CHANNELS, name) or NOT_CHANNEL_PATHS.fullmatch(name))


def is_diagnostic(device: str, channel: str) -> bool:
    """Whether a channel is about the device itself (its link, settings or firmware), and should not alert."""
    name = value_name(device) if channel == "value" else channel
    return bool(is_named(_DIAGNOSTICS, name) or _DIAGNOSTIC_PATHS.fullmatch(name)) or any(
        devices.fullmatch(device) and names.fullmatch(name) for devices, names in _DEVICE_DIAGNOSTICS
    )


def marks_a_lost_probe(device: str) -> bool:
    """Whether 999 from it is an error code, even as its first value."""
    return _SHELLY_PROBES.fullmatch(device) is not None
