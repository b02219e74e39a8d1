"""Reductions over the rows that share an id, and the op that parts rows by id."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from plait._src.core import dtypes, errors
from plait._src.core.dtypes import ANY, INDICES, NUMBERS, REALS, DType
from plait._src.core.facts import Array, Fact
from plait._src.core.registry import op
from plait._src.core.signature import Int32, T, Tindices, Tnumsegments
from plait._src.core.tensor import Tensor, fact_of, sizes_of
from plait._src.ops.arithmetic import Maximum
from plait._src.ops.casting import cast_to, conjugate
from plait._src.ops.comparison import Equal
from plait._src.ops.creation import OnesLike, Range, or_zeros
from plait._src.ops.division import truncated_quotient
from plait._src.ops.gathering import (
    GatherV2,
    UnsortedSegmentSum,
    check_indices,
    combine_rows,
    past_greatest,
    segment_sum_gradient,
    segment_sum_shape,
)
from plait._src.ops.joining import ConcatV2
from plait._src.ops.logic import SelectV2
from plait._src.ops.primitives import Scatter, full, narrow, regroup
from plait._src.ops.shaping import Reshape, Size, shape_vector
from plait._src.ops.stitching import DynamicStitch, row_shape
from plait._src.ops.transcendental import Sqrt
from plait._src.shapes.requirements import ShapeError, require_equal, require_rank
from plait._src.shapes.sizes import Shape, maximum, minimum, product, symbol

_COMBINERS = {"product": np.multiply, "max": np.maximum, "min": np.minimum}


def _start(kind: str, dtype: DType) -> Any:
    """What an unsorted segment holds before any row joins it. It is finite, even for floats."""
    return 1 if kind == "product" else dtype.min if kind == "max" else dtype.max


def _unsorted(kind: str, data: Array, segment_ids: Array, count: Array) -> Array:
    tail = data.shape[segment_ids.ndim :]
    ids, rows = segment_ids.reshape(-1), data.reshape(segment_ids.size, *tail)
    ids, rows = ids[ids >= 0], rows[ids >= 0]
    check_indices(ids, count.item())
    result = np.full((count.item(), *tail), _start(kind, dtypes.as_dtype(data.dtype)), data.dtype)
    combine_rows(_COMBINERS[kind], result, ids, rows)
    return result


@op(T=REALS, Tindices=INDICES, Tnumsegments=INDICES, shape=segment_sum_shape)
def UnsortedSegmentMax(data: T, segment_ids: Tindices, num_segments: Tnumsegments) -> T:
    """The greatest of the entries that share an id, or the type's lowest number."""
    return _unsorted("max", data, segment_ids, num_segments)


@op(T=REALS, Tindices=INDICES, Tnumsegments=INDICES, shape=segment_sum_shape)
def UnsortedSegmentMin(data: T, segment_ids: Tindices, num_segments: Tnumsegments) -> T:
    """The least of the entries that share an id, or the type's highest number."""
    return _unsorted("min", data, segment_ids, num_segments)


@op(T=NUMBERS, Tindices=INDICES, Tnumsegments=INDICES, shape=segment_sum_shape)
def UnsortedSegmentProd(data: T, segment_ids: Tindices, num_segments: Tnumsegments) -> T:
    """The products of the entries that share an id."""
    return _unsorted("product", data, segment_ids, num_segments)


def _scattering(kind: str) -> Callable[..., Any]:
    def expand(data: Tensor, segment_ids: Tensor, count: Tensor, *, result: Fact) -> Any:
        if not result.shape or fact_of(count).value is None:
            return NotImplemented
        rows, width = product(sizes_of(segment_ids)), product(result.shape[1:])
        table = full([result.shape[0], width], _start(kind, data.dtype), data.dtype)
        ids, updates = regroup(segment_ids, [rows]), regroup(data, [rows, width])
        return regroup(Scatter(table, ids, updates, kind=kind, skip_negative=True), result.shape)

    return expand


UnsortedSegmentMax.expansion(_scattering("max"))
UnsortedSegmentMin.expansion(_scattering("min"))
UnsortedSegmentProd.expansion(_scattering("product"))


