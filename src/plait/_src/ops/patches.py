"""Ops that cut many pieces out of a batch of images."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from plait._src.core import dtypes, errors
from plait._src.core.dtypes import FLOATS, NUMBERS, DType
from plait._src.core.facts import Array, Fact
from plait._src.core.registry import op
from plait._src.core.signature import Float32, Int32, T
from plait._src.core.tensor import Tensor
from plait._src.ops import shaping
from plait._src.ops.casting import Cast
from plait._src.ops.creation import Range
from plait._src.ops.gathering import UnsortedSegmentSum
from plait._src.ops.resizing import PIXELS, require_pixels, sides_of, two_sides
from plait._src.ops.windows import Sliding, spelled_shape, window_array
from plait._src.shapes.requirements import ShapeError, require_equal, require_rank
from plait._src.shapes.sizes import Shape, Size

_CROPPABLE = PIXELS - {dtypes.bfloat16}


def patches_shape(images: Fact, *, ksizes: Any, strides: Any, rates: Any, padding: str) -> Shape:
    sliding = Sliding(strides, padding, (), "NHWC", rates, ksizes)
    sliding.check()
    shape = require_rank(images.shape, 4, "`images`")
    down, across = sliding.axes(shape)
    return shape[0], down.count, across.count, down.taps * across.taps * shape[3]


@op(T=NUMBERS | {dtypes.bool}, shape=patches_shape)
def ExtractImagePatches(
    images: T, *, ksizes: Sequence[int], strides: Sequence[int], rates: Sequence[int], padding: str
) -> T:
    """Each window of the images, flattened into the channels of one pixel."""
    axes = Sliding(strides, padding, (), "NHWC", rates, ksizes).axes(images.shape)
    windows = window_array(images, axes)
    return np.array(windows).reshape(*windows.shape[:3], ksizes[1] * ksizes[2] * images.shape[3])


@ExtractImagePatches.gradient
def extract_image_patches_gradient(
    dy: Tensor, images: Tensor, *, ksizes: Any, strides: Any, rates: Any, padding: str
) -> Tensor:
    # Patches of the elements' numbers tell where each came from. Padding has 0, and is dropped.
    shape, count = shaping.Shape(images), shaping.Size(images)
    numbers = shaping.Reshape(Range(1, count + 1, 1), shape)
    sources = ExtractImagePatches(
        numbers, ksizes=ksizes, strides=strides, rates=rates, padding=padding
    )
    return shaping.Reshape(UnsortedSegmentSum(dy, sources - 1, count), shape)


def _count_boxes(boxes: Fact, box_ind: Fact, method: str) -> Size:
    if method not in ("bilinear", "nearest"):
        raise ShapeError(f"needs the method bilinear or nearest, but got {method!r}")
    count, corners = require_rank(boxes.shape, 2, "`boxes`")
    require_equal(corners, 4, "got {} numbers for each box, and not {}")
    (indices,) = require_rank(box_ind.shape, 1, "`box_ind`")
    return require_equal(count, indices, "got {} boxes, but {} indices")


def crops_shape(image: Fact, boxes: Fact, box_ind: Fact, crop_size: Fact, *, method: str) -> Shape:
    _, *sides, channels = require_rank(image.shape, 4, "`image`")
    require_pixels(sides)
    return _count_boxes(boxes, box_ind, method), *two_sides(crop_size, "`crop_size`"), channels


def _check_crops(grads: Fact, shape: Shape, boxes: Fact, box_ind: Fact, method: str) -> Shape:
    count, *sides, channels = require_rank(grads.shape, 4, "`grads`")
    shape = require_rank(shape, 4, "the images")
    require_pixels([*sides, *shape[1:3]])
    require_equal(count, _count_boxes(boxes, box_ind, method), "got {} gradients for {} boxes")
    require_equal(channels, shape[3], "got gradients of {} channels, for {} channels")
    return shape


def uncropped_shape(grads: Fact, boxes: Fact, box_ind: Fact, size: Fact, *, method: str) -> Shape:
    return _check_crops(grads, spelled_shape(size, "`image_size`"), boxes, box_ind, method)


def boxes_shape(grads: Fact, image: Fact, boxes: Fact, box_ind: Fact, *, method: str) -> Shape:
    if method != "bilinear":
        raise ShapeError(f"needs the method bilinear, but got {method!r}")
    _check_crops(grads, image.shape, boxes, box_ind, method)
    return _count_boxes(boxes, box_ind, method), 4


class _Grid:
    """Where the pixels of the crops lie in the images."""

    def __init__(self, shape: Any, boxes: Array, box_ind: Array, size: Any, method: str) -> None:
        if ((box_ind < 0) | (box_ind >= shape[0])).any():
            raise errors.OutOfRangeError(None, None, f"A box's index is not in [0, {shape[0]}).")
        if not np.isfinite(boxes).all():
            raise errors.invalid_argument("The corners of boxes must be finite.")
        self.images, self.sides = box_ind[:, None, None], []
        inside = []
        for axis in (0, 1):
            last, count = int(shape[axis + 1]) - 1, int(size[axis])
            start, end = boxes[:, axis, None], boxes[:, axis + 2, None]
            places = 0.5 * (start + end) * last
            if count > 1:
                step = (end - start) * last / (count - 1)
                places = start * last + np.arange(count, dtype=np.float32) * step
            inside.append((places >= 0) & (places <= last))
            places = np.expand_dims(np.where(inside[-1], places, 0), 2 - axis)
            places = np.floor(places + 0.5) if method == "nearest" else places
            past = places - np.floor(places)
            self.sides.append([(np.floor(places), 1 - past, -1), (np.ceil(places), past, 1)])
        self.inside = (inside[0][:, :, None] & inside[1][:, None])[..., None]

    def corners(self) -> Iterator[tuple[Any, Array, Array, Array]]:
        """For each of the four neighbours: its index, its weight, and the weight's two slopes."""
        for row, down, down_slope in self.sides[0]:
            for column, across, across_slope in self.sides[1]:
                index = self.images, row.astype(np.int64), column.astype(np.int64)
                yield index, (down * across)[..., None], down_slope * across, down * across_slope


