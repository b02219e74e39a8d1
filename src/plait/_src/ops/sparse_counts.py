"""Counting the numbers in each row into a sparse tensor, as Keras's sparse encodings do."""

from __future__ import annotations

from typing import TypeAlias

import numpy as np

from plait._src.core import dtypes, errors
from plait._src.core.dtypes import INDICES
from plait._src.core.facts import Array, Fact
from plait._src.core.registry import op
from plait._src.core.signature import Int64, T
from plait._src.ops.unique import refuse_gradient
from plait._src.shapes.requirements import ShapeError
from plait._src.shapes.sizes import Shape, symbol

output_type: TypeAlias = Array


def counts_shapes(values: Fact, weights: Fact) -> list[Shape]:
    if values.rank not in (None, 1, 2):
        raise ShapeError(f"needs a vector or a matrix, not {values}")
    count, rank = symbol(), values.rank or symbol()
    return [(count, rank), (count,), (rank,)]


@op(
    T=INDICES,
    output_type=INDICES | {dtypes.float32, dtypes.float64},
    shape=counts_shapes,
)
def DenseCountSparseOutput(
    values: T,
    weights: output_type,
    *,
    binary_output: bool,
    minlength: int = -1,
    maxlength: int = -1,
) -> tuple[Int64, output_type, Int64]:
    """How often each number occurs in each row, or the sum of its weights there."""
    if weights.size and weights.shape != values.shape:
        raise ShapeError(f"got weights of shape {list(weights.shape)} for {list(values.shape)}")
    if (values < 0).any():
        raise errors.invalid_argument("Only numbers that are not negative can be counted.")
    kept = values < maxlength if maxlength > 0 else values >= 0
    found = np.stack([*kept.nonzero()[:-1], values[kept]], 1).astype(np.int64)
    indices, places = np.unique(found, axis=0, return_inverse=True)
    counts = np.full(len(indices), binary_output, weights.dtype)
    if not binary_output:
        np.add.at(counts, places.ravel(), weights[kept] if weights.size else 1)
    size = max(found[:, -1].max(initial=0) + 1, minlength) if maxlength < 0 else maxlength
    return indices, counts, np.array([*values.shape[:-1], size], np.int64)


DenseCountSparseOutput.gradient(refuse_gradient)
