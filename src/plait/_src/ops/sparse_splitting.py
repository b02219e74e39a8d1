"""Splitting a sparse tensor along an axis."""

from __future__ import annotations

import itertools

import numpy as np

from plait._src.core import dtypes
from plait._src.core.facts import Array, Fact
from plait._src.core.registry import op
from plait._src.core.signature import Int64, T
from plait._src.ops.sparse import require_inside, require_sparse
from plait._src.ops.unique import refuse_gradient
from plait._src.shapes.requirements import ShapeError, normalize_axis, require_rank
from plait._src.shapes.sizes import symbol


def part_facts(
    split_dim: Fact, indices: Fact, values: Fact, shape: Fact, *, num_split: int
) -> list[Fact]:
    if num_split < 1:
        raise ShapeError(f"needs `num_split` to be positive, not {num_split}")
    require_rank(split_dim.shape, 0, "`split_dim`")
    _, rank = require_sparse(indices, values, shape)
    counts = [symbol() for _ in range(num_split)]
    return [
        *(Fact(dtypes.int64, (count, rank)) for count in counts),
        *(Fact(values.dtype, (count,)) for count in counts),
        *(Fact(dtypes.int64, (rank,)) for _ in counts),
    ]


@op(T=dtypes.ANY, shape=part_facts, outputs=("num_split",) * 3)
def SparseSplit(
    split_dim: Int64, indices: Int64, values: T, shape: Int64, *, num_split: int
) -> tuple[list[Int64], list[T], list[Int64]]:
    """The entries of each part. If the parts cannot be equal, the first ones are longer by 1."""
    axis = normalize_axis(int(split_dim), len(shape))
    if num_split > shape[axis]:
        raise ValueError(f"cannot make {num_split} parts of an axis of size {shape[axis]}")
    require_inside(indices, shape)
    along, (least, extra) = np.arange(len(shape)) == axis, divmod(int(shape[axis]), num_split)
    starts = [least * part + min(extra, part) for part in range(num_split + 1)]
    parts: list[tuple[Array, ...]] = []
    for start, stop in itertools.pairwise(starts):
        kept = (start <= indices[:, axis]) & (indices[:, axis] < stop)
        sizes = np.where(along, stop - start, shape)
        parts.append((indices[kept] - start * along, values[kept], sizes))
    return [part[index] for index in range(3) for part in parts]  # type: ignore[return-value]


SparseSplit.gradient(refuse_gradient)
