"""`tf.lookup`: tables that are filled once, and what fills them."""

from __future__ import annotations

import os
from typing import Any

from plait._src.api.math import cast, not_equal
from plait._src.core import dtypes
from plait._src.core.conversion import convert_to_tensor, dtype_of, is_tensor_like
from plait._src.core.dtypes import DType
from plait._src.core.graph import get_default_graph
from plait._src.core.node import Node
from plait._src.core.tensor import Tensor
from plait._src.frontend.graph_keys import GraphKeys
from plait._src.frontend.lifting import lifted
from plait._src.frontend.ragged_tensor import RaggedTensor
from plait._src.frontend.scopes import group, init_scope, no_op, outermost_graph
from plait._src.frontend.sparse_tensor import SparseTensor
from plait._src.frontend.tracking import TrackableResource
from plait._src.ops import tables
from plait._src.ops.logic import SelectV2
from plait._src.ops.strings import StringToHashBucketFast
from plait._src.ops.text import AsString


class TextFileIndex:
    """What a `TextFileInitializer` may take from a line, other than a column."""

    WHOLE_LINE = tables.WHOLE_LINE
    LINE_NUMBER = tables.LINE_NUMBER


def outside_functions(value: Any, dtype: Any) -> Tensor:
    """A table outlives the call that makes it, so it is filled outside every function."""
    tensor = lifted(convert_to_tensor(value, dtype))
    if tensor is None:
        raise ValueError("A table's contents cannot depend on what a function changes as it runs.")
    return tensor


class _Initializer:
    def __init__(self, key_dtype: Any, value_dtype: Any) -> None:
        self.key_dtype, self.value_dtype = dtypes.as_dtype(key_dtype), dtypes.as_dtype(value_dtype)

    def initialize(self, table: StaticHashTable) -> Node | None:
        """Fill `table`. In a graph, give the op that does, which `tables_initializer` runs."""
        if (table.key_dtype, table.value_dtype) != (self.key_dtype, self.value_dtype):
            raise TypeError("The table and its initializer differ in their dtypes.")
        node = self._fill(table.resource_handle)
        if node is not None:
            node.graph.add_to_collection(GraphKeys.TABLE_INITIALIZERS, node)
        return node

    def _fill(self, handle: Tensor) -> Node | None:
        raise NotImplementedError


class KeyValueTensorInitializer(_Initializer):
    """Fills a table from a vector of keys and one of values."""

    def __init__(
        self,
        keys: Any,
        values: Any,
        key_dtype: Any = None,
        value_dtype: Any = None,
        name: str | None = None,
    ) -> None:
        self._keys = outside_functions(keys, key_dtype)
        self._values, self._name = outside_functions(values, value_dtype), name
        super().__init__(self._keys.dtype, self._values.dtype)

    def _fill(self, handle: Tensor) -> Node | None:
        return tables.LookupTableImportV2(handle, self._keys, self._values, name=self._name)


class TextFileInitializer(_Initializer):
    """Fills a table with an entry for each line. An index is a column or a `TextFileIndex`."""

    def __init__(
        self,
        filename: Any,
        key_dtype: Any,
        key_index: int,
        value_dtype: Any,
        value_index: int,
        vocab_size: int | None = None,
        delimiter: str = "\t",
        name: str | None = None,
        value_index_offset: int = 0,
    ) -> None:
        super().__init__(key_dtype, value_dtype)
        if not is_tensor_like(filename) and not filename:
            raise ValueError("A TextFileInitializer needs the name of a file.")
        for index, dtype in ((key_index, self.key_dtype), (value_index, self.value_dtype)):
            if index < tables.WHOLE_LINE:
                raise ValueError(f"An index is a column or a TextFileIndex, not {index}.")
            if index == tables.LINE_NUMBER and dtype is not dtypes.int64:
                raise ValueError(f"Line numbers are int64, not {dtype.name}.")
            if index == tables.WHOLE_LINE and not (dtype.is_integer or dtype is dtypes.string):
                raise ValueError(f"Whole lines are strings or integers, not {dtype.name}.")
        if vocab_size is not None and vocab_size <= 0:
            raise ValueError(f"`vocab_size` must be positive, not {vocab_size}.")
        filename = os.fspath(filename) if isinstance(filename, os.PathLike) else filename
        self._filename = outside_functions(filename, dtypes.string)
        self._options: dict[str, Any] = {
            "key_index": key_index,
            "value_index": value_index,
            "vocab_size": vocab_size,
            "delimiter": delimiter,
            "offset": value_index_offset,
            "name": name,
        }

    def _fill(self, handle: Tensor) -> Node | None:
        return tables.InitializeTableFromTextFileV2(handle, self._filename, **self._options)


def keys_for(keys: Any, dtype: DType) -> Tensor:
    if is_tensor_like(keys) and dtype_of(keys) is not dtype:
        raise TypeError(f"The table's keys are {dtype.name}, not {keys.dtype.name}.")
    return convert_to_tensor(keys, dtype)


