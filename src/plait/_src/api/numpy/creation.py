"""New arrays: from values, filled, evenly spaced, and triangular or diagonal."""

from __future__ import annotations

from typing import Any

import numpy as np

from plait._src.api import arrays, creation, indexing, math, transcendental
from plait._src.api.complex_parts import real
from plait._src.api.numpy.axes import as_shape, known_rank, size_along, with_rank_at_least
from plait._src.api.numpy.promotion import (
    asarray,
    common_dtype,
    inexact,
    named_dtype,
    promoted,
    result_type,
)
from plait._src.api.numpy.shaping import diagonal, ravel
from plait._src.api.numpy.transcendental import log10
from plait._src.core import dtypes
from plait._src.core.conversion import is_tensor_like
from plait._src.core.tensor import Tensor
from plait._src.frontend.counts import as_counts


def array(val: Any, dtype: Any = None, copy: bool = True, ndmin: int = 0) -> Tensor:
    """`val` as a tensor of at least `ndmin` axes. Tensors never change, so none needs a copy."""
    x = asarray(val, dtype)
    x = arrays.identity(x) if copy and x is val else x
    return with_rank_at_least(x, ndmin) if ndmin else x


def ascontiguousarray(a: Any, dtype: Any = None) -> Tensor:
    """`a` as a tensor of at least one axis."""
    return array(a, dtype, ndmin=1)


def copy(a: Any) -> Tensor:
    """A tensor with the value that `a` has now."""
    return array(a)


def zeros(shape: Any, dtype: Any = float) -> Tensor:
    """A tensor of zeros."""
    return creation.zeros(as_shape(shape), named_dtype(dtype))


def ones(shape: Any, dtype: Any = float) -> Tensor:
    """A tensor of ones."""
    return creation.ones(as_shape(shape), named_dtype(dtype))


def full(shape: Any, fill_value: Any, dtype: Any = None) -> Tensor:
    """`fill_value`, broadcast to `shape`."""
    return arrays.broadcast_to(asarray(fill_value, dtype), as_shape(shape))


def zeros_like(a: Any, dtype: Any = None) -> Tensor:
    """Zeros with the shape of `a`, and by default its dtype."""
    return creation.zeros_like(asarray(a), None if dtype is None else named_dtype(dtype))


def ones_like(a: Any, dtype: Any = None) -> Tensor:
    """Ones with the shape of `a`, and by default its dtype."""
    return creation.ones_like(asarray(a), None if dtype is None else named_dtype(dtype))


def full_like(
    a: Any,
    fill_value: Any,
    dtype: Any = None,
    order: str = "K",
    subok: bool = True,
    shape: Any = None,
) -> Tensor:
    """`fill_value`, with the shape of `a`, and by default its dtype."""
    if order != "K" or not subok or shape is not None:
        raise ValueError("`order`, `subok` and `shape` are not supported. Use full.")
    a = asarray(a)
    return full(arrays.shape(a), fill_value, a.dtype if dtype is None else dtype)


def arange(start: Any, stop: Any = None, step: Any = 1, dtype: Any = None) -> Tensor:
    """Numbers `step` apart, from `start` and short of `stop`. One bound alone is the stop."""
    if not is_tensor_like(step) and step == 0:
        raise ValueError("`step` must not be zero.")
    bounds = (0, start, step) if stop is None else (start, stop, step)
    found = common_dtype(*bounds)
    dtype = found if dtype is None else named_dtype(dtype)
    if found.size < 4 or found.is_unsigned:
        found = dtypes.float32 if found.is_floating else dtypes.int64
    elif dtype is dtypes.float64:
        found = dtype
    first, last, stride = (asarray(bound, found) for bound in bounds)
    # Bounds in the wrong order give nothing, where tf.range would fail.
    last = indexing.where(stride > 0, math.maximum(first, last), math.minimum(first, last))
    return math.cast(creation.range(first, last, stride), dtype)


def linspace(
    start: Any,
    stop: Any,
    num: Any = 50,
    endpoint: bool = True,
    retstep: bool = False,
    dtype: Any = float,
    axis: int = 0,
) -> Any:
    """`num` evenly spaced values, and with `retstep` the distance between them."""
    if not is_tensor_like(num) and num < 0:
        raise ValueError(f"`num` must not be negative, but it is {num}.")
    # Python's `float` is weak here: bounds that are floats keep their width.
    wanted = None if dtype is None or dtype is float else named_dtype(dtype)
    ends = promoted(start, stop) if wanted is None else (asarray(x, wanted) for x in (start, stop))
    first, last = map(inexact, ends)
    count = as_counts(num, "`num`")
    gaps = count - 1 if endpoint else count
    step = (last - first) / math.cast(math.maximum(gaps, 1), first.dtype)
    values = creation.linspace(first, last if endpoint else last - step, count, axis=axis)
    if wanted is not None:
        values = math.cast(math.floor(values) if wanted.is_integer else values, wanted)
    return (values, indexing.where(gaps > 0, step, np.nan)) if retstep else values


def logspace(
    start: Any,
    stop: Any,
    num: Any = 50,
    endpoint: bool = True,
    base: Any = 10.0,
    dtype: Any = None,
    axis: int = 0,
) -> Tensor:
    """`base` to the power of `num` evenly spaced values."""
    is_whole = dtype is not None and named_dtype(dtype).is_integer
    exponents = linspace(start, stop, num, endpoint, dtype=None if is_whole else dtype, axis=axis)
    powers = transcendental.pow(asarray(base, exponents.dtype), exponents)
    return asarray(powers, dtype) if is_whole else powers


