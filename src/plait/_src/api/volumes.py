"""Convolutions and pools over three spatial axes, made of those over planes."""

from __future__ import annotations

import functools
import numbers
import operator
from collections.abc import Callable
from typing import Any

from plait._src.api import arrays, creation, indexing
from plait._src.api.math import maximum
from plait._src.core.conversion import convert_to_tensor
from plait._src.core.registry import OPS
from plait._src.core.tensor import Tensor
from plait._src.ops.convolution import Conv2D, Conv2DBackpropInput
from plait._src.ops.pooling import AvgPool, MaxPool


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


class _Layout:
    """Moves between a caller's layout and [depth, batch, height, width, channels]."""

    def __init__(self, data_format: str | None, padding: Any) -> None:
        if data_format not in (None, "NDHWC", "NCDHW"):
            raise ValueError(f"There is no data format {data_format!r} for 3 spatial axes.")
        if padding not in ("SAME", "VALID"):
            raise ValueError(f"`padding` must be SAME or VALID, not {padding!r}.")
        self.letters, self.padding = data_format or "NDHWC", padding
        self.order = [self.letters.index(letter) for letter in "DNHWC"]

    def numbers(self, value: Any, name: str) -> list[int]:
        return spatial_numbers(value, name, 3, self.letters == "NCDHW")

    def enter(self, volumes: Any) -> Tensor:
        return arrays.transpose(volumes, self.order)

    def leave(self, planes: Tensor, name: str | None) -> Tensor:
        return arrays.transpose(
            planes, ["DNHWC".index(axis) for axis in self.letters], name=name or "transpose"
        )


def _sizes(x: Tensor) -> list[Any]:
    shape = arrays.shape(x)
    return [shape[axis] if n is None else n for axis, n in enumerate(x.shape.with_rank(5))]


def _on_planes(apply: Callable[[Tensor], Tensor], planes: Tensor) -> Tensor:
    depth, batch, *image = _sizes(planes)
    result = apply(arrays.reshape(planes, [depth * batch, *image]))
    shape = arrays.shape(result)
    return arrays.reshape(result, [depth, batch, shape[1], shape[2], shape[3]])


class _Convolution:
    """Which planes each tap along the depth meets, and how planes are convolved."""

    def __init__(
        self, layout: _Layout, depth: Any, filters: Tensor, strides: Any, dilations: Any
    ) -> None:
        self.stride, *strides = layout.numbers(strides, "strides")
        self.dilation, *dilations = layout.numbers(dilations, "dilations")
        self.attributes: dict[str, Any] = {
            "strides": [1, *strides, 1],
            "dilations": [1, *dilations, 1],
            "padding": layout.padding,
        }
        taps = filters.shape.with_rank(5)[0]
        if not taps:
            raise ValueError(f"The filters need a known, positive depth, not {filters.shape}.")
        self.taps, span = range(taps), (taps - 1) * self.dilation + 1
        self.margin: Any
        if layout.padding == "SAME":
            self.count = (depth + self.stride - 1) // self.stride
            self.margin = maximum((self.count - 1) * self.stride + span - depth, 0)
        else:
            self.count, self.margin = (depth - span + self.stride) // self.stride, 0

    def planes(self, tap: int) -> Tensor:
        return creation.range(0, self.count, 1) * self.stride + tap * self.dilation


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
    layout = _Layout(data_format, padding)
    planes = layout.enter(input)
    filters = convert_to_tensor(filters, dtype_hint=planes.dtype)
    plan = _Convolution(layout, _sizes(planes)[0], filters, strides, dilations)
    before = plan.margin // 2
    padded = arrays.pad(planes, [[before, plan.margin - before]] + [[0, 0]] * 4)

    def share(tap: int) -> Tensor:
        met = indexing.gather(padded, plan.planes(tap))
        return _on_planes(lambda images: Conv2D(images, filters[tap], **plan.attributes), met)

    return layout.leave(functools.reduce(operator.add, map(share, plan.taps)), name or "Conv3D")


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
    layout = _Layout(data_format, padding)
    planes = layout.enter(input)
    filters = convert_to_tensor(filters, dtype_hint=planes.dtype)
    sizes = arrays.unstack(output_shape, 5)
    depth, batch, *image = (sizes[axis] for axis in layout.order)
    plan = _Convolution(layout, depth, filters, strides, dilations)
    shape = arrays.stack([plan.count * batch, *image])

    def share(tap: int) -> Tensor:
        spread = _on_planes(
            lambda images: Conv2DBackpropInput(shape, filters[tap], images, **plan.attributes),
            planes,
        )
        return OPS["UnsortedSegmentSum"](spread, plan.planes(tap), depth + plan.margin)

    padded, before = functools.reduce(operator.add, map(share, plan.taps)), plan.margin // 2
    return layout.leave(padded[before : before + depth], name or "conv3d_transpose")


def pool_volumes(
    op: Any, input: Any, ksize: Any, strides: Any, padding: Any, data_format: Any, name: Any
) -> Tensor:
    """Pools each plane and then across planes, which for a box of a window is the same."""
    layout = _Layout(data_format, padding)
    deep, *window = layout.numbers(ksize, "ksize")
    stride, *steps = layout.numbers(strides, "strides")
    planes = _on_planes(
        lambda images: op(images, ksize=[1, *window, 1], strides=[1, *steps, 1], padding=padding),
        layout.enter(input),
    )
    depth, batch, height, width, channels = _sizes(planes)
    column = arrays.reshape(planes, [1, depth, 1, batch * height * width * channels])
    pooled = op(column, ksize=[1, deep, 1, 1], strides=[1, stride, 1, 1], padding=padding)
    shape = [arrays.shape(pooled)[1], batch, height, width, channels]
    return layout.leave(arrays.reshape(pooled, shape), name)


def max_pool3d(
    input: Any, ksize: Any, strides: Any, padding: Any, data_format: Any = "NDHWC", name: Any = None
) -> Tensor:
    """The largest element of each window of volumes."""
    return pool_volumes(MaxPool, input, ksize, strides, padding, data_format, name)


def avg_pool3d(
    input: Any, ksize: Any, strides: Any, padding: Any, data_format: Any = "NDHWC", name: Any = None
) -> Tensor:
    """The mean of each window of volumes."""
    return pool_volumes(AvgPool, input, ksize, strides, padding, data_format, name)
