"""Version 1's datasets: those of version 2, which can also make iterators for a session."""

from __future__ import annotations

import functools
from typing import Any

from plait._src.api.data import csv_batches, csv_files, dataset, experimental, readers, record_files
from plait._src.api.data.shuffling import shuffled_and_repeated
from plait._src.api.data.stages import Function, Name, int64
from plait._src.api.v1.inputs import iterators
from plait._src.core.graph import current_graph

_SOURCES = """choose_from_datasets counter from_generator from_tensor_slices from_tensors list_files
    random range sample_from_datasets zip"""
_TRANSFORMATIONS = """apply batch bucket_by_sequence_length cache concatenate enumerate filter
    flat_map group_by_window ignore_errors interleave map padded_batch prefetch rebatch
    rejection_resample scan shard skip sparse_batch take take_while unbatch unique
    window with_options"""


def _in_version_1(function: Function) -> Function:
    @functools.wraps(function)
    def wrapper(*args: Any, **kwargs: Any) -> Dataset:
        made = function(*args, **kwargs)
        result = Dataset._of(made._variant_tensor, made.element_spec)
        result._options = made._options
        return result

    return wrapper


class Dataset(dataset.Dataset, iterators.DescribedByParts):
    """A sequence of elements, each a structure of tensors, that is computed as it is read."""

    _shuffling: tuple[Dataset, Any, Any] | None = None
    """The input, buffer size and seed, if this is a seeded shuffle that changes on each pass."""

    @_in_version_1
    def repeat(self, count: Any = None, name: Name = None) -> Any:
        """`count` passes, or passes without end."""
        if self._shuffling is None or (graph := current_graph()) is None:
            return super().repeat(count)
        # TensorFlow 1 fuses the two in a graph, which changes the order for a given seed.
        source, size, seed = self._shuffling
        stage = functools.partial(shuffled_and_repeated, graph_seed=graph.seed)
        return source._same(stage, int64(count, -1), int64(size), int64(seed))

    def shuffle(
        self,
        buffer_size: Any,
        seed: Any = None,
        reshuffle_each_iteration: bool | None = None,
        name: Name = None,
    ) -> Any:
        """The elements as they are drawn at random from a buffer that is kept full."""
        result = _in_version_1(super().shuffle)(buffer_size, seed, reshuffle_each_iteration)
        if seed is not None and reshuffle_each_iteration in (None, True):
            result._shuffling = self, buffer_size, seed
        return result

    def make_one_shot_iterator(self) -> Any:
        """An iterator for one pass, which needs no initializer."""
        return iterators.make_one_shot_iterator(self)

    def make_initializable_iterator(self, shared_name: Name = None) -> iterators.Iterator:
        """An iterator whose `initializer` starts a pass."""
        return iterators.make_initializable_iterator(self, shared_name)

    def map_with_legacy_function(
        self, map_func: Function, num_parallel_calls: Any = None, deterministic: bool | None = None
    ) -> Any:
        """`map`."""
        return self.map(map_func, num_parallel_calls, deterministic)

    def filter_with_legacy_function(self, predicate: Function) -> Any:
        """`filter`."""
        return self.filter(predicate)


for _name in _SOURCES.split():
    setattr(Dataset, _name, staticmethod(_in_version_1(getattr(Dataset, _name))))
for _name in _TRANSFORMATIONS.split():
    setattr(Dataset, _name, _in_version_1(getattr(Dataset, _name)))


class TextLineDataset(readers.TextLineDataset, Dataset):
    """The lines of text files, without their endings."""


class TFRecordDataset(readers.TFRecordDataset, Dataset):
    """The records of TFRecord files."""


class FixedLengthRecordDataset(readers.FixedLengthRecordDataset, Dataset):
    """The records of binary files, each `record_bytes` long, between a header and a footer."""


class CsvDataset(csv_files.CsvDataset, Dataset):
    """The rows of CSV files."""


Counter = _in_version_1(experimental.Counter)
choose_from_datasets = _in_version_1(experimental.choose_from_datasets)
make_batched_features_dataset = _in_version_1(record_files.make_batched_features_dataset)
make_csv_dataset = _in_version_1(csv_batches.make_csv_dataset)
sample_from_datasets = _in_version_1(experimental.sample_from_datasets)


def RandomDataset(seed: Any = None) -> Any:
    """`Dataset.random`."""
    return Dataset.random(seed)
