"""Dense hash tables, whose exports are hashed buckets, as TensorFlow's files have them."""

from __future__ import annotations

import math
from typing import Any, TypeAlias

import numpy as np

from plait._src.core import dtypes, errors
from plait._src.core.dtypes import DType
from plait._src.core.facts import Array, dtype_of_array
from plait._src.core.pickling import Reduction, reduced
from plait._src.core.registry import op
from plait._src.core.signature import DeclaredShape, Resource
from plait._src.ops.hashes import murmur
from plait._src.ops.rules import scalar
from plait._src.ops.tables import MutableTable, shared_handle

key_dtype: TypeAlias = Array


def _in_buckets(keys: Array, values: Array, empty_key: Any) -> tuple[Array, Array]:
    """Matrices of keys and of values, with each entry in the row where a search will find it."""
    count = max(4, 2 << len(keys).bit_length())
    all_keys = np.full((count, 1), np.asarray(empty_key, keys.dtype), keys.dtype)
    all_values = np.full(
        (count, values.shape[1]), b"" if values.dtype == object else 0, values.dtype
    )
    rows: dict[int, None] = {}
    for key in keys[:, 0].tolist():
        # A number is its own hash.
        row, probes = (murmur(key) if isinstance(key, bytes) else key) % count, 0
        while row in rows:
            probes += 1
            row = (row + probes) % count
        rows[row] = None
    all_keys[list(rows)], all_values[list(rows)] = keys, values
    return all_keys, all_values


class DenseTable(MutableTable):
    """A mutable table with two `reserved` keys, which mark the buckets that are empty or freed."""

    __slots__ = ("reserved",)

    def __init__(self, keys: DType, values: DType, value_shape: Any, reserved: Any) -> None:
        super().__init__(keys, values, value_shape)
        self.reserved = tuple(reserved)

    def __reduce__(self) -> Reduction:
        layout = self.key_dtype, self.value_dtype, self.value_shape, self.reserved
        return reduced("dense table", layout, self.arrays())

    def listed(self, keys: Array) -> list[Any]:
        found = super().listed(keys)
        if any(key in found for key in self.reserved):
            raise errors.invalid_argument("A key is the table's `empty_key` or `deleted_key`.")
        return found

    def arrays(self) -> tuple[Array, Array]:
        keys, values = super().arrays()
        rows = values.reshape(len(keys), math.prod(self.value_shape))
        return _in_buckets(keys[:, None], rows, self.reserved[0])

    def load(self, keys: Array, values: Array) -> None:
        count = keys.size
        if values.size != count * math.prod(self.value_shape):
            raise errors.invalid_argument(f"Buckets of {keys.shape} cannot hold {values.shape}.")
        used = np.array([key not in self.reserved for key in keys.ravel().tolist()], bool)
        super().load(keys.ravel()[used], values.reshape(count, *self.value_shape)[used])


def dense_table_from(layout: tuple[Any, ...], buckets: tuple[Array, Array]) -> DenseTable:
    """A pickled table."""
    table = DenseTable(*layout)
    table.load(*buckets)
    return table


@op(
    key_dtype=(dtypes.int32, dtypes.int64, dtypes.string),
    shape=scalar,
    stateful=True,
    differentiable=False,
)
def MutableDenseHashTableV2(
    empty_key: key_dtype,
    deleted_key: key_dtype,
    *,
    value_dtype: DType,
    value_shape: DeclaredShape = (),
    container: str = "",
    shared_name: str = "",
    use_node_name_sharing: bool = False,
    initial_num_buckets: int = 131072,
    max_load_factor: float = 0.8,
    state: Any = None,
) -> Resource:
    """An empty table that refuses two keys, and exports and imports its entries in buckets."""
    if empty_key.ndim or deleted_key.ndim:
        raise errors.unimplemented("The keys of plait's tables are scalars, not vectors.")
    if value_shape is None or len(value_shape) > 1 or None in value_shape:
        raise errors.invalid_argument(f"Values are scalars or vectors, not of shape {value_shape}.")
    if empty_key == deleted_key:
        raise errors.invalid_argument("`empty_key` and `deleted_key` must differ.")
    reserved = empty_key.item(), deleted_key.item()
    table = DenseTable(dtype_of_array(empty_key), value_dtype, value_shape, reserved)
    return shared_handle(table, state)
