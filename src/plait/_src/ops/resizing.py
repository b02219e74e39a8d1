"""Ops that resize a batch of images. Each is linear, so its gradient op's gradient is itself."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from plait._src.core import dtypes
from plait._src.core.dtypes import FLOATS, REALS
from plait._src.core.facts import Array, Fact
from plait._src.core.registry import Op, op
from plait._src.core.signature import Float32, Int32, T
from plait._src.core.tensor import Tensor
from plait._src.ops import filter_plans, resampling, shaping
from plait._src.ops.casting import Cast, cast_to
from plait._src.ops.resampling import Taps, resample, spread
from plait._src.ops.resampling_plans import Method, copy_nearest, interpolate, weigh
from plait._src.shapes.requirements import (
    ShapeError,
    require_at_most,
    require_equal,
    require_pattern,
    require_rank,
)
from plait._src.shapes.sizes import Shape, Size, symbol

PIXELS = REALS - {dtypes.uint32, dtypes.uint64}
_SUMMABLE = FLOATS | {dtypes.uint8, dtypes.int8, dtypes.int32}


def two_sides(size: Fact, what: str) -> tuple[Size, ...]:
    """Demand a positive height and width."""
    (length,) = require_rank(size.shape, 1, what)
    require_equal(length, 2, f"got {{}} numbers for {what}, and not {{}}")
    return require_pixels((size.sizes() if length == 2 else None) or (symbol(), symbol()))


def require_pixels(sides: Sequence[Size]) -> tuple[Size, ...]:
    for side in sides:
        require_at_most(1, side, "needs images at least {} high and wide, but a side is {}")
    return tuple(sides)


def _with_sides(
    images: Fact, size: Fact, *, align_corners: bool, half_pixel_centers: bool
) -> tuple[Size, ...]:
    if align_corners and half_pixel_centers:
        raise ShapeError("cannot have both `align_corners` and `half_pixel_centers`")
    batch, *sides, channels = require_rank(images.shape, 4, "`images`")
    require_pixels(sides)
    return batch, *two_sides(size, "`size`"), channels


def resized_shape(
    images: Fact, size: Fact, *, align_corners: bool = False, half_pixel_centers: bool = False
) -> Shape:
    shape = _with_sides(
        images, size, align_corners=align_corners, half_pixel_centers=half_pixel_centers
    )
    require_at_most(1, shape[3], "needs at least {} channel, but got {}")
    return shape


def original_shape(grads: Fact, original_image: Fact, *_: Fact) -> Shape:
    batch, *sides, channels = require_rank(grads.shape, 4, "`grads`")
    shape = require_rank(original_image.shape, 4, "`original_image`")
    require_pixels([*sides, *shape[1:3]])
    require_equal(batch, shape[0], "got gradients of {} images, for {} images")
    require_equal(channels, shape[3], "got gradients of {} channels, for {} channels")
    return shape


def sides_of(images: Tensor) -> Tensor:
    return shaping.Shape(images)[1:3]


def _taps(kind: Callable[..., Taps], shape: Sequence[int], size: Any, *flags: bool) -> list[Taps]:
    return [kind(shape[axis + 1], int(size[axis]), *flags) for axis in (0, 1)]


def _transposed(kind: Callable[..., Taps], grads: Array, shape: Any, *flags: bool) -> Array:
    return spread(grads, shape, _taps(kind, shape, grads.shape[1:3], *flags))


@op(T=PIXELS, shape=resized_shape)
def ResizeBilinear(
    images: T, size: Int32, *, align_corners: bool = False, half_pixel_centers: bool = False
) -> Float32:
    """Each new pixel is a weighted mean of the four old ones around it."""
    taps = _taps(resampling.linear, images.shape, size, align_corners, half_pixel_centers)
    for axis in (2, 1):
        indices, weights = taps[axis - 1]
        low, high = (
            images.take(index, axis, mode="clip").astype(np.float32, copy=False)
            for index in indices.T
        )
        images = low + (high - low) * weights[:, 1].reshape(-1, *[1] * (3 - axis))
    return images


@op(T=FLOATS, shape=original_shape)
def ResizeBilinearGrad(
    grads: Float32,
    original_image: T,
    *,
    align_corners: bool = False,
    half_pixel_centers: bool = False,
) -> T:
    """The transpose of `ResizeBilinear`."""
    flags = align_corners, half_pixel_centers
    result = _transposed(resampling.linear, grads, original_image.shape, *flags)
    return result.astype(original_image.dtype, copy=False)


@op(T=PIXELS, shape=resized_shape)
def ResizeBicubic(
    images: T, size: Int32, *, align_corners: bool = False, half_pixel_centers: bool = False
) -> Float32:
    """Each new pixel lies on a cubic through the sixteen old ones around it."""
    taps = _taps(resampling.cubic, images.shape, size, align_corners, half_pixel_centers)
    return resample(images, taps)


@op(T=frozenset({dtypes.float32, dtypes.float64}), shape=original_shape)
def ResizeBicubicGrad(
    grads: Float32,
    original_image: T,
    *,
    align_corners: bool = False,
    half_pixel_centers: bool = False,
) -> T:
    """The transpose of `ResizeBicubic`."""
    flags = align_corners, half_pixel_centers
    result = _transposed(resampling.cubic, grads, original_image.shape, *flags)
    return result.astype(original_image.dtype, copy=False)


def _pair(forward: Op, backward: Op) -> None:
    @forward.gradient
    def forward_gradient(
        dy: Tensor, images: Tensor, size: Tensor, *, align_corners: bool, half_pixel_centers: bool
    ) -> Tensor | None:
        flags: Any = {"align_corners": align_corners, "half_pixel_centers": half_pixel_centers}
        if not images.dtype.is_floating:
            return None
        if images.dtype.size > 2:
            return backward(dy, images, **flags)
        return Cast(backward(dy, Cast(images, DstT=dtypes.float32), **flags), DstT=images.dtype)

    @backward.gradient
    def backward_gradient(
        dy: Tensor, grads: Tensor, images: Tensor, *, align_corners: bool, half_pixel_centers: bool
    ) -> Tensor:
        flags: Any = {"align_corners": align_corners, "half_pixel_centers": half_pixel_centers}
        return forward(dy, sides_of(grads), **flags)


_pair(ResizeBilinear, ResizeBilinearGrad)
_pair(ResizeBicubic, ResizeBicubicGrad)


@op(T=PIXELS, shape=resized_shape)
def ResizeNearestNeighbor(
    images: T, size: Int32, *, align_corners: bool = False, half_pixel_centers: bool = False
) -> T:
    """Each new pixel is a copy of an old one."""
    rows, columns = _taps(resampling.nearest, images.shape, size, align_corners, half_pixel_centers)
    images = images.take(rows.indices[:, 0], 1, mode="clip")
    return images.take(columns.indices[:, 0], 2, mode="clip")


@op(T=_SUMMABLE, shape=_with_sides)
def ResizeNearestNeighborGrad(
    grads: T, size: Int32, *, align_corners: bool = False, half_pixel_centers: bool = False
) -> T:
    """The transpose of `ResizeNearestNeighbor`, for images that had this size."""
    shape = (len(grads), *size.tolist(), grads.shape[3])
    return _transposed(resampling.nearest, grads, shape, align_corners, half_pixel_centers)


def _undone_by(other: Op) -> Callable[..., Tensor]:
    def gradient(
        dy: Tensor, images: Tensor, size: Tensor, *, align_corners: bool, half_pixel_centers: bool
    ) -> Tensor:
        flags: Any = {"align_corners": align_corners, "half_pixel_centers": half_pixel_centers}
        return other(dy, sides_of(images), **flags)

    return gradient


ResizeNearestNeighbor.gradient(_undone_by(ResizeNearestNeighborGrad))
ResizeNearestNeighborGrad.gradient(_undone_by(ResizeNearestNeighbor))


@op(T=PIXELS, shape=resized_shape)
def ResizeArea(images: T, size: Int32, *, align_corners: bool = False) -> Float32:
    """Each new pixel is the mean of the area that it covers. TensorFlow gives it no gradient."""
    return resample(images, _taps(resampling.area, images.shape, size, align_corners, False))


def _expand(resize: Op, kind: Callable[..., Taps], apply: Callable[..., Tensor]) -> None:
    @resize.expansion
    def _(
        images: Tensor,
        *_: Tensor,
        result: Fact,
        align_corners: bool,
        half_pixel_centers: bool = False,
    ) -> Tensor:
        assert result.shape is not None
        resized = apply(images, result.shape[1:3], Method(kind, align_corners, half_pixel_centers))
        return cast_to(resized, result.dtype)


_forwards, _backwards = (functools.partial(weigh, transposed=flag) for flag in (False, True))
_expand(ResizeNearestNeighbor, resampling.nearest, copy_nearest)
_expand(ResizeBilinear, resampling.linear, interpolate)
_expand(ResizeBicubic, resampling.cubic, _forwards)
_expand(ResizeArea, resampling.area, _forwards)
_expand(ResizeNearestNeighborGrad, resampling.nearest, _backwards)
_expand(ResizeBilinearGrad, resampling.linear, _backwards)
_expand(ResizeBicubicGrad, resampling.cubic, _backwards)


def _check_transform(scale: Fact, translation: Fact, kernel_type: str) -> None:
    if kernel_type.lower() not in resampling.FILTERS:
        raise ShapeError(f"has the kernels {', '.join(resampling.FILTERS)}, not {kernel_type!r}")
    require_pattern(scale.shape, (2,), "`scale`")
    require_pattern(translation.shape, (2,), "`translation`")


def scaled_shape(images: Fact, size: Fact, *transform: Fact, kernel_type: str) -> Shape:
    _check_transform(transform[0], transform[1], kernel_type)
    return resized_shape(images, size)


def unscaled_shape(grads: Fact, images: Fact, *transform: Fact, kernel_type: str) -> Shape:
    _check_transform(transform[0], transform[1], kernel_type)
    return original_shape(grads, images)


@op(T=PIXELS, shape=scaled_shape)
def ScaleAndTranslate(
    images: T,
    size: Int32,
    scale: Float32,
    translation: Float32,
    *,
    kernel_type: str = "lanczos3",
    antialias: bool = True,
) -> Float32:
    """Images stretched and then shifted, sampled through a filter."""
    taps = resampling.filters(images.shape[1:3], size, scale, translation, kernel_type, antialias)
    return resample(images, taps)


@op(T=frozenset({dtypes.float32}), shape=unscaled_shape)
def ScaleAndTranslateGrad(
    grads: T,
    original_image: T,
    scale: Float32,
    translation: Float32,
    *,
    kernel_type: str = "lanczos3",
    antialias: bool = True,
) -> T:
    """The transpose of `ScaleAndTranslate`."""
    shape, size = original_image.shape, grads.shape[1:3]
    taps = resampling.filters(shape[1:3], size, scale, translation, kernel_type, antialias)
    return spread(grads, shape, taps)


ScaleAndTranslate.expansion(filter_plans.scale_and_translate)
ScaleAndTranslateGrad.expansion(filter_plans.scale_and_translate_back)


@ScaleAndTranslate.gradient
def scale_and_translate_gradient(
    dy: Tensor, images: Tensor, size: Tensor, *transform: Tensor, kernel_type: str, antialias: bool
) -> Tensor | None:
    if not images.dtype.is_floating:
        return None
    original = Cast(images, DstT=dtypes.float32)
    dx = ScaleAndTranslateGrad(
        dy, original, *transform, kernel_type=kernel_type, antialias=antialias
    )
    return Cast(dx, DstT=images.dtype)


@ScaleAndTranslateGrad.gradient
def scale_and_translate_grad_gradient(
    dy: Tensor, grads: Tensor, images: Tensor, *transform: Tensor, kernel_type: str, antialias: bool
) -> Tensor:
    size = sides_of(grads)
    return ScaleAndTranslate(dy, size, *transform, kernel_type=kernel_type, antialias=antialias)
