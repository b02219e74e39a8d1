"""The largest and the mean of each window of an image."""

from __future__ import annotations

import functools
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from plait._src.core import dtypes
from plait._src.core.dtypes import FLOATS, REALS, DType
from plait._src.core.facts import Array, Fact
from plait._src.core.registry import op
from plait._src.core.signature import Int32, T
from plait._src.core.tensor import Tensor, sizes_of
from plait._src.ops import shaping
from plait._src.ops.activations import typed_like, widened
from plait._src.ops.arithmetic import Maximum, Minimum
from plait._src.ops.casting import Cast
from plait._src.ops.comparison import Equal
from plait._src.ops.convolution import checked_output
from plait._src.ops.creation import ZerosLike
from plait._src.ops.logic import SelectV2
from plait._src.ops.primitives import (
    Iota,
    Reduce,
    Walk,
    full,
    identity_of,
    regroup,
    size_tensor,
    view,
)
from plait._src.ops.windows import (
    Axis,
    Cover,
    Sliding,
    add_windows,
    each_tap,
    spelled_shape,
    window_array,
    window_view,
    with_sliding,
)
from plait._src.shapes.requirements import ShapeError, require_pattern, require_rank
from plait._src.shapes.sizes import Shape, Size

_MOST_SEPARATE_TAPS = 4
"""So few are operands of maps, which lets a pool find its winners in the same pass."""


def _pooled(shape: Shape, sliding: Sliding) -> tuple[Size, ...]:
    image = sliding.image_shape(shape, "the input")
    axes = sliding.axes(image)
    if sliding.padding == "EXPLICIT" and any(max(a.before, a.after) >= a.taps for a in axes):
        raise ShapeError("needs each padding to be smaller than the window")
    return sliding.from_nhwc((image[0], axes[0].count, axes[1].count, image[3]))


@with_sliding
def pooled_shape(input: Fact, sliding: Sliding) -> Shape:
    return _pooled(input.shape, sliding)


def _lowest(array: Array) -> Any:
    return identity_of("max", dtypes.as_dtype(array.dtype))


def _pool_windows(windows: Tensor, kind: str) -> Tensor:
    batch, down, across, _, _, channels = sizes_of(windows)
    return regroup(Reduce(windows, kind=kind, axes=[3, 4]), (batch, down, across, channels))


def taps_of(image: Tensor, axes: Sequence[Axis]) -> Iterator[Tensor]:
    """The first element of every window, then the second, and so on."""
    windows = window_view(image, axes, identity_of("max", image.dtype))
    walks = [Walk(axis, sizes_of(windows)[axis]) for axis in (0, 1, 2, 5)]
    return (view(windows, walks, [0, 0, 0, i, j, 0]) for i, j in each_tap(axes))


@op(T=REALS - {dtypes.uint32, dtypes.uint64}, shape=pooled_shape)
def MaxPool(
    input: T,
    *,
    ksize: Sequence[int],
    strides: Sequence[int],
    padding: str,
    explicit_paddings: Sequence[int] = (),
    data_format: str = "NHWC",
) -> T:
    """The largest element of each window. Padding never wins."""
    sliding = Sliding(strides, padding, explicit_paddings, data_format, ksize=ksize)
    image = sliding.enter(input)
    axes = sliding.axes(image.shape)
    windows = window_array(image, axes, _lowest(image))
    taps = (windows[:, :, :, i, j] for i, j in each_tap(axes))
    return sliding.leave(functools.reduce(np.maximum, taps))


@MaxPool.gradient
@with_sliding
def max_pool_gradient(dy: Tensor, input: Tensor, sliding: Sliding, *, result: Tensor) -> Tensor:
    return MaxPoolGrad(input, result, dy, **sliding.attributes("ksize", "explicit_paddings"))


@MaxPool.expansion
@with_sliding
def expand_max_pool(input: Tensor, sliding: Sliding) -> Tensor:
    image = sliding.enter(input)
    axes = sliding.axes(sizes_of(image))
    if axes[0].taps * axes[1].taps <= _MOST_SEPARATE_TAPS:
        return sliding.leave(functools.reduce(Maximum, taps_of(image, axes)))
    windows = window_view(image, axes, identity_of("max", input.dtype))
    return sliding.leave(_pool_windows(windows, "max"))


@with_sliding
def unpooled_shape(orig_input: Fact, orig_output: Fact, grad: Fact, sliding: Sliding) -> Shape:
    shape = require_rank(orig_input.shape, 4, "the input")
    require_pattern(orig_output.shape, _pooled(shape, sliding), "the output")
    require_pattern(grad.shape, _pooled(shape, sliding), "the gradient")
    return shape


def _flat_windows(image: Array, axes: Sequence[Axis], fill: Any) -> Array:
    windows = window_array(image, axes, fill)
    return windows.reshape(*windows.shape[:3], axes[0].taps * axes[1].taps, windows.shape[5])


def _winners(image: Array, largest: Array, axes: Sequence[Axis]) -> Array:
    """`_expand_winners`, on arrays."""
    return (_flat_windows(image, axes, _lowest(image)) < largest[:, :, :, None]).argmin(3)


