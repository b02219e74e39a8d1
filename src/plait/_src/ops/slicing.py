"""Ops that take a block of a tensor, or cut it into blocks."""

from __future__ import annotations

import itertools
import operator
from collections.abc import Sequence
from typing import Any

from plait._src.core import dtypes
from plait._src.core.dtypes import ANY, INDICES
from plait._src.core.facts import Array, Fact
from plait._src.core.registry import OPS, op
from plait._src.core.signature import Index, Int32, T, Tlen
from plait._src.core.tensor import Tensor, fact_of, sizes_of
from plait._src.ops.creation import or_zeros
from plait._src.ops.operands import folded, negativity, replaced, single_integer, vector_length
from plait._src.ops.primitives import Walk, narrow, view
from plait._src.ops.shaping import shape_vector
from plait._src.ops.strided_slices import StridedSlice, StridedSliceGrad
from plait._src.shapes import proofs
from plait._src.shapes.requirements import (
    ShapeError,
    fresh_shape,
    normalize_axis,
    require_at_most,
    require_equal,
    require_rank,
    require_size,
    show,
)
from plait._src.shapes.sizes import Shape, Size, maximum, signed_symbol, symbol

__all__ = ["Slice", "Split", "SplitV", "StridedSlice", "StridedSliceGrad", "Unpack"]


def _size_or_rest(asked: Size, rest: Size) -> Size:
    """`asked`, or `rest` if that is -1."""
    require_at_most(-1, asked, "needs sizes of -1 or more, but one is {}", asked)
    return rest if asked == rest else maximum(asked, 0) + negativity(asked) * rest


def slice_shape(input: Fact, begin: Fact, size: Fact) -> Shape:
    ranks = {input.rank, vector_length(begin, "`begin`"), vector_length(size, "`size`")} - {None}
    if len(ranks) > 1:
        raise ShapeError(f"needs a start and a size for each axis of shape {show(input.shape)}")
    if not ranks:
        return None
    rank = ranks.pop() or 0
    starts, counts = (f.sizes() or [signed_symbol() for _ in range(rank)] for f in (begin, size))
    result = []
    for axis, whole in enumerate(input.shape or fresh_shape(rank)):
        start, count = starts[axis], _size_or_rest(counts[axis], whole - starts[axis])
        message = f"cannot take {{}} entries from {{}} on axis {axis}, whose size is {{}}"
        for low, high in ((0, start), (start, whole), (start + count, whole)):
            require_at_most(low, high, message, counts[axis], start, whole)
        result.append(max(count, 0) if isinstance(count, int) else count)
    return tuple(result)


@op(T=ANY, Index=INDICES, shape=slice_shape, self_checking=True, carries_values=True)
def Slice(input: T, begin: Index, size: Index) -> T:
    """The block of shape `size` that starts at `begin`. A size of -1 takes the rest of an axis."""
    key: list[Any] = []
    for start, count, whole in zip(begin.tolist(), size.tolist(), input.shape, strict=True):
        stop = whole if count == -1 else start + count
        if not 0 <= start <= stop <= whole:
            raise IndexError("the block is out of range")
        key.append(slice(start, stop))
    return input[(*key, ...)]


@Slice.gradient
def slice_gradient(dy: Tensor, input: Tensor, begin: Tensor, size: Tensor) -> Tensor:
    before = folded(begin)
    after = shape_vector(input, begin.dtype) - shape_vector(dy, begin.dtype) - before
    return OPS["Pad"](dy, OPS["Pack"]([before, after], axis=1))


@Slice.expansion
def expand_slice(input: Tensor, begin: Tensor, size: Tensor, *, result: Fact) -> Any:
    starts = fact_of(begin).sizes()
    if starts is None or fact_of(size).value is None or result.shape is None:
        return NotImplemented
    return view(input, [Walk(axis, count) for axis, count in enumerate(result.shape)], starts)


def _require_parts(num_split: int) -> None:
    if num_split < 1:
        raise ShapeError(f"needs at least one part, but got {num_split}")


def _open_parts(value: Fact, count: int) -> list[Shape]:
    return [None if value.rank is None else fresh_shape(value.rank) for _ in range(count)]


def _cut(value: Array, axis: int, sizes: Sequence[Any]) -> list[Array]:
    front, edges = (slice(None),) * axis, [0, *itertools.accumulate(sizes)]
    return [value[(*front, slice(start, stop))] for start, stop in itertools.pairwise(edges)]


def _expand_cuts(value: Tensor, split_dim: Tensor, parts: list[Fact]) -> Any:
    axes = fact_of(split_dim).integers()
    if axes is None:
        return NotImplemented
    axis = axes[0] % len(sizes_of(value))
    sizes = [part.shape[axis] for part in parts if part.shape]
    starts = itertools.accumulate(sizes, initial=0)
    return [narrow(value, axis, start, size) for start, size in zip(starts, sizes, strict=False)]


