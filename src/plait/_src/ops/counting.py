"""Ops that search and count."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from plait._src.core import dtypes, errors
from plait._src.core.dtypes import ANY, INDICES, REALS, DType
from plait._src.core.facts import Array, Fact, can_carry_values
from plait._src.core.registry import OPS, op
from plait._src.core.signature import Bool, Float32, Int32, T, Tidx
from plait._src.core.tensor import Tensor, sizes_of
from plait._src.ops.arithmetic import Minimum
from plait._src.ops.casting import cast_to
from plait._src.ops.logic import SelectV2
from plait._src.ops.operands import scalar_size
from plait._src.ops.primitives import (
    SEARCHABLE,
    Checked,
    Scatter,
    Take,
    full,
    positions,
    regroup,
    size_tensor,
)
from plait._src.ops.unique import Unique, refuse_gradient, unique_shapes
from plait._src.shapes import proofs
from plait._src.shapes.requirements import (
    ShapeError,
    require_at_most,
    require_equal,
    require_rank,
)
from plait._src.shapes.sizes import Shape, product, symbol

_WEIGHTS = INDICES | {dtypes.float32, dtypes.float64}
_FEW_SEARCHES = 256
_NEGATIVE = "Only numbers that are not negative can be counted."


def _require_index_type(dtype: DType) -> None:
    if dtype not in INDICES:
        raise TypeError(f"Positions and counts are int32 or int64, not {dtype.name}.")


def bound_shape(sorted_inputs: Fact, values: Fact, *, out_type: DType) -> Shape:
    _require_index_type(out_type)
    rows, _ = require_rank(sorted_inputs.shape, 2, "`sorted_inputs`")
    count, width = require_rank(values.shape, 2, "`values`")
    return require_equal(rows, count, "got {} sequences, but {} rows of values"), width


def _search(sequences: Array, values: Array, out_type: DType, after_equals: bool) -> Array:
    """Bisect all the rows at once. NumPy's search takes one row, and puts NaN elsewhere."""
    is_ordered = (
        len(sequences) == 1 and sequences.size > 1 and (sequences[0, :-1] <= sequences[0, 1:]).all()
    )
    if is_ordered and sequences.dtype.kind in "if" and (values == values).all():
        places = sequences[0].searchsorted(values, "right" if after_equals else "left")
        return places.astype(dtypes.numpy_dtype(out_type))
    low = np.zeros(values.shape, np.intp)
    length = np.full(values.shape, sequences.shape[1])
    for _ in range(sequences.shape[1].bit_length()):
        half = length // 2
        middle = np.take_along_axis(sequences, np.minimum(low + half, sequences.shape[1] - 1), 1)
        is_later = (length > 0) & (~(values < middle) if after_equals else middle < values)
        low += np.where(is_later, half + 1, 0)
        length = np.where(is_later, length - half - 1, half)
    return low.astype(dtypes.numpy_dtype(out_type))


@op(T=REALS, shape=bound_shape, dtype="out_type", differentiable=False)
def LowerBound(sorted_inputs: T, values: T, *, out_type: DType = dtypes.int32) -> Array:
    """Row by row, the first place at which each value could go and keep the order."""
    return _search(sorted_inputs, values, out_type, False)


@op(T=REALS, shape=bound_shape, dtype="out_type", differentiable=False)
def UpperBound(sorted_inputs: T, values: T, *, out_type: DType = dtypes.int32) -> Array:
    """Row by row, the last place at which each value could go and keep the order."""
    return _search(sorted_inputs, values, out_type, True)


def _expand_search(sequences: Tensor, values: Tensor, result: Fact, after_equals: bool) -> Any:
    """The steps of `_search`, unrolled. Few values are better left to one call."""
    (rows, size), shape = sizes_of(sequences), sizes_of(values)
    count = product(shape)
    if type(size) is not int or not size or proofs.at_most(count, _FEW_SEARCHES):
        return NotImplemented
    dtype = dtypes.int32 if proofs.at_most(rows * size, dtypes.int32.max) else dtypes.int64
    table, starts = regroup(sequences, [1, rows * size, 1]), positions(shape, 0, dtype) * size
    low, length = full(shape, 0, dtype), full(shape, size, dtype)
    for _ in range(size.bit_length()):
        half = OPS["RightShift"](length, 1)
        places = regroup(starts + Minimum(low + half, size - 1), [count])
        middle = regroup(Take(table, places), shape)
        is_later = (length > 0) & (~(values < middle) if after_equals else middle < values)
        low = SelectV2(is_later, low + half + 1, low)
        length = SelectV2(is_later, length - half - 1, half)
    return cast_to(low, result.dtype)


@LowerBound.expansion
def expand_lower_bound(sequences: Tensor, values: Tensor, *, result: Fact) -> Any:
    return _expand_search(sequences, values, result, False)


@UpperBound.expansion
def expand_upper_bound(sequences: Tensor, values: Tensor, *, result: Fact) -> Any:
    return _expand_search(sequences, values, result, True)


