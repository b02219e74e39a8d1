"""Arithmetic, comparisons, logic and casts, element by element."""

from __future__ import annotations

import functools
from typing import Any

import numpy as np

from plait._src.api import version
from plait._src.core import dtypes, shortcuts
from plait._src.core.conversion import convert_to_tensor
from plait._src.core.indexed_slices import IndexedSlices
from plait._src.core.locations import located, user_location
from plait._src.core.tensor import Tensor
from plait._src.core.tensor_shape import TensorShape
from plait._src.frontend.ragged_tensor import RaggedTensor
from plait._src.frontend.sparse_tensor import SparseTensor
from plait._src.ops import arithmetic, comparison, division, logic, rounding
from plait._src.ops.casting import Cast, Conj, cast_to
from plait._src.ops.complex_parts import from_parts, imaginary_part, real_part
from plait._src.ops.plumbing import Identity
from plait._src.ops.readings import tighten_cast

__all__ = [
    "abs",
    "accumulate_n",
    "add",
    "add_n",
    "cast",
    "ceil",
    "conj",
    "divide",
    "divide_no_nan",
    "equal",
    "floor",
    "floordiv",
    "floormod",
    "greater",
    "greater_equal",
    "is_finite",
    "is_inf",
    "is_nan",
    "less",
    "less_equal",
    "logical_and",
    "logical_not",
    "logical_or",
    "logical_xor",
    "maximum",
    "minimum",
    "mod",
    "multiply",
    "multiply_no_nan",
    "negative",
    "not_equal",
    "polyval",
    "realdiv",
    "reciprocal",
    "reciprocal_no_nan",
    "rint",
    "round",
    "saturate_cast",
    "scalar_mul",
    "sign",
    "square",
    "squared_difference",
    "subtract",
    "truediv",
    "truncatediv",
    "truncatemod",
]


@shortcuts.binary(np.add)
def add(x: Any, y: Any, name: str | None = None) -> Tensor:
    """x + y. Strings are joined."""
    return arithmetic.AddV2.call(x, y, name=name or "Add")


@shortcuts.binary(np.subtract)
def subtract(x: Any, y: Any, name: str | None = None) -> Tensor:
    """x - y."""
    return arithmetic.Sub.call(x, y, name=name)


@shortcuts.binary(np.multiply)
def multiply(x: Any, y: Any, name: str | None = None) -> Tensor:
    """x * y."""
    return arithmetic.Mul.call(x, y, name=name)


def negative(x: Any, name: str | None = None) -> Tensor:
    """-x."""
    return arithmetic.Neg.call(x, name=name)


def realdiv(x: Any, y: Any, name: str | None = None) -> Tensor:
    """x / y, for floats."""
    return arithmetic.RealDiv.call(x, y, name=name)


def floordiv(x: Any, y: Any, name: str | None = None) -> Tensor:
    """x / y, rounded down."""
    return arithmetic.FloorDiv.call(x, y, name=name)


def floormod(x: Any, y: Any, name: str | None = None) -> Tensor:
    """The remainder of x / y, with the sign of y."""
    return arithmetic.FloorMod.call(x, y, name=name)


def truncatediv(x: Any, y: Any, name: str | None = None) -> Tensor:
    """x / y, rounded toward zero."""
    return division.TruncateDiv(x, y, name=name)


def truncatemod(x: Any, y: Any, name: str | None = None) -> Tensor:
    """The remainder of x / y, with the sign of x."""
    return division.TruncateMod(x, y, name=name)


def multiply_no_nan(x: Any, y: Any, name: str | None = None) -> Tensor:
    """x * y, but 0 where y is 0, whatever x is."""
    return division.MulNoNan(x, y, name=name)


def reciprocal(x: Any, name: str | None = None) -> Tensor:
    """1 / x."""
    return division.Reciprocal(x, name=name)


@shortcuts.unary(np.square, shortcuts.NUMBERS)
def square(x: Any, name: str | None = None) -> Tensor:
    """x * x."""
    return arithmetic.Square.call(x, name=name)


def squared_difference(x: Any, y: Any, name: str | None = None) -> Tensor:
    """The square of x - y."""
    return arithmetic.SquaredDifference.call(x, y, name=name)


@shortcuts.binary(np.maximum)
def maximum(x: Any, y: Any, name: str | None = None) -> Tensor:
    """The greater of x and y, or NaN if either is."""
    return arithmetic.Maximum.call(x, y, name=name)


@shortcuts.binary(np.minimum)
def minimum(x: Any, y: Any, name: str | None = None) -> Tensor:
    """The lesser of x and y, or NaN if either is."""
    return arithmetic.Minimum.call(x, y, name=name)


