"""Ops that combine the elements along some axes.

The shaping ops are written in reductions, so this file finds them by name.
"""

from __future__ import annotations

import functools
import math
import typing
from collections.abc import Callable

import numpy as np

from plait._src.core import dtypes
from plait._src.core.dtypes import INDICES, NUMBERS, REALS, DType
from plait._src.core.facts import Array, Fact
from plait._src.core.registry import OPS, op
from plait._src.core.signature import Bool, T, Tidx
from plait._src.core.tensor import Tensor, fact_of, shape_of, sizes_of
from plait._src.ops.arithmetic import FloorMod, Maximum
from plait._src.ops.casting import cast_to, conjugate
from plait._src.ops.comparison import Equal
from plait._src.ops.division import TruncateDiv, truncated_quotient
from plait._src.ops.elementwise import each_size
from plait._src.ops.logic import SelectV2
from plait._src.ops.primitives import Reduce, identity_of, positions, regroup, size_tensor
from plait._src.shapes import proofs, sizes
from plait._src.shapes.requirements import (
    ShapeError,
    normalize_axis,
    require_at_most,
    require_rank,
)
from plait._src.shapes.sizes import Shape, Size


def known_axes(shape: Shape, indices: Fact) -> list[int] | None:
    """The axes in order, none negative, if they and the rank are known."""
    given = indices.integers()
    if shape is None or given is None:
        return None
    axes = sorted(normalize_axis(axis, len(shape)) for axis in given)
    if len(set(axes)) != len(axes):
        raise ShapeError(f"needs distinct axes, but got {list(given)}")
    return axes


def _without_some_axes(shape: tuple[Size, ...], count: int) -> tuple[Size, ...]:
    if count > len(shape):
        raise ShapeError(f"cannot reduce {count} axes of a tensor of rank {len(shape)}")
    choices = [set(shape[index : index + count + 1]) for index in range(len(shape) - count)]
    return tuple(choice.pop() if len(choice) == 1 else sizes.symbol() for choice in choices)


def reduction_shape(input: Fact, indices: Fact, *, keep_dims: bool = False) -> Shape:
    shape, axes = input.shape, known_axes(input.shape, indices)
    if shape is None:
        return None
    if axes is not None:
        if keep_dims:
            return tuple(1 if axis in axes else size for axis, size in enumerate(shape))
        return tuple(size for axis, size in enumerate(shape) if axis not in axes)
    if keep_dims or not shape:
        return tuple(1 if size == 1 else sizes.symbol() for size in shape)
    count = None if indices.shape is None else sizes.product(indices.shape)
    return _without_some_axes(shape, count) if isinstance(count, int) else None


reduction = functools.partial(op, Tidx=INDICES, shape=reduction_shape, self_checking=True)


def _fold(
    combine: typing.Any, x: Array, axis: Array, keep_dims: bool, dtype: typing.Any = None
) -> Array:
    """A ufunc's reduction. Without a dtype, NumPy would widen narrow integers."""
    axes = tuple(axis.ravel().tolist()) if axis.ndim else (axis.item(),)
    return combine.reduce(x, axes, dtype or x.dtype, None, keep_dims)


def _is_half(dtype: np.dtype[typing.Any]) -> bool:
    return dtype.itemsize == 2 and dtype.kind not in "iu"


def _accumulate(combine: np.ufunc, x: Array, axis: Array, keep_dims: bool) -> Array:
    if x.itemsize == 2 and _is_half(x.dtype):
        # Sixteen bits would stop counting at a few hundred.
        return _fold(combine, x, axis, keep_dims, np.float32).astype(x.dtype)
    return _fold(combine, x, axis, keep_dims)


def _reducing(kind: str) -> Callable[..., typing.Any]:
    def expand(input: Tensor, indices: Tensor, *, result: typing.Any) -> typing.Any:
        axes = known_axes(sizes_of(input), fact_of(indices))
        if axes is None:
            return NotImplemented
        return regroup(Reduce(input, kind=kind, axes=axes), result.shape) if axes else input

    return expand


def _reduced_mask(x: Tensor, indices: Tensor) -> typing.Any:
    """For each axis of `x`, whether it is reduced."""
    shape = shape_of(x)
    axes = known_axes(shape, fact_of(indices))
    if shape is not None and axes is not None:
        return np.array([axis in axes for axis in range(len(shape))], bool)
    rank = OPS["Rank"](x)
    column = OPS["Reshape"](FloorMod(cast_to(indices, dtypes.int32), rank), [-1, 1])
    return Any(Equal(column, OPS["Range"](0, rank, 1)), 0)


def _restore_axes(y: Tensor, x: Tensor, indices: Tensor, keep_dims: bool) -> Tensor:
    """A reduction of `x`, or its gradient, in a shape that broadcasts against `x`."""
    if keep_dims or shape_of(y) == ():
        return y
    axes = known_axes(shape_of(x), fact_of(indices))
    if axes is None:
        return OPS["Reshape"](y, SelectV2(_reduced_mask(x, indices), 1, OPS["Shape"](x)))
    return functools.reduce(OPS["ExpandDims"], axes, y)


