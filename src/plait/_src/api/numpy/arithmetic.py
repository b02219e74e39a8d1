"""Arithmetic and rounding, element by element."""

from __future__ import annotations

import numbers
from typing import Any

from plait._src.api import arrays, complex_parts, creation, indexing, math, special, transcendental
from plait._src.api.nn import relu
from plait._src.api.numpy.axes import refuse_out, size_along
from plait._src.api.numpy.promotion import (
    asarray,
    inexact,
    inexact_pair,
    is_inexact,
    paired,
    promoted,
)
from plait._src.api.numpy.shaping import broadcast_arrays
from plait._src.api.reductions import reduce_any
from plait._src.core import dtypes
from plait._src.core.tensor import Tensor
from plait._src.frontend.control_flow import while_loop


def add(x1: Any, x2: Any) -> Tensor:
    """x1 + x2. For booleans, whether either is true."""
    x1, x2 = promoted(x1, x2)
    return math.logical_or(x1, x2) if x1.dtype.is_bool else math.add(x1, x2)


def subtract(x1: Any, x2: Any) -> Tensor:
    """x1 - x2."""
    return math.subtract(*paired(x1, x2))


def multiply(x1: Any, x2: Any) -> Tensor:
    """x1 * x2. For booleans, whether both are true."""
    x1, x2 = promoted(x1, x2)
    return math.logical_and(x1, x2) if x1.dtype.is_bool else math.multiply(x1, x2)


def _numbers(x1: Any, x2: Any, for_booleans: dtypes.DType) -> tuple[Tensor, Tensor]:
    x, y = paired(x1, x2)
    return (math.cast(x, for_booleans), math.cast(y, for_booleans)) if x.dtype.is_bool else (x, y)


def true_divide(x1: Any, x2: Any) -> Tensor:
    """x1 / x2, which is a float for integers too."""
    return math.truediv(*_numbers(x1, x2, dtypes.float64))


def floor_divide(x1: Any, x2: Any) -> Tensor:
    """x1 // x2."""
    return math.floordiv(*_numbers(x1, x2, dtypes.int8))


def mod(x1: Any, x2: Any) -> Tensor:
    """x1 % x2, which has the sign of x2."""
    return math.floormod(*_numbers(x1, x2, dtypes.int8))


def divmod(x1: Any, x2: Any) -> tuple[Tensor, Tensor]:
    """x1 // x2 and x1 % x2."""
    return floor_divide(x1, x2), mod(x1, x2)


def power(x1: Any, x2: Any) -> Tensor:
    """x1 to the power of x2."""
    return transcendental.pow(*paired(x1, x2))


def maximum(x1: Any, x2: Any) -> Tensor:
    """The greater of the two."""
    is_zero = isinstance(x2, numbers.Real) and not isinstance(x2, bool) and x2 == 0
    if is_zero and isinstance(x1, Tensor) and not x1.dtype.is_bool:
        # TensorFlow takes this for a ReLU, which keeps the dtype and has no gradient at zero.
        return relu(x1)
    x1, x2 = promoted(x1, x2)
    return math.logical_or(x1, x2) if x1.dtype.is_bool else math.maximum(x1, x2)


def minimum(x1: Any, x2: Any) -> Tensor:
    """The lesser of the two."""
    x1, x2 = promoted(x1, x2)
    return math.logical_and(x1, x2) if x1.dtype.is_bool else math.minimum(x1, x2)


def clip(a: Any, a_min: Any, a_max: Any) -> Tensor:
    """`a`, held between two limits, of which one may be `None`."""
    if a_min is None and a_max is None:
        raise ValueError("At least one of `a_min` and `a_max` must be given.")
    if a_min is None or a_max is None:
        return minimum(a, a_max) if a_min is None else maximum(a, a_min)
    a, low, high = promoted(a, a_min, a_max)
    return maximum(minimum(a, high), low)


def positive(x: Any) -> Tensor:
    """+x."""
    return asarray(x)


def negative(x: Any) -> Tensor:
    """-x."""
    return math.negative(asarray(x))


