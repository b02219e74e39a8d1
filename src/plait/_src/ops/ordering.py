"""The op that ranks elements."""

from __future__ import annotations

from typing import Any, TypeAlias

import numpy as np

from plait._src.core import dtypes
from plait._src.core.dtypes import INDICES, REALS, DType
from plait._src.core.facts import Array, Fact
from plait._src.core.registry import op
from plait._src.core.signature import T
from plait._src.core.tensor import Tensor, fact_of, sizes_of
from plait._src.ops.casting import cast_to
from plait._src.ops.creation import Range
from plait._src.ops.gathering import GatherV2, UnsortedSegmentSum
from plait._src.ops.joining import Pack
from plait._src.ops.operands import scalar_size
from plait._src.ops.primitives import SEARCHABLE, Greatest, regroup
from plait._src.ops.reductions import Prod
from plait._src.ops.shaping import ExpandDims, Reshape, Shape, Size
from plait._src.shapes import sizes
from plait._src.shapes.requirements import ShapeError, require_at_most

Tk: TypeAlias = Array

_POSITIONS = INDICES | {dtypes.int16}
_MOST_INSERTED = 128
"""Compiled code keeps the greatest so far in order, which is slower than sorting for many."""


def _require_positions(dtype: DType, allowed: frozenset[DType]) -> None:
    if dtype not in allowed:
        raise TypeError(f"Positions cannot be {dtype.name}.")


def top_facts(input: Fact, k: Fact, *, index_type: DType) -> list[Fact]:
    _require_positions(index_type, _POSITIONS)
    count, shape = scalar_size(k, "`k`"), input.shape
    if shape == ():
        raise ShapeError("needs a rank of at least 1")
    if shape is not None:
        require_at_most(count, shape[-1], "cannot take the top {} of {}")
        shape = (*shape[:-1], count)
    return [Fact(input.dtype, shape), Fact(index_type, shape)]


@op(T=REALS, Tk=_POSITIONS, shape=top_facts, dtype="index_type")
def TopKV2(
    input: T, k: Tk, *, sorted: bool = True, index_type: DType = dtypes.int32
) -> tuple[T, Array]:
    """The `k` greatest of the last axis, greatest first, and where they are. Ties keep order."""
    order = Greatest.kernel(input, count=int(k))
    return np.take_along_axis(input, order, -1), order.astype(dtypes.numpy_dtype(index_type))


@TopKV2.expansion
def expand_top(input: Tensor, k: Tensor, *, index_type: DType) -> Any:
    (*outer, length), known = sizes_of(input), fact_of(k).integers()
    if input.dtype not in SEARCHABLE or known is None or known[0] > _MOST_INSERTED:
        return NotImplemented
    rows = regroup(input, [sizes.product(outer), length])
    order = Greatest(rows, count=known[0])
    found = GatherV2(rows, order, 1, batch_dims=1), cast_to(order, index_type)
    return [regroup(each, [*outer, known[0]]) for each in found]


@TopKV2.gradient
def top_gradient(dy: list[Any], input: Tensor, k: Tensor, *, result: list[Tensor]) -> Tensor | None:
    if dy[0] is None:
        return None
    shape = Shape(input)
    rows = Prod(shape[:-1], 0)
    places = Reshape(cast_to(result[1], dtypes.int32), Pack([rows, cast_to(k, dtypes.int32)]))
    places += ExpandDims(Range(0, rows, 1) * shape[-1], 1)
    flat = UnsortedSegmentSum(Reshape(dy[0], [-1]), Reshape(places, [-1]), Size(input))
    return Reshape(flat, shape)
