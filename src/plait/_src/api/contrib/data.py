"""The transformations that only `tf.contrib.data` has."""

from __future__ import annotations

from typing import Any

from plait._src.api.data import experimental, record_files, structure
from plait._src.api.data.dataset import Dataset
from plait._src.api.data.stages import Function
from plait._src.api.v1.inputs.iterators import make_one_shot_iterator
from plait._src.api.v1.synonyms import either
from plait._src.core.tensor_shape import TensorShape
from plait._src.frontend import nest
from plait._src.ops.plumbing import EnsureShape


def batch_and_drop_remainder(batch_size: Any) -> Function:
    """`Dataset.batch`, without a last batch that is smaller."""
    return lambda dataset: dataset.batch(batch_size, drop_remainder=True)


def padded_batch_and_drop_remainder(
    batch_size: Any, padded_shapes: Any, padding_values: Any = None
) -> Function:
    """`Dataset.padded_batch`, without a last batch that is smaller."""
    return lambda dataset: dataset.padded_batch(batch_size, padded_shapes, padding_values, True)


def sloppy_interleave(map_func: Function, cycle_length: Any, block_length: Any = 1) -> Function:
    """`Dataset.interleave`. The order is always the deterministic one."""
    return experimental.parallel_interleave(map_func, cycle_length, block_length)


def sliding_window_batch(
    window_size: Any, stride: Any = None, window_shift: Any = None, window_stride: Any = 1
) -> Function:
    """Whole windows of elements, each stacked. `stride` is the older name of `window_shift`."""
    given = either(stride=stride, window_shift=window_shift)
    shift = 1 if given is None else given

    def stacked(*windows: Any) -> Dataset:
        return Dataset.zip(*windows).batch(window_size)

    return lambda dataset: dataset.window(window_size, shift, window_stride, True).flat_map(stacked)


def assert_element_shape(expected_shapes: Any) -> Function:
    """Declares the shapes of an element's components, and checks them."""

    def declare(dataset: Dataset) -> Dataset:
        spec = dataset.element_spec
        shapes = [TensorShape(each) for each in structure.leaves_like(spec, expected_shapes)]

        def checked(*element: Any) -> Any:
            pairs = zip(nest.flatten(element), shapes, strict=True)
            return nest.fill(spec, (EnsureShape(tensor, shape=shape) for tensor, shape in pairs))

        return dataset.map(checked)

    return declare


def read_batch_features(
    file_pattern: Any,
    batch_size: Any,
    features: Any,
    reader: Function | None = None,
    reader_args: Any = None,
    randomize_input: bool = True,
    num_epochs: int | None = None,
    capacity: int = 10000,
) -> Any:
    """The next batch of parsed `Example`s, on each run."""
    reading = reader, None, reader_args, num_epochs, randomize_input, capacity
    dataset = record_files.make_batched_features_dataset(
        file_pattern, batch_size, features, *reading
    )
    return make_one_shot_iterator(dataset).get_next()


def reduce_dataset(dataset: Dataset, reducer: experimental.Reducer) -> Any:
    """What `reducer` makes of all the elements."""
    return reducer.finalize_func(dataset.reduce(reducer.init_func(0), reducer.reduce_func))