@reduction(T=NUMBERS, carries_values=True)
def Sum(input: T, axis: Tidx, *, keep_dims: bool = False) -> T:
    """The sum along some axes."""
    return _accumulate(np.add, input, axis, keep_dims)


@Sum.gradient
def sum_gradient(dy: Tensor, x: Tensor, indices: Tensor, *, keep_dims: bool) -> Tensor:
    return OPS["BroadcastTo"](_restore_axes(dy, x, indices, keep_dims), OPS["Shape"](x))


Sum.expansion(_reducing("sum"))


def _wide_integer(dtype: DType) -> DType:
    return dtypes.uint64 if dtype.is_unsigned else dtypes.int64


@reduction(T=NUMBERS)
def Mean(input: T, axis: Tidx, *, keep_dims: bool = False) -> T:
    """The mean along some axes. That of integers rounds toward zero, and is 0 if there are none."""
    dtype = input.dtype
    if input.size and dtype.char in "fd":
        total = _fold(np.add, input, axis, keep_dims)
        return total / (input.size // total.size)
    count = math.prod([input.shape[index] for index in axis.ravel().tolist()])
    if dtype.kind in "iu":
        total = _fold(np.add, input, axis, keep_dims, dtype.kind + "8")
        return truncated_quotient(total, np.array(max(count, 1), total.dtype)).astype(dtype)
    if _is_half(dtype):
        return (_fold(np.add, input, axis, keep_dims, np.float32) / count).astype(dtype)
    return _fold(np.add, input, axis, keep_dims) / count


@Mean.gradient
def mean_gradient(
    dy: Tensor, x: Tensor, indices: Tensor, *, keep_dims: bool, result: Tensor
) -> Tensor:
    if x._value is not None and result._value is not None and x._value.size:
        share = dy / (x._value.size // result._value.size)
        return sum_gradient(share, x, indices, keep_dims=keep_dims)
    shape: typing.Any = shape_of(x)
    axes = known_axes(shape, fact_of(indices))
    if axes is not None and proofs.is_static(counted := tuple(shape[axis] for axis in axes)):
        count = max(math.prod(counted), 1)
    else:
        factors = SelectV2(_reduced_mask(x, indices), OPS["Shape"](x), 1)
        count = cast_to(Maximum(Prod(factors, 0), 1), dy.dtype)
    return sum_gradient(dy / count, x, indices, keep_dims=keep_dims)


@Mean.expansion
def expand_mean(x: Tensor, indices: Tensor, *, keep_dims: bool) -> typing.Any:
    axes, dtype = known_axes(sizes_of(x), fact_of(indices)), x.dtype
    if axes is None or (dtype.is_floating and dtype.size == 2):
        return NotImplemented
    count = sizes.product(sizes_of(x)[axis] for axis in axes)
    if dtype.is_integer:
        wide = _wide_integer(dtype)
        total = Sum(cast_to(x, wide), indices, keep_dims=keep_dims)
        divisor = cast_to(size_tensor(sizes.maximum(count, 1)), wide)
        return cast_to(TruncateDiv(total, divisor), dtype)
    total = Sum(x, indices, keep_dims=keep_dims)
    return total / (count if isinstance(count, int) else cast_to(size_tensor(count), dtype))


@reduction(T=NUMBERS, carries_values=True)
def Prod(input: T, axis: Tidx, *, keep_dims: bool = False) -> T:
    """The product along some axes."""
    return _accumulate(np.multiply, input, axis, keep_dims)


@Prod.gradient
def prod_gradient(dy: Tensor, x: Tensor, indices: Tensor, *, keep_dims: bool) -> Tensor:
    def sum_of_others(terms: Tensor) -> Tensor:
        return Sum(terms, indices, keep_dims=True) - terms

    # The product of the other elements is the whole divided by this one, once zeros are set aside.
    is_zero = Equal(x, 0)
    factors = SelectV2(is_zero, 1, x)
    others: typing.Any = 1
    if x.dtype.is_floating:
        # Nor can these be divided out. They leave their signs behind.
        for value, found in ((math.inf, OPS["IsInf"](x)), (math.nan, ~Equal(x, x))):
            factors = SelectV2(found, 1 - 2 * cast_to(x < 0, x.dtype), factors)
            is_among_others = sum_of_others(cast_to(found, dtypes.int32)) > 0
            others *= SelectV2(is_among_others, np.array(value, x.dtype._numpy), 1)
    others *= Prod(factors, indices, keep_dims=True) / factors
    zero_count = sum_of_others(cast_to(is_zero, dtypes.int32))
    # A lone zero stays in as a factor, because the second derivative needs it.
    lone_zero = SelectV2(Equal(zero_count, 1), sum_of_others(SelectV2(is_zero, x, 0)), 0)
    others *= SelectV2(Equal(zero_count, 0), 1, lone_zero)
    return _restore_axes(dy, x, indices, keep_dims) * conjugate(others)


Prod.expansion(_reducing("product"))


def _extreme(kind: str, x: Array, axis: Array, keep_dims: bool) -> Array:
    if not x.size:
        shape = _fold(np.add, x, axis, keep_dims).shape
        return np.full(shape, identity_of(kind, dtypes.as_dtype(x.dtype)), x.dtype)
    return _fold(np.maximum if kind == "max" else np.minimum, x, axis, keep_dims)


@reduction(T=REALS)
def Max(input: T, axis: Tidx, *, keep_dims: bool = False) -> T:
    """The greatest along some axes: NaN if any is, and the type's least if there are none."""
    return _extreme("max", input, axis, keep_dims)


@reduction(T=REALS)
def Min(input: T, axis: Tidx, *, keep_dims: bool = False) -> T:
    """The least along some axes: NaN if any is, and the type's greatest if there are none."""
    return _extreme("min", input, axis, keep_dims)


@Max.gradient
@Min.gradient
def extreme_gradient(
    dy: Tensor, x: Tensor, indices: Tensor, *, keep_dims: bool, result: Tensor
) -> Tensor:
    # Elements that tie share the gradient equally.
    chosen = cast_to(Equal(x, _restore_axes(result, x, indices, keep_dims)), dy.dtype)
    return chosen / Sum(chosen, indices, keep_dims=True) * _restore_axes(dy, x, indices, keep_dims)


def _extreme_values(choose: Callable[[Size, Size], Size]) -> Callable[..., Array | None]:
    def rule(input: Array, indices: Array, *, keep_dims: bool) -> Array | None:
        exact = each_size(lambda size: size)(input)
        return (
            None if exact is None else _fold(np.frompyfunc(choose, 2, 1), exact, indices, keep_dims)
        )

    return rule


Max.expansion(_reducing("max"))
Min.expansion(_reducing("min"))
Max.values(_extreme_values(sizes.maximum))
Min.values(_extreme_values(sizes.minimum))


@reduction(differentiable=False)
def All(input: Bool, axis: Tidx, *, keep_dims: bool = False) -> Bool:
    """Whether every element along some axes is true."""
    return _fold(np.logical_and, input, axis, keep_dims)


@reduction(differentiable=False)
def Any(input: Bool, axis: Tidx, *, keep_dims: bool = False) -> Bool:
    """Whether some element along some axes is true."""
    return _fold(np.logical_or, input, axis, keep_dims)


All.expansion(_reducing("min"))
Any.expansion(_reducing("max"))


_POSITION_TYPES = INDICES | {dtypes.int16, dtypes.uint16}


def position_shape(input: Fact, dimension: Fact, *, output_type: DType) -> Shape:
    if output_type not in _POSITION_TYPES:
        raise ShapeError(f"cannot give positions of type {output_type.name}")
    require_rank(dimension.shape, 0, "the axis")
    axes = known_axes(input.shape, dimension)
    if input.shape is not None and axes is not None:
        require_at_most(1, input.shape[axes[0]], "cannot choose from an empty axis")
    return reduction_shape(input, Fact(dimension.dtype, (), dimension.value))


position = functools.partial(
    op,
    T=REALS | {dtypes.bool},
    Tidx=INDICES,
    shape=position_shape,
    dtype="output_type",
    self_checking=True,
    differentiable=False,
)


def _locate(find: typing.Any, worst: float, x: Array, axis: Array, output_type: DType) -> Array:
    if axis.ndim or not x.ndim or output_type not in _POSITION_TYPES:
        raise ValueError("the axis or the output type does not suit")
    if x.dtype.kind not in "biu":
        x = np.where(np.isnan(x), np.array(worst, x.dtype), x)
    return find(x, axis.item()).astype(dtypes.numpy_dtype(output_type))


@position()
def ArgMax(input: T, dimension: Tidx, *, output_type: DType = dtypes.int64) -> Array:
    """The first position of the greatest element along an axis. NaN never wins."""
    return _locate(np.ndarray.argmax, -np.inf, input, dimension, output_type)


@position()
def ArgMin(input: T, dimension: Tidx, *, output_type: DType = dtypes.int64) -> Array:
    """The first position of the least element along an axis. NaN never wins."""
    return _locate(np.ndarray.argmin, np.inf, input, dimension, output_type)


def _locating(kind: str) -> Callable[..., typing.Any]:
    def expand(
        x: Tensor, dimension: Tensor, *, output_type: DType, result: typing.Any
    ) -> typing.Any:
        axes = known_axes(sizes_of(x), fact_of(dimension))
        if axes is None:
            return NotImplemented
        if x.dtype.is_floating:
            x = SelectV2(Equal(x, x), x, identity_of(kind, x.dtype))
        counter = output_type if output_type in INDICES else dtypes.int32
        wins = Equal(x, Reduce(x, kind=kind, axes=axes))
        places = SelectV2(wins, positions(sizes_of(x), axes[0], counter), counter.max)
        return cast_to(regroup(Reduce(places, kind="min", axes=axes), result.shape), output_type)

    return expand


ArgMax.expansion(_locating("max"))
ArgMin.expansion(_locating("min"))
