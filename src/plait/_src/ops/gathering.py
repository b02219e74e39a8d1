"""Ops that pick entries by index along one axis, and that add them back up."""

from __future__ import annotations

import math
import operator
from collections.abc import Sequence
from typing import Any

import numpy as np

from plait._src.core import dtypes, errors
from plait._src.core.dtypes import ANY, INDICES, NUMBERS
from plait._src.core.facts import Array, Fact
from plait._src.core.indexed_slices import IndexedSlices
from plait._src.core.registry import OPS, op
from plait._src.core.signature import Int64, T, Taxis, Tindices, Tnumsegments, Tparams
from plait._src.core.tensor import Tensor, fact_of, sizes_of
from plait._src.ops.creation import Fill, Range, zero_of
from plait._src.ops.joining import ConcatV2
from plait._src.ops.operands import agreed_sizes, scalar_size, single_integer, static_integer
from plait._src.ops.primitives import (
    Checked,
    Join,
    Reduce,
    Scatter,
    Take,
    full,
    permute,
    positions,
    regroup,
    size_tensor,
)
from plait._src.ops.shaping import Reshape, Size, Transpose, rank_operand, shape_vector
from plait._src.shapes import proofs
from plait._src.shapes.requirements import (
    ShapeError,
    fresh_shape,
    normalize_axis,
    require_rank,
    show,
)
from plait._src.shapes.sizes import Shape, maximum, product, symbol


def check_indices(indices: Array, limit: int) -> None:
    if 0 < indices.size <= 32:
        # NumPy's reductions take microseconds to start.
        listed = indices.ravel().tolist()
        if min(listed) >= 0 and max(listed) < limit:
            return
    if indices.size and not 0 <= indices.min() <= indices.max() < limit:
        wrong = indices[(indices < 0) | (indices >= limit)].flat[0]
        raise errors.invalid_argument(f"The index {wrong} is not in [0, {limit}).")


def checked_indices(indices: Tensor, limit: Any) -> Tensor:
    """For expansions: `indices` as int64, with a check that each is below the size `limit`."""
    if indices.dtype is not dtypes.int64:
        indices = OPS["Cast"](indices, DstT=dtypes.int64)
    holds = (indices >= 0) & (indices < size_tensor(limit))
    return Checked(indices, holds, message="An index is out of range.")


def past_greatest(vectors: Sequence[Tensor]) -> Any:
    """For expansions: the least size that is above all these indices."""
    highest = OPS["Maximum"](Reduce(Join(list(vectors), axis=0), kind="max", axes=[0]), -1)
    count = OPS["Cast"](regroup(highest, []), DstT=dtypes.int64) + 1
    return maximum((fact_of(count).sizes() or ())[0], 0)


def _gather_axes(rank: int, index_rank: int, axis: int, batch_dims: int) -> tuple[int, int]:
    axis = normalize_axis(axis, rank)
    if not -index_rank <= batch_dims <= index_rank:
        raise ShapeError(f"cannot take {batch_dims} batch axes from indices of rank {index_rank}")
    batch_dims += index_rank if batch_dims < 0 else 0
    if batch_dims > axis:
        raise ShapeError(f"needs its axis, {axis}, to come after the {batch_dims} batch axes")
    return axis, batch_dims


def _gathered_shape(params: Shape, indices: Shape, axis: int | None, batch_dims: int) -> Shape:
    if params == ():
        raise ShapeError("cannot gather from a scalar")
    if params is None or indices is None:
        return None
    along, batch = _gather_axes(len(params), len(indices), -1 if axis is None else axis, batch_dims)
    shared = agreed_sizes(params[:batch], indices[:batch], "the batch axes")
    if axis is None:
        return shared + fresh_shape(len(params) + len(indices) - 2 * batch - 1)
    return (*shared, *params[batch:along], *indices[batch:], *params[along + 1 :])


def gather_v2_shape(params: Fact, indices: Fact, axis: Fact, *, batch_dims: int) -> Shape:
    require_rank(axis.shape, 0, "the axis")
    along = single_integer(axis, "the axis")
    return _gathered_shape(params.shape, indices.shape, along, batch_dims)


