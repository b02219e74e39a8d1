"""Comparisons, tests of values, and logical and bitwise functions."""

from __future__ import annotations

import functools
from typing import Any

import numpy as np

from plait._src.api import arrays, bitwise, complex_parts, creation, math, reductions
from plait._src.api.layouts import bitcast
from plait._src.api.numpy.promotion import (
    asarray,
    inexact,
    is_inexact,
    paired,
    promoted,
)
from plait._src.core import dtypes
from plait._src.core.tensor import Tensor
from plait._src.frontend.control_flow import cond


def _ordered(x1: Any, x2: Any) -> tuple[Tensor, Tensor]:
    x, y = paired(x1, x2)
    return (math.cast(x, dtypes.int32), math.cast(y, dtypes.int32)) if x.dtype.is_bool else (x, y)


def equal(x1: Any, x2: Any) -> Tensor:
    """x1 == x2."""
    return math.equal(*paired(x1, x2))


def not_equal(x1: Any, x2: Any) -> Tensor:
    """x1 != x2."""
    return math.not_equal(*paired(x1, x2))


def less(x1: Any, x2: Any) -> Tensor:
    """x1 < x2."""
    return math.less(*_ordered(x1, x2))


def less_equal(x1: Any, x2: Any) -> Tensor:
    """x1 <= x2."""
    return math.less_equal(*_ordered(x1, x2))


def greater(x1: Any, x2: Any) -> Tensor:
    """x1 > x2."""
    return math.greater(*_ordered(x1, x2))


def greater_equal(x1: Any, x2: Any) -> Tensor:
    """x1 >= x2."""
    return math.greater_equal(*_ordered(x1, x2))


def logical_and(x1: Any, x2: Any) -> Tensor:
    """Whether both are true."""
    return math.logical_and(asarray(x1, bool), asarray(x2, bool))


def logical_or(x1: Any, x2: Any) -> Tensor:
    """Whether either is true."""
    return math.logical_or(asarray(x1, bool), asarray(x2, bool))


def logical_xor(x1: Any, x2: Any) -> Tensor:
    """Whether just one is true."""
    return math.logical_xor(asarray(x1, bool), asarray(x2, bool))


def logical_not(x: Any) -> Tensor:
    """Whether x is false."""
    return math.logical_not(asarray(x, bool))


def bitwise_and(x1: Any, x2: Any) -> Tensor:
    """The bits that are set in both."""
    x1, x2 = promoted(x1, x2)
    return (math.logical_and if x1.dtype.is_bool else bitwise.bitwise_and)(x1, x2)


def bitwise_or(x1: Any, x2: Any) -> Tensor:
    """The bits that are set in either."""
    x1, x2 = promoted(x1, x2)
    return (math.logical_or if x1.dtype.is_bool else bitwise.bitwise_or)(x1, x2)


def bitwise_xor(x1: Any, x2: Any) -> Tensor:
    """The bits that are set in just one."""
    x1, x2 = promoted(x1, x2)
    return (math.logical_xor if x1.dtype.is_bool else bitwise.bitwise_xor)(x1, x2)


def bitwise_not(x: Any) -> Tensor:
    """x, with each bit flipped."""
    x = asarray(x)
    return math.logical_not(x) if x.dtype.is_bool else bitwise.invert(x)


def _parts(x: Any) -> list[Tensor]:
    x = inexact(x)
    return [complex_parts.real(x), complex_parts.imag(x)] if x.dtype.is_complex else [x]


def isnan(x: Any) -> Tensor:
    """Whether x is not a number."""
    return functools.reduce(math.logical_or, map(math.is_nan, _parts(x)))


def isinf(x: Any) -> Tensor:
    """Whether x is infinite."""
    return functools.reduce(math.logical_or, map(math.is_inf, _parts(x)))


def isfinite(x: Any) -> Tensor:
    """Whether x is a number, and not infinite."""
    return functools.reduce(math.logical_and, map(math.is_finite, _parts(x)))


def isposinf(x: Any) -> Tensor:
    """Whether x is positive infinity."""
    return math.equal(inexact(x), np.inf)


def isneginf(x: Any) -> Tensor:
    """Whether x is negative infinity."""
    return math.equal(inexact(x), -np.inf)


def signbit(x: Any) -> Tensor:
    """Whether the sign bit is set, as it is for -0.0."""
    x = asarray(x)
    return less(bitcast(x, f"int{8 * x.dtype.size}") if x.dtype.is_floating else x, 0)


def iscomplex(x: Any) -> Tensor:
    """Whether x has an imaginary part other than zero."""
    return math.not_equal(complex_parts.imag(inexact(x)), 0)


def isreal(x: Any) -> Tensor:
    """Whether the imaginary part of x is zero."""
    return math.logical_not(iscomplex(x))


def iscomplexobj(x: Any) -> bool:
    """Whether the dtype of x is complex."""
    return asarray(x).dtype.is_complex


def isrealobj(x: Any) -> bool:
    """Whether the dtype of x is not complex."""
    return not iscomplexobj(x)


def isclose(
    a: Any, b: Any, rtol: Any = 1e-05, atol: Any = 1e-08, equal_nan: bool = False
) -> Tensor:
    """Whether |a - b| <= atol + rtol * |b|. As in TensorFlow, integers must be equal."""
    a, b = promoted(a, b)
    if not is_inexact(a):
        return math.equal(a, b)
    real = a.dtype.real_dtype
    is_near = abs(a - b) <= asarray(atol, real) + asarray(rtol, real) * abs(b)
    return is_near | (isnan(a) & isnan(b)) if equal_nan else is_near


def allclose(
    a: Any, b: Any, rtol: Any = 1e-05, atol: Any = 1e-08, equal_nan: bool = False
) -> Tensor:
    """Whether `isclose` holds everywhere."""
    return reductions.reduce_all(isclose(a, b, rtol, atol, equal_nan))


def array_equal(a1: Any, a2: Any) -> Tensor:
    """Whether two arrays have the same shape and the same elements."""
    first, second = promoted(a1, a2)
    if not first.shape.is_compatible_with(second.shape):
        return creation.constant(False)

    def same_elements() -> Tensor:
        flat = arrays.reshape(first, [-1])
        return reductions.reduce_all(math.equal(flat, arrays.reshape(second, [-1])))

    if first.shape.is_fully_defined() and second.shape.is_fully_defined():
        return same_elements()
    # Each shape is padded by the other's rank, so that the two can be compared.
    one, another = (
        arrays.pad(arrays.shape(x), [[0, arrays.rank(other)]], constant_values=-1)
        for x, other in ((first, second), (second, first))
    )
    is_alike = reductions.reduce_all(math.equal(one, another))
    return cond(is_alike, same_elements, lambda: creation.constant(False))
