"""The windows of a volume, laid out as channels."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from plait._src.core.dtypes import REALS
from plait._src.core.facts import Fact
from plait._src.core.registry import op
from plait._src.core.signature import T
from plait._src.core.tensor import Tensor
from plait._src.ops import shaping
from plait._src.ops.creation import Range
from plait._src.ops.gathering import UnsortedSegmentSum
from plait._src.ops.primitives import Walk
from plait._src.ops.volume_windows import (
    Box,
    Sizes,
    regrouped,
    require_volume,
    shape_of,
    viewed,
    zero_padded,
)
from plait._src.shapes.sizes import Shape


def _patched(shape: Sizes, box: Box) -> Sizes:
    return *box.output(shape)[:4], box.ksize[1] * box.ksize[2] * box.ksize[3] * shape[4]


def patches_shape(input: Fact, *, ksizes: Any, strides: Any, padding: str) -> Shape:
    box = Box(strides, padding, "NDHWC", ksize=ksizes)
    box.check()
    return _patched(require_volume(input.shape), box)


@op(T=REALS, shape=patches_shape)
def ExtractVolumePatches(
    input: T, *, ksizes: Sequence[int], strides: Sequence[int], padding: str
) -> T:
    """Each window of the volumes, flattened into the channels of one voxel."""
    box, shape = Box(strides, padding, "NDHWC", ksize=ksizes), shape_of(input)
    axes = dict(enumerate(box.axes(shape), 1))
    padded = zero_padded(input, {index: (a.before, a.after) for index, a in axes.items()})
    windows = [Walk(index, axis.count, axis.stride) for index, axis in axes.items()]
    taps = [Walk(index, axis.taps) for index, axis in axes.items()]
    return regrouped(viewed(padded, 0, *windows, *taps, 4), *_patched(shape, box))


ExtractVolumePatches.expansion(ExtractVolumePatches.kernel)


@ExtractVolumePatches.gradient
def patches_gradient(dy: Tensor, input: Tensor, *, ksizes: Any, strides: Any, padding: str) -> Any:
    # Patches of the elements' numbers tell where each came from. Padding has 0, and is dropped.
    shape, count = shaping.Shape(input), shaping.Size(input)
    numbers = shaping.Reshape(Range(1, count + 1, 1), shape)
    sources = ExtractVolumePatches(numbers, ksizes=ksizes, strides=strides, padding=padding)
    return shaping.Reshape(UnsortedSegmentSum(dy, sources - 1, count), shape)
