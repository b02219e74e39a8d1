"""`contrib.lookup`: tables between the words of a vocabulary and their numbers."""

from __future__ import annotations

from typing import Any, NamedTuple

from plait._src.api import strings
from plait._src.api.lookup import (
    KeyValueTensorInitializer,
    StaticHashTable,
    StaticVocabularyTable,
    TextFileInitializer,
)
from plait._src.api.math import cast
from plait._src.core import dtypes
from plait._src.core.conversion import convert_to_tensor
from plait._src.core.node import Node
from plait._src.core.registry import OPS
from plait._src.core.tensor import Tensor
from plait._src.frontend.scopes import name_scope
from plait._src.ops.tables import LINE_NUMBER, WHOLE_LINE

Name = str | None


class HasherSpec(NamedTuple):
    """Which hash puts unknown words in buckets: "fasthash", "stronghash" or "legacy"."""

    hasher: str
    key: Any


FastHashSpec = HasherSpec("fasthash", None)


class StrongHashSpec(HasherSpec):
    """The strong hash, with a key of two integers."""

    __slots__ = ()

    def __new__(cls, key: Any) -> StrongHashSpec:
        if len(key) != 2:
            raise ValueError(f"The key must be two integers, not {len(key)}.")
        if not all(hasattr(part, "__index__") for part in key):
            raise TypeError(f"The key must be two integers, not {key!r}.")
        return super().__new__(cls, "stronghash", key)


class HashTable(StaticHashTable):
    """A table that never changes. Those with the same `shared_name` are one in a session."""

    def __init__(
        self, initializer: Any, default_value: Any, shared_name: Name = None, name: Name = None
    ) -> None:
        self._shared_name = shared_name or ""
        super().__init__(initializer, default_value, name)

    @property
    def init(self) -> Node | None:
        return self.initializer


class IdTableWithHashBuckets(StaticVocabularyTable):
    """The numbers of `table`. Words for which it gives its default go to buckets after those."""

    def __init__(
        self,
        table: Any,
        num_oov_buckets: int,
        hasher_spec: HasherSpec = FastHashSpec,
        name: Name = None,
        key_dtype: Any = None,
    ) -> None:
        if num_oov_buckets < (table is None):
            raise ValueError(f"`num_oov_buckets` is too low: {num_oov_buckets}.")
        if not isinstance(hasher_spec, HasherSpec):
            raise TypeError(f"`hasher_spec` must be a HasherSpec, not {hasher_spec!r}.")
        self._buckets, self._hasher = num_oov_buckets, hasher_spec
        self._table, self._source = table, getattr(table, "_source", None)
        self._take_types(table, key_dtype, name)

    @property
    def init(self) -> Node | None:
        return self.initializer

    def _hashed(self, words: Tensor) -> Tensor:
        match self._hasher.hasher:
            case "fasthash":
                return super()._hashed(words)
            case "stronghash":
                return strings.to_hash_bucket_strong(words, self._buckets, self._hasher.key)
            case "legacy":
                return strings.to_hash_bucket(words, self._buckets)
        raise ValueError(f"There is no hasher {self._hasher.hasher!r}.")


class TextFileIdTableInitializer(TextFileInitializer):
    """Fills a table from words to numbers: by default, from each line to its number."""

    def __init__(
        self,
        filename: Any,
        key_column_index: int = WHOLE_LINE,
        value_column_index: int = LINE_NUMBER,
        vocab_size: int | None = None,
        delimiter: str = "\t",
        name: Name = "text_file_id_table_init",
        key_dtype: Any = dtypes.string,
    ) -> None:
        columns = key_dtype, key_column_index, dtypes.int64, value_column_index
        super().__init__(filename, *columns, vocab_size, delimiter, name)


class TextFileStringTableInitializer(TextFileInitializer):
    """Fills a table from numbers to words: by default, from its number to each line."""

    def __init__(
        self,
        filename: Any,
        key_column_index: int = LINE_NUMBER,
        value_column_index: int = WHOLE_LINE,
        vocab_size: int | None = None,
        delimiter: str = "\t",
        name: Name = "text_file_string_table_init",
    ) -> None:
        columns = dtypes.int64, key_column_index, dtypes.string, value_column_index
        super().__init__(filename, *columns, vocab_size, delimiter, name)


def _stored_type(key_dtype: Any) -> dtypes.DType:
    dtype = dtypes.as_dtype(key_dtype).base_dtype
    if not (dtype.is_integer or dtype is dtypes.string):
        raise TypeError(f"Words are strings or integers, not {dtype.name}.")
    return dtypes.int64 if dtype.is_integer else dtype


def _index_table(
    initializer: Any, default_value: Any, buckets: int, hasher_spec: HasherSpec, key_dtype: Any
) -> Any:
    table = HashTable(initializer, default_value)
    if not buckets:
        return table
    return IdTableWithHashBuckets(table, buckets, hasher_spec, key_dtype=key_dtype)


