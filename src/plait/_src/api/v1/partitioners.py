"""Partitioners: functions from a variable's shape and dtype to its number of parts on each axis."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

from plait._src.core import dtypes
from plait._src.core.tensor_shape import TensorShape

Partitioner = Callable[..., list[int]]


def _along(axis: int, count: Callable[[list[Any], Any], int]) -> Partitioner:
    def partitioner(shape: Any, dtype: Any = None) -> list[int]:
        sizes: list[Any] = TensorShape(shape).as_list()
        if axis >= len(sizes):
            raise ValueError(f"A variable of shape {sizes} has no axis {axis} to partition.")
        counts = [1] * len(sizes)
        counts[axis] = max(1, min(sizes[axis], count(sizes, dtype)))
        return counts

    return partitioner


def _bytes(sizes: list[int], dtype: Any, per_string: int) -> int:
    return math.prod(sizes) * (per_string if dtype == dtypes.string else dtype.size)


def fixed_size_partitioner(num_shards: int, axis: int = 0) -> Partitioner:
    """So many parts, or one for each row if there are fewer rows."""
    return _along(axis, lambda sizes, dtype: num_shards)


def variable_axis_size_partitioner(
    max_shard_bytes: int,
    axis: int = 0,
    bytes_per_string_element: int = 16,
    max_shards: int | None = None,
) -> Partitioner:
    """As few parts as keep each within `max_shard_bytes`."""
    if max_shard_bytes < 1 or bytes_per_string_element < 1 or (max_shards or 1) < 1:
        raise ValueError("The limits of a partitioner must be positive.")

    def count(sizes: list[int], dtype: Any) -> int:
        per_row = _bytes(sizes, dtype, bytes_per_string_element) // sizes[axis]
        needed = math.ceil(sizes[axis] / max(1, max_shard_bytes // per_row))
        return min(needed, max_shards or needed)

    return _along(axis, count)


def min_max_variable_partitioner(
    max_partitions: int = 1,
    axis: int = 0,
    min_slice_size: int = 256 << 10,
    bytes_per_string_element: int = 16,
) -> Partitioner:
    """Up to `max_partitions` parts, of about `min_slice_size` bytes or more."""

    def count(sizes: list[int], dtype: Any) -> int:
        total = _bytes(sizes, dtype, bytes_per_string_element)
        return min(max_partitions, math.ceil(total / min_slice_size))

    return _along(axis, count)
