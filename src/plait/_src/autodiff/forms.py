"""The forms that a gradient takes, and their sums.

A variable's handle carries the gradient of its value. A list's gradient is a list of the same
length, in which an unset element stands for zeros.
"""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from plait._src.core import dtypes
from plait._src.core.conversion import convert_to_tensor, from_array
from plait._src.core.dtypes import DType
from plait._src.core.indexed_slices import IndexedSlices
from plait._src.core.tensor import Tensor, fact_of, is_eager, shape_of
from plait._src.ops.arithmetic import AddN, AddV2
from plait._src.ops.casting import Cast
from plait._src.ops.creation import Fill, ZerosLike
from plait._src.ops.joining import ConcatV2
from plait._src.ops.lists import (
    TensorListAdd,
    TensorListGetItem,
    TensorListLength,
    TensorListReserve,
    TensorListSetItem,
)
from plait._src.ops.plumbing import EnsureShape
from plait._src.ops.shaping import shape_vector
from plait._src.ops.tensor_list import zeros_of
from plait._src.ops.variables import ReadVariableOp
from plait._src.shapes.requirements import numbers_of, proves_numbers


class ItemGradients(NamedTuple):
    """The gradient of the list `source` where it is not zero, as pairs of index and gradient.

    A loop that reads one element in each step would otherwise add whole lists in each step.
    """

    source: Tensor
    items: list[tuple[Tensor, Tensor]]


Gradient: TypeAlias = Tensor | IndexedSlices | ItemGradients

_HOLDERS = frozenset({dtypes.resource, dtypes.variant})


def held_dtype(tensor: Tensor) -> DType | None:
    """The dtype inside a handle or a list, if it is known."""
    if is_eager(tensor):
        return getattr(tensor._value.item(), "dtype", None)  # A table has none.
    content = fact_of(tensor).content
    return None if content is None else content.dtype


def carries_gradient(tensor: Tensor) -> bool:
    dtype: DType | None = tensor.dtype._base
    if dtype in _HOLDERS:
        dtype = held_dtype(tensor)
        return dtype is None or dtype in _HOLDERS or dtype in dtypes.INEXACT
    return dtype in dtypes.INEXACT


def element_shape(pattern: Sequence[Any] | None) -> Any:
    """The numbers in a shape, as the list ops take them."""
    numbers = None if pattern is None else numbers_of(tuple(pattern))
    return -1 if numbers is None else np.array([-1 if n is None else n for n in numbers], np.int32)


def zeros(shape: Any, dtype: DType) -> Tensor:
    return Fill(shape, from_array(zeros_of(dtype, ())))


def value_behind(tensor: Tensor) -> Tensor:
    """The tensor whose shape the gradient of `tensor` has."""
    if tensor.dtype is dtypes.resource:
        return ReadVariableOp(tensor, dtype=held_dtype(tensor))
    return tensor


def zero_gradient(tensor: Tensor) -> Tensor:
    if tensor.dtype is not dtypes.variant:
        value = value_behind(tensor)
        return zeros(shape_vector(value), value.dtype._base)
    dtype = held_dtype(tensor)
    if dtype is None:
        return ZerosLike(tensor)
    return TensorListReserve(-1, TensorListLength(tensor), element_dtype=dtype)


def with_shape_of(tensor: Tensor, model: Tensor) -> Tensor:
    """`tensor`, checked for whichever numbers in the shape of `model` its own does not prove."""
    wanted, known = shape_of(model), shape_of(tensor)
    if wanted is None or wanted == known or tensor.dtype is not tensor.dtype._base:
        return tensor
    claim = numbers_of(wanted) or ()
    return tensor if proves_numbers(known, claim) else EnsureShape(tensor, shape=claim)


def dense(gradient: Gradient) -> Tensor:
    if type(gradient) is Tensor:
        return gradient
    if isinstance(gradient, ItemGradients):
        return _add_items(zero_gradient(gradient.source), gradient.items)
    return convert_to_tensor(gradient)


def _add_items(total: Tensor, items: Sequence[tuple[Tensor, Tensor]]) -> Tensor:
    for index, item in items:
        old = TensorListGetItem(total, index, shape_vector(item), element_dtype=item.dtype)
        add = TensorListAdd if item.dtype is dtypes.variant else AddV2
        total = TensorListSetItem(total, index, add(item, old))
    return total


def _concatenated(parts: Sequence[IndexedSlices]) -> IndexedSlices:
    indices = [part.indices for part in parts]
    if len({index.dtype for index in indices}) > 1:
        indices = [Cast(index, DstT=dtypes.int64) for index in indices]
    values = ConcatV2([part.values for part in parts], 0)
    return IndexedSlices(values, ConcatV2(indices, 0), parts[0].dense_shape)


def add_up(parts: Sequence[Any]) -> Gradient:
    """The sum of gradients of one tensor. It is sparse if they all are."""
    if len(parts) == 1:
        return parts[0]
    if all(isinstance(part, IndexedSlices) for part in parts):
        return _concatenated(parts)
    sparse = [part for part in parts if isinstance(part, ItemGradients)]
    whole = [dense(part) for part in parts if not isinstance(part, ItemGradients)]
    if not sparse and whole[0].dtype is not dtypes.variant:
        return AddV2(*whole) if len(whole) == 2 else AddN(whole)
    items = [item for part in sparse for item in part.items]
    if not whole:
        return ItemGradients(sparse[0].source, items)
    return _add_items(functools.reduce(TensorListAdd, whole), items)


def rows_of(slices: Any) -> list[Tensor]:
    """The values and indices of `IndexedSlices`, in the types that `no_rows` gives."""
    return [slices.values, Cast(slices.indices, DstT=dtypes.int64)]


def no_rows(source: Tensor) -> list[Tensor]:
    """The values and indices of a sparse gradient of `source` that is all zeros."""
    value = value_behind(source)
    shape = ConcatV2([np.zeros(1, np.int32), shape_vector(value)[1:]], 0)
    return [zeros(shape, value.dtype._base), zeros([0], dtypes.int64)]
