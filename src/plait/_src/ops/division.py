"""The rarer quotients: those that round toward zero, and those that treat zero specially."""

from __future__ import annotations

import numpy as np

from plait._src.core.dtypes import INEXACT, NUMBERS, REALS
from plait._src.core.facts import Array
from plait._src.core.signature import T
from plait._src.core.tensor import Tensor
from plait._src.ops.arithmetic import (
    FloorDiv,
    FloorMod,
    Needed,
    Pair,
    real_div_gradient,
    refuse_zero_divisor,
)
from plait._src.ops.broadcasts import unbroadcast
from plait._src.ops.casting import cast_to, conjugate
from plait._src.ops.comparison import Equal, NotEqual
from plait._src.ops.elementwise import binary, each_size, unary
from plait._src.ops.logic import SelectV2
from plait._src.ops.rounding import Ceil, Floor
from plait._src.shapes import proofs
from plait._src.shapes.sizes import Size


def truncated_quotient(x: Array, y: Array) -> Array:
    """Integer division as in C."""
    refuse_zero_divisor(x, y)
    return np.floor_divide(x - np.fmod(x, y), y)


@binary(T=REALS, differentiable=False)
def TruncateDiv(x: T, y: T) -> T:
    """x / y, rounded toward zero."""
    return truncated_quotient(x, y) if x.dtype.kind in "iu" else np.trunc(np.true_divide(x, y))


@TruncateDiv.expansion
def expand_truncate_div(x: Tensor, y: Tensor) -> Tensor:
    if x.dtype.is_floating:
        quotient = x / y
        return SelectV2(quotient < 0, Ceil(quotient), Floor(quotient))
    rounded_down = NotEqual(FloorMod(x, y), 0) & NotEqual(x < 0, y < 0)
    return FloorDiv(x, y) + cast_to(rounded_down, x.dtype)


@binary(T=REALS)
def TruncateMod(x: T, y: T) -> T:
    """The remainder of x / y, with the sign of x."""
    if x.dtype.kind in "iu":
        refuse_zero_divisor(x, y)
    return np.fmod(x, y)


@TruncateMod.gradient
def truncate_mod_gradient(dy: Tensor, x: Tensor, y: Tensor, *, needed: Needed) -> Pair:
    return (
        unbroadcast(dy, x, y) if needed[0] else None,
        unbroadcast(-dy * TruncateDiv(x, y), y, x) if needed[1] else None,
    )


@TruncateMod.expansion
def expand_truncate_mod(x: Tensor, y: Tensor) -> Tensor:
    if x.dtype.is_integer:
        return x - TruncateDiv(x, y) * y
    magnitude = FloorMod(abs(x), abs(y))
    return SelectV2(x < 0, -magnitude, magnitude)


@binary(T=NUMBERS)
def Div(x: T, y: T) -> T:
    """x / y. Integers round toward zero."""
    return truncated_quotient(x, y) if x.dtype.kind in "iu" else np.true_divide(x, y)


Div.gradient(real_div_gradient)


def _rounds_down(x: Size, y: Size) -> bool:
    return bool(proofs.at_most(0, x) and proofs.less(0, y))


for _quotient in (Div, TruncateDiv):
    _quotient.values(each_size(lambda x, y: x // y if _rounds_down(x, y) else None))
TruncateMod.values(each_size(lambda x, y: x % y if _rounds_down(x, y) else None))


@Div.expansion
def expand_div(x: Tensor, y: Tensor) -> Tensor:
    return TruncateDiv(x, y) if x.dtype.is_integer else x / y


@binary(T=INEXACT)
def DivNoNan(x: T, y: T) -> T:
    """x / y, but 0 where y is 0."""
    return np.where(y == 0, np.zeros((), x.dtype), np.true_divide(x, y))


@DivNoNan.gradient
def div_no_nan_gradient(dy: Tensor, x: Tensor, y: Tensor, *, needed: Needed) -> Pair:
    divisor = conjugate(y)
    slope = DivNoNan(DivNoNan(-conjugate(x), divisor), divisor) if needed[1] else None
    return (
        unbroadcast(DivNoNan(dy, divisor), x, y) if needed[0] else None,
        None if slope is None else unbroadcast(dy * slope, y, x),
    )


@DivNoNan.expansion
def expand_div_no_nan(x: Tensor, y: Tensor) -> Tensor:
    return SelectV2(Equal(y, 0), 0, x / y)


@binary(T=INEXACT)
def MulNoNan(x: T, y: T) -> T:
    """x * y, but 0 where y is 0, whatever x is."""
    return np.where(y == 0, np.zeros((), x.dtype), np.multiply(x, y))


@MulNoNan.gradient
def mul_no_nan_gradient(dy: Tensor, x: Tensor, y: Tensor, *, needed: Needed) -> Pair:
    return (
        unbroadcast(MulNoNan(dy, conjugate(y)), x, y) if needed[0] else None,
        unbroadcast(MulNoNan(conjugate(x), dy), y, x) if needed[1] else None,
    )


@MulNoNan.expansion
def expand_mul_no_nan(x: Tensor, y: Tensor) -> Tensor:
    return SelectV2(Equal(y, 0), 0, x * y)


@unary(T=INEXACT)
def Reciprocal(x: T) -> T:
    """1 / x."""
    return np.reciprocal(x)


@Reciprocal.gradient
def reciprocal_gradient(dy: Tensor, x: Tensor, *, result: Tensor) -> Tensor:
    y = conjugate(result)
    return -dy * y * y


@Reciprocal.expansion
def expand_reciprocal(x: Tensor) -> Tensor:
    return 1 / x
