"""Rectangles within images: outlining them, cutting them out, and choosing among them."""

from __future__ import annotations

from typing import Any

import numpy as np

from plait._src.core import dtypes
from plait._src.core.facts import Array, Fact
from plait._src.core.registry import op
from plait._src.core.signature import Float32, Int32, T
from plait._src.ops import philox
from plait._src.ops.random import seeding
from plait._src.ops.suppression import best_first, edges_of, shared_and_united, survivors
from plait._src.shapes.requirements import (
    ShapeError,
    fresh_shape,
    require_any_zero,
    require_pattern,
    require_rank,
    require_size,
)
from plait._src.shapes.sizes import Shape, symbol

_PALETTE = [
    *([1, 1, 0, 1], [0, 0, 1, 1], [1, 0, 0, 1], [0, 1, 0, 1], [0.5, 0, 0.5, 1]),
    *([0.5, 0.5, 0, 1], [0.5, 0, 0, 1], [0, 0, 0.5, 1], [0, 1, 1, 1], [1, 0, 1, 1]),
]


def outlined_shape(images: Fact, boxes: Fact, colors: Fact) -> Shape:
    shape = require_rank(images.shape, 4, "`images`")
    require_any_zero([shape[3] - n for n in (1, 3, 4)], "cannot draw on {} channels", shape[3])
    require_pattern(boxes.shape, (shape[0], None, 4), "`boxes`")
    require_rank(colors.shape, 2, "`colors`")
    return shape


@op(T=frozenset({dtypes.float16, dtypes.float32}), shape=outlined_shape, differentiable=False)
def DrawBoundingBoxesV2(images: T, boxes: Float32, colors: Float32) -> T:
    """The images with an outline for each box, in `colors` by turns, or else in ten fixed ones."""
    _, height, width, channels = images.shape
    if colors.shape[1] < channels:
        raise ValueError(f"needs colours with {channels} channels, not {colors.shape[1]}")
    fixed = np.array(_PALETTE if channels > 1 else [[1]])
    palette, drawn = (colors if len(colors) else fixed)[:, :channels], images.copy()
    corners = (boxes * np.array([height - 1, width - 1] * 2, np.float32)).astype(np.int64)
    for image, number in np.ndindex(boxes.shape[:2]):
        top, left, bottom, right = corners[image, number].tolist()
        if max(top, 0) > bottom or max(left, 0) > right:
            continue
        rows, columns = slice(max(top, 0), bottom + 1), slice(max(left, 0), right + 1)
        color = palette[number % len(palette)]
        drawn[image, [row for row in (top, bottom) if 0 <= row < height], columns] = color
        drawn[image][rows, [column for column in (left, right) if 0 <= column < width]] = color
    return drawn


def glimpse_shape(input: Fact, size: Fact, offsets: Fact, *, noise: str) -> Shape:
    if noise not in ("", "uniform", "gaussian", "zero"):
        raise ShapeError(f"needs `noise` to be uniform, gaussian or zero, not {noise!r}")
    batch, _, _, channels = require_rank(input.shape, 4, "`input`")
    require_pattern(size.shape, (2,), "`size`")
    count, _ = require_pattern(offsets.shape, (batch, 2), "`offsets`") or (batch, 2)
    batch = count if isinstance(count, int) else batch
    return batch, *map(require_size, size.sizes() or fresh_shape(2)), channels


def _noise(image: Array, shape: tuple[int, ...], kind: str) -> Array:
    """Pixels within the range of the image's, and with their spread if "gaussian"."""
    count, low, high = int(np.prod(shape)), image.min(), image.max()
    stream = seeding.stream("glimpse", (0, 0), None, count)
    if kind == "uniform":
        return low + (high - low) * philox.uniform(stream, count, image.dtype).reshape(shape)
    draws = philox.normal(stream, count, image.dtype).reshape(shape)
    spread = image.mean((0, 1)) + image.std((0, 1)) * draws
    return spread.clip(image.min((0, 1)), image.max((0, 1)))


