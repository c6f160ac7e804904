# driftd: compile
"""The ways in which people write a number, or its absence."""

from __future__ import annotations

import re
from typing import Final

from drivers.formats.values import parse_number

MISSING: Final = frozenset(("null", "na", "n/a", "#n/a", "#nv", "#n/d", "<na>", "\\n"))
# Elsewhere than among numbers, these may be the name of a state.
MISSING_NUMBER: Final = MISSING | set("none undefined - -- --- ------ --.- \u2013 \u2014 ?".split())  # noqa: SIM905
NO_STATE: Final = MISSING | {"", "unavailable", "unknown"}
CONTROLS: Final = "".join([chr(code) for code in range(32) if chr(code) != "\t"])
BLANK: Final = CONTROLS + " \t"
_GROUPED: Final = {
    ".": re.compile(r"[-+]?[1-9]\d{0,2}(,\d{2,3})*,\d{3}(\.\d+)?"),
    ",": re.compile(r"[-+]?[1-9]\d{0,2}(\.\d{3})+(,\d+)?"),
}
_SPACERS: Final = re.compile("(?<=\\d)[ '\u2019\u00a0\u202f](?=\\d{3}(?!\\d))")
# Full-width forms, and the true minus sign. NFKC would also make 102 of 10².
_TO_ASCII: Final = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)} | {0x2212: ord("-")}


def number_in(cell: str, mark: str) -> float | None:
    """The value of a stripped cell, which may be a word such as `ON` or `nan`."""
    if mark != ",":
        value = parse_number(cell)
    else:
        value = None if "." in cell else parse_number(cell.replace(",", "."))
    return written_number(cell, mark) if value is None else value


def written_number(cell: str, mark: str) -> float | None:
    """A number as a spreadsheet shows it. The decimal `mark` decides only what could be read both ways."""
    if not cell.isascii():
        cell = cell.translate(_TO_ASCII)
    if not cell or cell[0] > "9":
        return None
    if cell[0] == "(" and cell[-1] == ")":
        cell = "-" + cell[1:-1]
    elif cell[-1] == "-":
        cell = "-" + cell[:-1]
    cell = _SPACERS.sub("", cell).removesuffix("%").rstrip()
    if "," in cell and "." in cell:
        mark = "," if cell.rfind(",") > cell.rfind(".") else "."
    if mark and _GROUPED[mark].fullmatch(cell):
        cell = cell.replace("," if mark == "." else ".", "")
    return parse_number(cell.replace(",", "."))


def is_number(cell: str) -> bool:
    return number_in(cell, ".") is not None
