"""Sums, products, quotients and extremes, element by element. Integers wrap."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np

from plait._src.core import dtypes, errors, seams
from plait._src.core.conversion import contains_tensor, convert_to_tensor, is_tensor_like
from plait._src.core.dtypes import COMPLEX, FLOATS, INEXACT, NUMBERS, REALS, SIGNED_INTEGERS, DType
from plait._src.core.facts import Array, Fact
from plait._src.core.locations import located, user_location
from plait._src.core.registry import OPS, op
from plait._src.core.signature import T
from plait._src.core.tensor import Tensor
from plait._src.ops.broadcasts import unbroadcast
from plait._src.ops.casting import Cast, cast_to, conjugate
from plait._src.ops.comparison import Equal, Greater, GreaterEqual, Less, LessEqual
from plait._src.ops.elementwise import binary, depends_on_data, each_size, unary
from plait._src.ops.logic import LogicalOr, SelectV2
from plait._src.ops.primitives import regroup
from plait._src.shapes import proofs, sizes
from plait._src.shapes.requirements import (
    ShapeError,
    broadcast_shapes,
    require_at_most,
    require_pattern,
)
from plait._src.shapes.sizes import Shape, Size

Pair: TypeAlias = tuple[Tensor | None, Tensor | None]
Needed: TypeAlias = Sequence[Any]

SIGNED = INEXACT | SIGNED_INTEGERS
_ADDABLE = NUMBERS | {dtypes.string}


@binary(T=_ADDABLE, carries_values=True)
def AddV2(x: T, y: T) -> T:
    """x + y. Strings are joined."""
    return np.add(x, y)


@binary(T=_ADDABLE, carries_values=True)
def Add(x: T, y: T) -> T:
    """`AddV2`, under its older name."""
    return np.add(x, y)


@Add.gradient
@AddV2.gradient
def add_gradient(dy: Tensor, x: Tensor, y: Tensor, *, needed: Needed) -> Pair:
    return (
        unbroadcast(dy, x, y) if needed[0] else None,
        unbroadcast(dy, y, x) if needed[1] else None,
    )


@Add.expansion
def expand_add(x: Tensor, y: Tensor) -> Any:
    return NotImplemented if x.dtype is dtypes.string else AddV2(x, y)


@binary(T=NUMBERS, carries_values=True)
def Sub(x: T, y: T) -> T:
    """x - y."""
    return np.subtract(x, y)


@Sub.gradient
def sub_gradient(dy: Tensor, x: Tensor, y: Tensor, *, needed: Needed) -> Pair:
    return (
        unbroadcast(dy, x, y) if needed[0] else None,
        Neg(unbroadcast(dy, y, x)) if needed[1] else None,
    )


@binary(T=NUMBERS, carries_values=True)
def Mul(x: T, y: T) -> T:
    """x * y."""
    return np.multiply(x, y)


@Mul.gradient
def mul_gradient(dy: Tensor, x: Tensor, y: Tensor, *, needed: Needed) -> Pair:
    return (
        unbroadcast(Mul(dy, conjugate(y)), x, y) if needed[0] else None,
        unbroadcast(Mul(dy, conjugate(x)), y, x) if needed[1] else None,
    )


@unary(T=SIGNED, carries_values=True)
def Neg(x: T) -> T:
    """-x."""
    return np.negative(x)


@Neg.gradient
def neg_gradient(dy: Tensor, x: Tensor) -> Tensor:
    return Neg(dy)


def sum_shape(inputs: list[Fact]) -> Shape:
    if not inputs:
        raise ShapeError("needs at least one input")
    shape = inputs[0].shape
    for term in inputs[1:]:
        shape = require_pattern(shape, term.shape, "every input") if shape != term.shape else shape
    return shape


@op(T=NUMBERS, shape=sum_shape, carries_values=True)
def AddN(inputs: list[T]) -> T:
    """The sum of tensors of one shape, from left to right."""
    return functools.reduce(np.add, inputs)


@AddN.gradient
def add_n_gradient(dy: Tensor, inputs: list[Tensor]) -> tuple[list[Tensor]]:
    return ([dy] * len(inputs),)


@AddN.expansion
def expand_add_n(inputs: list[Tensor], *, result: Any) -> Tensor:
    return functools.reduce(AddV2, [regroup(term, result.shape) for term in inputs])


@unary(T=NUMBERS, carries_values=True)
def Square(x: T) -> T:
    """x * x."""
    return np.multiply(x, x)


@Square.gradient
def square_gradient(dy: Tensor, x: Tensor) -> Tensor:
    return dy * (conjugate(x) * 2)


@Square.expansion
def expand_square(x: Tensor) -> Tensor:
    return x * x


@binary(T=SIGNED)
def SquaredDifference(x: T, y: T) -> T:
    """|x - y| squared."""
    difference = np.subtract(x, y)
    return difference * (difference.conj() if x.dtype.kind == "c" else difference)


@SquaredDifference.gradient
def squared_difference_gradient(dy: Tensor, x: Tensor, y: Tensor, *, needed: Needed) -> Pair:
    # The result is real, so only the real part of `dy` counts.
    return sub_gradient((dy + conjugate(dy)) * (x - y), x, y, needed=needed)


@SquaredDifference.expansion
def expand_squared_difference(x: Tensor, y: Tensor) -> Tensor:
    difference = x - y
    return difference * conjugate(difference)


@binary(T=INEXACT)
def RealDiv(x: T, y: T) -> T:
    """x / y."""
    return np.true_divide(x, y)


@RealDiv.gradient
def real_div_gradient(dy: Tensor, x: Tensor, y: Tensor, *, needed: Needed) -> Pair:
    divisor = conjugate(y)
    # Dividing twice keeps y * y from overflowing.
    return (
        unbroadcast(dy / divisor, x, y) if needed[0] else None,
        unbroadcast(dy * (-conjugate(x) / divisor / divisor), y, x) if needed[1] else None,
    )


def inexact_operands(x: Any, y: Any) -> tuple[Tensor, Tensor]:
    """Two tensors of one type. Integers become floats that are wide enough for most of them."""
    x = convert_to_tensor(x, y.dtype if is_tensor_like(y) and not is_tensor_like(x) else None)
    dtype = x.dtype.base_dtype
    y = convert_to_tensor(y, None if contains_tensor(y) else dtype, dtype)
    if y.dtype.base_dtype is not dtype:
        message = f"The operands must have one type, not {dtype.name} and {y.dtype.name}."
        raise TypeError(located(message + " Use tf.cast.", user_location()))
    if dtype not in NUMBERS:
        raise TypeError(located(f"A {dtype.name} tensor cannot be divided.", user_location()))
    if not dtype.is_integer:
        return x, y
    wide = dtypes.float32 if dtype.size <= 2 else dtypes.float64
    return Cast(x, DstT=wide), Cast(y, DstT=wide)


def true_divide(x: Any, y: Any, name: str | None = None) -> Tensor:
    """The operator `/`, which makes floats of integers."""
    if type(x) is Tensor and x.dtype in INEXACT and getattr(y, "dtype", x.dtype) is x.dtype:
        return RealDiv.call(x, y, name=name)
    return RealDiv(*inexact_operands(x, y), name=name)


def refuse_zero_divisor(x: Array, y: Array) -> None:
    """Integer division by zero is an error, if there is anything to divide."""
    if x.size and np.count_nonzero(y) != y.size:
        raise errors.invalid_argument("Integer division by zero.")


def quotient_shape(x: Fact, y: Fact) -> Shape:
    """A size may divide a formula because the plan checks first that it is not zero."""
    shape = broadcast_shapes(x.shape, y.shape)
    if x.value is not None and x.value.size and y.value is not None and y.constant is None:
        for size in y.value.flat:
            if _is_safe_divisor(size) and not isinstance(size, int):
                require_at_most(1, size, "cannot divide by {}", size)
    return shape


@binary(T=REALS, shape=quotient_shape, differentiable=False)
def FloorDiv(x: T, y: T) -> T:
    """x / y, rounded down."""
    if x.dtype.kind not in "iu":
        # The quotient is rounded first, so 1 // 0.1 is 10 where Python gives 9.
        return np.floor(np.true_divide(x, y))
    refuse_zero_divisor(x, y)
    return np.floor_divide(x, y)


@binary(T=REALS, shape=quotient_shape)
def FloorMod(x: T, y: T) -> T:
    """The remainder of x / y, with the sign of y."""
    if x.dtype.kind in "iu":
        refuse_zero_divisor(x, y)
        return np.remainder(x, y)
    # A remainder of zero keeps the sign of x, which `np.remainder` would change.
    rest = np.fmod(x, y)
    return np.where((rest != 0) & ((rest < 0) != (y < 0)), rest + y, rest)


@FloorMod.gradient
def floor_mod_gradient(dy: Tensor, x: Tensor, y: Tensor, *, needed: Needed) -> Pair:
    return (
        unbroadcast(dy, x, y) if needed[0] else None,
        unbroadcast(-dy * FloorDiv(x, y), y, x) if needed[1] else None,
    )


def _is_safe_divisor(size: Size) -> bool:
    return size != 0 if isinstance(size, int) else proofs.at_most(0, size) is True


FloorDiv.values(each_size(lambda x, y: x // y if _is_safe_divisor(y) else None))
FloorMod.values(each_size(lambda x, y: x % y if _is_safe_divisor(y) else None))


@binary(T=REALS)
def Maximum(x: T, y: T) -> T:
    """The greater of x and y, or NaN if either is."""
    return np.maximum(x, y)


@binary(T=REALS)
def Minimum(x: T, y: T) -> T:
    """The lesser of x and y, or NaN if either is."""
    return np.minimum(x, y)


Maximum.values(each_size(sizes.maximum))
Minimum.values(each_size(sizes.minimum))


def _route(dy: Tensor, x: Tensor, y: Tensor, x_wins: Tensor, needed: Needed) -> Pair:
    return (
        unbroadcast(SelectV2(x_wins, dy, 0), x, y) if needed[0] else None,
        unbroadcast(SelectV2(x_wins, 0, dy), y, x) if needed[1] else None,
    )


@Maximum.gradient
def maximum_gradient(dy: Tensor, x: Tensor, y: Tensor, *, needed: Needed) -> Pair:
    return _route(dy, x, y, GreaterEqual(x, y), needed)


@Minimum.gradient
def minimum_gradient(dy: Tensor, x: Tensor, y: Tensor, *, needed: Needed) -> Pair:
    return _route(dy, x, y, LessEqual(x, y), needed)


def clip_shape(t: Fact, clip_value_min: Fact, clip_value_max: Fact) -> Shape:
    for limit in (clip_value_min, clip_value_max):
        if limit.shape != ():
            require_pattern(limit.shape, t.shape, "a limit that is not a scalar")
    return t.shape


@op(T=NUMBERS, shape=clip_shape)
def ClipByValue(t: T, clip_value_min: T, clip_value_max: T) -> T:
    """`t`, held between two limits. If they cross, the lower one wins."""
    if t.dtype.kind == "c":
        held, operands = np.empty_like(t), (t, clip_value_min, clip_value_max)
        held.real = ClipByValue.kernel(*(x.real for x in operands))
        held.imag = ClipByValue.kernel(*(x.imag for x in operands))
        return held
    return np.maximum(np.minimum(t, clip_value_max), clip_value_min)


@ClipByValue.gradient
def clip_by_value_gradient(
    dy: Tensor, t: Tensor, low: Tensor, high: Tensor, *, needed: Needed
) -> tuple[Tensor | None, ...]:
    if t.dtype.is_complex:
        whole = t.dtype.base_dtype
        real, imaginary = (
            clip_by_value_gradient(
                *(OPS[part](x, Tout=whole.real_dtype) for x in (dy, t, low, high)), needed=needed
            )
            for part in ("Real", "Imag")
        )
        pairs = zip(real, imaginary, strict=True)
        return tuple(None if a is None else OPS["Complex"](a, b, Tout=whole) for a, b in pairs)
    below, above = Less(t, low), Greater(t, high)
    return (
        SelectV2(LogicalOr(below, above), 0, dy) if needed[0] else None,
        unbroadcast(SelectV2(below, dy, 0), low) if needed[1] else None,
        unbroadcast(SelectV2(above, dy, 0), high) if needed[2] else None,
    )


@ClipByValue.expansion
def expand_clip_by_value(t: Tensor, low: Tensor, high: Tensor) -> Any:
    return NotImplemented if t.dtype.is_complex else Maximum(Minimum(t, high), low)


@unary(T=FLOATS | SIGNED_INTEGERS)
def Abs(x: T) -> T:
    """|x|."""
    return np.absolute(x)


@Abs.gradient
def abs_gradient(dy: Tensor, x: Tensor) -> Tensor:
    return dy * Sign(x)


@Abs.values
@each_size
def abs_values(x: Size) -> Size | None:
    # The most negative integer is its own magnitude, and data may hold it.
    return None if depends_on_data(x) and not proofs.at_most(0, x) else sizes.maximum(x, -x)


@unary(T=COMPLEX, dtype="Tout")
def ComplexAbs(x: T, *, Tout: DType = dtypes.float32) -> Array:
    """|x|, as a real number."""
    return np.absolute(x).astype(dtypes.numpy_dtype(Tout))


@ComplexAbs.gradient
def complex_abs_gradient(dy: Tensor, x: Tensor, *, result: Tensor) -> Tensor:
    return x * cast_to(dy / SelectV2(Equal(result, 0), 1, result), x.dtype)


def absolute(x: Any, name: str | None = None) -> Tensor:
    """The operator `abs`."""
    x = convert_to_tensor(x)
    if x.dtype.is_complex:
        return ComplexAbs(x, Tout=x.dtype.real_dtype, name=name)
    return Abs(x, name=name)


@unary(T=SIGNED)
def Sign(x: T) -> T:
    """-1, 0 or 1; NaN for NaN. A complex number is divided by its magnitude."""
    if x.dtype.kind == "c":
        return np.where(x == 0, x, x / np.absolute(x))
    return np.sign(x)


@Sign.gradient
def sign_gradient(dy: Tensor, x: Tensor) -> Tensor:
    # Zeros and not `None`, as in TensorFlow, so that the second derivative of |x| is a tensor.
    return SelectV2(False, dy, 0)


@Sign.expansion
def expand_sign(x: Tensor) -> Any:
    if x.dtype.is_complex:
        return NotImplemented
    return SelectV2(Greater(x, 0), 1, SelectV2(Less(x, 0), -1, Abs(x)))


seams.true_divide = true_divide
seams.absolute = absolute
