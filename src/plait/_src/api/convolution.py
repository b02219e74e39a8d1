"""Convolutions and pools. Those of sequences are those of images that are one row high."""

from __future__ import annotations

import numbers
import operator
from collections.abc import Callable
from typing import Any

from plait._src.api import arrays, reductions, volumes
from plait._src.core.conversion import convert_to_tensor
from plait._src.core.tensor import Tensor
from plait._src.ops.convolution import Conv2D, Conv2DBackpropInput
from plait._src.ops.depthwise import DepthwiseConv2dNative
from plait._src.ops.pooling import AvgPool, MaxPool

__all__ = [
    "atrous_conv2d",
    "atrous_conv2d_transpose",
    "avg_pool",
    "avg_pool1d",
    "avg_pool2d",
    "conv1d",
    "conv1d_transpose",
    "conv2d",
    "conv2d_transpose",
    "conv_transpose",
    "convolution",
    "depthwise_conv2d",
    "max_pool",
    "max_pool1d",
    "max_pool2d",
    "pool",
    "separable_conv2d",
]

_IS_CHANNELS_FIRST = {None: False, "NWC": False, "NHWC": False, "NCW": True, "NCHW": True}


def _image_format(data_format: str | None) -> str:
    if data_format not in _IS_CHANNELS_FIRST:
        raise ValueError(f"There is no data format {data_format!r} for 1 or 2 spatial axes.")
    return "NCHW" if _IS_CHANNELS_FIRST[data_format] else "NHWC"


def _per_axis(value: Any, name: str, spatial: int, data_format: str) -> list[int]:
    """A number for each axis of an image, from one for all spatial axes, for each, or for every."""
    value = 1 if value is None else value
    values: list[Any] = [value] if isinstance(value, numbers.Integral) else list(value)
    values = list(map(operator.index, values * spatial if len(values) == 1 else values))
    if len(values) == spatial:
        values = [1, 1, *values] if data_format == "NCHW" else [1, *values, 1]
    if len(values) != spatial + 2:
        raise ValueError(f"`{name}` must have 1, {spatial} or {spatial + 2} numbers, not {value}.")
    if spatial == 1:
        values.insert(data_format.index("H"), 1)
    return values


def _padding(padding: Any, spatial: int, data_format: str) -> dict[str, Any]:
    if isinstance(padding, bytes):
        padding = padding.decode()
    if padding in ("SAME", "VALID"):
        return {"padding": padding}
    pairs = list(padding) if isinstance(padding, (list, tuple)) else []
    if len(pairs) != spatial + 2 or any(not hasattr(p, "__len__") or len(p) != 2 for p in pairs):
        raise ValueError(f"`padding` must be SAME, VALID or a pair for each axis, not {padding!r}.")
    if spatial == 1:
        pairs.insert(data_format.index("H"), (0, 0))
    return {"padding": "EXPLICIT", "explicit_paddings": [size for pair in pairs for size in pair]}


def window_attributes(
    spatial: int, padding: Any, data_format: str | None, **per_axis: Any
) -> dict[str, Any]:
    """The attributes of an op on images, from the many forms that the functions take."""
    layout = _image_format(data_format)
    lists = {name: _per_axis(value, name, spatial, layout) for name, value in per_axis.items()}
    return {"data_format": layout, **_padding(padding, spatial, layout), **lists}


def _on_sequences(apply: Callable[[Tensor], Tensor], input: Any, data_format: str | None) -> Tensor:
    axis = _image_format(data_format).index("H") - 4
    return arrays.squeeze(apply(arrays.expand_dims(input, axis)), [axis])


def conv2d(
    input: Any,
    filters: Any,
    strides: Any,
    padding: Any,
    data_format: str | None = "NHWC",
    dilations: Any = None,
    name: str | None = None,
) -> Tensor:
    """Each window of the images times `filters`, which is [height, width, channels in, out]."""
    attributes = window_attributes(2, padding, data_format, strides=strides, dilations=dilations)
    return volumes.convolved(Conv2D, input, filters, attributes, name)


def conv1d(
    input: Any,
    filters: Any,
    stride: Any,
    padding: Any,
    data_format: str | None = "NWC",
    dilations: Any = None,
    name: str | None = None,
) -> Tensor:
    """Each window of the sequences times `filters`, which is [width, channels in, out]."""
    attributes = window_attributes(1, padding, data_format, strides=stride, dilations=dilations)
    input = convert_to_tensor(input)
    filters = arrays.expand_dims(convert_to_tensor(filters, dtype_hint=input.dtype), 0)
    return _on_sequences(
        lambda x: volumes.convolved(Conv2D, x, filters, attributes, name), input, data_format
    )


