"""Flips, turns, crops and pads. Each takes one image or a batch."""

from __future__ import annotations

from typing import Any

from plait._src.api import arrays, creation, math
from plait._src.api.image.checks import as_images, checked, sides, size_of
from plait._src.core.conversion import convert_to_tensor, is_tensor_like
from plait._src.core.dtypes import float64, int32
from plait._src.core.tensor import Tensor
from plait._src.frontend.cases import switch_case
from plait._src.ops.patches import CropAndResize, ExtractImagePatches
from plait._src.ops.slicing import Slice

__all__ = [
    "central_crop",
    "crop_and_resize",
    "crop_to_bounding_box",
    "extract_patches",
    "flip_left_right",
    "flip_up_down",
    "pad_to_bounding_box",
    "resize_with_crop_or_pad",
    "rot90",
    "transpose",
]


def _per_axis(image: Tensor, rows: Any, columns: Any, others: int) -> Tensor:
    """A vector with an entry for each axis of `image`."""
    last = [rows, columns, others]
    if image.shape.rank is not None:
        return convert_to_tensor([others] * (image.shape.rank - 3) + last, int32)
    return arrays.concat([creation.fill([arrays.rank(image) - 3], others), last], 0)


def _integer(value: Any) -> Any:
    return math.cast(value, int32) if is_tensor_like(value) else value


def flip_left_right(image: Any) -> Tensor:
    """The image mirrored along its width."""
    return arrays.reverse(as_images(image, 4), [-2])


def flip_up_down(image: Any) -> Tensor:
    """The image mirrored along its height."""
    return arrays.reverse(as_images(image, 4), [-3])


def transpose(image: Any, name: str | None = None) -> Tensor:
    """The image with its height and width swapped."""
    image = as_images(image, 4)
    axes = creation.range(arrays.rank(image))
    return arrays.transpose(image, axes + _per_axis(image, 1, -1, 0), name=name or "transpose")


def rot90(image: Any, k: Any = 1, name: str | None = None) -> Tensor:
    """The image turned anticlockwise by `k` right angles."""
    image, k = as_images(image, 4), convert_to_tensor(k, int32)
    k.shape.assert_has_rank(0)
    turns = [
        lambda: image,
        lambda: transpose(flip_left_right(image)),
        lambda: arrays.reverse(image, [-3, -2]),
        lambda: flip_left_right(transpose(image)),
    ]
    known = creation.get_static_value(k)
    turned = switch_case(k % 4, turns) if known is None else turns[int(known) % 4]()
    return arrays.identity(turned, name=name)


def _crop(image: Tensor, top: Any, left: Any, height: Any, width: Any) -> Tensor:
    return Slice(image, _per_axis(image, top, left, 0), _per_axis(image, height, width, -1))


def _pad(image: Tensor, top: Any, left: Any, height: Any, width: Any) -> Tensor:
    rows, columns = sides(image)
    after = _per_axis(image, height - top - rows, width - left - columns, 0)
    return _with_sides(
        arrays.pad(image, arrays.stack([_per_axis(image, top, left, 0), after], 1)), height, width
    )


def _with_sides(image: Tensor, *wanted: Any) -> Tensor:
    if image.shape.rank is not None:
        known = [creation.get_static_value(x) if is_tensor_like(x) else x for x in wanted]
        numbers = [None if side is None else int(side) for side in known]
        image.set_shape([None] * (image.shape.rank - 3) + numbers + [None])
    return image


def crop_to_bounding_box(
    image: Any, offset_height: Any, offset_width: Any, target_height: Any, target_width: Any
) -> Tensor:
    """The part of the image with this top left corner and this size."""
    image = as_images(image, 4)
    box = [_integer(x) for x in (offset_height, offset_width, target_height, target_width)]
    for axis, what in enumerate(("height", "width")):
        offset, target, side = box[axis], box[axis + 2], size_of(image, axis - 3)
        image = checked(image, offset >= 0, f"offset_{what} must be >= 0.")
        image = checked(image, target > 0, f"target_{what} must be > 0.")
        image = checked(image, side >= offset + target, f"{what} must be >= target + offset.")
    return _crop(image, *box)


def pad_to_bounding_box(
    image: Any, offset_height: Any, offset_width: Any, target_height: Any, target_width: Any
) -> Tensor:
    """Zeros of the target's size, with the image's top left corner at the offsets."""
    image = as_images(image, 4)
    box = [_integer(x) for x in (offset_height, offset_width, target_height, target_width)]
    for axis, what in enumerate(("height", "width")):
        offset, target, side = box[axis], box[axis + 2], size_of(image, axis - 3)
        image = checked(image, offset >= 0, f"offset_{what} must be >= 0.")
        image = checked(image, side <= target - offset, f"{what} must be <= target - offset.")
    return _pad(image, *box)


def resize_with_crop_or_pad(image: Any, target_height: Any, target_width: Any) -> Tensor:
    """The image at the target's size, cropped or padded with zeros about its centre."""
    image, targets = as_images(image, 4), (_integer(target_height), _integer(target_width))
    for target in targets:
        image = checked(image, target > 0, "The target's height and width must be positive.")
    before, after = arrays.stack(list(sides(image))), arrays.stack(list(targets))
    start, kept = math.maximum((before - after) // 2, 0), math.minimum(before, after)
    margin = math.maximum((after - before) // 2, 0)
    return _pad(_crop(image, start[0], start[1], kept[0], kept[1]), margin[0], margin[1], *targets)


def central_crop(image: Any, central_fraction: Any) -> Tensor:
    """The middle of the image: this share of its height, and of its width."""
    image, share = as_images(image, 4), central_fraction
    image = checked(image, (share > 0) & (share <= 1), "central_fraction must be in (0, 1].")

    def margin(side: Any) -> Any:
        if not is_tensor_like(side) and not is_tensor_like(share):
            return int((side - side * share) / 2)
        side = math.cast(side, float64)
        kept = side * (math.cast(share, float64) if is_tensor_like(share) else share)
        return math.cast((side - kept) / 2, int32)

    rows, columns = sides(image)
    top, left = margin(rows), margin(columns)
    return _crop(image, top, left, rows - 2 * top, columns - 2 * left)


def extract_patches(
    images: Any, sizes: Any, strides: Any, rates: Any, padding: str, name: str | None = None
) -> Tensor:
    """Each window of a batch of images, flattened into the channels of one pixel."""
    return ExtractImagePatches(
        images, ksizes=sizes, strides=strides, rates=rates, padding=padding, name=name
    )


def crop_and_resize(
    image: Any,
    boxes: Any,
    box_indices: Any,
    crop_size: Any,
    method: str = "bilinear",
    extrapolation_value: float = 0.0,
    name: str | None = None,
) -> Tensor:
    """Box i of image `box_indices[i]`, resized. A box is [top, left, bottom, right] in [0, 1]."""
    inputs = image, boxes, box_indices, crop_size
    return CropAndResize(*inputs, method=method, extrapolation_value=extrapolation_value, name=name)