def sorted_shape(data: Fact, segment_ids: Fact) -> Shape:
    (length,) = require_rank(segment_ids.shape, 1, "`segment_ids`")
    if data.shape is None:
        return None
    if not data.shape:
        raise ShapeError("needs data with a rank of at least 1")
    require_equal(data.shape[0], length, "needs an id for each of {} rows, but got {}")
    ids = segment_ids.constant
    return (symbol() if ids is None else 1 + int(ids.max(initial=-1)), *data.shape[1:])


def _sorted(combine: np.ufunc, data: Array, ids: Array) -> Array:
    if ids.size and (ids[0] < 0 or (ids[1:] < ids[:-1]).any()):
        raise errors.invalid_argument("Segment ids must be in order, and not negative.")
    count = 1 + int(ids.max(initial=-1))
    result = np.full((count, *data.shape[1:]), combine.identity or 0, data.dtype)
    starts = np.flatnonzero(np.diff(ids, prepend=-1))
    result[ids[starts]] = combine.reduceat(data, starts, 0, data.dtype)
    return result


@op(T=NUMBERS, Tindices=INDICES, shape=sorted_shape)
def SegmentSum(data: T, segment_ids: Tindices) -> T:
    """The sums of the runs of rows that share an id."""
    return _sorted(np.add, data, segment_ids)


@op(T=NUMBERS, Tindices=INDICES, shape=sorted_shape)
def SegmentMean(data: T, segment_ids: Tindices) -> T:
    """The means of the runs of rows that share an id, and zero for an id with no rows."""
    sums = _sorted(np.add, data, segment_ids)
    counts = np.maximum(np.bincount(segment_ids), 1).reshape(-1, *[1] * (data.ndim - 1))
    if data.dtype.kind not in "iu":
        return (sums / counts).astype(data.dtype)
    wide = sums.astype(f"{data.dtype.kind}8")
    return truncated_quotient(wide, counts.astype(wide.dtype)).astype(data.dtype)


@op(T=NUMBERS, Tindices=INDICES, shape=sorted_shape)
def SegmentProd(data: T, segment_ids: Tindices) -> T:
    """The products of the runs of rows that share an id."""
    return _sorted(np.multiply, data, segment_ids)


@op(T=REALS, Tindices=INDICES, shape=sorted_shape)
def SegmentMax(data: T, segment_ids: Tindices) -> T:
    """The greatest of each run of rows that share an id, and zero for an id with no rows."""
    return _sorted(np.maximum, data, segment_ids)


@op(T=REALS, Tindices=INDICES, shape=sorted_shape)
def SegmentMin(data: T, segment_ids: Tindices) -> T:
    """The least of each run of rows that share an id, and zero for an id with no rows."""
    return _sorted(np.minimum, data, segment_ids)


def reduce_runs(kind: str, data: Tensor, ids: Tensor, count: Any = None, power: float = 0) -> Any:
    """For expansions: each run of rows that share an id, over its length raised to `power`."""
    if power and not data.dtype.is_floating:
        return NotImplemented
    (length,), tail = sizes_of(ids), sizes_of(data)[1:]
    if count is None and (known := fact_of(ids).constant) is not None:
        count = 1 + int(known.max(initial=-1))
    elif count is None:
        count = past_greatest([narrow(ids, 0, maximum(length - 1, 0), minimum(length, 1))])
    table = full([count, product(tail)], int(kind == "product"), data.dtype)
    result = Scatter(table, ids, regroup(data, [length, product(tail)]), kind=kind, in_order=True)
    if power:
        ones = [full([rows, 1], 1, ids.dtype) for rows in (count, length)]
        lengths = cast_to(Scatter(ones[0], ids, ones[1], kind="sum", in_order=True), data.dtype)
        result /= lengths if power == 1 else Sqrt(lengths)
    return regroup(result, [count, *tail])


