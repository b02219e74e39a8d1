"""Variables that are kept in several parts, and saved as slices of one."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from plait._src.api import arrays
from plait._src.core import dtypes
from plait._src.core.conversion import convert_to_tensor
from plait._src.core.tensor import Tensor
from plait._src.core.tensor_shape import TensorShape
from plait._src.frontend import scopes
from plait._src.frontend.save_slices import SaveSliceInfo


class PartitionInfo(NamedTuple):
    """What an initializer is told of the part that it makes."""

    full_shape: list[int]
    var_offset: list[int]


def counts_from(partitioner: Any, shape: TensorShape, dtype: Any) -> list[int]:
    """The number of parts on each axis."""
    if not callable(partitioner):
        raise ValueError(f"`partitioner` must be callable, not {partitioner!r}.")
    if not shape.is_fully_defined() or not shape.rank:
        raise ValueError(f"A partitioned variable needs a known shape with an axis, not {shape}.")
    counts = partitioner(shape=shape, dtype=dtype)
    if not isinstance(counts, Sequence) or len(counts) != shape.rank:
        raise ValueError(f"A partitioner must give a count for each axis of {shape}: {counts!r}.")
    pairs = zip(counts, shape.as_list(), strict=True)
    if sum(count > 1 for count in counts) > 1 or not all(1 <= n <= size for n, size in pairs):
        raise ValueError(f"The shape {shape} cannot be cut into {counts} parts on one axis.")
    return list(map(int, counts))


def _axis(counts: list[int]) -> int:
    return counts.index(max(counts))


def extents(sizes: list[int], counts: list[int]) -> Iterator[tuple[list[int], list[int]]]:
    """Each part's offset and shape. The first ones take the rows that are left over."""
    axis = _axis(counts)
    least, spare = divmod(sizes[axis], counts[axis])
    lengths = [least + (index < spare) for index in range(counts[axis])]
    for start, length in zip(itertools.accumulate([0, *lengths]), lengths, strict=False):
        offset, shape = [0] * len(sizes), list(sizes)
        offset[axis], shape[axis] = start, length
        yield offset, shape


class PartitionedVariable:
    """The parts of a variable. It iterates over them, and converts to the whole tensor."""

    def __init__(
        self, name: str, shape: Any, dtype: Any, variable_list: list[Any], partitions: list[int]
    ) -> None:
        self.name, self.shape, self.dtype = name, TensorShape(shape), dtypes.as_dtype(dtype)
        self._parts, self._counts = list(variable_list), list(partitions)
        sizes: list[Any] = self.shape.as_list()
        for part, (offset, own) in zip(self._parts, extents(sizes, self._counts), strict=True):
            part._save_slice_info = SaveSliceInfo(name, sizes, offset, own)

    def __iter__(self) -> Iterator[Any]:
        return iter(self._parts)

    def __len__(self) -> int:
        return len(self._parts)

    def get_shape(self) -> TensorShape:
        return self.shape

    def _get_variable_list(self) -> list[Any]:
        return self._parts

    def _get_partitions(self) -> list[int]:
        return self._counts

    def as_tensor(self) -> Tensor:
        with scopes.entered_name_scope(None):
            whole = arrays.concat(self._parts, _axis(self._counts))
            return arrays.identity(whole, self.name)

    def __tf_tensor__(self, dtype: Any = None, name: str | None = None) -> Tensor:
        return convert_to_tensor(self.as_tensor(), dtype)

    def _update(self, update: Callable[[Any, Any], Any], value: Any) -> list[Any]:
        if not isinstance(value, (list, PartitionedVariable)):
            axis = _axis(self._counts)
            lengths = [part.shape.as_list()[axis] for part in self._parts]
            value = arrays.split(convert_to_tensor(value, self.dtype), lengths, axis)
        return [update(part, piece) for part, piece in zip(self._parts, value, strict=True)]

    def assign(
        self, value: Any, use_locking: bool = False, name: Any = None, read_value: bool = True
    ) -> list[Any]:
        return self._update(lambda part, x: part.assign(x, name=name, read_value=read_value), value)

    def assign_add(
        self, value: Any, use_locking: bool = False, name: Any = None, read_value: bool = True
    ) -> list[Any]:
        return self._update(lambda p, x: p.assign_add(x, name=name, read_value=read_value), value)

    def assign_sub(
        self, value: Any, use_locking: bool = False, name: Any = None, read_value: bool = True
    ) -> list[Any]:
        return self._update(lambda p, x: p.assign_sub(x, name=name, read_value=read_value), value)
