"""Nested Python values and specs, as the `StructuredValue` messages of a SavedModel."""

from __future__ import annotations

import collections
import dataclasses
import functools
from collections.abc import Mapping
from typing import Any

import numpy as np

from plait._src.core import dtypes
from plait._src.core.dtypes import DType
from plait._src.core.tensor import Tensor, is_eager
from plait._src.core.tensor_shape import TensorShape
from plait._src.formats.schema import message_class
from plait._src.formats.tensors import (
    array_from_proto,
    dtype_from_proto,
    shape_from_proto,
    write_array,
    write_shape,
)
from plait._src.frontend.composite_specs import IndexedSlicesSpec, TensorArraySpec, VariableSpec
from plait._src.frontend.ragged_tensor import RaggedTensorSpec
from plait._src.frontend.sparse_tensor import SparseTensorSpec
from plait._src.frontend.specs import TensorSpec

_SPEC_CLASSES: dict[int, Any] = {
    1: SparseTensorSpec,
    2: IndexedSlicesSpec,
    3: RaggedTensorSpec,
    4: TensorArraySpec,
    9: VariableSpec,
}
_PLAIN_FIELDS = ("float64_value", "int64_value", "string_value", "bool_value")


@dataclasses.dataclass(frozen=True)
class UnknownSpec:
    """The spec of a kind of value that plait lacks. It is an error only where it is used."""

    name: str


def structure_to_proto(structure: Any) -> Any:
    """Raises `TypeError` for a value that a file cannot hold."""
    message = message_class("StructuredValue")()
    _write(message, structure)
    return message


def _write(message: Any, value: Any) -> None:
    if value is None:
        message.none_value.SetInParent()
    elif isinstance(value, bool):
        message.bool_value = value
    elif isinstance(value, int):
        message.int64_value = value
    elif isinstance(value, float):
        message.float64_value = value
    elif isinstance(value, str):
        message.string_value = value
    elif isinstance(value, DType):
        message.tensor_dtype_value = value.as_datatype_enum
    elif isinstance(value, TensorShape):
        write_shape(message.tensor_shape_value, _sizes(value))
    elif isinstance(value, TensorSpec):
        spec = message.tensor_spec_value
        spec.name, spec.dtype = value.name or "", value.dtype.as_datatype_enum
        write_shape(spec.shape, _sizes(value.shape))
    elif isinstance(value, Tensor) and is_eager(value):
        write_array(message.tensor_value, np.asarray(value._value), value.dtype)
    elif isinstance(value, (np.ndarray, np.generic)):
        write_array(message.numpy_value, np.asarray(value), dtypes.as_dtype(value.dtype))
    elif isinstance(value, Mapping) and all(isinstance(key, str) for key in value):
        message.dict_value.SetInParent()
        for key, item in value.items():
            _write(message.dict_value.fields[key], item)
    elif isinstance(value, tuple) and hasattr(value, "_fields"):
        message.named_tuple_value.name = type(value).__name__
        for key, item in zip(value._fields, value, strict=True):
            _write(message.named_tuple_value.values.add(key=key).value, item)
    elif isinstance(value, (list, tuple)):
        sequence = message.list_value if isinstance(value, list) else message.tuple_value
        sequence.SetInParent()
        for item in value:
            _write(sequence.values.add(), item)
    else:
        _write_spec(message.type_spec_value, value)


def _write_spec(message: Any, spec: Any) -> None:
    number = next((n for n, kind in _SPEC_CLASSES.items() if type(spec) is kind), None)
    if number is None:
        raise TypeError(f"A SavedModel cannot hold {spec!r}, a {type(spec).__name__}.")
    message.type_spec_class, message.type_spec_class_name = number, type(spec).__name__
    state: tuple[Any, ...]
    if isinstance(spec, SparseTensorSpec):
        state, count = (spec.shape, spec.dtype), 3
    elif isinstance(spec, VariableSpec):
        state, count = (*spec._arguments, None), 1
    else:
        state, count = spec._arguments, len(spec._components())
    message.num_flat_components = count
    _write(message.type_state, state)


def _sizes(shape: TensorShape) -> tuple[int | None, ...] | None:
    return None if shape.rank is None else tuple(shape.as_list())


def structure_from_proto(message: Any) -> Any:
    """The reverse of `structure_to_proto`. Protobuf's parser has bounded the depth."""
    kind = message.WhichOneof("kind")
    if kind is None:
        raise ValueError("A structured value in the file is empty.")
    value = getattr(message, kind)
    if kind in _PLAIN_FIELDS:
        return value
    match kind:
        case "none_value":
            return None
        case "tensor_dtype_value":
            return dtype_from_proto(value)
        case "tensor_shape_value":
            return TensorShape(shape_from_proto(value))
        case "tensor_spec_value" | "bounded_tensor_spec_value":
            shape, dtype = shape_from_proto(value.shape), dtype_from_proto(value.dtype)
            return TensorSpec(shape, dtype, value.name or None)
        case "tensor_value":
            return Tensor(array_from_proto(value), dtype_from_proto(value.dtype))
        case "numpy_value":
            return array_from_proto(value)
        case "list_value":
            return [structure_from_proto(item) for item in value.values]
        case "tuple_value":
            return tuple(structure_from_proto(item) for item in value.values)
        case "dict_value":
            return {key: structure_from_proto(value.fields[key]) for key in sorted(value.fields)}
        case "named_tuple_value":
            tuple_type = _named_tuple(value.name, tuple(pair.key for pair in value.values))
            return tuple_type(*(structure_from_proto(pair.value) for pair in value.values))
    return spec_from_proto(value)


def spec_from_proto(message: Any) -> Any:
    """The spec that a `TypeSpecProto` describes."""
    kind = _SPEC_CLASSES.get(message.type_spec_class)
    if kind is None:
        return UnknownSpec(message.type_spec_class_name or "TypeSpec")
    state = structure_from_proto(message.type_state)
    if kind is RaggedTensorSpec and state[2] > 1:
        return UnknownSpec("RaggedTensorSpec of several ragged dimensions")
    return kind(*(state[:3] if kind is VariableSpec else state))


@functools.lru_cache(maxsize=256)
def _named_tuple(name: str, fields: tuple[str, ...]) -> Any:
    return collections.namedtuple(name, fields)
