"""Ops that join tensors, or put a margin around one."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from plait._src.core import dtypes
from plait._src.core.conversion import convert_to_tensor
from plait._src.core.dtypes import ANY, INDICES
from plait._src.core.facts import Array, Fact
from plait._src.core.registry import OPS, op
from plait._src.core.signature import T, Tidx, Tpaddings
from plait._src.core.tensor import Tensor, fact_of, shape_of
from plait._src.ops.creation import Range, ZerosLike, zero_of, zeros_array
from plait._src.ops.operands import agreed_shape, folded, replaced, single_integer, static_integer
from plait._src.ops.primitives import Join, Surround, regroup
from plait._src.ops.shaping import Reshape, rank_operand, shape_vector
from plait._src.ops.slicing import Slice, SplitV, Unpack
from plait._src.shapes.requirements import (
    ShapeError,
    fresh_shape,
    normalize_axis,
    require_equal,
    require_rank,
    require_size,
)
from plait._src.shapes.sizes import Shape, Size, symbol


def concat_shape(values: list[Fact], axis: Fact) -> Shape:
    if not values:
        raise ShapeError("needs at least one tensor")
    along = single_integer(axis, "the axis")
    shapes = [value.shape for value in values if value.shape is not None]
    if not shapes:
        return None
    for shape in shapes:
        require_rank(shape, len(shapes[0]), "every tensor")
    if not shapes[0]:
        raise ShapeError("cannot join scalars. Use tf.stack")
    if along is None:
        return fresh_shape(len(shapes[0]))
    along = normalize_axis(along, len(shapes[0]))
    others = agreed_shape([replaced(shape, along, 0) for shape in shapes], "the other axes")
    unknown = 0 if len(shapes) == len(values) else symbol()
    return replaced(others or (), along, sum(shape[along] for shape in shapes) + unknown)


@op(T=ANY, Tidx=INDICES, shape=concat_shape, self_checking=True, carries_values=True)
def ConcatV2(values: list[T], axis: Tidx) -> T:
    """`values`, end to end along `axis`."""
    return np.concatenate(values, axis.item())


@ConcatV2.gradient
def concat_gradient(dy: Tensor, values: list[Tensor], axis: Tensor) -> tuple[list[Tensor]]:
    along, rank = static_integer(axis), rank_operand(dy)
    if along is None or dy.ndim is None:
        chosen = OPS["Equal"](Range(0, rank, 1), OPS["Cast"](axis, DstT=dtypes.int32) % rank)
        mask = OPS["Cast"](chosen, DstT=dtypes.int32)
    else:
        sizes = [(shape_of(value) or [None] * rank)[along] for value in values]
        if all(isinstance(size, int) for size in sizes):
            return (SplitV(dy, sizes, along, num_split=len(sizes)),)
        mask = convert_to_tensor([int(index == along % rank) for index in range(rank)])
    parts, begin = [], mask * 0
    for value in values:
        shape = shape_vector(value)
        parts.append(Slice(dy, begin, shape))
        begin += shape * mask
    return (parts,)


@ConcatV2.expansion
def expand_concat(values: list[Tensor], axis: Tensor, *, result: Fact) -> Any:
    axes = fact_of(axis).integers()
    if axes is None or not result.shape:
        return NotImplemented
    return values[0] if len(values) == 1 else Join(values, axis=axes[0] % len(result.shape))


def pack_shape(values: list[Fact], *, axis: int) -> Shape:
    if not values:
        raise ShapeError("needs at least one tensor")
    shape = agreed_shape([value.shape for value in values], "the tensors")
    if shape is None:
        return None
    axis = normalize_axis(axis, len(shape) + 1)
    return (*shape[:axis], len(values), *shape[axis:])


@op(T=ANY, shape=pack_shape, self_checking=True, carries_values=True)
def Pack(values: list[T], *, axis: int = 0) -> T:
    """`values`, which have one shape, side by side along a new axis."""
    if axis == 0 and values and 0 < values[0].size < 1024 and values[0].dtype.kind != "O":
        # This refuses unequal shapes too, and starts far sooner. But it would nest objects.
        stacked = np.array(values)
        if stacked.dtype.kind != "O":
            return stacked
    return np.stack(values, axis)


@Pack.gradient
def pack_gradient(dy: Tensor, values: list[Tensor], *, axis: int) -> tuple[list[Tensor]]:
    return (Unpack(dy, num=len(values), axis=axis),)


@Pack.expansion
def expand_pack(values: list[Tensor], *, axis: int, result: Fact) -> Tensor:
    assert result.shape is not None
    axis %= len(result.shape)
    parts = [regroup(value, replaced(result.shape, axis, 1)) for value in values]
    return parts[0] if len(parts) == 1 else Join(parts, axis=axis)


def margins_of(paddings: Fact) -> list[tuple[Size, Size]] | None:
    """The sizes before and after each axis, if the tensor carries its elements."""
    flat = paddings.sizes()
    return None if flat is None else list(zip(flat[::2], flat[1::2], strict=True))


def require_margins(input: Fact, paddings: Fact) -> list[tuple[Size, Size, Size]] | None:
    """Demand valid paddings. Gives the margin before, the size and the margin after, by axis."""
    rows, columns = require_rank(paddings.shape, 2, "`paddings`")
    require_equal(columns, 2, "got {} paddings for an axis, and not {}")
    if input.rank is not None:
        require_equal(rows, input.rank, "got paddings for {} axes, but the tensor has {}")
        rows = input.rank
    if not isinstance(rows, int):
        return None
    margins = margins_of(paddings) if paddings.shape == (rows, 2) else None
    margins = margins or [(symbol(), symbol()) for _ in range(rows)]
    return [
        (require_size(before), size, require_size(after))
        for size, (before, after) in zip(input.shape or fresh_shape(rows), margins, strict=True)
    ]


def pad_shape(input: Fact, paddings: Fact, *fill: Fact) -> Shape:
    for value in fill:
        require_rank(value.shape, 0, "`constant_values`")
    axes = require_margins(input, paddings)
    return None if axes is None else tuple(map(sum, axes))


def _embed(input: Array, paddings: Array, fill: Array | None) -> Array:
    axes = list(zip(input.shape, paddings.tolist(), strict=True))
    shape = [before + size + after for size, (before, after) in axes]
    result = zeros_array(shape, input.dtype) if fill is None else np.full(shape, fill, input.dtype)
    inner: list[Any] = [slice(before, before + size) for size, (before, _) in axes]
    result[(*inner, ...)] = input
    return result


@op(T=ANY, Tpaddings=INDICES, shape=pad_shape)
def Pad(input: T, paddings: Tpaddings) -> T:
    """`input`, with `paddings[axis]` zeros before and after it on each axis."""
    return _embed(input, paddings, None)


@Pad.values
def pad_values(input: Array, paddings: Array) -> Array:
    return _embed(input, paddings, np.array(0))


@op(T=ANY, Tpaddings=INDICES, shape=pad_shape, carries_values=True)
def PadV2(input: T, paddings: Tpaddings, constant_values: T) -> T:
    """`Pad`, with a scalar of the caller's choice in the margins."""
    return _embed(input, paddings, constant_values)


@Pad.gradient
def pad_gradient(dy: Tensor, input: Tensor, paddings: Tensor) -> Tensor:
    before, _ = Unpack(folded(paddings), num=2, axis=1)
    return Slice(dy, before, shape_vector(input, paddings.dtype))


@PadV2.gradient
def pad_v2_gradient(
    dy: Tensor, input: Tensor, paddings: Tensor, fill: Tensor, *, needed: Sequence[Any]
) -> tuple[Any, ...]:
    d_fill = None
    if needed[2]:
        margin = PadV2(ZerosLike(input), folded(paddings), 1)
        d_fill = OPS["Sum"](Reshape(dy * margin, [-1]), 0)
    return pad_gradient(dy, input, paddings), None, d_fill


@PadV2.expansion
def expand_pad_v2(input: Tensor, paddings: Tensor, constant_values: Tensor) -> Any:
    margins = margins_of(fact_of(paddings))
    if margins is None:
        return NotImplemented
    if all(margin == (0, 0) for margin in margins):
        return input
    return Surround(input, constant_values, margins=margins)


@Pad.expansion
def expand_pad(input: Tensor, paddings: Tensor) -> Any:
    return expand_pad_v2(input, paddings, convert_to_tensor(zero_of(input.dtype)))