def _towards(start: Array, end: Array, share: Array) -> Array:
    """A share of the way from `start` to `end`, which is written over."""
    end -= start
    end *= share
    end += start
    return end


@op(T=_CROPPABLE, shape=crops_shape)
def CropAndResize(
    image: T,
    boxes: Float32,
    box_ind: Int32,
    crop_size: Int32,
    *,
    method: str = "bilinear",
    extrapolation_value: float = 0.0,
) -> Float32:
    """Box i of image `box_ind[i]`, resized. Corners are shares of the height and the width."""
    grid = _Grid(image.shape, boxes, box_ind, crop_size, method)
    (batch, height, width, channels), (rows, columns) = image.shape, grid.sides
    pixels, shape = image.reshape(batch * height * width, channels), grid.inside.shape[:3]
    if method == "nearest":
        # Blending a pixel with itself would make NaN of an infinity.
        crops = image[next(grid.corners())[0]].astype(np.float32)
        crops[~grid.inside[..., 0]] = extrapolation_value
        return crops
    # NumPy is slow along a short last axis, so columns and channels are taken as one.
    across = np.repeat(columns[1][1], channels, 2).astype(np.float32)
    flat = (*shape[:2], shape[2] * channels)
    lines = []
    for row, _, _ in rows:
        starts = (grid.images * np.int64(height) + row.astype(np.int64)) * width
        left, right = (
            pixels.take(starts + column.astype(np.int64), 0).astype(np.float32, copy=False)
            for column, _, _ in columns
        )
        lines.append(_towards(left.reshape(flat), right.reshape(flat), across))
    crops = _towards(lines[0], lines[1], rows[1][1]).reshape(*shape, channels)
    crops[~grid.inside[..., 0]] = extrapolation_value
    return crops


@op(shape=uncropped_shape, dtype="T")
def CropAndResizeGradImage(
    grads: Float32,
    boxes: Float32,
    box_ind: Int32,
    image_size: Int32,
    *,
    T: DType,
    method: str = "bilinear",
) -> Array:
    """The transpose of `CropAndResize`."""
    grid = _Grid(image_size, boxes, box_ind, grads.shape[1:3], method)
    total, grads = np.zeros(image_size.tolist(), np.float32), np.where(grid.inside, grads, 0)
    _, height, width, channels = total.shape
    for (image, row, column), weight, _, _ in grid.corners():
        # `at` is quick only along one axis.
        starts = ((image * np.int64(height) + row) * width + column) * channels
        places = starts[..., None] + np.arange(channels)
        np.add.at(total.reshape(-1), places.ravel(), (grads * weight).ravel())
    return total.astype(dtypes.numpy_dtype(T), copy=False)


@op(T=_CROPPABLE, shape=boxes_shape)
def CropAndResizeGradBoxes(
    grads: Float32, image: T, boxes: Float32, box_ind: Int32, *, method: str = "bilinear"
) -> Float32:
    """The gradient of `CropAndResize` with respect to its boxes."""
    grid = _Grid(image.shape, boxes, box_ind, grads.shape[1:3], method)
    grads, result = np.where(grid.inside, grads, 0), np.zeros(boxes.shape, np.float32)
    for index, _, *slopes in grid.corners():
        pulls = (grads * image[index]).sum(3)
        for axis, slope in enumerate(slopes):
            count = grads.shape[axis + 1]
            shares = np.linspace(0, 1, count) if count > 1 else np.array([0.5])
            per_place = (pulls * slope).sum(2 - axis) * (image.shape[axis + 1] - 1)
            result[:, axis::2] += per_place @ np.stack([1 - shares, shares], 1)
    return result


@CropAndResize.gradient
def crop_and_resize_gradient(
    dy: Tensor,
    image: Tensor,
    boxes: Tensor,
    box_ind: Tensor,
    _: Tensor,
    *,
    method: str,
    needed: Any,
) -> tuple[Tensor | None, Tensor | None]:
    d_image = None
    if needed[0] and image.dtype in FLOATS:
        shape = shaping.Shape(image)
        d_image = CropAndResizeGradImage(dy, boxes, box_ind, shape, T=image.dtype, method=method)
    # As in TensorFlow, boxes get the bilinear gradient whatever the method.
    return d_image, CropAndResizeGradBoxes(dy, image, boxes, box_ind) if needed[1] else None


@CropAndResizeGradImage.gradient
def crop_and_resize_grad_image_gradient(
    dy: Tensor,
    grads: Tensor,
    boxes: Tensor,
    box_ind: Tensor,
    _: Tensor,
    *,
    method: str,
    needed: Any,
) -> tuple[Tensor, Tensor | None]:
    dy = Cast(dy, DstT=dtypes.float32)
    d_grads = CropAndResize(dy, boxes, box_ind, sides_of(grads), method=method)
    return d_grads, CropAndResizeGradBoxes(grads, dy, boxes, box_ind) if needed[1] else None
