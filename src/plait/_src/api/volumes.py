"""Convolutions and pools over three spatial axes."""

from __future__ import annotations

import numbers
import operator
from typing import Any

from plait._src.api import arrays
from plait._src.core.conversion import convert_to_tensor
from plait._src.core.registry import Op
from plait._src.core.tensor import Tensor
from plait._src.ops.volume_convolution import Conv3D, Conv3DBackpropInputV2
from plait._src.ops.volume_patches import ExtractVolumePatches
from plait._src.ops.volume_pooling import AvgPool3D, MaxPool3D


def spatial_numbers(value: Any, name: str, spatial: int, is_channels_first: bool) -> list[int]:
    """A number for each spatial axis, from one for all, for each, or for every axis."""
    value = 1 if value is None else value
    values: list[Any] = [value] if isinstance(value, numbers.Integral) else list(value)
    if len(values) == spatial + 2:
        channels, batch = values.pop(1 if is_channels_first else -1), values.pop(0)
        if channels != 1 or batch != 1:
            raise ValueError(f"`{name}` must be 1 along the batch and the channels, not {value}.")
    values = list(map(operator.index, values * spatial if len(values) == 1 else values))
    if len(values) != spatial or min(values) < 1:
        raise ValueError(f"`{name}` needs 1, {spatial} or {spatial + 2} positive numbers: {value}.")
    return values


def _attributes(padding: Any, data_format: str | None, **per_axis: Any) -> dict[str, Any]:
    if data_format not in (None, "NDHWC", "NCDHW"):
        raise ValueError(f"There is no data format {data_format!r} for 3 spatial axes.")
    attributes, is_first = {"padding": padding, "data_format": data_format}, data_format == "NCDHW"
    for name, value in per_axis.items():
        inner = spatial_numbers(value, name, 3, is_first)
        attributes[name] = [1, 1, *inner] if is_first else [1, *inner, 1]
    return attributes


def convolved(
    op: Op, input: Any, filters: Any, attributes: dict[str, Any], name: str | None
) -> Tensor:
    """`Conv2D` or `Conv3D`, for an input with any number of batch axes."""
    input, rank = convert_to_tensor(input), len(attributes["strides"])
    if input.ndim is None or input.ndim <= rank:
        return op(input, filters, name=name, **attributes)
    shape = arrays.shape(input)
    batch, example = shape[: 1 - rank], shape[1 - rank :]
    result = op(arrays.reshape(input, arrays.concat([[-1], example], 0)), filters, **attributes)
    return arrays.reshape(result, arrays.concat([batch, arrays.shape(result)[1:]], 0), name)


def conv3d(
    input: Any,
    filters: Any,
    strides: Any,
    padding: Any,
    data_format: str | None = "NDHWC",
    dilations: Any = None,
    name: str | None = None,
) -> Tensor:
    """Each window of the volumes times `filters`: [depth, height, width, channels in, out]."""
    attributes = _attributes(padding, data_format, strides=strides, dilations=dilations)
    return convolved(Conv3D, input, filters, attributes, name)


def conv3d_transpose(
    input: Any,
    filters: Any,
    output_shape: Any,
    strides: Any,
    padding: Any = "SAME",
    data_format: str | None = "NDHWC",
    dilations: Any = None,
    name: str | None = None,
) -> Tensor:
    """The transpose of `conv3d`. `filters` is [depth, height, width, channels out, in]."""
    attributes = _attributes(padding, data_format, strides=strides, dilations=dilations)
    name = name or "conv3d_transpose"
    return Conv3DBackpropInputV2(output_shape, filters, input, name=name, **attributes)


def max_pool3d(
    input: Any, ksize: Any, strides: Any, padding: Any, data_format: Any = "NDHWC", name: Any = None
) -> Tensor:
    """The largest element of each window of volumes."""
    attributes = _attributes(padding, data_format, ksize=ksize, strides=strides)
    return MaxPool3D(input, name=name, **attributes)


def avg_pool3d(
    input: Any, ksize: Any, strides: Any, padding: Any, data_format: Any = "NDHWC", name: Any = None
) -> Tensor:
    """The mean of each window of volumes."""
    attributes = _attributes(padding, data_format, ksize=ksize, strides=strides)
    return AvgPool3D(input, name=name, **attributes)


def extract_volume_patches(
    input: Any, ksizes: Any, strides: Any, padding: str, name: str | None = None
) -> Tensor:
    """Each window of the volumes, flattened into the channels of one voxel."""
    return ExtractVolumePatches(input, ksizes=ksizes, strides=strides, padding=padding, name=name)
