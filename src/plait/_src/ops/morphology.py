"""Which element of each window is largest: grey-scale dilation, and pools that tell the place."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from plait._src.core import dtypes
from plait._src.core.dtypes import INDICES, REALS, DType
from plait._src.core.facts import Array, Fact
from plait._src.core.registry import op
from plait._src.core.signature import Int64, T
from plait._src.core.tensor import Tensor
from plait._src.ops.creation import ZerosLike
from plait._src.ops.gathering import GatherV2
from plait._src.ops.joining import Pad
from plait._src.ops.pooling import MaxPool, MaxPoolGrad, pooled_shape
from plait._src.ops.shaping import Reshape
from plait._src.ops.windows import Axis, Sliding, add_windows, each_tap, window_array
from plait._src.shapes.requirements import (
    ShapeError,
    require_at_most,
    require_equal,
    require_pattern,
    require_rank,
)
from plait._src.shapes.sizes import Shape


def _places(shape: Sequence[int], axes: Sequence[Axis]) -> Array:
    """The windows of the pixels' numbers, with -1 for padding."""
    return window_array(np.arange(shape[1] * shape[2]).reshape(1, *shape[1:3], 1), axes, -1)


def _best(image: Array, axes: Sequence[Axis], bonus: Array | None = None) -> tuple[Array, Array]:
    """The largest of each window plus `bonus`, and the number of the first tap that has it."""
    windows, is_inside = window_array(image, axes), _places(image.shape, axes) >= 0
    best = np.full(windows[:, :, :, 0, 0].shape, dtypes.as_dtype(image.dtype).min, image.dtype)
    winners = np.full(best.shape, -1)
    for tap, (i, j) in enumerate(each_tap(axes)):
        values = windows[:, :, :, i, j] if bonus is None else windows[:, :, :, i, j] + bonus[i, j]
        wins = is_inside[:, :, :, i, j] & (values > best)
        winners[wins | (is_inside[:, :, :, i, j] & (winners < 0))] = tap
        best[wins] = values[wins]
    return best, winners


def _flat_places(shape: Sequence[int], axes: Sequence[Axis], taps: Array, in_batch: bool) -> Array:
    """Where one tap of each window is, in its flattened image or else in the whole batch."""
    (batch, height, width, channels), (down, across) = shape, axes
    i, j = taps // across.taps * down.dilation, taps % across.taps * across.dilation
    rows = np.arange(down.count)[:, None, None] * down.stride - down.before + i
    columns = np.arange(across.count)[:, None] * across.stride - across.before + j
    if in_batch:
        rows += np.arange(batch)[:, None, None, None] * height
    return (rows * width + columns) * channels + np.arange(channels)


def argmax_shapes(
    input: Fact, *, ksize: Any, strides: Any, padding: str, Targmax: DType
) -> list[Shape]:
    if Targmax not in INDICES or padding == "EXPLICIT":
        raise ShapeError("needs int32 or int64 for the places, and SAME or VALID padding")
    shape = pooled_shape(input, ksize=ksize, strides=strides, padding=padding, data_format="NHWC")
    return [shape, shape]


@op(T=REALS, shape=argmax_shapes, dtype="Targmax")
def MaxPoolWithArgmax(
    input: T,
    *,
    ksize: Sequence[int],
    strides: Sequence[int],
    Targmax: DType = dtypes.int64,
    padding: str,
    include_batch_in_index: bool = False,
) -> tuple[T, Array]:
    """`MaxPool`, and where each result is in the flattened image, or in the flattened batch."""
    if not input.size:
        raise ValueError("needs an input that is not empty")
    axes = Sliding(strides, padding, (), "NHWC", ksize=ksize).axes(input.shape)
    places = _flat_places(input.shape, axes, _best(input, axes)[1], include_batch_in_index)
    largest = MaxPool.kernel(input, ksize=ksize, strides=strides, padding=padding)
    return largest, places.astype(Targmax.as_numpy_dtype)


@MaxPoolWithArgmax.gradient
def max_pool_with_argmax_gradient(
    dy: list[Tensor | None], input: Tensor, *, ksize: Any, strides: Any, padding: str, result: Any
) -> Tensor:
    if dy[0] is None:
        return ZerosLike(input)
    return MaxPoolGrad(input, result[0], dy[0], ksize=ksize, strides=strides, padding=padding)


