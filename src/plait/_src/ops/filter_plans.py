"""`ScaleAndTranslate` and its gradient in compiled code, by the taps of `resampling`.

Each axis is moved to the front in its turn, so that a tap weighs one long row and not one pixel.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from plait._src.core import dtypes
from plait._src.core.facts import Fact
from plait._src.core.registry import Op
from plait._src.core.signature import Float32, Int64
from plait._src.core.tensor import Tensor, sizes_of
from plait._src.ops import resampling
from plait._src.ops.casting import cast_to
from plait._src.ops.comparison import NotEqual
from plait._src.ops.logic import SelectV2
from plait._src.ops.primitives import (
    Reduce,
    Scatter,
    Sizes,
    Take,
    full,
    permute,
    positions,
    regroup,
)
from plait._src.shapes.sizes import Size, product, symbol

_ORDERS = {1: (1, 0, 2, 3), 2: (2, 1, 0, 3)}
"""Each is its own inverse."""


def _taps_shapes(sides: Fact, *_: Fact) -> list[Fact]:
    sizes = sides.sizes() or [symbol() for _ in range(4)]
    shapes = [(side, symbol()) for side in sizes[2:]]
    return [Fact(dtype, shape) for shape in shapes for dtype in (dtypes.int64, dtypes.float32)]


def FilterTaps(
    sides: Int64, scale: Float32, shift: Float32, *, kind: str, widen: bool
) -> tuple[Int64, Float32, Int64, Float32]:
    """The sources and weights of the rows, and of the columns. `sides` are old, and then new."""
    height, width, *after = sides.tolist()
    rows, columns = resampling.filters((height, width), after, scale, shift, kind, widen)
    down, across = rows.indices.clip(0, height - 1), columns.indices.clip(0, width - 1)
    return down, rows.weights, across, columns.weights


# Not registered: only expansions make it, and a known transform folds it away.
_FilterTaps = Op(FilterTaps, shape=_taps_shapes)


def _taps(sides: Sequence[Size], *transform: Tensor, **options: Any) -> dict[int, Sequence[Tensor]]:
    tables = _FilterTaps(Sizes(values=sides, shape=[4], dtype=dtypes.int64), *transform, **options)
    return {1: tables[:2], 2: tables[2:]}


def _weighed(images: Tensor, sources: Tensor, weights: Tensor) -> Tensor:
    """A row of the first axis for each tap, times its weight, as [*the taps' shape, elements]."""
    side, *rest = sizes_of(images)
    shape = sizes_of(sources)
    rows = Take(regroup(images, [1, side, product(rest)]), regroup(sources, [product(shape)]))
    rows = cast_to(regroup(rows, [*shape, product(rest)]), dtypes.float32)
    return rows * regroup(weights, [*shape, 1])


def scale_and_translate(
    images: Tensor, _: Tensor, *transform: Tensor, kernel_type: str, antialias: bool, result: Fact
) -> Tensor:
    assert result.shape is not None
    sides = [*sizes_of(images)[1:3], *result.shape[1:3]]
    taps = _taps(sides, *transform, kind=kernel_type, widen=antialias)
    for axis in (1, 2):
        (indices, weights), images = taps[axis], permute(images, _ORDERS[axis])
        counted = regroup(NotEqual(weights, 0), [*sizes_of(weights), 1])
        terms = SelectV2(counted, _weighed(images, indices, weights), 0)
        shape = [result.shape[axis], *sizes_of(images)[1:]]
        images = permute(regroup(Reduce(terms, kind="sum", axes=[1]), shape), _ORDERS[axis])
    return images


def scale_and_translate_back(
    grads: Tensor, images: Tensor, *transform: Tensor, kernel_type: str, antialias: bool
) -> Tensor:
    sides = [*sizes_of(images)[1:3], *sizes_of(grads)[1:3]]
    taps = _taps(sides, *transform, kind=kernel_type, widen=antialias)
    for axis in (1, 2):
        (indices, weights), grads = taps[axis], permute(grads, _ORDERS[axis])
        count, side, rest = product(sizes_of(indices)), sizes_of(images)[axis], sizes_of(grads)[1:]
        shares = _weighed(grads, positions(sizes_of(indices), 0, dtypes.int64), weights)
        total = Scatter(
            full([side, product(rest)], 0, dtypes.float32),
            regroup(indices, [count]),
            regroup(shares, [count, product(rest)]),
            kind="sum",
        )
        grads = permute(regroup(total, [side, *rest]), _ORDERS[axis])
    return grads
