"""Comparisons of sizes. Each answers yes (`True`), no (`False`) or unknown (`None`)."""

from __future__ import annotations

from plait._src.shapes.sizes import Shape, Size, bounds


def equal(left: Size, right: Size) -> bool | None:
    if left == right:
        return True
    low, high = bounds(left - right)
    if low > 0 or high < 0:
        return False
    return True if low == high else None


def at_most(left: Size, right: Size) -> bool | None:
    low, high = bounds(right - left)
    return True if low >= 0 else False if high < 0 else None


def less(left: Size, right: Size) -> bool | None:
    return at_most(left + 1, right)


def is_static(shape: Shape) -> bool:
    """Whether the rank and every size are numbers."""
    return shape is not None and all(isinstance(size, int) for size in shape)
