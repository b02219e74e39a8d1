"""The table ops of old graphs. Their handles are resources here, and strings in TensorFlow."""

from __future__ import annotations

from typing import Any

from plait._src.core.dtypes import ANY, DType
from plait._src.core.registry import op
from plait._src.core.signature import Int64, Resource, String
from plait._src.ops import tables
from plait._src.ops.rules import scalar
from plait._src.ops.tables import Tin, Tkey, Tout, Tval


@op(shape=scalar, stateful=True, differentiable=False)
def HashTable(
    *,
    key_dtype: DType,
    value_dtype: DType,
    container: str = "",
    shared_name: str = "",
    use_node_name_sharing: bool = False,
    state: Any = None,
) -> Resource:
    """`HashTableV2`."""
    return tables.HashTableV2.kernel(key_dtype=key_dtype, value_dtype=value_dtype, state=state)


@op(Tkey=ANY, Tval=ANY, shape=tables.entries_shape, effectful=True, differentiable=False)
def InitializeTable(table_handle: Resource, keys: Tkey, values: Tval) -> None:
    """`InitializeTableV2`."""
    tables.InitializeTableV2.kernel(table_handle, keys, values)


@op(shape=tables.filename_shape, effectful=True, differentiable=False)
def InitializeTableFromTextFile(
    table_handle: Resource,
    filename: String,
    *,
    key_index: int,
    value_index: int,
    vocab_size: int = -1,
    delimiter: str = "\t",
    offset: int = 0,
) -> None:
    """`InitializeTableFromTextFileV2`."""
    tables.InitializeTableFromTextFileV2.kernel(
        table_handle,
        filename,
        key_index=key_index,
        value_index=value_index,
        vocab_size=vocab_size,
        delimiter=delimiter,
        offset=offset,
    )


@op(Tin=ANY, Tout=ANY, shape=tables.found_shape, stateful=True, differentiable=False)
def LookupTableFind(table_handle: Resource, keys: Tin, default_value: Tout) -> Tout:
    """`LookupTableFindV2`."""
    return tables.LookupTableFindV2.kernel(table_handle, keys, default_value)


@op(shape=scalar, stateful=True, differentiable=False)
def LookupTableSize(table_handle: Resource) -> Int64:
    """`LookupTableSizeV2`."""
    return tables.LookupTableSizeV2.kernel(table_handle)
