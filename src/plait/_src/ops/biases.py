"""Adding a vector along the channel axis."""

from __future__ import annotations

from typing import Any

import numpy as np

from plait._src.core.dtypes import NUMBERS
from plait._src.core.facts import Fact
from plait._src.core.registry import op
from plait._src.core.signature import T
from plait._src.core.tensor import Tensor, sizes_of
from plait._src.ops.activations import typed_like, widened
from plait._src.ops.creation import ZerosLike
from plait._src.ops.primitives import Reduce, regroup
from plait._src.shapes.requirements import ShapeError, require_equal, require_rank, show
from plait._src.shapes.sizes import Shape, Size, symbol


def channel_axis(shape: tuple[Size, ...], data_format: str) -> int:
    if data_format not in ("NHWC", "NCHW"):
        raise ShapeError(f"needs the data format NHWC or NCHW, but got {data_format!r}")
    if len(shape) < 2:
        raise ShapeError(f"needs a tensor of rank 2 or more, but its shape is {show(shape)}")
    return 1 if data_format == "NCHW" else len(shape) - 1


def biased_shape(value: Fact, bias: Fact, *, data_format: str) -> Shape:
    (count,) = require_rank(bias.shape, 1, "the bias")
    if value.shape is None:
        return None
    axis = channel_axis(value.shape, data_format)
    channels = require_equal(value.shape[axis], count, "has {} channels, but {} biases")
    return (*value.shape[:axis], channels, *value.shape[axis + 1 :])


@op(T=NUMBERS, shape=biased_shape, self_checking=True)
def BiasAdd(value: T, bias: T, *, data_format: str = "NHWC") -> T:
    """`value`, with one bias added to each channel."""
    axis = channel_axis(value.shape, data_format)
    if bias.shape != (value.shape[axis],):
        raise ValueError("needs one bias for each channel")
    trailing = value.ndim - 1 - axis
    return value + (bias.reshape(bias.shape + (1,) * trailing) if trailing else bias)


@BiasAdd.gradient
def bias_add_gradient(dy: Tensor, *_: Tensor, data_format: str, needed: Any) -> Any:
    return dy, BiasAddGrad(dy, data_format=data_format) if needed[1] else None


@BiasAdd.expansion
def expand_bias_add(value: Tensor, bias: Tensor, *, data_format: str, result: Any) -> Tensor:
    channels, *trailing = result.shape[channel_axis(result.shape, data_format) :]
    return regroup(value, result.shape) + regroup(bias, [channels] + [1] * len(trailing))


def channels_shape(out_backprop: Fact, *, data_format: str) -> Shape:
    shape = out_backprop.shape
    return (symbol() if shape is None else shape[channel_axis(shape, data_format)],)


def _other_axes(shape: tuple[Size, ...], data_format: str) -> tuple[int, ...]:
    kept = channel_axis(shape, data_format)
    return tuple(axis for axis in range(len(shape)) if axis != kept)


@op(T=NUMBERS, shape=channels_shape, self_checking=True)
def BiasAddGrad(out_backprop: T, *, data_format: str = "NHWC") -> T:
    """The sum of each channel."""
    axes = _other_axes(out_backprop.shape, data_format)
    return typed_like(np.add.reduce(widened(out_backprop), axes), out_backprop)


@BiasAddGrad.gradient
def bias_add_grad_gradient(dy: Tensor, out_backprop: Tensor, *, data_format: str) -> Tensor:
    return BiasAdd(ZerosLike(out_backprop), dy, data_format=data_format)


@BiasAddGrad.expansion
def expand_bias_add_grad(out_backprop: Tensor, *, data_format: str, result: Any) -> Tensor:
    axes = _other_axes(sizes_of(out_backprop), data_format)
    return regroup(Reduce(out_backprop, kind="sum", axes=axes), result.shape)