def split_shapes(split_dim: Fact, value: Fact, *, num_split: int) -> list[Shape]:
    _require_parts(num_split)
    require_rank(split_dim.shape, 0, "the axis")
    axis = single_integer(split_dim, "the axis")
    if axis is None or value.shape is None:
        return _open_parts(value, num_split)[:1] * num_split
    axis = normalize_axis(axis, len(value.shape))
    whole = value.shape[axis]
    message = f"cannot cut a size of {{}} into {num_split} equal parts, which would cover {{}}"
    require_equal(whole, whole // num_split * num_split, message)
    return [replaced(value.shape, axis, whole // num_split)] * num_split


@op(T=ANY, shape=split_shapes, outputs="num_split", self_checking=True, carries_values=True)
def Split(split_dim: Int32, value: T, *, num_split: int) -> list[T]:
    """`value`, cut along an axis into equal parts."""
    axis = normalize_axis(operator.index(split_dim), value.ndim)
    if num_split < 1 or value.shape[axis] % num_split:
        raise ValueError("the parts would not be equal")
    return _cut(value, axis, [value.shape[axis] // num_split] * num_split)


@Split.gradient
def split_gradient(
    dy: list[Any], split_dim: Tensor, value: Tensor, *, result: list[Tensor]
) -> tuple[None, Tensor]:
    return None, OPS["ConcatV2"](or_zeros(dy, result), folded(split_dim))


@Split.expansion
def expand_split(split_dim: Tensor, value: Tensor, *, result: list[Fact]) -> Any:
    return _expand_cuts(value, split_dim, result)


def _part_sizes(asked: Sequence[Size], whole: Size) -> list[Size]:
    """The sizes of parts that fill `whole`. One of `asked` may be -1, for whatever is left."""
    if asked.count(-1) > 1:
        raise ShapeError("can work out only one size, but more than one is -1")
    if -1 in asked:
        sizes = [whole - sum(asked) - 1 if size == -1 else size for size in asked]
    elif sum(asked) == whole or all(proofs.at_most(0, size) for size in asked):
        sizes = list(asked)
    else:
        missing = sum(map(negativity, asked))
        require_at_most(missing, 1, "can work out only one size, but {} are -1", missing)
        rest = whole - sum(maximum(size, 0) for size in asked)
        sizes = [_size_or_rest(size, rest) for size in asked]
    require_equal(sum(sizes), whole, "got sizes that add up to {} for an axis of size {}")
    return [require_size(size) for size in sizes]


def split_v_shapes(
    value: Fact, size_splits: Fact, split_dim: Fact, *, num_split: int
) -> list[Shape]:
    _require_parts(num_split)
    if vector_length(size_splits, "`size_splits`") not in (None, num_split):
        raise ShapeError(f"needs {num_split} sizes, but their shape is {show(size_splits.shape)}")
    axis, asked = single_integer(split_dim, "the axis"), size_splits.sizes()
    if axis is None or value.shape is None:
        return _open_parts(value, num_split)
    axis = normalize_axis(axis, len(value.shape))
    if asked is None:
        return [replaced(value.shape, axis, symbol()) for _ in range(num_split)]
    return [replaced(value.shape, axis, size) for size in _part_sizes(asked, value.shape[axis])]


@op(
    T=ANY,
    Tlen=INDICES | {dtypes.int8},
    shape=split_v_shapes,
    outputs="num_split",
    self_checking=True,
    carries_values=True,
)
def SplitV(value: T, size_splits: Tlen, split_dim: Int32, *, num_split: int) -> list[T]:
    """`value`, cut along an axis into parts of the given sizes. One size may be -1."""
    axis = normalize_axis(split_dim.item(), value.ndim)
    if num_split < 1 or size_splits.shape != (num_split,):
        raise ValueError("there is not one size for each part")
    return _cut(value, axis, _part_sizes(size_splits.tolist(), value.shape[axis]))


@SplitV.gradient
def split_v_gradient(
    dy: list[Any], value: Tensor, size_splits: Tensor, split_dim: Tensor, *, result: list[Tensor]
) -> Tensor:
    return OPS["ConcatV2"](or_zeros(dy, result), folded(split_dim))


@SplitV.expansion
def expand_split_v(
    value: Tensor, size_splits: Tensor, split_dim: Tensor, *, result: list[Fact]
) -> Any:
    if fact_of(size_splits).value is None:
        return NotImplemented
    return _expand_cuts(value, split_dim, result)


def unpack_shapes(value: Fact, *, num: int, axis: int) -> list[Shape]:
    if value.shape is None:
        return [None] * num
    axis = normalize_axis(axis, len(value.shape))
    require_equal(value.shape[axis], num, "cannot unpack an axis of size {} into {} tensors")
    return [replaced(value.shape, axis)] * num


@op(T=ANY, shape=unpack_shapes, outputs="num", self_checking=True, carries_values=True)
def Unpack(value: T, *, num: int, axis: int = 0) -> list[T]:
    """Each entry of one axis of `value`, as a tensor without that axis."""
    front: tuple[Any, ...] = (slice(None),) * normalize_axis(axis, value.ndim)
    if value.shape[axis] != num:
        raise ValueError("the axis has another size")
    return [value[(*front, index, ...)] for index in range(num)]


@Unpack.gradient
def unpack_gradient(dy: list[Any], value: Tensor, *, axis: int, result: list[Tensor]) -> Tensor:
    return OPS["Pack"](or_zeros(dy, result), axis=axis)


@Unpack.expansion
def expand_unpack(value: Tensor, *, num: int, axis: int) -> list[Tensor]:
    shape = sizes_of(value)
    axis %= len(shape)
    walks = [Walk(other, size) for other, size in enumerate(shape) if other != axis]
    return [view(value, walks, replaced([0] * len(shape), axis, index)) for index in range(num)]