def buckets_fact(input: Fact, *, boundaries: Sequence[float]) -> Fact:
    if list(boundaries) != sorted(boundaries):
        raise ShapeError(f"needs sorted boundaries, not {list(boundaries)}")
    return Fact(dtypes.int32, input.shape)


@op(T=SEARCHABLE, shape=buckets_fact, differentiable=False)
def Bucketize(input: T, *, boundaries: Sequence[float]) -> Int32:
    """How many boundaries are not above each element. NaN is in the last bucket."""
    values = input if input.dtype.kind == "f" else input.astype(np.float32)
    return np.array(boundaries, np.float32).searchsorted(values, "right").astype(np.int32)


@Bucketize.expansion
def expand_buckets(input: Tensor, *, boundaries: Sequence[float]) -> Tensor:
    values = input if input.dtype.is_floating else cast_to(input, dtypes.float32)
    limits = np.array(boundaries, np.float32).astype(dtypes.numpy_dtype(values.dtype))
    above = cast_to(regroup(values, (*sizes_of(input), 1)) < limits, dtypes.int32)
    return len(boundaries) - OPS["Sum"](above, -1)


def _bins(values: Array, size: int, weights: Array) -> Array:
    if (values < 0).any():
        raise errors.invalid_argument(_NEGATIVE)
    bins, kept = np.zeros(size, weights.dtype), values < size
    np.add.at(bins, values[kept], weights[kept] if weights.size else 1)
    return bins


def _check_weights(values: Array, weights: Array) -> None:
    if weights.size and weights.shape != values.shape:
        shapes = f"{list(weights.shape)} and {list(values.shape)}"
        raise errors.invalid_argument(f"The weights and the values differ in shape: {shapes}.")


def bincount_shape(arr: Fact, size: Fact, weights: Fact) -> Shape:
    return (scalar_size(size, "`size`"),)


@op(T=_WEIGHTS, shape=bincount_shape)
def Bincount(arr: Int32, size: Int32, weights: T) -> T:
    """How often each number below `size` occurs or, unless `weights` is empty, their sum for it."""
    weights = weights.reshape(arr.shape) if weights.size == arr.size else weights
    _check_weights(arr, weights)
    return _bins(arr, size.item(), weights)


def dense_bincount_shape(input: Fact, size: Fact, weights: Fact) -> Shape:
    count = scalar_size(size, "`size`")
    if input.shape is not None and len(input.shape) > 2:
        raise ShapeError(f"needs a rank of at most 2, but got {len(input.shape)}")
    return None if input.shape is None else (*input.shape[:-1], count)


@op(Tidx=INDICES, T=_WEIGHTS, shape=dense_bincount_shape)
def DenseBincount(input: Tidx, size: Tidx, weights: T, *, binary_output: bool = False) -> T:
    """`Bincount` of a vector, or of each row of a matrix."""
    _check_weights(input, weights)
    weights, count = weights.ravel()[:0] if binary_output else weights, size.item()
    if input.ndim == 2:
        cells = np.where(input < 0, -1, input + count * np.arange(len(input))[:, None])
        total = len(input) * count
        bins = _bins(np.where(input < count, cells, total), total, weights)
        bins = bins.reshape(len(input), count)
    else:
        bins = _bins(input, count, weights)
    return np.minimum(bins, 1) if binary_output else bins


@Bincount.expansion
def expand_bincount(values: Tensor, size: Tensor, weights: Tensor, *, result: Fact) -> Any:
    shape, is_unweighted = sizes_of(values), 0 in sizes_of(weights)
    if not result.shape or not (is_unweighted or sizes_of(weights) == shape):
        return NotImplemented
    *outer, count = result.shape
    grid = [product(outer), shape[-1] if outer else product(shape)]
    values = regroup(values, grid)
    values = Checked(values, values >= 0, message=_NEGATIVE)
    cells = values
    if outer:
        starts = positions(grid, 0, dtypes.int64) * size_tensor(count)
        cells = cast_to(values, dtypes.int64) + starts
    cells = regroup(SelectV2(values < size, cells, -1), [product(grid)])
    amounts = full(grid, 1, weights.dtype) if is_unweighted else weights
    bins = full([product(result.shape), 1], 0, weights.dtype)
    bins = Scatter(
        bins, cells, regroup(amounts, [product(grid), 1]), kind="sum", skip_negative=True
    )
    return regroup(bins, result.shape)


@DenseBincount.expansion
def expand_dense_bincount(
    values: Tensor, size: Tensor, weights: Tensor, *, binary_output: bool, result: Fact
) -> Any:
    if binary_output and 0 not in sizes_of(weights):
        return NotImplemented
    bins = expand_bincount(values, size, weights, result=result)
    return Minimum(bins, 1) if binary_output else bins


def histogram_shape(values: Fact, value_range: Fact, nbins: Fact, *, dtype: DType) -> Shape:
    _require_index_type(dtype)
    (length,) = require_rank(value_range.shape, 1, "`value_range`")
    require_equal(length, 2, "got a range of {} numbers, not {}")
    count = scalar_size(nbins, "`nbins`")
    require_at_most(1, count, "needs at least {} bin, but got {}")
    return (count,)


