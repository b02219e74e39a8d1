"""Resizing in compiled code: gathers along one axis at a time, by the taps of `resampling`."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from plait._src.core import dtypes
from plait._src.core.facts import Array, Fact
from plait._src.core.registry import Op
from plait._src.core.signature import Bool, Float32, Int64
from plait._src.core.tensor import Tensor, sizes_of
from plait._src.ops.casting import cast_to
from plait._src.ops.logic import SelectV2
from plait._src.ops.primitives import Reduce, Sizes, Take, narrow, regroup
from plait._src.ops.resampling import Taps, linear, nearest
from plait._src.shapes import proofs
from plait._src.shapes.sizes import Size, product, symbol

_WIDTHS = {nearest: 1, linear: 2}


class Method(NamedTuple):
    kind: Callable[..., Taps]
    align_corners: bool
    centers: bool


@functools.lru_cache(maxsize=64)
def _tables(before: int, after: int, method: Method, transposed: bool) -> tuple[Array, ...]:
    indices, weights = method.kind(before, after, *method[1:])
    indices = indices.clip(0, before - 1)
    if not transposed:
        return indices, weights, weights != 0
    order = np.argsort(indices, axis=None, kind="stable")
    counts = np.bincount(indices.ravel(), minlength=before)
    counted = np.arange(counts.max()) < counts[:, None]
    sources, shares = np.zeros(counted.shape, np.int64), np.zeros(counted.shape, np.float32)
    sources[counted], shares[counted] = order // indices.shape[1], weights.ravel()[order]
    return sources, shares, counted


def _taps_shapes(sides: Fact, *, method: Method, transposed: bool) -> list[Fact]:
    before, after = sides.sizes() or (symbol(), symbol())
    width: Size = symbol() if transposed else _WIDTHS.get(method.kind) or symbol()
    if type(before) is int and type(after) is int:
        width = _tables(before, after, method, transposed)[0].shape[1]
    shape = before if transposed else after, width
    return [Fact(dtype, shape) for dtype in (dtypes.int64, dtypes.float32, dtypes.bool)]


def ResizeTaps(sides: Int64, *, method: Method, transposed: bool) -> tuple[Int64, Float32, Bool]:
    """For each pixel of a result: its sources, their weights, and which of them count."""
    indices, weights, counted = _tables(*sides.tolist(), method, transposed)
    return indices, weights, counted


# Not registered: only expansions make it, and known sides fold it away.
_ResizeTaps = Op(ResizeTaps, shape=_taps_shapes)


def _taps(before: Size, after: Size, method: Method, transposed: bool = False) -> Sequence[Tensor]:
    sides = Sizes(values=[before, after], shape=[2], dtype=dtypes.int64)
    return _ResizeTaps(sides, method=method, transposed=transposed)


def _taken(images: Tensor, axis: int, indices: Tensor) -> Tensor:
    """As [outer, *the shape of the indices, inner]."""
    shape, count = sizes_of(images), product(sizes_of(indices))
    outer, inner = product(shape[:axis]), product(shape[axis + 1 :])
    rows = Take(regroup(images, [outer, shape[axis], inner]), regroup(indices, [count]))
    return regroup(rows, [outer, *sizes_of(indices), inner])


def _with_side(values: Tensor, images: Tensor, axis: int, side: Size) -> Tensor:
    return regroup(values, [side if a == axis else size for a, size in enumerate(sizes_of(images))])


def copy_nearest(images: Tensor, sides: Sequence[Size], method: Method) -> Tensor:
    # Whole rows are quick to copy, so pixels are picked from whichever has fewer.
    for axis in (2, 1) if proofs.at_most(sizes_of(images)[1], sides[0]) else (1, 2):
        indices, _, _ = _taps(sizes_of(images)[axis], sides[axis - 1], method)
        images = _with_side(_taken(images, axis, indices), images, axis, sides[axis - 1])
    return images


def interpolate(images: Tensor, sides: Sequence[Size], method: Method) -> Tensor:
    """Bilinear, rounded as the kernel rounds it."""
    for axis in (2, 1):
        indices, weights, _ = _taps(sizes_of(images)[axis], sides[axis - 1], method)
        columns = (regroup(narrow(indices, 1, tap, 1), [sides[axis - 1]]) for tap in (0, 1))
        low, high = (cast_to(_taken(images, axis, each), dtypes.float32) for each in columns)
        between = low + (high - low) * narrow(weights, 1, 1, 1)
        images = _with_side(between, images, axis, sides[axis - 1])
    return images


def weigh(images: Tensor, sides: Sequence[Size], method: Method, transposed: bool) -> Tensor:
    """`resample`, or if `transposed` then `spread`."""
    for axis in (1, 2):
        have, side = sizes_of(images)[axis], sides[axis - 1]
        indices, *others = _taps(
            *((side, have) if transposed else (have, side)), method, transposed
        )
        weights, counted = (regroup(each, [*sizes_of(indices), 1]) for each in others)
        terms = _taken(images, axis, indices)
        if method.kind is not nearest:
            terms = cast_to(terms, dtypes.float32) * weights
        total = Reduce(SelectV2(counted, terms, 0), kind="sum", axes=[2])
        images = _with_side(total, images, axis, side)
    return images
