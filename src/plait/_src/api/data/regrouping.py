"""The methods of `Dataset` that gather elements by a key, or into batches of another kind."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from plait._src.api.data import batching, functions, streams, structure
from plait._src.api.data.functions import Bound, ElementFunction
from plait._src.api.data.sparse_elements import every_entry, sparse_stack
from plait._src.api.data.stages import Function, Name, calling, int64
from plait._src.api.data.structure import DatasetSpec
from plait._src.api.indexing import gather
from plait._src.api.math import cast
from plait._src.api.reductions import reduce_sum
from plait._src.core import dtypes, errors
from plait._src.core.conversion import convert_to_tensor
from plait._src.core.errors import OpError
from plait._src.core.facts import Array
from plait._src.core.tensor import Tensor, fact_of
from plait._src.core.tensor_shape import TensorShape
from plait._src.frontend import autograph, nest
from plait._src.frontend.sparse_tensor import SparseTensorSpec
from plait._src.frontend.specs import TensorSpec
from plait._src.ops.datasets import INFINITE, UNKNOWN, Element, Items, Source
from plait._src.ops.text import Assert

_KEY = TensorSpec((), dtypes.int64)


def _key_function(function: Function, spec: Any, name: str) -> ElementFunction:
    converted = autograph.convert(function)

    def key(*element: Any) -> Tensor:
        return convert_to_tensor(converted(*element), dtypes.int64)

    traced = ElementFunction(key, spec)
    if not _KEY.is_compatible_with(traced.output_spec):
        raise ValueError(f"`{name}` must return a scalar of int64, not {traced.output_spec}.")
    return traced


def _result(function: Bound, arguments: Element | OpError) -> Element:
    result = arguments if isinstance(arguments, OpError) else function(arguments)
    if isinstance(result, OpError):
        raise result
    return result


def _windows(source: Source, key_of: Bound, reduce: Bound, size_of: Bound) -> Source:
    def reduced(key: int, window: list[Element]) -> Items:
        result = reduce([np.array(key, np.int64), streams.listed(window).boxed()])
        return iter([result]) if isinstance(result, OpError) else result[0].item().items()

    def items() -> Items:
        windows: dict[int, list[Any]] = {}
        sizes: dict[int, int] = {}
        for item in source.items():
            try:
                key = streams.number((found := _result(key_of, item))[0], "key")
                if key not in sizes:
                    sizes[key] = streams.number(_result(size_of, found)[0], "window_size", 1)
            except OpError as error:
                yield error
                continue
            windows.setdefault(key, []).append(item)
            if len(windows[key]) == sizes[key]:
                yield from reduced(key, windows.pop(key))
        for key in sorted(windows):
            yield from reduced(key, windows.pop(key))

    return Source(items, INFINITE if source.count == INFINITE else UNKNOWN)


def group_by_window(
    self: Any,
    key_func: Function,
    reduce_func: Function,
    window_size: Any = None,
    window_size_func: Function | None = None,
    name: Name = None,
) -> Any:
    """What `reduce_func(key, window)` makes of each window of elements that share a key."""
    if (window_size is None) == (window_size_func is None):
        raise ValueError("Give either `window_size` or `window_size_func`.")
    spec = self.element_spec
    traced = (
        _key_function(key_func, spec, "key_func"),
        functions.dataset_function(reduce_func, (_KEY, DatasetSpec(spec))),
        _key_function(window_size_func or (lambda _: window_size), _KEY, "window_size_func"),
    )
    captured = [tensor for function in traced for tensor in function.captured]
    return self._then(traced[1].output_spec.element_spec, calling(_windows, *traced), *captured)


def _reductions(source: Source, key_of: Bound, start: Bound, step: Bound, finish: Bound) -> Source:
    def items() -> Items:
        states: dict[int, Element] = {}
        for item in source.items():
            try:
                key = streams.number((found := _result(key_of, item))[0], "key")
                state = states[key] if key in states else _result(start, found)
                states[key] = _result(step, state + item)  # type: ignore[operator]
            except OpError as error:
                yield error
        yield from (finish(states[key]) for key in sorted(states))

    return Source(items)


def group_by_reducer(dataset: Any, key_func: Function, reducer: Any) -> Any:
    spec, start = dataset.element_spec, ElementFunction(reducer.init_func, _KEY)
    step, state = functions.stepping_function(reducer.reduce_func, start.output_spec, spec, False)
    finish = ElementFunction(reducer.finalize_func, state)
    traced = _key_function(key_func, spec, "key_func"), start, step, finish
    captured = [tensor for function in traced for tensor in function.captured]
    return dataset._then(finish.output_spec, calling(_reductions, *traced), *captured)


def bucket_by_sequence_length(
    self: Any,
    element_length_func: Function,
    bucket_boundaries: Sequence[int],
    bucket_batch_sizes: Sequence[int],
    padded_shapes: Any = None,
    padding_values: Any = None,
    pad_to_bucket_boundary: bool = False,
    no_padding: bool = False,
    drop_remainder: Any = False,
    name: Name = None,
) -> Any:
    """Padded batches of elements whose lengths lie between the same two boundaries."""
    if len(bucket_batch_sizes) != len(bucket_boundaries) + 1:
        raise ValueError("`bucket_batch_sizes` must have one item more than `bucket_boundaries`.")
    boundaries, spec = np.array(bucket_boundaries, np.int64), self.element_spec

    def bucket_of(*element: Any) -> Tensor:
        length = cast(element_length_func(*element), dtypes.int64)
        return reduce_sum(cast(length >= boundaries, dtypes.int64))

    def size_of(bucket: Tensor) -> Tensor:
        return gather(int64(bucket_batch_sizes), bucket)

    def batches(bucket: Tensor, window: Any) -> Any:
        if no_padding:
            return window.batch(size_of(bucket), drop_remainder)
        shapes = padded_shapes
        if pad_to_bucket_boundary:
            Assert(bucket < len(boundaries), ["An element is too long for the last boundary."])
            shapes = _open_sizes_as(gather(boundaries, bucket) - 1, spec, shapes)
        return window.padded_batch(size_of(bucket), shapes, padding_values, drop_remainder)

    return group_by_window(self, bucket_of, batches, window_size_func=size_of)


def _open_sizes_as(length: Tensor, spec: Any, shapes: Any) -> Any:
    if shapes is None:
        shapes = nest.map_structure(lambda leaf: leaf.shape, spec)
    given = (TensorShape(shape).as_list() for shape in structure.leaves_like(spec, shapes))
    return nest.fill(spec, ([length if n is None else n for n in sizes] for sizes in given))


def _rebatched(rows: Source, sizes: Array, drop: Array, *, join: batching.Join) -> Source:
    if not sizes.size or sizes.ndim > 1 or sizes.min() < 1:
        raise errors.invalid_argument(f"Batch sizes must be positive, unlike {sizes.tolist()}.")
    return Source(lambda: batching.batches(rows, itertools.cycle(sizes.flat), bool(drop), join))


def rebatch(self: Any, batch_size: Any, drop_remainder: Any = False, name: Name = None) -> Any:
    """The same rows, in batches of `batch_size`, or of each of its sizes in turn."""
    sizes, drop = int64(batch_size), convert_to_tensor(drop_remainder, dtypes.bool)
    if (sizes.ndim or 0) > 1:
        raise ValueError(f"`batch_size` must be a scalar or a vector, not of shape {sizes.shape}.")
    known, old = set(fact_of(sizes).integers() or ()), batching.first_size(self.element_spec)
    size = known.pop() if len(known) == 1 and min(known) > 0 else None
    if not (size and (fact_of(drop).constant or (old and old % size == 0))):
        size = None
    spec = structure.reshaped(self.element_spec, lambda x: TensorShape([size]).concatenate(x[1:]))
    return self.unbatch()._then(
        spec, partial(_rebatched, join=batching.stacking(spec)), sizes, drop
    )


def _sparse_batched(source: Source, size: Array, row_shape: Array) -> Source:
    if row_shape.ndim != 1 or (row_shape < -1).any():
        raise errors.invalid_argument(f"{row_shape.tolist()} is not the shape of a row.")

    def join(batch: Sequence[Element]) -> Element:
        return sparse_stack([every_entry(array, row_shape.tolist()) for (array,) in batch])

    return batching.grouped(source, size, False, join)


def sparse_batch(self: Any, batch_size: Any, row_shape: Any, name: Name = None) -> Any:
    """Consecutive tensors, whatever their sizes, as the rows of a `SparseTensor`."""
    if type(self.element_spec) is not TensorSpec:
        raise TypeError(f"sparse_batch needs elements of one tensor, not {self.element_spec}.")
    if isinstance(row_shape, (list, tuple, TensorShape)):
        row_shape = [-1 if size is None else size for size in row_shape]
    sizes = fact_of(row_shape := int64(row_shape)).integers()
    shape = None if sizes is None else [None, *(None if size < 0 else size for size in sizes)]
    spec = SparseTensorSpec(shape, self.element_spec.dtype)
    return self._then(spec, _sparse_batched, int64(batch_size), row_shape)


def _distinct(source: Source) -> Source:
    def items() -> Items:
        seen = set()
        for item in source.items():
            if isinstance(item, OpError):
                yield item
            elif (key := (item[0].shape, *item[0].ravel().tolist())) not in seen:
                seen.add(key)
                yield item

    return Source(items)


def unique(self: Any, name: Name = None) -> Any:
    """The elements that have not come before."""
    spec = self.element_spec
    if type(spec) is not TensorSpec or spec.dtype not in {*dtypes.INDICES, dtypes.string}:
        raise TypeError(f"unique needs one tensor of int32, int64 or string, not {spec}.")
    return self._same(_distinct)
