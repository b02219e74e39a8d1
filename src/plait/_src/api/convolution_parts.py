"""Convolutions in their less usual forms: gradients by name, and dilation of any function."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from plait._src.api import arrays, convolution, indexing, layouts
from plait._src.api.math import cast
from plait._src.core import dtypes, errors
from plait._src.core.conversion import convert_to_tensor
from plait._src.core.tensor import Tensor
from plait._src.ops import depthwise
from plait._src.ops.operands import static_value


def depthwise_conv2d_backprop_input(
    input_sizes: Any,
    filter: Any,
    out_backprop: Any,
    strides: Any,
    padding: Any,
    data_format: str = "NHWC",
    dilations: Any = [1, 1, 1, 1],  # noqa: B006
    name: str | None = None,
) -> Tensor:
    """The gradient of `depthwise_conv2d` for its input."""
    given = convolution.window_attributes(
        2, padding, data_format, strides=strides, dilations=dilations
    )
    return depthwise.DepthwiseConv2dNativeBackpropInput(
        input_sizes, filter, out_backprop, name=name, **given
    )


def depthwise_conv2d_backprop_filter(
    input: Any,
    filter_sizes: Any,
    out_backprop: Any,
    strides: Any,
    padding: Any,
    data_format: str = "NHWC",
    dilations: Any = [1, 1, 1, 1],  # noqa: B006
    name: str | None = None,
) -> Tensor:
    """The gradient of `depthwise_conv2d` for its filter."""
    given = convolution.window_attributes(
        2, padding, data_format, strides=strides, dilations=dilations
    )
    return depthwise.DepthwiseConv2dNativeBackpropFilter(
        input, filter_sizes, out_backprop, name=name, **given
    )


def conv(
    input: Any,
    filter: Any,
    strides: Any,
    padding: str,
    explicit_paddings: Any = [],  # noqa: B006
    data_format: str = "CHANNELS_LAST",
    dilations: Any = [],  # noqa: B006
    batch_dims: int = 1,
    groups: int = 1,
    name: str | None = None,
) -> Tensor:
    """A convolution over two or three spatial axes, which follow `batch_dims` others."""
    input, spatial = convert_to_tensor(input), len(strides) - 2
    filter = convert_to_tensor(filter, input.dtype)
    if spatial not in (2, 3) or input.ndim not in (None, batch_dims + spatial + 1):
        raise errors.invalid_argument(f"`conv` needs 2 or 3 spatial axes, not {input.shape}.")
    if data_format not in ("CHANNELS_LAST", "CHANNELS_FIRST"):
        raise errors.invalid_argument(f"There is no data format {data_format!r}.")
    letters, is_first = "DHW"[-spatial:], data_format == "CHANNELS_FIRST"
    input.set_shape([None] * (batch_dims + spatial + 1))
    channels, each = input.shape[batch_dims if is_first else -1], filter.shape[-2]
    if channels is not None and each is not None and channels != each * groups:
        raise errors.invalid_argument(f"{channels} channels are not {groups} groups of {each}.")
    margins: Any = np.reshape(explicit_paddings, (-1, 2)).tolist()
    margins = margins if padding == "EXPLICIT" else padding
    layout = f"NC{letters}" if is_first else f"N{letters}C"
    return convolution.convolution(input, filter, strides, margins, layout, dilations or None, name)


def with_space_to_batch(
    input: Any,
    dilation_rate: Any,
    padding: str,
    op: Callable[..., Tensor],
    filter_shape: Any = None,
    spatial_dims: Any = None,
    data_format: str | None = None,
) -> Tensor:
    """`op(input, number of spatial axes, padding)`, with its taps `dilation_rate` apart."""
    input, rates = convert_to_tensor(input), convert_to_tensor(dilation_rate, dtypes.int32)
    spatial, known = rates.shape.with_rank(1)[0], static_value(rates)
    if spatial is None or (known is not None and known.min(initial=1) < 1):
        raise ValueError("`dilation_rate` must be a known number of positive integers.")
    first = 2 if (data_format or "").startswith("NC") else 1
    axes = list(range(first, first + spatial) if spatial_dims is None else map(int, spatial_dims))
    if axes != sorted(set(axes)) or len(axes) != spatial or axes[0] < 1:
        raise ValueError(f"`spatial_dims` must be {spatial} rising positive numbers, not {axes}.")
    input.shape.with_rank_at_least(axes[-1] + 1)
    if known is not None and known.max() == 1:
        return op(input, spatial, padding)
    if padding == "VALID":
        base = None
    elif padding == "SAME" and filter_shape is not None:
        reach = (cast(filter_shape, dtypes.int32)[:spatial] - 1) * rates
        base = arrays.stack([reach // 2, reach - reach // 2], 1)
    elif isinstance(padding, str):
        raise ValueError("`padding` must be VALID, SAME with a `filter_shape`, or pairs of sizes.")
    else:
        base = indexing.gather(padding, axes)
    sizes = indexing.gather(arrays.shape(input), axes)
    margins, crops = layouts.required_space_to_batch_paddings(sizes, rates, base)
    # The axes before the last spatial one that are not spatial get blocks of 1.
    order = [axes.index(axis) if axis in axes else spatial for axis in range(1, axes[-1] + 1)]
    blocks, margins, crops = (
        indexing.gather(arrays.concat([given, [neutral]], 0), order)
        for given, neutral in ((rates, 1), (margins, [0, 0]), (crops, [0, 0]))
    )
    result = op(layouts.space_to_batch(input, blocks, margins), spatial, "VALID")
    return layouts.batch_to_space(result, blocks, crops)
