"""The image functions whose version 1 forms differ. Its resizing aligns corners of pixels."""

from __future__ import annotations

from typing import Any

from plait._src.api import arrays
from plait._src.api.image import boxes as box_functions, geometry, resizing
from plait._src.api.image.boxes import SampleDistortedBoundingBox
from plait._src.api.math import cast
from plait._src.api.v1.synonyms import either
from plait._src.core import dtypes
from plait._src.core.tensor import Tensor
from plait._src.ops import resizing as ops
from plait._src.ops.operands import static_value
from plait._src.ops.random_crops import SampleDistortedBoundingBoxV2


class ResizeMethod:
    """The values of `resize_images`'s `method`."""

    BILINEAR = 0
    NEAREST_NEIGHBOR = 1
    BICUBIC = 2
    AREA = 3


_METHODS = {0: "bilinear", 1: "nearest", 2: "bicubic", 3: "area"}


def resize_images(
    images: Any,
    size: Any,
    method: Any = ResizeMethod.BILINEAR,
    align_corners: bool = False,
    preserve_aspect_ratio: bool = False,
    name: str | None = None,
) -> Tensor:
    """An image or a batch at a new size. One known to have that size already keeps its dtype."""
    resize = resizing.OPS_BY_METHOD.get(_METHODS.get(method, method))
    if resize is None:
        raise ValueError(f"There is no resize method {method!r}.")

    def resizer(batch: Tensor, size: Tensor) -> Tensor:
        known = static_value(size)
        if known is not None and known.tolist() == batch.shape.as_list()[1:3]:
            return batch
        return resize(batch, size, align_corners=align_corners)

    return resizing.resize_by(resizer, images, size, preserve_aspect_ratio, name)


def resize_image_with_pad(
    image: Any,
    target_height: Any,
    target_width: Any,
    method: Any = ResizeMethod.BILINEAR,
    align_corners: bool = False,
) -> Tensor:
    """The image resized to fit the target without distortion, centred among zeros."""

    def resizer(image: Tensor, size: Tensor) -> Tensor:
        return resize_images(image, size, method, align_corners)

    return resizing.fit_and_pad(resizer, image, target_height, target_width)


def resize_bilinear(
    images: Any,
    size: Any,
    align_corners: bool = False,
    name: str | None = None,
    half_pixel_centers: bool = False,
) -> Tensor:
    """A batch of images, resized by linear interpolation."""
    return ops.ResizeBilinear(
        images, size, align_corners=align_corners, half_pixel_centers=half_pixel_centers, name=name
    )


def resize_bicubic(
    images: Any,
    size: Any,
    align_corners: bool = False,
    name: str | None = None,
    half_pixel_centers: bool = False,
) -> Tensor:
    """A batch of images, resized by cubic interpolation."""
    return ops.ResizeBicubic(
        images, size, align_corners=align_corners, half_pixel_centers=half_pixel_centers, name=name
    )


def resize_nearest_neighbor(
    images: Any,
    size: Any,
    align_corners: bool = False,
    name: str | None = None,
    half_pixel_centers: bool = False,
) -> Tensor:
    """A batch of images, resized by copying the nearest pixels."""
    return ops.ResizeNearestNeighbor(
        images, size, align_corners=align_corners, half_pixel_centers=half_pixel_centers, name=name
    )


def resize_area(
    images: Any, size: Any, align_corners: bool = False, name: str | None = None
) -> Tensor:
    """A batch of images, resized by averaging over each new pixel's area."""
    return ops.ResizeArea(images, size, align_corners=align_corners, name=name)


def extract_image_patches(
    images: Any,
    ksizes: Any = None,
    strides: Any = None,
    rates: Any = None,
    padding: Any = None,
    name: str | None = None,
    sizes: Any = None,
) -> Tensor:
    """Each window of a batch of images, flattened into the channels of one pixel."""
    sizes = either(sizes=sizes, ksizes=ksizes)
    return geometry.extract_patches(images, sizes, strides, rates, padding, name)


def crop_and_resize(
    image: Any,
    boxes: Any,
    box_ind: Any = None,
    crop_size: Any = None,
    method: str = "bilinear",
    extrapolation_value: float = 0,
    name: str | None = None,
    box_indices: Any = None,
) -> Tensor:
    """Box i of image `box_ind[i]`, resized. A box is [top, left, bottom, right] in [0, 1]."""
    indices = either(box_indices=box_indices, box_ind=box_ind)
    return geometry.crop_and_resize(
        image, boxes, indices, crop_size, method, extrapolation_value, name
    )


def sample_distorted_bounding_box(
    image_size: Any,
    bounding_boxes: Any,
    seed: int | None = None,
    seed2: int | None = None,
    min_object_covered: Any = 0.1,
    aspect_ratio_range: Any = None,
    area_range: Any = None,
    max_attempts: int | None = None,
    use_image_if_no_bounding_boxes: bool | None = None,
    name: str | None = None,
) -> SampleDistortedBoundingBox:
    """A random crop that covers enough of one of the boxes: `tf.slice`'s operands, and a box."""
    outputs = SampleDistortedBoundingBoxV2(
        image_size,
        bounding_boxes,
        min_object_covered,
        seed=seed,
        seed2=seed2,
        aspect_ratio_range=aspect_ratio_range,
        area_range=area_range,
        max_attempts=max_attempts,
        use_image_if_no_bounding_boxes=use_image_if_no_bounding_boxes,
        name=name,
    )
    return SampleDistortedBoundingBox(*outputs)


def draw_bounding_boxes(
    images: Any, boxes: Any, name: str | None = None, colors: Any = None
) -> Tensor:
    """The images with an outline for each box, whose corners are fractions of the sides."""
    return box_functions.draw_bounding_boxes(images, boxes, colors, name)


def extract_glimpse(
    input: Any,
    size: Any,
    offsets: Any,
    centered: bool = True,
    normalized: bool = True,
    uniform_noise: bool = True,
    name: str | None = None,
) -> Tensor:
    """A window around each of `offsets`, with noise beyond the image's edges."""
    sides = cast(arrays.shape(input)[1:3], dtypes.float32)
    middles = cast(offsets, dtypes.float32) * (sides if normalized else 1.0)
    middles = middles / 2 + sides / 2 if centered else middles
    corners = middles - cast(size, dtypes.float32) / 2
    noise = "uniform" if uniform_noise else "gaussian"
    return box_functions.extract_glimpse(input, size, corners, False, False, noise, name)
