"""Buffers, and strided views of them. Sizes, strides and offsets count elements."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import NamedTuple

from plait._src.core.dtypes import DType
from plait._src.core.facts import Array
from plait._src.ops.primitives import Walk, broadcast_step
from plait._src.shapes.sizes import Size, exact_quotient, product


class Buffer:
    """A value that the driver holds. Each is written once, though maybe in several parts.

    `kind` is "dense" for elements in memory, "list" for a native tensor list, "object" for a NumPy
    array that only Python works on, or "index" for no memory at all: each element is its position.
    """

    __slots__ = ("constant", "count", "dtype", "kind")

    def __init__(
        self, dtype: DType, count: Size, kind: str = "dense", constant: Array | None = None
    ) -> None:
        self.dtype, self.count, self.kind, self.constant = dtype, count, kind, constant


class View(NamedTuple):
    buffer: Buffer
    shape: tuple[Size, ...]
    strides: tuple[Size, ...]
    offset: Size = 0

    @property
    def is_contiguous(self) -> bool:
        pairs = zip(self.shape, self.strides, packed_strides(self.shape), strict=True)
        return all(size == 1 or stride == packed for size, stride, packed in pairs)

    @property
    def is_whole(self) -> bool:
        """Whether this is all of a real buffer, in order."""
        buffer = self.buffer
        is_all = self.offset == 0 and buffer.count == product(self.shape)
        return buffer.kind != "index" and is_all and self.is_contiguous

    def axes(self, chosen: Sequence[int]) -> View:
        shape = tuple(self.shape[axis] for axis in chosen)
        return View(self.buffer, shape, tuple(self.strides[axis] for axis in chosen), self.offset)

    def reindexed(self, starts: Sequence[Size], walks: Sequence[Walk]) -> View:
        offset = self.offset
        for start, stride in zip(starts, self.strides, strict=True):
            offset = offset + start * stride
        strides = tuple(0 if w.axis is None else self.strides[w.axis] * w.step for w in walks)
        return View(self.buffer, tuple(walk.size for walk in walks), strides, offset)

    def stretched(self, shape: tuple[Size, ...]) -> View:
        """Broadcast to `shape`. An open size that turns out to be 1 gets a stride of 0."""
        if shape == self.shape:
            return self
        extra = len(shape) - len(self.shape)
        axes = zip(self.shape, shape[extra:], self.strides, strict=True)
        strides = [stride * broadcast_step(have, want) for have, want, stride in axes]
        return View(self.buffer, shape, (0,) * extra + tuple(strides), self.offset)

    def regrouped(self, shape: tuple[Size, ...]) -> View | None:
        """The same elements in the same order, in another shape, if strides can express that."""
        if shape == self.shape:
            return self
        if self.is_contiguous:
            return View(self.buffer, shape, packed_strides(shape), self.offset)
        if all(stride == 0 for stride in self.strides):
            return View(self.buffer, shape, (0,) * len(shape), self.offset)
        merged = coalesce([self], range(len(self.shape)))[0]
        runs = list(zip(merged.shape, merged.strides, strict=True))
        strides: list[Size] = []
        left: Size | None = 1
        stride: Size = 0
        for size in reversed(shape):
            if left == 1 and size != 1:
                if not runs:
                    return None
                left, stride = runs.pop()
            left = None if left is None else exact_quotient(left, size)
            strides.append(stride)
            stride = stride * size
        if left != 1 or runs:
            return None
        return View(self.buffer, shape, tuple(reversed(strides)), self.offset)


@functools.lru_cache(maxsize=1024)
def packed_strides(shape: tuple[Size, ...]) -> tuple[Size, ...]:
    strides: list[Size] = [1]
    for size in reversed(shape[1:]):
        strides.append(strides[-1] * size)
    return tuple(reversed(strides)) if shape else ()


def whole(buffer: Buffer, shape: tuple[Size, ...]) -> View:
    return View(buffer, shape, packed_strides(shape))


def fresh(dtype: DType, shape: tuple[Size, ...]) -> View:
    return whole(Buffer(dtype, product(shape)), shape)


def coalesce(views: Sequence[View], axes: Sequence[int]) -> list[View]:
    """These axes of views of one shape, less those of size 1, merged wherever all views allow."""
    shape = views[0].shape
    sizes: list[Size] = []
    kept: list[int] = []
    for axis in axes:
        size = shape[axis]
        if size == 1:
            continue
        if kept and all(v.strides[kept[-1]] == v.strides[axis] * size for v in views):
            sizes[-1], kept[-1] = sizes[-1] * size, axis
        else:
            sizes.append(size)
            kept.append(axis)
    return [
        View(v.buffer, tuple(sizes), tuple(v.strides[a] for a in kept), v.offset) for v in views
    ]
