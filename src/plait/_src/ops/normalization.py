"""Batch normalization, in TensorFlow's three versions of the fused op."""

from __future__ import annotations

from typing import Any

import numpy as np

from plait._src.core import dtypes
from plait._src.core.facts import Array, Fact
from plait._src.core.registry import op
from plait._src.core.signature import T, U
from plait._src.core.tensor import Tensor, sizes_of
from plait._src.ops.activations import typed_like, widened
from plait._src.ops.casting import Cast, cast_to
from plait._src.ops.division import MulNoNan
from plait._src.ops.primitives import full, regroup, size_tensor
from plait._src.ops.reductions import Mean, Sum
from plait._src.ops.shaping import Reshape
from plait._src.ops.transcendental import Rsqrt
from plait._src.shapes.requirements import ShapeError, require_equal, require_rank
from plait._src.shapes.sizes import Shape, Size, maximum, product

_SINGLE = frozenset({dtypes.float32})
_NARROW = _SINGLE | {dtypes.float16, dtypes.bfloat16}


def _pixel_axes(data_format: str) -> tuple[int, ...]:
    return tuple(axis for axis, letter in enumerate(data_format) if letter != "C")


def _per_channel(channels: Any, data_format: str) -> list[Any]:
    """The shape in which a vector broadcasts along the channels."""
    return [channels] + [1] * (len(data_format) - 1 - data_format.index("C"))


def normalized_shapes(
    x: Fact,
    scale: Fact,
    offset: Fact,
    mean: Fact,
    variance: Fact,
    *,
    data_format: str,
    is_training: bool,
    exponential_avg_factor: float,
) -> list[Shape]:
    if data_format not in ("NHWC", "NCHW", "NDHWC", "NCDHW"):
        raise ShapeError(f"does not know the data format {data_format!r}")
    shape, axis = list(require_rank(x.shape, len(data_format), "`x`")), data_format.index("C")
    vectors = {"scale": scale, "offset": offset, "mean": mean, "variance": variance}
    # Training that does not average may be given empty statistics.
    ignored = ("mean", "variance") if is_training and exponential_avg_factor == 1 else ()
    for name, vector in vectors.items():
        (count,) = require_rank(vector.shape, 1, f"`{name}`")
        if name not in ignored:
            shape[axis] = require_equal(
                shape[axis], count, f"has {{}} channels, but {{}} in `{name}`"
            )
    return [tuple(shape), *[(shape[axis],)] * 4]


def with_spare_output(
    *inputs: Fact, data_format: str, is_training: bool, exponential_avg_factor: float
) -> list[Shape]:
    shapes = normalized_shapes(
        *inputs,
        data_format=data_format,
        is_training=is_training,
        exponential_avg_factor=exponential_avg_factor,
    )
    return [*shapes, ()]


def _moving(old: Any, new: Any, factor: float) -> Any:
    return new if factor == 1 else old * (1 - factor) + new * factor


def _normalize(
    inputs: tuple[Array, ...], epsilon: float, factor: float, data_format: str, is_training: bool
) -> Any:
    x, scale, offset, mean, variance = inputs
    along, axes = _per_channel(len(scale), data_format), _pixel_axes(data_format)
    count = product(x.shape[axis] for axis in axes)
    reported = mean, variance
    if is_training:
        mean = (np.add.reduce(widened(x), axes, np.float64) / count).astype(np.float32)
    centered = widened(x) - mean.reshape(along)
    if is_training:
        variance = (np.add.reduce(centered * centered, axes, np.float64) / count).astype(np.float32)
        unbiased = variance * (count / maximum(count - 1, 1))  # type: ignore[operator]
        reported = _moving(reported[0], mean, factor), _moving(reported[1], unbiased, factor)
    y = centered * (scale / np.sqrt(variance + epsilon)).reshape(along) + offset.reshape(along)
    return typed_like(y, x), *reported, mean, variance


@op(T=_SINGLE, shape=normalized_shapes)
def FusedBatchNorm(
    x: T,
    scale: T,
    offset: T,
    mean: T,
    variance: T,
    *,
    epsilon: float = 0.0001,
    exponential_avg_factor: float = 1.0,
    data_format: str = "NHWC",
    is_training: bool = True,
) -> tuple[T, T, T, T, T]:
    """`x` normalized; the mean and unbiased variance to keep; the mean and variance it used.

    In training it uses the batch's own statistics, and otherwise the given ones.
    """
    inputs = x, scale, offset, mean, variance
    return _normalize(inputs, epsilon, exponential_avg_factor, data_format, is_training)


