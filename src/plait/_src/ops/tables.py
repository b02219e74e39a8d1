"""Hash tables: those that are filled once, from tensors or a text file, and those that change."""

from __future__ import annotations

import itertools
import os
from typing import Any, TypeAlias

import numpy as np

from plait._src.core import dtypes, errors, forks
from plait._src.core.dtypes import ANY, DType
from plait._src.core.facts import Array, Fact, Held, dtype_of_array
from plait._src.core.pickling import Reduction, reduced
from plait._src.core.registry import op
from plait._src.core.signature import DeclaredShape, Int64, Resource, String
from plait._src.formats.confinement import permit_reading
from plait._src.ops.parsing import parse
from plait._src.ops.rules import scalar
from plait._src.ops.summaries import to_bytes
from plait._src.shapes.requirements import require_pattern, require_rank
from plait._src.shapes.sizes import Shape

Tin: TypeAlias = Array
Tout: TypeAlias = Array
Tkey: TypeAlias = Array
Tval: TypeAlias = Array

WHOLE_LINE, LINE_NUMBER = -2, -1

_filling = forks.new_lock()


class Table(Held):
    """Entries that never change once they are there."""

    __slots__ = ("entries", "key_dtype", "value_dtype")
    tensor_dtype = dtypes.resource
    value_shape: tuple[int, ...] = ()
    pickles = True

    def __init__(self, key_dtype: DType, value_dtype: DType) -> None:
        self.key_dtype, self.value_dtype = key_dtype, value_dtype
        self.entries: dict[Any, Any] | None = None

    def __reduce__(self) -> Reduction:
        entries = None if self.entries is None else self.arrays()
        shape = self.value_shape if isinstance(self, MutableTable) else None
        return reduced("table", self.key_dtype, self.value_dtype, shape, entries)

    def arrays(self) -> tuple[Array, Array]:
        """All the keys, and their values."""
        entries = self.read().copy()
        values = np.array(list(entries.values()), dtypes.numpy_dtype(self.value_dtype))
        keys = np.array(list(entries), dtypes.numpy_dtype(self.key_dtype))
        return keys, values.reshape(len(keys), *self.value_shape)

    def load(self, keys: Array, values: Array) -> None:
        """The reverse of `arrays`."""
        self.fill(*_entries(self, keys, values))

    def listed(self, keys: Array) -> list[Any]:
        return keys.ravel().tolist()

    def require_types(self, keys: DType, values: DType) -> None:
        if (keys, values) != (self.key_dtype, self.value_dtype):
            raise errors.invalid_argument(
                f"The table maps {self.key_dtype.name} to {self.value_dtype.name}, "
                f"not {keys.name} to {values.name}."
            )

    def read(self) -> dict[Any, Any]:
        if self.entries is None:
            message = "The table is not initialized. Run tables_initializer() first."
            raise errors.FailedPreconditionError(None, None, message)
        return self.entries

    def fill(self, keys: list[Any], values: list[Any]) -> None:
        """Filling it again with the same entries does nothing."""
        entries: dict[Any, Any] = {}
        for key, value in zip(keys, values, strict=True):
            if key in entries and entries[key] != value:
                message = f"The key {key!r} has two values, {entries[key]!r} and {value!r}."
                raise errors.FailedPreconditionError(None, None, message)
            entries[key] = value
        with _filling:
            if self.entries is not None and _spelled(self.entries) != _spelled(entries):
                message = "The table is initialized already, with other entries."
                raise errors.FailedPreconditionError(None, None, message)
            self.entries = entries


def _spelled(entries: dict[Any, Any]) -> dict[Any, str]:
    """A form in which NaN equals itself."""
    return {key: repr(value) for key, value in entries.items()}


class MutableTable(Table):
    """Entries that come and go. A value may be an array, which is kept as nested lists."""

    __slots__ = ("value_shape",)

    def __init__(self, key_dtype: DType, value_dtype: DType, value_shape: Any = ()) -> None:
        super().__init__(key_dtype, value_dtype)
        self.entries, self.value_shape = {}, tuple(value_shape)

    def fill(self, keys: list[Any], values: list[Any]) -> None:
        self.entries = dict(zip(keys, values, strict=True))


def table_from(keys: DType, values: DType, value_shape: Any, entries: Any) -> Table:
    """A pickled table. Only one that may change has a `value_shape`."""
    table = Table(keys, values) if value_shape is None else MutableTable(keys, values, value_shape)
    if entries is not None:
        table.load(*entries)
    return table


def _mutable(handle: Array) -> MutableTable:
    if not isinstance(table := _table(handle), MutableTable):
        raise errors.unimplemented("A static table cannot be changed.")
    return table


