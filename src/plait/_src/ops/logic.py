"""Logic on booleans and on the bits of integers, and choosing between two tensors."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np

from plait._src.core import dtypes
from plait._src.core.dtypes import INTEGERS, NUMBERS
from plait._src.core.facts import Array, Fact
from plait._src.core.registry import OPS, op
from plait._src.core.signature import Bool, T
from plait._src.core.tensor import Tensor, sizes_of
from plait._src.ops.broadcasts import unbroadcast
from plait._src.ops.elementwise import binary, each_size, unary
from plait._src.ops.primitives import regroup
from plait._src.shapes.requirements import require_equal, require_pattern
from plait._src.shapes.sizes import Shape, Size

_SELECTABLE = NUMBERS | {dtypes.bool, dtypes.string}
bitwise = functools.partial(binary, T=INTEGERS, differentiable=False)


@binary(differentiable=False)
def LogicalAnd(x: Bool, y: Bool) -> Bool:
    """x and y."""
    return np.logical_and(x, y)


@binary(differentiable=False)
def LogicalOr(x: Bool, y: Bool) -> Bool:
    """x or y."""
    return np.logical_or(x, y)


@unary(differentiable=False)
def LogicalNot(x: Bool) -> Bool:
    """not x."""
    return np.logical_not(x)


@bitwise()
def BitwiseAnd(x: T, y: T) -> T:
    """x & y."""
    return np.bitwise_and(x, y)


@bitwise()
def BitwiseOr(x: T, y: T) -> T:
    """x | y."""
    return np.bitwise_or(x, y)


@bitwise()
def BitwiseXor(x: T, y: T) -> T:
    """x ^ y."""
    return np.bitwise_xor(x, y)


@unary(T=INTEGERS, differentiable=False)
def Invert(x: T) -> T:
    """~x."""
    return np.invert(x)


def _shift_count(y: Array) -> Array:
    return np.clip(y, 0, 8 * y.itemsize - 1)


@bitwise()
def LeftShift(x: T, y: T) -> T:
    """x << y, with y held between 0 and one less than the width."""
    return np.left_shift(x, _shift_count(y))


@bitwise()
def RightShift(x: T, y: T) -> T:
    """x >> y, with y held between 0 and one less than the width."""
    return np.right_shift(x, _shift_count(y))


def _is_short_shift(count: Size) -> bool:
    return isinstance(count, int) and 0 <= count < 16


LeftShift.values(each_size(lambda x, y: x * 2**y if _is_short_shift(y) else None))
RightShift.values(each_size(lambda x, y: x // 2**y if _is_short_shift(y) else None))


@binary(T=_SELECTABLE, carries_values=True)
def SelectV2(condition: Bool, t: T, e: T) -> T:
    """`t` where the condition holds and `e` elsewhere. All three broadcast."""
    return np.where(condition, t, e)


@SelectV2.gradient
def select_v2_gradient(
    dy: Tensor, condition: Tensor, t: Tensor, e: Tensor, *, needed: Sequence[Any]
) -> tuple[Tensor | None, ...]:
    return (
        None,
        unbroadcast(SelectV2(condition, dy, 0), t, condition, e) if needed[1] else None,
        unbroadcast(SelectV2(condition, 0, dy), e, condition, t) if needed[2] else None,
    )


def select_shape(condition: Fact, t: Fact, e: Fact) -> Shape:
    shape = require_pattern(e.shape, t.shape, "`y`, like `x`,")
    if condition.shape is None or condition.shape == ():
        return shape
    if len(condition.shape) > 1 or shape == ():
        return require_pattern(shape, condition.shape, "`x`, like the condition,")
    if shape is None:
        return None
    rows = require_equal(condition.shape[0], shape[0], "has {} conditions for {} rows")
    return (rows, *shape[1:])


@op(T=_SELECTABLE, shape=select_shape, carries_values=True)
def Select(condition: Bool, x: T, y: T) -> T:
    """`x` where the condition holds and `y` elsewhere. A vector chooses whole rows."""
    return np.where(condition.reshape(condition.shape + (1,) * (x.ndim - condition.ndim)), x, y)


@Select.gradient
def select_gradient(
    dy: Tensor, condition: Tensor, t: Tensor, e: Tensor, *, needed: Sequence[Any]
) -> tuple[Tensor | None, ...]:
    zeros = OPS["ZerosLike"](dy)
    return (
        None,
        Select(condition, dy, zeros) if needed[1] else None,
        Select(condition, zeros, dy) if needed[2] else None,
    )


@Select.expansion
def expand_select(condition: Tensor, t: Tensor, e: Tensor, *, result: Any) -> Tensor:
    shape, rank = result.shape, len(sizes_of(condition))
    if rank:
        condition = regroup(condition, shape[:rank] + (1,) * (len(shape) - rank))
    return SelectV2(condition, regroup(t, shape), regroup(e, shape))
