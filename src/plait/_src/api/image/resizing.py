"""Resizing images."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from plait._src.api import arrays, math
from plait._src.api.image.checks import as_images, checked, sides
from plait._src.api.image.geometry import pad_to_bounding_box
from plait._src.core.conversion import convert_to_tensor
from plait._src.core.dtypes import float32, int32
from plait._src.core.tensor import Tensor
from plait._src.ops import resizing

__all__ = ["ResizeMethod", "resize", "resize_with_pad"]

Resizer = Callable[[Tensor, Tensor], Tensor]


class ResizeMethod:
    """The values of `resize`'s `method`."""

    BILINEAR = "bilinear"
    NEAREST_NEIGHBOR = "nearest"
    BICUBIC = "bicubic"
    AREA = "area"
    LANCZOS3 = "lanczos3"
    LANCZOS5 = "lanczos5"
    GAUSSIAN = "gaussian"
    MITCHELLCUBIC = "mitchellcubic"


_FILTERS = ("lanczos3", "lanczos5", "gaussian", "mitchellcubic")
_ANTIALIASED = {"bilinear": "triangle", "bicubic": "keyscubic"}
OPS_BY_METHOD = {
    "bilinear": resizing.ResizeBilinear,
    "nearest": resizing.ResizeNearestNeighbor,
    "bicubic": resizing.ResizeBicubic,
    "area": resizing.ResizeArea,
}


def _float_sides(images: Tensor) -> Tensor:
    return math.cast(arrays.stack(list(sides(images))), float32)


def resize_by(
    resizer: Resizer, images: Any, size: Any, preserve_aspect_ratio: bool, name: str | None
) -> Tensor:
    """Apply a function of a batch and a size to an image or a batch."""
    images = convert_to_tensor(images)
    if images.shape.rank not in (3, 4):
        raise ValueError(f"Images to resize need 3 or 4 axes, but the shape is {images.shape}.")
    try:
        size = convert_to_tensor(size, int32)
    except (TypeError, ValueError):
        raise ValueError("`size` must be a vector of int32.") from None
    if not size.shape.is_compatible_with([2]):
        raise ValueError(f"`size` must be a height and a width, but its shape is {size.shape}.")
    if preserve_aspect_ratio:
        before = _float_sides(images)
        scales = math.cast(size, float32) / before
        size = math.cast(math.round(before * math.minimum(scales[0], scales[1])), int32)
    if images.shape.rank == 4:
        return arrays.identity(resizer(images, size), name=name)
    return arrays.squeeze(resizer(arrays.expand_dims(images, 0), size), [0], name=name)


def resize(
    images: Any,
    size: Any,
    method: str = ResizeMethod.BILINEAR,
    preserve_aspect_ratio: bool = False,
    antialias: bool = False,
    name: str | None = None,
) -> Tensor:
    """An image or a batch at a new height and width: float32, unless the method is nearest.

    With `preserve_aspect_ratio` the result fits within `size`. With `antialias`, shrinking blurs.
    """
    if method not in _FILTERS and method not in OPS_BY_METHOD:
        raise ValueError(f"There is no resize method {method!r}.")

    def resizer(batch: Tensor, size: Tensor) -> Tensor:
        if method == "area":
            return resizing.ResizeArea(batch, size)
        if method not in _FILTERS and not (antialias and method in _ANTIALIASED):
            return OPS_BY_METHOD[method](batch, size, half_pixel_centers=True)
        scale, kernel = math.cast(size, float32) / _float_sides(batch), _ANTIALIASED.get(method)
        return resizing.ScaleAndTranslate(
            batch, size, scale, [0.0, 0.0], kernel_type=kernel or method, antialias=antialias
        )

    return resize_by(resizer, images, size, preserve_aspect_ratio, name)


def fit_and_pad(resizer: Resizer, image: Any, height: Any, width: Any) -> Tensor:
    image = as_images(image, 4)
    if image.shape.rank is None:
        image = arrays.ensure_shape(image, [None] * 3)
    for side in (height, width):
        image = checked(image, side > 0, "The target's height and width must be positive.")
    before = _float_sides(image)
    target = arrays.stack([math.cast(height, float32), math.cast(width, float32)])
    ratios = before / target
    fitted = before / math.maximum(ratios[0], ratios[1])
    margins = math.maximum(math.cast(math.floor((target - fitted) / 2), int32), 0)
    image = resizer(image, math.cast(math.floor(fitted), int32))
    return pad_to_bounding_box(image, margins[0], margins[1], height, width)


def resize_with_pad(
    image: Any,
    target_height: Any,
    target_width: Any,
    method: str = ResizeMethod.BILINEAR,
    antialias: bool = False,
) -> Tensor:
    """The image resized to fit the target without distortion, centred among zeros."""

    def resizer(image: Tensor, size: Tensor) -> Tensor:
        return resize(image, size, method, antialias=antialias)

    return fit_and_pad(resizer, image, target_height, target_width)
