"""Arrays and shapes, to and from `TensorProto` and `TensorShapeProto`."""

from __future__ import annotations

import itertools
import math
from typing import Any

import numpy as np

from plait._src.core import dtypes
from plait._src.core.dtypes import DType
from plait._src.core.facts import Array
from plait._src.core.signature import DeclaredShape
from plait._src.shapes.requirements import numbers_of

MOST_BYTES = 1 << 32
"""A few bytes of a file can spell a constant of any size. Past this, the file is not believed."""

_MOST_DIMENSIONS = 64
_LARGEST_REPEAT = 1 << 16

# The field that lists a type's values, and how NumPy reads it. Other integers are in `int_val`.
_LISTS = {
    dtypes.float32: ("float_val", "float32"),
    dtypes.float64: ("double_val", "float64"),
    dtypes.complex64: ("scomplex_val", "float32"),
    dtypes.complex128: ("dcomplex_val", "float64"),
    dtypes.float16: ("half_val", "int32"),
    dtypes.bfloat16: ("half_val", "int32"),
    dtypes.int64: ("int64_val", "int64"),
    dtypes.uint32: ("uint32_val", "uint32"),
    dtypes.uint64: ("uint64_val", "uint64"),
    dtypes.bool: ("bool_val", "bool"),
    dtypes.string: ("string_val", "object"),
}


def dtype_from_proto(number: int) -> DType:
    try:
        return dtypes.as_dtype(number).base_dtype
    except TypeError:
        raise ValueError(f"plait has no dtype with the number {number}") from None


def shape_from_proto(proto: Any) -> DeclaredShape:
    if proto.unknown_rank:
        return None
    sizes = [dimension.size for dimension in proto.dim]
    if len(sizes) > _MOST_DIMENSIONS or any(size < -1 for size in sizes):
        raise ValueError(f"{sizes[:_MOST_DIMENSIONS]} is not a valid shape")
    return tuple(None if size == -1 else size for size in sizes)


def write_shape(proto: Any, shape: DeclaredShape) -> None:
    proto.unknown_rank = shape is None
    # A file has no place for the name of a size.
    for size in numbers_of(shape) or ():
        proto.dim.add(size=-1 if size is None else size)


def array_from_proto(proto: Any) -> Array:
    """A tensor's value, which may be read-only. Raises `ValueError` if it cannot be read."""
    dtype = dtype_from_proto(proto.dtype)
    if not dtype.is_numpy_compatible:
        raise ValueError(f"a constant of type {dtype.name} cannot be read")
    shape: Any = shape_from_proto(proto.tensor_shape)
    if shape is None or None in shape:
        raise ValueError("a constant's shape must be fully known")
    count = math.prod(shape)
    if count * dtype.size > MOST_BYTES:
        raise ValueError(f"a constant of shape {list(shape)} is too large")
    if content := proto.tensor_content:
        return _from_bytes(content, dtype, count).reshape(shape)
    values = listed_values(proto, dtype)
    if len(values) > count:
        raise ValueError(f"a constant of shape {list(shape)} has {len(values)} values")
    if len(values) == count:
        return values.reshape(shape)
    # The last value repeats, and with no values the tensor is zero.
    if not len(values):
        values = np.array([b"" if dtype is dtypes.string else 0], values.dtype)
    if len(values) == 1 and count > _LARGEST_REPEAT:
        return np.broadcast_to(values.reshape(()), shape)
    padded = np.empty(count, values.dtype)
    padded[: len(values)], padded[len(values) :] = values, values[-1:]
    return padded.reshape(shape)


def refuse_inflated_constants(graph_def: Any) -> None:
    """Raise `ValueError` if constants that each fit `MOST_BYTES` are together padded past it."""
    bodies = (function.node_def for function in graph_def.library.function)
    total = sum(
        _padding(node.attr["value"].tensor)
        for node in itertools.chain(graph_def.node, *bodies)
        if node.op == "Const" and "value" in node.attr
    )
    if total > MOST_BYTES:
        raise ValueError(
            f"The graph's constants claim {total:,} bytes more than it holds, "
            f"and the limit is {MOST_BYTES:,}."
        )


def _padding(proto: Any) -> int:
    """The bytes that `array_from_proto` would fill by repeating the last listed value."""
    try:
        dtype = dtype_from_proto(proto.dtype)
    except ValueError:
        return 0
    listed = len(getattr(proto, _LISTS.get(dtype, ("int_val",))[0])) // (1 + dtype.is_complex)
    if not listed or not dtype.is_numpy_compatible:
        return 0
    count = math.prod(dimension.size for dimension in proto.tensor_shape.dim[:_MOST_DIMENSIONS])
    if count * dtype.size > MOST_BYTES or (listed == 1 and count > _LARGEST_REPEAT):
        return 0
    return max(0, count - listed) * dtype.size


def listed_values(proto: Any, dtype: DType) -> Array:
    field, stored = _LISTS.get(dtype, ("int_val", "int32"))
    listed, wanted = getattr(proto, field), dtypes.numpy_dtype(dtype)
    values = np.fromiter(listed, stored, len(listed))
    if field == "half_val":
        return values.astype(np.uint16).view(wanted)
    return values.view(wanted) if dtype.is_complex else values.astype(wanted, copy=False)


def _from_bytes(content: bytes, dtype: DType, count: int) -> Array:
    if dtype is dtypes.string:
        return _strings_from_bytes(content, count)
    if len(content) != count * dtype.size:
        raise ValueError(f"a constant of {count} {dtype.name} values has {len(content)} bytes")
    if dtype is dtypes.bool:
        # Compiled code relies on a bool being 0 or 1.
        return np.frombuffer(content, np.uint8) != 0
    return np.frombuffer(content, dtypes.numpy_dtype(dtype))


def _strings_from_bytes(content: bytes, count: int) -> Array:
    """All the lengths come first, as varints, and then all the strings."""
    lengths: list[int] = []
    length = shift = position = 0
    while len(lengths) < count and position < len(content) and shift < 64:
        byte, position = content[position], position + 1
        length, shift = length | (byte & 0x7F) << shift, shift + 7
        if byte < 0x80:
            lengths.append(length)
            length = shift = 0
    ends = list(itertools.accumulate(lengths, initial=position))
    if len(lengths) != count or ends[-1] != len(content):
        raise ValueError(f"a constant's bytes do not hold {count} strings")
    return np.fromiter((content[a:b] for a, b in itertools.pairwise(ends)), object, count)


def write_array(proto: Any, array: Array, dtype: DType) -> None:
    if not dtype.is_numpy_compatible:
        raise ValueError(f"a constant of type {dtype.name} cannot be written")
    proto.dtype = dtype.as_datatype_enum
    write_shape(proto.tensor_shape, array.shape)
    if dtype is not dtypes.string and array.size != 1:
        proto.tensor_content = array.tobytes()
        return
    # Programs that read a scalar out of a graph look in the lists, where TensorFlow puts it.
    field, stored = _LISTS.get(dtype, ("int_val", "int32"))
    values = array.flatten()
    if field == "half_val" or dtype.is_complex:
        values = values.view(stored if dtype.is_complex else np.uint16)
    getattr(proto, field).extend(values.tolist())
