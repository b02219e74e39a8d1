"""Which products are convolutions that Winograd's method suits, and the words that launch them."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any, NamedTuple

from plait._src.compiler import kernels
from plait._src.compiler.engine import Code
from plait._src.compiler.product_code import Blocking, fitted_blockings
from plait._src.compiler.steps import Product
from plait._src.compiler.target import Target
from plait._src.compiler.views import View
from plait._src.runtime.native import patches, product_fields as field
from plait._src.runtime.native.patch_convolution import convolve
from plait._src.runtime.native.patch_gradient import correlate
from plait._src.runtime.program import Program
from plait._src.shapes.sizes import Size

_FEWEST_VECTORS = 2
_SMALLEST_TAP = 512
"""Of channels going in and coming out, and their product. With fewer, spreading the pixels costs
what it saves."""
_FEWEST_PATCHES = 32
"""With fewer, so does spreading the filter, or even reading it ready."""
_MANY_PATCHES = 256
"""Beside so many it costs too little to keep a constant filter spread, in more memory."""


class Patching(NamedTuple):
    """A convolution, or its filter's gradient, that goes patch by patch."""

    windows: View
    """[image, row, column, 3, 3, channel]"""
    blocking: Blocking
    is_gradient: bool

    @property
    def instruction(self) -> Callable[..., Any]:
        return correlate if self.is_gradient else convolve

    @property
    def has_few_patches(self) -> bool:
        return _likely_patches(self.windows, self.is_gradient) < _MANY_PATCHES

    def kernels(self, target: Target) -> dict[int, Size | Code]:
        """Those of the product's fields that a direct sum might not need."""
        dtype = self.windows.buffer.dtype
        return {
            field.ROW_KERNEL: kernels.row_kernel(dtype, self.blocking, target),
            field.ADD: kernels.addition_kernel(dtype, target),
        }

    def table(self, program: Program, target: Target) -> int:
        """The registers of `patches`."""
        (images, tall, wide, _, _, channels), steps = self.windows.shape, self.windows.strides
        dtype, blocking = self.windows.buffer.dtype, self.blocking
        spread, gathered = ("results", "taps") if self.is_gradient else ("taps", "results")
        words: dict[int, Size | Code] = {
            patches.IMAGES: images,
            patches.TALL: tall,
            patches.WIDE: wide,
            patches.CHANNELS: channels,
            patches.IMAGE_STEP: steps[0] * dtype.size,
            patches.DOWN_STEP: steps[3] * dtype.size,
            patches.ACROSS_STEP: steps[4] * dtype.size,
            patches.SPREAD_LEFT: kernels.spread_kernel(dtype, blocking, "pixels", target),
            patches.SPREAD_RIGHT: kernels.spread_kernel(dtype, blocking, spread, target),
            patches.GATHER: kernels.gather_kernel(dtype, blocking.lanes, gathered, target),
        }
        return program.table([program.size(words[name]) for name in sorted(words)])


def patching_for(step: Product, target: Target) -> Patching | None:
    left, right = step.inputs
    if step.batch_rank or len(left.shape) != 6 or len(right.shape) != 4 or right.strides[-1] != 1:
        return None
    is_gradient = not _slides(left)
    windows = left.axes([3, 4, 5, 0, 1, 2]) if is_gradient else left
    channels, columns = windows.shape[-1], right.shape[-1]
    if not _slides(windows) or type(channels) is not int or type(columns) is not int:
        return None
    blockings = fitted_blockings(left.buffer.dtype, target, columns)
    blocking = next((each for each in blockings if columns % each.width == 0), None)
    if blocking is None or channels % blocking.lanes:
        return None
    is_thick = min(channels, columns) >= _FEWEST_VECTORS * blocking.lanes
    suits = is_thick and channels * columns >= _SMALLEST_TAP
    has_patches = _likely_patches(windows, is_gradient) >= _FEWEST_PATCHES
    if suits and has_patches and channels <= field.DEEPEST_BLOCK:
        return Patching(windows, blocking, is_gradient)
    return None


def _slides(windows: View) -> bool:
    """Whether it moves by one tap from window to window."""
    steps = windows.strides
    return windows.shape[3:5] == (3, 3) and steps[1:3] == steps[3:5] and steps[5] == 1


def _likely_patches(windows: View, is_gradient: bool) -> float:
    """An open batch may well be one or two images, unless it is for training."""
    images, *sides = windows.shape[:3]
    if any(side in (1, 3) for side in sides):
        return 0  # Too much of the patches would lie past the edge.
    count = images if type(images) is int else 8 if is_gradient else 2
    return count * math.prod(-(-side // 2) if type(side) is int else math.inf for side in sides)
