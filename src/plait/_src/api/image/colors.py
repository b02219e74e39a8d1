"""Pixel types, colour spaces and adjustments. Floats span [0, 1], and integers their type."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from plait._src.api import arrays, math, reductions, transcendental
from plait._src.api.image.checks import as_images, checked
from plait._src.api.linalg import tensordot
from plait._src.core import dtypes
from plait._src.core.conversion import convert_to_tensor
from plait._src.core.dtypes import float32
from plait._src.core.tensor import Tensor
from plait._src.ops import colors

__all__ = [
    "adjust_brightness",
    "adjust_contrast",
    "adjust_gamma",
    "adjust_hue",
    "adjust_saturation",
    "convert_image_dtype",
    "grayscale_to_rgb",
    "hsv_to_rgb",
    "per_image_standardization",
    "rgb_to_grayscale",
    "rgb_to_hsv",
    "rgb_to_yiq",
    "rgb_to_yuv",
    "yiq_to_rgb",
    "yuv_to_rgb",
]

# A row for each of the new channels.
_LUMA = [0.299, 0.587, 0.114]
_TO_YIQ = [_LUMA, [0.59590059, -0.27455667, -0.32134392], [0.2115, -0.52273617, 0.31119955]]
_TO_YUV = [_LUMA, [-0.14714119, -0.28886916, 0.43601035], [0.61497538, -0.51496512, -0.10001026]]
_FROM_YIQ = [
    [1, 0.95598634, 0.6208248],
    [1, -0.27201283, -0.64720424],
    [1, -1.10674021, 1.70423049],
]
_FROM_YUV = [[1, 0, 1.13988303], [1, -0.394642334, -0.58062185], [1, 2.03206185, 0]]


def convert_image_dtype(
    image: Any, dtype: Any, saturate: bool = False, name: str | None = None
) -> Tensor:
    """The image in another type, scaled to its range. `saturate` clips what would overflow."""
    image, dtype = convert_to_tensor(image), dtypes.as_dtype(dtype)
    if not dtype.is_floating and not dtype.is_integer:
        raise AttributeError(f"Pixels are floats or integers, not {dtype.name}.")
    source, cast = image.dtype.base_dtype, math.saturate_cast if saturate else math.cast
    if source == dtype:
        result = image
    elif source.is_integer and dtype.is_integer:
        before, after = int(source.max) + 1, int(dtype.max) + 1
        if before > after:
            result = cast(image // (before // after), dtype)
        else:
            result = cast(image, dtype) * (after // before)
    elif source.is_integer:
        result = math.cast(image, dtype) * (1 / int(source.max))
    elif dtype.is_integer:
        result = cast(image * (int(dtype.max) + 0.5), dtype)
    else:
        result = math.cast(image, dtype)
    return arrays.identity(result, name=name)


def _as_floats(change: Callable[[Tensor], Tensor], image: Any, saturate: bool) -> Tensor:
    image = convert_to_tensor(image)
    is_float = image.dtype in (dtypes.float16, float32)
    changed = change(image if is_float else convert_image_dtype(image, float32))
    return convert_image_dtype(changed, image.dtype, saturate)


def adjust_brightness(image: Any, delta: Any) -> Tensor:
    """The image with `delta` added, on the scale of floats."""
    return _as_floats(lambda x: x + math.cast(delta, x.dtype), image, True)


def adjust_contrast(images: Any, contrast_factor: Any) -> Tensor:
    """Each value's distance from the mean of its image's channel, multiplied by the factor."""
    return _as_floats(lambda x: colors.AdjustContrastv2(x, contrast_factor), images, True)


def adjust_gamma(image: Any, gamma: Any = 1, gain: Any = 1) -> Tensor:
    """gain * image ** gamma, on the scale of floats."""
    image = checked(convert_to_tensor(image), gamma >= 0, "Gamma cannot be negative.")
    return _as_floats(lambda x: gain * x**gamma, image, True)


def adjust_hue(image: Any, delta: Any, name: str | None = None) -> Tensor:
    """Each hue, turned by `delta` of the colour wheel, which is in [-1, 1]."""
    image = checked(convert_to_tensor(image), abs(delta) <= 1, "delta must be in [-1, 1].")
    return _as_floats(lambda x: colors.AdjustHue(x, delta, name=name), image, False)


def adjust_saturation(image: Any, saturation_factor: Any, name: str | None = None) -> Tensor:
    """Each saturation, multiplied by the factor."""
    factor = saturation_factor
    return _as_floats(lambda x: colors.AdjustSaturation(x, factor, name=name), image, False)


def per_image_standardization(image: Any) -> Tensor:
    """Each image as float32, with mean 0 and, unless it is nearly uniform, variance 1."""
    image, axes = math.cast(as_images(image), float32), [-1, -2, -3]
    count = math.cast(reductions.reduce_prod(arrays.shape(image)[-3:]), float32)
    deviation = reductions.reduce_std(image, axes, keepdims=True)
    centered = image - reductions.reduce_mean(image, axes, keepdims=True)
    return centered / math.maximum(deviation, transcendental.rsqrt(count))


def _mixed(images: Any, rows: Any) -> Tensor:
    images = convert_to_tensor(images)
    matrix = convert_to_tensor(np.transpose(rows).tolist(), images.dtype)
    if images.shape.rank is not None:
        return tensordot(images, matrix, [[images.shape.rank - 1], [0]])
    shape = arrays.shape(images)
    mixed = arrays.reshape(images, [-1, shape[-1]]) @ matrix
    return arrays.reshape(mixed, arrays.concat([shape[:-1], [len(rows)]], 0))


def rgb_to_grayscale(images: Any, name: str | None = None) -> Tensor:
    """The brightness of each pixel, as one channel."""
    images = convert_to_tensor(images)
    gray = _mixed(convert_image_dtype(images, float32), [[0.2989, 0.587, 0.114]])
    return convert_image_dtype(gray, images.dtype, name=name)


def grayscale_to_rgb(images: Any, name: str | None = None) -> Tensor:
    """Three copies of the one channel."""
    images = convert_to_tensor(images)
    if images.shape.rank is not None and images.shape.rank < 2:
        raise ValueError(f"A grey image needs at least 2 axes, but the shape is {images.shape}.")
    images = checked(images, math.equal(arrays.shape(images)[-1], 1), "Grey is one channel.")
    return arrays.concat([images] * 3, -1, name=name or "grayscale_to_rgb")


def rgb_to_hsv(images: Any, name: str | None = None) -> Tensor:
    """Hue, saturation and value, each in [0, 1]."""
    return colors.RGBToHSV(images, name=name)


def hsv_to_rgb(images: Any, name: str | None = None) -> Tensor:
    """The inverse of `rgb_to_hsv`."""
    return colors.HSVToRGB(images, name=name)


def rgb_to_yiq(images: Any) -> Tensor:
    """The brightness and the two colour differences of NTSC."""
    return _mixed(images, _TO_YIQ)


def yiq_to_rgb(images: Any) -> Tensor:
    """The inverse of `rgb_to_yiq`."""
    return _mixed(images, _FROM_YIQ)


def rgb_to_yuv(images: Any) -> Tensor:
    """The brightness and the two colour differences of PAL."""
    return _mixed(images, _TO_YUV)


def yuv_to_rgb(images: Any) -> Tensor:
    """The inverse of `rgb_to_yuv`."""
    return _mixed(images, _FROM_YUV)
