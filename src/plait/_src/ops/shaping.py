"""Ops that read a tensor's shape, or give its elements another one."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from plait._src.core import dtypes
from plait._src.core.conversion import from_array
from plait._src.core.dtypes import ANY, INDICES, DType
from plait._src.core.facts import Array, Fact, fact_of_array, fact_of_sizes
from plait._src.core.node import Node
from plait._src.core.registry import OPS, op
from plait._src.core.signature import Int32, T, Tdim, Tidx, Tmultiples, Tperm, Tshape
from plait._src.core.tensor import Tensor, fact_of, shape_of, sizes_of
from plait._src.ops.broadcasts import unbroadcast
from plait._src.ops.operands import (
    folded,
    require_flat,
    single_integer,
    static_value,
    vector_length,
)
from plait._src.ops.primitives import Sizes, Walk, permute, regroup, size_tensor, stretch, view
from plait._src.ops.reshape_rule import reshaped
from plait._src.shapes import proofs, sizes
from plait._src.shapes.requirements import (
    ShapeError,
    fresh_shape,
    normalize_axis,
    require_any_zero,
    require_equal,
    show,
    template,
)

_MOST_COPIED = 4096
"""So many elements are copied sooner than NumPy makes a broadcast view."""


def _require_index_type(out_type: DType) -> None:
    if out_type not in INDICES:
        raise TypeError(f"Sizes are int32 or int64, not {out_type.name}.")


def shape_fact(input: Fact, *, out_type: DType) -> Fact:
    _require_index_type(out_type)
    if input.shape is None:
        return Fact(out_type, fresh_shape(1))
    return fact_of_sizes(out_type, input.shape, (len(input.shape),))


@op(T=ANY, shape=shape_fact, dtype="out_type", self_checking=True, differentiable=False)
def Shape(input: T, *, out_type: DType = dtypes.int32) -> Array:
    """The sizes of `input`."""
    _require_index_type(out_type)
    return np.array(input.shape, out_type._numpy)


@Shape.expansion
def expand_shape(input: Tensor, *, out_type: DType) -> Tensor:
    return Sizes(values=sizes_of(input), shape=[input.ndim], dtype=out_type)


def shape_facts(input: list[Fact], *, out_type: DType) -> list[Fact]:
    return [shape_fact(item, out_type=out_type) for item in input]


@op(T=ANY, shape=shape_facts, dtype="out_type", differentiable=False)
def ShapeN(input: list[T], *, out_type: DType = dtypes.int32) -> list[Array]:
    """The sizes of each of `input`."""
    return [np.array(item.shape, out_type._numpy) for item in input]


@ShapeN.expansion
def expand_shape_n(input: list[Tensor], *, out_type: DType) -> list[Tensor]:
    return [expand_shape(item, out_type=out_type) for item in input]


def size_fact(input: Fact, *, out_type: DType) -> Fact:
    _require_index_type(out_type)
    if input.shape is None:
        return Fact(out_type, ())
    return fact_of_sizes(out_type, [sizes.product(input.shape)], ())


@op(T=ANY, shape=size_fact, dtype="out_type", self_checking=True, differentiable=False)
def Size(input: T, *, out_type: DType = dtypes.int32) -> Array:
    """The number of elements in `input`."""
    _require_index_type(out_type)
    return np.array(input.size, out_type._numpy)


@Size.expansion
def expand_size(input: Tensor, *, out_type: DType) -> Tensor:
    return size_tensor(sizes.product(sizes_of(input)), out_type)


def rank_fact(input: Fact) -> Fact:
    if input.rank is None:
        return Fact(dtypes.int32, ())
    return fact_of_sizes(dtypes.int32, [input.rank], ())


@op(T=ANY, shape=rank_fact, self_checking=True, differentiable=False)
def Rank(input: T) -> Int32:
    """The number of axes of `input`."""
    return np.array(input.ndim, np.int32)


@Rank.expansion
def expand_rank(input: Tensor) -> Tensor:
    return size_tensor(len(sizes_of(input)), dtypes.int32)


def shape_constant(value: Array, name: str) -> Tensor:
    """A constant for what `Shape`, `Size` or `Rank` would give, which still counts as a shape."""
    constant = from_array(value, name)
    if constant._value is None:
        constant._node.reads_shape = True
    return constant


def reads_shape(node: Node) -> bool:
    """Whether `node` gives sizes or a rank, and nothing of any tensor's elements."""
    return node.definition in (Shape, ShapeN, Size, Rank) or node.reads_shape


