"""Joining sparse tensors along an axis."""

from __future__ import annotations

import numpy as np

from plait._src.core.dtypes import ANY
from plait._src.core.facts import Fact
from plait._src.core.registry import op
from plait._src.core.signature import Int64, T
from plait._src.ops.sparse import require_inside, require_sparse
from plait._src.shapes.requirements import ShapeError, normalize_axis, require_equal, require_rank
from plait._src.shapes.sizes import Shape, Size


def joined_shapes(
    indices: list[Fact], values: list[Fact], shapes: list[Fact], *, concat_dim: int
) -> list[Shape]:
    if not len(indices) == len(values) == len(shapes) > 0:
        raise ShapeError("needs indices, values and a shape for each of its tensors")
    total: Size = 0
    rank = require_rank(shapes[0].shape, 1, "a dense shape")[0]
    for parts in zip(indices, values, shapes, strict=True):
        count, own = require_sparse(*parts)
        total, rank = total + count, require_equal(rank, own, "cannot join the ranks {} and {}")
    if isinstance(rank, int):
        normalize_axis(concat_dim, rank)
    return [(total, rank), (total,), (rank,)]


@op(T=ANY, shape=joined_shapes, differentiable=False)
def SparseConcat(
    indices: list[Int64], values: list[T], shapes: list[Int64], *, concat_dim: int
) -> tuple[Int64, T, Int64]:
    """The entries of all the tensors, each moved along the axis past those before it, in order."""
    sizes, axis = np.stack(shapes), normalize_axis(concat_dim, len(shapes[0]))
    for places, shape in zip(indices, shapes, strict=True):
        require_inside(places, shape)
    along = np.arange(sizes.shape[1]) == axis
    if (sizes != sizes[0])[:, ~along].any() or (sizes < 0).any():
        raise ShapeError(f"cannot join the shapes {sizes.tolist()} along axis {axis}")
    ends = sizes.cumsum(0) * along
    starts = ends - sizes * along
    moved = np.concatenate([each + start for each, start in zip(indices, starts, strict=True)])
    order = np.lexsort(moved.T[::-1])
    return moved[order], np.concatenate(values)[order], np.where(along, ends[-1], sizes[0])