@op(T=_WEIGHTS, shape=histogram_shape, dtype="dtype", differentiable=False)
def HistogramFixedWidth(
    values: T, value_range: T, nbins: Int32, *, dtype: DType = dtypes.int32
) -> Array:
    """How many values fall in each of so many equal bins. The outer two reach to infinity."""
    (low, high), count = value_range, nbins.item()
    if not low < high:
        raise errors.invalid_argument(f"A histogram's range must rise, but it is [{low}, {high}].")
    if np.isnan(values).any():
        raise errors.invalid_argument("A histogram cannot count NaN.")
    step = float(high) / count - float(low) / count
    if values.dtype.kind == "i":
        # The distance between two integers may not fit their type.
        values = values.astype(np.float64)
    places = (np.maximum(values, low) - low).astype(np.float64) / step
    bins = np.bincount(np.clip(places, 0, count - 1).astype(np.intp).ravel(), minlength=count)
    return bins.astype(dtypes.numpy_dtype(dtype))


def in_top_shape(predictions: Fact, targets: Fact, k: Fact) -> Shape:
    require_rank(k.shape, 0, "`k`")
    rows, _ = require_rank(predictions.shape, 2, "`predictions`")
    (count,) = require_rank(targets.shape, 1, "`targets`")
    return (require_equal(rows, count, "got {} rows of predictions, but {} targets"),)


@op(T=INDICES, shape=in_top_shape, differentiable=False)
def InTopKV2(predictions: Float32, targets: T, k: T) -> Bool:
    """Whether fewer than `k` of a row beat its target. Never, if the row is not all finite."""
    rows = np.flatnonzero((targets >= 0) & (targets < predictions.shape[1]))
    scores, result = predictions[rows], np.zeros(len(targets), bool)
    better = (scores > predictions[rows, targets[rows]][:, None]).sum(1)
    result[rows] = (better < k) & np.isfinite(scores).all(1)
    return result


@InTopKV2.expansion
def expand_in_top(predictions: Tensor, targets: Tensor, k: Tensor) -> Tensor:
    rows, classes = sizes_of(predictions)
    is_target = OPS["Equal"](positions((rows, classes), 1, k.dtype), regroup(targets, (rows, 1)))
    own = OPS["Sum"](SelectV2(is_target, predictions, 0), 1, keep_dims=True)
    better = OPS["Sum"](cast_to(predictions > own, k.dtype), 1)
    is_finite = OPS["All"](OPS["IsFinite"](predictions), 1)
    return (better < k) & is_finite & OPS["Any"](is_target, 1)


def counted_shapes(x: Fact, *, out_idx: DType) -> list[Shape]:
    distinct, places = unique_shapes(x, out_idx=out_idx)
    return [distinct, places, distinct]


@op(T=ANY, shape=counted_shapes, dtype="out_idx")
def UniqueWithCounts(x: T, *, out_idx: DType = dtypes.int32) -> tuple[T, Array, Array]:
    """`Unique`, and how often each distinct element occurs."""
    distinct, places = Unique.kernel(x, out_idx=out_idx)
    return distinct, places, np.bincount(places).astype(places.dtype)


def difference_shapes(x: Fact, y: Fact, *, out_idx: DType) -> list[Shape]:
    _require_index_type(out_idx)
    require_rank(x.shape, 1, "`x`")
    require_rank(y.shape, 1, "`y`")
    # Version 1's `tensordot` finds its free axes this way.
    is_small = x.dtype in dtypes.INDICES and can_carry_values(x) and can_carry_values(y)
    if is_small and (items := x.integers()) is not None and (left := y.integers()) is not None:
        return [(sum(item not in left for item in items),)] * 2
    return [(symbol(),)] * 2


@op(T=ANY, shape=difference_shapes, dtype="out_idx")
def ListDiff(x: T, y: T, *, out_idx: DType = dtypes.int32) -> tuple[T, Array]:
    """The elements of `x` that are not in `y`, and their places."""
    places = np.flatnonzero(~np.isin(x, y))
    return x[places], places.astype(dtypes.numpy_dtype(out_idx))


for _counting in (Bincount, DenseBincount, UniqueWithCounts, ListDiff):
    _counting.gradient(refuse_gradient)


def unravel_shape(indices: Fact, dims: Fact) -> Shape:
    (rank,) = require_rank(dims.shape, 1, "`dims`")
    if indices.shape is not None and len(indices.shape) > 1:
        raise ShapeError("needs the indices to be a scalar or a vector")
    return None if indices.shape is None else (rank, *indices.shape)


@op(Tidx=INDICES, shape=unravel_shape, differentiable=False)
def UnravelIndex(indices: Tidx, dims: Tidx) -> Tidx:
    """The coordinates, one axis in each row, of places in a flattened tensor of shape `dims`."""
    if (dims <= 0).any():
        raise errors.invalid_argument(f"The sizes must be positive, but they are {dims.tolist()}.")
    try:
        coordinates = np.unravel_index(indices, dims.tolist())
    except ValueError as error:
        raise errors.invalid_argument(f"UnravelIndex failed: {error}.") from None
    return np.array(coordinates, indices.dtype).reshape(len(dims), *indices.shape)
