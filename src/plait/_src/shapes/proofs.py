"""Comparisons of sizes. Each answers yes (`True`), no (`False`) or unknown (`None`)."""

from __future__ import annotations

from plait._src.shapes.ranges import difference_bounds
from plait._src.shapes.sizes import Shape, Size, bounds, misses


def equal(left: Size, right: Size) -> bool | None:
    if left == right:
        return True
    difference = left - right
    if misses(difference, 0):
        return False
    return True if bounds(difference) == (0, 0) else None


def at_most(left: Size, right: Size) -> bool | None:
    low, high = difference_bounds(right, left)
    return True if low >= 0 else False if high < 0 else None


def less(left: Size, right: Size) -> bool | None:
    return at_most(left + 1, right)


def is_static(shape: Shape) -> bool:
    """Whether the rank and every size are numbers."""
    return shape is not None and all(isinstance(size, int) for size in shape)
