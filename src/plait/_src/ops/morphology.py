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
from plait._src.core.tensor import Tensor, sizes_of
from plait._src.ops.casting import cast_to
from plait._src.ops.creation import ZerosLike
from plait._src.ops.gathering import GatherV2
from plait._src.ops.joining import Pad
from plait._src.ops.logic import SelectV2
from plait._src.ops.pooling import MaxPool, MaxPoolGrad, pooled_shape
from plait._src.ops.primitives import (
    Iota,
    Reduce,
    Scatter,
    full,
    identity_of,
    positions,
    regroup,
    size_tensor,
)
from plait._src.ops.shaping import Reshape
from plait._src.ops.windows import Axis, Sliding, add_windows, each_tap, window_array, window_view
from plait._src.shapes.requirements import (
    ShapeError,
    require_at_most,
    require_equal,
    require_pattern,
    require_rank,
)
from plait._src.shapes.sizes import Shape, Size, product


def _places(shape: Sequence[int], axes: Sequence[Axis]) -> Array:
    """The windows of the pixels' numbers, with -1 for padding."""
    return window_array(np.arange(shape[1] * shape[2]).reshape(1, *shape[1:3], 1), axes, -1)


def _best(image: Array, axes: Sequence[Axis], bonus: Array | None = None) -> tuple[Array, Array]:
    """The largest of each window plus `bonus`, and the number of the first tap that has it."""
    windows, is_inside = window_array(image, axes), _places(image.shape, axes) >= 0
    best = np.full(windows[:, :, :, 0, 0].shape, dtypes.as_dtype(image.dtype).min, image.dtype)
    winners = np.full(best.shape, -1, np.int32)
    for tap, (i, j) in enumerate(each_tap(axes)):
        values = windows[:, :, :, i, j] if bonus is None else windows[:, :, :, i, j] + bonus[i, j]
        wins = is_inside[:, :, :, i, j] & (values > best)
        # Taps only grow, so a maximum does the work of a masked store, which is slow.
        np.maximum(winners, wins * np.int32(tap + 1) - 1, out=winners)
        best = np.where(wins, values, best)
    inside = is_inside.reshape(*is_inside.shape[:3], axes[0].taps * axes[1].taps, 1)
    return best, np.where(winners < 0, np.where(inside.any(3), inside.argmax(3), -1), winners)


def _flat_places(shape: Sequence[int], axes: Sequence[Axis], taps: Array, in_batch: bool) -> Array:
    """Where one tap of each window is, in its flattened image or else in the whole batch."""
    (batch, height, width, channels), (down, across) = shape, axes
    i, j = taps // across.taps * down.dilation, taps % across.taps * across.dilation
    rows = np.arange(down.count)[:, None, None] * down.stride - down.before + i
    columns = np.arange(across.count)[:, None] * across.stride - across.before + j
    if in_batch:
        rows += np.arange(batch)[:, None, None, None] * height
    return (rows * width + columns) * channels + np.arange(channels)


def _expand_pixels(image: Tensor, axes: Sequence[Axis]) -> Tensor:
    """`_places`, with the greatest integer for padding."""
    _, height, width, _ = sizes_of(image)
    count = height * width
    dtype = dtypes.int32 if isinstance(count, int) and count < dtypes.int32.max else dtypes.int64
    numbers = regroup(Iota(size=count, dtype=dtype), (1, height, width, 1))
    return window_view(numbers, axes, dtype.max)


def _expand_entrants(image: Tensor, axes: Sequence[Axis], bonus: Tensor | None = None) -> Tensor:
    """The windows plus `bonus`, with the least finite number for padding and for NaN."""
    lowest = image.dtype.min
    values = window_view(image, axes, identity_of("max", image.dtype))
    values = values if bonus is None else values + bonus
    counts = values > lowest
    if bonus is not None and image.dtype.is_integer:
        pixels = _expand_pixels(image, axes)
        counts &= pixels < pixels.dtype.max
    return SelectV2(counts, values, lowest)


def _per_window(windows: Tensor, kind: str) -> Tensor:
    batch, down, across, _, _, channels = sizes_of(windows)
    return regroup(Reduce(windows, kind=kind, axes=[3, 4]), (batch, down, across, channels))