SegmentSum.expansion(lambda data, ids: reduce_runs("sum", data, ids))
SegmentMean.expansion(lambda data, ids: reduce_runs("sum", data, ids, power=1))
SegmentProd.expansion(lambda data, ids: reduce_runs("product", data, ids))
SegmentMax.expansion(lambda data, ids: reduce_runs("max", data, ids))
SegmentMin.expansion(lambda data, ids: reduce_runs("min", data, ids))


def run_lengths(ids: Tensor, segments: Tensor) -> Tensor:
    """How often each id occurs, or 1 if it does not, shaped to broadcast over `segments`."""
    shape = shape_vector(segments)
    counts = Maximum(UnsortedSegmentSum(OnesLike(ids), ids, shape[0]), 1)
    return Reshape(cast_to(counts, segments.dtype), ConcatV2([shape[:1], OnesLike(shape[1:])], 0))


@SegmentSum.gradient
def sum_gradient(dy: Tensor, data: Tensor, segment_ids: Tensor) -> Tensor:
    return GatherV2(dy, segment_ids, 0)


@SegmentMean.gradient
def mean_gradient(dy: Tensor, data: Tensor, segment_ids: Tensor) -> Tensor:
    return GatherV2(dy / run_lengths(segment_ids, dy), segment_ids, 0)


@SegmentMax.gradient
@SegmentMin.gradient
@UnsortedSegmentMax.gradient
@UnsortedSegmentMin.gradient
def extreme_gradient(dy: Tensor, data: Tensor, ids: Tensor, *_: Tensor, result: Tensor) -> Tensor:
    # Values that tie for the extreme share its gradient.
    count = shape_vector(result)[0]
    won = Equal(data, segment_sum_gradient(result, data, ids, count))
    winners = Maximum(UnsortedSegmentSum(cast_to(won, dy.dtype), ids, count), 1)
    return SelectV2(won, segment_sum_gradient(dy / winners, data, ids, count), 0)


@SegmentProd.gradient
@UnsortedSegmentProd.gradient
def product_gradient(dy: Tensor, data: Tensor, ids: Tensor, *_: Tensor, result: Tensor) -> Tensor:
    count = shape_vector(result)[0]

    def spread(segments: Tensor) -> Tensor:
        return segment_sum_gradient(segments, data, ids, count)

    # A zero cannot be divided out. If it is its segment's only one, it gets the others' product.
    is_zero = Equal(data, 0)
    nonzero = SelectV2(is_zero, 1, data)
    zeros = UnsortedSegmentSum(cast_to(is_zero, dtypes.int32), ids, count)
    others = SelectV2(Equal(zeros, 1), UnsortedSegmentProd(nonzero, ids, count), 0)
    return spread(dy) * conjugate(SelectV2(is_zero, spread(others), spread(result) / nonzero))


def partition_shapes(data: Fact, partitions: Fact, *, num_partitions: int) -> list[Shape]:
    if num_partitions < 1:
        raise ShapeError(f"needs at least one partition, but got {num_partitions}")
    row, known = row_shape(partitions, data), partitions.constant
    if row is None:
        return [None] * num_partitions
    return [
        (symbol() if known is None else int((known == part).sum()), *row)
        for part in range(num_partitions)
    ]


@op(T=ANY, shape=partition_shapes, outputs="num_partitions")
def DynamicPartition(data: T, partitions: Int32, *, num_partitions: int) -> list[T]:
    """For each partition, the rows of `data` that `partitions` sends there, in order."""
    check_indices(partitions, num_partitions)
    rows = data.reshape(partitions.size, *data.shape[partitions.ndim :])
    return [rows.compress(partitions.ravel() == part, 0) for part in range(num_partitions)]


@DynamicPartition.gradient
def partition_gradient(
    dy: list[Any], data: Tensor, partitions: Tensor, *, num_partitions: int, result: list[Tensor]
) -> Tensor:
    places = Range(0, Size(partitions), 1)
    parted = DynamicPartition(places, Reshape(partitions, [-1]), num_partitions=num_partitions)
    return Reshape(DynamicStitch(list(parted), or_zeros(dy, result)), shape_vector(data))
