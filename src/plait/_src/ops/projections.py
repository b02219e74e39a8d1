"""Projective transforms of images, which Keras's layers that rotate, shift and zoom are made of."""

from __future__ import annotations

from typing import Any

import numpy as np

from plait._src.core import dtypes, errors
from plait._src.core.dtypes import FLOATS, INDICES
from plait._src.core.facts import Array, Fact
from plait._src.core.registry import OPS, op
from plait._src.core.signature import Float32, Int32, T
from plait._src.core.tensor import Tensor, fact_of, sizes_of
from plait._src.ops.arithmetic import Abs, Maximum, Minimum
from plait._src.ops.casting import cast_to
from plait._src.ops.logic import SelectV2
from plait._src.ops.primitives import (
    Checked,
    Surround,
    Take,
    narrow,
    positions,
    regroup,
    size_tensor,
    stretch,
)
from plait._src.ops.rounding import Ceil, Floor
from plait._src.ops.shaping import Reshape, shape_vector
from plait._src.shapes.requirements import (
    ShapeError,
    require_at_most,
    require_equal,
    require_rank,
)
from plait._src.shapes.sizes import Shape, product, symbol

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


def _truncated(x: Tensor) -> Tensor:
    return SelectV2(x < 0, Ceil(x), Floor(x))


def _expand_filling(places: Tensor, size: Tensor, fill_mode: str) -> Tensor:
    """`_brought_inside`, in ops."""
    if fill_mode == "CONSTANT":
        return places
    if fill_mode == "REFLECT":
        places -= 2 * size * _truncated(places / (2 * size))
        places = SelectV2(places < -size, places + 2 * size, places)
        places = SelectV2(places < 0, -places - 1, places)
        places = SelectV2(places < size, places, 2 * size - 1 - places)
    elif fill_mode == "WRAP":
        laps = _truncated(places / (size - 1)) - cast_to(places < 0, dtypes.float32)
        stays = OPS["Equal"](places, size - 1) | (size <= 1)
        places = SelectV2(stays, places, places - size * laps)
    return Minimum(Maximum(places, 0), size - 1)


@ImageProjectiveTransformV3.expansion
def expand_projection(
    images: Tensor,
    transforms: Tensor,
    output_shape: Tensor,
    fill_value: Tensor,
    *,
    interpolation: str,
    fill_mode: str,
    result: Fact,
) -> Any:
    if images.dtype is not dtypes.float32 or fact_of(output_shape).value is None:
        return NotImplemented
    batch, height, width, channels = sizes_of(images)
    grid = (result.shape or ())[:3]
    count = size_tensor(sizes_of(transforms)[0])
    fits = OPS["Equal"](count, 1) | OPS["Equal"](count, size_tensor(batch))
    transforms = Checked(transforms, fits, message="Give one transform, or one for each image.")
    transforms = stretch(transforms, (batch, 8))
    a, b, c, d, e, f, g, h = (regroup(narrow(transforms, 1, n, 1), (batch, 1, 1)) for n in range(8))
    down, across = (cast_to(positions(grid, n, dtypes.int32), dtypes.float32) for n in (1, 2))
    depth = g * across + h * down + 1
    rows, columns = (cast_to(size_tensor(size), dtypes.float32) for size in (height, width))
    x = _expand_filling((a * across + b * down + c) / depth, columns, fill_mode)
    y = _expand_filling((d * across + e * down + f) / depth, rows, fill_mode)
    x, y = (SelectV2((Abs(z) < np.inf) & OPS["NotEqual"](depth, 0), z, -2) for z in (x, y))
    # All that is outside reads from a frame of the fill value.
    framed = Surround(images, fill_value, margins=[(0, 0), (1, 1), (1, 1), (0, 0)])
    pixels = regroup(framed, (1, batch * (height + 2) * (width + 2), channels))

    def read(row: Tensor, column: Tensor) -> Tensor:
        place = positions(grid, 0, dtypes.int64)
        for z, limit, size in ((row, rows, height), (column, columns, width)):
            within = cast_to(cast_to(Minimum(Maximum(z, -1), limit), dtypes.int32), dtypes.int64)
            place = place * size_tensor(size + 2) + within + 1
        return regroup(Take(pixels, regroup(place, (product(grid),))), (*grid, channels))

    if interpolation == "NEAREST":
        # Adding a half could round up in float32.
        return read(*(_truncated(z) + _truncated(2 * (z - _truncated(z))) for z in (y, x)))
    top, left = Floor(y), Floor(x)
    lower, right = (regroup(share, (*grid, 1)) for share in (y - top, x - left))
    above, below = (
        (1 - right) * read(row, left) + right * read(row, left + 1) for row in (top, top + 1)
    )
    return (1 - lower) * above + lower * below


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
