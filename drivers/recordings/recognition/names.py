"""What a heading says about its column. Channels and identities are known as in a live message."""

import re

from drivers.formats import roles
from drivers.formats.ecosystems import any_of
from drivers.formats.ecosystems.dialects import PLAIN
from drivers.formats.ecosystems.names import is_named
from drivers.formats.options import DecodeOptions
from drivers.formats.stamps import TIME_NAMES

# The likeliest first.
CHANNEL_HEADINGS = (
    "field",
    "channel",
    "metric",
    "variable",
    "parameter",
    "name",
    "measurement",
    "sensor",
    "tag",
)
_PLACES = "device|sensor|probe|node|logger|meter|site|station|location|room|host|instance|topic|serial|mac"
IDS = any_of(rf"({_PLACES})_?(id|no|number|name|code|address)")
NAMING = any_of(f"{IDS.pattern} {_PLACES} tags series {' '.join(CHANNEL_HEADINGS)}")
_DESCRIBING = any_of(r"""
    (.*_)?(units?|quality|qualifiers?|q[ac]|qaqc|flags?|approval|valid(ity)?|comments?|notes?|remarks?)(_.*)?
    (.*_)?(state|mode|grade|cd)  lat(itude)?  lon(gitude)?  elevation
""")
_OUTCOMES = any_of(r"(.*_)?(result|status|error|outcome)(_?(code|type))?")
ROW_NUMBERS = any_of(
    r"\# unnamed:_\d+ n[or]?\.? num(ber)? i(nde|d)x (rec(ord)?|row|line|sample|scan)_?(no\.?|num(ber)?|\#)?"
)
_PARTS = r"\#?(year|yr|yy|yyyy) month|mo|mm day|dy|dd hour|hr|hh minutes?|min|mn|mm seconds?|sec|ss"
TIME_PARTS = [any_of(part) for part in _PARTS.split()]
COUNTS_TIME = any_of(f"{_PARTS} ms msec milli.* weekday dow day_?of_?week")
TIMES = (*TIME_NAMES, "zeit", "uhrzeit", "hora", "ora", "heure", "tijd")
OF_DAY = any_of(f"{' '.join(TIMES)} {TIME_PARTS[3].pattern} stunde hhmm(ss)?")
COUNTERS = any_of(r".*(count|total|pulse|tips).*")


def is_channel(name: str) -> bool:
    return roles.role_of(name, PLAIN, DecodeOptions()) in (roles.CHANNEL, roles.STAMP_OR_CHANNEL)


def is_identity(name: str) -> bool:
    return roles.role_of(name, PLAIN, DecodeOptions()) >= roles.IDENTITY


def reports_outcome(name: str) -> bool:
    return is_named(_OUTCOMES, name)


def describes(name: str) -> bool:
    """Whether a heading says something about a value, and not whose it is."""
    return reports_outcome(name) or is_named(_DESCRIBING, name)


def values_in(cell: str) -> str:
    """InfluxDB 1 puts all the tags in one cell, as `host=pi,room=hall`. Any other cell is left as it is."""
    pairs = [re.fullmatch(r"([\w.-]+)=(.*)", pair) for pair in re.split(r"(?<!\\),", cell)]
    values = [pair[2] for pair in pairs if pair and pair[2] and not reports_outcome(pair[1])]
    return re.sub(r"\\(.)", r"\1", "/".join(values)) if all(pairs) else cell
