"""The convolutions of `tf.nn`, with version 1's signatures."""

from __future__ import annotations

from typing import Any

from plait._src.api import convolution as windows, volumes
from plait._src.api.v1.synonyms import either
from plait._src.core.registry import OPS
from plait._src.core.tensor import Tensor
from plait._src.ops.convolution import Conv2DBackpropFilter

_ONES = (1, 1, 1, 1)


def conv1d(
    value: Any = None,
    filters: Any = None,
    stride: Any = None,
    padding: Any = None,
    use_cudnn_on_gpu: Any = None,
    data_format: Any = None,
    name: Any = None,
    input: Any = None,
    dilations: Any = None,
) -> Tensor:
    """Each window of the sequences times `filters`."""
    input = either(value=value, input=input)
    return windows.conv1d(input, filters, stride, padding, data_format, dilations, name)


def conv2d(
    input: Any,
    filter: Any = None,
    strides: Any = None,
    padding: Any = None,
    use_cudnn_on_gpu: bool = True,
    data_format: Any = "NHWC",
    dilations: Any = _ONES,
    name: Any = None,
    filters: Any = None,
) -> Tensor:
    """Each window of the images times `filter`."""
    filter = either(filter=filter, filters=filters)
    return windows.conv2d(input, filter, strides, padding, data_format, dilations, name)


def conv3d(
    input: Any,
    filter: Any = None,
    strides: Any = None,
    padding: Any = None,
    data_format: Any = "NDHWC",
    dilations: Any = (1, 1, 1, 1, 1),
    name: Any = None,
    filters: Any = None,
) -> Tensor:
    """Each window of the volumes times `filter`: [depth, height, width, channels in, out]."""
    filter = either(filter=filter, filters=filters)
    return volumes.conv3d(input, filter, strides, padding, data_format, dilations, name)


def convolution(
    input: Any,
    filter: Any = None,
    padding: Any = None,
    strides: Any = None,
    dilation_rate: Any = None,
    name: Any = None,
    data_format: Any = None,
    filters: Any = None,
    dilations: Any = None,
) -> Tensor:
    """`conv1d` or `conv2d`, by the rank of `filter`."""
    filter = either(filter=filter, filters=filters)
    dilations = either(dilation_rate=dilation_rate, dilations=dilations)
    return windows.convolution(input, filter, strides, padding, data_format, dilations, name)


def conv2d_transpose(
    value: Any = None,
    filter: Any = None,
    output_shape: Any = None,
    strides: Any = None,
    padding: Any = "SAME",
    data_format: Any = "NHWC",
    name: Any = None,
    input: Any = None,
    filters: Any = None,
    dilations: Any = None,
) -> Tensor:
    """The transpose of `conv2d`."""
    operands = either(value=value, input=input), either(filter=filter, filters=filters)
    return windows.conv2d_transpose(
        *operands, output_shape, strides, padding, data_format, dilations, name
    )


def conv3d_transpose(
    value: Any,
    filter: Any = None,
    output_shape: Any = None,
    strides: Any = None,
    padding: str = "SAME",
    data_format: str = "NDHWC",
    name: str | None = None,
    input: Any = None,
    filters: Any = None,
    dilations: Any = None,
) -> Tensor:
    """The gradient of `conv3d` for its input, as a layer."""
    given = either(value=value, input=input), either(filter=filter, filters=filters)
    return volumes.conv3d_transpose(
        *given, output_shape, strides, padding, data_format, dilations, name
    )


def conv2d_backprop_input(
    input_sizes: Any,
    filter: Any = None,
    out_backprop: Any = None,
    strides: Any = None,
    padding: Any = None,
    use_cudnn_on_gpu: bool = True,
    data_format: Any = "NHWC",
    dilations: Any = _ONES,
    name: Any = None,
    filters: Any = None,
) -> Tensor:
    """The gradient of `conv2d` for its input."""
    filter = either(filter=filter, filters=filters)
    return windows.conv2d_transpose(
        out_backprop, filter, input_sizes, strides, padding, data_format, dilations, name
    )


def conv2d_backprop_filter(
    input: Any,
    filter_sizes: Any,
    out_backprop: Any,
    strides: Any,
    padding: Any,
    use_cudnn_on_gpu: bool = True,
    data_format: Any = "NHWC",
    dilations: Any = _ONES,
    name: Any = None,
) -> Tensor:
    """The gradient of `conv2d` for its filter."""
    attributes = windows.window_attributes(
        2, padding, data_format, strides=strides, dilations=dilations
    )
    return Conv2DBackpropFilter(input, filter_sizes, out_backprop, name=name, **attributes)


def conv3d_backprop_filter(
    input: Any,
    filter_sizes: Any,
    out_backprop: Any,
    strides: Any,
    padding: str,
    data_format: str = "NDHWC",
    dilations: Any = (1, 1, 1, 1, 1),
    name: str | None = None,
) -> Tensor:
    """The gradient of `conv3d` for its filter."""
    options = {"padding": padding, "data_format": data_format, "dilations": dilations}
    return OPS["Conv3DBackpropFilterV2"](
        input, filter_sizes, out_backprop, strides=strides, name=name, **options
    )


def depthwise_conv2d(
    input: Any,
    filter: Any,
    strides: Any,
    padding: Any,
    rate: Any = None,
    name: Any = None,
    data_format: Any = None,
    dilations: Any = None,
) -> Tensor:
    """Each channel convolved with its own filters."""
    dilations = either(rate=rate, dilations=dilations)
    return windows.depthwise_conv2d(input, filter, strides, padding, data_format, dilations, name)


def depthwise_conv2d_native(
    input: Any,
    filter: Any,
    strides: Any,
    padding: Any,
    data_format: Any = "NHWC",
    dilations: Any = _ONES,
    name: Any = None,
) -> Tensor:
    """`depthwise_conv2d`, with the op's own arguments."""
    return windows.depthwise_conv2d(input, filter, strides, padding, data_format, dilations, name)


def separable_conv2d(
    input: Any,
    depthwise_filter: Any,
    pointwise_filter: Any,
    strides: Any,
    padding: Any,
    rate: Any = None,
    name: Any = None,
    data_format: Any = None,
    dilations: Any = None,
) -> Tensor:
    """`depthwise_conv2d`, and then a 1 by 1 `conv2d`."""
    dilations = either(rate=rate, dilations=dilations)
    return windows.separable_conv2d(
        input, depthwise_filter, pointwise_filter, strides, padding, data_format, dilations, name
    )
