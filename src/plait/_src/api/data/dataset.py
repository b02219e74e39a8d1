"""`tf.data.Dataset`. Each method works out a spec, and leaves the elements to a stream."""

from __future__ import annotations

import logging
import os
from functools import partial, reduce
from typing import Any

import numpy as np

from plait._src.api import folders
from plait._src.api.data import (
    batching,
    file_cache,
    functions,
    generators,
    mixing,
    ragged_batches,
    regrouping,
    stored,
    streams,
    structure,
)
from plait._src.api.data.functions import ElementFunction
from plait._src.api.data.iterators import Iterator, NumpyIterator
from plait._src.api.data.options import Options
from plait._src.api.data.prefetching import prefetched
from plait._src.api.data.shuffling import shuffled
from plait._src.api.data.stages import Function, Name, built, calling, int64, unboxing
from plait._src.api.data.structure import DatasetSpec, Handle
from plait._src.core import dtypes, errors
from plait._src.core.conversion import convert_to_tensor
from plait._src.core.facts import Array
from plait._src.core.graph import current_graph
from plait._src.core.tensor import Tensor, is_eager
from plait._src.frontend import nest
from plait._src.frontend.specs import TensorSpec
from plait._src.frontend.tracking import Trackable
from plait._src.ops.datasets import INFINITE, UNKNOWN, OpenIterator, Source

AUTOTUNE, INFINITE_CARDINALITY, UNKNOWN_CARDINALITY = streams.AUTOTUNE, INFINITE, UNKNOWN


def _matching_files(patterns: Array) -> Source:
    paths = sorted(map(os.fsencode, folders.glob(patterns.ravel().tolist())))
    if not paths:
        raise errors.invalid_argument(f"No files matched pattern: {patterns.tolist()!r}")
    return batching.sliced(np.array(paths, object))


class DatasetV2:
    """Keras knows a dataset by a base class of this name."""