def _vocabulary(words: Any, dtype: Any = None) -> tuple[Tensor, Tensor]:
    """The words, and their numbers."""
    if words is None:
        raise ValueError("The words of the vocabulary must be specified.")
    words = convert_to_tensor(words, dtype)
    return words, cast(OPS["Range"](0, OPS["Size"](words), 1), dtypes.int64)


def index_table_from_file(
    vocabulary_file: Any = None,
    num_oov_buckets: int = 0,
    vocab_size: int | None = None,
    default_value: int = -1,
    hasher_spec: HasherSpec = FastHashSpec,
    key_dtype: Any = dtypes.string,
    name: Name = None,
    key_column_index: int = WHOLE_LINE,
    value_column_index: int = LINE_NUMBER,
    delimiter: str = "\t",
) -> Any:
    """A table from each line to its number. Other words get a bucket, or else the default."""
    with name_scope(name or "string_to_index"):
        layout = key_column_index, value_column_index, vocab_size, delimiter
        initializer = TextFileIdTableInitializer(
            vocabulary_file, *layout, "table_init", _stored_type(key_dtype)
        )
        return _index_table(initializer, default_value, num_oov_buckets, hasher_spec, key_dtype)


def index_table_from_list(
    vocabulary_list: Any,
    num_oov_buckets: int = 0,
    default_value: int = -1,
    hasher_spec: HasherSpec = FastHashSpec,
    dtype: Any = dtypes.string,
    name: Name = None,
) -> Any:
    """A table from each word to its place. Other words get a bucket, or else the default."""
    stored = _stored_type(dtype)
    with name_scope(name or "string_to_index"):
        words, numbers = _vocabulary(vocabulary_list)
        if words.dtype.is_integer != stored.is_integer:
            raise ValueError(f"Expected words of {stored.name}, not {words.dtype.name}.")
        words = cast(words, stored) if stored.is_integer else words
        initializer = KeyValueTensorInitializer(words, numbers, stored, name="table_init")
        return _index_table(initializer, default_value, num_oov_buckets, hasher_spec, dtype)


def index_table_from_tensor(
    mapping: Any,
    num_oov_buckets: int = 0,
    default_value: int = -1,
    hasher_spec: HasherSpec = FastHashSpec,
    dtype: Any = dtypes.string,
    name: Name = None,
) -> Any:
    """A table from each word to its place. Other words get a bucket, or else the default."""
    return index_table_from_list(mapping, num_oov_buckets, default_value, hasher_spec, dtype, name)


def index_to_string_table_from_file(
    vocabulary_file: Any,
    vocab_size: int | None = None,
    default_value: Any = "UNK",
    name: Name = None,
    key_column_index: int = LINE_NUMBER,
    value_column_index: int = WHOLE_LINE,
    delimiter: str = "\t",
) -> HashTable:
    """A table from the number of each line to its text."""
    with name_scope(name or "index_to_string"):
        layout = key_column_index, value_column_index, vocab_size, delimiter
        initializer = TextFileStringTableInitializer(vocabulary_file, *layout, "table_init")
        return HashTable(initializer, default_value)


def index_to_string_table_from_list(
    vocabulary_list: Any, default_value: Any = "UNK", name: Name = None
) -> HashTable:
    """A table from the place of each word to the word."""
    with name_scope(name or "index_to_string"):
        words, numbers = _vocabulary(vocabulary_list, dtypes.string)
        initializer = KeyValueTensorInitializer(numbers, words, name="table_init")
        return HashTable(initializer, default_value)


def index_to_string_table_from_tensor(
    mapping: Any, default_value: Any = "UNK", name: Name = None
) -> HashTable:
    """A table from the place of each word to the word."""
    return index_to_string_table_from_list(mapping, default_value, name)


def string_to_index_table_from_file(
    vocabulary_file: Any = None,
    num_oov_buckets: int = 0,
    vocab_size: int | None = None,
    default_value: int = -1,
    hasher_spec: HasherSpec = FastHashSpec,
    name: Name = None,
) -> Any:
    """`index_table_from_file`, for strings."""
    unknown = default_value, hasher_spec
    return index_table_from_file(vocabulary_file, num_oov_buckets, vocab_size, *unknown, name=name)


def string_to_index_table_from_tensor(
    mapping: Any,
    num_oov_buckets: int = 0,
    default_value: int = -1,
    hasher_spec: HasherSpec = FastHashSpec,
    name: Name = None,
) -> Any:
    """`index_table_from_tensor`, for strings."""
    return index_table_from_list(mapping, num_oov_buckets, default_value, hasher_spec, name=name)


def string_to_index(tensor: Any, mapping: Any, default_value: int = -1, name: Name = None) -> Any:
    """The place of each word in `mapping`, once `tables_initializer` has run."""
    return index_table_from_list(mapping, default_value=default_value, name=name).lookup(tensor)


def index_to_string(
    tensor: Any, mapping: Any, default_value: Any = "UNK", name: Name = None
) -> Any:
    """The words at these places of `mapping`, once `tables_initializer` has run."""
    return index_to_string_table_from_list(mapping, default_value, name).lookup(tensor)
