"""Attributes, to and from `AttrValue`."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from plait._src.core import dtypes
from plait._src.core.facts import dtype_of_array
from plait._src.formats import tensors

FIELDS = {
    "str": "s",
    "bytes": "s",
    "int": "i",
    "float": "f",
    "bool": "b",
    "DType": "type",
    "DeclaredShape": "shape",
    "Array": "tensor",
}
"""The field that holds each kind of attribute that an op can declare."""

_READERS: dict[str, Callable[[Any], Any]] = {
    "type": tensors.dtype_from_proto,
    "shape": tensors.shape_from_proto,
    "tensor": tensors.array_from_proto,
}


def field_for(kind: str) -> tuple[str | None, bool]:
    """The field, if any, for an attribute with this annotation, and whether it is a list."""
    kind = kind.removesuffix(" | None")
    is_list = kind.startswith("Sequence[")
    return FIELDS.get(kind[9:-1] if is_list else kind), is_list


def field_of(proto: Any) -> tuple[str | None, bool]:
    """Like `field_for`, for a stored value. An empty list has no field."""
    field = proto.WhichOneof("value")
    if field != "list":
        return field, False
    filled = proto.list.ListFields()
    return filled[0][0].name if filled else None, True


def read_attribute(proto: Any) -> Any:
    """The Python value. Raises `ValueError` for one that cannot be read."""
    field, is_list = field_of(proto)
    if field is None:
        return [] if is_list else None
    if field in ("func", "placeholder"):
        raise ValueError(f"it holds a {field} where a plain value is needed")
    read = _READERS.get(field, lambda value: value)
    if is_list:
        return [read(item) for item in getattr(proto.list, field)]
    return read(getattr(proto, field))


def write_attribute(proto: Any, kind: str, value: Any) -> None:
    field, is_list = field_for(kind)
    if field is None:
        raise ValueError(f"an attribute of kind {kind} cannot be written")
    if is_list:
        proto.list.SetInParent()
    for item in value if is_list else [value]:
        if field in ("shape", "tensor"):
            target = getattr(proto.list, field).add() if is_list else getattr(proto, field)
            target.SetInParent()
            if field == "shape":
                tensors.write_shape(target, item)
            else:
                tensors.write_array(target, item, dtype_of_array(item))
            continue
        if field == "type":
            item = dtypes.as_dtype(item).as_datatype_enum
        elif isinstance(item, str):
            item = item.encode()
        if is_list:
            getattr(proto.list, field).append(item)
        else:
            setattr(proto, field, item)