def shared_handle(table: Table, state: Any) -> Array:
    """In a session's graph, the session's table for this node or this name takes its place."""
    kept = table if state is None else state.setdefault("table", table)
    kept.require_types(table.key_dtype, table.value_dtype)
    return kept.boxed()


def _table(handle: Array) -> Table:
    if not isinstance(table := handle.item(), Table):
        raise errors.invalid_argument("The handle is not that of a table.")
    return table


@op(shape=scalar, stateful=True, differentiable=False)
def HashTableV2(
    *,
    key_dtype: DType,
    value_dtype: DType,
    container: str = "",
    shared_name: str = "",
    use_node_name_sharing: bool = False,
    state: Any = None,
) -> Resource:
    """A new table. In a session's graph, the session's table for this node or this name."""
    return shared_handle(Table(key_dtype, value_dtype), state)


@op(shape=scalar, stateful=True, differentiable=False)
def MutableHashTableV2(
    *,
    key_dtype: DType,
    value_dtype: DType,
    container: str = "",
    shared_name: str = "",
    use_node_name_sharing: bool = False,
    state: Any = None,
) -> Resource:
    """An empty table that takes insertions and removals."""
    return shared_handle(MutableTable(key_dtype, value_dtype), state)


@op(shape=scalar, stateful=True, differentiable=False)
def MutableHashTableOfTensorsV2(
    *,
    key_dtype: DType,
    value_dtype: DType,
    value_shape: DeclaredShape = (),
    container: str = "",
    shared_name: str = "",
    use_node_name_sharing: bool = False,
    state: Any = None,
) -> Resource:
    """`MutableHashTableV2`, with vectors as values."""
    if value_shape is None or len(value_shape) != 1 or None in value_shape:
        raise errors.invalid_argument(f"The values must be vectors, not of shape {value_shape}.")
    return shared_handle(MutableTable(key_dtype, value_dtype, value_shape), state)


def entries_shape(table_handle: Fact, keys: Fact, values: Fact) -> None:
    # The values of some tables have an axis of their own.
    if keys.shape is not None and values.shape is not None:
        require_pattern(values.shape[: len(keys.shape)], keys.shape, "the values, like the keys,")


def _entries(table: Table, keys: Array, values: Array) -> tuple[list[Any], list[Any]]:
    table.require_types(dtype_of_array(keys), dtype_of_array(values))
    if values.shape != (wanted := keys.shape + table.value_shape):
        raise errors.invalid_argument(f"Expected values of shape {wanted}, not {values.shape}.")
    return table.listed(keys), values.reshape(keys.size, *table.value_shape).tolist()


def imported_shape(table_handle: Fact, keys: Fact, values: Fact) -> None:
    # A dense table has a column of keys, beside a matrix of values.
    if keys.shape is None or len(keys.shape) != 2:
        entries_shape(table_handle, keys, values)


@op(Tin=ANY, Tout=ANY, shape=entries_shape, effectful=True, differentiable=False)
def LookupTableInsertV2(table_handle: Resource, keys: Tin, values: Tout) -> None:
    """Add entries, or replace them."""
    table = _mutable(table_handle)
    table.read().update(zip(*_entries(table, keys, values), strict=True))


@op(Tin=ANY, shape=lambda *_: None, effectful=True, differentiable=False)
def LookupTableRemoveV2(table_handle: Resource, keys: Tin) -> None:
    """Remove the entries of those keys that the table has."""
    table = _mutable(table_handle)
    table.require_types(dtype_of_array(keys), table.value_dtype)
    for key in table.listed(keys):
        table.read().pop(key, None)


@op(Tin=ANY, Tout=ANY, shape=imported_shape, effectful=True, differentiable=False)
def LookupTableImportV2(table_handle: Resource, keys: Tin, values: Tout) -> None:
    """Fill the table."""
    _table(table_handle).load(keys, values)


@op(Tkey=ANY, Tval=ANY, shape=entries_shape, effectful=True, differentiable=False)
def InitializeTableV2(table_handle: Resource, keys: Tkey, values: Tval) -> None:
    """Fill the table."""
    _table(table_handle).load(keys, values)


def _lines(path: bytes) -> list[bytes]:
    permit_reading(path)
    try:
        with open(path, "rb") as file:
            # Here TensorFlow keeps a carriage return unless it ends a line, unlike in datasets.
            lines = [line.removesuffix(b"\r") for line in file.read().split(b"\n")]
    except OSError as error:
        kinds: dict[type, type[errors.OpError]] = {
            FileNotFoundError: errors.NotFoundError,
            PermissionError: errors.PermissionDeniedError,
        }
        kind = kinds.get(type(error), errors.FailedPreconditionError)
        raise kind(None, None, f"Cannot read {os.fsdecode(path)}: {error.strerror}.") from None
    return lines if lines[-1] else lines[:-1]


