"""The distinct elements of a vector, or slices of a tensor."""

from __future__ import annotations

import numpy as np

from plait._src.core import dtypes
from plait._src.core.dtypes import ANY, INDICES, DType
from plait._src.core.facts import Array, Fact
from plait._src.core.registry import op
from plait._src.core.signature import T, Taxis
from plait._src.core.tensor import Tensor
from plait._src.shapes.requirements import ShapeError, require_rank
from plait._src.shapes.sizes import Shape, Size, symbol


def unique_shapes(x: Fact, *, out_idx: DType) -> list[Shape]:
    if out_idx not in INDICES:
        raise TypeError(f"Unique needs `out_idx` to be int32 or int64, not {out_idx.name}.")
    (length,) = require_rank(x.shape, 1, "`x`")
    count: Size = length if length in (0, 1) else symbol()
    if x.constant is not None:
        count = len(np.unique(x.constant, equal_nan=False))
    return [(count,), (length,)]


@op(T=ANY, shape=unique_shapes, dtype="out_idx")
def Unique(x: T, *, out_idx: DType = dtypes.int32) -> tuple[T, Array]:
    """The distinct elements in order of appearance, and the place of each element among them."""
    _, firsts, places = np.unique(x, return_index=True, return_inverse=True, equal_nan=False)
    order = np.argsort(firsts)
    return x[firsts[order]], np.argsort(order)[places].astype(dtypes.numpy_dtype(out_idx))


@Unique.gradient
def refuse_gradient(dy: object, *_: Tensor) -> Tensor:
    # As in TensorFlow. The result does depend on the input, so `None` would mislead.
    raise LookupError("Distinct elements, set differences and bin counts have no gradient.")


def slices_shapes(x: Fact, axis: Fact, *, out_idx: DType) -> list[Shape]:
    (count,) = require_rank(axis.shape, 1, "`axis`")
    if count == 0:
        return unique_shapes(x, out_idx=out_idx)
    if isinstance(count, int) and count > 1:
        raise ShapeError(f"takes one axis at most, not {count}")
    axes = axis.integers()
    if x.shape is None or axes is None:
        distinct = None if x.shape is None else tuple(symbol() for _ in x.shape)
        return [distinct, unique_shapes(Fact(x.dtype, None), out_idx=out_idx)[1]]
    if not -len(x.shape) <= axes[0] < len(x.shape):
        raise ShapeError(f"has no axis {axes[0]} in a tensor of rank {len(x.shape)}")
    sizes = list(x.shape)
    (sizes[axes[0]],), places = unique_shapes(Fact(x.dtype, (sizes[axes[0]],)), out_idx=out_idx)  # type: ignore[misc]
    return [tuple(sizes), places]


@op(T=ANY, Taxis=INDICES, shape=slices_shapes, dtype="out_idx")
def UniqueV2(x: T, axis: Taxis, *, out_idx: DType = dtypes.int32) -> tuple[T, Array]:
    """`Unique` of the slices along `axis`, a vector of one number, or of none for a vector."""
    along = axis.item() if axis.size else 0
    rows = np.moveaxis(x, along, 0)[:, None]
    # Python's numbers compare as TensorFlow's do: zeros are equal, and NaN is unlike itself.
    numbers: dict[tuple[object, ...], int] = {}
    places = [numbers.setdefault(tuple(row.ravel().tolist()), len(numbers)) for row in rows]
    firsts = np.unique(places, return_index=True)[1]
    return x.take(firsts, along), np.array(places, dtypes.numpy_dtype(out_idx))


def counted_slices_shapes(x: Fact, axis: Fact, *, out_idx: DType) -> list[Shape]:
    distinct, places = slices_shapes(x, axis, out_idx=out_idx)
    axes = axis.integers()
    count = symbol() if distinct is None or axes is None else distinct[axes[0] if axes else 0]
    return [distinct, places, (count,)]


@op(T=ANY, Taxis=INDICES, shape=counted_slices_shapes, dtype="out_idx")
def UniqueWithCountsV2(
    x: T, axis: Taxis, *, out_idx: DType = dtypes.int32
) -> tuple[T, Array, Array]:
    """`UniqueV2`, and how often each distinct slice occurs."""
    distinct, places = UniqueV2.kernel(x, axis, out_idx=out_idx)
    return distinct, places, np.bincount(places).astype(places.dtype)


UniqueV2.gradient(refuse_gradient)
UniqueWithCountsV2.gradient(refuse_gradient)
