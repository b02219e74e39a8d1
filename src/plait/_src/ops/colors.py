"""Ops on the colours of images, whose last axis holds the channels."""

from __future__ import annotations

import numpy as np

from plait._src.core import dtypes
from plait._src.core.dtypes import FLOATS
from plait._src.core.facts import Array, Fact
from plait._src.core.registry import op
from plait._src.core.signature import Float32, T
from plait._src.core.tensor import Tensor
from plait._src.ops import color_plans
from plait._src.ops.casting import Cast
from plait._src.ops.comparison import Equal
from plait._src.ops.joining import Pack
from plait._src.ops.logic import SelectV2
from plait._src.ops.operands import require_triples, triples_shape
from plait._src.ops.reductions import Mean, Min, Sum
from plait._src.ops.shaping import Reshape
from plait._src.ops.slicing import Unpack
from plait._src.shapes.requirements import ShapeError, require_equal, require_rank, show
from plait._src.shapes.sizes import Shape

_NARROW = frozenset({dtypes.float16, dtypes.float32})


def three_channels(images: Fact) -> Shape:
    return triples_shape(images.shape)


def adjusted_shape(images: Fact, amount: Fact) -> Shape:
    require_rank(amount.shape, 0, "the amount")
    if images.shape is not None and len(images.shape) < 3:
        raise ShapeError(f"needs images of rank 3 or more, but the shape is {show(images.shape)}")
    return images.shape


def adjusted_colors_shape(images: Fact, amount: Fact) -> Shape:
    shape = adjusted_shape(images, amount)
    return shape and (*shape[:-1], require_equal(shape[-1], 3, "got {} channels, and not {}"))


def _planes(images: Array) -> Array:
    return np.moveaxis(images, -1, 0).astype("f8" if images.itemsize == 8 else "f4", order="C")


def _to_hsv(images: Array) -> tuple[Array, Array, Array, Array]:
    """Hue, saturation and value, and also the chroma."""
    red, green, blue = planes = _planes(images)
    value = planes.max(0)
    chroma = value - planes.min(0)
    step = 1 / chroma * (1 / 6)
    others = np.where(green == value, step * (blue - red) + 2 / 6, step * (red - green) + 4 / 6)
    hue = np.where(chroma > 0, np.where(red == value, step * (green - blue), others), 0)
    return np.where(hue < 0, hue + 1, hue), np.where(value > 0, chroma / value, 0), value, chroma


def _pure(hue: Array) -> Array:
    """The fully saturated, fully bright colours of these hues, as planes."""
    sixths = hue * 6
    return np.stack([abs(sixths - 3) - 1, 2 - abs(sixths - 2), 2 - abs(sixths - 4)]).clip(0, 1)


def _pixels(planes: Array, like: Array) -> Array:
    return np.moveaxis(planes, 0, -1).astype(like.dtype, order="C")


@op(T=FLOATS, shape=three_channels, self_checking=True)
def RGBToHSV(images: T) -> T:
    """Hue, saturation and value, each in [0, 1] if red, green and blue are."""
    require_triples(images)
    return _pixels(np.stack(_to_hsv(images)[:3]), images)


@RGBToHSV.gradient
def rgb_to_hsv_gradient(dy: Tensor, images: Tensor, *, result: Tensor) -> Tensor:
    channels = red, green, blue = Unpack(images, num=3, axis=-1)
    d_hue, d_saturation, d_value = Unpack(dy, num=3, axis=-1)
    value, least = result[..., 2], Min(images, -1)

    def first_at(level: Tensor) -> list[Tensor]:
        is_red, is_green = (Cast(Equal(x, level), DstT=images.dtype) for x in (red, green))
        return [is_red, is_green * (1 - is_red), (1 - is_green) * (1 - is_red)]

    def inverse(x: Tensor) -> Tensor:
        return Cast(x > 0, DstT=x.dtype) / SelectV2(x > 0, x, 1)

    top, bottom = first_at(value), first_at(least)
    per_chroma, per_value = inverse(value - least), inverse(value)
    # Up to a constant, the hue is lean / (6 * chroma).
    lean = top[0] * (green - blue) + top[1] * (blue - red) + top[2] * (red - green)
    d_lean = d_hue * per_chroma / 6
    d_chroma = d_saturation * per_value - d_lean * lean * per_chroma
    d_top = d_value + d_chroma - d_saturation * result[..., 1] * per_value
    parts = [
        top[i] * d_top - bottom[i] * d_chroma + (top[i - 1] - top[i - 2]) * d_lean
        for i in range(len(channels))
    ]
    return Pack(parts, axis=-1)


@op(T=FLOATS, shape=three_channels, self_checking=True, differentiable=False)
def HSVToRGB(images: T) -> T:
    """The inverse of `RGBToHSV`."""
    require_triples(images)
    hue, saturation, value = _planes(images)
    return _pixels((1 - saturation + saturation * _pure(hue)) * value, images)


# TensorFlow gives the next two no gradient.


@op(T=_NARROW, shape=adjusted_colors_shape)
def AdjustHue(images: T, delta: Float32) -> T:
    """Each hue, turned by this share of the colour wheel."""
    hue, _, value, chroma = _to_hsv(images)
    return _pixels(value - chroma + chroma * _pure((hue + delta) % 1), images)


@op(T=_NARROW, shape=adjusted_colors_shape)
def AdjustSaturation(images: T, scale: Float32) -> T:
    """Each saturation, multiplied by `scale` and kept within [0, 1]."""
    hue, saturation, value, _ = _to_hsv(images)
    chroma = np.clip(saturation * scale, 0, 1) * value
    return _pixels(value - chroma + chroma * _pure(hue), images)


@op(T=_NARROW, shape=adjusted_shape)
def AdjustContrastv2(images: T, contrast_factor: Float32) -> T:
    """Each value's distance from the mean of its image's channel, multiplied by the factor."""
    total = images.sum((-3, -2), np.float64, keepdims=True)
    mean = (total / (images.shape[-3] * images.shape[-2])).astype(np.float32)
    return ((images - mean) * contrast_factor + mean).astype(images.dtype, copy=False)


@AdjustContrastv2.gradient
def adjust_contrast_gradient(dy: Tensor, images: Tensor, factor: Tensor) -> tuple[Tensor, Tensor]:
    pulls = dy * (images - Mean(images, [-3, -2], keep_dims=True))
    d_factor = Sum(Cast(Reshape(pulls, [-1]), DstT=dtypes.float32), 0)
    return AdjustContrastv2(dy, factor), d_factor


RGBToHSV.expansion(color_plans.rgb_to_hsv)
HSVToRGB.expansion(color_plans.hsv_to_rgb)
AdjustHue.expansion(color_plans.adjust_hue)
AdjustSaturation.expansion(color_plans.adjust_saturation)
AdjustContrastv2.expansion(color_plans.adjust_contrast)