def dilated_shape(input: Fact, filter: Fact, *, strides: Any, rates: Any, padding: str) -> Shape:
    sliding = Sliding(strides, padding, (), "NHWC", rates)
    sliding.check()
    shape, taps = require_rank(input.shape, 4, "`input`"), require_rank(filter.shape, 3, "`filter`")
    for size in taps[:2]:
        require_at_most(1, size, "needs a filter that is not empty, but one size is {}", size)
    channels = require_equal(shape[3], taps[2], "got {} channels, and a filter for {}")
    return shape[0], *(axis.count for axis in sliding.axes(shape, taps)), channels


def _gradient_shape(own: int) -> Any:
    def rule(input: Fact, filter: Fact, dy: Fact, *, strides: Any, rates: Any, padding: str) -> Any:
        shape = dilated_shape(input, filter, strides=strides, rates=rates, padding=padding)
        require_pattern(dy.shape, shape, "the gradient")
        return require_rank((input, filter)[own].shape, 4 - own, "an operand")

    return rule


@op(T=REALS, shape=dilated_shape)
def Dilation2D(
    input: T, filter: T, *, strides: Sequence[int], rates: Sequence[int], padding: str
) -> T:
    """The largest of each window plus `filter`, channel by channel. Padding never wins."""
    axes = Sliding(strides, padding, (), "NHWC", rates).axes(input.shape, filter.shape)
    return _best(input, axes, filter)[0]


def _shares(input: Array, filter: Array, dy: Array, sliding: Sliding) -> tuple[list[Axis], Any]:
    axes = sliding.axes(input.shape, filter.shape)
    winners = _best(input, axes, filter)[1]
    return axes, lambda i, j: np.where(winners == i * axes[1].taps + j, dy, dy.dtype.type(0))


@op(T=REALS, shape=_gradient_shape(0))
def Dilation2DBackpropInput(
    input: T,
    filter: T,
    out_backprop: T,
    *,
    strides: Sequence[int],
    rates: Sequence[int],
    padding: str,
) -> T:
    """The gradient of `Dilation2D` for its input."""
    axes, share = _shares(input, filter, out_backprop, Sliding(strides, padding, (), "NHWC", rates))
    return add_windows(input.shape, input.dtype, axes, share)


@op(T=REALS, shape=_gradient_shape(1))
def Dilation2DBackpropFilter(
    input: T,
    filter: T,
    out_backprop: T,
    *,
    strides: Sequence[int],
    rates: Sequence[int],
    padding: str,
) -> T:
    """The gradient of `Dilation2D` for its filter."""
    axes, share = _shares(input, filter, out_backprop, Sliding(strides, padding, (), "NHWC", rates))
    sums = [share(i, j).sum((0, 1, 2)) for i, j in each_tap(axes)]
    return np.array(sums).astype(filter.dtype).reshape(filter.shape)


@Dilation2D.gradient
def dilation_gradient(
    dy: Tensor, input: Tensor, filter: Tensor, *, strides: Any, rates: Any, padding: str
) -> Any:
    return tuple(
        gradient(input, filter, dy, strides=strides, rates=rates, padding=padding)
        for gradient in (Dilation2DBackpropInput, Dilation2DBackpropFilter)
    )


@op(T=REALS, shape=dilated_shape, differentiable=False, internal=True)
def DilationWinners(
    input: T, filter: T, *, strides: Sequence[int], rates: Sequence[int], padding: str, operand: int
) -> Int64:
    """The element of the input (0) or the filter (1) behind each result, from 1. None is 0."""
    axes = Sliding(strides, padding, (), "NHWC", rates).axes(input.shape, filter.shape)
    taps, channels = _best(input, axes, filter)[1], input.shape[3]
    if operand:
        return np.where(taps < 0, 0, taps * channels + np.arange(channels) + 1)
    return np.where(taps < 0, 0, _flat_places(input.shape, axes, taps, True) + 1)


def _picking(operand: int) -> Any:
    def rule(dy: Tensor, *inputs: Tensor, strides: Any, rates: Any, padding: str) -> Any:
        attributes = {"strides": strides, "rates": rates, "padding": padding}
        places = DilationWinners(*inputs[:2], operand=operand, **attributes)
        picked = GatherV2(Pad(Reshape(dy, [-1]), [[1, 0]]), places, 0)
        return *map(ZerosLike, inputs[:2]), picked

    return rule


Dilation2DBackpropInput.gradient(_picking(0))
Dilation2DBackpropFilter.gradient(_picking(1))
