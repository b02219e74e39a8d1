"""Reading an operation's attributes."""

from __future__ import annotations

import ctypes
import itertools
from collections.abc import Sequence
from typing import Any

from plait._src.capi.entries import entry
from plait._src.capi.handles import COperation
from plait._src.capi.memory import Address, fill_buffer, new_buffer, write_array
from plait._src.capi.setters import C_TYPES
from plait._src.capi.tensors import new_tensor
from plait._src.core import errors
from plait._src.core.graph import bodies_of
from plait._src.core.node import Node
from plait._src.core.registry import OPS
from plait._src.formats import tensors
from plait._src.formats.attributes import field_for, field_of, write_attribute
from plait._src.formats.schema import message_class
from plait._src.frontend.attributes import kept_attributes, stored_attributes
from plait._src.frontend.graph_defs import node_to_proto

KINDS = {
    "s": "string",
    "i": "int",
    "f": "float",
    "b": "bool",
    "type": "type",
    "shape": "shape",
    "tensor": "tensor",
    "placeholder": "placeholder",
    "func": "func",
}
"""By field of `AttrValue`, in the order of `TF_AttrType`."""

_UNDECLARED: dict[str, dict[str, tuple[str, Any]]] = {
    "VarHandleOp": {"debug_name": ("str", ""), "allowed_devices": ("Sequence[str]", ())}
}
"""The kinds and defaults of attributes that only TensorFlow's ops declare."""


class _Metadata(ctypes.Structure):
    _fields_ = (
        ("is_list", ctypes.c_ubyte),
        ("list_size", ctypes.c_int64),
        ("type", ctypes.c_int),
        ("total_size", ctypes.c_int64),
    )


def _is_plain(node: Node) -> bool:
    """Whether one attribute can be had without writing the whole node, which may be large."""
    return OPS.get(node.type) is node.definition and not bodies_of(node)


def _stored(node: Node) -> dict[str, tuple[str, Any]]:
    """Each attribute's kind and value, but for Python objects and what only a file needs."""
    return _UNDECLARED.get(node.type, {}) | {
        name: (kind, value)
        for name, kind, value in stored_attributes(node)
        if field_for(kind)[0] and not name.startswith("_")
    }


def _names(node: Node) -> list[str]:
    names = _stored(node) if _is_plain(node) else node_to_proto(node).attr
    return sorted({*names, *kept_attributes(node)})


def _attribute(
    node: Node, name: str, absent: type[errors.OpError] = errors.InvalidArgumentError
) -> Any:
    """The `AttrValue`. TensorFlow's getters differ in the code for one that is `absent`."""
    if name in kept_attributes(node):
        return kept_attributes(node)[name]
    if not _is_plain(node):
        if name in (protos := node_to_proto(node).attr):
            return protos[name]
    elif name in (stored := _stored(node)):
        proto = message_class("AttrValue")()
        if node.type == "Const" and name == "value":
            tensors.write_array(proto.tensor, stored[name][1], node.attributes["dtype"])
        else:
            write_attribute(proto, *stored[name])
        return proto
    raise absent(None, None, f"The operation {node.name!r} has no attribute named {name!r}.")


def _value(
    operation: COperation,
    name: str,
    field: str,
    absent: type[errors.OpError] = errors.NotFoundError,
) -> Any:
    proto = _attribute(operation.node, name, absent)
    if field_of(proto) != (field, False):
        raise ValueError(f"The attribute {name!r} is not of the kind {KINDS[field]}.")
    return getattr(proto, field)


def _values(
    operation: COperation,
    name: str,
    field: str,
    most: int,
    absent: type[errors.OpError] = errors.InvalidArgumentError,
) -> Sequence[Any]:
    proto = _attribute(operation.node, name, absent)
    if not proto.HasField("list"):
        raise ValueError(f"The attribute {name!r} is not a list.")
    return getattr(proto.list, field)[: max(most, 0)]


def _sizes(shape: Any) -> list[int]:
    return [dimension.size for dimension in shape.dim]


def _write_bytes(address: Address, data: bytes) -> None:
    if data and not address:
        raise ValueError("The place for the result is null.")
    ctypes.memmove(address, data, len(data))


def _new_tensor(proto: Any) -> Address:
    return new_tensor(tensors.array_from_proto(proto), tensors.dtype_from_proto(proto.dtype))


def _field_of_empty_list(node: Node, name: str) -> str:
    if _is_plain(node) and name in (stored := _stored(node)):
        return field_for(stored[name][0])[0] or "i"
    if name == "_class":
        return "s"
    # Without a declaration, TensorFlow's habits of naming are all that there is to go by.
    is_types = name.startswith("T") or name.endswith("types")
    return "type" if is_types else "shape" if name.endswith("shapes") else "i"


@entry
def TF_OperationGetAttrMetadata(operation: COperation, name: str, result: Address) -> None:
    proto = _attribute(operation.node, name)
    field, is_list = field_of(proto)
    if field is None and not is_list:
        raise ValueError(f"The attribute {name!r} has no value.")
    field = field or _field_of_empty_list(operation.node, name)
    items = getattr(proto.list, field) if is_list else [getattr(proto, field)]
    total = -1
    if field == "s" and items:
        total = sum(map(len, items))
    elif field == "shape" and items and not proto.shape.unknown_rank:
        total = sum(len(shape.dim) for shape in items)
    metadata = _Metadata(is_list, len(items) if is_list else -1, list(KINDS).index(field), total)
    write_array(result, [metadata], _Metadata)


