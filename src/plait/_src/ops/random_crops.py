"""Ops that draw a crop which covers enough of an object. Each draw is the one TensorFlow makes."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from plait._src.core import errors
from plait._src.core.dtypes import INDICES, SIGNED_INTEGERS, uint8
from plait._src.core.facts import Array, Fact
from plait._src.core.registry import op
from plait._src.core.signature import Float32, T, Tseed
from plait._src.ops import philox
from plait._src.ops.random import seeding
from plait._src.shapes.requirements import ShapeError, require_equal, require_pattern, require_rank
from plait._src.shapes.sizes import Shape

_SIZES = SIGNED_INTEGERS | {uint8}


def crop_shapes(
    image_size: Fact,
    bounding_boxes: Fact,
    min_object_covered: Fact,
    *seed: Fact,
    aspect_ratio_range: Sequence[float],
    area_range: Sequence[float],
    max_attempts: int,
) -> list[Shape]:
    require_pattern(image_size.shape, (3,), "`image_size`")
    corners = require_rank(bounding_boxes.shape, 3, "`bounding_boxes`")[2]
    require_equal(corners, 4, "got {} numbers for each box, and not {}")
    require_rank(min_object_covered.shape, 0, "`min_object_covered`")
    for pair in seed:
        require_pattern(pair.shape, (2,), "the seed")
    if len(aspect_ratio_range) != 2 or min(aspect_ratio_range) <= 0:
        raise ShapeError(f"needs two positive aspect ratios, but got {list(aspect_ratio_range)}")
    if len(area_range) != 2 or min(area_range) <= 0 or max(area_range) > 1:
        raise ShapeError(f"needs two areas in (0, 1], but got {list(area_range)}")
    if max_attempts < 1:
        raise ShapeError(f"needs `max_attempts` to be positive, but got {max_attempts}")
    return [(3,), (3,), (1, 1, 4)]


def _attempt(
    words: Iterator[int], rows: int, columns: int, ratios: Array, shares: Array
) -> Array | None:
    """The corners of one crop, or `None` if the aspect ratio that was drawn allows none."""
    ratio = np.float32(next(words) % 2**23 / 2**23) * (ratios[1] - ratios[0]) + ratios[0]
    least, most = areas = shares * columns * rows
    if least > most:
        return None

    def width(height: int) -> int:
        return round(height * ratio)

    height, tallest = map(round, np.sqrt(areas / ratio))
    if width(tallest) > columns:
        tallest = int((columns + 0.5 - 1e-7) / float(ratio))
        tallest -= width(tallest) > columns
    tallest = min(tallest, rows)
    height = height + next(words) % (tallest - height + 1) if height < tallest else tallest
    height += int(height * width(height) < least)
    height -= int(height * width(height) > most)
    size = height, width(height)
    if not (least <= size[0] * size[1] <= most and 0 < size[0] <= rows and 0 < size[1] <= columns):
        return None
    start = [next(words) % room if room else 0 for room in (rows - size[0], columns - size[1])]
    return np.array([start, np.add(start, size)])


def _draw(
    stream: philox.Stream,
    image_size: Array,
    boxes: Array,
    covered: Array,
    ranges: tuple[Sequence[float], Sequence[float]],
    attempts: int,
    use_image: bool,
) -> tuple[Array, Array, Array]:
    rows, columns, _ = image_size.tolist()
    if min(rows, columns) < 1 or max(rows, columns) >= 2**31:
        raise errors.invalid_argument(f"An image cannot have the size {image_size}.")
    if covered < 0 or not ((boxes >= 0) & (boxes <= 1)).all():
        raise errors.invalid_argument("Boxes and `min_object_covered` must be in [0, 1].")
    if not boxes.size and not use_image:
        raise errors.invalid_argument(
            "There are no bounding boxes. Give some, or set `use_image_if_no_bounding_boxes`."
        )
    sides, crop = np.array([rows, columns], np.float32), np.array([[0, 0], [rows, columns]])
    objects = (boxes.reshape(-1, 2, 2) * sides).astype(np.int64) if boxes.size else crop[None]
    areas = (objects[:, 1] - objects[:, 0]).prod(1).astype(np.float32)
    words, (ratios, shares) = philox.words(stream, 16), np.array(ranges, np.float32)
    for _ in range(attempts):
        drawn = _attempt(words, rows, columns, ratios, shares)
        if drawn is not None:
            overlap = np.minimum(objects[:, 1], drawn[1]) - np.maximum(objects[:, 0], drawn[0])
            shared = np.maximum(overlap, 0).prod(1).astype(np.float32)
            if ((areas >= 1) & (shared / areas >= covered)).any():
                crop = drawn
                break
    begin, size = np.array([[*crop[0], 0], [*(crop[1] - crop[0]), -1]]).astype(image_size.dtype)
    return begin, size, (crop.astype(np.float32) / sides).reshape(1, 1, 4)


@op(T=_SIZES, shape=crop_shapes, stateful=True, differentiable=False)
def SampleDistortedBoundingBoxV2(
    image_size: T,
    bounding_boxes: Float32,
    min_object_covered: Float32,
    *,
    seed: int = 0,
    seed2: int = 0,
    aspect_ratio_range: Sequence[float] = (0.75, 1.33),
    area_range: Sequence[float] = (0.05, 1.0),
    max_attempts: int = 100,
    use_image_if_no_bounding_boxes: bool = False,
    state: Any = None,
) -> tuple[T, T, Float32]:
    """A random crop, as the operands of `Slice` and as a box. Failing that, the whole image."""
    # The stream moves on by one block for each attempt.
    count: Any = max_attempts / philox.BLOCKS_PER_ELEMENT
    ranges = tuple(aspect_ratio_range), tuple(area_range)
    stream = seeding.stream((_draw, ranges, max_attempts), (seed, seed2), state, count)
    inputs = image_size, bounding_boxes, min_object_covered
    return _draw(stream, *inputs, ranges, max_attempts, use_image_if_no_bounding_boxes)


@op(T=_SIZES, Tseed=INDICES, shape=crop_shapes, differentiable=False)
def StatelessSampleDistortedBoundingBox(
    image_size: T,
    bounding_boxes: Float32,
    min_object_covered: Float32,
    seed: Tseed,
    *,
    aspect_ratio_range: Sequence[float] = (0.75, 1.33),
    area_range: Sequence[float] = (0.05, 1.0),
    max_attempts: int = 100,
    use_image_if_no_bounding_boxes: bool = False,
) -> tuple[T, T, Float32]:
    """`SampleDistortedBoundingBoxV2`, as a function of `seed`."""
    stream, ranges = philox.stateless_stream(*seed.tolist()), (aspect_ratio_range, area_range)
    inputs = image_size, bounding_boxes, min_object_covered
    return _draw(stream, *inputs, ranges, max_attempts, use_image_if_no_bounding_boxes)