def _spatial_rank(rank: int | None, data_format: str | None) -> int:
    if rank is None and data_format is None:
        raise ValueError("The number of spatial axes must be known, from a rank or a data format.")
    spatial = (len(data_format or "") if rank is None else rank) - 2
    if spatial not in (1, 2, 3):
        raise ValueError(f"Expected a tensor of rank 3, 4 or 5, but its rank is {rank}.")
    return spatial


def convolution(
    input: Any,
    filters: Any,
    strides: Any = None,
    padding: Any = "VALID",
    data_format: str | None = None,
    dilations: Any = None,
    name: str | None = None,
) -> Tensor:
    """`conv1d`, `conv2d` or `conv3d`, by the rank of `filters`."""
    input = convert_to_tensor(input)
    filters = convert_to_tensor(filters, dtype_hint=input.dtype)
    kinds: Any = conv1d, conv2d, volumes.conv3d
    convolve = kinds[_spatial_rank(filters.ndim or input.ndim, data_format) - 1]
    return convolve(input, filters, strides, padding, data_format, dilations, name)


def atrous_conv2d(
    value: Any, filters: Any, rate: int, padding: Any, name: str | None = None
) -> Tensor:
    """`conv2d` with taps that are `rate` apart."""
    return conv2d(value, filters, 1, padding, dilations=rate, name=name)


def conv2d_transpose(
    input: Any,
    filters: Any,
    output_shape: Any,
    strides: Any,
    padding: Any = "SAME",
    data_format: str | None = "NHWC",
    dilations: Any = None,
    name: str | None = None,
) -> Tensor:
    """The transpose of `conv2d`. `filters` is [height, width, channels out, in]."""
    attributes = window_attributes(2, padding, data_format, strides=strides, dilations=dilations)
    name = name or "conv2d_transpose"
    return Conv2DBackpropInput(output_shape, filters, input, name=name, **attributes)


def conv1d_transpose(
    input: Any,
    filters: Any,
    output_shape: Any,
    strides: Any,
    padding: Any = "SAME",
    data_format: str | None = "NWC",
    dilations: Any = None,
    name: str | None = None,
) -> Tensor:
    """The transpose of `conv1d`. `filters` is [width, channels out, in]."""
    attributes = window_attributes(1, padding, data_format, strides=strides, dilations=dilations)
    input, sizes = convert_to_tensor(input), convert_to_tensor(output_shape)
    filters = arrays.expand_dims(convert_to_tensor(filters, dtype_hint=input.dtype), 0)
    axis = attributes["data_format"].index("H")
    shape = arrays.concat([sizes[:axis], [1], sizes[axis:]], 0)
    return _on_sequences(
        lambda x: Conv2DBackpropInput(shape, filters, x, name=name, **attributes),
        input,
        data_format,
    )


def conv_transpose(
    input: Any,
    filters: Any,
    output_shape: Any,
    strides: Any,
    padding: Any = "SAME",
    data_format: str | None = None,
    dilations: Any = None,
    name: str | None = None,
) -> Tensor:
    """The transpose of `convolution`, for as many axes as `output_shape` has."""
    output_shape = convert_to_tensor(output_shape)
    kinds: Any = conv1d_transpose, conv2d_transpose, volumes.conv3d_transpose
    transpose = kinds[_spatial_rank(output_shape.shape.with_rank(1)[0], data_format) - 1]
    return transpose(input, filters, output_shape, strides, padding, data_format, dilations, name)


def atrous_conv2d_transpose(
    value: Any, filters: Any, output_shape: Any, rate: int, padding: Any, name: str | None = None
) -> Tensor:
    """The transpose of `atrous_conv2d`."""
    return conv2d_transpose(value, filters, output_shape, 1, padding, dilations=rate, name=name)


def depthwise_conv2d(
    input: Any,
    filter: Any,
    strides: Any,
    padding: Any,
    data_format: str | None = None,
    dilations: Any = None,
    name: str | None = None,
) -> Tensor:
    """Each channel convolved with its own filters: [height, width, channels, multiplier]."""
    attributes = window_attributes(2, padding, data_format, strides=strides, dilations=dilations)
    return DepthwiseConv2dNative(input, filter, name=name or "depthwise", **attributes)


def separable_conv2d(
    input: Any,
    depthwise_filter: Any,
    pointwise_filter: Any,
    strides: Any,
    padding: Any,
    data_format: str | None = None,
    dilations: Any = None,
    name: str | None = None,
) -> Tensor:
    """`depthwise_conv2d`, and then a 1 by 1 `conv2d` that mixes the channels."""
    pointwise_filter = convert_to_tensor(pointwise_filter)
    pointwise_filter.shape.assert_is_compatible_with([1, 1, None, None])
    spread = depthwise_conv2d(input, depthwise_filter, strides, padding, data_format, dilations)
    return conv2d(
        spread, pointwise_filter, 1, "VALID", data_format, name=name or "separable_conv2d"
    )