@shortcuts.unary(np.absolute, shortcuts.NUMBERS)
def abs(x: Any, name: str | None = None) -> Tensor:
    """The absolute value, which is real for a complex number."""
    return arithmetic.absolute(x, name=name)


def sign(x: Any, name: str | None = None) -> Tensor:
    """-1, 0 or 1; NaN for NaN."""
    return arithmetic.Sign.call(x, name=name)


def floor(x: Any, name: str | None = None) -> Tensor:
    """The nearest whole number that is not greater."""
    return rounding.Floor.call(x, name=name)


def ceil(x: Any, name: str | None = None) -> Tensor:
    """The nearest whole number that is not less."""
    return rounding.Ceil.call(x, name=name)


def rint(x: Any, name: str | None = None) -> Tensor:
    """The whole number nearest to a float. Halves go to the even one."""
    return rounding.Rint.call(x, name=name)


def less(x: Any, y: Any, name: str | None = None) -> Tensor:
    """x < y."""
    return comparison.Less.call(x, y, name=name)


def less_equal(x: Any, y: Any, name: str | None = None) -> Tensor:
    """x <= y."""
    return comparison.LessEqual.call(x, y, name=name)


def greater(x: Any, y: Any, name: str | None = None) -> Tensor:
    """x > y."""
    return comparison.Greater.call(x, y, name=name)


def greater_equal(x: Any, y: Any, name: str | None = None) -> Tensor:
    """x >= y."""
    return comparison.GreaterEqual.call(x, y, name=name)


def equal(x: Any, y: Any, name: str | None = None) -> Tensor:
    """x == y."""
    return comparison.Equal.call(x, y, name=name)


def not_equal(x: Any, y: Any, name: str | None = None) -> Tensor:
    """x != y."""
    return comparison.NotEqual.call(x, y, name=name)


def is_nan(x: Any, name: str | None = None) -> Tensor:
    """Whether each element is NaN."""
    return comparison.IsNan.call(x, name=name)


def is_inf(x: Any, name: str | None = None) -> Tensor:
    """Whether each element is an infinity."""
    return comparison.IsInf.call(x, name=name)


def is_finite(x: Any, name: str | None = None) -> Tensor:
    """Whether each element is neither NaN nor an infinity."""
    return comparison.IsFinite.call(x, name=name)


def logical_and(x: Any, y: Any, name: str | None = None) -> Tensor:
    """x and y."""
    return logic.LogicalAnd.call(x, y, name=name)


def logical_or(x: Any, y: Any, name: str | None = None) -> Tensor:
    """x or y."""
    return logic.LogicalOr.call(x, y, name=name)


def logical_not(x: Any, name: str | None = None) -> Tensor:
    """not x."""
    return logic.LogicalNot.call(x, name=name)


def mod(x: Any, y: Any, name: str | None = None) -> Tensor:
    """`floormod`."""
    return floormod(x, y, name)


def logical_xor(x: Any, y: Any, name: str | None = "LogicalXor") -> Tensor:
    """x or y, but not both."""
    return logic.LogicalAnd.call(logic.LogicalOr(x, y), ~logic.LogicalAnd(x, y), name=name)


def round(x: Any, name: str | None = None) -> Tensor:
    """The nearest whole number. Halves go to the even one."""
    x = convert_to_tensor(x)
    return x if x.dtype.is_integer else rounding.Round(x, name=name)


def truediv(x: Any, y: Any, name: str | None = None) -> Tensor:
    """x / y. Integers of up to 16 bits give float32, and wider ones float64."""
    return arithmetic.true_divide(x, y, name or "truediv")


@shortcuts.binary(np.divide, shortcuts.FLOATS)
def divide(x: Any, y: Any, name: str | None = None) -> Tensor:
    """`truediv`."""
    return truediv(x, y, name)


def divide_no_nan(x: Any, y: Any, name: str | None = None) -> Tensor:
    """x / y, but 0 where y is 0."""
    return division.DivNoNan(*arithmetic.inexact_operands(x, y), name=name or "div_no_nan")


def reciprocal_no_nan(x: Any, name: str | None = None) -> Tensor:
    """1 / x, but 0 where x is 0."""
    return division.DivNoNan(1, convert_to_tensor(x), name=name)


def add_n(inputs: Any, name: str | None = None) -> Tensor:
    """The sum of tensors of one shape and type."""
    terms = list(inputs) if np.iterable(inputs) else []
    if not terms:
        raise ValueError(located("add_n needs at least one tensor.", user_location()))
    return arithmetic.AddN.call(terms, name=name)