class Dataset(Handle, Trackable, DatasetV2):
    """A sequence of elements, each a structure of tensors, that is computed as it is read."""

    _spec_type = DatasetSpec
    _options: Options | None = None

    def __init__(self, variant_tensor: Tensor) -> None:
        raise TypeError("Make a Dataset with one of its methods, such as from_tensor_slices.")

    def _then(self, spec: Any, stage: Function, *inputs: Tensor) -> Dataset:
        return built(spec, unboxing(stage), self._variant_tensor, *inputs, after=[self])

    def _same(self, stage: Function, *inputs: Tensor) -> Dataset:
        return self._then(self._element_spec, stage, *inputs)

    def _using(self, spec: Any, stage: Function, traced: ElementFunction, *rest: Tensor) -> Dataset:
        return self._then(spec, calling(stage, traced), *traced.captured, *rest)

    def _as_dataset(self) -> Dataset:
        return self

    bucket_by_sequence_length = regrouping.bucket_by_sequence_length
    group_by_window = regrouping.group_by_window
    rebatch = regrouping.rebatch
    ragged_batch = ragged_batches.ragged_batch
    sparse_batch = regrouping.sparse_batch
    unique = regrouping.unique

    choose_from_datasets = staticmethod(mixing.choose_from_datasets)
    random = staticmethod(mixing.random)
    rejection_resample = mixing.rejection_resample
    sample_from_datasets = staticmethod(mixing.sample_from_datasets)

    load = staticmethod(stored.load)

    @staticmethod
    def from_tensors(tensors: Any, name: Name = None) -> Dataset:
        """A dataset with one element."""
        element = structure.normalized(tensors)
        spec = structure.spec_of(element)
        return built(spec, streams.one_element, *structure.components(element))

    @staticmethod
    def from_tensor_slices(tensors: Any, name: Name = None) -> Dataset:
        """The slices of a structure of tensors along their first axis, or a list's datasets."""
        if isinstance(tensors, list) and tensors and all(isinstance(x, Dataset) for x in tensors):
            specs = structure.spec_of(tensors)
            spec = reduce(partial(structure.covering, subject="The datasets"), specs)
            return built(spec, streams.each_alone, *structure.components(tensors))
        element = structure.normalized(tensors)
        batching.first_size(spec := structure.spec_of(element))
        return built(
            structure.reshaped(spec, lambda shape: shape[1:]),
            partial(batching.sliced, widths=structure.widths(spec)),
            *structure.components(element),
        )

    @staticmethod
    def from_generator(
        generator: Function,
        output_types: Any = None,
        output_shapes: Any = None,
        args: Any = None,
        output_signature: Any = None,
        name: Name = None,
    ) -> Dataset:
        """What `generator(*args)` yields. It is called anew for each pass."""
        if not callable(generator):
            raise TypeError(f"Expected a callable that starts a generator, not {generator!r}.")
        spec = generators.generator_spec(output_types, output_shapes, output_signature)
        inputs = map(convert_to_tensor, () if args is None else args)
        return built(spec, partial(generators.generated, generator, spec), *inputs)

    @staticmethod
    def range(*args: Any, output_type: Any = dtypes.int64, name: Name = None) -> Dataset:
        """The numbers of Python's `range(*args)`."""
        if not 1 <= len(args) <= 3:
            raise ValueError(f"range takes 1 to 3 arguments, but got {len(args)}.")
        bounds = (0, *args, 1) if len(args) == 1 else (*args, 1)[:3]
        spec = TensorSpec((), output_type)
        stage = partial(streams.counted, dtypes.numpy_dtype(spec.dtype))
        return built(spec, stage, *map(int64, bounds))

    @staticmethod
    def counter(
        start: Any = 0, step: Any = 1, dtype: Any = dtypes.int64, name: Name = None
    ) -> Dataset:
        """`start`, `start + step` and so on, without end."""
        bounds = convert_to_tensor(start, dtype), convert_to_tensor(step, dtype)
        return built(TensorSpec((), dtype), streams.counted_on, *bounds)

    @staticmethod
    def zip(*args: Any, datasets: Any = None, name: Name = None) -> Dataset:
        """Structures of the matching elements of a structure of datasets, until one ends."""
        if bool(args) == (datasets is not None):
            raise TypeError("Give zip its datasets either by position or as `datasets`.")
        datasets = datasets if not args else args[0] if len(args) == 1 else args
        parts = nest.flatten(datasets)
        if isinstance(datasets, list) or not all(isinstance(x, Dataset) for x in parts):
            raise TypeError(f"zip needs tuples or dictionaries of datasets, not {datasets!r}.")
        spec = nest.map_structure(lambda part: part.element_spec, datasets)
        return built(spec, streams.zipped, *structure.components(parts), after=parts)

    @staticmethod
    def list_files(
        file_pattern: Any, shuffle: bool | None = None, seed: Any = None, name: Name = None
    ) -> Dataset:
        """The paths that match one or more patterns, shuffled unless `shuffle` is `False`."""
        spec = TensorSpec((), dtypes.string)
        paths = built(spec, _matching_files, file_names(file_pattern))
        return paths.shuffle(UNKNOWN, seed) if shuffle is None or shuffle else paths

    def map(
        self,
        map_func: Function,
        num_parallel_calls: Any = None,
        deterministic: bool | None = None,
        synchronous: bool | None = None,
        use_unbounded_threadpool: bool = False,
        name: Name = None,
    ) -> Dataset:
        """`map_func` of each element, in order. The function is traced once."""
        traced = ElementFunction(map_func, self._element_spec)
        return self._using(traced.output_spec, streams.mapped, traced, int64(num_parallel_calls, 1))

    def filter(self, predicate: Function, name: Name = None) -> Dataset:
        """The elements for which `predicate` is true."""
        traced = functions.predicate_function(predicate, self._element_spec)
        return self._using(self._element_spec, streams.filtered, traced)

    def take_while(self, predicate: Function, name: Name = None) -> Dataset:
        """The elements before the first for which `predicate` is false."""
        traced = functions.predicate_function(predicate, self._element_spec)
        return self._using(self._element_spec, partial(streams.filtered, stops=True), traced)

    def flat_map(self, map_func: Function, name: Name = None) -> Dataset:
        """The datasets that `map_func` makes of the elements, one after another."""
        return self.interleave(map_func, 1)

    def interleave(
        self,
        map_func: Function,
        cycle_length: Any = None,
        block_length: Any = None,
        num_parallel_calls: Any = None,
        deterministic: bool | None = None,
        name: Name = None,
    ) -> Dataset:
        """Blocks in turn from `cycle_length` of the datasets that `map_func` makes."""
        traced = functions.dataset_function(map_func, self._element_spec)
        counts = int64(cycle_length, AUTOTUNE), int64(block_length, 1), int64(num_parallel_calls, 1)
        stage = partial(streams.interleaved, cores=os.cpu_count() or 1)
        return self._using(traced.output_spec.element_spec, stage, traced, *counts)

    def scan(self, initial_state: Any, scan_func: Function, name: Name = None) -> Dataset:
        """The outputs of `state, output = scan_func(state, element)`."""
        state = structure.normalized(initial_state)
        specs = structure.spec_of(state), self._element_spec
        traced, _ = functions.stepping_function(scan_func, *specs, has_output=True)
        initial = structure.components(state)
        return self._using(traced.output_spec[1], streams.scanned, traced, *initial)

    def reduce(self, initial_state: Any, reduce_func: Function, name: Name = None) -> Any:
        """The last state of `state = reduce_func(state, element)`."""
        state = structure.normalized(initial_state)
        specs = structure.spec_of(state), self._element_spec
        traced, spec = functions.stepping_function(reduce_func, *specs, has_output=False)
        inputs = self._variant_tensor, *traced.captured, *structure.components(state)
        return structure.queried(spec, unboxing(calling(streams.reduced, traced)), *inputs)

    def batch(
        self,
        batch_size: Any,
        drop_remainder: Any = False,
        num_parallel_calls: Any = None,
        deterministic: bool | None = None,
        name: Name = None,
    ) -> Dataset:
        """Consecutive elements, stacked along a new first axis."""
        sizing = int64(batch_size), convert_to_tensor(drop_remainder, dtypes.bool)
        spec = batching.batch_spec(self._element_spec, *sizing)
        stage = partial(batching.batched, join=batching.stacking(spec))
        return self._then(spec, stage, *sizing, int64(num_parallel_calls, 1))

    def padded_batch(
        self,
        batch_size: Any,
        padded_shapes: Any = None,
        padding_values: Any = None,
        drop_remainder: Any = False,
        name: Name = None,
    ) -> Dataset:
        """`batch`, after padding to `padded_shapes`. An open size is the largest in the batch."""
        sizing = int64(batch_size), convert_to_tensor(drop_remainder, dtypes.bool)
        spec, padding = batching.padding_for(self._element_spec, padded_shapes, padding_values)
        return self._then(batching.batch_spec(spec, *sizing), batching.padded, *sizing, *padding)

    def unbatch(self, name: Name = None) -> Dataset:
        """The slices of each element along its first axis."""
        spec = self._element_spec
        stage = partial(
            batching.unbatched, size=batching.first_size(spec), widths=structure.widths(spec)
        )
        return self._then(structure.reshaped(spec, lambda shape: shape[1:]), stage)

    def window(
        self,
        size: Any,
        shift: Any = None,
        stride: Any = 1,
        drop_remainder: Any = False,
        name: Name = None,
    ) -> Dataset:
        """Windows of `size` elements, `shift` apart, as a dataset for each component."""
        counts = map(int64, (size, size if shift is None else shift, stride))
        drop = convert_to_tensor(drop_remainder, dtypes.bool)
        if structure.NoneTensorSpec() in nest.flatten(self._element_spec):
            raise NotImplementedError("plait has no windows of elements that hold None.")
        spec = nest.map_structure(DatasetSpec, self._element_spec)
        stage = partial(batching.windowed, widths=structure.widths(self._element_spec))
        return self._then(spec, stage, *counts, drop)

    def shuffle(
        self,
        buffer_size: Any,
        seed: Any = None,
        reshuffle_each_iteration: bool | None = True,
        name: Name = None,
    ) -> Dataset:
        """The elements as they are drawn at random from a buffer that is kept full."""
        reshuffles = reshuffle_each_iteration is None or bool(reshuffle_each_iteration)
        graph_seed = getattr(current_graph(), "seed", None)
        stage = partial(shuffled, graph_seed=graph_seed, reshuffles=reshuffles)
        return self._same(stage, int64(buffer_size), *([] if seed is None else [int64(seed)]))

    def repeat(self, count: Any = None, name: Name = None) -> Dataset:
        """`count` passes, or passes without end."""
        return self._same(streams.repeated, int64(count, -1))

    def take(self, count: Any, name: Name = None) -> Dataset:
        """The first `count` elements, or all for -1."""
        return self._same(streams.taken, int64(count))

    def skip(self, count: Any, name: Name = None) -> Dataset:
        """All but the first `count` elements, or none for -1."""
        return self._same(streams.skipped, int64(count))

    def shard(self, num_shards: Any, index: Any, name: Name = None) -> Dataset:
        """Every `num_shards`th element, from position `index` on."""
        return self._same(streams.sharded, int64(num_shards), int64(index))

    def enumerate(self, start: Any = 0, name: Name = None) -> Dataset:
        """Pairs of an int64 count and an element."""
        return Dataset.zip(Dataset.counter(start), self)

    def concatenate(self, dataset: Dataset, name: Name = None) -> Dataset:
        """These elements, and then those of `dataset`."""
        spec = structure.covering(self._element_spec, dataset.element_spec, "The two datasets")
        parts = [self, dataset]
        stage = unboxing(streams.concatenated)
        return built(spec, stage, *structure.components(parts), after=parts)

    def cache(self, filename: Any = "", name: Name = None) -> Dataset:
        """The same elements, kept in memory or in a file from the first complete pass on."""
        stage = partial(file_cache.cached, width=len(structure.components(self._element_spec)))
        return self._same(stage, file_names(filename))

    def save(
        self,
        path: Any,
        compression: str | None = None,
        shard_func: Function | None = None,
        checkpoint_args: Any = None,
    ) -> Any:
        """Write the elements to a folder, for `load`."""
        return stored.save(self, path, compression, shard_func, checkpoint_args)

    def prefetch(self, buffer_size: Any, name: Name = None) -> Dataset:
        """The same elements, computed up to `buffer_size` ahead on another thread."""
        return self._same(prefetched, int64(buffer_size, AUTOTUNE))

    def ignore_errors(self, log_warning: bool = False, name: Name = None) -> Dataset:
        """The elements that can be computed without an error."""
        report = partial(logging.getLogger("tensorflow").warning, "Dropped an element: %s")
        return self._same(partial(streams.without_errors, report=report if log_warning else None))

    def apply(self, transformation_func: Function) -> Dataset:
        """`transformation_func(self)`, for use in a chain of methods."""
        dataset = transformation_func(self)
        if not isinstance(dataset, Dataset):
            raise TypeError(f"`transformation_func` must return a Dataset, not {dataset!r}.")
        return dataset

    def options(self) -> Options:
        """A copy of the options of this dataset and of its inputs."""
        return Options().merge(self._options or Options())

    def with_options(self, options: Options, name: Name = None) -> Dataset:
        """The same elements, with `options` merged into the present ones."""
        dataset = Dataset._of(self._variant_tensor, self._element_spec)
        dataset._options = self.options().merge(options)
        return dataset

    def cardinality(self) -> Tensor:
        """The number of elements, `INFINITE_CARDINALITY` or `UNKNOWN_CARDINALITY`."""
        query = unboxing(lambda source: [np.array(source.count, np.int64)])
        return structure.queried(TensorSpec((), dtypes.int64), query, self._variant_tensor)

    def get_single_element(self, name: Name = None) -> Any:
        """The element of a dataset that has exactly one."""
        return structure.queried(self._element_spec, streams.single_element, self._variant_tensor)

    def as_numpy_iterator(self) -> NumpyIterator:
        """An iterator that gives arrays in the place of tensors."""
        if current_graph() is not None:
            raise RuntimeError("as_numpy_iterator works only in eager code.")
        return NumpyIterator(self)

    def __iter__(self) -> Iterator:
        graph = current_graph()
        if graph is not None and not graph.building_function:
            raise RuntimeError("A Dataset can be iterated only eagerly or in a tf.function.")
        return Iterator._of(OpenIterator(self._variant_tensor), self._element_spec)

    def __len__(self) -> int:
        if not is_eager(self._variant_tensor):
            raise TypeError("This dataset's length is not known while tracing. Use cardinality().")
        count = self._variant_tensor._value.item().count
        if count < 0:
            state = "infinite" if count == INFINITE else "of unknown length"
            raise TypeError(f"The dataset is {state}.")
        return count

    def __bool__(self) -> bool:
        return True

    def __repr__(self) -> str:
        return f"<{type(self).__name__} element_spec={self._element_spec!r}>"


def file_names(names: Any) -> Tensor:
    def text(name: Any) -> Any:
        return os.fspath(name) if isinstance(name, os.PathLike) else name

    return convert_to_tensor(nest.map_structure(text, names), dtypes.string)


DatasetSpec.value_type = Dataset
