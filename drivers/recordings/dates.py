"""The usual spellings of a date and a time of day."""

import re
from collections.abc import Callable, Sequence
from datetime import datetime, timedelta, tzinfo
from typing import NamedTuple

from drivers.recordings.recognition.zones import ANY_ZONE, HOURS

# How their names start in English, German, Dutch, French, Spanish, Portuguese and Italian.
_MONTHS = re.compile(
    "(j[aä]n|ene|gen)|(f[eé][bv])|(m[aä]r|mr[zt]|maa)|(a[pvb]r)|(ma[yig]|mei)|(jui?n|giu)|(jui?l|lug)"
    "|(aug|ao[uû]|ago)|(se[pt])|(o[cktu]t)|(nov)|(d[eéi][cz])",
    re.IGNORECASE,
)
_CLOCK = (
    r"(?P<hour>\d\d?)(?:[:.](?P<minute>\d\d)(?:[:.](?P<second>\d\d)(?:[.,](?P<part>\d+))?)?|(?=\s*[ap]))"
    rf"\s*(?:(?P<half>[ap])(?:\.?\s?m\.?|\b))?\s*(?P<zone>z|{'|'.join(HOURS)}|(?-i:{ANY_ZONE}))?"
    r"\s*(?:(?P<offset>[-+]\d\d(?::?\d\d)?)(?: [-+\w]{3,5}| \(.*\))?)?"  # Go and JavaScript add its name
)
_PART = r"(\d{1,4}|[^\W\d_]{3,10}?)(?:st|nd|rd|th)?"
_DATE = rf"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?{_PART}([-/., ]+){_PART}[-/., ]+{_PART}\.?"
CLOCK = re.compile(_CLOCK, re.IGNORECASE)
STAMP = re.compile(rf"{_DATE}(?:(?:[t_,\s-]+|\sat\s){_CLOCK})?", re.IGNORECASE)


class Spelling(NamedTuple):
    """How a table writes its times."""

    columns: list[int]  # one, or those of its parts, from the date down to the zone
    order: str = ""  # of day, month and year, where the dates leave it open
    unit: str = ""  # of a plain number
    zone: tzinfo | None = None  # of a time that has none of its own; None is local
    example: str = ""  # the first of them
    forms: Sequence[Callable[[str], str]] = ()  # each column's share of a stamp, unless one cell is a stamp
    unknown_zone: str = ""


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
        named = _MONTHS.match(month)
        number, clock = named.lastindex if named else int(month), iso_clock(match)
        ends_day = clock.startswith("24:00:00.0")
        moment = datetime.fromisoformat(
            f"{year}-{number:02}-{int(day):02}T{'00' + clock[2:] if ends_day else clock}"
        )
        return moment + timedelta(days=1) if ends_day else moment
    except (ValueError, OverflowError):
        return None


def iso_clock(match: re.Match[str]) -> str:
    hour = int(match["hour"] or 0)
    if match["half"] and hour <= 12:
        hour = hour % 12 + (12 if match["half"] in "pP" else 0)
    hours = (0 if match["zone"] in "zZ" else HOURS.get(match["zone"].upper())) if match["zone"] else None
    zone = match["offset"] or ("" if hours is None else f"{hours:+03}")
    return f"{hour:02}:{match['minute'] or '00'}:{match['second'] or '00'}.{match['part'] or 0}{zone}"


def is_date(cell: str) -> bool:
    if cell[8:9] == "T" and cell[:8].isdigit():
        return True  # ISO 8601 without its dashes
    return any(parse_date(cell, order) for order in ("dmy", "mdy"))
