"""Collecting the attributes that a client sets, for an operation in a graph or an eager one."""

from __future__ import annotations

import contextlib
import ctypes
from collections.abc import Iterator
from typing import Any

from plait._src.capi.memory import Address, parse, read_array, read_bytes
from plait._src.capi.tensors import read_tensor
from plait._src.formats.schema import message_class
from plait._src.formats.tensors import write_array

C_TYPES: dict[str, Any] = {
    "i": ctypes.c_int64,
    "f": ctypes.c_float,
    "b": ctypes.c_ubyte,
    "type": ctypes.c_int,
}
"""By field of `AttrValue`, how C holds a value."""


def _read_strings(values: Address, lengths: Address, count: int) -> list[bytes]:
    addresses = read_array(values, count, ctypes.c_size_t)
    return list(map(read_bytes, addresses, read_array(lengths, count, ctypes.c_size_t)))


def _fill_shape(proto: Any, sizes: Address, rank: int) -> None:
    proto.unknown_rank = rank < 0
    proto.SetInParent()
    for size in read_array(sizes, max(rank, 0), ctypes.c_int64):
        proto.dim.add(size=size)


class Setters:
    """The attributes so far, in `node_def`. The methods take the C setters' arguments.

    Most setters have no status, so the first error is kept until `check`.
    """

    def __init__(self) -> None:
        self.node_def = message_class("NodeDef")()
        self.error: Exception | None = None

    def check(self) -> None:
        if self.error is not None:
            raise self.error

    @contextlib.contextmanager
    def keeping_errors(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            self.error = self.error or error
            raise

    def repeated(self, name: str, earlier: Any, later: Any) -> None:
        """An attribute is set a second time. `earlier` stays, and may be changed."""
        if earlier != later:
            self.error = self.error or ValueError(f"The attribute {name!r} has two values.")

    @contextlib.contextmanager
    def _filling(self, name: str | None) -> Iterator[Any]:
        """The `AttrValue` to fill. It is filled in place, since a tensor may be large."""
        if name is None:
            raise ValueError("The name of an attribute is null.")
        attributes = self.node_def.attr
        if name in attributes:
            later = message_class("AttrValue")()
            yield later
            self.repeated(name, attributes[name], later)
            return
        try:
            yield attributes[name]
        except BaseException:
            del attributes[name]
            raise

    def set_number(self, name: str | None, field: str, value: float) -> None:
        """`field` is a key of `C_TYPES`."""
        with self.keeping_errors(), self._filling(name) as proto:
            setattr(proto, field, bool(value) if field == "b" else value)

    def set_numbers(self, name: str | None, field: str, values: Address, count: int) -> None:
        with self.keeping_errors(), self._filling(name) as proto:
            items = read_array(values, count, C_TYPES[field])
            proto.list.SetInParent()
            getattr(proto.list, field).extend(map(bool, items) if field == "b" else items)

    def set_string(self, name: str | None, value: Address, length: int) -> None:
        with self.keeping_errors(), self._filling(name) as proto:
            proto.s = read_bytes(value, length)

    def set_strings(self, name: str | None, values: Address, lengths: Address, count: int) -> None:
        with self.keeping_errors(), self._filling(name) as proto:
            proto.list.SetInParent()
            proto.list.s.extend(_read_strings(values, lengths, count))

    def set_shape(self, name: str | None, sizes: Address, rank: int) -> None:
        with self.keeping_errors(), self._filling(name) as proto:
            _fill_shape(proto.shape, sizes, rank)

    def set_shapes(self, name: str | None, shapes: Address, ranks: Address, count: int) -> None:
        with self.keeping_errors(), self._filling(name) as proto:
            proto.list.SetInParent()
            addresses = read_array(shapes, count, ctypes.c_size_t)
            for sizes, rank in zip(addresses, read_array(ranks, count, ctypes.c_int), strict=True):
                _fill_shape(proto.list.shape.add(), sizes, rank)

    def set_function_name(self, name: str | None, value: Address, length: int) -> None:
        with self.keeping_errors(), self._filling(name) as proto:
            proto.func.name = read_bytes(value, length).decode()

    def set_placeholder(self, name: str | None, placeholder: str | None) -> None:
        with self.keeping_errors(), self._filling(name) as proto:
            if placeholder is None:
                raise ValueError(f"The placeholder for the attribute {name!r} is null.")
            proto.placeholder = placeholder

    # The rest have a status in C, so they only raise.

    def set_tensor(self, name: str | None, tensor: Address) -> None:
        with self._filling(name) as proto:
            write_array(proto.tensor, *read_tensor(tensor, borrow=True))

    def set_tensors(self, name: str | None, tensors: Address, count: int) -> None:
        with self._filling(name) as proto:
            proto.list.SetInParent()
            for tensor in read_array(tensors, count, ctypes.c_size_t):
                write_array(proto.list.tensor.add(), *read_tensor(tensor, borrow=True))

    def set_shape_proto(self, name: str | None, data: Address, length: int) -> None:
        with self._filling(name) as proto:
            proto.shape.CopyFrom(parse("TensorShapeProto", read_bytes(data, length)))

    def set_shape_protos(self, name: str | None, data: Address, sizes: Address, count: int) -> None:
        with self._filling(name) as proto:
            proto.list.SetInParent()
            for item in _read_strings(data, sizes, count):
                proto.list.shape.append(parse("TensorShapeProto", item))

    def set_value_proto(self, name: str | None, data: Address, length: int) -> None:
        with self._filling(name) as proto:
            proto.CopyFrom(parse("AttrValue", read_bytes(data, length)))
