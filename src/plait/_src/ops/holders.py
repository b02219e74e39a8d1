"""Finding the variable that an eager value was read from, for errors to name its line."""

from __future__ import annotations

from plait._src.core import seams
from plait._src.core.facts import Array
from plait._src.ops.cells import Cell, all_cells


def holder_of(value: Array) -> Cell | None:
    # A read shares the variable's array, so nothing need be noted when it is made.
    return next((cell for cell in all_cells() if cell.value is value), None)


seams.holder_of = holder_of
