"""Sparse tensors as three strings each, so that a queue can batch them."""

from __future__ import annotations

import numpy as np

from plait._src.core import dtypes, errors
from plait._src.core.dtypes import ANY, DType
from plait._src.core.facts import Array, Fact, dtype_of_array
from plait._src.core.registry import op
from plait._src.core.signature import Int64, String, T
from plait._src.ops.encodings import parsed_array, serialized_array
from plait._src.ops.sparse import out_of_order, require_inside, require_sparse
from plait._src.shapes.requirements import require_pattern
from plait._src.shapes.sizes import Shape, symbol


def _three_strings(indices: Fact, values: Fact, shape: Fact, *, out_type: DType) -> Shape:
    require_sparse(indices, values, shape)
    if out_type is not dtypes.string:
        raise errors.unimplemented("plait serializes sparse tensors only to strings.")
    return (3,)


def _rows_of_strings(indices: Fact, values: Fact, shape: Fact, *, out_type: DType) -> Shape:
    _three_strings(indices, values, shape, out_type=out_type)
    return symbol(), 3


@op(T=ANY, shape=_three_strings, differentiable=False)
def SerializeSparse(
    sparse_indices: Int64, sparse_values: T, sparse_shape: Int64, *, out_type: DType = dtypes.string
) -> String:
    """A `TensorProto` for each of the three parts."""
    return np.array([*map(serialized_array, (sparse_indices, sparse_values, sparse_shape))], object)


@op(T=ANY, shape=_rows_of_strings, differentiable=False)
def SerializeManySparse(
    sparse_indices: Int64, sparse_values: T, sparse_shape: Int64, *, out_type: DType = dtypes.string
) -> String:
    """`SerializeSparse` of each row."""
    if len(sparse_shape) < 2 or sparse_shape[0] < 0:
        raise errors.invalid_argument(f"The shape {sparse_shape.tolist()} has no sparse rows.")
    require_inside(sparse_indices, sparse_shape)
    steps = np.diff(sparse_indices, axis=0)
    # Each index must be the greater on the first axis where it differs from the one before.
    if len(faults := np.flatnonzero(steps[np.arange(len(steps)), (steps != 0).argmax(1)] <= 0)):
        raise out_of_order(sparse_indices[faults[0] + 1])
    bounds = np.searchsorted(sparse_indices[:, 0], np.arange(sparse_shape[0] + 1))
    result = np.empty((sparse_shape[0], 3), object)
    result.fill(serialized_array(sparse_shape[1:]))
    for row, part in zip(result, map(slice, bounds, bounds[1:]), strict=True):
        row[:2] = serialized_array(sparse_indices[part, 1:]), serialized_array(sparse_values[part])
    return result


def _sparse_parts(serialized_sparse: Fact) -> list[Shape]:
    require_pattern(serialized_sparse.shape, (None, 3), "the serialized tensors")
    count, rank = symbol(), symbol()
    return [(count, rank), (count,), (rank,)]


@op(shape=_sparse_parts, dtype="dtype", differentiable=False)
def DeserializeManySparse(serialized_sparse: String, *, dtype: DType) -> tuple[Int64, Array, Int64]:
    """The serialized tensors as the rows of one, which is as wide as the widest."""
    if not len(serialized_sparse):
        raise errors.invalid_argument("There must be at least one serialized sparse tensor.")
    rows = [[*map(parsed_array, row)] for row in serialized_sparse]
    rank, wanted = rows[0][2].size, [dtypes.int64, dtype, dtypes.int64]
    for number, row in enumerate(rows):
        shapes = [(row[1].size, rank), (row[1].size,), (rank,)]
        if [*map(dtype_of_array, row)] != wanted or [part.shape for part in row] != shapes:
            message = f"Row {number} is not a sparse tensor of {dtype.name} and of rank {rank}."
            raise errors.invalid_argument(message)
    indices, values, sizes = zip(*rows, strict=True)
    owners = np.repeat(np.arange(len(rows), dtype=np.int64), [*map(len, values)])
    shape = np.array([len(rows), *np.max(sizes, axis=0)], np.int64)
    return np.column_stack([owners, np.concatenate(indices)]), np.concatenate(values), shape