def _gather(params: Array, indices: Array, axis: int, batch_dims: int) -> Array:
    axis, batch = _gather_axes(params.ndim, indices.ndim, axis, batch_dims)
    shape = params.shape[:axis] + indices.shape[batch:] + params.shape[axis + 1 :]
    if params.shape[:batch] != indices.shape[:batch]:
        raise ValueError("the batch axes differ")
    if 0 in shape:
        return np.empty(shape, params.dtype)
    check_indices(indices, params.shape[axis])
    if not batch:
        return params.take(indices.reshape(-1), axis).reshape(shape)
    count = math.prod(params.shape[:batch])
    table = params.reshape(count, math.prod(params.shape[batch:axis]), params.shape[axis], -1)
    picked = table[np.arange(count)[:, None], :, indices.reshape(count, -1)]
    return picked.swapaxes(1, 2).reshape(shape)


@op(
    Tparams=ANY,
    Tindices=INDICES,
    Taxis=INDICES,
    shape=gather_v2_shape,
    self_checking=True,
    carries_values=True,
)
def GatherV2(params: Tparams, indices: Tindices, axis: Taxis, *, batch_dims: int = 0) -> Tparams:
    """The entries `indices` of one axis. The first `batch_dims` axes of both inputs pair up."""
    return _gather(params, indices, operator.index(axis), batch_dims)


def gather_shape(params: Fact, indices: Fact) -> Shape:
    return _gathered_shape(params.shape, indices.shape, 0, 0)


@op(Tparams=ANY, Tindices=INDICES, shape=gather_shape, self_checking=True, carries_values=True)
def Gather(params: Tparams, indices: Tindices, *, validate_indices: bool = True) -> Tparams:
    """The rows `indices` of `params`. Indices are always validated, as in TensorFlow."""
    return _gather(params, indices, 0, 0)


@Gather.gradient
def gather_gradient(dy: Tensor, params: Tensor, indices: Tensor) -> IndexedSlices:
    shape = shape_vector(params)
    if indices.ndim != 1:
        count = Reshape(Size(indices), [1])
        dy, indices = Reshape(dy, ConcatV2([count, shape[1:]], 0)), Reshape(indices, count)
    return IndexedSlices(dy, indices, shape)


@GatherV2.gradient
def gather_v2_gradient(
    dy: Tensor, params: Tensor, indices: Tensor, axis: Tensor, *, batch_dims: int
) -> Any:
    along: Any = static_integer(axis)
    if along is None:
        along = OPS["Cast"](Reshape(axis, []), DstT=dtypes.int32) % rank_operand(params)
    elif along < 0:
        along += rank_operand(params)
    if isinstance(along, int) and along == 0:
        return gather_gradient(dy, params, indices)
    batch = batch_dims + rank_operand(indices) if batch_dims < 0 else batch_dims
    shape = shape_vector(params)
    spans = shape[:batch], shape[batch:along], shape_vector(indices)[batch:], shape[along + 1 :]
    count, outer, picks, inner = (OPS["Prod"](span, 0) for span in spans)
    length = shape[along]
    rows = Transpose(Reshape(dy, [count, outer, picks, inner]), [0, 2, 1, 3])
    offsets = OPS["Cast"](Range(0, count, 1) * length, DstT=indices.dtype)
    targets = Reshape(indices, [count, picks]) + offsets[:, None]
    sums = Reshape(UnsortedSegmentSum(rows, targets, count * length), [count, length, outer, inner])
    return Reshape(Transpose(sums, [0, 2, 1, 3]), shape)


def _expand_gather(params: Tensor, indices: Tensor, axis: int, batch_dims: int) -> Tensor:
    shape, index_shape = sizes_of(params), sizes_of(indices)
    axis, batch = _gather_axes(len(shape), len(index_shape), axis, batch_dims)
    outer, length, inner = product(shape[batch:axis]), shape[axis], product(shape[axis + 1 :])
    count, picks = product(shape[:batch]), product(index_shape[batch:])
    if batch:
        # Each batch's entries follow the last one's, along one long axis.
        params = permute(regroup(params, [count, outer, length, inner]), [1, 0, 2, 3])
        offsets = positions([count, picks], 0, dtypes.int64) * size_tensor(length)
        indices = checked_indices(regroup(indices, [count, picks]), length) + offsets
    taken = Take(regroup(params, [outer, count * length, inner]), regroup(indices, [count * picks]))
    if batch:
        taken = permute(regroup(taken, [outer, count, picks, inner]), [1, 0, 2, 3])
    return regroup(taken, [*shape[:axis], *index_shape[batch:], *shape[axis + 1 :]])


