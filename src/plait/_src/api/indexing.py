"""Picking parts of a tensor by position or by mask, and writing parts back."""

from __future__ import annotations

from typing import Any

from plait._src.api.creation import along_axis
from plait._src.control.checks import errors_wait, unranked
from plait._src.core import dtypes
from plait._src.core.conversion import convert_to_tensor
from plait._src.core.tensor import Tensor
from plait._src.frontend.counts import require_counts
from plait._src.frontend.ragged_operations import gathered, refusal
from plait._src.frontend.ragged_tensor import RaggedTensor
from plait._src.ops import scattering, subscripts
from plait._src.ops.creation import OnesLike, Range
from plait._src.ops.gathering import GatherV2
from plait._src.ops.joining import ConcatV2
from plait._src.ops.logic import SelectV2
from plait._src.ops.operands import known_number, static_integer
from plait._src.ops.readings import tighten_selection
from plait._src.ops.shaping import BroadcastTo, rank_operand, shape_vector
from plait._src.ops.slicing import Slice
from plait._src.ops.strided_slices import StridedSlice

__all__ = [
    "boolean_mask",
    "gather",
    "gather_nd",
    "newaxis",
    "scatter_nd",
    "slice",
    "strided_slice",
    "tensor_scatter_nd_add",
    "tensor_scatter_nd_max",
    "tensor_scatter_nd_min",
    "tensor_scatter_nd_sub",
    "tensor_scatter_nd_update",
    "where",
]

newaxis = None


def _require_width(sizes: Any, positions: Any, what: str) -> None:
    """Plain numbers take the type of the positions beside them, and must not wrap to do so."""
    if getattr(positions, "dtype", None) != dtypes.int64:
        require_counts(sizes, what)


def slice(input_: Any, begin: Any, size: Any, name: str | None = None) -> Tensor:
    """The block of shape `size` that starts at `begin`. A size of -1 takes the rest of an axis."""
    _require_width(size, begin, "`size`")
    return Slice(input_, begin, size, name=name)


def strided_slice(
    input_: Any,
    begin: Any,
    end: Any,
    strides: Any = None,
    begin_mask: int = 0,
    end_mask: int = 0,
    ellipsis_mask: int = 0,
    new_axis_mask: int = 0,
    shrink_axis_mask: int = 0,
    var: Any = None,
    name: str | None = None,
) -> Tensor:
    """A subscript, spelled as vectors of bounds and as masks with a bit for each entry."""
    if var is not None:
        raise NotImplementedError("`var` is not supported. Write variable[...].assign(value).")
    return StridedSlice(
        input_,
        begin,
        end,
        OnesLike(begin) if strides is None else strides,
        begin_mask=begin_mask,
        end_mask=end_mask,
        ellipsis_mask=ellipsis_mask,
        new_axis_mask=new_axis_mask,
        shrink_axis_mask=shrink_axis_mask,
        name=name,
    )


def gather(
    params: Any,
    indices: Any,
    validate_indices: Any = None,
    axis: Any = None,
    batch_dims: int = 0,
    name: str | None = None,
) -> Tensor:
    """The entries `indices` of one axis, by default the first after the batch axes."""
    if type(batch_dims) is not int:
        batch_dims = known_number(batch_dims, "batch_dims")
    axis = batch_dims if axis is None else axis
    if batch_dims and RaggedTensor in (type(params), type(indices)):
        raise NotImplementedError(refusal("`gather` with `batch_dims`"))
    if isinstance(params, RaggedTensor) and axis == 0 and convert_to_tensor(indices).ndim == 1:
        return gathered(params, indices)  # type: ignore[return-value]
    if isinstance(params, RaggedTensor) and axis == 0 and convert_to_tensor(indices).ndim == 0:
        return params[convert_to_tensor(indices)]
    if isinstance(indices, RaggedTensor) and axis == 0:
        return indices.with_values(GatherV2(params, indices.values, 0, name=name))  # type: ignore[return-value]
    return GatherV2.call(params, indices, axis, batch_dims=batch_dims, name=name)


def gather_nd(
    params: Any,
    indices: Any,
    batch_dims: int = 0,
    name: str | None = None,
    bad_indices_policy: str = "",
) -> Tensor:
    """`params[i, j, ...]` for each row `[i, j, ...]` along the last axis of `indices`."""
    if batch_dims := known_number(batch_dims, "batch_dims"):
        params = convert_to_tensor(params)
        indices = _with_batch_positions(params, convert_to_tensor(indices), int(batch_dims))
    return scattering.GatherNd(params, indices, bad_indices_policy=bad_indices_policy, name=name)


