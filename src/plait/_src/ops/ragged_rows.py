"""Making, counting and listing rows of unequal lengths, as models of text do in their graphs."""

from __future__ import annotations

from typing import Any, TypeAlias

import numpy as np

from plait._src.core import dtypes, errors
from plait._src.core.dtypes import ANY, INDICES, DType
from plait._src.core.facts import Array, Fact
from plait._src.core.registry import op
from plait._src.core.signature import Int64, T, Tidx
from plait._src.core.tensor import Tensor
from plait._src.ops.operands import scalar_size
from plait._src.ops.shaping import Reshape, shape_vector
from plait._src.ops.unique import refuse_gradient
from plait._src.shapes.requirements import ShapeError, require_equal, require_rank, require_size
from plait._src.shapes.sizes import Shape, Size, symbol

Tsplits: TypeAlias = Array

_COUNTS = INDICES | {dtypes.float32, dtypes.float64}


def _places(splits: Array, count: int) -> tuple[Array, Array]:
    """The row of each of `count` values, and its place in that row."""
    lengths = np.diff(splits)
    if not splits.size or splits[0] or splits[-1] != count or (lengths < 0).any():
        raise errors.invalid_argument(f"Row splits must rise from 0 to {count}.")
    rows = np.repeat(np.arange(len(lengths)), lengths)
    return rows, np.arange(count) - splits[rows]


def range_facts(starts: Fact, limits: Fact, deltas: Fact, *, Tsplits: DType) -> list[Fact]:
    if Tsplits not in INDICES:
        raise TypeError(f"Row splits are int32 or int64, not {Tsplits.name}.")
    shapes = starts.shape, limits.shape, deltas.shape
    lengths = [require_rank(shape, 1, "each of its inputs")[0] for shape in shapes if shape]
    rows: Size = lengths[0] if lengths else symbol() if None in shapes else 1
    for length in lengths[1:]:
        rows = require_equal(rows, length, "got {} and {} rows")
    return [Fact(Tsplits, (rows + 1,)), Fact(starts.dtype, (symbol(),))]


@op(T=_COUNTS, shape=range_facts, dtype="Tsplits", differentiable=False)
def RaggedRange(
    starts: T, limits: T, deltas: T, *, Tsplits: DType = dtypes.int64
) -> tuple[Array, T]:
    """The row splits and the values of one range for each row. Scalars serve every row."""
    starts, limits, deltas = np.broadcast_arrays(*np.atleast_1d(starts, limits, deltas))
    if not deltas.all():
        raise errors.invalid_argument("The step of a range cannot be 0.")
    if starts.dtype.kind == "f":
        lengths = np.ceil((limits - starts) / deltas)
    else:
        lengths = -((starts.astype(np.int64) - limits) // deltas)
    lengths = np.where(np.where(deltas > 0, limits > starts, limits < starts), lengths, 0)
    kind = dtypes.numpy_dtype(Tsplits)
    if (lengths < 0).any() or not lengths.sum(dtype=float) < np.iinfo(kind).max:
        raise errors.invalid_argument(f"The ranges are too long for {Tsplits.name} row splits.")
    splits = np.concatenate([[0], np.cumsum(lengths.astype(np.int64))])
    rows, steps = _places(splits, splits[-1])
    return splits.astype(kind), starts[rows] + steps.astype(starts.dtype) * deltas[rows]


def bins_shape(splits: Fact, values: Fact, size: Fact, weights: Fact) -> Shape:
    (ends,) = require_rank(splits.shape, 1, "`splits`")
    return require_size(ends - 1), scalar_size(size, "`size`")


@op(Tidx=INDICES, T=_COUNTS, shape=bins_shape)
def RaggedBincount(
    splits: Int64, values: Tidx, size: Tidx, weights: T, *, binary_output: bool = False
) -> T:
    """How often each number below `size` occurs in each row, or the sum of its weights there."""
    values, weights = values.ravel(), weights.ravel()
    rows, _ = _places(splits, len(values))
    if (values < 0).any():
        raise errors.invalid_argument("Only numbers that are not negative can be counted.")
    if len(weights) not in (0, len(values)):
        raise errors.invalid_argument(f"There are {len(weights)} weights for {len(values)} values.")
    bins, kept = np.zeros((len(splits) - 1, size.item()), weights.dtype), values < size
    if binary_output:
        bins[rows[kept], values[kept]] = 1
    else:
        np.add.at(bins, (rows[kept], values[kept]), weights[kept] if len(weights) else 1)
    return bins


RaggedBincount.gradient(refuse_gradient)


def sparse_shapes(rt_nested_splits: list[Fact], rt_dense_values: Fact) -> list[Shape]:
    for splits in rt_nested_splits:
        require_rank(splits.shape, 1, "its row splits")
    if not rt_nested_splits or rt_dense_values.shape == ():
        raise ShapeError("needs row splits, and values with a rank of at least 1")
    count, inner = symbol(), rt_dense_values.rank
    rank = symbol() if inner is None else len(rt_nested_splits) + inner
    return [(count, rank), (count,), (rank,)]


@op(T=ANY, Tsplits=INDICES, shape=sparse_shapes)
def RaggedTensorToSparse(
    rt_nested_splits: list[Tsplits], rt_dense_values: T
) -> tuple[Int64, T, Int64]:
    """The indices, the values and the bounding shape of nested rows."""
    count, *inner = rt_dense_values.shape
    counts = [*(len(splits) - 1 for splits in rt_nested_splits), count]
    axes, shape = [np.arange(counts[0])], counts[:1]
    for splits, items in zip(rt_nested_splits, counts[1:], strict=True):
        rows, places = _places(splits, items)
        axes = [*(axis[rows] for axis in axes), places]
        shape.append(np.diff(splits).max(initial=0))
    items, *within = (axis.ravel() for axis in np.indices(rt_dense_values.shape))
    indices = np.stack([*(axis[items] for axis in axes), *within], 1).astype(np.int64)
    return indices, rt_dense_values.ravel(), np.array([*shape, *inner], np.int64)


@RaggedTensorToSparse.gradient
def sparse_gradient(dy: list[Any], splits: list[Tensor], values: Tensor) -> tuple[Any, ...]:
    return None, None if dy[1] is None else Reshape(dy[1], shape_vector(values))
