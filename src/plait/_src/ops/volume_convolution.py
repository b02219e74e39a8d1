"""Convolution of volumes, and its two transposes, made of those of images."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from plait._src.core.dtypes import FLOATS, INDICES
from plait._src.core.facts import Fact
from plait._src.core.registry import op
from plait._src.core.signature import Int32, T, Tshape
from plait._src.core.tensor import Tensor
from plait._src.ops import convolution, shaping
from plait._src.ops.primitives import Walk
from plait._src.ops.volume_windows import (
    ONES,
    Box,
    Sizes,
    apply_either,
    as_planes,
    regrouped,
    require_volume,
    shape_of,
    spelled,
    viewed,
    with_box,
    zero_padded,
)
from plait._src.ops.windows import Axis, spelled_shape
from plait._src.shapes.requirements import require_pattern
from plait._src.shapes.sizes import Shape, maximum


def _result(input: Shape, filter: Shape, box: Box) -> Sizes:
    shape, taps = box.inward(require_volume(input)), require_volume(filter)
    convolution.grouped_channels(shape[4], taps[1:])
    return box.outward(box.output(shape, taps))


@with_box
def convolved_shape(input: Fact, filter: Fact, box: Box) -> Shape:
    return _result(input.shape, filter.shape, box)


@with_box
def input_shape(sizes: Fact, filter: Fact, output: Fact, box: Box) -> Shape:
    shape = require_volume(spelled_shape(sizes, "`input_sizes`"))
    require_pattern(output.shape, _result(shape, filter.shape, box), "the output")
    return shape


@with_box
def filter_shape(input: Fact, sizes: Fact, output: Fact, box: Box) -> Shape:
    shape = require_volume(spelled_shape(sizes, "`filter_sizes`"))
    require_pattern(output.shape, _result(input.shape, shape, box), "the output")
    return shape


def _stacked_planes(volumes: Any, deep: Axis) -> Any:
    """An image for each window along the depth, with its planes as further channels."""
    batch, _, height, width, channels = shape_of(volumes)
    padded = zero_padded(volumes, {1: (deep.before, deep.after)})
    windows, taps = Walk(1, deep.count, deep.stride), Walk(1, deep.taps, deep.dilation)
    stacked = viewed(padded, 0, windows, 2, 3, 4, taps)
    return regrouped(stacked, batch * deep.count, height, width, channels * deep.taps)


def _convolve(input: Any, filter: Any, box: Box) -> Any:
    volumes = box.enter(input)
    shape, taps = shape_of(volumes), shape_of(filter)
    flat = regrouped(viewed(filter, 1, 2, 3, 0, 4), *taps[1:3], taps[3] * taps[0], taps[4])
    images = _stacked_planes(volumes, box.axes(shape, taps)[0])
    result = apply_either(convolution.Conv2D, images, flat, **box.part(False, "dilations"))
    return box.leave(result, box.output(shape, taps))


def _to_filter(input: Any, taps: Sizes, output: Any, box: Box) -> Any:
    volumes = box.enter(input)
    shape = shape_of(volumes)
    flat = apply_either(
        convolution.Conv2DBackpropFilter,
        _stacked_planes(volumes, box.axes(shape, taps)[0]),
        spelled((*taps[1:3], taps[3] * taps[0], taps[4]), input),
        as_planes(box.enter(output, box.output(shape, taps))),
        **box.part(False, "dilations"),
    )
    return viewed(regrouped(flat, *taps[1:4], taps[0], taps[4]), 3, 0, 1, 2, 4)


def _to_input(sizes: Sizes, filter: Any, output: Any, box: Box) -> Any:
    shape, taps = box.inward(sizes), shape_of(filter)
    deep, own = box.axes(shape, taps)[0], box.output(shape, taps)
    batch, count, *image = own
    # With empty planes between the output's, each plane of the input looks back at a stride of 1.
    spaced = regrouped(box.enter(output, own), batch, count, 1, *image)
    spaced = regrouped(
        zero_padded(spaced, {2: (0, deep.stride - 1)}), batch, count * deep.stride, *image
    )
    reach, after = (deep.taps - 1) * deep.dilation, deep.before + deep.size - count * deep.stride
    padded = zero_padded(spaced, {1: (reach, maximum(after, 0))})
    walks = 0, Walk(1, deep.size), 2, 3, 4, Walk(1, deep.taps, -deep.dilation)
    stacked = viewed(padded, *walks, second_start=reach + deep.before)
    result = apply_either(
        convolution.Conv2DBackpropInput,
        spelled((batch * deep.size, *shape[2:]), filter),
        regrouped(viewed(filter, 1, 2, 3, 4, 0), *taps[1:4], taps[4] * taps[0]),
        regrouped(stacked, batch * deep.size, *image[:2], image[2] * deep.taps),
        **box.part(False, "dilations"),
    )
    return box.leave(result, shape)


@op(T=FLOATS, shape=convolved_shape)
def Conv3D(
    input: T,
    filter: T,
    *,
    strides: Sequence[int],
    padding: str,
    data_format: str = "NDHWC",
    dilations: Sequence[int] = ONES,
) -> T:
    """Each window of `input` times `filter`, which is [depth, height, width, channels in, out]."""
    return _convolve(input, filter, Box(strides, padding, data_format, dilations))


@op(T=FLOATS, Tshape=INDICES, shape=input_shape)
def Conv3DBackpropInputV2(
    input_sizes: Tshape,
    filter: T,
    out_backprop: T,
    *,
    strides: Sequence[int],
    padding: str,
    data_format: str = "NDHWC",
    dilations: Sequence[int] = ONES,
) -> T:
    """The gradient of `Conv3D` for its input."""
    box = Box(strides, padding, data_format, dilations)
    return _to_input(input_sizes.tolist(), filter, out_backprop, box)


@op(T=FLOATS, shape=filter_shape)
def Conv3DBackpropFilterV2(
    input: T,
    filter_sizes: Int32,
    out_backprop: T,
    *,
    strides: Sequence[int],
    padding: str,
    data_format: str = "NDHWC",
    dilations: Sequence[int] = ONES,
) -> T:
    """The gradient of `Conv3D` for its filter."""
    box = Box(strides, padding, data_format, dilations)
    return _to_filter(input, filter_sizes.tolist(), out_backprop, box)


Conv3D.expansion(with_box(_convolve))


@Conv3DBackpropInputV2.expansion
@with_box
def expand_to_input(_: Tensor, filter: Tensor, output: Tensor, box: Box, *, result: Any) -> Tensor:
    return _to_input(result.shape, filter, output, box)


@Conv3DBackpropFilterV2.expansion
@with_box
def expand_to_filter(input: Tensor, _: Tensor, output: Tensor, box: Box, *, result: Any) -> Tensor:
    return _to_filter(input, result.shape, output, box)


def _gradient_rule(own: int) -> Callable[..., Any]:
    """That of the op which gives the input (0), the filter (1) or the output (2) from the rest."""

    def rule(dy: Tensor, *arguments: Any, needed: Any) -> Any:
        *operands, box = arguments
        input, filter, output = [*operands[:own], dy, *operands[own + 1 :]][:3]
        attributes = box.attributes("dilations")
        others = (
            lambda: Conv3DBackpropInputV2(shaping.Shape(input), filter, output, **attributes),
            lambda: Conv3DBackpropFilterV2(input, shaping.Shape(filter), output, **attributes),
            lambda: Conv3D(input, filter, **attributes),
        )
        return tuple(others[i]() if needed[i] and i != own else None for i in range(len(operands)))

    return with_box(rule)


Conv3DBackpropInputV2.gradient(_gradient_rule(0))
Conv3DBackpropFilterV2.gradient(_gradient_rule(1))
Conv3D.gradient(_gradient_rule(2))