class _FilledOnce(TrackableResource):
    def __getstate__(self) -> dict[str, Any]:
        # The handle carries the entries. The initializer has them again, or names a local file.
        return vars(self) | {"_source": None}


class StaticHashTable(_FilledOnce):
    """A table that never changes. In a session's graph, run its `initializer` before using it."""

    _shared_name = ""

    def __init__(
        self,
        initializer: Any,
        default_value: Any,
        name: str | None = None,
        experimental_is_anonymous: bool = False,
    ) -> None:
        self.key_dtype, self.value_dtype = initializer.key_dtype, initializer.value_dtype
        self.name = name or "hash_table"
        self.default_value = outside_functions(default_value, self.value_dtype)
        self.default_value.shape.assert_is_compatible_with([])
        with init_scope():
            self.resource_handle = tables.HashTableV2(
                key_dtype=self.key_dtype,
                value_dtype=self.value_dtype,
                shared_name=self._shared_name,
                name=self.name,
            )
            self.initializer = initializer.initialize(self)
        self._source = initializer

    def lookup(self, keys: Any, name: str | None = None) -> Any:
        """The value of each key, dense or sparse, with the default for those that are missing."""
        if isinstance(keys, (SparseTensor, RaggedTensor)):
            return keys.with_values(self.lookup(keys.values, name))
        keys = keys_for(keys, self.key_dtype)
        return tables.LookupTableFindV2(self.resource_handle, keys, self.default_value, name=name)

    def __getitem__(self, keys: Any) -> Any:
        return self.lookup(keys)

    def size(self, name: str | None = None) -> Tensor:
        """The number of entries."""
        return tables.LookupTableSizeV2(self.resource_handle, name=name)

    def export(self, name: str | None = None) -> tuple[Tensor, Tensor]:
        """All the keys, and their values."""
        keys, values = tables.LookupTableExportV2(
            self.resource_handle, Tkeys=self.key_dtype, Tvalues=self.value_dtype, name=name
        )
        values.set_shape([None])
        return keys, values


class StaticVocabularyTable(_FilledOnce):
    """Maps words to numbers. Unknown words are hashed to buckets that follow the vocabulary."""

    def __init__(
        self,
        initializer: Any,
        num_oov_buckets: int,
        lookup_key_dtype: Any = None,
        name: str | None = None,
        experimental_is_anonymous: bool = False,
    ) -> None:
        if num_oov_buckets <= 0:
            raise ValueError(f"`num_oov_buckets` must be positive, not {num_oov_buckets}.")
        self._take_types(initializer, lookup_key_dtype, name)
        self._buckets, self._source = num_oov_buckets, initializer
        self._table = None if initializer is None else StaticHashTable(initializer, -1, name)

    def _take_types(self, initializer: Any, lookup_key_dtype: Any, name: str | None) -> None:
        stored = dtypes.string if initializer is None else initializer.key_dtype
        self.key_dtype = stored if lookup_key_dtype is None else dtypes.as_dtype(lookup_key_dtype)
        self.value_dtype, self.name = dtypes.int64, name or "string_to_id"
        if not (self.key_dtype.is_integer or self.key_dtype is dtypes.string):
            raise TypeError(f"Words are strings or integers, not {self.key_dtype.name}.")
        if initializer is not None:
            wanted = dtypes.int64 if self.key_dtype.is_integer else dtypes.string
            if stored is not wanted or initializer.value_dtype is not dtypes.int64:
                raise TypeError(f"The initializer must map {wanted.name} to int64.")

    @property
    def resource_handle(self) -> Tensor | None:
        return None if self._table is None else self._table.resource_handle

    @property
    def initializer(self) -> Node | None:
        return no_op() if self._table is None else self._table.initializer

    def lookup(self, keys: Any, name: str | None = None) -> Any:
        """The number of each key, dense or sparse."""
        if isinstance(keys, (SparseTensor, RaggedTensor)):
            return keys.with_values(self.lookup(keys.values, name))
        keys = words = keys_for(keys, self.key_dtype)
        if self.key_dtype.is_integer:
            keys, words = cast(keys, dtypes.int64), AsString(keys)
        if self._table is None:
            return self._hashed(words)
        numbers = self._table.lookup(keys)
        if not self._buckets:
            return numbers
        is_known = not_equal(numbers, self._table.default_value)
        return SelectV2(is_known, numbers, self._hashed(words) + self._table.size(), name=name)

    def _hashed(self, words: Tensor) -> Tensor:
        return StringToHashBucketFast(words, num_buckets=self._buckets)

    def __getitem__(self, keys: Any) -> Any:
        return self.lookup(keys)

    def size(self, name: str | None = None) -> Tensor:
        """The number of words and buckets together."""
        buckets = convert_to_tensor(self._buckets, dtypes.int64)
        return buckets if self._table is None else self._table.size(name) + buckets


def tables_initializer(name: str = "init_all_tables") -> Node | None:
    """An op that fills every table of the default graph."""
    if outermost_graph() is None:
        return no_op(name)
    return group(*get_default_graph().get_collection(GraphKeys.TABLE_INITIALIZERS), name=name)