def _expand_places(entrants: Tensor, numbers: Tensor, image_step: Size) -> Tensor:
    """`_flat_places` of each window's first winner, given the `numbers` of its taps, or -1."""
    loses, none = entrants < Reduce(entrants, kind="max", axes=[3, 4]), numbers.dtype.max
    first = _per_window(SelectV2(loses, none, numbers), "min")
    image, channel = (positions(sizes_of(first), axis, dtypes.int64) for axis in (0, 3))
    pixel = image * size_tensor(image_step) + cast_to(first, dtypes.int64)
    return SelectV2(first < none, pixel * size_tensor(sizes_of(first)[3]) + channel, -1)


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


@MaxPoolWithArgmax.expansion
def expand_max_pool_with_argmax(
    input: Tensor,
    *,
    ksize: Any,
    strides: Any,
    Targmax: DType,
    padding: str,
    include_batch_in_index: bool,
) -> Any:
    shape = sizes_of(input)
    for size in shape:
        require_at_most(1, size, "needs an input that is not empty, but one size is {}", size)
    axes = Sliding(strides, padding, (), "NHWC", ksize=ksize).axes(shape)
    image_step = shape[1] * shape[2] if include_batch_in_index else 0
    places = _expand_places(_expand_entrants(input, axes), _expand_pixels(input, axes), image_step)
    largest = _per_window(window_view(input, axes, identity_of("max", input.dtype)), "max")
    return largest, cast_to(places, Targmax)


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


@Dilation2D.expansion
def expand_dilation(
    input: Tensor, filter: Tensor, *, strides: Any, rates: Any, padding: str
) -> Tensor:
    axes = Sliding(strides, padding, (), "NHWC", rates).axes(sizes_of(input), sizes_of(filter))
    return _per_window(_expand_entrants(input, axes, _fitted(filter, input)), "max")


def _fitted(filter: Tensor, input: Tensor) -> Tensor:
    """With the input's own formula for the channels."""
    return regroup(filter, (*sizes_of(filter)[:2], sizes_of(input)[3]))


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


def _expand_winners(
    input: Tensor, filter: Tensor, operand: int, strides: Any, rates: Any, padding: str
) -> Tensor:
    """`DilationWinners`, from 0."""
    (_, height, width, _), (down, across, _) = shapes = sizes_of(input), sizes_of(filter)
    axes = Sliding(strides, padding, (), "NHWC", rates).axes(*shapes)
    entrants = _expand_entrants(input, axes, _fitted(filter, input))
    pixels = _expand_pixels(input, axes)
    if not operand:
        return _expand_places(entrants, pixels, height * width)
    taps = regroup(Iota(size=down * across, dtype=pixels.dtype), (down, across, 1))
    return _expand_places(entrants, SelectV2(pixels < pixels.dtype.max, taps, pixels), 0)


@DilationWinners.expansion
def expand_dilation_winners(
    input: Tensor, filter: Tensor, *, strides: Any, rates: Any, padding: str, operand: int
) -> Tensor:
    return _expand_winners(input, filter, operand, strides, rates, padding) + 1


def _scattering(operand: int) -> Any:
    def rule(*inputs: Tensor, strides: Any, rates: Any, padding: str) -> Tensor:
        input, filter, dy = inputs
        places = _expand_winners(input, filter, operand, strides, rates, padding)
        shape, count = sizes_of(inputs[operand]), product(sizes_of(places))
        zeros, shares = full((product(shape), 1), 0, dy.dtype), regroup(dy, (count, 1))
        sums = Scatter(zeros, regroup(places, (count,)), shares, kind="sum", skip_negative=True)
        return regroup(sums, shape)

    return rule


def _picking(operand: int) -> Any:
    def rule(dy: Tensor, *inputs: Tensor, strides: Any, rates: Any, padding: str) -> Any:
        attributes = {"strides": strides, "rates": rates, "padding": padding}
        places = DilationWinners(*inputs[:2], operand=operand, **attributes)
        picked = GatherV2(Pad(Reshape(dy, [-1]), [[1, 0]]), places, 0)
        return *map(ZerosLike, inputs[:2]), picked

    return rule


Dilation2DBackpropInput.gradient(_picking(0))
Dilation2DBackpropFilter.gradient(_picking(1))
Dilation2DBackpropInput.expansion(_scattering(0))
Dilation2DBackpropFilter.expansion(_scattering(1))