def _pool(
    op: Any,
    spatial: int | None,
    input: Any,
    ksize: Any,
    strides: Any,
    padding: Any,
    layout: Any,
    name: Any,
) -> Tensor:
    input = convert_to_tensor(input)
    spatial = spatial or _spatial_rank(input.ndim, layout)
    if spatial == 3:
        in_depth = volumes.max_pool3d if op is MaxPool else volumes.avg_pool3d
        return in_depth(input, ksize, strides, padding, layout, name)
    attributes = window_attributes(spatial, padding, layout, ksize=ksize, strides=strides)
    if op is AvgPool and "explicit_paddings" in attributes:
        raise ValueError("An average pool takes only SAME or VALID padding.")
    if spatial == 2:
        return op(input, name=name, **attributes)
    return _on_sequences(lambda image: op(image, name=name, **attributes), input, layout)


def max_pool(
    input: Any, ksize: Any, strides: Any, padding: Any, data_format: Any = None, name: Any = None
) -> Tensor:
    """The largest element of each window of sequences, images or volumes."""
    return _pool(MaxPool, None, input, ksize, strides, padding, data_format, name)


def max_pool1d(
    input: Any, ksize: Any, strides: Any, padding: Any, data_format: Any = "NWC", name: Any = None
) -> Tensor:
    """The largest element of each window of sequences."""
    return _pool(MaxPool, 1, input, ksize, strides, padding, data_format, name)


def max_pool2d(
    input: Any, ksize: Any, strides: Any, padding: Any, data_format: Any = "NHWC", name: Any = None
) -> Tensor:
    """The largest element of each window of images."""
    return _pool(MaxPool, 2, input, ksize, strides, padding, data_format, name)


def avg_pool(
    input: Any, ksize: Any, strides: Any, padding: Any, data_format: Any = None, name: Any = None
) -> Tensor:
    """The mean of each window of sequences, images or volumes."""
    return _pool(AvgPool, None, input, ksize, strides, padding, data_format, name)


def avg_pool1d(
    input: Any, ksize: Any, strides: Any, padding: Any, data_format: Any = "NWC", name: Any = None
) -> Tensor:
    """The mean of each window of sequences."""
    return _pool(AvgPool, 1, input, ksize, strides, padding, data_format, name)


def avg_pool2d(
    input: Any, ksize: Any, strides: Any, padding: Any, data_format: Any = "NHWC", name: Any = None
) -> Tensor:
    """The mean of each window of images."""
    return _pool(AvgPool, 2, input, ksize, strides, padding, data_format, name)


def pool(
    input: Any,
    window_shape: Any,
    pooling_type: str,
    strides: Any = None,
    padding: Any = "VALID",
    data_format: Any = None,
    dilations: Any = None,
    name: Any = None,
) -> Tensor:
    """The "MAX" or the "AVG" of each window, whose elements may be `dilations` apart."""
    if pooling_type not in ("MAX", "AVG"):
        raise ValueError(f"`pooling_type` must be MAX or AVG, not {pooling_type!r}.")
    input, spatial = convert_to_tensor(input), _spatial_rank(len(window_shape) + 2, None)
    input.shape.assert_has_rank(spatial + 2)
    is_first = (data_format or "").startswith("NC")
    steps = volumes.spatial_numbers(strides, "strides", spatial, is_first)
    gaps = volumes.spatial_numbers(dilations, "dilations", spatial, is_first)
    if any(map(operator.gt, steps, window_shape)):
        raise ValueError(f"The strides {steps} cannot exceed the window {window_shape}.")
    if max(gaps) == 1:
        op = MaxPool if pooling_type == "MAX" else AvgPool
        return _pool(op, spatial, input, window_shape, steps, padding, data_format, name)
    if padding != "VALID" or max(steps) > 1:
        raise ValueError("A pool with dilations needs VALID padding and strides of 1.")
    combine = reductions.reduce_max if pooling_type == "MAX" else reductions.reduce_mean
    for axis, (size, gap) in enumerate(zip(window_shape, gaps, strict=True), 1 + is_first):
        cuts = [slice(tap * gap, (tap + 1 - size) * gap or None) for tap in range(size)]
        input = combine(arrays.stack([input[(*[slice(None)] * axis, cut)] for cut in cuts]), 0)
    return arrays.identity(input, name)
