"""Reading and changing shapes; joining, cutting and padding tensors."""

from __future__ import annotations

import inspect
import numbers
from typing import Any

import numpy as np

from plait._src.api import version
from plait._src.api.creation import sequence_mask
from plait._src.control.bodies import after
from plait._src.control.checks import checked
from plait._src.core import dtypes, shortcuts
from plait._src.core.conversion import convert_to_tensor, is_tensor_like
from plait._src.core.indexed_slices import IndexedSlices
from plait._src.core.naming import claimed_shape
from plait._src.core.registry import OPS
from plait._src.core.tensor import Tensor
from plait._src.core.tensor_shape import Dimension, TensorShape
from plait._src.frontend.counts import as_counts, require_counts
from plait._src.frontend.ragged_operations import joined
from plait._src.frontend.ragged_tensor import RaggedTensor
from plait._src.frontend.row_partitions import RaggedShape
from plait._src.frontend.scopes import graph_of
from plait._src.frontend.sparse_tensor import SparseTensor
from plait._src.ops.arithmetic import Maximum
from plait._src.ops.casting import Conj, cast_to
from plait._src.ops.creation import Range
from plait._src.ops.gathering import GatherV2, Where
from plait._src.ops.joining import ConcatV2, Pack, Pad, PadV2
from plait._src.ops.mirroring import MirrorPad
from plait._src.ops.operands import static_value
from plait._src.ops.plumbing import EnsureShape, Identity, IdentityN, StopGradient
from plait._src.ops.rearranging import BroadcastArgs, ReverseV2
from plait._src.ops.reductions import All
from plait._src.ops.shaping import (
    BroadcastTo,
    ExpandDims,
    Rank,
    Reshape,
    ShapeN,
    Size,
    Squeeze,
    Tile,
    Transpose,
    rank_operand,
    shape_constant,
    shape_vector,
)
from plait._src.ops.slicing import Split, SplitV, Unpack

__all__ = [
    "broadcast_dynamic_shape",
    "broadcast_static_shape",
    "broadcast_to",
    "concat",
    "ensure_shape",
    "expand_dims",
    "identity",
    "identity_n",
    "pad",
    "rank",
    "repeat",
    "reshape",
    "reverse",
    "shape",
    "shape_n",
    "size",
    "split",
    "squeeze",
    "stack",
    "stop_gradient",
    "tile",
    "transpose",
    "unstack",
]


def identity(input: Any, name: str | None = None) -> Any:
    """A tensor with the value that `input` has now."""
    # 1.15 makes slices dense here, and an optimizer then updates every row.
    if type(input) is IndexedSlices and version.RELEASES[2] == version.VERSION:
        values = Identity(input.values, name=name)
        return IndexedSlices(values, input.indices, input.dense_shape)
    if isinstance(input, (SparseTensor, RaggedTensor)):
        return input.with_values(Identity(input.values, name=name))
    return Identity.call(input, name=name)


def identity_n(input: Any, name: str | None = None) -> list[Tensor]:
    """`identity` of each tensor in a list, as one op."""
    return IdentityN(list(input), name=name)


def stop_gradient(input: Any, name: str | None = None) -> Tensor:
    """`input`, with no gradient flowing back through it."""
    return StopGradient.call(input, name=name)


def ensure_shape(x: Any, shape: Any, name: str | None = None) -> Tensor:
    """`x`, checked against `shape`: now if that can be done, and otherwise when it runs."""
    return EnsureShape(x, shape=claimed_shape(shape, graph_of([x])), name=name)


def shape(input: Any, out_type: Any = None, name: str | None = None) -> Tensor:
    """The sizes of `input`, as a vector."""
    dtype = dtypes.as_dtype(out_type or dtypes.int32)
    if isinstance(input, SparseTensor):
        return cast_to(input.dense_shape, dtype)
    if isinstance(input, RaggedTensor):
        return RaggedShape(input.bounding_shape(out_type=dtype), input.shape.rank)  # type: ignore[return-value]
    return shape_vector(convert_to_tensor(input), dtype, name)


def shape_n(input: Any, out_type: Any = dtypes.int32, name: str | None = None) -> list[Tensor]:
    """The sizes of each tensor in a list."""
    return ShapeN(list(input), out_type=out_type, name=name)


def size(input: Any, out_type: Any = None, name: str | None = None) -> Tensor:
    """The number of elements in `input`."""
    if isinstance(input, SparseTensor):
        return OPS["Prod"](shape(input, out_type), 0, name=name)
    x, dtype = convert_to_tensor(input), dtypes.as_dtype(out_type or dtypes.int32)
    count = x.shape.num_elements()
    if count is None:
        return Size(x, out_type=dtype, name=name)
    return shape_constant(np.array(count, dtypes.numpy_dtype(dtype)), name or "Size")