@op(T=REALS, shape=unpooled_shape)
def MaxPoolGrad(
    orig_input: T,
    orig_output: T,
    grad: T,
    *,
    ksize: Sequence[int],
    strides: Sequence[int],
    padding: str,
    explicit_paddings: Sequence[int] = (),
    data_format: str = "NHWC",
) -> T:
    """Each window's `grad`, sent to the first of its largest elements."""
    sliding = Sliding(strides, padding, explicit_paddings, data_format, ksize=ksize)
    image, dy = sliding.enter(orig_input), sliding.enter(grad)
    axes = sliding.axes(image.shape)
    winners = _winners(image, sliding.enter(orig_output), axes)

    def share(i: int, j: int) -> Array:
        return np.where(winners == i * axes[1].taps + j, dy, dy.dtype.type(0))

    return sliding.leave(add_windows(image.shape, dy.dtype, axes, share))


@MaxPoolGrad.gradient
@with_sliding
def max_pool_grad_gradient(
    dy: Tensor, orig_input: Tensor, orig_output: Tensor, _: Tensor, sliding: Sliding
) -> Any:
    if sliding.padding == "EXPLICIT":
        raise NotImplementedError("MaxPool with explicit padding has no second derivative.")
    picked = MaxPoolGradGrad(orig_input, orig_output, dy, **sliding.attributes("ksize"))
    return ZerosLike(orig_input), ZerosLike(orig_output), picked


def _tap_numbers(axes: Sequence[Axis]) -> Tensor:
    down, across = axes
    return regroup(Iota(size=down.taps * across.taps, dtype="int32"), (down.taps, across.taps, 1))


def _expand_winners(image: Tensor, largest: Tensor, axes: Sequence[Axis]) -> Tensor:
    """The number of the first tap in each window that holds the window's largest element."""
    batch, down, across, channels = shape = sizes_of(largest)
    # A NaN is never less, so a window that holds one still has a winner.
    if (count := axes[0].taps * axes[1].taps) <= _MOST_SEPARATE_TAPS:
        winners = full(shape, count - 1, dtypes.int32)
        for number, tap in reversed(list(enumerate(taps_of(image, axes)))[:-1]):
            winners = SelectV2(tap < largest, winners, number)
        return winners
    windows = window_view(image, axes, identity_of("max", image.dtype))
    loses = windows < regroup(largest, (batch, down, across, 1, 1, channels))
    return _pool_windows(SelectV2(loses, axes[0].taps * axes[1].taps, _tap_numbers(axes)), "min")


@MaxPoolGrad.expansion
@with_sliding
def expand_max_pool_grad(
    orig_input: Tensor, orig_output: Tensor, grad: Tensor, sliding: Sliding
) -> Tensor:
    image = sliding.enter(orig_input)
    shape = sizes_of(image)
    axes = sliding.axes(shape)
    largest, dy = (checked_output(x, shape, axes, shape[3], sliding) for x in (orig_output, grad))
    cover, winners = Cover(axes), _expand_winners(image, largest, axes)
    won = Equal(cover.paired_windows(winners), cover.paired_taps(_tap_numbers(axes), -1))
    shares = SelectV2(won, cover.paired_windows(dy), 0)
    return sliding.leave(cover.image(Reduce(shares, kind="sum", axes=[5, 6])))


@with_sliding
def repooled_shape(orig_input: Fact, orig_output: Fact, grad: Fact, sliding: Sliding) -> Shape:
    shape = require_rank(orig_input.shape, 4, "the input")
    require_pattern(orig_output.shape, _pooled(shape, sliding), "the output")
    require_pattern(grad.shape, shape, "the gradient")
    return _pooled(shape, sliding)


@op(T=REALS, shape=repooled_shape)
def MaxPoolGradGrad(
    orig_input: T,
    orig_output: T,
    grad: T,
    *,
    ksize: Sequence[int],
    strides: Sequence[int],
    padding: str,
    data_format: str = "NHWC",
) -> T:
    """For each window, the element of `grad` at the first of the input's largest."""
    sliding = Sliding(strides, padding, (), data_format, ksize=ksize)
    image = sliding.enter(orig_input)
    axes = sliding.axes(image.shape)
    winners = _winners(image, sliding.enter(orig_output), axes)[:, :, :, None]
    picked = np.take_along_axis(_flat_windows(sliding.enter(grad), axes, 0), winners, 3)
    return sliding.leave(picked[:, :, :, 0])


@MaxPoolGradGrad.gradient
@with_sliding
def max_pool_grad_grad_gradient(
    dy: Tensor, orig_input: Tensor, orig_output: Tensor, _: Tensor, sliding: Sliding
) -> Any:
    spread = MaxPoolGrad(orig_input, orig_output, dy, **sliding.attributes("ksize"))
    return ZerosLike(orig_input), ZerosLike(orig_output), spread


