"""Logic on the bits of integers."""

from __future__ import annotations

from typing import Any

from plait._src.core.tensor import Tensor
from plait._src.ops import logic

__all__ = [
    "bitwise_and",
    "bitwise_or",
    "bitwise_xor",
    "invert",
    "left_shift",
    "right_shift",
]


def bitwise_and(x: Any, y: Any, name: str | None = None) -> Tensor:
    """The bits that both have."""
    return logic.BitwiseAnd(x, y, name=name)


def bitwise_or(x: Any, y: Any, name: str | None = None) -> Tensor:
    """The bits that either has."""
    return logic.BitwiseOr(x, y, name=name)


def bitwise_xor(x: Any, y: Any, name: str | None = None) -> Tensor:
    """The bits in which they differ."""
    return logic.BitwiseXor(x, y, name=name)


def invert(x: Any, name: str | None = None) -> Tensor:
    """Every bit flipped."""
    return logic.Invert(x, name=name)


def left_shift(x: Any, y: Any, name: str | None = None) -> Tensor:
    """x << y."""
    return logic.LeftShift(x, y, name=name)


def right_shift(x: Any, y: Any, name: str | None = None) -> Tensor:
    """x >> y, which keeps the sign."""
    return logic.RightShift(x, y, name=name)
