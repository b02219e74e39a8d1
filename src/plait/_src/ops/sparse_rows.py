"""What embedding a sparse batch needs: reductions of chosen rows, and filling empty rows."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np

from plait._src.core import errors
from plait._src.core.dtypes import ANY, FLOATS, INDICES, REALS
from plait._src.core.facts import Array, Fact
from plait._src.core.registry import Op, op
from plait._src.core.signature import Bool, Int64, T, Tidx, Tnumsegments
from plait._src.core.tensor import Tensor, fact_of, sizes_of
from plait._src.ops.gathering import GatherV2, UnsortedSegmentSum, check_indices, checked_indices
from plait._src.ops.logic import SelectV2
from plait._src.ops.reductions import Sum
from plait._src.ops.segments import reduce_runs, run_lengths, sorted_shape
from plait._src.ops.shaping import shape_vector
from plait._src.ops.sparse import require_sparse
from plait._src.ops.transcendental import Sqrt
from plait._src.shapes import proofs
from plait._src.shapes.requirements import ShapeError, require_rank, require_size
from plait._src.shapes.sizes import Shape, product, symbol

Tsegmentids: TypeAlias = Array


def segments_shape(data: Fact, indices: Fact, segment_ids: Fact, *num_segments: Fact) -> Shape:
    (length,) = require_rank(indices.shape, 1, "`indices`")
    if data.shape == ():
        raise ShapeError("needs data with a rank of at least 1")
    shape = sorted_shape(Fact(data.dtype, (length, *(data.shape or ())[1:])), segment_ids)
    for count in num_segments:
        require_rank(count.shape, 0, "`num_segments`")
        known = count.integers()
        if known and known[0] < 0:
            raise ShapeError(f"cannot make {known[0]} segments")
        shape = shape and (known[0] if known else symbol(), *shape[1:])
    return None if data.shape is None else shape


def _reduced(power: float, data: Array, indices: Array, ids: Array, count: Any = None) -> Array:
    """The sum of each segment's rows, over their number raised to `power`."""
    needed = 1 + int(ids.max(initial=-1))
    count = needed if count is None else count.item()
    if ids.size and (ids[0] < 0 or (ids[1:] < ids[:-1]).any() or needed > count):
        raise errors.invalid_argument(f"Segment ids must be in order, and in [0, {count}).")
    check_indices(indices, len(data))
    starts = np.flatnonzero(np.diff(ids, prepend=-1))
    wide = np.float32 if data.dtype.itemsize == 2 and data.dtype.kind not in "iu" else data.dtype
    sums = np.add.reduceat(data[indices], starts, 0, wide)
    if power:
        sums = (sums.T / np.diff(starts, append=len(ids)) ** power).T
    result = np.zeros((count, *data.shape[1:]), data.dtype)
    result[ids[starts]] = sums
    return result


_COMMON: dict[str, Any] = {"Tidx": INDICES, "Tsegmentids": INDICES, "shape": segments_shape}


@op(T=REALS, **_COMMON)
def SparseSegmentSum(data: T, indices: Tidx, segment_ids: Tsegmentids) -> T:
    """The sums of the rows at `indices` that share an id."""
    return _reduced(0, data, indices, segment_ids)


@op(T=FLOATS, **_COMMON)
def SparseSegmentMean(data: T, indices: Tidx, segment_ids: Tsegmentids) -> T:
    """The means of the rows at `indices` that share an id."""
    return _reduced(1, data, indices, segment_ids)


@op(T=FLOATS, **_COMMON)
def SparseSegmentSqrtN(data: T, indices: Tidx, segment_ids: Tsegmentids) -> T:
    """The sums of the rows at `indices` that share an id, over the root of their number."""
    return _reduced(0.5, data, indices, segment_ids)


@op(T=REALS, Tnumsegments=INDICES, **_COMMON)
def SparseSegmentSumWithNumSegments(
    data: T, indices: Tidx, segment_ids: Tsegmentids, num_segments: Tnumsegments
) -> T:
    """`SparseSegmentSum`, filled up with zeros to `num_segments` rows."""
    return _reduced(0, data, indices, segment_ids, num_segments)


