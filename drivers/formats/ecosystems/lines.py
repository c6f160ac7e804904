"""What devices print on a serial line: boot logs, NMEA 0183 and VE.Direct."""

from __future__ import annotations

import re
from typing import NamedTuple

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
    units: tuple[int, ...] = ()  # values whose next field gives one of several units


SENTENCES = {
    "MDA": Sentence(
        {1: "pressure_inhg", 3: "pressure_bar", 5: "air_temp", 7: "water_temp", 9: "humidity"}
        | {10: "absolute_humidity", 11: "dew_point", 13: "wind_dir_true", 15: "wind_dir_magnetic"}
        | {17: "wind_speed_knots", 19: "wind_speed_ms"}
    ),
    "MWV": Sentence({1: "wind_angle", 3: "wind_speed"}, (5, "V"), true=2, units=(3,)),
    "MWD": Sentence({1: "wind_dir_true", 3: "wind_dir_magnetic", 5: "wind_speed_knots", 7: "wind_speed_ms"}),
    "VWR": Sentence(
        {1: "apparent_wind_angle", 3: "apparent_wind_knots", 5: "apparent_wind_ms"}, negative=(1,)
    ),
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

SATELLITE_TALKERS = frozenset({"GP", "GL", "GA", "GB", "BD", "GQ", "GI", "GN"})  # one receiver uses several

# A line that starts a VE.Direct block, and the labels that only name the product.
VEDIRECT_START = re.compile(rb"PID\t0x|Checksum\t|(?:V|VS|VPV|PPV|I|P|CE|SOC|FW|BMV|H\d\d?)\t-?\d+$|SER#\t")
VEDIRECT_NOT_CHANNELS = frozenset({"PID", "FW", "FWE", "SER#", "BMV", "HSDS"})