def shape_vector(x: Tensor, dtype: DType = dtypes.int32, name: str | None = None) -> Tensor:
    """`Shape(x)`, but a constant that does not depend on `x` if the sizes are numbers."""
    shape = shape_of(x)
    if dtype in INDICES and proofs.is_static(shape):
        return shape_constant(np.array(shape, dtype._numpy), name or "Shape")
    return Shape(x, out_type=dtype, name=name)


def rank_operand(x: Tensor) -> Any:
    """The rank, as an `int` if it is known and otherwise as a tensor."""
    return Rank(x) if x.ndim is None else x.ndim


def reshape_shape(tensor: Fact, shape: Fact) -> sizes.Shape:
    require_flat(shape, "`shape`")
    target = shape.sizes()
    return shape.as_shape() if target is None else reshaped(tensor.shape, target)


@op(T=ANY, Tshape=INDICES, shape=reshape_shape, self_checking=True, carries_values=True)
def Reshape(tensor: T, shape: Tshape) -> T:
    """The elements of `tensor`, in order, in another shape. One size may be -1."""
    target = shape.tolist()
    # NumPy refuses -1 beside a zero, and takes any negative size for -1.
    if shape.ndim == 1 and tensor.size:
        for size in target:
            if size < -1:
                break
        else:
            return tensor.reshape(target)
    return tensor.reshape(reshape_shape(Fact(dtypes.int32, tensor.shape), fact_of_array(shape)))


def restore_shape(dy: Tensor, x: Tensor, *_: Tensor) -> Tensor:
    return Reshape(dy, shape_vector(x))


@Reshape.expansion
def expand_reshape(tensor: Tensor, shape: Tensor, *, result: Fact) -> Any:
    if result.shape is None or fact_of(shape).value is None:
        return NotImplemented
    return regroup(tensor, result.shape)


def expand_dims_shape(input: Fact, dim: Fact) -> sizes.Shape:
    axis = single_integer(dim, "the axis")
    if input.shape is None:
        return None
    if axis is None:
        return fresh_shape(len(input.shape) + 1)
    axis = normalize_axis(axis, len(input.shape) + 1)
    return (*input.shape[:axis], 1, *input.shape[axis:])


@op(T=ANY, Tdim=INDICES, shape=expand_dims_shape, self_checking=True, carries_values=True)
def ExpandDims(input: T, dim: Tdim) -> T:
    """`input`, with a new axis of size 1 at `dim`."""
    axis = normalize_axis(dim.item(), input.ndim + 1)
    return input.reshape(*input.shape[:axis], 1, *input.shape[axis:])


@ExpandDims.expansion
def expand_expand_dims(input: Tensor, dim: Tensor, *, result: Fact) -> Any:
    if result.shape is None or fact_of(dim).constant is None:
        return NotImplemented
    return regroup(input, result.shape)


def squeeze_shape(input: Fact, *, squeeze_dims: Sequence[int]) -> sizes.Shape:
    shape = input.shape
    if shape is None:
        return None
    if not squeeze_dims:
        verdicts = [proofs.equal(size, 1) for size in shape]
        kept = tuple(size for size, is_one in zip(shape, verdicts, strict=True) if not is_one)
        return None if None in verdicts else kept
    axes = {normalize_axis(axis, len(shape)) for axis in squeeze_dims}
    for axis in sorted(axes):
        require_equal(shape[axis], 1, f"cannot drop axis {axis}, whose size is {{}} and not {{}}")
    return tuple(size for axis, size in enumerate(shape) if axis not in axes)


@op(T=ANY, shape=squeeze_shape, self_checking=True, carries_values=True)
def Squeeze(input: T, *, squeeze_dims: Sequence[int] = ()) -> T:
    """`input` without the axes `squeeze_dims`, or else without every axis of size 1."""
    return input.squeeze(tuple({normalize_axis(a, input.ndim) for a in squeeze_dims}) or None)


@Squeeze.expansion
def expand_squeeze(input: Tensor, *, result: Fact) -> Any:
    return NotImplemented if result.shape is None else regroup(input, result.shape)


for _regrouping in (Reshape, ExpandDims, Squeeze):
    _regrouping.gradient(restore_shape)


def transpose_shape(x: Fact, perm: Fact) -> sizes.Shape:
    rank, order = vector_length(perm, "`perm`"), perm.integers()
    if x.shape is None and rank is None:
        return None
    shape = fresh_shape(rank or 0) if x.shape is None else x.shape
    if rank not in (None, len(shape)):
        raise ShapeError(f"got {rank} axes for a tensor of shape {show(shape)}")
    if order is None:
        return fresh_shape(len(shape))
    axes = [normalize_axis(axis, len(shape)) for axis in order]
    if len(set(axes)) != len(axes):
        raise ShapeError(f"needs each axis once, but got {list(order)}")
    return tuple(shape[axis] for axis in axes)