def _with_batch_positions(params: Tensor, indices: Tensor, batch_dims: int) -> Tensor:
    """`indices`, with each row's own place in the batch in front of it."""
    for x in (params, indices):
        if batch_dims < 0 or (x.ndim is not None and batch_dims >= x.ndim):
            raise ValueError(f"A tensor of shape {x.shape} cannot have {batch_dims} batch axes.")
    dtype = indices.dtype.base_dtype
    sizes, column = shape_vector(params, dtype), ConcatV2([shape_vector(indices)[:-1], [1]], 0)
    places = [
        BroadcastTo(along_axis(Range(0, sizes[axis], 1), rank_operand(indices) - 1 - axis), column)
        for axis in range(batch_dims)
    ]
    return ConcatV2([*places, indices], -1)


def scatter_nd(
    indices: Any, updates: Any, shape: Any, bad_indices_policy: str = "", name: str | None = None
) -> Tensor:
    """Zeros of `shape`, with `updates` added to the blocks that `indices` point to."""
    _require_width(shape, indices, "`shape`")
    policy = bad_indices_policy
    return scattering.ScatterNd(indices, updates, shape, bad_indices_policy=policy, name=name)


def tensor_scatter_nd_update(
    tensor: Any, indices: Any, updates: Any, name: str | None = None
) -> Tensor:
    """`tensor`, with `updates` in place of the blocks that `indices` point to."""
    return scattering.TensorScatterUpdate(tensor, indices, updates, name=name)


def tensor_scatter_nd_add(
    tensor: Any, indices: Any, updates: Any, bad_indices_policy: str = "", name: str | None = None
) -> Tensor:
    """`tensor`, with `updates` added to the blocks that `indices` point to."""
    policy = bad_indices_policy
    return scattering.TensorScatterAdd(
        tensor, indices, updates, bad_indices_policy=policy, name=name
    )


def tensor_scatter_nd_sub(
    tensor: Any, indices: Any, updates: Any, bad_indices_policy: str = "", name: str | None = None
) -> Tensor:
    """`tensor`, with `updates` taken from the blocks that `indices` point to."""
    policy = bad_indices_policy
    return scattering.TensorScatterSub(
        tensor, indices, updates, bad_indices_policy=policy, name=name
    )


def tensor_scatter_nd_min(
    tensor: Any, indices: Any, updates: Any, bad_indices_policy: str = "", name: str | None = None
) -> Tensor:
    """`tensor`, with the blocks that `indices` point to lowered to at most `updates`."""
    policy = bad_indices_policy
    return scattering.TensorScatterMin(
        tensor, indices, updates, bad_indices_policy=policy, name=name
    )


def tensor_scatter_nd_max(
    tensor: Any, indices: Any, updates: Any, bad_indices_policy: str = "", name: str | None = None
) -> Tensor:
    """`tensor`, with the blocks that `indices` point to raised to at least `updates`."""
    policy = bad_indices_policy
    return scattering.TensorScatterMax(
        tensor, indices, updates, bad_indices_policy=policy, name=name
    )


def boolean_mask(tensor: Any, mask: Any, axis: Any = None, name: str = "boolean_mask") -> Tensor:
    """The entries where `mask` is true. Its axes match those of `tensor` from `axis` on."""
    axis = 0 if axis is None else axis
    if type(axis) is not int:
        given = convert_to_tensor(axis, dtypes.int32)
        known = static_integer(given)
        axis = given if known is None else known
    mask = convert_to_tensor(mask)
    mask = unranked(mask) if mask.ndim == 0 and errors_wait() else mask
    return subscripts.boolean_mask(convert_to_tensor(tensor), mask, axis, name)


def where(condition: Any, x: Any = None, y: Any = None, name: str | None = None) -> Tensor:
    """`x` where `condition` holds and `y` elsewhere. Alone, the positions where it holds."""
    if x is None and y is None:
        condition = convert_to_tensor(condition)
        return subscripts.true_positions(condition, condition, name)
    if x is None or y is None:
        raise ValueError("Pass both `x` and `y`, or neither.")
    return tighten_selection(SelectV2.call(condition, x, y, name=name))
