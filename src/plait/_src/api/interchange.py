"""Tensors to and from `TensorProto` and DLPack."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from plait._src.api.creation import constant_array, constant_sizes
from plait._src.core import dtypes, errors
from plait._src.core.conversion import convert_to_tensor
from plait._src.core.facts import Array, dtype_of_array
from plait._src.core.tensor import DLPACK_CPU, Tensor, is_eager
from plait._src.formats.schema import message_class
from plait._src.formats.tensors import array_from_proto, write_array, write_shape


def is_symbolic_tensor(tensor: Any) -> bool:
    """Whether this is a tensor of a graph, which has no value yet."""
    return type(tensor) is Tensor and not is_eager(tensor)


def make_ndarray(tensor: Any) -> Array:
    """A new array with the value of a `TensorProto`."""
    return np.array(array_from_proto(tensor))


def make_tensor_proto(
    values: Any,
    dtype: Any = None,
    shape: Any = None,
    verify_shape: bool = False,
    allow_broadcast: bool = False,
) -> Any:
    """A `TensorProto` of `values`. If `shape` has more elements, the last value fills them."""
    if allow_broadcast and verify_shape:
        raise ValueError("`allow_broadcast` and `verify_shape` exclude each other.")
    if isinstance(values, message_class("TensorProto")):
        return values
    array = constant_array(values, dtype)
    sizes = array.shape if shape is None else tuple(constant_sizes(shape))
    count = math.prod(sizes)
    if (verify_shape and sizes != array.shape) or (
        allow_broadcast and array.shape not in ((), (1,)) and array.size != count
    ):
        raise TypeError(f"Expected values of shape {sizes}, but they have {array.shape}.")
    if array.size > count:
        raise ValueError(f"The shape {sizes} cannot hold {array.size} values.")
    kind = dtype_of_array(array) if dtype is None else dtypes.as_dtype(dtype).base_dtype
    proto = message_class("TensorProto")(dtype=kind.as_datatype_enum)
    if array.size == count > 0 and not (kind is dtypes.bool or kind.is_complex):
        write_array(proto, array, kind)
    else:
        # A single value is appended to its type's list, and only a list may be short.
        for index in np.ndindex(array.shape):
            write_array(proto, array[(*index, ...)], kind)
    proto.tensor_shape.Clear()
    write_shape(proto.tensor_shape, sizes)
    return proto


def to_dlpack(tf_tensor: Any) -> Any:
    """A DLPack capsule with a copy of an eager tensor."""
    try:
        return convert_to_tensor(tf_tensor).__dlpack__()
    except BufferError as error:
        raise errors.invalid_argument(str(error)) from None


class _Capsule:
    """A capsule in the form that NumPy takes."""

    def __init__(self, capsule: Any) -> None:
        self._capsule = capsule

    def __dlpack__(self, **_: Any) -> Any:
        return self._capsule

    def __dlpack_device__(self) -> tuple[int, int]:
        return DLPACK_CPU


def from_dlpack(dlcapsule: Any) -> Tensor:
    """A tensor with a copy of what a DLPack capsule holds. A capsule can be used once."""
    try:
        array = np.from_dlpack(_Capsule(dlcapsule))
    except (BufferError, RuntimeError, ValueError) as error:
        message = f"Expected an unused DLPack capsule of a CPU tensor: {error}"
        raise errors.invalid_argument(message) from None
    return convert_to_tensor(array)
