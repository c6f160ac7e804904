"""Whether the day, the month or the year comes first in a table's dates."""

import re
from collections.abc import Iterable
from itertools import pairwise

from drivers.recordings.dates import STAMP, parse_date
from drivers.recordings.errors import RecordingError

_ORDERS = ("dmy", "mdy", "ymd")
_ENOUGH_DAYS = 40  # by then a month has ended
_MARGIN = 3  # a wrong order turns a day's step into a month or a year


def date_order(cells: Iterable[str], heading: str) -> str:
    """Of the orders in which every date exists, the one that keeps the rows closest together.

    Empty if the dates leave no doubt, as with a leading year or a month's name.
    """
    days: dict[str, list[int]] = {order: [] for order in _ORDERS}  # as each order reads them
    first, today, seen = None, "\n", 0
    for cell in cells:
        match = None if cell.startswith(today) else STAMP.fullmatch(cell)
        if match is None:
            continue
        if len(match[1]) == 4 or not (match[1] + match[3]).isdigit():
            return ""
        today = (cell + "\n")[: match.end(4) + 1]
        read = {order: date.toordinal() for order in days if (date := parse_date(cell, order))}
        if not read or all(days[order][-1:] == [read.get(order)] for order in days):
            continue
        days = {order: [*days[order][-_ENOUGH_DAYS:], day] for order, day in read.items()}
        first, seen = first or match, seen + 1
        if len(days) == 1 or (seen > _ENOUGH_DAYS and len(_closest(days)) == 1):
            break
    orders = _closest(days)
    if first is None or all(days[order] == days[orders[0]] for order in orders):
        return orders[0]
    spelled = re.search(r"(d)+\W(m)+\W(y)+|(m)+\W(d)+\W(y)+|(y)+\W(m)+\W(d)+", heading.lower())
    if spelled:
        return "".join(filter(None, spelled.groups()))
    if first[2][0] == "." and len(first[4]) == 4:
        return "dmy"  # as everyone who writes dots means it
    raise RecordingError(
        f"neither the dates nor their spacing show the order of day, month and year in {first[0]!r}; "
        f"give {' or '.join(f'--dates {order}' for order in orders)}"
    )


def _closest(days: dict[str, list[int]]) -> list[str]:
    walked = {order: sum(abs(b - a) for a, b in pairwise(each)) for order, each in days.items()}
    return [order for order in days if walked[order] <= _MARGIN * min(walked.values())]
