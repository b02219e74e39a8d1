"""Random changes to images. A `stateless_` form depends only on `seed`, a pair of integers."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

from plait._src.api import arrays, indexing, math, random, reductions
from plait._src.api.debugging import Assert
from plait._src.api.image import colors
from plait._src.api.image.checks import as_images
from plait._src.api.image.codecs import adjust_jpeg_quality
from plait._src.core.conversion import convert_to_tensor
from plait._src.core.dtypes import int32
from plait._src.core.tensor import Tensor
from plait._src.frontend.scopes import control_dependencies

Draw = Callable[..., Tensor]


def _stateful(seed: Any) -> Draw:
    return functools.partial(random.uniform, seed=seed)


def _stateless(seed: Any) -> Draw:
    return functools.partial(random.stateless_uniform, seed=seed)


def _flip(draw: Draw, image: Any, axis: int) -> Tensor:
    image = as_images(image, 4)
    draws = draw(arrays.shape(image)[:-3])[..., None, None, None]
    # TensorFlow flips a lone image on a low draw, and one of a batch on a high draw.
    flips = indexing.where(math.equal(arrays.rank(image), 3), draws < 0.5, draws > 0.5)
    return indexing.where(flips, arrays.reverse(image, [axis]), image)


def random_flip_left_right(image: Any, seed: int | None = None) -> Tensor:
    """Each image mirrored along its width, half of the time."""
    return _flip(_stateful(seed), image, -2)


def stateless_random_flip_left_right(image: Any, seed: Any) -> Tensor:
    """`random_flip_left_right`, as a function of `seed`."""
    return _flip(_stateless(seed), image, -2)


def random_flip_up_down(image: Any, seed: int | None = None) -> Tensor:
    """Each image mirrored along its height, half of the time."""
    return _flip(_stateful(seed), image, -3)


def stateless_random_flip_up_down(image: Any, seed: Any) -> Tensor:
    """`random_flip_up_down`, as a function of `seed`."""
    return _flip(_stateless(seed), image, -3)


def _delta(draw: Draw, max_delta: Any, most: float | None = None) -> Tensor:
    if max_delta < 0:
        raise ValueError(f"max_delta cannot be negative, but it is {max_delta}.")
    if most is not None and max_delta > most:
        raise ValueError(f"max_delta must be at most {most}, but it is {max_delta}.")
    return draw([], minval=-max_delta, maxval=max_delta)


def _factor(draw: Draw, lower: Any, upper: Any) -> Tensor:
    if lower < 0 or upper <= lower:
        raise ValueError(f"The bounds need 0 <= lower < upper, but they are {lower} and {upper}.")
    return draw([], minval=lower, maxval=upper)


def random_brightness(image: Any, max_delta: Any, seed: int | None = None) -> Tensor:
    """`adjust_brightness` by one draw from [-max_delta, max_delta)."""
    return colors.adjust_brightness(image, _delta(_stateful(seed), max_delta))


def stateless_random_brightness(image: Any, max_delta: Any, seed: Any) -> Tensor:
    """`random_brightness`, as a function of `seed`."""
    return colors.adjust_brightness(image, _delta(_stateless(seed), max_delta))


def random_hue(image: Any, max_delta: Any, seed: int | None = None) -> Tensor:
    """`adjust_hue` by one draw from [-max_delta, max_delta), which is at most 0.5."""
    return colors.adjust_hue(image, _delta(_stateful(seed), max_delta, 0.5))


def stateless_random_hue(image: Any, max_delta: Any, seed: Any) -> Tensor:
    """`random_hue`, as a function of `seed`."""
    return colors.adjust_hue(image, _delta(_stateless(seed), max_delta, 0.5))


def random_contrast(image: Any, lower: Any, upper: Any, seed: int | None = None) -> Tensor:
    """`adjust_contrast` by one draw from [lower, upper)."""
    return colors.adjust_contrast(image, _factor(_stateful(seed), lower, upper))


def stateless_random_contrast(image: Any, lower: Any, upper: Any, seed: Any) -> Tensor:
    """`random_contrast`, as a function of `seed`."""
    return colors.adjust_contrast(image, _factor(_stateless(seed), lower, upper))


def random_saturation(image: Any, lower: Any, upper: Any, seed: int | None = None) -> Tensor:
    """`adjust_saturation` by one draw from [lower, upper)."""
    return colors.adjust_saturation(image, _factor(_stateful(seed), lower, upper))


def stateless_random_saturation(image: Any, lower: Any, upper: Any, seed: Any = None) -> Tensor:
    """`random_saturation`, as a function of `seed`."""
    return colors.adjust_saturation(image, _factor(_stateless(seed), lower, upper))


def _quality(draw: Draw, least: int, most: int) -> Tensor:
    if not 0 <= least < most <= 100:
        raise ValueError(f"Qualities need 0 <= min < max <= 100, but they are {least} and {most}.")
    return draw([], minval=least, maxval=most, dtype=int32)


def random_jpeg_quality(
    image: Any, min_jpeg_quality: int, max_jpeg_quality: int, seed: int | None = None
) -> Tensor:
    """`adjust_jpeg_quality` by one draw from [min_jpeg_quality, max_jpeg_quality)."""
    return adjust_jpeg_quality(image, _quality(_stateful(seed), min_jpeg_quality, max_jpeg_quality))


def stateless_random_jpeg_quality(
    image: Any, min_jpeg_quality: int, max_jpeg_quality: int, seed: Any
) -> Tensor:
    """`random_jpeg_quality`, as a function of `seed`."""
    quality = _quality(_stateless(seed), min_jpeg_quality, max_jpeg_quality)
    return adjust_jpeg_quality(image, quality)


def _crop(draw: Draw, value: Any, size: Any, name: str | None) -> Tensor:
    value, size = convert_to_tensor(value), convert_to_tensor(size, int32)
    shape = arrays.shape(value)
    fits = Assert(reductions.reduce_all(shape >= size), ["The crop", size, "exceeds", shape], 100)
    with control_dependencies([fits]):
        room = shape - size + 1
    offsets = draw(arrays.shape(shape), maxval=int32.max, dtype=int32) % room
    return indexing.slice(value, offsets, size, name=name)


def random_crop(value: Any, size: Any, seed: int | None = None, name: str | None = None) -> Tensor:
    """A piece of `value` with the shape `size`, from a random place."""
    return _crop(_stateful(seed), value, size, name)


def stateless_random_crop(value: Any, size: Any, seed: Any, name: str | None = None) -> Tensor:
    """`random_crop`, as a function of `seed`."""
    return _crop(_stateless(seed), value, size, name)