@op(shape=glimpse_shape, stateful=True, differentiable=False)
def ExtractGlimpseV2(
    input: Float32,
    size: Int32,
    offsets: Float32,
    *,
    centered: bool = True,
    normalized: bool = True,
    uniform_noise: bool = True,
    noise: str = "uniform",
) -> Float32:
    """A window of each image. What lies outside the image is noise."""
    if uniform_noise and noise not in ("", "uniform"):
        raise ValueError("cannot take both `uniform_noise` and another `noise`")
    noise = noise or ("uniform" if uniform_noise else "gaussian")
    sides = np.array(input.shape[1:3], np.float32)
    corners = offsets * sides if normalized else offsets
    if centered:
        half = size.astype(np.float32) / 2
        corners = corners / 2 + sides / 2 - half if normalized else corners + sides / 2
    glimpses = np.zeros((len(input), *size, input.shape[3]), np.float32)
    for image, glimpse, corner in zip(input, glimpses, corners.astype(np.int64), strict=True):
        rows, columns = (corner[axis] + np.arange(size[axis]) for axis in (0, 1))
        down, across = (rows >= 0) & (rows < sides[0]), (columns >= 0) & (columns < sides[1])
        if noise != "zero" and image.size and not (down.all() and across.all()):
            glimpse[...] = _noise(image, glimpse.shape, noise)
        glimpse[np.ix_(down, across)] = image[np.ix_(rows[down], columns[across])]
    return glimpses


@op(shape=glimpse_shape, stateful=True, differentiable=False)
def ExtractGlimpse(
    input: Float32,
    size: Int32,
    offsets: Float32,
    *,
    centered: bool = True,
    normalized: bool = True,
    uniform_noise: bool = True,
    noise: str = "uniform",
) -> Float32:
    """`ExtractGlimpseV2`, but an offset is always that of a window's middle."""
    sides = np.array(input.shape[1:3], np.float32)
    middles = offsets * sides if normalized else offsets
    corners = (middles / 2 + sides / 2 if centered else middles) - size.astype(np.float32) / 2
    settings = {"uniform_noise": uniform_noise, "noise": noise}
    return ExtractGlimpseV2.kernel(
        input, size, corners, centered=False, normalized=False, **settings
    )


def chosen_shape(overlaps: Fact, scores: Fact, *numbers: Fact) -> Shape:
    (count,) = require_rank(scores.shape, 1, "`scores`")
    require_pattern(overlaps.shape, (count, count), "`overlaps`")
    for number in numbers:
        require_rank(number.shape, 0, "a limit or a threshold")
    return (symbol(),)


@op(shape=chosen_shape, differentiable=False)
def NonMaxSuppressionWithOverlaps(
    overlaps: Float32,
    scores: Float32,
    max_output_size: Int32,
    overlap_threshold: Float32,
    score_threshold: Float32,
) -> Int32:
    """The indices of the boxes that are kept, best first, given how much each pair overlaps."""
    if max_output_size < 0:
        raise ValueError(f"cannot keep {max_output_size} boxes")
    return survivors(
        best_first(scores, scores > score_threshold),
        max_output_size,
        lambda better, worse: ~(overlaps[worse, better] > overlap_threshold),
    )


def padded_shapes(boxes: Fact, scores: Fact, limit: Fact, *thresholds: Fact) -> list[Shape]:
    for number in (limit, *thresholds):
        require_rank(number.shape, 0, "a limit or a threshold")
    if scores.shape is None:
        return [None, None]
    require_rank(scores.shape[-1:], 1, "each image's `scores`")
    require_pattern(boxes.shape, (*scores.shape, 4), "`boxes`")
    return [
        (*scores.shape[:-1], require_size((limit.sizes() or (symbol(),))[0])),
        scores.shape[:-1],
    ]


def _apart(boxes: Array, threshold: Array) -> Any:
    edges = edges_of(boxes)

    def spares(better: Array, worse: Array) -> Array:
        shared, united = shared_and_united(edges.take(better, 1), edges.take(worse[None], 1))
        return shared / (united + np.float32(1e-8)) < threshold

    return spares


@op(shape=padded_shapes, differentiable=False, internal=True)
def PaddedNonMaxSuppression(
    boxes: Float32,
    scores: Float32,
    limit: Int32,
    iou_threshold: Float32,
    score_threshold: Float32,
    *,
    is_sorted: bool,
) -> tuple[Int32, Int32]:
    """For each image, the indices of the kept boxes padded with zeros, and their number."""
    counts = np.zeros(scores.shape[:-1], np.int32)
    indices = np.zeros((*counts.shape, limit), np.int32)
    for image in np.ndindex(counts.shape):
        own = scores[image]
        # A box with no positive coordinate is padding.
        is_real = (boxes[image] > 0).any(1) & (own > score_threshold)
        order = np.flatnonzero(is_real) if is_sorted else best_first(own, is_real)
        chosen = survivors(order, limit, _apart(boxes[image], iou_threshold))
        indices[image][: len(chosen)], counts[image] = chosen, len(chosen)
    return indices, counts
