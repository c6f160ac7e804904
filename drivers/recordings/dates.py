"""The usual spellings of a date and a time of day."""

import re
from datetime import datetime, tzinfo
from typing import NamedTuple

from drivers.recordings.recognition.zones import HOURS

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_CLOCK = (
    r"(?P<hour>\d\d?)(?:[:.](?P<minute>\d\d)(?:[:.](?P<second>\d\d)(?:[.,](?P<part>\d+))?)?|(?=\s*[ap]))"
    rf"\s*(?:(?P<half>[ap])(?:\.?m\.?|\b))?\s*(?P<zone>z|{'|'.join(HOURS)})?\s*(?P<offset>[-+]\d\d(?::?\d\d)?)?"
)
_PART = r"(\d{1,4}|[a-z]{3,9})(?:st|nd|rd|th)?"
_DATE = rf"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?{_PART}([-/., ]+){_PART}[-/., ]+{_PART}\.?"
CLOCK = re.compile(_CLOCK, re.IGNORECASE)
STAMP = re.compile(rf"{_DATE}(?:(?:[t_,\s-]+|\sat\s){_CLOCK})?", re.IGNORECASE)


class Spelling(NamedTuple):
    """How a table writes its times."""

    columns: list[int]  # one, or the date's and the time of day's; then perhaps the zone's
    order: str = ""  # of day, month and year, where the dates leave it open
    unit: str = ""  # of a plain number
    zone: tzinfo | None = None  # of a time that has none of its own; None is local
    example: str = ""  # the first of them


def parse_date(cell: str, order: str) -> datetime | None:
    """`order`, such as dmy, is followed where neither a month's name nor a leading year decides."""
    match = STAMP.fullmatch(cell)
    if match is None:
        return None
    parts = match.group(1, 3, 4)
    if len(parts[0]) == 4 and parts[0].isdigit():
        order = "ymd"
    elif parts[0].isalpha():
        order = "mdy"
    elif parts[1].isalpha() and order != "ymd":
        order = "dmy"
    year, month, day = (parts[order.index(letter)] for letter in "ymd")
    try:
        if len(year) == 2:
            year = ("20" if int(year) < 69 else "19") + year
        number = _MONTHS.index(month[:3].lower()) + 1 if month.isalpha() else int(month)
        return datetime.fromisoformat(f"{year}-{number:02}-{int(day):02}T{iso_clock(match)}")
    except ValueError:
        return None


def iso_clock(match: re.Match[str]) -> str:
    hour = int(match["hour"] or 0)
    if match["half"] and hour <= 12:
        hour = hour % 12 + (12 if match["half"] in "pP" else 0)
    zone = match["offset"] or (f"{HOURS.get(match['zone'].upper(), 0):+03}" if match["zone"] else "")
    return f"{hour:02}:{match['minute'] or '00'}:{match['second'] or '00'}.{match['part'] or 0}{zone}"


def is_date(cell: str) -> bool:
    if cell[8:9] == "T" and cell[:8].isdigit():
        return True  # ISO 8601 without its dashes
    return any(parse_date(cell, order) for order in ("dmy", "mdy"))
