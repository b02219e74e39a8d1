"""Which old pixels each pixel of a resized image is made of, along one axis.

Places are worked out in float32, as TensorFlow's are, since its rounding decides the ties.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from plait._src.core import errors
from plait._src.core.facts import Array

_HALF = np.float32(0.5)
_CUBIC_STEPS = 1024


class Taps(NamedTuple):
    """Both are [new pixels, taps]. An index outside the image stands for the nearest edge."""

    indices: Array
    weights: Array


def resample(images: Array, taps: Sequence[Taps]) -> Array:
    """Apply the taps of the rows and of the columns to a batch of images."""
    for axis, (indices, weights) in enumerate(taps, 1):
        total = np.zeros((*images.shape[:axis], len(indices), *images.shape[axis + 1 :]), "f4")
        for index, weight in zip(indices.T, weights.T, strict=True):
            weight = weight.reshape(-1, *[1] * (3 - axis))
            # A tap without weight must not spread a NaN.
            np.add(total, images.take(index, axis, mode="clip") * weight, total, where=weight != 0)
        images = total
    return images


def spread(gradients: Array, shape: Sequence[int], taps: Sequence[Taps]) -> Array:
    """The transpose of `resample`, for images of this shape."""
    for axis, (indices, weights) in enumerate(taps, 1):
        rows = np.moveaxis(gradients, axis, 0)
        total = np.zeros((shape[axis], *rows.shape[1:]), gradients.dtype)
        for index, weight in zip(indices.T, weights.T, strict=True):
            targets, starts = np.unique(index.clip(0, shape[axis] - 1), return_index=True)
            shares = rows * weight.astype(rows.dtype).reshape(-1, 1, 1, 1)
            # Indices never fall, so those of one target are adjacent.
            total[targets] += np.add.reduceat(shares, starts, dtype=total.dtype)
        gradients = np.moveaxis(total, 0, axis)
    return gradients


def _scale(before: int, after: int, align_corners: bool) -> np.float32:
    inset = int(align_corners and min(before, after) > 1)
    return np.float32(before - inset) / np.float32(after - inset)


def _cells(before: int, after: int, align_corners: bool, centers: bool) -> tuple[Array, Array]:
    """The old pixel before each new one, and how far past it the new one lies."""
    steps, scale = np.arange(after, dtype=np.float32), _scale(before, after, align_corners)
    places = (steps + _HALF) * scale - _HALF if centers else steps * scale
    return np.floor(places).astype(np.int64), places - np.floor(places)


def nearest(before: int, after: int, align_corners: bool, centers: bool) -> Taps:
    steps = np.arange(after, dtype=np.float32)
    places = (steps + _HALF if centers else steps) * _scale(before, after, align_corners)
    indices = np.floor(places.astype(np.float64) + 0.5 if align_corners else places)
    return Taps(indices.astype(np.int64)[:, None], np.ones((after, 1), np.float32))


def linear(before: int, after: int, align_corners: bool, centers: bool) -> Taps:
    low, past = _cells(before, after, align_corners, centers)
    return Taps(np.stack([low, low + (past > 0)], 1), np.stack([1 - past, past], 1))


def _keys(x: Array, a: float = -0.5) -> Array:
    near, far = ((a + 2) * x - (a + 3)) * x * x + 1, ((a * x - 5 * a) * x + 8 * a) * x - 4 * a
    return np.where(x < 1, near, np.where(x < 2, far, 0))


def cubic(before: int, after: int, align_corners: bool, centers: bool) -> Taps:
    low, past = _cells(before, after, align_corners, centers)
    offsets = np.arange(-1, 3)
    # TensorFlow looks its weights up in a table.
    distances = np.abs(np.rint(past * _CUBIC_STEPS)[:, None] / _CUBIC_STEPS - offsets)
    indices, weights = low[:, None] + offsets, _keys(distances, -0.5 if centers else -0.75)
    if centers:
        weights = _normalized(weights * ((indices >= 0) & (indices < before)))
    return Taps(indices, weights.astype(np.float32))


def area(before: int, after: int, align_corners: bool, centers: bool) -> Taps:
    scale = _scale(before, after, align_corners)
    edges = np.arange(after + 1, dtype=np.float32)[:, None] * scale
    indices = np.floor(edges[:-1]).astype(np.int64) + np.arange(math.ceil(scale) + 1)
    overlaps = np.minimum(indices + 1, edges[1:]) - np.maximum(indices, edges[:-1])
    return Taps(indices, (np.maximum(overlaps, 0) / scale).astype(np.float32))


def _normalized(weights: Array) -> Array:
    totals = weights.sum(1, keepdims=True)
    return np.where(np.abs(totals) > 1e-35, weights / totals, 0)


def _lanczos(radius: int) -> tuple[float, Callable[[Array], Array]]:
    return radius, lambda x: np.where(x > radius, 0, np.sinc(x) * np.sinc(x / radius))


def _mitchell(x: Array) -> Array:
    near, far = (7 / 6 * x - 2) * x * x + 8 / 9, ((-7 / 18 * x + 2) * x - 10 / 3) * x + 16 / 9
    return np.where(x < 1, near, np.where(x < 2, far, 0))


FILTERS: dict[str, tuple[float, Callable[[Array], Array]]] = {
    "lanczos1": _lanczos(1),
    "lanczos3": _lanczos(3),
    "lanczos5": _lanczos(5),
    "gaussian": (1.5, lambda x: np.where(x < 1.5, np.exp(-2 * x * x), 0)),
    "box": (1, lambda x: (np.sign(0.5 - x) + 1) / 2),
    "triangle": (1, lambda x: np.maximum(1 - x, 0)),
    "keyscubic": (2, _keys),
    "mitchellcubic": (2, _mitchell),
}
"""Each filter's radius, and its weight as a function of the distance."""


def filtered(before: int, after: int, scale: Array, shift: Array, kind: str, widen: bool) -> Taps:
    """With `widen`, shrinking an image widens the filter, so that every old pixel counts."""
    radius, weigh = FILTERS[kind]
    step = 1 / scale
    width = np.maximum(step, np.float32(1)) if widen else np.float32(1)
    places = (np.arange(after, dtype=np.float32)[:, None] + _HALF) * step - step * shift
    first = np.ceil(places - radius * width - _HALF).clip(0, before - 1).astype(np.int64)
    indices = first + np.arange(min(2 * math.ceil(radius * width) + 1, before))
    weights = weigh(np.abs((indices.astype(np.float32) + _HALF - places) * (1 / width)))
    inside = (indices < before) & (places >= 0) & (places <= before)
    return Taps(indices, _normalized(weights * inside).astype(np.float32))


def filters(
    before: Sequence[int], after: Any, scale: Array, shift: Array, kind: str, widen: bool
) -> list[Taps]:
    """`filtered`, for the rows and for the columns."""
    if not (scale > 0).all():
        raise errors.invalid_argument(f"Scales must be positive, but they are {scale}.")
    return [
        filtered(before[i], int(after[i]), scale[i], shift[i], kind.lower(), widen) for i in (0, 1)
    ]