def accumulate_n(
    inputs: Any, shape: Any = None, tensor_dtype: Any = None, name: str | None = None
) -> Tensor:
    """`add_n`, with a shape and a type that the inputs must have."""
    terms = [convert_to_tensor(term) for term in inputs]
    functools.reduce(TensorShape.merge_with, [term.shape for term in terms], TensorShape(shape))
    total = add_n(terms, name)
    if tensor_dtype is not None and total.dtype != tensor_dtype:
        wanted = dtypes.as_dtype(tensor_dtype).name
        raise TypeError(f"`tensor_dtype` is {wanted}, but the inputs are {total.dtype.name}.")
    return total


def scalar_mul(scalar: Any, x: Any, name: str | None = None) -> Any:
    """scalar * x. `IndexedSlices` stay sparse."""
    scalar = convert_to_tensor(scalar, getattr(x, "dtype", None))
    if scalar.ndim != 0:
        message = f"scalar_mul needs a scalar, but its shape is {scalar.shape}."
        raise ValueError(located(message, user_location()))
    if isinstance(x, IndexedSlices):
        return IndexedSlices(multiply(scalar, x.values, name), x.indices, x.dense_shape)
    return multiply(scalar, x, name)


def polyval(coeffs: Any, x: Any, name: str | None = None) -> Tensor:
    """A polynomial at x. Its coefficients start with that of the highest power."""
    if not isinstance(coeffs, list):
        raise ValueError(f"`coeffs` must be a list, not a {type(coeffs).__name__}.")
    x = convert_to_tensor(x)
    if not coeffs:
        return logic.SelectV2.call(False, x, 0, name=name)
    total = convert_to_tensor(coeffs[0], dtype_hint=x.dtype)
    if len(coeffs) == 1 and version.RELEASES[2] == version.VERSION:
        # A constant takes the shape of x too, though not in version 1.
        total = logic.SelectV2(True, total, x)
    for coefficient in coeffs[1:]:
        total = total * x + coefficient
    return Identity(total, name=name or "polyval")


def conj(x: Any, name: str | None = None) -> Tensor:
    """The complex conjugate. A real number is its own."""
    x = convert_to_tensor(x)
    return x if x.dtype in dtypes.REALS else Conj(x, name=name)


@shortcuts.shortcut(
    "_run(_x.astype, dtype._numpy)",
    shortcuts.EVERYDAY,
    when="type(dtype) is _DType and dtype in _types and dtype is not _dtype",
    result="dtype",
)
def cast(x: Any, dtype: Any, name: str | None = None) -> Any:
    """x as another type. Floats round toward zero to become integers, and integers wrap."""
    if type(x) is not Tensor:
        if isinstance(x, IndexedSlices):
            return IndexedSlices(cast(x.values, dtype, name), x.indices, x.dense_shape)
        if isinstance(x, (SparseTensor, RaggedTensor)):
            return x.with_values(cast(x.values, dtype, name))
    x, dtype = convert_to_tensor(x), dtypes.as_dtype(dtype)._base
    if x.dtype._base is dtype:
        return x
    result = Cast.call(x, DstT=dtype, name=name)
    return tighten_cast(result, x) if result._value is None else result


def saturate_cast(value: Any, dtype: Any, name: str | None = None) -> Tensor:
    """`cast`, but what does not fit becomes the nearest value that does."""
    value, dtype = convert_to_tensor(value), dtypes.as_dtype(dtype).base_dtype
    if dtype.is_complex:
        real = saturate_cast(real_part(value), dtype.real_dtype)
        imaginary = saturate_cast(imaginary_part(value), dtype.real_dtype)
        return from_parts(real, imaginary, name=name or "saturate_cast")
    value, source = real_part(value), value.dtype.base_dtype.real_dtype
    low, high = (_nearest_inside(limit, source) for limit in (dtype.min, dtype.max))
    held = arithmetic.Maximum(arithmetic.Minimum(value, high), low)
    return Identity(cast_to(held, dtype), name=name or "saturate_cast")


def _nearest_inside(limit: Any, dtype: dtypes.DType) -> Any:
    """The value of this type that is nearest to `limit` and no farther from zero."""
    # Python compares its own integers and floats exactly; NumPy would round one of them first.
    exact = min(max(int(limit), int(dtype.min)), int(dtype.max))
    nearest = np.array(float(exact) if dtype.is_floating else exact, dtypes.numpy_dtype(dtype))
    rounded_outward = (int(nearest) - exact) * exact > 0
    return np.nextafter(nearest, np.zeros_like(nearest)) if rounded_outward else nearest
