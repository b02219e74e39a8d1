"""Bytes in other forms: base64, compression, and a tensor as one string."""

from __future__ import annotations

import base64
import re
import zlib

import numpy as np

from plait._src.core import dtypes, errors
from plait._src.core.dtypes import ANY, DType
from plait._src.core.facts import Array, Fact, dtype_of_array
from plait._src.core.registry import op
from plait._src.core.signature import String, T
from plait._src.formats import schema, tensors
from plait._src.formats.records import WINDOW_BITS
from plait._src.ops.rules import like_input, scalar
from plait._src.ops.strings import each
from plait._src.shapes.requirements import ShapeError, require_rank
from plait._src.shapes.sizes import Shape

_BASE64 = re.compile(rb"(?:[\w-]{4})*(?:[\w-]{2}(?:==)?|[\w-]{3}=?)?")


@op(shape=like_input, differentiable=False)
def EncodeBase64(input: String, *, pad: bool = False) -> String:
    """Each string in base64, with `-` and `_` as the last two digits."""
    return each(lambda text: base64.urlsafe_b64encode(text).rstrip(b"" if pad else b"="), input)


def _from_base64(text: bytes) -> bytes:
    if not _BASE64.fullmatch(text):
        raise errors.invalid_argument(f"{text[:40]!r} is not base64 with the digits '-' and '_'.")
    return base64.urlsafe_b64decode(text + b"==")


@op(shape=like_input, differentiable=False)
def DecodeBase64(input: String) -> String:
    """Undoes `EncodeBase64`, with or without padding."""
    return each(_from_base64, input)


def decompressed_shape(bytes: Fact, *, compression_type: str) -> Shape:
    if compression_type and compression_type not in WINDOW_BITS:
        raise ShapeError(f"knows 'ZLIB' and 'GZIP', not {compression_type!r}")
    return bytes.shape


@op(shape=decompressed_shape, differentiable=False)
def DecodeCompressed(bytes: String, *, compression_type: str = "") -> String:
    """Each string, decompressed."""
    if not compression_type:
        return bytes
    bits = WINDOW_BITS[compression_type]
    try:
        return each(lambda content: zlib.decompressobj(bits).decompress(content), bytes)
    except zlib.error as error:
        raise errors.DataLossError(None, None, f"Cannot decompress a string. {error}") from None


def serialized_array(array: Array) -> bytes:
    proto, dtype = schema.message_class("TensorProto")(), dtype_of_array(array)
    if dtype is dtypes.string or not dtype.is_numpy_compatible:
        tensors.write_array(proto, array, dtype)
    else:
        proto.dtype, proto.tensor_content = dtype.as_datatype_enum, array.tobytes()
        tensors.write_shape(proto.tensor_shape, array.shape)
    return proto.SerializeToString()


def parsed_array(content: bytes) -> Array:
    from google.protobuf.message import DecodeError  # Slow to import.

    try:
        return tensors.array_from_proto(schema.message_class("TensorProto").FromString(content))
    except (DecodeError, TypeError, ValueError) as error:
        raise errors.invalid_argument(f"The string is not a serialized tensor: {error}") from None


@op(T=ANY, shape=scalar, differentiable=False)
def SerializeTensor(tensor: T) -> String:
    """The bytes of a `TensorProto`."""
    return np.array(serialized_array(tensor), object)


def parsed_shape(serialized: Fact) -> Shape:
    require_rank(serialized.shape, 0, "the serialized tensor")
    return None


@op(shape=parsed_shape, dtype="out_type", differentiable=False)
def ParseTensor(serialized: String, *, out_type: DType) -> Array:
    """Undoes `SerializeTensor`."""
    array = parsed_array(serialized.item())
    if (found := dtype_of_array(array)) is not out_type:
        raise errors.invalid_argument(f"The tensor is {found.name}, not {out_type.name}.")
    return array
