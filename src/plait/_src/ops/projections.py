"""Projective transforms of images, which Keras's layers that rotate, shift and zoom are made of."""

from __future__ import annotations

import numpy as np

from plait._src.core import dtypes, errors
from plait._src.core.dtypes import FLOATS, INDICES
from plait._src.core.facts import Array, Fact
from plait._src.core.registry import OPS, op
from plait._src.core.signature import Float32, Int32, T
from plait._src.core.tensor import Tensor
from plait._src.ops.shaping import Reshape, shape_vector
from plait._src.shapes.requirements import (
    ShapeError,
    require_at_most,
    require_equal,
    require_rank,
)
from plait._src.shapes.sizes import Shape, symbol

_PIXELS = FLOATS | INDICES | {dtypes.uint8}


def projected_shape(
    images: Fact,
    transforms: Fact,
    output_shape: Fact,
    *fill_value: Fact,
    interpolation: str,
    fill_mode: str,
) -> Shape:
    if interpolation not in ("NEAREST", "BILINEAR"):
        raise ShapeError(f"cannot interpolate by {interpolation!r}")
    if fill_mode not in ("CONSTANT", "NEAREST", "REFLECT", "WRAP"):
        raise ShapeError(f"cannot fill by {fill_mode!r}")
    batch, _, _, channels = require_rank(images.shape, 4, "`images`")
    width = require_rank(transforms.shape, 2, "`transforms`")[1]
    require_equal(width, 8, "got transforms of {} numbers, not {}")
    (count,) = require_rank(output_shape.shape, 1, "`output_shape`")
    require_equal(count, 2, "got an output shape of {} sizes, not {}")
    for value in fill_value:
        require_rank(value.shape, 0, "`fill_value`")
    sizes = output_shape.sizes() or (symbol(), symbol())
    for size in sizes:
        require_at_most(1, size, "needs output sizes of at least {}, but got {}")
    return batch, *sizes, channels


def _brought_inside(places: Array, size: int, fill_mode: str) -> Array:
    if fill_mode == "CONSTANT":
        return places
    if fill_mode == "REFLECT":
        places = np.fmod(places, 2 * size)
        places = np.where(places < -size, places + 2 * size, places)
        places = np.where(places < 0, -places - 1, places)
        places = np.where(places < size, places, 2 * size - 1 - places)
    elif fill_mode == "WRAP" and size > 1:
        # TensorFlow counts the laps by the last index, but moves by the size.
        laps = np.trunc(places / (size - 1)) - (places < 0)
        places = np.where(places == size - 1, places, places - size * laps)
    return np.clip(places, 0, size - 1)


def _projected(
    images: Array, transforms: Array, sizes: Array, fill: Array, interpolation: str, fill_mode: str
) -> Array:
    batch, height, width, channels = images.shape
    if len(transforms) not in (1, batch):
        raise errors.invalid_argument(f"There are {len(transforms)} transforms for {batch} images.")
    fill = fill.astype(images.dtype)
    if not images.size:
        return np.full((batch, *sizes, channels), fill)
    a, b, c, d, e, f, g, h = transforms.T[:, :, None, None]
    down, across = np.indices(sizes.tolist(), np.float32)
    depth = g * across + h * down + 1
    x = _brought_inside((a * across + b * down + c) / depth, width, fill_mode)
    y = _brought_inside((d * across + e * down + f) / depth, height, fill_mode)
    # A point at infinity is moved to one that is merely outside.
    x, y = (np.where(np.isfinite(z) & (depth != 0), z, -2) for z in (x, y))
    numbers = np.arange(batch)[:, None, None]

    def read(row: Array, column: Array) -> Array:
        inside = (row >= 0) & (row < height) & (column >= 0) & (column < width)
        row, column = (np.where(inside, z, 0).astype(np.intp) for z in (row, column))
        return np.where(inside[..., None], images[numbers, row, column], fill)

    if interpolation == "NEAREST":
        return read(*(np.trunc(z + np.copysign(np.float64(0.5), z)) for z in (y, x)))
    top, left = np.floor(y), np.floor(x)
    lower, right = (y - top)[..., None], (x - left)[..., None]
    above, below = (
        (1 - right) * read(row, left).astype(np.float32)
        + right * read(row, left + 1).astype(np.float32)
        for row in (top, top + 1)
    )
    return ((1 - lower) * above + lower * below).astype(images.dtype)


@op(T=_PIXELS, shape=projected_shape)
def ImageProjectiveTransformV3(
    images: T,
    transforms: Float32,
    output_shape: Int32,
    fill_value: Float32,
    *,
    interpolation: str,
    fill_mode: str = "CONSTANT",
) -> T:
    """Each transform has 8 numbers of the 3 by 3 matrix that takes a pixel to its source."""
    return _projected(images, transforms, output_shape, fill_value, interpolation, fill_mode)


@op(T=_PIXELS, shape=projected_shape)
def ImageProjectiveTransformV2(
    images: T,
    transforms: Float32,
    output_shape: Int32,
    *,
    interpolation: str,
    fill_mode: str = "CONSTANT",
) -> T:
    """`ImageProjectiveTransformV3`, filling with 0."""
    return _projected(images, transforms, output_shape, np.zeros(()), interpolation, fill_mode)


@ImageProjectiveTransformV2.gradient
@ImageProjectiveTransformV3.gradient
def projected_gradient(
    dy: Tensor, images: Tensor, transforms: Tensor, *_: Tensor, interpolation: str, fill_mode: str
) -> tuple[Tensor]:
    """The inverse transform, as in TensorFlow. That is exact only where whole pixels move."""
    matrices = Reshape(OPS["PadV2"](transforms, [[0, 0], [0, 1]], 1.0), [-1, 3, 3])
    inverse = Reshape(OPS["MatrixInverse"](matrices), [-1, 9])
    back = ImageProjectiveTransformV3(
        dy,
        inverse[:, :8] / inverse[:, 8:],
        shape_vector(images)[1:3],
        0.0,
        interpolation=interpolation,
        fill_mode=fill_mode,
    )
    return (back,)
