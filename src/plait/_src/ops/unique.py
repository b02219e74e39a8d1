"""The distinct elements of a vector."""

from __future__ import annotations

import numpy as np

from plait._src.core import dtypes
from plait._src.core.dtypes import ANY, INDICES, DType
from plait._src.core.facts import Array, Fact
from plait._src.core.registry import op
from plait._src.core.signature import T
from plait._src.core.tensor import Tensor
from plait._src.shapes.requirements import require_rank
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
