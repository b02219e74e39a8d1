"""The closest sequence that never rises."""

from __future__ import annotations

from typing import Any

import numpy as np

from plait._src.core import dtypes
from plait._src.core.dtypes import REALS, DType
from plait._src.core.facts import Array, Fact
from plait._src.core.registry import op
from plait._src.core.signature import Int32, T
from plait._src.core.tensor import Tensor
from plait._src.ops import shaping
from plait._src.ops.arithmetic import Maximum
from plait._src.ops.casting import Cast
from plait._src.ops.creation import OnesLike, Range, ZerosLike
from plait._src.ops.gathering import GatherV2, UnsortedSegmentSum
from plait._src.ops.reductions import Prod
from plait._src.shapes.requirements import ShapeError
from plait._src.shapes.sizes import Shape


def fitted_shapes(input: Fact, *, output_dtype: DType) -> list[Shape]:
    if not output_dtype.is_floating:
        raise ShapeError(f"gives floats, not {output_dtype.name}")
    return [input.shape, input.shape]


@op(T=REALS, shape=fitted_shapes, dtype="output_dtype")
def IsotonicRegression(input: T, *, output_dtype: DType = dtypes.float32) -> tuple[Array, Int32]:
    """The least-squares fit along the last axis, and the number of each element's level run."""
    shape, input = input.shape, np.atleast_1d(input)
    fitted, runs = np.empty(input.shape), np.empty(input.shape, np.int32)
    for row in np.ndindex(input.shape[:-1]):
        sums: list[float] = []
        counts: list[int] = []
        for total in input[row].astype(np.float64).tolist():
            count = 1
            while sums and sums[-1] / counts[-1] < total / count:
                total, count = total + sums.pop(), count + counts.pop()
            sums.append(total)
            counts.append(count)
        runs[row] = np.repeat(np.arange(len(counts)), np.array(counts, int))
        fitted[row] = np.divide(sums, counts)[runs[row]]
    return fitted.astype(output_dtype.as_numpy_dtype).reshape(shape), runs.reshape(shape)


@IsotonicRegression.gradient
def isotonic_gradient(dy: list[Tensor | None], input: Tensor, *, result: Any) -> Tensor:
    if dy[0] is None:
        return ZerosLike(input)
    shape, size = shaping.Shape(input), shaping.Size(input)
    width = Maximum(Prod(shape[-1:], 0), 1)
    runs = shaping.Reshape(Range(0, size, 1) // width * width, shape) + result[1]
    sums, counts = (UnsortedSegmentSum(x, runs, size) for x in (dy[0], OnesLike(dy[0])))
    return Cast(GatherV2(sums, runs, 0) / GatherV2(counts, runs, 0), DstT=input.dtype)
