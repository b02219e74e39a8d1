"""From a `TF_Tensor` to an array, and back. `source/exchange.c` is the other side."""

from __future__ import annotations

import ctypes
import functools
import itertools
import math
import struct
import sys
from collections.abc import Callable
from ctypes import c_char_p, c_int, c_size_t, c_ssize_t, c_void_p
from typing import Any

import numpy as np

from plait._src.capi.entries import entry
from plait._src.capi.memory import Address, library
from plait._src.core import dtypes
from plait._src.core.dtypes import DType
from plait._src.core.facts import Array, dtype_of_array

_MOST_AXES = 64
_CELL_BYTES = 24
_SMALL_BYTES = 1 << 14
"""Up to this size, copying an array twice is quicker than asking for its address."""
_LARGE_BYTES = 1 << 17
"""From this size, lending an array is quicker than copying it."""

FIRST_ADDRESS = 64
MEMORY: memoryview = ctypes.PYFUNCTYPE(ctypes.py_object, c_void_p, c_ssize_t, c_int)(
    ("PyMemoryView_FromMemory", ctypes.pythonapi)
)(FIRST_ADDRESS, sys.maxsize - FIRST_ADDRESS, 0x200)
"""All of memory from `FIRST_ADDRESS` on. Reading through it is far quicker than through ctypes."""

_POINTER = struct.Struct("P")
_Summary = ctypes.c_int64 * (3 + _MOST_AXES)
_PROTOTYPES: dict[str, tuple[Any, ...]] = {
    "plait_summarize_tensor": (c_int, c_void_p, c_void_p, c_int),
    "plait_locate_strings": (None, c_void_p, c_size_t, c_void_p),
    # These two are in every run. ctypes passes bytes faster when it has no types to check.
    "plait_matching_data": (c_void_p,),
    "plait_copied_tensor": (c_void_p,),
    "plait_lent_tensor": (c_void_p, c_char_p, c_void_p, c_void_p),
    "plait_string_tensor": (c_void_p, c_char_p, c_char_p, c_void_p),
    "TF_DeleteTensor": (None, c_void_p),
}


class _Functions:
    def __getattr__(self, name: str) -> Any:
        function = vars(self)[name] = getattr(library, name)
        function.restype, *parameters = _PROTOTYPES[name]
        if parameters:
            function.argtypes = parameters
        return function


_c = _Functions()
_lent: dict[int, Array] = {}
_keys = itertools.count(1)


@functools.cache
def dtype_from_number(number: int) -> DType:
    """The type that a `TF_DataType` stands for."""
    try:
        return dtypes.as_dtype(number)
    except TypeError:
        raise ValueError(f"{number} is not a TF_DataType that plait has.") from None


@functools.cache
def _element(number: int) -> tuple[DType, np.dtype[Any], int]:
    """For a `TF_DataType`: the dtype, NumPy's, and the bytes that an element takes in C."""
    dtype = dtype_from_number(number)
    if dtype is not dtype.base_dtype:
        raise ValueError(f"A tensor cannot be of the reference type {dtype.name}.")
    if not dtype.is_numpy_compatible:
        raise NotImplementedError(f"plait cannot keep a {dtype.name} in a TF_Tensor.")
    return dtype, dtypes.numpy_dtype(dtype), _CELL_BYTES if dtype is dtypes.string else dtype.size


def read_tensor(address: Address, borrow: bool = False) -> tuple[Array, DType]:
    """The value of a `TF_Tensor`. A borrowed one may lie in the tensor's own memory."""
    if not address:
        raise ValueError("The tensor is null.")
    summary = _Summary()
    rank = _c.plait_summarize_tensor(address, summary, _MOST_AXES)
    if rank > _MOST_AXES:
        raise NotImplementedError(f"A tensor has {rank} axes, and plait allows {_MOST_AXES}.")
    number, data, length, *shape = summary[: 3 + rank]
    return read_elements(number, data, length, shape, borrow)


