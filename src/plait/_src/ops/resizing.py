"""Ops that resize a batch of images."""

from __future__ import annotations

import numpy as np

from plait._src.core.dtypes import REALS
from plait._src.core.facts import Array, Fact
from plait._src.core.registry import op
from plait._src.core.signature import Float32, Int32, T
from plait._src.shapes.requirements import ShapeError, require_at_most, require_equal, require_rank
from plait._src.shapes.sizes import Shape, symbol

_HALF = np.float32(0.5)


def resized_shape(
    images: Fact, size: Fact, *, align_corners: bool, half_pixel_centers: bool
) -> Shape:
    if align_corners and half_pixel_centers:
        raise ShapeError("cannot have both `align_corners` and `half_pixel_centers`")
    batch, rows, columns, channels = require_rank(images.shape, 4, "`images`")
    (length,) = require_rank(size.shape, 1, "`size`")
    require_equal(length, 2, "got {} numbers for `size`, and not {}")
    height, width = (size.sizes() if length == 2 else None) or (symbol(), symbol())
    for side in (rows, columns, height, width):
        require_at_most(1, side, "needs images at least {} high and wide, but a side is {}")
    return batch, height, width, channels


def _places(before: int, after: int, align_corners: bool, half_pixel_centers: bool) -> Array:
    """Where each new pixel lies among the old. TensorFlow's float32 decides the ties."""
    inset = int(align_corners and after > 1)
    scale = np.float32(before - inset) / np.float32(after - inset)
    steps = np.arange(after, dtype=np.float32)
    return (steps + _HALF if half_pixel_centers else steps) * scale


@op(T=REALS, shape=resized_shape)
def ResizeBilinear(
    images: T, size: Int32, *, align_corners: bool = False, half_pixel_centers: bool = False
) -> Float32:
    """Each new pixel is a weighted mean of the four old ones around it."""
    result = images.astype(np.float32, copy=False)
    for axis in (2, 1):
        before = images.shape[axis]
        places = _places(before, int(size[axis - 1]), align_corners, half_pixel_centers)
        places = places - _HALF if half_pixel_centers else places
        low, high = (
            result.take(bound(places).astype(np.int64), axis, mode="clip")
            for bound in (np.floor, np.ceil)
        )
        weights = (places - np.floor(places)).reshape(-1, *[1] * (3 - axis))
        result = low + (high - low) * weights
    return result


@op(T=REALS, shape=resized_shape)
def ResizeNearestNeighbor(
    images: T, size: Int32, *, align_corners: bool = False, half_pixel_centers: bool = False
) -> T:
    """Each new pixel is a copy of an old one."""
    for axis in (1, 2):
        places = _places(images.shape[axis], int(size[axis - 1]), align_corners, half_pixel_centers)
        nearest = np.floor(places.astype(np.float64) + 0.5 if align_corners else places)
        images = images.take(nearest.astype(np.int64), axis, mode="clip")
    return images
