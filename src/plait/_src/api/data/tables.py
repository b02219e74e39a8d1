"""Lookup tables that are filled from a dataset."""

from __future__ import annotations

from typing import Any

from plait._src.api import arrays, creation, lookup
from plait._src.api.data.dataset import Dataset
from plait._src.api.data.experimental import assert_cardinality
from plait._src.core import dtypes
from plait._src.core.tensor import Tensor
from plait._src.frontend.scopes import init_scope

_FAST_HASH = ("fasthash", None)


def _columns(dataset: Dataset) -> tuple[Tensor, Tensor]:
    """All the keys and all the values, as two vectors."""

    def joined(kept: Any, batch: Any) -> tuple[Tensor, ...]:
        return tuple(arrays.concat(pair, 0) for pair in zip(kept, batch, strict=True))

    empty = tuple(creation.zeros([0], spec.dtype) for spec in dataset.element_spec)
    return dataset.batch(1 << 16).reduce(empty, joined)


class DatasetInitializer(lookup.KeyValueTensorInitializer):
    """Fills a table from a dataset of pairs of scalars: a key and its value."""

    def __init__(self, dataset: Dataset) -> None:
        specs = dataset.element_spec
        if len(specs) != 2 or any(getattr(spec, "shape", None) != () for spec in specs):
            raise ValueError(f"A table needs pairs of scalars, not {specs}.")
        self.dataset = dataset
        with init_scope():
            super().__init__(*_columns(dataset))


def table_from_dataset(
    dataset: Any = None,
    num_oov_buckets: int = 0,
    vocab_size: int | None = None,
    default_value: Any = None,
    hasher_spec: Any = _FAST_HASH,
    key_dtype: Any = dtypes.string,
    name: str | None = None,
) -> lookup.StaticHashTable | lookup.StaticVocabularyTable:
    """A table of the first `vocab_size` pairs. Other keys get a bucket, or else the default."""
    key_dtype = dtypes.as_dtype(key_dtype)
    if num_oov_buckets < 0 or (vocab_size is not None and vocab_size < 1):
        raise ValueError("`num_oov_buckets` cannot be negative, and `vocab_size` must be positive.")
    if not (key_dtype.is_integer or key_dtype is dtypes.string):
        raise TypeError(f"Keys are strings or integers, not {key_dtype.name}.")
    if vocab_size is not None:
        dataset = dataset.take(vocab_size).apply(assert_cardinality(vocab_size))
    initializer = DatasetInitializer(dataset)
    if num_oov_buckets:
        if tuple(hasher_spec) != _FAST_HASH:
            raise NotImplementedError("Unknown keys can be hashed only with the fast hash.")
        return lookup.StaticVocabularyTable(initializer, num_oov_buckets, key_dtype, name)
    if default_value is None:
        if not (initializer.value_dtype.is_integer or initializer.value_dtype.is_floating):
            raise ValueError(f"A table of {initializer.value_dtype.name} needs a `default_value`.")
        default_value = -1
    return lookup.StaticHashTable(initializer, default_value, name)


def index_table_from_dataset(
    dataset: Any = None,
    num_oov_buckets: int = 0,
    vocab_size: int | None = None,
    default_value: Any = -1,
    hasher_spec: Any = _FAST_HASH,
    key_dtype: Any = dtypes.string,
    name: str | None = None,
) -> lookup.StaticHashTable | lookup.StaticVocabularyTable:
    """`table_from_dataset`, from each element to its position."""
    pairs = dataset.enumerate().map(lambda position, key: (key, position))
    return table_from_dataset(
        pairs, num_oov_buckets, vocab_size, default_value, hasher_spec, key_dtype, name
    )