@op(T=_NARROW, U=_SINGLE, shape=normalized_shapes)
def FusedBatchNormV2(
    x: T,
    scale: U,
    offset: U,
    mean: U,
    variance: U,
    *,
    epsilon: float = 0.0001,
    exponential_avg_factor: float = 1.0,
    data_format: str = "NHWC",
    is_training: bool = True,
) -> tuple[T, U, U, U, U]:
    """`FusedBatchNorm`, for 16-bit `x` too."""
    inputs = x, scale, offset, mean, variance
    return _normalize(inputs, epsilon, exponential_avg_factor, data_format, is_training)


@op(T=_NARROW, U=_SINGLE, shape=with_spare_output)
def FusedBatchNormV3(
    x: T,
    scale: U,
    offset: U,
    mean: U,
    variance: U,
    *,
    epsilon: float = 0.0001,
    exponential_avg_factor: float = 1.0,
    data_format: str = "NHWC",
    is_training: bool = True,
) -> tuple[T, U, U, U, U, U]:
    """`FusedBatchNormV2`, with a last output that only TensorFlow's GPU kernel fills."""
    inputs = x, scale, offset, mean, variance
    outputs = _normalize(inputs, epsilon, exponential_avg_factor, data_format, is_training)
    return *outputs, np.zeros((), np.float32)  # type: ignore[return-value]


def _moments(x: Tensor, axes: list[int]) -> tuple[Tensor, Tensor, Tensor]:
    """The mean, `x` less that, and the variance. A plan shares them between both directions."""
    mean = Mean(x, axes, keep_dims=True)
    centered = x - mean
    return mean, centered, Mean(centered * centered, axes, keep_dims=True)


def batch_norm_gradient(
    dy: list[Any],
    x: Tensor,
    scale: Tensor,
    offset: Tensor,
    mean: Tensor,
    variance: Tensor,
    *,
    epsilon: float,
    data_format: str,
    is_training: bool,
) -> Any:
    """As in TensorFlow, only the first output passes a gradient on, and not to given statistics."""
    if dy[0] is None:
        return (None,)
    along, axes = _per_channel(-1, data_format), list(_pixel_axes(data_format))
    upstream, wide = cast_to(dy[0], dtypes.float32), cast_to(x, dtypes.float32)
    if is_training:
        # Worked out again from `x`, so that a second derivative sees them move with it.
        _, centered, variance = _moments(wide, axes)
    else:
        centered, variance = wide - Reshape(mean, along), Reshape(variance, along)
    inverse = Rsqrt(variance + epsilon)
    # Whatever is the same for a whole channel is multiplied last, which saves passes over `x`.
    weighted, inner = upstream * centered, upstream
    if is_training:
        inner -= Mean(upstream, axes, keep_dims=True)
        inner -= centered * (Mean(weighted, axes, keep_dims=True) * inverse * inverse)
    for_x = cast_to(inner * (Reshape(scale, along) * inverse), x.dtype.base_dtype)
    # The variance of no pixels is NaN, but their gradient is zero.
    return for_x, MulNoNan(Reshape(inverse, [-1]), Sum(weighted, axes)), Sum(upstream, axes)


def _as_float(size: Size) -> Any:
    return float(size) if isinstance(size, int) else Cast(size_tensor(size), DstT=dtypes.float32)


def expand_batch_norm(
    x: Tensor,
    scale: Tensor,
    offset: Tensor,
    mean: Tensor,
    variance: Tensor,
    *,
    epsilon: float,
    exponential_avg_factor: float,
    data_format: str,
    is_training: bool,
    result: Any,
) -> Any:
    if x.dtype is not dtypes.float32:
        return NotImplemented
    x, vector, factor = regroup(x, result[0].shape), result[1].shape, exponential_avg_factor
    along, axes = _per_channel(vector[0], data_format), _pixel_axes(data_format)
    count = product(sizes_of(x)[axis] for axis in axes)

    if not is_training or factor != 1:
        mean, variance = regroup(mean, vector), regroup(variance, vector)
    reported = mean, variance
    if is_training:
        mean, centered, spread = _moments(x, list(axes))
        inverse = regroup(Rsqrt(spread + epsilon), vector)
        mean, variance = regroup(mean, vector), regroup(spread, vector)
        unbiased = variance * (_as_float(count) / _as_float(maximum(count - 1, 1)))
        reported = _moving(reported[0], mean, factor), _moving(reported[1], unbiased, factor)
    else:
        centered, inverse = x - regroup(mean, along), Rsqrt(variance + epsilon)
    gain = regroup(regroup(scale, vector) * inverse, along)
    outputs = [centered * gain + regroup(offset, along), *reported, mean, variance]
    return outputs + [full((), 0, dtypes.float32) for _ in result[len(outputs) :]]


for _version in (FusedBatchNorm, FusedBatchNormV2, FusedBatchNormV3):
    _version.gradient(batch_norm_gradient)
    _version.expansion(expand_batch_norm)
