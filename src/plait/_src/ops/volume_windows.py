"""Windows that slide through volumes, and views that work alike on arrays and on tensors.

With these, an op on volumes is written once, in ops on images, as its kernel and its expansion.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from plait._src.core import dtypes
from plait._src.core.registry import Op, Rule
from plait._src.core.tensor import Tensor, sizes_of
from plait._src.ops.joining import Pack
from plait._src.ops.primitives import Regroup, Reindex, Surround, Walk, size_tensor
from plait._src.ops.windows import Axis, Sliding
from plait._src.shapes.requirements import ShapeError, require_rank
from plait._src.shapes.sizes import Shape, Size

Sizes = tuple[Size, ...]
ONES = (1, 1, 1, 1, 1)


def apply_either(applied: Op, *inputs: Any, **attributes: Any) -> Any:
    return (applied if isinstance(inputs[-1], Tensor) else applied.kernel)(*inputs, **attributes)


def shape_of(x: Any) -> Sizes:
    return sizes_of(x) if isinstance(x, Tensor) else x.shape


def spelled(shape: Sizes, like: Any) -> Any:
    if isinstance(like, Tensor):
        return Pack([size_tensor(size, dtypes.int32) for size in shape])
    return np.array(shape, np.int32)


def regrouped(x: Any, *shape: Size) -> Any:
    return apply_either(Regroup, x, shape=shape)


def viewed(x: Any, *walks: Walk | int, second_start: Size = 0) -> Any:
    """A number stands for the whole of that axis."""
    shape = shape_of(x)
    steps = [walk if isinstance(walk, Walk) else Walk(walk, shape[walk]) for walk in walks]
    return apply_either(Reindex, x, starts=[0, second_start] + [0] * (len(shape) - 2), walks=steps)


def zero_padded(x: Any, margins: dict[int, tuple[Size, Size]]) -> Any:
    pairs = [margins.get(axis, (0, 0)) for axis in range(len(shape_of(x)))]
    if isinstance(x, Tensor):
        return Surround(x, 0, margins=pairs)
    return np.pad(x, np.array(pairs, int))


class Box(NamedTuple):
    """The attributes that say how windows slide through a volume."""

    strides: Sequence[int]
    padding: str
    data_format: str
    dilations: Sequence[int] = ONES
    ksize: Sequence[int] = ONES

    def check(self) -> None:
        if self.data_format not in ("NDHWC", "NCDHW"):
            raise ShapeError(f"needs the data format NDHWC or NCDHW, but got {self.data_format!r}")
        if self.padding not in ("SAME", "VALID"):
            raise ShapeError(f"needs SAME or VALID padding, but got {self.padding!r}")
        for values in (self.strides, self.dilations, self.ksize):
            if len(values) != 5 or min(values) < 1 or self.inward(values)[::4] != (1, 1):
                raise ShapeError(
                    f"needs 5 positive numbers, with 1 for the batch and the channels: {values}"
                )

    def inward(self, items: Sequence[Any]) -> tuple[Any, ...]:
        return tuple(items[self.data_format.index(letter)] for letter in "NDHWC")

    def outward(self, items: Sequence[Any]) -> tuple[Any, ...]:
        return tuple(items["NDHWC".index(letter)] for letter in self.data_format)

    def enter(self, x: Any, shape: Sizes | None = None) -> Any:
        """`x` as NDHWC, with the formulas of `shape` for its sizes."""
        x = x if shape is None else regrouped(x, *self.outward(shape))
        return viewed(x, *self.inward(range(5)))

    def leave(self, x: Any, shape: Sizes) -> Any:
        return viewed(regrouped(x, *shape), *self.outward(range(5)))

    def part(self, is_deep: bool, *names: str) -> dict[str, Any]:
        """The attributes of an op on images that slides along the depth, or else over planes."""
        lists = {name: self.inward(getattr(self, name)) for name in ("strides", *names)}
        chosen = {k: (1, v[1], 1, 1) if is_deep else (1, *v[2:]) for k, v in lists.items()}
        return {"padding": self.padding, "data_format": "NHWC", **chosen}

    def axes(self, shape: Sizes, window: Sequence[Size] | None = None) -> list[Axis]:
        taps = self.inward(self.ksize)[1:] if window is None else window
        deep, flat = (
            Sliding(explicit_paddings=(), **self.part(is_deep, "dilations"))
            for is_deep in (True, False)
        )
        return [deep.axes((1, shape[1], 1, 1), (taps[0], 1))[0], *flat.axes(shape[1:], taps[1:])]

    def output(self, shape: Sizes, filter: Sizes | None = None) -> Sizes:
        """The NDHWC shape of a pool, or of a convolution with a filter of this shape."""
        channels = shape[4] if filter is None else filter[4]
        return shape[0], *(axis.count for axis in self.axes(shape, filter)), channels

    def attributes(self, extra: str) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("strides", "padding", "data_format", extra)}


def with_box(function: Callable[..., Any]) -> Callable[..., Any]:
    """Make a rule of a function that takes a `Box` after the op's inputs."""
    inner = Rule(function)

    def rule(
        *inputs: Any,
        strides: Sequence[int],
        padding: str,
        data_format: str,
        dilations: Sequence[int] = ONES,
        ksize: Sequence[int] = ONES,
        result: Any = None,
        needed: Any = None,
    ) -> Any:
        box = Box(strides, padding, data_format, dilations, ksize)
        box.check()
        return inner([*inputs, box], {"result": result, "needed": needed})

    return rule


def require_volume(shape: Shape) -> Sizes:
    return require_rank(shape, 5, "a volume or a filter")


def as_planes(volumes: Any) -> Any:
    batch, depth, *image = shape_of(volumes)
    return regrouped(volumes, batch * depth, *image)
