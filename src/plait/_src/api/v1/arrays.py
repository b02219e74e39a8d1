"""The array functions whose version 1 arguments differ, and those that only version 1 has."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from plait._src.api import arrays, creation, indexing, ordering
from plait._src.api.v1.synonyms import either
from plait._src.core import dtypes
from plait._src.core.conversion import from_array
from plait._src.core.graph import executing_eagerly
from plait._src.core.tensor import Tensor
from plait._src.ops.creation import zero_of
from plait._src.ops.logic import Select
from plait._src.ops.readings import tighten_selection
from plait._src.ops.shaping import Shape

__all__ = [
    "batch_gather",
    "boolean_mask",
    "constant",
    "convert_to_tensor",
    "expand_dims",
    "gather",
    "gather_nd",
    "lin_space",
    "ones_like",
    "pad",
    "reverse_v2",
    "scatter_nd",
    "shape",
    "size",
    "squeeze",
    "tensor_scatter_add",
    "tensor_scatter_nd_add",
    "tensor_scatter_nd_sub",
    "tensor_scatter_sub",
    "tensor_scatter_update",
    "transpose",
    "where",
    "where_v2",
    "zeros_like",
]


def constant(
    value: Any,
    dtype: Any = None,
    shape: Any = None,
    name: str = "Const",
    verify_shape: bool = False,
) -> Tensor:
    """A tensor of a value that is known now. In a graph, the last value fills out `shape`."""
    if shape is None or executing_eagerly():
        return creation.constant(value, dtype, shape, name)
    array, sizes = creation.constant_array(value, dtype), creation.constant_sizes(shape)
    if verify_shape and list(array.shape) != sizes:
        raise TypeError(f"Expected a value of shape {sizes}, but got {list(array.shape)}.")
    if array.size > math.prod(sizes) > 0:
        raise ValueError(f"A constant of shape {sizes} cannot hold {array.size} values.")
    values = array.ravel()
    last = values[-1:] if values.size else zero_of(dtypes.as_dtype(array.dtype))
    result = np.full(math.prod(sizes), last, array.dtype)
    result[: values.size] = values[: result.size]
    return from_array(result.reshape(sizes), name)


def convert_to_tensor(
    value: Any,
    dtype: Any = None,
    name: str | None = None,
    preferred_dtype: Any = None,
    dtype_hint: Any = None,
) -> Tensor:
    """The tensor for a tensor, a variable, an array, or Python numbers, text or lists of them."""
    hint = either(dtype_hint=dtype_hint, preferred_dtype=preferred_dtype)
    return creation.convert_to_tensor(value, dtype, hint, name)


def zeros_like(
    tensor: Any, dtype: Any = None, name: str | None = None, optimize: bool = True
) -> Tensor:
    """Zeros of the shape of `tensor`. With `optimize`, known sizes make a constant."""
    if optimize:
        return creation.zeros_like(tensor, dtype, name)
    x = creation.convert_to_tensor(tensor)
    return creation.zeros(Shape(x), dtype or x.dtype, name or "zeros_like")


def ones_like(
    tensor: Any, dtype: Any = None, name: str | None = None, optimize: bool = True
) -> Tensor:
    """Ones of the shape of `tensor`. With `optimize`, known sizes make a constant."""
    if optimize:
        return creation.ones_like(tensor, dtype, name)
    x = creation.convert_to_tensor(tensor)
    return creation.ones(Shape(x), dtype or x.dtype, name or "ones_like")


def shape(input: Any, name: str | None = None, out_type: Any = dtypes.int32) -> Tensor:
    """The sizes of `input`, as a vector."""
    return arrays.shape(input, out_type, name)


def size(input: Any, name: str | None = None, out_type: Any = dtypes.int32) -> Tensor:
    """The number of elements in `input`."""
    return arrays.size(input, out_type, name)


def expand_dims(input: Any, axis: Any = None, name: str | None = None, dim: Any = None) -> Tensor:
    """`input`, with a new axis of size 1."""
    axis = either(axis=axis, dim=dim)
    if axis is None:
        raise ValueError("expand_dims needs an `axis`.")
    return arrays.expand_dims(input, axis, name)


def squeeze(
    input: Any, axis: Any = None, name: str | None = None, squeeze_dims: Any = None
) -> Tensor:
    """`input` without the given axes, which have size 1, or else without every such axis."""
    return arrays.squeeze(input, either(axis=axis, squeeze_dims=squeeze_dims), name)


def transpose(a: Any, perm: Any = None, name: str = "transpose", conjugate: bool = False) -> Tensor:
    """`a`, with its axes in the order `perm`, or else reversed."""
    return arrays.transpose(a, perm, conjugate, name)


def pad(
    tensor: Any,
    paddings: Any,
    mode: str = "CONSTANT",
    name: str | None = None,
    constant_values: Any = 0,
) -> Tensor:
    """`tensor`, with `paddings[axis]` entries before and after it on each axis."""
    return arrays.pad(tensor, paddings, mode, constant_values, name)


def gather(
    params: Any,
    indices: Any,
    validate_indices: Any = None,
    name: str | None = None,
    axis: Any = None,
    batch_dims: int = 0,
) -> Tensor:
    """The entries `indices` of one axis, by default the first after the batch axes."""
    return indexing.gather(params, indices, validate_indices, axis, batch_dims, name)


def batch_gather(params: Any, indices: Any, name: str | None = None) -> Tensor:
    """`gather`, in which every axis of `indices` but the last is a batch axis."""
    indices = creation.convert_to_tensor(indices)
    if not indices.ndim:
        raise ValueError(f"Indices of shape {indices.shape} do not show their batch axes.")
    return indexing.gather(params, indices, batch_dims=indices.ndim - 1, name=name)


def gather_nd(params: Any, indices: Any, name: str | None = None, batch_dims: int = 0) -> Tensor:
    """`params[i, j, ...]` for each row `[i, j, ...]` along the last axis of `indices`."""
    return indexing.gather_nd(params, indices, batch_dims, name)


def scatter_nd(indices: Any, updates: Any, shape: Any, name: str | None = None) -> Tensor:
    """Zeros of `shape`, with `updates` added to the blocks that `indices` point to."""
    return indexing.scatter_nd(indices, updates, shape, name=name)


def tensor_scatter_nd_add(
    tensor: Any, indices: Any, updates: Any, name: str | None = None
) -> Tensor:
    """`tensor`, with `updates` added to the blocks that `indices` point to."""
    return indexing.tensor_scatter_nd_add(tensor, indices, updates, name=name)


def tensor_scatter_nd_sub(
    tensor: Any, indices: Any, updates: Any, name: str | None = None
) -> Tensor:
    """`tensor`, with `updates` taken from the blocks that `indices` point to."""
    return indexing.tensor_scatter_nd_sub(tensor, indices, updates, name=name)


def boolean_mask(tensor: Any, mask: Any, name: str = "boolean_mask", axis: Any = None) -> Tensor:
    """The entries where `mask` is true. Its axes match those of `tensor` from `axis` on."""
    return indexing.boolean_mask(tensor, mask, axis, name)


def where(condition: Any, x: Any = None, y: Any = None, name: str | None = None) -> Tensor:
    """Like `where_v2`, but nothing broadcasts, and a vector `condition` chooses whole rows."""
    if x is None or y is None:
        return indexing.where(condition, x, y, name)
    return tighten_selection(Select(condition, x, y, name=name))


def reverse_sequence(
    input: Any,
    seq_lengths: Any,
    seq_axis: int | None = None,
    batch_axis: int | None = None,
    name: str | None = None,
    seq_dim: int | None = None,
    batch_dim: int | None = None,
) -> Tensor:
    """Each sequence of a batch with its first so many steps reversed."""
    seq_axis = either(seq_axis=seq_axis, seq_dim=seq_dim)
    batch_axis = either(batch_axis=batch_axis, batch_dim=batch_dim)
    return ordering.reverse_sequence(input, seq_lengths, seq_axis, batch_axis, name)


lin_space = creation.linspace
reverse_v2 = arrays.reverse
tensor_scatter_add = tensor_scatter_nd_add
tensor_scatter_sub = tensor_scatter_nd_sub
tensor_scatter_update = indexing.tensor_scatter_nd_update
where_v2 = indexing.where
matrix_band_part = ordering.band_part
