"""The functions of `tf.data.experimental`. Most give a transformation for `Dataset.apply`."""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence
from functools import partial, reduce
from typing import Any

from plait._src.api.data import regrouping, streams, structure
from plait._src.api.data.dataset import Dataset
from plait._src.api.data.stages import Function, Name, built, int64
from plait._src.core import dtypes, errors
from plait._src.core.facts import Array
from plait._src.ops.datasets import INFINITE, Items, Source


@dataclasses.dataclass(frozen=True)
class Reducer:
    """How `group_by_reducer` starts a key's state, adds an element to it, and finishes it."""

    init_func: Function
    reduce_func: Function
    finalize_func: Function


def cardinality(dataset: Dataset) -> Any:
    """`dataset.cardinality()`."""
    return dataset.cardinality()


def Counter(start: Any = 0, step: Any = 1, dtype: Any = dtypes.int64) -> Dataset:
    """`Dataset.counter`."""
    return Dataset.counter(start, step, dtype)


def from_list(elements: Sequence[Any], name: Name = None) -> Dataset:
    """A dataset of these elements, which may differ in shape."""
    if not elements:
        raise ValueError("`elements` must not be empty.")
    elements = [structure.normalized(element) for element in elements]
    spec = reduce(partial(structure.covering, subject="Elements"), map(structure.spec_of, elements))
    width = len(structure.components(spec))

    def source(*arrays: Array) -> Source:
        return streams.listed([list(arrays[n * width :][:width]) for n in range(len(elements))])

    return built(spec, source, *structure.components(elements))


def get_single_element(dataset: Dataset) -> Any:
    """`dataset.get_single_element()`."""
    if not isinstance(dataset, Dataset):
        raise TypeError(f"Expected a Dataset, not {dataset!r}.")
    return dataset.get_single_element()


def get_next_as_optional(iterator: Any) -> Any:
    """`iterator.get_next_as_optional()`."""
    return iterator.get_next_as_optional()


def get_structure(dataset_or_iterator: Any) -> Any:
    """The `element_spec` of a dataset or an iterator."""
    if not isinstance(dataset_or_iterator, structure.Handle):
        raise TypeError(f"Expected a Dataset or an Iterator, not {dataset_or_iterator!r}.")
    return dataset_or_iterator.element_spec


def choose_from_datasets(
    datasets: Sequence[Dataset], choice_dataset: Dataset, stop_on_empty_dataset: bool = False
) -> Dataset:
    """`Dataset.choose_from_datasets`, but by default it passes over datasets that have ended."""
    return Dataset.choose_from_datasets(datasets, choice_dataset, stop_on_empty_dataset)


def sample_from_datasets(
    datasets: Sequence[Dataset],
    weights: Any = None,
    seed: Any = None,
    stop_on_empty_dataset: bool = False,
) -> Dataset:
    """`Dataset.sample_from_datasets`."""
    return Dataset.sample_from_datasets(datasets, weights, seed, stop_on_empty_dataset)


def _counted(source: Source, expected: Array) -> Source:
    count = streams.number(expected, "expected_cardinality")

    def mismatch(found: str) -> errors.OpError:
        wanted = "no end" if count == INFINITE else f"{count} elements"
        message = f"The dataset was expected to have {wanted}, but it has {found}."
        return errors.FailedPreconditionError(None, None, message)

    def items() -> Items:
        seen = 0
        for item in source.items():
            seen += not isinstance(item, errors.OpError)
            yield mismatch(f"at least {seen}") if 0 <= count < seen else item
        if seen < count or count < 0:
            yield mismatch(f"{seen}")

    return Source(items, count)


def assert_cardinality(expected_cardinality: Any) -> Function:
    """Declares the number of elements. A pass that finds another number fails."""
    return lambda dataset: dataset._same(_counted, int64(expected_cardinality))