@op(T=FLOATS, Tnumsegments=INDICES, **_COMMON)
def SparseSegmentMeanWithNumSegments(
    data: T, indices: Tidx, segment_ids: Tsegmentids, num_segments: Tnumsegments
) -> T:
    """`SparseSegmentMean`, filled up with zeros to `num_segments` rows."""
    return _reduced(1, data, indices, segment_ids, num_segments)


@op(T=FLOATS, Tnumsegments=INDICES, **_COMMON)
def SparseSegmentSqrtNWithNumSegments(
    data: T, indices: Tidx, segment_ids: Tsegmentids, num_segments: Tnumsegments
) -> T:
    """`SparseSegmentSqrtN`, filled up with zeros to `num_segments` rows."""
    return _reduced(0.5, data, indices, segment_ids, num_segments)


def _define(ops: Sequence[Op], power: float) -> None:
    """Give these ops their gradient and their expansion."""

    def gradient(dy: Tensor, data: Tensor, indices: Tensor, ids: Tensor, *_: Tensor) -> Tensor:
        if power:
            lengths = run_lengths(ids, dy)
            dy /= lengths if power == 1 else Sqrt(lengths)
        return UnsortedSegmentSum(GatherV2(dy, ids, 0), indices, shape_vector(data)[0])

    def expand(data: Tensor, indices: Tensor, ids: Tensor, *number: Tensor) -> Any:
        count = require_size((fact_of(number[0]).sizes() or ())[0]) if number else None
        if not proofs.at_most(1, product(sizes_of(data)[1:])):
            # A gather of empty rows would let any index pass.
            indices = checked_indices(indices, sizes_of(data)[0])
        return reduce_runs("sum", GatherV2(data, indices, 0), ids, count, power)

    for each in ops:
        each.gradient(gradient)
        each.expansion(expand)


_define([SparseSegmentSum, SparseSegmentSumWithNumSegments], 0)
_define([SparseSegmentMean, SparseSegmentMeanWithNumSegments], 1)
_define([SparseSegmentSqrtN, SparseSegmentSqrtNWithNumSegments], 0.5)


def filled_shapes(indices: Fact, values: Fact, dense_shape: Fact, default: Fact) -> list[Shape]:
    (given, rank), count = require_sparse(indices, values, dense_shape), symbol()
    require_rank(default.shape, 0, "the default value")
    if rank == 0:
        raise ShapeError("needs a rank of at least 1")
    return [(count, rank), (count,), (dense_shape.as_shape() or (symbol(),))[:1], (given,)]


@op(T=ANY, shape=filled_shapes)
def SparseFillEmptyRows(
    indices: Int64, values: T, dense_shape: Int64, default_value: T
) -> tuple[Int64, T, Bool, Int64]:
    """The entries by row, with one added to each empty row; those rows; and each entry's place."""
    rows, count = indices[:, 0], dense_shape.item(0)
    check_indices(rows, count)
    is_empty = np.bincount(rows, minlength=count) == 0
    (empty,) = is_empty.nonzero()
    if not len(empty) and not np.count_nonzero(rows[1:] < rows[:-1]):
        return indices, values, is_empty, np.arange(len(rows))
    added = np.zeros((len(empty), indices.shape[1]), np.int64)
    added[:, 0] = empty
    every = np.concatenate([indices, added])
    order = every[:, 0].argsort(kind="stable")
    filled = np.concatenate([values, default_value.repeat(len(added))])
    return every.take(order, 0), filled[order], is_empty, order.argsort()[: len(indices)]


@SparseFillEmptyRows.gradient
def filled_gradient(dy: list[Tensor], *_: Tensor, result: list[Tensor]) -> Any:
    was_added = GatherV2(result[2], result[0][:, 0], 0)
    return None, GatherV2(dy[1], result[3], 0), None, Sum(SelectV2(was_added, dy[1], 0), 0)
