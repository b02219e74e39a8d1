"""The functions by which a loaded model makes, fills, saves and restores a lookup table."""

from __future__ import annotations

import os
from collections.abc import Callable
from typing import Any

from plait._src.core import dtypes
from plait._src.core.conversion import convert_to_tensor
from plait._src.core.tensor import Tensor, is_eager
from plait._src.frontend.function import Function
from plait._src.frontend.scopes import init_scope
from plait._src.frontend.specs import TensorSpec
from plait._src.ops import tables
from plait._src.ops.dense_tables import DenseTable, MutableDenseHashTableV2
from plait._src.ops.text import StringJoin
from plait._src.saving import object_states
from plait._src.saving.assets import Asset


def held_by(handle: Any) -> Any:
    """The storage of the variable or the table that `handle` is an eager handle of, or `None`."""
    if isinstance(handle, Tensor) and handle.dtype is dtypes.resource and is_eager(handle):
        return handle._concrete("saved").item()
    return None


def table_of(obj: Any) -> tables.Table | None:
    table = held_by(getattr(obj, "resource_handle", None))
    return table if isinstance(table, tables.Table) else None


def _function(python_function: Callable[..., Any], *specs: TensorSpec) -> Function:
    return Function(python_function, specs, False, False)


class TableFunctions:
    """`children` are the table's own in the file. `savers` is empty for a static table."""

    def __init__(self, obj: Any, table: tables.Table, shared_name: str) -> None:
        self._handle, self._table, self._shared_name = obj.resource_handle, table, shared_name
        self._source = _source_in_file(obj)
        self.children: dict[str, Any] = {
            "_create_resource": _function(self.create),
            "_initialize": _function(self.initialize),
            "_destroy_resource": _function(self.destroy),
        }
        if self._source is not None:
            self.children["_filename"] = Asset(self._source._filename)
        self._is_restored = object_states.attribute_of(obj) is not None
        self.savers: list[Any] = []
        if self._is_restored:
            entries = TensorSpec(None, table.key_dtype), TensorSpec(None, table.value_dtype)
            save = _function(self.save, TensorSpec([], dtypes.string))
            restore = Function(self.restore, None, False, False)
            self.savers = [save.get_concrete_function(), restore.get_concrete_function(*entries)]

    def create(self) -> Tensor:
        table = self._table
        common: dict[str, Any] = {"value_dtype": table.value_dtype}
        common["shared_name"] = self._shared_name
        options = {"key_dtype": table.key_dtype, **common}
        if not isinstance(table, tables.MutableTable):
            return tables.HashTableV2(**options)
        if isinstance(table, DenseTable):
            reserved = (convert_to_tensor(x, table.key_dtype) for x in table.reserved)
            return MutableDenseHashTableV2(*reserved, value_shape=table.value_shape, **common)
        if table.value_shape:
            return tables.MutableHashTableOfTensorsV2(value_shape=table.value_shape, **options)
        return tables.MutableHashTableV2(**options)

    def initialize(self) -> int:
        if self._source is not None:
            self._source._fill(self._handle)
        elif not self._is_restored:
            with init_scope():
                entries = self._entries()
            tables.LookupTableImportV2(self._handle, *entries)
        return 1

    def destroy(self) -> int:
        """A table goes with its last handle, but TensorFlow expects the function."""
        return 1

    def _entries(self) -> list[Tensor]:
        types = {"Tkeys": self._table.key_dtype, "Tvalues": self._table.value_dtype}
        return list(tables.LookupTableExportV2(self._handle, **types))

    def save(self, checkpoint_key: Tensor) -> list[dict[str, Tensor]]:
        whole = convert_to_tensor("")
        return [
            {"name": StringJoin([checkpoint_key, end]), "slice_spec": whole, "tensor": tensor}
            for end, tensor in zip(("-keys", "-values"), self._entries(), strict=True)
        ]

    def restore(self, restored_tensors_0: Tensor, restored_tensors_1: Tensor) -> int:
        tables.LookupTableImportV2(self._handle, restored_tensors_0, restored_tensors_1)
        return 1


def _source_in_file(obj: Any) -> Any:
    """The table's initializer, if that reads a file which is still there."""
    source = getattr(obj, "_source", None)
    path = getattr(source, "_filename", None)
    return source if path is not None and os.path.isfile(path.numpy()) else None