@GatherV2.expansion
def expand_gather_v2(params: Tensor, indices: Tensor, axis: Tensor, *, batch_dims: int) -> Any:
    axes = fact_of(axis).integers()
    return NotImplemented if axes is None else _expand_gather(params, indices, axes[0], batch_dims)


@Gather.expansion
def expand_gather(params: Tensor, indices: Tensor) -> Tensor:
    return _expand_gather(params, indices, 0, 0)


def segment_sum_shape(data: Fact, segment_ids: Fact, num_segments: Fact) -> Shape:
    count = scalar_size(num_segments, "`num_segments`")
    if data.shape is None or segment_ids.shape is None:
        return None
    rank = len(segment_ids.shape)
    if rank > len(data.shape):
        shapes = f"{show(segment_ids.shape)} and {show(data.shape)}"
        raise ShapeError(f"needs the shape of the ids to start that of the data, but got {shapes}")
    agreed_sizes(data.shape[:rank], segment_ids.shape, "the ids and the data")
    return (count, *data.shape[rank:])


@op(T=NUMBERS, Tindices=INDICES, Tnumsegments=INDICES, shape=segment_sum_shape)
def UnsortedSegmentSum(data: T, segment_ids: Tindices, num_segments: Tnumsegments) -> T:
    """The sums of the entries of `data` that share an id. Negative ids are left out."""
    tail = data.shape[segment_ids.ndim :]
    ids, rows = segment_ids.reshape(-1), data.reshape(segment_ids.size, *tail)
    if ids.size and ids.min() < 0:
        ids, rows = ids[ids >= 0], rows[ids >= 0]
    check_indices(ids, num_segments.item())
    result = np.zeros((num_segments.item(), *tail), data.dtype)
    combine_rows(np.add, result, ids, rows)
    return result


def combine_rows(combine: np.ufunc, table: Array, ids: Array, rows: Array) -> None:
    """Combine `rows` in turn into the rows `ids` of the contiguous array `table`."""
    # `ufunc.at` has a fast loop only for vectors.
    width = math.prod(table.shape[1:])
    cells = ids.astype(np.intp)[:, None] * width + np.arange(width)
    combine.at(table.reshape(-1), cells.reshape(-1), rows.reshape(-1))


def rows_or_zeros(table: Tensor, ids: Tensor) -> Tensor:
    """The rows `ids` of `table`, with zeros for a negative id."""
    zeros = Fill(ConcatV2([[1], shape_vector(table)[1:]], 0), zero_of(table.dtype))
    return GatherV2(ConcatV2([zeros, table], 0), OPS["Maximum"](ids, -1) + 1, 0)


@UnsortedSegmentSum.gradient
def segment_sum_gradient(dy: Tensor, data: Tensor, segment_ids: Tensor, count: Tensor) -> Tensor:
    return rows_or_zeros(dy, segment_ids)


@UnsortedSegmentSum.expansion
def expand_segment_sum(data: Tensor, segment_ids: Tensor, count: Tensor, *, result: Fact) -> Any:
    if not result.shape or fact_of(count).value is None:
        return NotImplemented
    rows, width = product(sizes_of(segment_ids)), product(result.shape[1:])
    table = full([result.shape[0], width], 0, data.dtype)
    ids, updates = regroup(segment_ids, [rows]), regroup(data, [rows, width])
    return regroup(Scatter(table, ids, updates, kind="sum", skip_negative=True), result.shape)


def where_shape(input: Fact) -> Shape:
    rank = symbol() if input.rank is None else input.rank
    if input.constant is not None:
        return int(np.count_nonzero(input.constant)), rank
    is_empty = input.shape is not None and proofs.equal(product(input.shape), 0)
    return 0 if is_empty else symbol(), rank


@op(T=NUMBERS | {dtypes.bool}, shape=where_shape, self_checking=True, differentiable=False)
def Where(input: T) -> Int64:
    """The position of each element that is true or not zero, one in each row."""
    if not input.ndim:
        raise errors.invalid_argument("Where needs a rank of at least 1.")
    if input.ndim == 1:
        return input.nonzero()[0].reshape(-1, 1)
    return np.argwhere(input).astype(np.int64, copy=False)