def geomspace(
    start: Any, stop: Any, num: Any = 50, endpoint: bool = True, dtype: Any = None, axis: int = 0
) -> Tensor:
    """`num` values from `start` to `stop`, each a constant multiple of the one before."""
    dtype = common_dtype(start, stop, np.empty(0)) if dtype is None else named_dtype(dtype)
    working = result_type(dtype, dtypes.float32)
    first, last = asarray(start, working), asarray(stop, working)
    is_negative = (real(first) < 0) & (real(last) < 0)
    sign = 1 - 2 * math.cast(is_negative, working)
    ends = log10(sign * first), log10(sign * last)
    values = logspace(*ends, num, endpoint, dtype=working, axis=axis)
    return math.cast(values * arrays.expand_dims(sign, axis), dtype)


def _diagonal_numbers(rows: Any, columns: Any, k: Any) -> Tensor:
    """For each place in a matrix, how far it lies above diagonal `k`."""
    down, across = (creation.range(as_counts(size, "A size")) for size in (rows, columns))
    return across - down[:, None] - as_counts(k, "`k`")


def eye(N: Any, M: Any = None, k: Any = 0, dtype: Any = float) -> Tensor:
    """A matrix with ones on diagonal `k`, and zeros elsewhere."""
    return asarray(math.equal(_diagonal_numbers(N, N if M is None else M, k), 0), dtype or float)


def identity(n: Any, dtype: Any = float) -> Tensor:
    """The identity matrix."""
    return eye(n, dtype=dtype)


def tri(N: Any, M: Any = None, k: Any = 0, dtype: Any = None) -> Tensor:
    """A matrix with ones on and below diagonal `k`, and zeros above."""
    return asarray(_diagonal_numbers(N, N if M is None else M, k) <= 0, dtype or float)


def _triangle(m: Any, k: Any, keeps: Any) -> Tensor:
    m = asarray(m)
    known_rank(m, 2)
    numbers = _diagonal_numbers(size_along(m, -2), size_along(m, -1), k)
    return indexing.where(keeps(numbers, 0), m, creation.zeros([], m.dtype))


def tril(m: Any, k: Any = 0) -> Tensor:
    """Matrices with zeros above diagonal `k`."""
    return _triangle(m, k, math.less_equal)


def triu(m: Any, k: Any = 0) -> Tensor:
    """Matrices with zeros below diagonal `k`."""
    return _triangle(m, k, math.greater_equal)


def diag(v: Any, k: int = 0) -> Tensor:
    """Diagonal `k` of a matrix, or the matrix that has a vector there."""
    v = asarray(v)
    if known_rank(v) not in (1, 2):
        raise ValueError(f"`v` must be a vector or a matrix, not of shape {v.shape}.")
    return diagflat(v, k) if v.ndim == 1 else diagonal(v, k)


def diagflat(v: Any, k: int = 0) -> Tensor:
    """A matrix with the elements of `v` on diagonal `k`, and zeros elsewhere."""
    v = ravel(v)
    size = size_along(v, 0)
    square = indexing.where(eye(size, dtype=bool), v, creation.zeros([], v.dtype))
    above, below = math.maximum(k, 0), math.maximum(-k, 0)
    return arrays.pad(square, [[below, above], [above, below]])


def diag_indices(n: Any, ndim: int = 2) -> tuple[Tensor, ...]:
    """The subscript of the main diagonal of an array with `ndim` axes of size `n`."""
    if ndim < 0 or (not is_tensor_like(n) and n < 0):
        raise ValueError(f"`n` and `ndim` must not be negative, but they are {n} and {ndim}.")
    return (creation.range(n),) * ndim


def vander(x: Any, N: Any = None, increasing: bool = False) -> Tensor:
    """A row of `N` powers for each element of a vector."""
    x = asarray(x)
    if x.ndim not in (None, 1):
        raise ValueError(f"`x` must be a vector, not of shape {x.shape}.")
    if N is not None and not is_tensor_like(N) and N < 0:
        raise ValueError(f"`N` must not be negative, but it is {N}.")
    powers = creation.range(size_along(x, 0) if N is None else N)
    powers = math.cast(powers if increasing else powers[::-1], x.dtype)
    return transcendental.pow(arrays.ensure_shape(x, [None])[:, None], powers)


def meshgrid(*xi: Any, **kwargs: Any) -> list[Tensor]:
    """For each vector, its value at every point of their grid. Takes `indexing`."""
    order = kwargs.pop("indexing", "xy")
    if kwargs.pop("sparse", False) or not kwargs.pop("copy", True):
        raise ValueError("`sparse=True` and `copy=False` are not supported.")
    if kwargs:
        raise TypeError(f"meshgrid has no argument {next(iter(kwargs))!r}.")
    return creation.meshgrid(*map(asarray, xi), indexing=order)


def ix_(*args: Any) -> list[Tensor]:
    """Index vectors, shaped so that together they pick the block where they cross."""
    grid = []
    for axis, given in enumerate(args):
        x = asarray(given)
        if known_rank(x) != 1:
            raise ValueError(f"Argument {axis} must be a vector, not of shape {x.shape}.")
        if not (x.dtype.is_bool or x.dtype.is_integer):
            raise ValueError(f"Argument {axis} must hold integers or booleans, not {x.dtype.name}.")
        x = indexing.where(x)[:, 0] if x.dtype.is_bool else x
        grid.append(x[(None,) * axis + (...,) + (None,) * (len(args) - 1 - axis)])
    return grid
