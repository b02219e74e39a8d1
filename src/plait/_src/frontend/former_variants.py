"""Rarer ops of model files that are a few of plait's ops together, and are read as such calls."""

from __future__ import annotations

from typing import Any

from plait._src.core import errors
from plait._src.core.dtypes import DType
from plait._src.core.registry import OPS
from plait._src.core.tensor import Tensor, fact_of
from plait._src.frontend.former_ops import reads
from plait._src.ops import zero_factors
from plait._src.ops.casting import cast_to, conjugate


@reads("DeepCopy")
def _copy(x: Tensor) -> Tensor:
    return OPS["Identity"](x)


@reads("Empty")
def _empty(shape: Tensor, *, dtype: DType) -> Tensor:
    return OPS["Fill"](shape, cast_to(OPS["Size"](shape) * 0, dtype))


@reads("InplaceUpdate")
def _replace_rows(x: Tensor, i: Tensor, v: Tensor) -> Tensor:
    return OPS["TensorScatterUpdate"](x, i[:, None] % OPS["Shape"](x)[0], v)


@reads("InplaceAdd")
def _add_rows(x: Tensor, i: Tensor, v: Tensor) -> Tensor:
    return OPS["TensorScatterAdd"](x, i[:, None] % OPS["Shape"](x)[0], v)


@reads("ConjugateTranspose")
def _conjugate_transpose(x: Tensor, perm: Tensor) -> Tensor:
    return OPS["Transpose"](conjugate(x), perm)


@reads("ReciprocalGrad", "InvGrad")
def _reciprocal_back(y: Tensor, dy: Tensor) -> Tensor:
    y = conjugate(y)
    return -dy * y * y


@reads("Xdivy")
def _divide_unless_zero(x: Tensor, y: Tensor) -> Tensor:
    return zero_factors.quotient(x, y)


@reads("ParallelDynamicStitch")
def _stitch(*inputs: Tensor, N: int) -> Tensor:
    return OPS["DynamicStitch"](list(inputs[:N]), list(inputs[N:]))


def _aligned_left(name: str) -> None:
    reads(f"{name}V2")(lambda *inputs: OPS[f"{name}V3"](*inputs, align="LEFT_LEFT"))


for _name in ("MatrixDiag", "MatrixDiagPart", "MatrixSetDiag"):
    _aligned_left(_name)


def _windows(ksize: Tensor, strides: Tensor) -> dict[str, Any]:
    known = {"ksize": fact_of(ksize).constant, "strides": fact_of(strides).constant}
    if any(value is None for value in known.values()):
        raise errors.unimplemented("plait pools only with constant windows and strides.")
    return {name: value.tolist() for name, value in known.items() if value is not None}


@reads("MaxPoolV2")
def _pool(
    input: Tensor, ksize: Tensor, strides: Tensor, *, padding: str, data_format: str = "NHWC"
) -> Tensor:
    windows = _windows(ksize, strides)
    return OPS["MaxPool"](input, padding=padding, data_format=data_format, **windows)


@reads("MaxPoolGradV2")
def _pool_back(
    x: Tensor, y: Tensor, dy: Tensor, ksize: Tensor, strides: Tensor,
    *, padding: str, data_format: str = "NHWC",
) -> Tensor:  # fmt: skip
    windows = _windows(ksize, strides)
    return OPS["MaxPoolGrad"](x, y, dy, padding=padding, data_format=data_format, **windows)


def _spread(dy: Tensor, indices: Tensor, segments: Tensor, rows: Tensor, power: float) -> Tensor:
    """The gradient of sums of rows, each divided by this power of its number of rows."""
    total = OPS["UnsortedSegmentSum"]
    counts = total(cast_to(OPS["OnesLike"](segments), dy.dtype), segments, OPS["Shape"](dy)[0])
    column = OPS["ConcatV2"]([[-1], OPS["OnesLike"](OPS["Shape"](dy)[1:])], 0)
    scaled = dy / OPS["Reshape"](OPS["Maximum"](counts, 1) ** power, column)
    return total(OPS["GatherV2"](scaled, segments, 0), indices, rows)


@reads("SparseSegmentMeanGrad")
def _mean_back(dy: Tensor, indices: Tensor, segments: Tensor, rows: Tensor) -> Tensor:
    return _spread(dy, indices, segments, rows, 1.0)


@reads("SparseSegmentSqrtNGrad")
def _root_back(dy: Tensor, indices: Tensor, segments: Tensor, rows: Tensor) -> Tensor:
    return _spread(dy, indices, segments, rows, 0.5)


@reads("SparseSlice")
def _slice(indices: Tensor, values: Tensor, shape: Tensor, start: Tensor, size: Tensor) -> Any:
    moved, gather = indices - start, OPS["GatherV2"]
    kept = OPS["Where"](OPS["All"]((moved >= 0) & (moved < size), 1))[:, 0]
    sizes = OPS["Maximum"](OPS["Minimum"](size, shape - start), 0)
    return gather(moved, kept, 0), gather(values, kept, 0), sizes
