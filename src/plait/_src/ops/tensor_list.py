"""The value inside a list tensor."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, TypeAlias

import numpy as np

from plait._src.core import dtypes
from plait._src.core.dtypes import DType
from plait._src.core.facts import Array, Content, Held
from plait._src.shapes.requirements import Pattern, common_pattern

Item: TypeAlias = Array | None

_CHUNK = 128


class Items(Sequence[Item]):
    """An immutable sequence in chunks, so that a changed copy shares all chunks but one."""

    __slots__ = ("_chunks", "_length")

    def __init__(self, items: Iterable[Item] = ()) -> None:
        flat = tuple(items)
        self._chunks = tuple(flat[start : start + _CHUNK] for start in range(0, len(flat), _CHUNK))
        self._length = len(flat)

    def __len__(self) -> int:
        return self._length

    def __iter__(self) -> Iterator[Item]:
        return itertools.chain.from_iterable(self._chunks)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return tuple(self)[index]
        number, offset = divmod(range(self._length)[index], _CHUNK)
        return self._chunks[number][offset]

    def _spliced(self, index: int, new: tuple[Item, ...], length: int) -> Items:
        number, offset = divmod(index, _CHUNK)
        chunks = self._chunks
        chunk = chunks[number] if number < len(chunks) else ()
        chunk = chunk[:offset] + new + chunk[offset + 1 :]
        result = Items.__new__(Items)
        result._chunks = chunks[:number] + ((chunk,) if chunk else ()) + chunks[number + 1 :]
        result._length = length
        return result

    def replaced(self, index: int, item: Item) -> Items:
        """A copy with `item` at `index`, which may lie past the end."""
        if index > self._length:
            return self.resized(index).replaced(index, item)
        return self._spliced(index, (item,), max(self._length, index + 1))

    def resized(self, length: int) -> Items:
        if length == self._length:
            return self
        if length == self._length - 1:
            return self._spliced(length, (), length)
        return Items(self[:length] + (None,) * (length - self._length))


class TensorList(Held):
    """An immutable list of arrays of one dtype. An element that was never set is `None`."""

    __slots__ = ("dtype", "expected", "items", "limit")
    tensor_dtype = dtypes.variant

    def __init__(
        self,
        dtype: DType,
        items: Iterable[Item],
        expected: tuple[int, ...] | None = None,
        limit: int | None = None,
    ) -> None:
        self.dtype = dtype
        self.expected = expected
        """The shape that elements were to have, which is all that an empty list can go by."""
        self.items = items if type(items) is Items else Items(items)
        self.limit = limit

    def content(self) -> Content:
        shapes = {item.shape for item in self.items if item is not None}
        if not shapes:
            return Content(self.dtype, None, len(self.items), vacant=True, limit=self.limit)
        pattern: Pattern = shapes.pop()
        for shape in shapes:
            pattern = common_pattern(pattern, shape)
        return Content(self.dtype, pattern, len(self.items), limit=self.limit)

    def zeros_like(self) -> TensorList:
        def zeros(item: Array) -> Array:
            if self.dtype is dtypes.variant:
                return item.item().zeros_like().boxed()
            return zeros_of(self.dtype, item.shape)

        return TensorList(self.dtype, [None if x is None else zeros(x) for x in self.items])


def zeros_of(dtype: DType, shape: tuple[int, ...]) -> Array:
    """What an unset element reads as. In a list of lists, that is an empty list."""
    if dtype is dtypes.variant:
        return TensorList(dtype, ()).boxed()
    if dtype is dtypes.string:
        return np.full(shape, b"", object)
    return np.zeros(shape, dtypes.numpy_dtype(dtype))