def bucket_by_sequence_length(
    element_length_func: Function,
    bucket_boundaries: Sequence[int],
    bucket_batch_sizes: Sequence[int],
    padded_shapes: Any = None,
    padding_values: Any = None,
    pad_to_bucket_boundary: bool = False,
    no_padding: bool = False,
    drop_remainder: Any = False,
) -> Function:
    """`Dataset.bucket_by_sequence_length`."""
    buckets = element_length_func, bucket_boundaries, bucket_batch_sizes
    padding = padded_shapes, padding_values, pad_to_bucket_boundary, no_padding
    return lambda dataset: dataset.bucket_by_sequence_length(*buckets, *padding, drop_remainder)


def copy_to_device(target_device: Any, source_device: Any = "/cpu:0") -> Function:
    """Leaves the elements in the host's memory, where all tensors are."""
    return lambda dataset: dataset


def dense_to_ragged_batch(
    batch_size: Any, drop_remainder: Any = False, row_splits_dtype: Any = "int64"
) -> Function:
    """`Dataset.ragged_batch`."""
    return lambda dataset: dataset.ragged_batch(batch_size, drop_remainder, row_splits_dtype)


def dense_to_sparse_batch(batch_size: Any, row_shape: Any) -> Function:
    """`Dataset.sparse_batch`."""
    return lambda dataset: dataset.sparse_batch(batch_size, row_shape)


def enumerate_dataset(start: Any = 0) -> Function:
    """`Dataset.enumerate`."""
    return lambda dataset: dataset.enumerate(start)


def group_by_reducer(key_func: Function, reducer: Reducer) -> Function:
    """Reduces the elements that share a key to one element, for each key in order."""
    return lambda dataset: regrouping.group_by_reducer(dataset, key_func, reducer)


def group_by_window(
    key_func: Function,
    reduce_func: Function,
    window_size: Any = None,
    window_size_func: Function | None = None,
) -> Function:
    """`Dataset.group_by_window`."""
    sizing = window_size, window_size_func
    return lambda dataset: dataset.group_by_window(key_func, reduce_func, *sizing)


def ignore_errors(log_warning: bool = False) -> Function:
    """`Dataset.ignore_errors`."""
    return lambda dataset: dataset.ignore_errors(log_warning)


def map_and_batch(
    map_func: Function,
    batch_size: Any,
    num_parallel_batches: Any = None,
    drop_remainder: Any = False,
    num_parallel_calls: Any = None,
) -> Function:
    """`map`, and then `batch`."""
    if num_parallel_batches is not None and num_parallel_calls is not None:
        raise ValueError("Give only one of `num_parallel_batches` and `num_parallel_calls`.")
    return lambda x: x.map(map_func, num_parallel_calls).batch(batch_size, drop_remainder)


def parallel_interleave(
    map_func: Function,
    cycle_length: Any,
    block_length: Any = 1,
    sloppy: bool = False,
    buffer_output_elements: Any = None,
    prefetch_input_elements: Any = None,
) -> Function:
    """`Dataset.interleave`. The order is always the deterministic one."""
    return lambda dataset: dataset.interleave(map_func, cycle_length, block_length)


def prefetch_to_device(device: Any, buffer_size: Any = None) -> Function:
    """`Dataset.prefetch`. Elements stay in the host's memory, as all tensors do."""
    return lambda dataset: dataset.prefetch(buffer_size)


def rejection_resample(
    class_func: Function, target_dist: Any, initial_dist: Any = None, seed: Any = None
) -> Function:
    """`Dataset.rejection_resample`."""
    return lambda dataset: dataset.rejection_resample(class_func, target_dist, initial_dist, seed)


def scan(initial_state: Any, scan_func: Function) -> Function:
    """`Dataset.scan`."""
    return lambda dataset: dataset.scan(initial_state, scan_func)


def shuffle_and_repeat(buffer_size: Any, count: Any = None, seed: Any = None) -> Function:
    """`shuffle`, and then `repeat`."""
    return lambda dataset: dataset.shuffle(buffer_size, seed).repeat(count)


def take_while(predicate: Function) -> Function:
    """`Dataset.take_while`."""
    return lambda dataset: dataset.take_while(predicate)


def unbatch() -> Function:
    """`Dataset.unbatch`."""
    return Dataset.unbatch


def unique() -> Function:
    """`Dataset.unique`."""
    return Dataset.unique
