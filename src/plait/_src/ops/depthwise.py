"""Convolution of each channel on its own, and its two transposes."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from plait._src.core.dtypes import FLOATS
from plait._src.core.facts import Array
from plait._src.core.registry import op
from plait._src.core.signature import Int32, T
from plait._src.core.tensor import Tensor, sizes_of
from plait._src.ops.activations import typed_like, widened
from plait._src.ops.convolution import checked_output, register_gradients, shape_rules
from plait._src.ops.primitives import Reduce, Term, Walk, regroup, view
from plait._src.ops.windows import (
    ONES,
    PAIRED_TAPS,
    PAIRED_WINDOWS,
    Cover,
    Sliding,
    add_windows,
    each_tap,
    window_array,
    window_view,
    with_axes,
    with_sliding,
)
from plait._src.shapes.requirements import require_at_most, require_equal
from plait._src.shapes.sizes import Size


def multiplied_channels(channels: Size, filter: tuple[Size, ...]) -> Size:
    for size in filter[:2]:
        require_at_most(1, size, "needs a filter that is not empty, but one size is {}", size)
    require_equal(channels, filter[2], "has {} input channels, but a filter for {}")
    return filter[2] * filter[3]


output_shape, input_shape, filter_shape = shape_rules(multiplied_channels)


@op(T=FLOATS, shape=output_shape)
def DepthwiseConv2dNative(
    input: T,
    filter: T,
    *,
    strides: Sequence[int],
    padding: str,
    explicit_paddings: Sequence[int] = (),
    data_format: str = "NHWC",
    dilations: Sequence[int] = ONES,
) -> T:
    """Each channel convolved with its own filters: [height, width, channels, multiplier]."""
    sliding = Sliding(strides, padding, explicit_paddings, data_format, dilations)
    image = np.repeat(widened(sliding.enter(input)), filter.shape[3], 3)
    axes = sliding.axes(image.shape, filter.shape)
    windows = window_array(image, axes)
    result: Any = sum(windows[:, :, :, i, j] * filter[i, j].ravel() for i, j in each_tap(axes))
    return sliding.leave(typed_like(result, input))


@op(T=FLOATS, shape=input_shape)
def DepthwiseConv2dNativeBackpropInput(
    input_sizes: Int32,
    filter: T,
    out_backprop: T,
    *,
    strides: Sequence[int],
    padding: str,
    explicit_paddings: Sequence[int] = (),
    data_format: str = "NHWC",
    dilations: Sequence[int] = ONES,
) -> T:
    """The gradient of `DepthwiseConv2dNative` for its input."""
    sliding = Sliding(strides, padding, explicit_paddings, data_format, dilations)
    shape, dy = sliding.to_nhwc(input_sizes.tolist()), widened(sliding.enter(out_backprop))
    dy = dy.reshape(*dy.shape[:3], *filter.shape[2:])

    def share(i: int, j: int) -> Array:
        return np.einsum("nhwcm,cm->nhwc", dy, widened(filter[i, j]))

    result = add_windows(shape, dy.dtype, sliding.axes(shape, filter.shape), share)
    return sliding.leave(typed_like(result, filter))


@op(T=FLOATS, shape=filter_shape)
def DepthwiseConv2dNativeBackpropFilter(
    input: T,
    filter_sizes: Int32,
    out_backprop: T,
    *,
    strides: Sequence[int],
    padding: str,
    explicit_paddings: Sequence[int] = (),
    data_format: str = "NHWC",
    dilations: Sequence[int] = ONES,
) -> T:
    """The gradient of `DepthwiseConv2dNative` for its filter."""
    sliding = Sliding(strides, padding, explicit_paddings, data_format, dilations)
    image, dy = widened(sliding.enter(input)), widened(sliding.enter(out_backprop))
    filter = filter_sizes.tolist()
    windows = window_array(image, sliding.axes(image.shape, filter))
    dy = dy.reshape(*dy.shape[:3], *filter[2:])
    return typed_like(np.einsum("nhwijc,nhwcm->ijcm", windows, dy), input)


register_gradients(
    DepthwiseConv2dNative, DepthwiseConv2dNativeBackpropInput, DepthwiseConv2dNativeBackpropFilter
)


def _repeated_channels(image: Tensor, filter: Sequence[Size]) -> Tensor:
    """The image with a channel for each of the output's, so that products are elementwise."""
    *pixels, _ = sizes_of(image)
    walks = [Walk(axis, size) for axis, size in enumerate((*pixels, filter[2]))]
    if filter[3] != 1:
        image = view(image, [*walks, Walk(None, filter[3])])
    return regroup(image, (*pixels, filter[2] * filter[3]))


def _flat(filter: Tensor) -> Tensor:
    height, width, channels, multiplier = sizes_of(filter)
    return regroup(filter, (height, width, channels * multiplier))


@DepthwiseConv2dNative.expansion
@with_sliding
def expand_depthwise(input: Tensor, filter: Tensor, sliding: Sliding, *, result: Any) -> Tensor:
    image = _repeated_channels(sliding.enter(input), sizes_of(filter))
    windows = window_view(image, sliding.axes(sizes_of(image), sizes_of(filter)))
    sums = Reduce(Term(windows, _flat(filter)), kind="sum", axes=[3, 4])
    return sliding.leave(regroup(sums, sliding.to_nhwc(result.shape)))


@DepthwiseConv2dNativeBackpropInput.expansion
@with_sliding
def expand_input_gradient(
    _: Tensor, filter: Tensor, out_backprop: Tensor, sliding: Sliding, *, result: Any
) -> Any:
    shape, (channels, multiplier) = sliding.to_nhwc(result.shape), sizes_of(filter)[2:]
    axes = sliding.axes(shape, sizes_of(filter))
    if not Cover.suits(axes):
        return NotImplemented
    cover, dy = (
        Cover(axes),
        checked_output(out_backprop, shape, axes, channels * multiplier, sliding),
    )

    def multiply(windows: Tensor, taps: Tensor) -> Tensor:
        terms = Term(with_axes(windows, PAIRED_WINDOWS), with_axes(taps, PAIRED_TAPS))
        *pixels, _, _, width = sizes_of(terms)
        return regroup(Reduce(terms, kind="sum", axes=[5, 6]), (*pixels, width))

    image = cover.combined(cover.windows(dy), cover.taps(_flat(filter)), multiply)
    if multiplier != 1:
        image = Reduce(regroup(image, (*shape[:3], channels, multiplier)), kind="sum", axes=[4])
    return sliding.leave(regroup(image, shape))


@DepthwiseConv2dNativeBackpropFilter.expansion
@with_sliding
def expand_filter_gradient(
    input: Tensor, _: Tensor, out_backprop: Tensor, sliding: Sliding, *, result: Any
) -> Tensor:
    image = _repeated_channels(sliding.enter(input), result.shape)
    shape = sizes_of(image)
    axes = sliding.axes(shape, result.shape)
    dy = checked_output(out_backprop, shape, axes, shape[3], sliding)
    products = Term(window_view(image, axes), with_axes(dy, [0, 1, 2, None, None, 3]))
    return regroup(Reduce(products, kind="sum", axes=[0, 1, 2]), result.shape)