def _column(
    path: str, lines: list[bytes], index: int, dtype: DType, delimiter: bytes, offset: int
) -> Any:
    if index == LINE_NUMBER:
        if dtype is not dtypes.int64:
            raise errors.invalid_argument(f"Line numbers are int64, not {dtype.name}.")
        return list(range(offset, offset + len(lines)))
    values = []
    for number, line in enumerate(lines, 1):
        fields = line.split(delimiter)
        if index >= len(fields):
            problem = f"has no column {index} with delimiter={delimiter!r}: {line!r:.200}"
            raise errors.invalid_argument(f"Line {number} of {path} {problem}.")
        try:
            value = parse(line if index == WHOLE_LINE else fields[index], dtype)
        except errors.InvalidArgumentError as error:
            raise errors.invalid_argument(f"Line {number} of {path}: {error.message}") from None
        values.append(value + offset if dtype is dtypes.int32 else value)
    return values


def filename_shape(table_handle: Fact, filename: Fact) -> None:
    require_rank(filename.shape, 0, "the file's name")


@op(shape=filename_shape, effectful=True, differentiable=False)
def InitializeTableFromTextFileV2(
    table_handle: Resource,
    filename: String,
    *,
    key_index: int,
    value_index: int,
    vocab_size: int = -1,
    delimiter: str = "\t",
    offset: int = 0,
) -> None:
    """Fill the table with an entry for each line. An index is a column, or -2 or -1."""
    table, mark = _table(table_handle), to_bytes(delimiter)
    if len(mark) != 1 or min(key_index, value_index) < WHOLE_LINE or not filename.item():
        raise errors.invalid_argument("A file needs a name, columns, and a one-byte delimiter.")
    if table.entries is not None:
        return
    path, lines = os.fsdecode(filename.item()), _lines(filename.item())
    if len(lines) < vocab_size:
        raise errors.invalid_argument(f"{path} has {len(lines)} lines, not {vocab_size}.")
    lines = lines if vocab_size < 0 else lines[:vocab_size]
    if not lines:
        raise errors.OutOfRangeError(None, None, f"The file {path} is empty.")
    if b"" in lines:
        raise errors.invalid_argument(f"Line {lines.index(b'') + 1} of {path} is empty.")
    table.fill(
        _column(path, lines, key_index, table.key_dtype, mark, offset),
        _column(path, lines, value_index, table.value_dtype, mark, offset),
    )


def found_shape(table_handle: Fact, keys: Fact, default_value: Fact) -> Shape:
    # Any other default may be one vector value, or hold a value for each key.
    return keys.shape if default_value.shape == () else None


@op(Tin=ANY, Tout=ANY, shape=found_shape, stateful=True, differentiable=False)
def LookupTableFindV2(table_handle: Resource, keys: Tin, default_value: Tout) -> Tout:
    """The value of each key, or `default_value` if the table lacks it."""
    table = _table(table_handle)
    table.require_types(dtype_of_array(keys), dtype_of_array(default_value))
    shape, is_mutable = keys.shape + table.value_shape, isinstance(table, MutableTable)
    if default_value.shape == table.value_shape:
        defaults: Any = itertools.repeat(default_value.tolist())
    elif default_value.shape == shape and is_mutable:
        defaults = _entries(table, keys, default_value)[1]
    else:
        raise errors.invalid_argument(f"The default cannot have the shape {default_value.shape}.")
    values = list(map(table.read().get, table.listed(keys), defaults))
    return np.array(values, default_value.dtype).reshape(shape)


@op(shape=scalar, stateful=True, differentiable=False)
def LookupTableSizeV2(table_handle: Resource) -> Int64:
    """The number of entries."""
    return np.array(len(_table(table_handle).entries or ()), np.int64)


def exported_facts(table_handle: Fact, *, Tkeys: DType, Tvalues: DType) -> list[Fact]:
    return [Fact(Tkeys, None), Fact(Tvalues, None)]


@op(shape=exported_facts, stateful=True, differentiable=False)
def LookupTableExportV2(
    table_handle: Resource, *, Tkeys: DType, Tvalues: DType
) -> tuple[Array, Array]:
    """All the keys, and their values."""
    table = _table(table_handle)
    table.require_types(Tkeys, Tvalues)
    return table.arrays()