@entry
def TF_OperationGetAttrString(operation: COperation, name: str, result: Address, most: int) -> None:
    value = _value(operation, name, "s", errors.InvalidArgumentError)
    # A `size_t` with its top bit set arrives negative.
    _write_bytes(result, value if most < 0 else value[:most])


@entry
def TF_OperationGetAttrStringList(
    operation: COperation,
    name: str,
    results: Address,
    lengths: Address,
    most: int,
    storage: Address,
    storage_size: int,
) -> None:
    values = _values(operation, name, "s", most)
    starts = _starts(name, storage, storage_size, list(map(len, values)), 1)
    _write_bytes(storage, b"".join(values))
    write_array(results, starts, ctypes.c_size_t)
    write_array(lengths, list(map(len, values)), ctypes.c_size_t)


def _starts(name: str, storage: Address, room: int, counts: list[int], size: int) -> list[int]:
    """Where each of several runs of `counts` items begins, in storage for `room` items."""
    if sum(counts) > room >= 0:
        raise ValueError(f"The attribute {name!r} needs storage for {sum(counts)}, not {room}.")
    return [storage + size * start for start in itertools.accumulate(counts, initial=0)][:-1]


@entry
def TF_OperationGetAttrShape(operation: COperation, name: str, sizes: Address, most: int) -> None:
    write_array(sizes, _sizes(_value(operation, name, "shape"))[: max(most, 0)], ctypes.c_int64)


@entry
def TF_OperationGetAttrShapeList(
    operation: COperation,
    name: str,
    results: Address,
    ranks: Address,
    most: int,
    storage: Address,
    storage_size: int,
) -> None:
    shapes = _values(operation, name, "shape", most, errors.NotFoundError)
    starts = _starts(name, storage, max(storage_size, 0), [len(x.dim) for x in shapes], 8)
    write_array(storage, [size for shape in shapes for size in _sizes(shape)], ctypes.c_int64)
    write_array(results, starts, ctypes.c_size_t)
    write_array(ranks, [-1 if x.unknown_rank else len(x.dim) for x in shapes], ctypes.c_int)


@entry
def TF_OperationGetAttrTensorShapeProto(operation: COperation, name: str, buffer: Address) -> None:
    shape = _value(operation, name, "shape", errors.InvalidArgumentError)
    fill_buffer(buffer, shape.SerializeToString())


@entry
def TF_OperationGetAttrTensorShapeProtoList(
    operation: COperation, name: str, buffers: Address, most: int
) -> None:
    shapes = _values(operation, name, "shape", most)
    write_array(buffers, [new_buffer(x.SerializeToString()) for x in shapes], ctypes.c_size_t)


@entry
def TF_OperationGetAttrTensor(operation: COperation, name: str, result: Address) -> None:
    write_array(result, [0], ctypes.c_size_t)
    write_array(result, [_new_tensor(_value(operation, name, "tensor"))], ctypes.c_size_t)


@entry
def TF_OperationGetAttrTensorList(
    operation: COperation, name: str, results: Address, most: int
) -> None:
    protos = _values(operation, name, "tensor", most, errors.NotFoundError)
    write_array(results, list(map(_new_tensor, protos)), ctypes.c_size_t)


@entry
def TF_OperationGetAttrValueProto(operation: COperation, name: str, buffer: Address) -> None:
    fill_buffer(buffer, _attribute(operation.node, name).SerializeToString())


@entry
def TF_OperationGetNumAttrs(operation: COperation) -> int:
    return len(_names(operation.node))


def _name_at(operation: COperation, index: int) -> bytes:
    names = _names(operation.node)
    if not 0 <= index < len(names):
        message = f"The operation has {len(names)} attributes, so there is no number {index}."
        raise errors.OutOfRangeError(None, None, message)
    return names[index].encode()


@entry(failure=-1)
def TF_OperationGetAttrNameLength(operation: COperation, index: int) -> int:
    return len(_name_at(operation, index))


@entry
def TF_OperationGetAttrName(operation: COperation, index: int, result: Address) -> None:
    # The client has room for the name alone, with no NUL after it.
    _write_bytes(result, _name_at(operation, index))


@entry
def TF_OperationGetAttrInt(operation: COperation, name: str, result: Address) -> None:
    write_array(result, [_value(operation, name, "i")], C_TYPES["i"])


@entry
def TF_OperationGetAttrIntList(
    operation: COperation, name: str, results: Address, most: int
) -> None:
    write_array(results, _values(operation, name, "i", most), C_TYPES["i"])


@entry
def TF_OperationGetAttrFloat(operation: COperation, name: str, result: Address) -> None:
    write_array(result, [_value(operation, name, "f")], C_TYPES["f"])


@entry
def TF_OperationGetAttrFloatList(
    operation: COperation, name: str, results: Address, most: int
) -> None:
    write_array(results, _values(operation, name, "f", most), C_TYPES["f"])


@entry
def TF_OperationGetAttrBool(operation: COperation, name: str, result: Address) -> None:
    write_array(result, [_value(operation, name, "b")], C_TYPES["b"])


@entry
def TF_OperationGetAttrBoolList(
    operation: COperation, name: str, results: Address, most: int
) -> None:
    write_array(results, _values(operation, name, "b", most), C_TYPES["b"])


@entry
def TF_OperationGetAttrType(operation: COperation, name: str, result: Address) -> None:
    write_array(result, [_value(operation, name, "type")], C_TYPES["type"])


@entry
def TF_OperationGetAttrTypeList(
    operation: COperation, name: str, results: Address, most: int
) -> None:
    write_array(results, _values(operation, name, "type", most), C_TYPES["type"])