@op(T=ANY, Tperm=INDICES, shape=transpose_shape, self_checking=True, carries_values=True)
def Transpose(x: T, perm: Tperm) -> T:
    """`x`, with its axes in the order `perm`."""
    return x.transpose(tuple(perm.tolist()))


@Transpose.gradient
def transpose_gradient(dy: Tensor, x: Tensor, perm: Tensor) -> Tensor:
    order = static_value(perm)
    if order is None:
        return Transpose(dy, OPS["InvertPermutation"](perm % Size(perm, out_type=perm.dtype)))
    return Transpose(dy, np.argsort(order % max(order.size, 1)))


@Transpose.expansion
def expand_transpose(x: Tensor, perm: Tensor) -> Any:
    order = fact_of(perm).integers()
    return NotImplemented if order is None else permute(x, [axis % len(order) for axis in order])


def broadcast_to_shape(input: Fact, shape: Fact) -> sizes.Shape:
    vector_length(shape, "`shape`")
    return require_broadcast(input.shape, shape.as_shape())


def require_broadcast(source: sizes.Shape, target: sizes.Shape) -> sizes.Shape:
    """Demand that `source` broadcasts to `target`, and return what the two say of the result."""
    if source is None or target is None:
        return target
    message = f"cannot broadcast shape {template(source)} to {template(target)}"
    if len(source) > len(target):
        raise ShapeError(message.format(*source, *target))
    result = list(target)
    for axis, have in enumerate(source, len(target) - len(source)):
        if not sizes.absorbs(target[axis], have):
            require_any_zero([have - 1, have - target[axis]], message, *source, *target)
        if isinstance(have, int) and have != 1:
            result[axis] = have
    return tuple(result)


@op(T=ANY, Tidx=INDICES, shape=broadcast_to_shape, self_checking=True, carries_values=True)
def BroadcastTo(input: T, shape: Tidx) -> T:
    """`input`, repeated along new leading axes and along axes of size 1."""
    target = tuple(shape.tolist())
    if input.ndim <= len(target) and math.prod(target) <= _MOST_COPIED:
        result = np.empty(target, input.dtype)
        result[...] = input
        return result
    return np.broadcast_to(input, target)


@BroadcastTo.gradient
def broadcast_to_gradient(dy: Tensor, input: Tensor, shape: Tensor) -> Tensor:
    return unbroadcast(dy, input)


@BroadcastTo.expansion
def expand_broadcast_to(input: Tensor, shape: Tensor, *, result: Fact) -> Any:
    if result.shape is None or fact_of(shape).value is None:
        return NotImplemented
    return stretch(input, result.shape)


def tile_shape(input: Fact, multiples: Fact) -> sizes.Shape:
    vector_length(multiples, "`multiples`")
    shape, counts = input.shape, multiples.as_shape()
    if shape is None or counts is None:
        known = counts if shape is None else shape
        return None if known is None else fresh_shape(len(known))
    if len(counts) != len(shape):
        raise ShapeError(f"got {len(counts)} multiples for a tensor of shape {show(shape)}")
    return tuple(count * size for count, size in zip(counts, shape, strict=True))


@op(T=ANY, Tmultiples=INDICES, shape=tile_shape, carries_values=True)
def Tile(input: T, multiples: Tmultiples) -> T:
    """`input`, repeated so many times along each axis."""
    return np.tile(input, multiples.tolist())


@Tile.gradient
def tile_gradient(dy: Tensor, input: Tensor, multiples: Tensor) -> Tensor:
    pairs = OPS["Pack"]([folded(multiples), shape_vector(input, multiples.dtype)], axis=1)
    copies = OPS["Range"](0, 2 * rank_operand(input), 2)
    return OPS["Sum"](Reshape(dy, Reshape(pairs, [-1])), copies)


@Tile.expansion
def expand_tile(input: Tensor, multiples: Tensor, *, result: Fact) -> Any:
    counts = fact_of(multiples).sizes()
    if counts is None or result.shape is None:
        return NotImplemented
    walks = []
    for axis, (count, size) in enumerate(zip(counts, sizes_of(input), strict=True)):
        walks += [Walk(None, count), Walk(axis, size)]
    return regroup(view(input, walks), result.shape)
