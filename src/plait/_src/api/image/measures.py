"""Measures of images, and of how alike two are."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from plait._src.api import arrays, creation, indexing, math, transcendental
from plait._src.api.convolution import avg_pool, depthwise_conv2d
from plait._src.api.debugging import Assert
from plait._src.api.image.checks import sides, size_of
from plait._src.api.image.colors import convert_image_dtype
from plait._src.api.reductions import reduce_all, reduce_mean, reduce_prod, reduce_sum
from plait._src.core.conversion import convert_to_tensor
from plait._src.core.dtypes import float32
from plait._src.core.tensor import Tensor
from plait._src.frontend.scopes import control_dependencies

_PIXELS = [-3, -2, -1]


def total_variation(images: Any, name: str | None = None) -> Tensor:
    """For each image, the sum of the absolute differences between neighbouring pixels."""
    images = convert_to_tensor(images)
    if images.shape.rank not in (3, 4):
        raise ValueError(f"Images need 3 or 4 axes, but the shape is {images.shape}.")
    down = math.abs(images[..., 1:, :, :] - images[..., :-1, :, :])
    across = math.abs(images[..., 1:, :] - images[..., :-1, :])
    return math.add(reduce_sum(down, _PIXELS), reduce_sum(across, _PIXELS), name=name)


def image_gradients(image: Any) -> tuple[Tensor, Tensor]:
    """For a batch, each pixel's difference to the one below and to the one on its right, or 0."""
    image = convert_to_tensor(image)
    if image.shape.rank != 4:
        raise ValueError(f"image_gradients needs 4 axes, but the shape is {image.shape}.")
    down = arrays.pad(image[:, 1:] - image[:, :-1], [[0, 0], [0, 1], [0, 0], [0, 0]])
    return down, arrays.pad(image[:, :, 1:] - image[:, :, :-1], [[0, 0], [0, 0], [0, 1], [0, 0]])


def sobel_edges(image: Any) -> Tensor:
    """For a batch, the Sobel filters' responses down and across, on a new last axis."""
    padded = arrays.pad(image, [[0, 0], [1, 1], [1, 1], [0, 0]], mode="REFLECT")
    down, across = padded[:, 2:] - padded[:, :-2], padded[:, :, 2:] - padded[:, :, :-2]
    down = down[:, :, :-2] + 2 * down[:, :, 1:-1] + down[:, :, 2:]
    return arrays.stack([down, across[:, :-2] + 2 * across[:, 1:-1] + across[:, 2:]], -1)


def _comparable(a: Any, b: Any, max_val: Any) -> tuple[Tensor, Tensor, Tensor]:
    """Two sets of images of one size, and their range, all on the scale of float32 pixels."""
    a, b = convert_to_tensor(a), convert_to_tensor(b)
    a.shape.with_rank_at_least(3)[-3:].assert_is_compatible_with(b.shape.with_rank_at_least(3)[-3:])
    shapes = arrays.shape(a)[-3:], arrays.shape(b)[-3:]
    same = Assert(reduce_all(math.equal(*shapes)), ["The images differ in size:", *shapes])
    with control_dependencies([same]):
        a, b, peak = (convert_image_dtype(x, float32) for x in (a, b, math.cast(max_val, a.dtype)))
    return a, b, peak


def psnr(a: Any, b: Any, max_val: Any, name: str | None = None) -> Tensor:
    """The peak signal-to-noise ratio of each pair of images, in decibels."""
    a, b, peak = _comparable(a, b, max_val)
    error = reduce_mean(math.squared_difference(a, b), _PIXELS)
    nepers = 2 * transcendental.log(peak) - transcendental.log(error)
    return math.multiply(nepers, float(10 / np.log(10)), name=name)


def _as_batch(images: Tensor) -> Tensor:
    return arrays.reshape(images, [-1, *sides(images), size_of(images, -1)])


def _batched_like(batch: Tensor, images: Tensor) -> Tensor:
    shape = arrays.concat([arrays.shape(images)[:-3], arrays.shape(batch)[1:]], 0)
    return arrays.reshape(batch, shape)


def _similarity(
    a: Tensor, b: Tensor, peak: Tensor, size: Any, sigma: Any, k1: Any, k2: Any
) -> tuple[Tensor, Tensor]:
    """For each window and channel, how alike the two are in brightness, and in structure."""
    fits = reduce_all(arrays.shape(a)[-3:-1] >= size)
    with control_dependencies([Assert(fits, ["The images are smaller than the filter:", size])]):
        a = arrays.identity(a)
    places = math.cast(creation.range(size), float32) - math.cast(size - 1, float32) / 2
    bell = transcendental.exp(-0.5 * math.square(places / sigma))
    bell = arrays.tile((bell / reduce_sum(bell))[:, None, None], [1, size_of(a, -1), 1])

    def blurred(images: Tensor) -> Tensor:
        batch = _as_batch(images)
        for weights in (bell[:, None], bell[None]):
            batch = depthwise_conv2d(batch, weights, [1, 1, 1, 1], "VALID")
        return _batched_like(batch, images)

    mean_a, mean_b = blurred(a), blurred(b)
    products, squares = 2 * mean_a * mean_b, mean_a * mean_a + mean_b * mean_b
    c1, c2 = math.square(k1 * peak), math.square(k2 * peak)
    structure = (2 * blurred(a * b) - products + c2) / (blurred(a * a + b * b) - squares + c2)
    return (products + c1) / (squares + c1), structure


def ssim(
    img1: Any,
    img2: Any,
    max_val: Any,
    filter_size: Any = 11,
    filter_sigma: Any = 1.5,
    k1: Any = 0.01,
    k2: Any = 0.03,
    return_index_map: bool = False,
) -> Tensor:
    """The structural similarity (Wang et al., 2004) of each pair of images, or of each window."""
    a, b, peak = _comparable(img1, img2, max_val)
    brightness, structure = _similarity(a, b, peak, filter_size, filter_sigma, k1, k2)
    return reduce_mean(brightness * structure, [-1] if return_index_map else _PIXELS)


def _halved(images: Tensor) -> Tensor:
    """The means of squares of four pixels. An odd side repeats its last pixel."""
    batch = _as_batch(images)
    for axis, side in enumerate(sides(images), 1):
        places = math.minimum(creation.range(side + side % 2), side - 1)
        batch = indexing.gather(batch, places, axis=axis)
    return _batched_like(avg_pool(batch, 2, 2, "VALID"), images)


def ssim_multiscale(
    img1: Any,
    img2: Any,
    max_val: Any,
    power_factors: Sequence[float] = (0.0448, 0.2856, 0.3001, 0.2363, 0.1333),
    filter_size: Any = 11,
    filter_sigma: Any = 1.5,
    k1: Any = 0.01,
    k2: Any = 0.03,
) -> Tensor:
    """`ssim` over ever smaller copies of the images, one for each of `power_factors`."""
    a, b, peak = _comparable(img1, img2, max_val)
    levels = []
    for level in range(len(power_factors)):
        a, b = (_halved(a), _halved(b)) if level else (a, b)
        brightness, structure = _similarity(a, b, peak, filter_size, filter_sigma, k1, k2)
        # Brightness counts only at the coarsest level.
        alike = brightness * structure if level == len(power_factors) - 1 else structure
        levels.append(math.maximum(reduce_mean(alike, [-3, -2]), 0))
    return reduce_mean(reduce_prod(arrays.stack(levels, -1) ** list(power_factors), -1), -1)
