"""Windows that slide over images: their geometry, and the views that expansions take of them.

Everything here is in NHWC order. `Sliding` converts from and to an op's data format.
"""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from plait._src.core.facts import Array, Fact
from plait._src.core.registry import Rule
from plait._src.core.tensor import Tensor, sizes_of
from plait._src.ops.primitives import Join, Surround, Walk, narrow, permute, regroup, view
from plait._src.shapes.requirements import ShapeError, require_at_most, require_rank
from plait._src.shapes.sizes import Shape, Size, ceiling_divide, maximum

ONES = (1, 1, 1, 1)
# The axes with which a cover's windows and taps broadcast against each other.
PAIRED_WINDOWS = (0, 1, None, 2, None, 3, 4, 5)
PAIRED_TAPS = (0, None, 1, 2, 3, 4)


class Axis(NamedTuple):
    """How windows of `taps` elements cover the height or the width of an image."""

    size: Any
    taps: Any
    stride: int
    dilation: int
    before: Any
    after: Any
    count: Any
    """The number of windows, which is the size of the output."""


class Sliding(NamedTuple):
    """The attributes that convolutions and pools share."""

    strides: Sequence[int]
    padding: str
    explicit_paddings: Sequence[int]
    data_format: str
    dilations: Sequence[int] = ONES
    ksize: Sequence[int] = ONES

    def check(self) -> None:
        if self.data_format not in ("NHWC", "NCHW"):
            raise ShapeError(f"needs the data format NHWC or NCHW, but got {self.data_format!r}")
        if self.padding not in ("SAME", "VALID", "EXPLICIT"):
            raise ShapeError(f"needs SAME, VALID or EXPLICIT padding, but got {self.padding!r}")
        for name in ("strides", "dilations", "ksize"):
            values = getattr(self, name)
            if len(values) != 4 or min(values) < 1 or self.to_nhwc(values)[::3] != (1, 1):
                raise ShapeError(
                    f"needs `{name}` to be 4 positive numbers, with 1 for the batch and the "
                    f"channels, but got {list(values)}"
                )
        margins = self.explicit_paddings
        if len(margins) != (8 if self.padding == "EXPLICIT" else 0):
            raise ShapeError("takes 8 explicit paddings with EXPLICIT padding, and else none")
        if margins and (min(margins) < 0 or self._margins()[::3] != ((0, 0), (0, 0))):
            raise ShapeError(f"can only add to the height and width, but got {list(margins)}")

    def _margins(self) -> tuple[Any, ...]:
        margins = self.explicit_paddings or (0,) * 8
        return self.to_nhwc(list(zip(margins[::2], margins[1::2], strict=True)))

    def to_nhwc(self, items: Sequence[Any]) -> tuple[Any, ...]:
        a, b, c, d = items
        return (a, c, d, b) if self.data_format == "NCHW" else (a, b, c, d)

    def from_nhwc(self, items: Sequence[Any]) -> tuple[Any, ...]:
        n, h, w, c = items
        return (n, c, h, w) if self.data_format == "NCHW" else (n, h, w, c)

    def image_shape(self, shape: Shape, what: str) -> tuple[Size, ...]:
        return self.to_nhwc(require_rank(shape, 4, what))

    def enter(self, image: Any) -> Any:
        """An array or a tensor in the op's format, as NHWC."""
        return self._reorder(image, self.to_nhwc(range(4)))

    def leave(self, image: Any) -> Any:
        return self._reorder(image, self.from_nhwc(range(4)))

    def _reorder(self, image: Any, order: tuple[int, ...]) -> Any:
        if self.data_format == "NHWC":
            return image
        return permute(image, order) if isinstance(image, Tensor) else image.transpose(order)

    def axes(self, image: Sequence[Size], window: Sequence[Size] | None = None) -> list[Axis]:
        """For an NHWC shape, and a filter's shape unless the window is `ksize`."""
        taps = self.to_nhwc(self.ksize)[1:3] if window is None else window[:2]
        return [self._axis(index, image[index], taps[index - 1]) for index in (1, 2)]

    def _axis(self, index: int, size: Size, taps: Size) -> Axis:
        stride, dilation = self.to_nhwc(self.strides)[index], self.to_nhwc(self.dilations)[index]
        reach = (taps - 1) * dilation + 1
        if self.padding == "SAME":
            count = ceiling_divide(size, stride)
            total = maximum((count - 1) * stride + reach - size, 0)
            return Axis(size, taps, stride, dilation, total // 2, total - total // 2, count)
        before, after = self._margins()[index]
        padded = before + size + after
        # TensorFlow's kernels give an empty result for a window that only just does not fit.
        message = "cannot fit a window of size {} in an image of size {}"
        require_at_most(reach, padded + stride, message, reach, padded)
        return Axis(size, taps, stride, dilation, before, after, (padded - reach) // stride + 1)

    def attributes(self, *extra: str) -> dict[str, Any]:
        """The keywords for another op with the same windows."""
        return {name: getattr(self, name) for name in ("strides", "padding", "data_format", *extra)}


def with_sliding(function: Callable[..., Any]) -> Callable[..., Any]:
    """Make a rule of a function that takes a `Sliding` after the op's inputs."""
    inner = Rule(function)

    def rule(
        *inputs: Any,
        strides: Sequence[int],
        padding: str,
        data_format: str,
        explicit_paddings: Sequence[int] = (),
        dilations: Sequence[int] = ONES,
        ksize: Sequence[int] = ONES,
        result: Any = None,
        needed: Any = None,
    ) -> Any:
        sliding = Sliding(strides, padding, explicit_paddings, data_format, dilations, ksize)
        sliding.check()
        return inner([*inputs, sliding], {"result": result, "needed": needed})

    return rule


def spelled_shape(sizes: Fact, what: str) -> Shape:
    require_rank(sizes.shape, 1, what)
    return sizes.as_shape()


def window_array(image: Array, axes: Sequence[Axis], fill: Any = 0) -> Array:
    """A view [batch, windows down, windows across, taps down, taps across, channels]."""
    down, across = axes
    if any(axis.before or axis.after for axis in axes):
        padded = np.full(_padded_shape(image.shape, axes), fill, image.dtype)
        _unpadded(padded, axes)[...] = image
        image = padded
    batch, row, column, channel = image.strides
    shape = (len(image), down.count, across.count, down.taps, across.taps, image.shape[3])
    steps = (row * down.stride, column * across.stride, row * down.dilation)
    return np.lib.stride_tricks.as_strided(
        image, shape, (batch, *steps, column * across.dilation, channel), writeable=False
    )


def _padded_shape(shape: Sequence[int], axes: Sequence[Axis]) -> tuple[int, ...]:
    return (shape[0], *(axis.before + axis.size + axis.after for axis in axes), shape[3])


def _unpadded(padded: Array, axes: Sequence[Axis]) -> Array:
    rows, columns = (slice(axis.before, axis.before + axis.size) for axis in axes)
    return padded[:, rows, columns]


def each_tap(axes: Sequence[Axis]) -> Iterator[tuple[int, int]]:
    return itertools.product(range(axes[0].taps), range(axes[1].taps))


def add_windows(
    shape: Sequence[int], dtype: Any, axes: Sequence[Axis], share: Callable[[int, int], Array]
) -> Array:
    """The transpose of `window_array`: an image to which tap (i, j) adds `share(i, j)`."""
    padded = np.zeros(_padded_shape(shape, axes), dtype)
    down, across = axes
    for i, j in each_tap(axes):
        target = padded[:, i * down.dilation :: down.stride, j * across.dilation :: across.stride]
        target[:, : down.count, : across.count] += share(i, j)
    return _unpadded(padded, axes)


def surround(x: Tensor, margins: Sequence[tuple[Size, Size]], fill: Any = 0) -> Tensor:
    return x if all(pair == (0, 0) for pair in margins) else Surround(x, fill, margins=margins)


def window_view(image: Tensor, axes: Sequence[Axis], fill: Any = 0) -> Tensor:
    """`window_array`, in primitives."""
    batch, _, _, channels = sizes_of(image)
    padded = surround(image, [(0, 0), *((axis.before, axis.after) for axis in axes), (0, 0)], fill)
    counts = [Walk(index, axis.count, axis.stride) for index, axis in enumerate(axes, 1)]
    taps = [Walk(index, axis.taps, axis.dilation) for index, axis in enumerate(axes, 1)]
    return view(padded, [Walk(0, batch), *counts, *taps, Walk(3, channels)])


def _widest_stride(axis: Axis) -> Axis:
    """A lone window is the same at any stride. At its own length, a pixel has one tap to look at.

    Text models have such windows: as wide as an embedding, or as long as a sentence.
    """
    if axis.count == 1 and axis.dilation == 1 and isinstance(axis.taps, int):
        return axis._replace(stride=max(axis.stride, axis.taps))
    return axis


class Cover:
    """Which windows cover each pixel, so that a gradient can gather instead of scattering.

    Along an axis, the padded image is cut into blocks of `stride` pixels. Pixel `phase` of block
    `q` is tap `a * stride + phase` of window `q - a`. So no window is looked at in vain, as it
    would be if zeros were put between the windows. An axis may have a stride or a dilation.
    """

    def __init__(self, axes: Sequence[Axis]) -> None:
        self.axes = axes = [_widest_stride(axis) for axis in axes]
        self.strides = [axis.stride for axis in axes]
        self.depths = [ceiling_divide(axis.taps, axis.stride) for axis in axes]
        self.first_blocks = [axis.before if axis.stride == 1 else 0 for axis in axes]
        self.blocks = [
            ceiling_divide(axis.before + axis.size, axis.stride) - first
            for axis, first in zip(axes, self.first_blocks, strict=True)
        ]

    @staticmethod
    def suits(axes: Sequence[Axis]) -> bool:
        return all(axis.stride == 1 or axis.dilation == 1 for axis in axes)

    def windows(self, per_window: Tensor, fill: Any = 0) -> Tensor:
        """[batch, blocks down, blocks across, depth down, depth across, channels]."""
        batch, _, _, channels = sizes_of(per_window)
        margins, starts, blocks, depths = [], [], [], []
        for index, axis in enumerate(self.axes):
            first, count, depth = self.first_blocks[index], self.blocks[index], self.depths[index]
            earliest = first - (depth - 1) * axis.dilation
            margins.append((maximum(-earliest, 0), maximum(first + count - axis.count, 0)))
            starts.append(maximum(earliest, 0))
            blocks.append(Walk(index + 1, count))
            depths.append(Walk(index + 1, depth, axis.dilation))
        padded = surround(per_window, [(0, 0), *margins, (0, 0)], fill)
        return view(padded, [Walk(0, batch), *blocks, *depths, Walk(3, channels)], [0, *starts, 0])

    def taps(self, per_tap: Tensor, fill: Any = 0) -> Tensor:
        """[taps down, taps across, ...] as [phase down, phase across, depth down, across, ...]."""
        rest = list(enumerate(sizes_of(per_tap)))[2:]
        pairs = list(zip(self.axes, self.depths, strict=True))
        margins = [(0, depth * axis.stride - axis.taps) for axis, depth in pairs]
        padded = surround(per_tap, margins + [(0, 0)] * len(rest), fill)
        walks = [Walk(index, stride) for index, stride in enumerate(self.strides)]
        walks += [Walk(index, depth, -axis.stride) for index, (axis, depth) in enumerate(pairs)]
        starts = [(depth - 1) * axis.stride for axis, depth in pairs]
        return view(padded, walks + [Walk(*item) for item in rest], starts + [0] * len(rest))

    def combined(
        self, windows: Tensor, taps: Tensor, combine: Callable[[Tensor, Tensor], Tensor]
    ) -> Tensor:
        """The image, from `combine` of parts of `windows` and `taps`, in the form of `blocked`.

        Later phases have one tap less. Leaving it out saves work, and a zero for it would let a
        NaN reach pixels that its window does not cover.
        """
        downs, acrosses = (self._runs(index) for index in (0, 1))
        lines = []
        for down in downs:
            pieces = []
            for across in acrosses:
                some_windows, some_taps = windows, taps
                for index, (phase, phases, skipped) in enumerate((down, across)):
                    depth = self.depths[index] - skipped
                    some_windows = narrow(some_windows, 3 + index, skipped, depth)
                    some_taps = narrow(some_taps, index, phase, phases)
                    some_taps = narrow(some_taps, 2 + index, skipped, depth)
                pieces.append(combine(some_windows, some_taps))
            lines.append(Join(pieces, axis=4) if len(pieces) > 1 else pieces[0])
        return self.image(Join(lines, axis=2) if len(lines) > 1 else lines[0])

    def _runs(self, index: int) -> list[tuple[Size, Size, int]]:
        """The first phase, the number of phases, and how many taps they lack."""
        axis = self.axes[index]
        deep = axis.taps - (self.depths[index] - 1) * axis.stride
        if deep == axis.stride:
            return [(0, deep, 0)]
        return [(0, deep, 0), (deep, axis.stride - deep, 1)]

    def image(self, blocked: Tensor) -> Tensor:
        """The image in [batch, blocks down, phase down, blocks across, phase across, channels]."""
        batch, *_, channels = sizes_of(blocked)
        sizes = [count * stride for count, stride in zip(self.blocks, self.strides, strict=True)]
        image = regroup(blocked, (batch, *sizes, channels))
        for index, axis in enumerate(self.axes):
            start = axis.before - self.first_blocks[index]
            if start != 0 or sizes[index] != axis.size:
                image = narrow(image, index + 1, start, axis.size)
        return image

    def paired_windows(self, per_window: Tensor, fill: Any = 0) -> Tensor:
        """`windows`, laid out to broadcast against `paired_taps`. Reduce over axes 5 and 6."""
        return with_axes(self.windows(per_window, fill), PAIRED_WINDOWS)

    def paired_taps(self, per_tap: Tensor, fill: Any = 0) -> Tensor:
        """`taps` of a tensor [taps down, taps across, channels or 1]."""
        return with_axes(self.taps(per_tap, fill), PAIRED_TAPS)


def with_axes(x: Tensor, order: Sequence[int | None]) -> Tensor:
    """`permute`, where `None` adds an axis of size 1."""
    shape = sizes_of(x)
    return view(x, [Walk(axis, 1 if axis is None else shape[axis]) for axis in order])
