"""Reading and writing the client's memory."""

from __future__ import annotations

import ctypes
from collections.abc import Iterable, Sequence
from typing import Any, TypeAlias

from plait._src.capi.handles import CGraph, Port
from plait._src.core.node import Node
from plait._src.core.tensor import Tensor
from plait._src.formats.schema import message_class

Address: TypeAlias = int


class _Library:
    """The C library's functions, once it has connected. They run with the GIL held."""

    def open(self, path: str) -> None:
        self._functions = ctypes.PyDLL(path)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError("The C library has not connected.")
        function = vars(self)[name] = getattr(self._functions, name)
        return function


library: Any = _Library()

_malloc = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.c_size_t)(("malloc", ctypes.CDLL(None)))
# A deallocator also gets the length, which `free` ignores.
_FREE = ctypes.cast(ctypes.CDLL(None).free, ctypes.c_void_p).value


class PortStruct(ctypes.Structure):
    _fields_ = (("operation", ctypes.c_size_t), ("index", ctypes.c_int))


class BufferStruct(ctypes.Structure):
    _fields_ = (
        ("data", ctypes.c_size_t),
        ("length", ctypes.c_size_t),
        ("deallocator", ctypes.c_size_t),
    )


def _require_array(address: Address, count: int) -> None:
    if count < 0:
        raise ValueError(f"A count must not be negative, but one is {count}.")
    if count and not address:
        raise ValueError(f"An array of {count} items is null.")


def _array(address: Address, count: int, kind: Any) -> Any:
    # ctypes keeps a class for each length of array, so this goes through a pointer.
    _require_array(address, count)
    return ctypes.cast(address, ctypes.POINTER(kind))


def read_array(address: Address, count: int, kind: Any) -> list[Any]:
    items = _array(address, count, kind)
    return list(items[:count]) if count else []


def write_array(address: Address, values: Sequence[Any], kind: Any) -> None:
    items = _array(address, len(values), kind)
    for index, value in enumerate(values):
        items[index] = value


def read_bytes(address: Address, length: int) -> bytes:
    _require_array(address, length)
    if length >= 1 << 31:
        raise ValueError(f"{length:,} bytes are past the limit of 2 GB.")
    return ctypes.string_at(address, length) if length else b""


def read_ports(address: Address, count: int) -> list[Port]:
    return [Port(item.operation, item.index) for item in read_array(address, count, PortStruct)]


def write_ports(
    address: Address, graph: CGraph, ports: Iterable[Tensor | tuple[Node | None, int] | None]
) -> None:
    """`None` is written as a null operation."""
    items = []
    for port in ports:
        node, index = (port.op, port.value_index) if isinstance(port, Tensor) else port or (None, 0)
        items.append(PortStruct(0 if node is None else graph.operation(node).address, index))
    write_array(address, items, PortStruct)


def _buffer(address: Address) -> BufferStruct:
    if not address:
        raise ValueError("The buffer is null.")
    return BufferStruct.from_address(address)


def read_buffer(address: Address) -> bytes:
    buffer = _buffer(address)
    return read_bytes(buffer.data, buffer.length)


def fill_buffer(address: Address, data: bytes) -> None:
    """Give the client's empty `TF_Buffer` a copy of `data`."""
    buffer = _buffer(address)
    if buffer.data:
        raise ValueError("The buffer for the result must be empty.")
    copy = _malloc(len(data) or 1)
    if not copy:
        raise MemoryError
    ctypes.memmove(copy, data, len(data))
    buffer.data, buffer.length, buffer.deallocator = copy, len(data), _FREE


def new_buffer(data: bytes) -> Address:
    make = library.TF_NewBufferFromString
    make.restype, make.argtypes = ctypes.c_void_p, (ctypes.c_char_p, ctypes.c_size_t)
    address = make(data, len(data))
    if not address:
        raise MemoryError
    return address


def parse(name: str, data: bytes) -> Any:
    """The protobuf message `name`."""
    from google.protobuf.message import DecodeError

    try:
        return message_class(name).FromString(data)
    except (DecodeError, UnicodeDecodeError):
        raise ValueError(f"These {len(data):,} bytes are not a valid {name}.") from None