def absolute(x: Any) -> Tensor:
    """The magnitude."""
    x = asarray(x)
    return x if x.dtype.is_unsigned or x.dtype.is_bool else math.abs(x)


def fabs(x: Any) -> Tensor:
    """The magnitude, as a float."""
    return math.abs(inexact(x))


def square(x: Any) -> Tensor:
    """x * x."""
    return math.square(asarray(x))


def reciprocal(x: Any) -> Tensor:
    """1 / x."""
    return math.reciprocal(asarray(x))


def sign(x: Any, out: None = None, where: None = None, **kwargs: Any) -> Tensor:
    """-1, 0 or 1. For a complex number, x / |x|."""
    refuse_out(out)
    if where is not None or kwargs:
        raise ValueError(f"`{next(iter(kwargs), 'where')}` is not supported.")
    return math.sign(asarray(x))


def heaviside(x1: Any, x2: Any) -> Tensor:
    """0 where x1 is negative, 1 where it is positive, and x2 elsewhere."""
    x1, x2 = inexact_pair(x1, x2)
    return indexing.where(x1 < 0, 0, indexing.where(x1 > 0, 1, x2))


def nextafter(x1: Any, x2: Any) -> Tensor:
    """The float next to x1, on the side of x2."""
    return special.nextafter(*inexact_pair(x1, x2))


def real(val: Any) -> Tensor:
    """The real part."""
    return complex_parts.real(asarray(val))


def imag(val: Any) -> Tensor:
    """The imaginary part."""
    return complex_parts.imag(asarray(val))


def conjugate(x: Any) -> Tensor:
    """The complex conjugate."""
    return math.conj(asarray(x))


def floor(x: Any) -> Tensor:
    """x, rounded down."""
    return math.floor(inexact(x))


def ceil(x: Any) -> Tensor:
    """x, rounded up."""
    return math.ceil(inexact(x))


def fix(x: Any) -> Tensor:
    """x, rounded toward zero."""
    x = inexact(x)
    return indexing.where(x < 0, math.ceil(x), math.floor(x))


def around(a: Any, decimals: int = 0) -> Tensor:
    """`a`, rounded to so many decimal places. Halves go to even."""
    a = asarray(a)
    if a.dtype.is_complex:
        return complex_parts.complex(around(real(a), decimals), around(imag(a), decimals))
    if decimals >= 0 and not is_inexact(a):
        return a
    factor = 10.0**decimals
    return math.cast(math.round(inexact(a) * factor) / factor, a.dtype)


def gcd(x1: Any, x2: Any) -> Tensor:
    """The greatest common divisor."""
    x1, x2 = promoted(x1, x2)
    if not x1.dtype.is_integer:
        raise ValueError(f"Only integers have common divisors, and these are {x1.dtype.name}.")

    def euclid(a: Tensor, b: Tensor) -> list[Tensor]:
        is_done = math.equal(b, 0)
        rest = math.floormod(a, indexing.where(is_done, creation.ones_like(b), b))
        return [indexing.where(is_done, a, b), rest]

    start = broadcast_arrays(absolute(x1), absolute(x2))
    return while_loop(lambda _, b: reduce_any(math.not_equal(b, 0)), euclid, start)[0]


def lcm(x1: Any, x2: Any) -> Tensor:
    """The least common multiple."""
    x1, x2 = map(absolute, promoted(x1, x2))
    return x1 * (x2 // math.maximum(gcd(x1, x2), 1))


def polyval(p: Any, x: Any) -> Tensor:
    """A polynomial at x. Its coefficients start with that of the highest power."""
    p, x = promoted(p, x)
    p = p[None] if p.ndim == 0 else p
    count = size_along(p, 0)
    if isinstance(count, int):
        total = math.polyval(list(p), x)
        return broadcast_arrays(total, x)[0] if count == 1 else total
    first_shape = arrays.shape(p)[1:]
    start = broadcast_arrays(creation.zeros(first_shape, x.dtype), x)[0]
    return while_loop(lambda i, _: i < count, lambda i, y: (i + 1, y * x + p[i]), (0, start))[1]
