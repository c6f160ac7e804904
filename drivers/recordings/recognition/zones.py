"""The time zone that a heading or a title names."""

import re
from collections.abc import Sequence
from datetime import UTC, timedelta, timezone, tzinfo
from itertools import pairwise

from drivers.recordings.errors import RecordingError

# Winter time, summer time, a place that changes between them, and the winter's hours from UTC.
_REGIONS = (
    ("EST", "EDT", "America/New_York", -5),
    ("CST", "CDT", "America/Chicago", -6),
    ("MST", "MDT", "America/Denver", -7),
    ("PST", "PDT", "America/Los_Angeles", -8),
    ("AKST", "AKDT", "America/Anchorage", -9),
    ("GMT", "BST", "Europe/London", 0),
    ("CET", "CEST", "Europe/Berlin", 1),
    ("EET", "EEST", "Europe/Athens", 2),
    ("AEST", "AEDT", "Australia/Sydney", 10),
    ("NZST", "NZDT", "Pacific/Auckland", 12),
)
HOURS = {name: hours + at for *names, _, hours in _REGIONS for at, name in enumerate(names)}
HOURS |= {"UTC": 0, "HST": -10, "BRT": -3, "SAST": 2, "MSK": 3, "WIB": 7, "AWST": 8, "HKT": 8, "SGT": 8}
HOURS |= {"JST": 9, "KST": 9}
ANY_ZONE = "[A-Z]{2,4}T"  # such as IST, which India, Ireland and Israel all keep
_SAYS_ZONE = re.compile("time.?zone|utc.?offset", re.IGNORECASE)
_PLACE = r"\b(?:Africa|America|Antarctica|Asia|Atlantic|Australia|Europe|Indian|Pacific|Etc|US)(?:/[\w+-]+)+"
_OFFSET = r"(?i:utc|gmt|[(\[ ](?=.\d\d:?\d\d\b)) ?([-+\u2212])(2[0-3]|[01]?\d)(?::?([0-5]\d))?(?!\d)"


def zone_above(titles: Sequence[list[str]]) -> tzinfo | None:
    """It stands beside its name or, in a table of its own, under it."""
    said = [text for text in map(" ".join, titles) if _SAYS_ZONE.search(text)]
    for names, cells in pairwise(titles):
        for name, cell in zip(names, cells, strict=False):
            if _SAYS_ZONE.search(name) and re.fullmatch(r"[-+]?(\d|1[0-4]|[1-4]?\d\d00)(\.\d+)?", cell):
                return timezone(timedelta(seconds=float(cell) * (3600 if abs(float(cell)) < 15 else 1)))
            said += [cell] if _SAYS_ZONE.search(name) else []
    return zone_in(" ".join(said))


def zone_in(text: str) -> tzinfo | None:
    words = re.findall("[A-Z]+(?![a-z])", text)
    places = [place for winter, summer, place, _ in _REGIONS if winter in words and summer in words]
    if places := re.findall(_PLACE, text) + places:
        from zoneinfo import ZoneInfo

        try:
            return ZoneInfo(places[0])
        except (KeyError, ValueError, OSError):
            raise RecordingError(f"the zone {places[0]!r} is unknown; mend it, or install tzdata") from None
    if match := re.search(_OFFSET, text):
        offset = timedelta(hours=int(match[2]), minutes=int(match[3] or 0))
        return timezone(offset if match[1] == "+" else -offset)
    if re.search("(?<![a-z])(utc|gmt)|(utc|gmt)(?![a-z])", text, re.IGNORECASE) and "BST" not in words:
        return UTC
    return next((timezone(timedelta(hours=HOURS[word])) for word in words if word in HOURS), None)
