"""Sums, means, extremes and running totals. With no axis, they take in every element."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from plait._src.api import arrays, creation, indexing, math, reductions, transcendental
from plait._src.api.numpy.axes import (
    flattened_unless,
    known_rank,
    positive_axis,
    refuse_out,
    size_along,
)
from plait._src.api.numpy.logic import array_equal, isnan
from plait._src.api.numpy.promotion import asarray, common_dtype, is_inexact, promoted
from plait._src.api.numpy.shaping import diagonal
from plait._src.control.bodies import after
from plait._src.control.checks import checked
from plait._src.core import dtypes
from plait._src.core.tensor import Tensor


def _widened(a: Any, dtype: Any) -> Tensor:
    """Integers and booleans add up in 64 bits, unless a dtype is asked for."""
    x = asarray(a, dtype)
    if dtype is not None or is_inexact(x):
        return x
    return math.cast(x, dtypes.uint64 if x.dtype.is_unsigned else dtypes.int64)


def _fractional(a: Any) -> Tensor:
    x = asarray(a)
    return x if is_inexact(x) else math.cast(x, dtypes.float64)


def sum(a: Any, axis: Any = None, dtype: Any = None, keepdims: Any = None) -> Tensor:
    """The sum."""
    x = _widened(a, dtype)
    return (reductions.reduce_any if x.dtype.is_bool else reductions.reduce_sum)(x, axis, keepdims)


def prod(a: Any, axis: Any = None, dtype: Any = None, keepdims: Any = None) -> Tensor:
    """The product."""
    x = _widened(a, dtype)
    return (reductions.reduce_all if x.dtype.is_bool else reductions.reduce_prod)(x, axis, keepdims)


def mean(
    a: Any, axis: Any = None, dtype: Any = None, out: None = None, keepdims: Any = None
) -> Tensor:
    """The mean, which for integers is a float64."""
    refuse_out(out)
    return reductions.reduce_mean(
        _fractional(a) if dtype is None else asarray(a, dtype), axis, keepdims
    )


def var(
    a: Any,
    axis: Any = None,
    dtype: Any = None,
    out: None = None,
    ddof: int = 0,
    keepdims: Any = None,
) -> Tensor:
    """The squared distances from the mean, added up and divided by their count less `ddof`."""
    refuse_out(out)
    x = _fractional(a)
    variance = reductions.reduce_variance(x, axis, keepdims)
    if ddof:
        count = math.cast(arrays.size(x) // math.maximum(arrays.size(variance), 1), variance.dtype)
        variance *= count / (count - ddof)
    return asarray(variance, dtype)


def std(a: Any, axis: Any = None, keepdims: Any = None) -> Tensor:
    """The square root of the variance."""
    return transcendental.sqrt(reductions.reduce_variance(_fractional(a), axis, keepdims))


def max(a: Any, axis: Any = None, keepdims: Any = None) -> Tensor:
    """The greatest element."""
    x = asarray(a)
    return (reductions.reduce_any if x.dtype.is_bool else reductions.reduce_max)(x, axis, keepdims)


def min(a: Any, axis: Any = None, keepdims: Any = None) -> Tensor:
    """The least element."""
    x = asarray(a)
    return (reductions.reduce_all if x.dtype.is_bool else reductions.reduce_min)(x, axis, keepdims)


def amax(a: Any, axis: Any = None, out: None = None, keepdims: Any = None) -> Tensor:
    """The greatest element."""
    refuse_out(out)
    return max(a, axis, keepdims)


def amin(a: Any, axis: Any = None, out: None = None, keepdims: Any = None) -> Tensor:
    """The least element."""
    refuse_out(out)
    return min(a, axis, keepdims)


def ptp(a: Any, axis: Any = None, keepdims: Any = None) -> Tensor:
    """The greatest element less the least."""
    return max(a, axis, keepdims) - min(a, axis, keepdims)


def all(a: Any, axis: Any = None, keepdims: Any = None) -> Tensor:
    """Whether every element is true."""
    return reductions.reduce_all(asarray(a, bool), axis, keepdims)


def any(a: Any, axis: Any = None, keepdims: Any = None) -> Tensor:
    """Whether some element is true."""
    return reductions.reduce_any(asarray(a, bool), axis, keepdims)


def count_nonzero(a: Any, axis: Any = None) -> Tensor:
    """How many elements are not zero."""
    return reductions.count_nonzero(asarray(a), axis)


def _without_nans(a: Any, instead: int) -> Tensor:
    x = asarray(a)
    return indexing.where(isnan(x), instead, x) if is_inexact(x) else x


def nansum(a: Any, axis: Any = None, dtype: Any = None, keepdims: Any = False) -> Tensor:
    """The sum of the elements that are numbers."""
    return sum(_without_nans(a, 0), axis, dtype, keepdims)


def nanprod(a: Any, axis: Any = None, dtype: Any = None, keepdims: Any = False) -> Tensor:
    """The product of the elements that are numbers."""
    return prod(_without_nans(a, 1), axis, dtype, keepdims)


def nanmean(a: Any, axis: Any = None, dtype: Any = None, keepdims: Any = None) -> Tensor:
    """The mean of the elements that are numbers."""
    x = asarray(a)
    if not is_inexact(x):
        return mean(x, axis, dtype, keepdims=keepdims)
    total = nansum(x, axis, dtype, keepdims)
    return total / sum(~isnan(x), axis, total.dtype, keepdims)


def average(a: Any, axis: Any = None, weights: Any = None, returned: bool = False) -> Any:
    """The weighted mean, and with `returned` the sum of the weights too."""
    if axis is not None and not isinstance(axis, (int, np.integer)):
        raise ValueError(f"`axis` must be an integer or None, not {axis!r}.")
    if weights is None:
        x = _fractional(a)
        result = mean(x, axis)
        total = asarray(arrays.size(x) if axis is None else size_along(x, axis), x.dtype)
    else:
        x, weights = asarray(a), asarray(weights)
        x, weights = promoted(_fractional(x), weights)
        if axis is not None and weights.ndim == 1:
            weights = creation.along_axis(weights, known_rank(x) - 1 - positive_axis(axis, x))
            fits = math.equal(size_along(x, axis), arrays.size(weights))
        else:
            fits = array_equal(arrays.shape(x), arrays.shape(weights))
        with after(checked(fits, "`weights` must have the shape of `a`, or lie along `axis`.")):
            total = sum(arrays.broadcast_to(weights, arrays.shape(x)), axis)
        result = sum(x * weights, axis) / total
    return (result, arrays.broadcast_to(total, arrays.shape(result))) if returned else result


def _position(find: Callable[..., Tensor], a: Any, axis: Any) -> Tensor:
    x = asarray(a)
    return find(*flattened_unless(None if x.ndim == 0 else axis, x))


def argmax(a: Any, axis: Any = None) -> Tensor:
    """The first position of the greatest element."""
    return _position(reductions.argmax, a, axis)


def argmin(a: Any, axis: Any = None) -> Tensor:
    """The first position of the least element."""
    return _position(reductions.argmin, a, axis)


def _running(scan: Callable[..., Tensor], a: Any, axis: Any, dtype: Any) -> Tensor:
    x = asarray(a, dtype)
    if dtype is None and not is_inexact(x):
        x = math.cast(x, common_dtype(x, np.int64(0)))
    return scan(*flattened_unless(axis, x))


def cumsum(a: Any, axis: Any = None, dtype: Any = None) -> Tensor:
    """The sum of the elements up to each one."""
    return _running(reductions.cumsum, a, axis, dtype)


def cumprod(a: Any, axis: Any = None, dtype: Any = None) -> Tensor:
    """The product of the elements up to each one."""
    return _running(reductions.cumprod, a, axis, dtype)


def diff(a: Any, n: int = 1, axis: int = -1) -> Tensor:
    """The differences between neighbours, taken `n` times. For booleans, whether they differ."""
    if n < 0:
        raise ValueError(f"`n` must not be negative, but it is {n}.")
    x = asarray(a)
    front = (slice(None),) * positive_axis(axis, x)
    subtract = math.not_equal if x.dtype.is_bool else math.subtract
    for _ in range(n):
        x = subtract(x[(*front, slice(1, None))], x[(*front, slice(-1))])
    return x


def trace(a: Any, offset: int = 0, axis1: int = 0, axis2: int = 1, dtype: Any = None) -> Tensor:
    """The sum along a diagonal."""
    x = asarray(a, dtype)
    rank = known_rank(x, 2)
    # TensorFlow widens integers except on the main diagonal of the last two axes.
    is_plain = offset == 0 and (axis1 % rank, axis2 % rank) == (rank - 2, rank - 1)
    keeps_dtype = is_plain and not x.dtype.is_bool
    return sum(diagonal(x, offset, axis1, axis2), -1, x.dtype if keeps_dtype else dtype)
