"""Divides a budget among the members. Those that would crowd out the rest are left out."""

from __future__ import annotations

from typing import NamedTuple

from models.learners.auto.inputs import VIEWS
from models.learners.auto.network import UNITS
from models.learners.schema import Shape, width_of
from models.size import CELL_BYTES

_FEWEST_NEIGHBOURS = 8
# These three bound the time that a row takes, however much memory there is.
_MOST_NEIGHBOURS = 500
_MOST_NEIGHBOUR_CELLS = 20_000
_WIDEST_COVARIANCE = 64
_CELLS_A_COLUMN = 12  # its statistics, working copies, and variance in the linear member
_LINE = 8  # cells that a table's line takes beyond its numbers
_CELLS_A_CLASS = 32 + 4 * _LINE  # the members' shares, the stacks' votes, and its lines of weights


class Plan(NamedTuple):
    """`full_levels` and `full_moves` say which linear members keep a whole covariance."""

    columns: int
    moves: bool
    network: bool
    full_levels: bool
    full_moves: bool
    neighbours: int
    tree_bytes: int


def least_bytes(shape: Shape) -> int:
    width, classes = 1 + width_of(shape), shape.classes
    by_column = width * (_CELLS_A_COLUMN + classes + _FEWEST_NEIGHBOURS)
    return CELL_BYTES * (by_column + _FEWEST_NEIGHBOURS * _LINE + classes * (_CELLS_A_CLASS + classes + 1))


def plan_for(shape: Shape, spare_bytes: int) -> Plan:
    """`spare_bytes` is what there is beyond every member's least."""
    columns, classes = width_of(shape), shape.classes
    spare = spare_bytes // CELL_BYTES

    def afford(cells: int) -> bool:
        nonlocal spare
        if 2 * cells > spare:
            return False
        spare -= cells
        return True

    width, moves_width = 1 + columns, 1 + columns * VIEWS + classes
    moves = afford(columns * VIEWS * (classes + 5))
    network = afford(UNITS * (width + _LINE) + classes * (UNITS + _LINE))
    full_levels = width <= _WIDEST_COVARIANCE and afford(width * (width + _LINE))
    full_moves = moves and moves_width <= _WIDEST_COVARIANCE and afford(moves_width * (moves_width + _LINE))
    line = width + _LINE
    more = min(min(spare * 3 // 4, _MOST_NEIGHBOUR_CELLS) // line, _MOST_NEIGHBOURS - _FEWEST_NEIGHBOURS)
    tree_bytes = CELL_BYTES * (spare - more * line)
    return Plan(columns, moves, network, full_levels, full_moves, _FEWEST_NEIGHBOURS + more, tree_bytes)