def read_elements(
    number: int, data: Address, length: int, shape: list[int], borrow: bool = False
) -> tuple[Array, DType]:
    """The value that `length` bytes at `data` hold. `number` is a `TF_DataType`."""
    dtype, numpy_dtype, size = _element(number)
    count = math.prod(shape)
    if count < 0 or length < count * size or (count and not data):
        room = length if data else 0
        raise ValueError(f"A {dtype.name} tensor of shape {shape} cannot fit in {room} bytes.")
    if not count:
        return np.empty(shape, numpy_dtype), dtype
    if dtype is dtypes.string:
        return _read_strings(data, count).reshape(shape), dtype
    array: Array = np.ndarray(shape, numpy_dtype, MEMORY, data - FIRST_ADDRESS)
    if dtype is dtypes.bool:
        # To C, any byte but 0 is true. Kernels count on 1.
        return array.view(np.uint8).astype(np.bool_), dtype
    return array if borrow and array.flags.aligned else array.copy(), dtype


def _read_strings(cells: Address, count: int) -> Array:
    spans = np.empty((count, 2), np.int64)
    _c.plait_locate_strings(cells, count, spans.ctypes.data)
    strings = np.empty(count, object)
    for index, (start, length) in enumerate(spans.tolist()):
        if length and start < FIRST_ADDRESS:
            raise ValueError(f"String {index} of a tensor has {length} bytes at a null address.")
        start -= FIRST_ADDRESS
        strings[index] = MEMORY[start : start + length].tobytes()
    return strings


@functools.lru_cache(maxsize=1024)
def _header(dtype: DType, shape: tuple[int, ...]) -> bytes:
    number = dtype.base_dtype.as_datatype_enum
    length = math.prod(shape) * _element(number)[2]
    return struct.pack(f"{3 + len(shape)}q", number, length, len(shape), *shape)


def borrower(dtype: DType, shape: tuple[int, ...]) -> Callable[[Address], Array | None]:
    """A quicker `read_tensor` for tensors of this type and shape. It gives `None` for the rest."""
    if dtype is dtypes.string or dtype is dtypes.bool:
        return lambda _: None
    header, numpy_dtype = _header(dtype, shape), dtypes.numpy_dtype(dtype)
    find = _c.plait_matching_data

    def borrow(address: Address) -> Array | None:
        data = find(header, _POINTER.pack(address))
        return data and np.ndarray(shape, numpy_dtype, MEMORY, data - FIRST_ADDRESS)

    return borrow


def new_tensor(array: Array, dtype: DType | None = None, give: bool = False) -> Address:
    """A `TF_Tensor` for the client to delete. With `give`, it may take the array's memory."""
    dtype = dtype_of_array(array) if dtype is None else dtype._base
    header = _header(dtype, array.shape)
    if dtype is dtypes.string:
        strings = array.ravel().tolist()
        lengths = struct.pack(f"{len(strings)}q", *map(len, strings))
        address = _c.plait_string_tensor(header, b"".join(strings), lengths)
    elif array.dtype is not dtype._numpy and array.dtype != dtypes.numpy_dtype(dtype):
        raise TypeError(f"An array of {array.dtype} cannot be a tensor of {dtype.name}.")
    elif array.nbytes <= _SMALL_BYTES:
        address = _c.plait_copied_tensor(header, array.tobytes())
    else:
        array = np.ascontiguousarray(array)
        if give and array.nbytes >= _LARGE_BYTES and array.flags.writeable:
            key = next(_keys)
            _lent[key] = array
            address = _c.plait_lent_tensor(header, array.ctypes.data, key)
        else:
            address = _c.plait_copied_tensor(header, c_void_p(array.ctypes.data))
    if not address:
        raise MemoryError(f"There is not enough memory for a tensor of shape {array.shape}.")
    return address


def delete_tensor(address: Address) -> None:
    _c.TF_DeleteTensor(address)


@entry
def plait_release_array(key: int) -> None:
    del _lent[key]
