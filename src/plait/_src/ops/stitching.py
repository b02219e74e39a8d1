"""Ops that the gradients in TensorFlow's own graphs are made of, and their relatives."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np

from plait._src.core import errors
from plait._src.core.dtypes import ANY, INDICES, resource
from plait._src.core.facts import MOST_VALUES, Array, Fact, fact_of_sizes
from plait._src.core.registry import OPS, op
from plait._src.core.signature import Int32, T
from plait._src.core.tensor import Tensor, sizes_of
from plait._src.ops.comparison import Equal
from plait._src.ops.creation import Range, zeros_array
from plait._src.ops.gathering import GatherV2, past_greatest, rows_or_zeros
from plait._src.ops.logic import SelectV2
from plait._src.ops.operands import agreed_shape, agreed_sizes
from plait._src.ops.plumbing import pass_on
from plait._src.ops.primitives import Scatter, full, regroup
from plait._src.ops.rules import same_fact
from plait._src.ops.shaping import Reshape, shape_vector
from plait._src.shapes.requirements import ShapeError, broadcast_shapes, require_rank, show
from plait._src.shapes.sizes import Shape, Size, product, symbol

shape_type: TypeAlias = Array


def _stretched(shapes: Sequence[Sequence[int]]) -> list[list[int]]:
    if shapes[0] == shapes[1]:
        return [[], []]
    rank = len(broadcast_shapes(tuple(shapes[0]), tuple(shapes[1])) or ())
    padded = [[1] * (rank - len(shape)) + list(shape) for shape in shapes]
    return [[axis for axis, size in enumerate(shape) if size == 1] for shape in padded]


def stretched_shapes(s0: Fact, s1: Fact) -> list[Shape | Fact]:
    ranks = [require_rank(fact.shape, 1, "each shape")[0] for fact in (s0, s1)]
    if s0.constant is not None and s1.constant is not None:
        return [(len(axes),) for axes in _stretched([s0.constant.tolist(), s1.constant.tolist()])]
    results: list[Shape | Fact] = [(symbol(),), (symbol(),)]
    numbers = {rank for rank in ranks if isinstance(rank, int)}
    # Shapes of different ranks are not equal, so the axes of one do not depend on the other.
    for index, fact in enumerate((s0, s1) if len(numbers) == 2 else ()):
        if (shape := fact.integers()) is not None and max(numbers) <= MOST_VALUES:
            padded = (1,) * (max(numbers) - len(shape)) + shape
            axes = [axis for axis, size in enumerate(padded) if size == 1]
            results[index] = fact_of_sizes(fact.dtype, axes, (len(axes),))
    return results


@op(T=INDICES, shape=stretched_shapes, differentiable=False)
def BroadcastGradientArgs(s0: T, s1: T) -> tuple[T, T]:
    """For each of two shapes that broadcast, the axes along which its gradient is summed."""
    first, second = _stretched([s0.tolist(), s1.tolist()])
    return np.array(first, s0.dtype), np.array(second, s0.dtype)


def offsets_shapes(concat_dim: Fact, shape: list[Fact]) -> list[Shape]:
    require_rank(concat_dim.shape, 0, "the axis")
    if len(shape) < 2:
        raise ShapeError("needs at least two shapes")
    vectors = [require_rank(fact.shape, 1, "each shape") for fact in shape]
    return [agreed_shape(list(vectors), "the shapes")] * len(shape)


@op(shape_type=INDICES, shape=offsets_shapes, carries_values=True, differentiable=False)
def ConcatOffset(concat_dim: Int32, shape: list[shape_type]) -> list[shape_type]:
    """Where each tensor of these shapes starts, once they are joined along `concat_dim`."""
    axis, rank = int(concat_dim), len(shape[0])
    if not -rank <= axis < rank:
        raise ValueError(f"there is no axis {axis} in shapes of rank {rank}")
    for sizes in np.delete(shape, axis, 1).T:
        if len({size for size in sizes.tolist() if isinstance(size, int)}) > 1:
            raise ValueError(f"the shapes differ on another axis than {axis}")
    offsets = [np.zeros(rank, np.result_type(*shape)) for _ in shape]
    for index, sizes in enumerate(shape[:-1]):
        offsets[index + 1][axis] = offsets[index][axis] + sizes[axis]
    return offsets


def row_shape(indices: Fact, data: Fact) -> Shape:
    """What is left of the shape of `data` after that of `indices`."""
    if indices.shape is None or data.shape is None:
        return None
    rank = len(indices.shape)
    if rank > len(data.shape):
        raise ShapeError(f"needs shape {show(data.shape)} to start with {show(indices.shape)}")
    agreed_sizes(indices.shape, data.shape[:rank], "the indices and the first axes of the data")
    return data.shape[rank:]


def stitched_shape(indices: list[Fact], data: list[Fact]) -> Shape:
    if not indices or len(indices) != len(data):
        raise ShapeError("needs as many tensors of data as of indices, and at least one")
    row = agreed_shape(list(map(row_shape, indices, data)), "the rows")
    known = [fact.constant for fact in indices if fact.constant is not None]
    count: Size = symbol()
    if len(known) == len(indices):
        count = 1 + max(int(places.max(initial=-1)) for places in known)
    return None if row is None else (count, *row)


@op(T=ANY, shape=stitched_shape)
def DynamicStitch(indices: list[Int32], data: list[T]) -> T:
    """The rows of all of `data`, each at the place that its index gives. A later one wins."""
    if any((places < 0).any() for places in indices):
        raise errors.invalid_argument("DynamicStitch got a negative index.")
    count = 1 + max(int(places.max(initial=-1)) for places in indices)
    row = data[0].shape[indices[0].ndim :]
    merged = zeros_array([count, *row], data[0].dtype)
    for places, rows in zip(indices, data, strict=True):
        merged[places.ravel()] = rows.reshape(places.size, *row)
    return merged


@DynamicStitch.expansion
def expand_stitch(indices: list[Tensor], data: list[Tensor]) -> Tensor:
    row = sizes_of(data[0])[len(sizes_of(indices[0])) :]
    places = [regroup(each, [product(sizes_of(each))]) for each in indices]
    count = past_greatest(places)
    merged = full([count, product(row)], 0, data[0].dtype)
    for ids, rows in zip(places, data, strict=True):
        merged = Scatter(merged, ids, regroup(rows, [*sizes_of(ids), product(row)]), kind="replace")
    return regroup(merged, [count, *row])


@DynamicStitch.gradient
def stitch_gradient(dy: Tensor, indices: list[Tensor], data: list[Tensor]) -> tuple[Any, ...]:
    # A row that a later one replaced gets nothing. Stitching their numbers shows which stayed.
    numbers, start = [], 0
    for places in indices:
        stop = start + OPS["Size"](places)
        numbers.append(Reshape(Range(start, stop, 1), shape_vector(places)))
        start = stop
    winners, parts = DynamicStitch(indices, numbers), []
    for places, own in zip(indices, numbers, strict=True):
        stayed = Equal(GatherV2(winners, places, 0), own)
        parts.append(rows_or_zeros(dy, SelectV2(stayed, places, -1)))
    return None, parts


@op(T=ANY, shape=same_fact, self_checking=True)
def Snapshot(input: T) -> T:
    """`input`. Tensors never change, so there is nothing to copy."""
    return input


@op(T=ANY - {resource}, shape=same_fact, self_checking=True, stateful=True)
def GuaranteeConst(input: T) -> T:
    """`input`, which its author promises is the same on every run. Nothing relies on that."""
    return input


@op(T=ANY, shape=same_fact, self_checking=True)
def PreventGradient(input: T, *, message: str = "") -> T:
    """`input`, whose gradient it is an error to ask for."""
    return input


@PreventGradient.gradient
def refuse_gradient(dy: Tensor, input: Tensor, *, message: str) -> Tensor:
    raise LookupError(f"Gradient explicitly disabled. Reason: {message}")


GuaranteeConst.gradient(pass_on)
GuaranteeConst.expansion(pass_on)
Snapshot.gradient(pass_on)
Snapshot.expansion(pass_on)
PreventGradient.expansion(pass_on)
