"""`tf.lookup.experimental`: tables whose entries come and go."""

from __future__ import annotations

from typing import Any

from plait._src.api.lookup import keys_for, outside_functions
from plait._src.core import dtypes
from plait._src.core.conversion import convert_to_tensor
from plait._src.core.node import Node
from plait._src.core.tensor import Tensor
from plait._src.frontend.graph_keys import GraphKeys
from plait._src.frontend.scopes import init_scope
from plait._src.frontend.tracking import TrackableResource
from plait._src.ops import tables
from plait._src.ops.dense_tables import MutableDenseHashTableV2


class MutableHashTable(TrackableResource):
    """A table that starts empty. Its values are scalars or vectors, as `default_value` is."""

    def __init__(
        self,
        key_dtype: Any,
        value_dtype: Any,
        default_value: Any,
        name: str = "MutableHashTable",
        checkpoint: bool = True,
        experimental_is_anonymous: bool = False,
    ) -> None:
        self.key_dtype, self.value_dtype = dtypes.as_dtype(key_dtype), dtypes.as_dtype(value_dtype)
        self.name, self._default = name, outside_functions(default_value, self.value_dtype)
        self._value_shape = self._default.shape
        self._checkpoint_attribute = "table" if checkpoint else None
        with init_scope():
            self.resource_handle = self._new_handle(value_dtype=self.value_dtype, name=name)
            if checkpoint and self.resource_handle._value is None:
                self.resource_handle.graph.add_to_collection(GraphKeys.SAVEABLE_OBJECTS, self)

    def _new_handle(self, **options: Any) -> Tensor:
        if self._value_shape.rank == 0:
            return tables.MutableHashTableV2(key_dtype=self.key_dtype, **options)
        return tables.MutableHashTableOfTensorsV2(
            key_dtype=self.key_dtype, value_shape=self._value_shape, **options
        )

    def _keys(self, keys: Any) -> Tensor:
        return convert_to_tensor(keys, self.key_dtype)

    def lookup(
        self, keys: Any, dynamic_default_values: Any = None, name: str | None = None
    ) -> Tensor:
        """The value of each key. `dynamic_default_values` is one default, or one for each key."""
        keys, default = self._keys(keys), self._default
        if dynamic_default_values is not None:
            default = convert_to_tensor(dynamic_default_values, self.value_dtype)
        values = tables.LookupTableFindV2(self.resource_handle, keys, default, name=name)
        values.set_shape(keys.shape.concatenate(self._value_shape))
        return values

    def __getitem__(self, keys: Any) -> Tensor:
        return self.lookup(keys)

    def insert(self, keys: Any, values: Any, name: str | None = None) -> Node | None:
        """Add entries, or replace them."""
        entries = self._keys(keys), convert_to_tensor(values, self.value_dtype)
        return tables.LookupTableInsertV2(self.resource_handle, *entries, name=name)

    def remove(self, keys: Any, name: str | None = None) -> Node | None:
        """Remove the entries of those keys that the table has."""
        keys = self._keys(keys_for(keys, self.key_dtype))
        return tables.LookupTableRemoveV2(self.resource_handle, keys, name=name)

    def size(self, name: str | None = None) -> Tensor:
        """The number of entries."""
        return tables.LookupTableSizeV2(self.resource_handle, name=name)

    def export(self, name: str | None = None) -> tuple[Tensor, Tensor]:
        """All the keys, and their values."""
        keys, values = tables.LookupTableExportV2(
            self.resource_handle, Tkeys=self.key_dtype, Tvalues=self.value_dtype, name=name
        )
        for part, (_, shape) in zip(
            (keys, values), self._checkpoint_layout().values(), strict=True
        ):
            part.set_shape(shape)
        return keys, values

    def _checkpoint_layout(self) -> dict[str, Any]:
        values = self.value_dtype, (None, *self._value_shape)
        return {"-keys": (self.key_dtype, (None,)), "-values": values}

    def _checkpoint_tensors(self) -> dict[str, Tensor]:
        return dict(zip(("-keys", "-values"), self.export(), strict=True))

    def _restore_tensors(self, tensors: dict[str, Tensor]) -> Node | None:
        return tables.LookupTableImportV2(
            self.resource_handle, tensors["-keys"], tensors["-values"]
        )


class DenseHashTable(MutableHashTable):
    """A mutable table that refuses two keys, `empty_key` and `deleted_key`.

    `export` gives matrices with a row for each bucket, and `empty_key` in those that are unused.
    """

    def __init__(
        self,
        key_dtype: Any,
        value_dtype: Any,
        default_value: Any,
        empty_key: Any,
        deleted_key: Any,
        initial_num_buckets: int | None = None,
        name: str = "MutableDenseHashTable",
        checkpoint: bool = True,
        experimental_is_anonymous: bool = False,
    ) -> None:
        self._reserved = [outside_functions(x, key_dtype) for x in (empty_key, deleted_key)]
        if any(key.ndim for key in self._reserved):
            raise NotImplementedError("The keys of plait's tables are scalars, not vectors.")
        super().__init__(key_dtype, value_dtype, default_value, name, checkpoint)

    def _new_handle(self, **options: Any) -> Tensor:
        return MutableDenseHashTableV2(*self._reserved, value_shape=self._value_shape, **options)

    def lookup(self, keys: Any, name: str | None = None) -> Tensor:  # type: ignore[override]
        """The value of each key, with the default for those that are missing."""
        return super().lookup(keys, name=name)

    def insert_or_assign(self, keys: Any, values: Any, name: str | None = None) -> Node | None:
        """`insert`."""
        return self.insert(keys, values, name)

    def erase(self, keys: Any, name: str | None = None) -> Node | None:
        """`remove`."""
        return self.remove(keys, name)

    def _checkpoint_layout(self) -> dict[str, Any]:
        values = self.value_dtype, (None, self._value_shape.num_elements())
        return {"-keys": (self.key_dtype, (None, 1)), "-values": values}
