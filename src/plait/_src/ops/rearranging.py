"""Ops that put a tensor's elements in another order, and two that work on orders and shapes."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from plait._src.core import dtypes, errors
from plait._src.core.dtypes import ANY, INDICES
from plait._src.core.facts import Fact, fact_of_sizes
from plait._src.core.registry import op
from plait._src.core.signature import T, Tidx
from plait._src.core.tensor import Tensor, fact_of, sizes_of
from plait._src.ops.operands import folded, vector_length
from plait._src.ops.primitives import Sizes, Walk, permute, regroup, view
from plait._src.shapes.requirements import (
    ShapeError,
    broadcast_shapes,
    normalize_axis,
    require_equal,
    require_rank,
)
from plait._src.shapes.sizes import Shape, Size, maximum


def reverse_shape(tensor: Fact, axis: Fact) -> Shape:
    vector_length(axis, "`axis`")
    # TensorFlow returns a scalar without a look at the axes.
    if tensor.shape:
        axes = [normalize_axis(a, len(tensor.shape)) for a in axis.integers() or ()]
        if len(set(axes)) != len(axes):
            raise ShapeError(f"got an axis twice in {axes}")
    return tensor.shape


@op(T=ANY, Tidx=INDICES, shape=reverse_shape, carries_values=True)
def ReverseV2(tensor: T, axis: Tidx) -> T:
    """`tensor`, backwards along each of `axis`."""
    return np.flip(tensor, axis.tolist()) if tensor.ndim and tensor.size else tensor


@ReverseV2.gradient
def reverse_gradient(dy: Tensor, tensor: Tensor, axis: Tensor) -> Tensor:
    return ReverseV2(dy, folded(axis))


@ReverseV2.expansion
def expand_reverse(tensor: Tensor, axis: Tensor) -> Any:
    axes, shape = fact_of(axis).integers(), sizes_of(tensor)
    if axes is None:
        return NotImplemented
    steps = [-1 if a in axes or a - len(shape) in axes else 1 for a in range(len(shape))]
    walks = [Walk(a, size, steps[a]) for a, size in enumerate(shape)]
    return view(tensor, walks, [0 if walk.step == 1 else walk.size - 1 for walk in walks])


def permutation_shape(x: Fact) -> Shape:
    return require_rank(x.shape, 1, "its input")


@op(T=INDICES, shape=permutation_shape, differentiable=False)
def InvertPermutation(x: T) -> T:
    """The permutation that undoes `x`."""
    inverse = np.argsort(x)
    if not np.array_equal(x[inverse], np.arange(x.size)):
        raise errors.invalid_argument(f"{x} does not hold each of [0, {x.size}) once.")
    return inverse.astype(x.dtype)


def broadcast_args_fact(s0: Fact, s1: Fact) -> Fact:
    (left,), (right,) = (require_rank(fact.shape, 1, "each shape") for fact in (s0, s1))
    if s0.value is None or s1.value is None:
        return Fact(s0.dtype, (maximum(left, right),))
    shape = broadcast_shapes(s0.as_shape(), s1.as_shape()) or ()
    return fact_of_sizes(s0.dtype, shape, (len(shape),))


@op(T=INDICES, shape=broadcast_args_fact, differentiable=False)
def BroadcastArgs(s0: T, s1: T) -> T:
    """The shape that two shapes broadcast to."""
    return np.array(broadcast_shapes(tuple(s0.tolist()), tuple(s1.tolist())), s0.dtype)


@BroadcastArgs.expansion
def expand_broadcast_args(s0: Tensor, s1: Tensor, *, result: Fact) -> Any:
    left, right = fact_of(s0).sizes(), fact_of(s1).sizes()
    if left is None or right is None:
        return NotImplemented
    return Sizes(values=broadcast_shapes(left, right), shape=result.shape, dtype=s0.dtype)


# An image's sizes are products of these factors: batch (n), rows and columns of blocks (h, w),
# rows and columns within a block (i, j) and channels (c). Each word is one axis.
_DEEP = {"NHWC": "n h w ijc", "NCHW": "n ijc h w"}
_WIDE = {"NHWC": "n hi wj c", "NCHW": "n c hi wj"}

_Layout = tuple[list[Size], list[int], tuple[Size, ...]]


def _layout(shape: Shape, block: int, data_format: str, deepen: bool) -> _Layout:
    """How to move blocks: the input's factors, their new order, and the output's shape."""
    if block < 2:
        raise ShapeError(f"needs a block size of at least 2, but got {block}")
    if data_format not in _DEEP:
        raise ShapeError(f"needs the data format NHWC or NCHW, but got {data_format!r}")
    source, target = _DEEP[data_format], _WIDE[data_format]
    if deepen:
        source, target = target, source
    factors: dict[str, Size] = {"i": block, "j": block}
    scales = {word: block ** (len(word) - 1) for word in f"{source} {target}".split()}
    for word, size in zip(source.split(), require_rank(shape, 4, "its input"), strict=True):
        scale = scales[word]
        message = f"needs a size that is a multiple of {scale}, but got {{}} and not {{}}"
        require_equal(size, size // scale * scale, message)
        factors[word.strip("ij")] = size // scale
    before, after = source.replace(" ", ""), target.replace(" ", "")
    result = tuple(factors[word.strip("ij")] * scales[word] for word in target.split())
    return [factors[name] for name in before], [before.index(name) for name in after], result


def _move_blocks(input: T, block_size: int, data_format: str, deepen: bool) -> T:
    layout: Sequence[Any] = _layout(input.shape, block_size, data_format, deepen)
    return input.reshape(layout[0]).transpose(layout[1]).reshape(layout[2])


def _block_shape(deepen: bool) -> Callable[..., Shape]:
    def rule(input: Fact, *, block_size: int, data_format: str) -> Shape:
        return _layout(input.shape, block_size, data_format, deepen)[2]

    return rule


def _block_expansion(deepen: bool) -> Callable[..., Tensor]:
    def expand(input: Tensor, *, block_size: int, data_format: str) -> Tensor:
        factors, order, shape = _layout(sizes_of(input), block_size, data_format, deepen)
        return regroup(permute(regroup(input, factors), order), shape)

    return expand


_PLAIN = ANY - {dtypes.resource, dtypes.variant}


@op(T=_PLAIN, shape=_block_shape(deepen=False), self_checking=True)
def DepthToSpace(input: T, *, block_size: int, data_format: str = "NHWC") -> T:
    """A larger image, in which each pixel's channels have become a square block of pixels."""
    return _move_blocks(input, block_size, data_format, deepen=False)


@op(T=_PLAIN, shape=_block_shape(deepen=True), self_checking=True)
def SpaceToDepth(input: T, *, block_size: int, data_format: str = "NHWC") -> T:
    """A smaller image, in which each square block has become the channels of one pixel."""
    return _move_blocks(input, block_size, data_format, deepen=True)


@DepthToSpace.gradient
def depth_to_space_gradient(dy: Tensor, _: Tensor, *, block_size: int, data_format: str) -> Tensor:
    return SpaceToDepth(dy, block_size=block_size, data_format=data_format)


@SpaceToDepth.gradient
def space_to_depth_gradient(dy: Tensor, _: Tensor, *, block_size: int, data_format: str) -> Tensor:
    return DepthToSpace(dy, block_size=block_size, data_format=data_format)


DepthToSpace.expansion(_block_expansion(deepen=False))
SpaceToDepth.expansion(_block_expansion(deepen=True))