def rank(input: Any, name: str | None = None) -> Tensor:
    """The number of axes of `input`."""
    if isinstance(input, SparseTensor):
        return size(input.dense_shape, name=name)
    x = convert_to_tensor(input)
    if x.ndim is None:
        return Rank(x, name=name)
    return shape_constant(np.array(x.ndim, np.int32), name or "Rank")


@shortcuts.shortcut(
    "_x.reshape(shape)", shortcuts.EVERYDAY, when="_are_sizes(shape)", gives_array=True
)
def reshape(tensor: Any, shape: Any, name: str | None = None) -> Tensor:
    """The elements of `tensor`, in order, in another shape. One size may be -1."""
    return Reshape.call(tensor, shape, name=name)


def expand_dims(input: Any, axis: Any, name: str | None = None) -> Tensor:
    """`input`, with a new axis of size 1."""
    return ExpandDims.call(input, axis, name=name)


def squeeze(input: Any, axis: Any = None, name: str | None = None) -> Tensor:
    """`input` without the given axes, which have size 1, or else without every such axis."""
    axes = [axis] if isinstance(axis, numbers.Integral) else axis
    return Squeeze.call(input, squeeze_dims=axes, name=name)


@shortcuts.shortcut(
    "_x.transpose(perm)",
    shortcuts.EVERYDAY,
    when="perm is None or _are_sizes(perm)",
    gives_array=True,
)
def transpose(a: Any, perm: Any = None, conjugate: bool = False, name: str = "transpose") -> Tensor:
    """`a`, with its axes in the order `perm`, or else reversed."""
    if type(a) is not Tensor:
        a = convert_to_tensor(a)
    if conjugate and a.dtype.is_complex:
        a = Conj(a)
    if perm is None:
        rank = a.ndim
        if rank is None:
            perm = Range(Rank(a) - 1, -1, -1)
        else:
            perm = (1, 0) if rank == 2 else tuple(range(rank - 1, -1, -1))
    return Transpose.call(a, perm, name=name)


def broadcast_to(input: Any, shape: Any, name: str | None = None) -> Tensor:
    """`input`, repeated along new leading axes and along axes of size 1 until it has `shape`."""
    return BroadcastTo(input, shape, name=name)


def broadcast_dynamic_shape(shape_x: Any, shape_y: Any) -> Tensor:
    """The shape that two shape vectors broadcast to."""
    return BroadcastArgs(shape_x, shape_y)


def broadcast_static_shape(shape_x: TensorShape, shape_y: TensorShape) -> TensorShape:
    """What is known of the shape that two `TensorShape`s broadcast to."""
    if shape_x.rank is None or shape_y.rank is None:
        return TensorShape(None)
    count = max(shape_x.rank, shape_y.rank)
    sizes = []
    for pair in zip(
        *([1] * (count - len(s)) + s.as_list() for s in (shape_x, shape_y)), strict=True
    ):
        wide = set(pair) - {1, None}
        if len(wide) > 1:
            raise ValueError(f"Shapes {shape_x} and {shape_y} do not broadcast.")
        sizes.append(wide.pop() if wide else None if None in pair else 1)
    return TensorShape(sizes)


def tile(input: Any, multiples: Any, name: str | None = None) -> Tensor:
    """`input`, repeated as a whole so many times along each axis."""
    return Tile(input, multiples, name=name)


def repeat(input: Any, repeats: Any, axis: int | None = None, name: str | None = None) -> Tensor:
    """Each entry along `axis`, or each element, so many times in a row."""
    x = Reshape(input, [-1]) if axis is None else convert_to_tensor(input)
    if x.ndim is None:
        # A scalar counts as a vector of one.
        ones = BroadcastTo(1, [Maximum(1 - Rank(x), 0)])
        x = Reshape(x, ConcatV2([ones, shape_vector(x)], 0))
    x = Reshape(x, [1]) if x.ndim == 0 else x
    counts, name = as_counts(repeats, "`repeats`"), name or "Repeat"
    if counts.ndim not in (None, 0, 1):
        raise ValueError(f"`repeats` must be a scalar or a vector, not of shape {counts.shape}.")
    along: Any = axis or 0
    if x.ndim is not None and not -x.ndim <= along < x.ndim:
        raise ValueError(f"The axis {axis} is not in [{-x.ndim}, {x.ndim}).")
    along += rank_operand(x) if along < 0 else 0
    known = static_value(counts)
    if known is None:
        # No op below would refuse every negative count.
        is_valid = All(Reshape(counts >= 0, [-1]), 0)
        with after(checked(is_valid, "`repeats` must not be negative.")):
            counts = Identity(counts)
    sizes = shape_vector(x)
    front, length, back = sizes[:along], sizes[along : along + 1], sizes[along + 1 :]
    if counts.shape.num_elements() == 1:
        count = Reshape(counts, [1])
        copies = BroadcastTo(ExpandDims(x, along + 1), ConcatV2([front, length, count, back], 0))
        return Reshape(copies, ConcatV2([front, length * count, back], 0), name=name)
    if counts.ndim == 1 and x.ndim is not None:
        counts.shape.assert_is_compatible_with(x.shape[along : along + 1])
    if known is not None and (known < 0).any():
        raise ValueError(f"`repeats` must not be negative, but it is {known}.")
    counts = BroadcastTo(counts, length)
    if known is None or static_value(length) is None:
        return GatherV2(x, Where(sequence_mask(counts))[:, 0], along, name=name)
    return GatherV2(x, np.repeat(np.arange(known.size), known), along, name=name)


