"""The time zone that a heading names."""

import re
from datetime import UTC, timedelta, timezone, tzinfo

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
HOURS = {name: hours + at for *names, _, hours in _REGIONS for at, name in enumerate(names)} | {"UTC": 0}
_PLACE = r"\b(?:Africa|America|Antarctica|Asia|Atlantic|Australia|Europe|Indian|Pacific|Etc|US)(?:/[\w+-]+)+"
_OFFSET = r"(?i:utc|gmt|[(\[ ](?=.\d\d:?\d\d\b)) ?([-+\u2212])(2[0-3]|[01]?\d)(?::?([0-5]\d))?(?!\d)"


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