@MaxPoolGradGrad.expansion
@with_sliding
def expand_max_pool_grad_grad(
    orig_input: Tensor, orig_output: Tensor, grad: Tensor, sliding: Sliding
) -> Tensor:
    image, grad = sliding.enter(orig_input), sliding.enter(regroup(grad, sizes_of(orig_input)))
    batch, *_, channels = shape = sizes_of(image)
    down, across = axes = sliding.axes(shape)
    largest = checked_output(orig_output, shape, axes, channels, sliding)
    winners = _expand_winners(image, largest, axes)
    winners = regroup(winners, (batch, down.count, across.count, 1, 1, channels))
    picked = SelectV2(Equal(winners, _tap_numbers(axes)), window_view(grad, axes), 0)
    return sliding.leave(_pool_windows(picked, "sum"))


def _populations(axes: Sequence[Axis], dtype: Any) -> Array:
    """How many elements of each window are not padding, as [windows down, across, 1]."""
    counts = []
    for axis in axes:
        starts = np.arange(axis.count) * axis.stride - axis.before
        counts.append(np.minimum(starts + axis.taps, axis.size) - np.maximum(starts, 0))
    return np.outer(*counts)[..., None].astype(dtype)


def _expand_shares(axes: Sequence[Axis], dtype: DType) -> Any:
    """1 over `_populations`."""
    if all(axis.before == 0 and axis.after == 0 for axis in axes):
        return 1 / (axes[0].taps * axes[1].taps)
    counts = []
    for axis, trailing in zip(axes, [(1, 1), (1,)], strict=True):
        size, before = (size_tensor(size, dtypes.int32) for size in (axis.size, axis.before))
        starts = Iota(size=axis.count, dtype="int32") * axis.stride - before
        count = Minimum(starts + axis.taps, size) - Maximum(starts, 0)
        counts.append(regroup(count, (axis.count, *trailing)))
    return 1 / Cast(counts[0] * counts[1], DstT=dtype)


@op(T=FLOATS, shape=pooled_shape)
def AvgPool(
    value: T,
    *,
    ksize: Sequence[int],
    strides: Sequence[int],
    padding: str,
    data_format: str = "NHWC",
) -> T:
    """The mean of each window. Padding does not count."""
    sliding = Sliding(strides, padding, (), data_format, ksize=ksize)
    image = widened(sliding.enter(value))
    axes = sliding.axes(image.shape)
    sums = window_array(image, axes).sum((3, 4))
    return sliding.leave(typed_like(sums / _populations(axes, sums.dtype), value))


@AvgPool.gradient
@with_sliding
def average_pool_gradient(dy: Tensor, value: Tensor, sliding: Sliding) -> Tensor:
    return AvgPoolGrad(shaping.Shape(value), dy, **sliding.attributes("ksize"))


@AvgPool.expansion
@with_sliding
def expand_average_pool(value: Tensor, sliding: Sliding) -> Tensor:
    image = sliding.enter(value)
    axes = sliding.axes(sizes_of(image))
    sums = _pool_windows(window_view(image, axes), "sum")
    return sliding.leave(sums * _expand_shares(axes, value.dtype))


@with_sliding
def spread_shape(orig_input_shape: Fact, grad: Fact, sliding: Sliding) -> Shape:
    shape = require_rank(spelled_shape(orig_input_shape, "the input's shape"), 4, "the input")
    require_pattern(grad.shape, _pooled(shape, sliding), "the gradient")
    return shape


@op(T=FLOATS, shape=spread_shape)
def AvgPoolGrad(
    orig_input_shape: Int32,
    grad: T,
    *,
    ksize: Sequence[int],
    strides: Sequence[int],
    padding: str,
    data_format: str = "NHWC",
) -> T:
    """Each window's `grad`, shared equally among its elements."""
    sliding = Sliding(strides, padding, (), data_format, ksize=ksize)
    shape, dy = sliding.to_nhwc(orig_input_shape.tolist()), widened(sliding.enter(grad))
    axes = sliding.axes(shape)
    share = dy / _populations(axes, dy.dtype)
    return sliding.leave(typed_like(add_windows(shape, dy.dtype, axes, lambda *_: share), grad))


@AvgPoolGrad.gradient
@with_sliding
def average_pool_grad_gradient(dy: Tensor, _: Tensor, grad: Tensor, sliding: Sliding) -> Any:
    return None, AvgPool(dy, **sliding.attributes("ksize"))


@AvgPoolGrad.expansion
@with_sliding
def expand_average_pool_grad(_: Tensor, grad: Tensor, sliding: Sliding, *, result: Any) -> Tensor:
    shape = sliding.to_nhwc(result.shape)
    axes = sliding.axes(shape)
    share = checked_output(grad, shape, axes, shape[3], sliding) * _expand_shares(axes, grad.dtype)
    cover, is_tap = Cover(axes), full((axes[0].taps, axes[1].taps, 1), True, dtypes.bool)
    shares = SelectV2(cover.paired_taps(is_tap, False), cover.paired_windows(share), 0)
    return sliding.leave(cover.image(Reduce(shares, kind="sum", axes=[5, 6])))