def reverse(tensor: Any, axis: Any, name: str | None = None) -> Tensor:
    """`tensor`, backwards along each axis in the list `axis`."""
    return ReverseV2(tensor, axis, name=name)


@shortcuts.shortcut(
    "_kernel(_arrays_of(values), axis)",
    shortcuts.EVERYDAY,
    when="type(axis) is int",
    kernel=inspect.unwrap(np.concatenate),
    gives_array=True,
    of_list=True,
)
def concat(values: Any, axis: Any, name: str = "concat") -> Tensor:
    """`values`, end to end along an axis that they have."""
    if type(values) is not list:
        values = list(values) if isinstance(values, (list, tuple)) else [values]
    if RaggedTensor in map(type, values):
        parts = [x if type(x) is RaggedTensor else RaggedTensor.from_tensor(x) for x in values]
        return joined(parts, axis) if len(parts) > 1 else parts[0]  # type: ignore[return-value]
    if len(values) == 1:
        return Identity(values[0], name=name)
    return ConcatV2.call(values, axis, name=name)


def stack(values: Any, axis: int = 0, name: str = "stack") -> Tensor:
    """`values`, which have one shape, side by side along a new axis."""
    if axis == 0 and not (isinstance(values, (list, tuple)) and any(map(is_tensor_like, values))):
        return convert_to_tensor(values, name=name)
    values = list(values)
    rank = convert_to_tensor(values[0]).ndim if axis else None
    if rank is not None and not -rank - 1 <= axis <= rank:
        raise ValueError(f"The axis {axis} is not in [{-rank - 1}, {rank + 1}).")
    return Pack.call(values, axis=axis, name=name)


def unstack(
    value: Any, num: int | None = None, axis: int = 0, name: str = "unstack"
) -> list[Tensor]:
    """Each entry of one axis, as a tensor without that axis."""
    x = convert_to_tensor(value)
    if num is None and x.ndim is not None:
        if not -x.ndim <= axis < x.ndim:
            raise ValueError(f"The axis {axis} is not in [{-x.ndim}, {x.ndim}).")
        num = x.shape.as_list()[axis]
    if num is None:
        raise ValueError(f"The shape {x.shape} does not say how many tensors to make. Pass `num`.")
    require_counts(num, "`num`")
    return Unpack.call(x, num=num, axis=axis, name=name)


def split(
    value: Any, num_or_size_splits: Any, axis: Any = 0, num: int | None = None, name: str = "split"
) -> list[Tensor]:
    """`value`, cut along an axis into so many equal parts, or into parts of the given sizes."""
    if isinstance(num_or_size_splits, (int, numbers.Integral, Dimension)):
        require_counts(num_or_size_splits, "The number of parts")
        return Split.call(axis, value, num_split=num_or_size_splits, name=name)
    sizes = convert_to_tensor(num_or_size_splits)
    if sizes.ndim == 0:
        raise ValueError("The number of parts must be a Python int, not a tensor.")
    if num is None and isinstance(num_or_size_splits, (list, tuple)):
        num = len(num_or_size_splits)
    elif num is None and sizes.ndim is not None:
        num = sizes.shape.as_list()[0]
    if num is None:
        raise ValueError(f"Sizes of shape {sizes.shape} do not say how many there are. Pass `num`.")
    return SplitV(value, sizes, axis, num_split=num, name=name)


def pad(
    tensor: Any,
    paddings: Any,
    mode: str = "CONSTANT",
    constant_values: Any = 0,
    name: str | None = None,
) -> Tensor:
    """`tensor`, with `paddings[axis]` entries before and after it on each axis."""
    mode = mode.upper()
    if mode in ("REFLECT", "SYMMETRIC"):
        return MirrorPad(tensor, paddings, mode=mode, name=name)
    if mode != "CONSTANT":
        raise ValueError(f"`mode` must be CONSTANT, REFLECT or SYMMETRIC, not {mode!r}.")
    if isinstance(constant_values, numbers.Number) and constant_values == 0:
        return Pad(tensor, paddings, name=name)
    return PadV2(convert_to_tensor(tensor), paddings, constant_values, name=name)
