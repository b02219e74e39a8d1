"""Convolution of images, and its two transposes. Each is linear in both of its operands."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from plait._src.core.dtypes import FLOATS, int32
from plait._src.core.facts import Array, Fact
from plait._src.core.registry import Op, op
from plait._src.core.signature import Int32, T
from plait._src.core.tensor import Tensor, sizes_of
from plait._src.ops import shaping, window_bands
from plait._src.ops.activations import typed_like, widened
from plait._src.ops.primitives import Contract, Walk, permute, regroup, view
from plait._src.ops.windows import (
    ONES,
    Cover,
    Sliding,
    add_windows,
    spelled_shape,
    window_array,
    window_view,
    with_sliding,
)
from plait._src.shapes.requirements import (
    require_any_zero,
    require_at_most,
    require_pattern,
    require_rank,
)
from plait._src.shapes.sizes import Shape, Size, maximum

Sizes = tuple[Size, ...]
ChannelRule = Callable[[Size, Sizes], Size]
"""From the input's channels and the filter's shape, the output's channels."""


def _group_count(channels: Size, filter: Sequence[Size]) -> Size:
    return 1 if channels == filter[2] else maximum(channels // maximum(filter[2], 1), 1)


def grouped_channels(channels: Size, filter: Sizes) -> Size:
    for size in filter:
        require_at_most(1, size, "needs a filter that is not empty, but one size is {}", size)
    groups = _group_count(channels, filter)
    message = "needs the input's channels to be a multiple of the filter's, but they are {} and {}"
    require_any_zero([channels - groups * filter[2]], message, channels, filter[2])
    message = "cannot share {} output channels among {} groups"
    require_any_zero([filter[3] % groups], message, filter[3], groups)
    return filter[3]


def shape_rules(channel_rule: ChannelRule) -> list[Callable[..., Shape]]:
    """Those of a kind of convolution, of its input's gradient, and of its filter's."""

    def convolved(input: Shape, filter: Shape, sliding: Sliding) -> Sizes:
        image = sliding.image_shape(input, "the input")
        filter = require_rank(filter, 4, "the filter")
        counts = [axis.count for axis in sliding.axes(image, filter)]
        return sliding.from_nhwc((image[0], *counts, channel_rule(image[3], filter)))

    def output_shape(input: Fact, filter: Fact, sliding: Sliding) -> Shape:
        return convolved(input.shape, filter.shape, sliding)

    def input_shape(sizes: Fact, filter: Fact, out_backprop: Fact, sliding: Sliding) -> Shape:
        shape = require_rank(spelled_shape(sizes, "`input_sizes`"), 4, "the input")
        require_pattern(out_backprop.shape, convolved(shape, filter.shape, sliding), "the output")
        return shape

    def filter_shape(input: Fact, sizes: Fact, out_backprop: Fact, sliding: Sliding) -> Shape:
        shape = require_rank(spelled_shape(sizes, "`filter_sizes`"), 4, "the filter")
        require_pattern(out_backprop.shape, convolved(input.shape, shape, sliding), "the output")
        return shape

    return [with_sliding(rule) for rule in (output_shape, input_shape, filter_shape)]


def register_gradients(forward: Op, for_input: Op, for_filter: Op) -> None:
    """The gradients of each of the three ops are the other two."""

    def of_output(input: Tensor, filter: Tensor, sliding: Sliding) -> Tensor:
        return forward(input, filter, **sliding.attributes("explicit_paddings", "dilations"))

    def of_input(input: Tensor, filter: Tensor, output: Tensor, sliding: Sliding) -> Tensor:
        attributes = sliding.attributes("explicit_paddings", "dilations")
        return for_input(shaping.Shape(input), filter, output, **attributes)

    def of_filter(input: Tensor, filter: Tensor, output: Tensor, sliding: Sliding) -> Tensor:
        attributes = sliding.attributes("explicit_paddings", "dilations")
        return for_filter(input, shaping.Shape(filter), output, **attributes)

    @forward.gradient
    @with_sliding
    def _(dy: Tensor, input: Tensor, filter: Tensor, sliding: Sliding, *, needed: Any) -> Any:
        return (
            of_input(input, filter, dy, sliding) if needed[0] else None,
            of_filter(input, filter, dy, sliding) if needed[1] else None,
        )

    @for_input.gradient
    @with_sliding
    def _(
        dy: Tensor, _: Tensor, filter: Tensor, output: Tensor, sliding: Sliding, *, needed: Any
    ) -> Any:
        return (
            None,
            of_filter(dy, filter, output, sliding) if needed[1] else None,
            of_output(dy, filter, sliding) if needed[2] else None,
        )

    @for_filter.gradient
    @with_sliding
    def _(
        dy: Tensor, input: Tensor, _: Tensor, output: Tensor, sliding: Sliding, *, needed: Any
    ) -> Any:
        return (
            of_input(input, dy, output, sliding) if needed[0] else None,
            None,
            of_output(input, dy, sliding) if needed[2] else None,
        )


output_shape, input_shape, filter_shape = shape_rules(grouped_channels)


def _by_group(combine: Callable[[Array, Array], Array], a: Array, b: Array, groups: Any) -> Array:
    """`combine` on each group's share of the last axes, with the results joined along theirs."""
    if groups == 1:
        return combine(a, b)
    return np.concatenate(list(map(combine, np.split(a, groups, -1), np.split(b, groups, -1))), -1)


@op(T=FLOATS | {int32}, shape=output_shape)
def Conv2D(
    input: T,
    filter: T,
    *,
    strides: Sequence[int],
    padding: str,
    use_cudnn_on_gpu: bool = True,
    explicit_paddings: Sequence[int] = (),
    data_format: str = "NHWC",
    dilations: Sequence[int] = ONES,
) -> T:
    """Each window of `input` times `filter`, which is [height, width, channels in, out].

    An input with a multiple of the filter's channels is convolved in so many groups.
    """
    sliding = Sliding(strides, padding, explicit_paddings, data_format, dilations)
    image = widened(sliding.enter(input))
    windows = window_array(image, sliding.axes(image.shape, filter.shape))
    groups = _group_count(image.shape[3], filter.shape)
    result = _by_group(lambda a, b: np.tensordot(a, b, 3), windows, widened(filter), groups)
    return sliding.leave(typed_like(result, input))


@op(T=FLOATS | {int32}, shape=input_shape)
def Conv2DBackpropInput(
    input_sizes: Int32,
    filter: T,
    out_backprop: T,
    *,
    strides: Sequence[int],
    padding: str,
    use_cudnn_on_gpu: bool = True,
    explicit_paddings: Sequence[int] = (),
    data_format: str = "NHWC",
    dilations: Sequence[int] = ONES,
) -> T:
    """The gradient of `Conv2D` for its input, also known as a transposed convolution."""
    sliding = Sliding(strides, padding, explicit_paddings, data_format, dilations)
    shape, dy = sliding.to_nhwc(input_sizes.tolist()), widened(sliding.enter(out_backprop))
    weights, groups = widened(filter), _group_count(shape[3], filter.shape)

    def share(i: int, j: int) -> Array:
        return _by_group(lambda a, b: np.tensordot(a, b, (3, 1)), dy, weights[i, j], groups)

    result = add_windows(shape, dy.dtype, sliding.axes(shape, filter.shape), share)
    return sliding.leave(typed_like(result, filter))


@op(T=FLOATS, shape=filter_shape)
def Conv2DBackpropFilter(
    input: T,
    filter_sizes: Int32,
    out_backprop: T,
    *,
    strides: Sequence[int],
    padding: str,
    use_cudnn_on_gpu: bool = True,
    explicit_paddings: Sequence[int] = (),
    data_format: str = "NHWC",
    dilations: Sequence[int] = ONES,
) -> T:
    """The gradient of `Conv2D` for its filter."""
    sliding = Sliding(strides, padding, explicit_paddings, data_format, dilations)
    image, dy = widened(sliding.enter(input)), widened(sliding.enter(out_backprop))
    filter, pixels = filter_sizes.tolist(), (0, 1, 2)
    windows = window_array(image, sliding.axes(image.shape, filter))
    groups = _group_count(image.shape[3], filter)
    result = _by_group(lambda a, b: np.tensordot(a, b, (pixels, pixels)), windows, dy, groups)
    return typed_like(result, input)


register_gradients(Conv2D, Conv2DBackpropInput, Conv2DBackpropFilter)


def _groups_first(x: Tensor, groups: Size, width: Size) -> Tensor:
    """[..., groups * width] as [groups, ..., width]."""
    *others, _ = sizes_of(x)
    walks = [Walk(axis, size) for axis, size in enumerate(others)]
    return view(x, [Walk(len(others), groups, width), *walks, Walk(len(others), width)])


def _groups_last(x: Tensor) -> Tensor:
    """The inverse of `_groups_first`."""
    groups, *others, width = sizes_of(x)
    rank = len(others) + 2
    return regroup(permute(x, [*range(1, rank - 1), 0, rank - 1]), (*others, groups * width))


@Conv2D.expansion
@with_sliding
def expand_convolution(input: Tensor, filter: Tensor, sliding: Sliding) -> Tensor:
    image, shape = sliding.enter(input), sizes_of(filter)
    windows = window_view(image, sliding.axes(sizes_of(image), shape))
    groups = _group_count(sizes_of(image)[3], shape)
    if groups == 1:
        return sliding.leave(Contract(windows, filter, batch_rank=0))
    windows = _groups_first(windows, groups, shape[2])
    filter = _groups_first(filter, groups, shape[3] // groups)
    return sliding.leave(_groups_last(Contract(windows, filter, batch_rank=1)))


def checked_output(
    out_backprop: Tensor, image: Sequence[Size], axes: Any, channels: Size, sliding: Sliding
) -> Tensor:
    """An output's gradient as NHWC, with the formulas that the shape rule found it to equal."""
    shape = (image[0], axes[0].count, axes[1].count, channels)
    return sliding.enter(regroup(out_backprop, sliding.from_nhwc(shape)))


@Conv2DBackpropFilter.expansion
@with_sliding
def expand_filter_gradient(
    input: Tensor, _: Tensor, out_backprop: Tensor, sliding: Sliding, *, result: Any
) -> Tensor:
    image, shape = sliding.enter(input), result.shape
    axes = sliding.axes(sizes_of(image), shape)
    dy = checked_output(out_backprop, sizes_of(image), axes, shape[3], sliding)
    windows, groups = window_view(image, axes), _group_count(sizes_of(image)[3], shape)
    if groups == 1:
        return Contract(permute(windows, [3, 4, 5, 0, 1, 2]), dy, batch_rank=0)
    windows = permute(_groups_first(windows, groups, shape[2]), [0, 4, 5, 6, 1, 2, 3])
    dy = _groups_first(dy, groups, shape[3] // groups)
    return _groups_last(Contract(windows, dy, batch_rank=1))


@Conv2DBackpropInput.expansion
@with_sliding
def expand_input_gradient(
    _: Tensor, filter: Tensor, out_backprop: Tensor, sliding: Sliding, *, result: Any
) -> Any:
    image, shape = sliding.to_nhwc(result.shape), sizes_of(filter)
    axes = sliding.axes(image, shape)
    if not Cover.suits(axes):
        return NotImplemented
    cover, groups = Cover(axes), _group_count(image[3], shape)
    dy = checked_output(out_backprop, image, axes, shape[3], sliding)
    if groups == 1 and window_bands.are_worthwhile(image[0], axes, shape):
        return sliding.leave(window_bands.input_gradient(dy, filter, axes))
    windows, width = cover.windows(dy), shape[3] // groups

    def multiply(windows: Tensor, taps: Tensor) -> Tensor:
        # One product gives several phases of a block: its columns are [down, across, channel].
        phases, depths = sizes_of(taps)[:2], sizes_of(taps)[2:4]
        columns = phases[0] * phases[1] * shape[2]
        blocks = (image[0], *cover.blocks, *phases, shape[2])
        if groups == 1:
            weights = regroup(permute(taps, [2, 3, 5, 0, 1, 4]), (*depths, width, columns))
            pixels = regroup(Contract(windows, weights, batch_rank=0), blocks)
        else:
            taps = permute(_groups_first(taps, groups, width), [0, 3, 4, 6, 1, 2, 5])
            weights = regroup(taps, (groups, *depths, width, columns))
            products = Contract(_groups_first(windows, groups, width), weights, batch_rank=1)
            pixels = _groups_last(regroup(products, (groups, *blocks)))
        return permute(pixels, [0, 1, 3, 2, 4, 5])

    return sliding.leave(cover.combined(windows, cover.taps(filter), multiply))
