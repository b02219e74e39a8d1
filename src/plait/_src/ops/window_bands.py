"""A convolution's gradient for its input, by regions of pixels that the same taps reach.

Near the edge of an image that was not padded, most taps reach no window. One product over all the
pixels multiplies those by zeros, which for a small image is much of its work.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence
from typing import NamedTuple

from plait._src.core.tensor import Tensor, sizes_of
from plait._src.ops.primitives import Contract, Join, Walk, narrow, regroup, view
from plait._src.ops.windows import Axis
from plait._src.shapes import proofs
from plait._src.shapes.sizes import Size

_MOST_REGIONS = 25
_LEAST_WASTED_SHARE = 0.2
_LEAST_WASTED_WORK = 200_000
"""In multiply-adds for each image. Less would not repay planning and launching many products."""
_SMALLEST_BATCH = 8
"""A corner is one pixel of each image, and must fill the rows of the inner kernel."""


class _Band(NamedTuple):
    first_window: int
    pixels: int
    first_tap: int
    """Of the flipped filter."""
    taps: int


def _bands(axis: Axis) -> list[_Band]:
    def taps_from(start: int) -> tuple[int, int]:
        first = max(-start, 0)
        return first, min(axis.taps, axis.count - start) - first

    bands, earliest = [], axis.before - axis.taps + 1
    for (first, taps), run in itertools.groupby(range(earliest, earliest + axis.size), taps_from):
        starts = list(run)
        bands.append(_Band(starts[0] + first, len(starts), first, taps))
    return bands


def are_worthwhile(batch: Size, axes: Sequence[Axis], filter_shape: Sequence[Size]) -> bool:
    if any(axis.stride != 1 or axis.dilation != 1 for axis in axes):
        return False
    if not proofs.is_static((*filter_shape, *(axis.size for axis in axes))):
        return False
    full = math.prod(axis.size * axis.taps for axis in axes)
    # A tap reaches no more pixels than there are windows.
    wasted = full - math.prod(axis.count * axis.taps for axis in axes)
    return (
        min(axis.count for axis in axes) > 0
        and wasted >= _LEAST_WASTED_SHARE * full
        and wasted * math.prod(filter_shape[2:]) >= _LEAST_WASTED_WORK  # type: ignore[arg-type, operator]
        and not proofs.at_most(batch, _SMALLEST_BATCH - 1)
        and math.prod(len(_bands(axis)) for axis in axes) <= _MOST_REGIONS
    )


def input_gradient(dy: Tensor, filter: Tensor, axes: Sequence[Axis]) -> Tensor:
    batch, (height, width, channels, depth) = sizes_of(dy)[0], sizes_of(filter)
    walks = [Walk(0, height, -1), Walk(1, width, -1), Walk(3, depth), Walk(2, channels)]
    flipped = view(filter, walks, [height - 1, width - 1, 0, 0])
    # Passing through a matrix makes one copy, in the order that the products read.
    matrix = regroup(flipped, [height * width * depth, channels])
    flipped = regroup(matrix, [height, width, depth, channels])

    def region(down: _Band, across: _Band) -> Tensor:
        pixels = [Walk(0, batch), Walk(1, down.pixels), Walk(2, across.pixels)]
        terms = [Walk(1, down.taps), Walk(2, across.taps), Walk(3, depth)]
        windows = view(dy, pixels + terms, [0, down.first_window, across.first_window, 0])
        taps = narrow(flipped, 0, down.first_tap, down.taps)
        return Contract(windows, narrow(taps, 1, across.first_tap, across.taps), batch_rank=0)

    downs, acrosses = map(_bands, axes)
    return _joined([_joined([region(x, y) for y in acrosses], 2) for x in downs], 1)


def _joined(parts: list[Tensor], axis: int) -> Tensor:
    return Join(parts, axis=axis) if len(parts) > 1 else parts[0]
