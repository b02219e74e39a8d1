"""Ops that trade blocks of spatial axes for the batch axis, and back."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from plait._src.core.dtypes import INDICES, NUMBERS, bool as boolean
from plait._src.core.facts import Array, Fact, fact_of_array
from plait._src.core.registry import op
from plait._src.core.signature import T, Tpaddings
from plait._src.core.tensor import Tensor, fact_of
from plait._src.ops.operands import folded
from plait._src.ops.primitives import Surround, full, narrow, permute, regroup
from plait._src.shapes.requirements import (
    ShapeError,
    fresh_shape,
    require_at_most,
    require_equal,
    require_rank,
    require_size,
)
from plait._src.shapes.sizes import Shape, Size, product

Tblock_shape: TypeAlias = Array
Tcrops: TypeAlias = Array

_ELEMENTS = NUMBERS | {boolean}


class _Layout(NamedTuple):
    """A move of blocks: reshape to `parted`, transpose by `order`, reshape to `moved`."""

    parted: list[Any]
    order: list[int]
    moved: tuple[Any, ...]
    margins: list[tuple[Any, Any]]
    """For every axis, the padding before the move or the crop after it."""


def _operands(shape: Shape, blocks: Fact, margins: Fact) -> tuple[Sequence[int], list[Any]] | None:
    """The blocks' sizes and the margins of every axis, if they are known."""
    (count,) = require_rank(blocks.shape, 1, "`block_shape`")
    rows, columns = require_rank(margins.shape, 2, "the margins")
    require_equal(rows, count, "got margins for {} axes, but blocks of {}")
    require_equal(columns, 2, "got {} margins for an axis, not {}")
    steps, flat = blocks.integers(), margins.sizes()
    if steps is not None and any(step < 1 for step in steps):
        raise ShapeError(f"needs blocks of positive sizes, but got {list(steps)}")
    flat = flat and tuple(map(require_size, flat))
    if shape is None:
        return None
    require_at_most(count + 1, len(shape), "needs a rank of at least {}, but got {}")
    if steps is None or flat is None:
        return None
    pairs = list(zip(flat[::2], flat[1::2], strict=True))
    return steps, [(0, 0), *pairs, *[(0, 0)] * (len(shape) - 1 - len(steps))]


def _divided(size: Size, parts: int) -> Size:
    require_equal(size % parts, 0, f"needs a multiple of {parts}, but {{}} is left over, not {{}}")
    return size // parts


def _to_batch(input: Fact, blocks: Fact, paddings: Fact) -> _Layout | None:
    known = _operands(input.shape, blocks, paddings)
    if known is None or input.shape is None:
        return None
    steps, margins = known
    batch, *sizes = (size + a + b for size, (a, b) in zip(input.shape, margins, strict=True))
    outer, rest = list(map(_divided, sizes, steps)), sizes[len(steps) :]
    end = 2 * len(steps) + 1
    parted = [batch, *(size for pair in zip(outer, steps, strict=True) for size in pair), *rest]
    order = [*range(2, end, 2), 0, *range(1, end, 2), *range(end, len(parted))]
    return _Layout(parted, order, (batch * product(steps), *outer, *rest), margins)


def _to_space(input: Fact, blocks: Fact, crops: Fact) -> _Layout | None:
    known = _operands(input.shape, blocks, crops)
    if known is None or input.shape is None:
        return None
    steps, margins = known
    count, (total, *sizes) = len(steps), input.shape
    batch = _divided(total, int(np.prod(steps)))
    parted = [*steps, batch, *sizes]
    woven = [axis for index in range(count) for axis in (count + 1 + index, index)]
    grown = [size * step for size, step in zip(sizes, steps, strict=False)]
    order = [count, *woven, *range(2 * count + 1, len(parted))]
    return _Layout(parted, order, (batch, *grown, *sizes[count:]), margins)


def _open_shape(input: Fact, blocks: Fact) -> Shape:
    if input.shape is None:
        return None
    count = blocks.shape[0] if blocks.shape else None
    if not isinstance(count, int):
        return fresh_shape(len(input.shape))
    return fresh_shape(count + 1) + input.shape[count + 1 :]


def batched_shape(input: Fact, block_shape: Fact, paddings: Fact) -> Shape:
    layout = _to_batch(input, block_shape, paddings)
    return _open_shape(input, block_shape) if layout is None else layout.moved


def spaced_shape(input: Fact, block_shape: Fact, crops: Fact) -> Shape:
    layout = _to_space(input, block_shape, crops)
    if layout is None:
        return _open_shape(input, block_shape)
    pairs = zip(layout.moved, layout.margins, strict=True)
    return tuple(require_size(size - before - after) for size, (before, after) in pairs)


@op(T=_ELEMENTS, Tblock_shape=INDICES, Tpaddings=INDICES, shape=batched_shape)
def SpaceToBatchND(input: T, block_shape: Tblock_shape, paddings: Tpaddings) -> T:
    """`input`, padded, with each place within a block as an example of its own."""
    layout = _to_batch(*map(fact_of_array, (input, block_shape, paddings)))
    assert layout is not None
    parted = np.pad(input, layout.margins).reshape(layout.parted)
    return parted.transpose(layout.order).reshape(layout.moved)


@SpaceToBatchND.gradient
def space_to_batch_gradient(dy: Tensor, _: Tensor, blocks: Tensor, paddings: Tensor) -> Tensor:
    return BatchToSpaceND(dy, folded(blocks), folded(paddings))


@SpaceToBatchND.expansion
def expand_space_to_batch(input: Tensor, blocks: Tensor, paddings: Tensor) -> Any:
    layout = _to_batch(*map(fact_of, (input, blocks, paddings)))
    if layout is None:
        return NotImplemented
    padded = Surround(input, full([], 0, input.dtype), margins=layout.margins)
    return regroup(permute(regroup(padded, layout.parted), layout.order), layout.moved)


@op(T=_ELEMENTS, Tblock_shape=INDICES, Tcrops=INDICES, shape=spaced_shape)
def BatchToSpaceND(input: T, block_shape: Tblock_shape, crops: Tcrops) -> T:
    """The inverse of `SpaceToBatchND`."""
    layout = _to_space(*map(fact_of_array, (input, block_shape, crops)))
    assert layout is not None
    whole = input.reshape(layout.parted).transpose(layout.order).reshape(layout.moved)
    pairs = zip(layout.moved, layout.margins, strict=True)
    return whole[tuple(slice(before, size - after) for size, (before, after) in pairs)]


@BatchToSpaceND.gradient
def batch_to_space_gradient(dy: Tensor, _: Tensor, blocks: Tensor, crops: Tensor) -> Tensor:
    return SpaceToBatchND(dy, folded(blocks), folded(crops))


@BatchToSpaceND.expansion
def expand_batch_to_space(input: Tensor, blocks: Tensor, crops: Tensor) -> Any:
    layout = _to_space(*map(fact_of, (input, blocks, crops)))
    if layout is None:
        return NotImplemented
    whole = regroup(permute(regroup(input, layout.parted), layout.order), layout.moved)
    for axis, (before, after) in enumerate(layout.margins):
        if (before, after) != (0, 0):
            whole = narrow(whole, axis, before, layout.moved[axis] - before - after)
    return whole
