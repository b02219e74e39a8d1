"""`tf.lookup.experimental`: tables whose entries come and go."""

from __future__ import annotations

from typing import Any

from plait._src.api.arrays import reshape
from plait._src.api.indexing import gather, where
from plait._src.api.lookup import keys_for, outside_functions
from plait._src.api.reductions import reduce_all
from plait._src.api.table_buckets import in_buckets
from plait._src.core import dtypes
from plait._src.core.conversion import convert_to_tensor
from plait._src.core.node import Node
from plait._src.core.tensor import Tensor
from plait._src.frontend.graph_keys import GraphKeys
from plait._src.frontend.scopes import control_dependencies, init_scope
from plait._src.frontend.tracking import TrackableResource
from plait._src.ops import tables
from plait._src.ops.callbacks import PyFunc
from plait._src.ops.comparison import NotEqual
from plait._src.ops.plumbing import Identity
from plait._src.ops.text import Assert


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
        options: Any = {"key_dtype": self.key_dtype, "value_dtype": self.value_dtype, "name": name}
        with init_scope():
            if self._value_shape.rank == 0:
                self.resource_handle = tables.MutableHashTableV2(**options)
            else:
                self.resource_handle = tables.MutableHashTableOfTensorsV2(
                    value_shape=self._value_shape, **options
                )
            if checkpoint and self.resource_handle._value is None:
                self.resource_handle.graph.add_to_collection(GraphKeys.SAVEABLE_OBJECTS, self)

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
        values.set_shape([None, *self._value_shape])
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
    """A mutable table that refuses two keys, `empty_key` and `deleted_key`."""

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
        super().__init__(key_dtype, value_dtype, default_value, name, checkpoint)
        self._reserved = [outside_functions(x, self.key_dtype) for x in (empty_key, deleted_key)]
        if any(key.ndim for key in self._reserved):
            raise NotImplementedError("The keys of plait's tables are scalars, not vectors.")
        Assert(NotEqual(*self._reserved), ["`empty_key` and `deleted_key` must differ."])

    def _keys(self, keys: Any) -> Tensor:
        keys = super()._keys(keys)
        is_free = reduce_all(NotEqual(keys[..., None], self._reserved))
        with control_dependencies([Assert(is_free, ["A key is `empty_key` or `deleted_key`."])]):
            return Identity(keys)

    def lookup(self, keys: Any, name: str | None = None) -> Tensor:  # type: ignore[override]
        """The value of each key, with the default for those that are missing."""
        return super().lookup(keys, name=name)

    def insert_or_assign(self, keys: Any, values: Any, name: str | None = None) -> Node | None:
        """`insert`."""
        return self.insert(keys, values, name)

    def erase(self, keys: Any, name: str | None = None) -> Node | None:
        """`remove`."""
        return self.remove(keys, name)

    def export(self, name: str | None = None) -> tuple[Tensor, Tensor]:
        """Matrices with a row for each entry: the keys, and their values."""
        keys, values = super().export(name)
        return keys[:, None], reshape(values, [-1, self._value_shape.num_elements()])

    def _checkpoint_layout(self) -> dict[str, Any]:
        values = self.value_dtype, (None, self._value_shape.num_elements())
        return {"-keys": (self.key_dtype, (None, 1)), "-values": values}

    def _checkpoint_tensors(self) -> dict[str, Tensor]:
        types = [self.key_dtype, self.value_dtype]
        keys, values = PyFunc([*self.export(), self._reserved[0]], token=in_buckets, Tout=types)
        return {"-keys": keys, "-values": values}

    def _restore_tensors(self, tensors: dict[str, Tensor]) -> Node | None:
        keys = reshape(tensors["-keys"], [-1, 1])
        rows = where(reduce_all(NotEqual(keys, self._reserved), axis=1))[:, 0]
        values = reshape(gather(tensors["-values"], rows), [-1, *self._value_shape])
        return super()._restore_tensors({"-keys": gather(keys[:, 0], rows), "-values": values})
