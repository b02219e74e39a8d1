"""The gradient of batch normalization as one op, which TensorFlow's training graphs hold."""

from __future__ import annotations

from typing import Any

import numpy as np

from plait._src.core import dtypes
from plait._src.core.facts import Array, Fact
from plait._src.core.registry import op
from plait._src.core.signature import Float32, T, U
from plait._src.core.tensor import Tensor
from plait._src.ops.activations import typed_like, widened
from plait._src.ops.casting import cast_to
from plait._src.ops.creation import ZerosLike
from plait._src.ops.normalization import normalized_shapes
from plait._src.ops.operands import agreed_shape
from plait._src.ops.primitives import full, regroup
from plait._src.ops.reductions import Mean, Sum
from plait._src.ops.shaping import Reshape
from plait._src.ops.transcendental import Rsqrt
from plait._src.shapes.sizes import Shape

_SINGLE = frozenset({dtypes.float32})
_NARROW = _SINGLE | {dtypes.float16, dtypes.bfloat16}


def gradient_shapes(
    dy: Fact, x: Fact, scale: Fact, mean: Fact, variance: Fact, *spare: Fact, data_format: str
) -> list[Shape]:
    both = Fact(x.dtype, agreed_shape([dy.shape, x.shape], "`y_backprop` and `x`"))
    vectors = scale, scale, mean, variance
    shapes = normalized_shapes(
        both, *vectors, data_format=data_format, is_training=False, exponential_avg_factor=1
    )
    return [*shapes[:3], (0,), (0,)]


def _layout(channels: Any, data_format: str) -> tuple[list[Any], list[int]]:
    """The shape in which a vector lies along the channels, and the other axes."""
    along = [channels if letter == "C" else 1 for letter in data_format]
    return along, [axis for axis, letter in enumerate(data_format) if letter != "C"]


def _gradients(
    inputs: tuple[Array, ...], epsilon: float, data_format: str, is_training: bool
) -> Any:
    dy, x, scale, mean, variance = map(widened, inputs)
    along, axes = _layout(len(scale), data_format)
    inverse = (1 / np.sqrt(variance + epsilon)).reshape(along)
    normalized = (x - mean.reshape(along)) * inverse
    for_scale, for_offset = (dy * normalized).sum(tuple(axes)), dy.sum(tuple(axes))
    if is_training and x.size:
        moved = for_offset.reshape(along) + normalized * for_scale.reshape(along)
        dy = dy - moved / (x.size // len(scale))
    for_x, none = dy * (scale.reshape(along) * inverse), np.zeros(0, np.float32)
    return typed_like(for_x, inputs[1]), for_scale, for_offset, none, none


@op(T=_SINGLE, shape=gradient_shapes)
def FusedBatchNormGrad(
    y_backprop: T,
    x: T,
    scale: T,
    reserve_space_1: T,
    reserve_space_2: T,
    *,
    epsilon: float = 0.0001,
    data_format: str = "NHWC",
    is_training: bool = True,
) -> tuple[T, T, T, T, T]:
    """The gradients of `x`, the scale and the offset, from the mean and the variance it used."""
    inputs = y_backprop, x, scale, reserve_space_1, reserve_space_2
    return _gradients(inputs, epsilon, data_format, is_training)


@op(T=_NARROW, U=_SINGLE, shape=gradient_shapes)
def FusedBatchNormGradV3(
    y_backprop: T,
    x: T,
    scale: Float32,
    reserve_space_1: U,
    reserve_space_2: U,
    reserve_space_3: U,
    *,
    epsilon: float = 0.0001,
    data_format: str = "NHWC",
    is_training: bool = True,
) -> tuple[T, U, U, U, U]:
    """`FusedBatchNormGrad`, for 16-bit `x` too. The last input is not used."""
    inputs = y_backprop, x, scale, reserve_space_1, reserve_space_2
    return _gradients(inputs, epsilon, data_format, is_training)


@FusedBatchNormGrad.expansion
@FusedBatchNormGradV3.expansion
def expand_gradients(
    dy: Tensor,
    x: Tensor,
    *vectors: Tensor,
    epsilon: float,
    data_format: str,
    is_training: bool,
    result: Any,
) -> Any:
    if x.dtype is not dtypes.float32:
        return NotImplemented
    along, axes = _layout(result[1].shape[0], data_format)
    dy, x = regroup(dy, result[0].shape), regroup(x, result[0].shape)
    scale, mean, variance = (regroup(vector, along) for vector in vectors[:3])
    inverse = Rsqrt(variance + epsilon)
    normalized = (x - mean) * inverse
    weighted, inner = dy * normalized, dy
    if is_training:
        inner -= Mean(dy, axes, keep_dims=True) + normalized * Mean(weighted, axes, keep_dims=True)
    none = full((0,), 0, dtypes.float32)
    return inner * (scale * inverse), Sum(weighted, axes), Sum(dy, axes), none, none


@FusedBatchNormGrad.gradient
@FusedBatchNormGradV3.gradient
def second_gradients(
    seeds: list[Any],
    dy: Tensor,
    x: Tensor,
    *vectors: Tensor,
    epsilon: float,
    data_format: str,
    is_training: bool,
) -> tuple[Tensor, ...]:
    """In training the mean and the variance are those of `x`, which so gets their gradients."""
    (along, axes), dtype = _layout(-1, data_format), x.dtype
    dy, x = cast_to(dy, dtypes.float32), cast_to(x, dtypes.float32)
    scale, mean, variance = (Reshape(vector, along) for vector in vectors[:3])
    of_x = ZerosLike(x) if seeds[0] is None else cast_to(seeds[0], dtypes.float32)
    of_scale, of_offset = (0.0 if seed is None else Reshape(seed, along) for seed in seeds[1:3])

    def average(values: Tensor) -> Tensor:
        return Mean(values, axes, keep_dims=True)

    if is_training:
        mean = average(x)
        variance = average((x - mean) * (x - mean))
    inverse = Rsqrt(variance + epsilon)
    normalized, gain = (x - mean) * inverse, scale * inverse

    def projected(values: Tensor) -> Tensor:
        """What is left of a change to `x` once it is normalized."""
        if not is_training:
            return values
        return values - average(values) - normalized * average(values * normalized)

    for_dy = gain * projected(of_x) + normalized * of_scale + of_offset
    for_gain, for_normalized = of_x * projected(dy), dy * of_scale
    if is_training:
        for_normalized -= gain * (of_x * average(dy * normalized) + dy * average(of_x * normalized))
        for_normalized = projected(for_normalized) - gain * normalized * average(for_gain)
    for_x = for_normalized * inverse
    return cast_to(for_dy, dtype), cast_to(for_x, dtype), Sum(for_gain * inverse, axes)
